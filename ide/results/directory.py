"""The list of a run's views, by group, with the purpose of the one under the pointer."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from viz.views.view import View

_NAME, _PURPOSE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.AccessibleDescriptionRole
_HEADING_COLOUR = "#7f8b9b"  # reads in light and dark


class Directory(QListWidget):
    chosen = Signal(str)
    pointed = Signal(str)  # a purpose, or nothing

    def __init__(self, views: Sequence[type[View[Any]]]) -> None:
        super().__init__()
        self.entries: dict[str, QListWidgetItem] = {}
        self.setAccessibleName("Views")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setBackgroundRole(QPalette.ColorRole.Window)
        self.setItemDelegate(_Rows(self))
        self.setMouseTracking(True)
        for group in dict.fromkeys(view.group for view in views):
            if group != "Overview":
                heading = QListWidgetItem(group, self)
                heading.setForeground(QColor(_HEADING_COLOUR))
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
                heading.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
            for view in views:
                if view.group == group:
                    self.entries[view.name] = item = QListWidgetItem(f"  {view.title}", self)
                    item.setData(_NAME, view.name)
                    item.setData(_PURPOSE, view.purpose)
        self._fit_to_font()
        self.currentItemChanged.connect(self._choose)
        self.itemEntered.connect(lambda item: self.pointed.emit(item.data(_PURPOSE) or ""))

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item:
            self.chosen.emit(item.data(_NAME))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit("")

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_to_font()

    def _fit_to_font(self) -> None:
        widest = max(self.fontMetrics().horizontalAdvance(item.text()) for item in self.entries.values())
        self.setFixedWidth(widest + self.verticalScrollBar().sizeHint().width() + 8)


class _Rows(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, option.fontMetrics.height() + (6 if index.data(_NAME) else 12))

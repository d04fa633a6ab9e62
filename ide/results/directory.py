"""The list of a run's views, by group, with the purpose of the one under the pointer."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from viz.views.view import View

_NAME, _PURPOSE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.AccessibleDescriptionRole
_HEADING_COLOUR = "#7f8b9b"  # reads in light and dark


class Directory(QListWidget):
    chosen = Signal(str)
    pointed = Signal(str)  # a purpose, or nothing

    def __init__(self, views: Sequence[type[View[Any]]]) -> None:
        super().__init__()
        self.items: dict[str, QListWidgetItem] = {}
        self._headings: list[QListWidgetItem] = []
        self.setAccessibleName("Views")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet("QListWidget { background: transparent; }")
        self.setMouseTracking(True)
        for group in dict.fromkeys(view.group for view in views):
            if group != "Overview":
                self._headings.append(QListWidgetItem(group, self))
                self._headings[-1].setForeground(QColor(_HEADING_COLOUR))
                self._headings[-1].setFlags(Qt.ItemFlag.NoItemFlags)
                self._headings[-1].setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
            for view in views:
                if view.group == group:
                    self.items[view.name] = item = QListWidgetItem(f"  {view.title}", self)
                    item.setData(_NAME, view.name)
                    item.setData(_PURPOSE, view.purpose)
        self._fit_to_font()
        self.currentItemChanged.connect(lambda item: item and self.chosen.emit(item.data(_NAME)))
        self.itemEntered.connect(lambda item: self.pointed.emit(item.data(_PURPOSE) or ""))

    def natural_width(self) -> int:
        return self.sizeHintForColumn(0) + 14

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit("")

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_to_font()

    def _fit_to_font(self) -> None:
        metrics = self.fontMetrics()
        for item in self.items.values():
            item.setSizeHint(QSize(metrics.horizontalAdvance(item.text()), metrics.height() + 6))
        for heading in self._headings:
            heading.setSizeHint(QSize(0, metrics.height() + 12))

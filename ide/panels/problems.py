"""The list of findings."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from groundwork.findings import Finding, Place
from ide.theme import colours, icon

_MOST, _MARGINS = 200, 24


class _Wrapping(QStyledItemDelegate):
    """Qt measures a row as wider than it paints it, and so can lose the last line."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        width = self._view.viewport().width() - 2 * self._view.spacing()
        room = max(width - option.decorationSize.width() - _MARGINS, 1)
        text = option.fontMetrics.boundingRect(0, 0, room, 0, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(width, max(text.height(), option.decorationSize.height()) + 4)


class Problems(QListWidget):
    picked = Signal(Place)

    def __init__(self) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.setAccessibleName("Problems")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrap(True)
        self.setItemDelegate(_Wrapping(self))
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSpacing(2)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._pick)
        self.itemActivated.connect(self._pick)

    def show_findings(self, findings: Sequence[Finding]) -> None:
        if findings == self.findings:
            return
        self.findings = findings
        self.clear()
        icons = {
            "error": icon("alert-circle", "#e5534b"),
            "warning": icon("alert", "#c69026"),
            "info": icon("information"),
        }
        for finding in findings[:_MOST]:
            lines = (f"{finding.message} {finding.advice}".strip(), str(finding.where))
            QListWidgetItem(icons[finding.severity], "\n".join(filter(None, lines)), self)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.findings:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colours().muted))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "No faults were found.")

    def _pick(self, item: QListWidgetItem) -> None:
        self.picked.emit(self.findings[self.row(item)].where)

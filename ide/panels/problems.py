"""The list of findings."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from groundwork.findings import Finding, Place
from ide.theme import colours, icon

_MOST = 200


class Problems(QListWidget):
    picked = Signal(Place)

    def __init__(self) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.setAccessibleName("Problems")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrap(True)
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
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "No problems found.")

    def _pick(self, item: QListWidgetItem) -> None:
        self.picked.emit(self.findings[self.row(item)].where)

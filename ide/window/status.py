"""The status bar: how the run stands, and notices that pass."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QWidget

from ide.properties.form import plain_label

_NOTICE_MS = 10_000


class StatusBar(QStatusBar):
    def __init__(self, verdict: QWidget) -> None:
        super().__init__()
        self.label = label = plain_label("", "hint")
        label.setWordWrap(False)
        label.setIndent(6)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedSize(160, 12)
        self.addWidget(label, 1)
        self.addPermanentWidget(self._progress)
        self.addPermanentWidget(verdict)
        self._progress.hide()

    def notify(self, text: str) -> None:
        self.showMessage(text, _NOTICE_MS)

    def show_busy(self, busy: bool) -> None:
        self._progress.setVisible(busy)
        self.clearMessage()

    def show_progress(self, stage: str, fraction: object) -> None:
        self.label.setText(f"{stage[:1].upper()}{stage[1:]}…")
        self._progress.setRange(0, 0 if fraction is None else 100)
        if isinstance(fraction, int | float):
            self._progress.setValue(round(fraction * 100))

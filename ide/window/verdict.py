"""The checker's verdict, in the status bar."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from codegen.model.drawing import LANGUAGE_NAMES, Language
from groundwork.words import counted
from ide.theme import icon
from ide.verifying import Verifier

_LOOKS = {
    "safe": ("check-circle", "#009e73", "No order of events leads to a fault. Click to watch the ranks."),
    "deadlock": ("lock", "#e5534b", "Some ranks can wait for ever. Click to see them. It can still be run."),
    "invalid": ("alert-circle", "#e5534b", "Click to see the problems."),
    "undecided": ("help-circle", "#c69026", "The checker cannot tell. Click to see why."),
}


class VerdictBar(QWidget):
    clicked = Signal()

    def __init__(self, verifier: Verifier) -> None:
        super().__init__()
        self._verifier = verifier
        self._unusable: Language | None = None
        self.verdict = QToolButton(autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.deeper = QToolButton()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.deeper)
        layout.addWidget(self.verdict)
        self.verdict.clicked.connect(self.clicked)
        self.deeper.clicked.connect(lambda: verifier.stop_deepening() if verifier.deepening else verifier.deepen())
        verifier.changed.connect(self._follow)
        verifier.progressed.connect(self._show_progress)
        self._follow()

    def set_unusable(self, language: Language | None) -> None:
        """The checker reads no code, so a drawing that it finds safe may still have errors in the chosen language."""
        if language != self._unusable:
            self._unusable = language
            self._follow()

    def _follow(self) -> None:
        verifier, checked = self._verifier, self._verifier.checked
        self.verdict.setVisible(verifier.checking or checked is not None)
        self.deeper.setVisible(verifier.deepening or verifier.can_deepen)
        self.deeper.setText("Stop checking" if verifier.deepening else "Check deeper")
        if verifier.checking or checked is None:
            self.verdict.setText("Checking…")
            self.verdict.setIcon(icon("timer-sand"))
            self.verdict.setToolTip("")
        else:
            verdict, text = checked.verdict.verdict, checked.headline
            if verdict == "safe" and self._unusable:
                verdict, language = "invalid", LANGUAGE_NAMES[self._unusable]
                text = f"Cannot run in {language}; no deadlock on {counted(checked.ranks, 'rank')}"
            picture, colour, tip = _LOOKS[verdict]
            self.verdict.setText(text)
            self.verdict.setIcon(icon(picture, colour))
            self.verdict.setToolTip(tip)

    def _show_progress(self, fraction: float) -> None:
        if self._verifier.deepening:
            self.verdict.setText(f"Checking… {fraction:.0%} of the budget")

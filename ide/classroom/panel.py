"""The instructions of a lab, with its Check and Hand in buttons."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QSplitter, QToolButton, QVBoxLayout, QWidget

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.classroom.pages import Page, verdicts_html
from ide.dialogs import Button
from ide.logins import WindowObserver
from ide.properties.form import plain_label
from ide.theme import icon
from ide.workflows.labs.checking import CheckingRequest, check_work
from ide.workflows.labs.handing_in import HandedIn, hand_in
from ide.workflows.labs.instructions import Instructions
from ide.workflows.labs.judging import Verdict
from remote.job import Observer

Result = TypeVar("Result")
_HINT = "Check saves your program, runs it, and says what is still wrong."


def title_bar(dock: QWidget) -> QWidget:
    """Qt's own has a black button in the dark look too."""
    bar, close = QWidget(), QToolButton(autoRaise=True, toolTip="Hide this; Lab > Instructions brings it back")
    close.setIcon(icon("close"))
    close.setAccessibleName("Hide the lab")
    close.clicked.connect(dock.close)
    row = QHBoxLayout(bar)
    row.setContentsMargins(10, 1, 2, 1)
    row.addWidget(plain_label("Lab", "hint"), 1)
    row.addWidget(close)
    return bar


class LabPanel(QWidget):
    busy_changed = Signal(bool)
    verdict_chosen = Signal(Verdict)

    def __init__(self) -> None:
        super().__init__()
        self.verdicts: list[Verdict] = []
        self._worker, self._progress = Worker(self), Progress()
        self.instructions, self.results = Page("Instructions"), Page("Results of the checks")
        self.check_button = QPushButton(icon("check-circle-outline"), "Check")
        self.stop_button = QPushButton(icon("stop", "#e5534b"), "Stop")
        self.hand_in_button = QPushButton(icon("package-variant-closed"), "Hand in…")
        self.back_button = QPushButton("Back to my program")
        self.status = plain_label(_HINT, "hint")
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.status.setMinimumWidth(1)  # a long path must not widen the panel
        self._bar = QProgressBar(textVisible=False, maximumHeight=6)
        self._texts = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._texts.addWidget(self.instructions)
        self._texts.addWidget(self.results)
        buttons, foot, layout = QHBoxLayout(), QVBoxLayout(), QVBoxLayout(self)
        for button in (self.check_button, self.stop_button, self.hand_in_button):
            buttons.addWidget(button)
        for part in (self.status, self._bar, self.back_button):
            foot.addWidget(part)
        foot.addLayout(buttons)
        foot.setContentsMargins(10, 0, 10, 8)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._texts, 1)
        layout.addLayout(foot)
        self.stop_button.clicked.connect(self.stop)
        self.instructions.anchorClicked.connect(self._follow_link)
        self.results.anchorClicked.connect(lambda url: self.verdict_chosen.emit(self.verdicts[int(url.fragment())]))
        self.busy_changed.connect(self._show_busy)
        self._show_busy(False)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def sizeHint(self) -> QSize:
        return QSize(330, 600)

    def show_instructions(self, instructions: Instructions) -> None:
        self.instructions.show_html(instructions.html, instructions.pictures)
        self.results.hide()
        self.verdicts = []
        self.status.setText(_HINT)

    def check(self, request: Callable[[], CheckingRequest]) -> None:
        self._start(
            lambda observer, progress: check_work(request(), observer, progress, self._reached),
            lambda marks: marks.headline + " Well done." * marks.passed,
        )

    def hand_in(self, request: Callable[[], CheckingRequest], archive: Path) -> None:
        def told(done: HandedIn) -> str:
            return " ".join([done.marks.headline, f"Wrote {archive.name}: hand that file in.", *done.notes])

        self._start(lambda observer, progress: hand_in(request(), archive, observer, progress, self._reached), told)

    def stop(self) -> None:
        if self.busy:
            self._progress.cancel()
            self.status.setText("Stopping…")

    def _start(self, work: Callable[[Observer, Progress], Result], told: Callable[[Result], str]) -> None:
        progress = self._progress = Progress(lambda *news: self._worker.post(partial(self._show_progress, *news)))
        observer = WindowObserver(self, self._worker, progress)

        def finish(text: str) -> None:
            self.status.setText(text)
            self.busy_changed.emit(False)

        def fail(error: Exception) -> None:
            finish(str(UserError("Stopped.") if isinstance(error, Cancelled) else as_user_error(error)))

        self.verdicts = []
        self.results.show_html("")
        self._show_progress("Starting", None)
        self._worker.start(lambda: work(observer, progress), lambda result: finish(told(result)), fail)
        self.busy_changed.emit(True)

    def _reached(self, verdict: Verdict) -> None:
        self._worker.post(partial(self._show_verdict, verdict))

    def _show_verdict(self, verdict: Verdict) -> None:
        self.verdicts.append(verdict)
        self.results.show_html(verdicts_html(self.verdicts))
        self.results.show()
        measure, whole = self.results.document().clone(), self._texts.height()
        measure.setTextWidth(self._texts.width() - self.results.verticalScrollBar().sizeHint().width())
        wanted = min(round(measure.size().height()) + 8, whole // 2)
        measure.deleteLater()
        self._texts.setSizes([whole - wanted, wanted])

    def _show_progress(self, stage: str, fraction: float | None) -> None:
        if not self._progress.cancelled:
            self.status.setText(f"{stage}…")
        self._bar.setRange(0, 100 if fraction else 0)
        self._bar.setValue(round(100 * (fraction or 0)))

    def _show_busy(self, busy: bool) -> None:
        self.check_button.setVisible(not busy)
        self.hand_in_button.setEnabled(not busy)
        self.stop_button.setVisible(busy)
        self._bar.setVisible(busy)

    def _follow_link(self, url: QUrl) -> None:
        if url.scheme() not in ("http", "https"):
            self.status.setText("Only links to web pages are opened.")
            return
        address = bytes(url.toEncoded().data()).decode()
        if dialogs.ask(self, "Open this in your browser?", address, Button.Yes | Button.No, Button.No) == Button.Yes:
            QDesktopServices.openUrl(url)

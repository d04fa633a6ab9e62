"""The menu's Simulate: its dialog, its questions, and the way to the results."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QInputDialog, QLabel, QWidget

from codegen.simulator.inputs import WORDS, Question
from groundwork.errors import UserError
from groundwork.words import counted
from ide.running import Runner, ShownRun
from ide.simulating.dialog import SimulationDialog
from ide.workflows.run import RunRequest
from ide.workflows.simulating import LARGEST_ASSUMPTION, SimulationRequest, simulate_drawing


class SimulateAction(QAction):
    """`settings` gives the toolbar's choices, and `begin` clears the window for a new run."""

    def __init__(
        self, window: QWidget, runner: Runner, settings: Callable[[], RunRequest], begin: Callable[[str], None]
    ) -> None:
        super().__init__("Si&mulate…", window)
        self._window, self._runner, self._settings, self._begin = window, runner, settings, begin
        self._dialog: SimulationDialog | None = None
        self._request: SimulationRequest | None = None  # while it is under way
        self._measured: tuple[str, Path] | None = None  # the name and folder of the latest real run
        self._answers: dict[str, float] = {}  # offered when the same is asked again
        self._toolbar_ranks = 0
        self.setShortcut("F6")
        self.triggered.connect(self._ask)
        runner.finished.connect(self._note_run)
        runner.failed.connect(self._note_failure)

    def _ask(self) -> None:
        if self._runner.busy:
            self._runner.noticed.emit("A run is going on. Stop it before simulating.")
            return
        run = self._settings()
        dialog = self._dialog = self._dialog or SimulationDialog(self._window)
        if run.ranks != self._toolbar_ranks:
            self._toolbar_ranks = run.ranks
            dialog.ranks.setValue(run.ranks)
        dialog.offer(self._measured[1] if self._measured and self._measured[0] == run.drawing.name else None)
        if dialog.exec():
            earlier = [Path(text) for field in (dialog.earlier, dialog.other) if (text := field.text().strip())]
            machine = dialog.machine.currentText().strip() or dialog.machine.itemText(0)
            request = SimulationRequest(run.drawing, dialog.ranks.value(), run.like, run.parameters, machine, earlier)
            self._start(replace(request, threads=dialog.threads.value()))

    def _start(self, request: SimulationRequest) -> None:
        self._request = request
        self._begin(f"{request.drawing.name}: {counted(request.ranks, 'rank')}, simulated")
        self._runner.make("Simulating", lambda progress: simulate_drawing(request, progress))

    def _note_run(self, run: ShownRun) -> None:
        self._request, result = None, run.result
        if result.trace and result.trace.origin == "measured":
            self._measured = result.manifest.name, result.folder.path

    def _note_failure(self, error: UserError) -> None:
        request, self._request = self._request, None
        if request and isinstance(error, Question):  # later, when the window has shown where
            QTimer.singleShot(0, self, lambda: self._put(error, request))

    def _put(self, question: Question, request: SimulationRequest) -> None:
        (unknown, wanted), step = WORDS[question.asked], question.place.step or ""
        box, is_share = QInputDialog(self._window), question.asked == "share"
        box.setWindowTitle("Simulate")
        box.setLabelText(f"{question.place.label}\n\n{unknown} depends on data.\nGive {wanted}:")
        for label in box.findChildren(QLabel):
            label.setTextFormat(Qt.TextFormat.PlainText)
        box.setDoubleDecimals(2 * is_share)
        box.setDoubleRange(0, 1 if is_share else LARGEST_ASSUMPTION)
        box.setDoubleValue(self._answers.get(step, 1 if is_share else 10))
        if box.exec():
            self._answers[step] = box.doubleValue()
            self._start(replace(request, assumed={**request.assumed, step: box.doubleValue()}))
        box.deleteLater()

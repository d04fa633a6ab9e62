"""The open run on another machine, beside what was measured."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from groundwork.errors import UserError
from groundwork.progress import Progress
from ide.background import Worker, as_user_error
from ide.hosts.visiting import VisitingDialog
from ide.predicting.sliders import Sliders
from ide.properties.form import plain_label
from ide.results.pane import Results
from ide.workflows.calibrating import Calibration, calibrate
from ide.workflows.predicting import predicted_name, prediction_in_words, save_prediction
from ide.workflows.results import RunResult
from remote.job import Observer
from tracer.runs import RunFolder
from tracer.trace import Trace
from viz.analysis.comparison import Comparison
from viz.analysis.index import Index
from viz.analysis.machines.files import DEFAULT, find_machine, keep_machine, kept_machines, typical_machines
from viz.analysis.machines.fitting import doubts_about
from viz.analysis.machines.model import Machine
from viz.analysis.prediction.replaying import assumptions, predict
from viz.analysis.prediction.what_if import step_names
from viz.panes.view import ViewPane
from viz.views.comparison import ComparisonView
from viz.views.fits import FitsView
from viz.views.focus import Focus

_NO_RUN = "Run a program or open a run, to see what it would take on this machine."


class PredictionDialog(VisitingDialog):
    """It stays beside the main window, and follows the run that is open there."""

    saved = Signal(Path)

    def __init__(self, parent: QWidget, calibration: Callable[[], Calibration]) -> None:
        super().__init__(parent, "What if")
        self._calibration = calibration
        self._results: Results | None = None
        self._last_saved: Path | None = None
        self.machine: Machine | None = None
        self.predicted: Trace | None = None
        self.predictor, self._saver = Worker(self), Worker(self)
        self.machines = QComboBox(minimumContentsLength=12)
        self.machines.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.machines.setAccessibleName("Machine")
        self.calibrate_button = QPushButton("&Calibrate", toolTip="Measure the host that is chosen in the toolbar")
        self.file_button = QPushButton("&Open…", toolTip="Use a machine model from a file")
        self.save_button = QPushButton("Open as a r&un", toolTip="Keep the prediction, and open it with all views")
        self.sliders, self.verdict = Sliders(), plain_label("", "title")
        self.comparison, self.fits, self.tabs = ViewPane(), ViewPane(), QTabWidget()
        self._lay_out()
        self.resize(QSize(1180, 700).boundedTo(self.screen().availableSize()))

        self.machines.activated.connect(lambda _: self._load_machine())
        self.sliders.changed.connect(self._predict)
        self.calibrate_button.clicked.connect(lambda: self.stop() if self.busy else self.calibrate())
        self.busy_changed.connect(lambda busy: self.calibrate_button.setText("Stop" if busy else "&Calibrate"))
        self.file_button.clicked.connect(self._choose_file)
        self.save_button.clicked.connect(self._save)
        for name in typical_machines():
            self.machines.addItem(f"{name} (illustrative)", name)
        self.machines.setCurrentIndex(self.machines.findData(DEFAULT))
        for path in kept_machines():
            self._offer(path)
        self._load_machine()

    def done(self, result: int) -> None:
        self.predictor.close()
        self._saver.close()
        super().done(result)

    def set_results(self, results: Results | None) -> None:
        """A run stays until another has come. Its own prediction, opened from here, does not take its place."""
        if self._results and (not results or results.folder == self._last_saved):
            return
        self._results = results
        self.sliders.offer_steps(step_names(results.index.trace) if results else [])
        self._show_nothing("Predicting…" if results else _NO_RUN)
        self._predict()

    def calibrate(self) -> None:
        def work(observer: Observer, progress: Progress) -> Path:
            return keep_machine(calibrate(request, observer, progress))

        def done(path: Path) -> None:
            self._offer(path)
            self._load_machine()

        if not self.busy:
            request = self._calibration()
            self.tabs.setCurrentWidget(self.fits)
            self.visit(work, done)

    def _offer(self, path: Path) -> None:
        if self.machines.findData(str(path)) < 0:
            self.machines.insertItem(0, path.stem, str(path))
        self.machines.setCurrentIndex(self.machines.findData(str(path)))

    def _choose_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a machine model", "", "Machines (*.json);;All (*)")[0]:
            self._offer(Path(name))
            self._load_machine()

    def _load_machine(self) -> None:
        try:
            self.machine = find_machine(self.machines.currentData())
        except UserError as error:
            self.machine = None
            self.fits.set_view(None, hint=str(error))
            self._show_nothing(str(error))
        else:
            self.fits.set_view(FitsView(self.machine))
            if not self.busy:
                self.status.setText(" ".join(doubts_about(self.machine)))
            self._predict()

    def _predict(self) -> None:
        results, machine, what_if = self._results, self.machine, self.sliders.what_if()
        if not (results and machine):
            return

        def work() -> Comparison:
            name, index = predicted_name(results.run.name), Index(predict(results.index, machine, what_if))
            return Comparison(
                results.run, replace(results.run, name=name, index=index, settings=assumptions(machine, what_if))
            )

        def show(comparison: Comparison) -> None:
            if results is not self._results or machine is not self.machine:
                return
            view, self.predicted = ComparisonView(comparison), comparison.runs[1].index.trace
            self.comparison.shared.set(Focus(0, max(1, view.trace.duration)))
            self.comparison.set_view(view, self.comparison.options or {"show": "timelines"})
            self.verdict.setText(prediction_in_words(results.index.trace, self.predicted))
            self.save_button.setEnabled(True)

        self.save_button.setEnabled(False)
        self.predictor.start(work, show, lambda error: self._show_nothing(str(as_user_error(error))))

    def _show_nothing(self, why: str) -> None:
        self.predicted = None
        self.comparison.set_view(None, hint=why)
        self.save_button.setEnabled(False)
        self.verdict.clear()

    def _save(self) -> None:
        def done(path: Path) -> None:
            self._last_saved = path.resolve()
            self.saved.emit(path)

        results, predicted, machine = self._results, self.predicted, self.machine
        if results and predicted and machine:
            source = RunResult(RunFolder(results.folder), results.manifest, None)
            self._saver.start(
                lambda: save_prediction(source, predicted, machine, None).path,
                done,
                lambda error: self.complain(as_user_error(error)),
            )

    def _lay_out(self) -> None:
        buttons, controls, page = QHBoxLayout(), QWidget(), QWidget()
        for button in (self.calibrate_button, self.file_button, self.save_button):
            button.setAutoDefault(False)
        buttons.addWidget(self.calibrate_button)
        buttons.addWidget(self.file_button)
        left = QVBoxLayout(controls)
        left.addWidget(plain_label("Machine", "section"))
        left.addWidget(self.machines)
        left.addLayout(buttons)
        for widget in (self.status, plain_label("What if", "section"), self.sliders):
            left.addWidget(widget)
        left.addStretch()
        left.addWidget(self.save_button)
        scroll = QScrollArea(widgetResizable=True, frameShape=QScrollArea.Shape.NoFrame)
        scroll.setWidget(controls)
        scroll.setFixedWidth(max(17 * self.fontMetrics().height(), controls.minimumSizeHint().width() + 20))
        right = QVBoxLayout(page)
        right.addWidget(self.verdict)
        right.addWidget(self.comparison, 1)
        self.tabs.addTab(page, "Prediction")
        self.tabs.addTab(self.fits, "Machine")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(scroll)
        row.addWidget(self.tabs, 1)

"""The study pane: designing a study, running it, and its plots."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QHBoxLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.logins import WindowObserver
from ide.properties.form import plain_label
from ide.studies.form import StudyForm
from ide.workflows.own_code.running import SourcesRequest
from ide.workflows.recent import remember
from ide.workflows.run import RunRequest
from ide.workflows.studies.designing import begin_study
from ide.workflows.studies.running import describe_left_jobs, run_study
from viz.analysis.scaling.study import Study, load_study
from viz.analysis.scaling.words import describe_failures, describe_standing
from viz.panes.shapes import surface_of
from viz.panes.view import ViewPane
from viz.report.plot import Page, plot_view
from viz.views.scaling.views import STUDY_VIEWS

_HINT = "No study yet. Choose the ranks and press Start, or open a study in the File menu."
_SUBJECT = "Start runs the program that is open, with the choices in the toolbar, on each number of ranks."
_KINDS = {"PNG picture (*.png)": ".png", "SVG picture (*.svg)": ".svg", "CSV table (*.csv)": ".csv"}
_FORM_WIDTH = 19  # in lines of text


class StudyPane(QWidget):
    close_requested = Signal()
    busy_changed = Signal(bool)
    _progressed = Signal(str, object)

    def __init__(self, program: Callable[[], RunRequest | SourcesRequest], current: Callable[[], Path]) -> None:
        """`current` gives the folder in which relative paths start."""
        super().__init__()
        self.study: Study | None = None
        self.folder: Path | None = None
        self._program, self._current, self._progress = program, current, Progress()
        self._worker, self._exporter = Worker(self), Worker(self)
        self.form, self.plot, self.stage = StudyForm(), ViewPane(), plain_label("", "hint")
        self.start_button, self.resume_button = QPushButton("Start"), QPushButton("Resume")
        self.stop_button, self.export_button = QPushButton("Stop"), QPushButton("Export…")
        self.back_button = QPushButton("Back to the program")
        self.messages = QPlainTextEdit(readOnly=True, accessibleName="Messages of the study")
        self.messages.setPlaceholderText("How the study stands, and why any run failed, is told here.")
        self._bar = QProgressBar(textVisible=False, maximumHeight=8)
        self.tabs = QTabBar(expanding=False, drawBase=False)
        for view in STUDY_VIEWS:
            self.tabs.setTabToolTip(self.tabs.addTab(view.title), view.purpose)
        self._lay_out()
        self.start_button.clicked.connect(self.start)
        self.resume_button.clicked.connect(self.resume)
        self.stop_button.clicked.connect(self.stop)
        self.export_button.clicked.connect(self.export)
        self.back_button.clicked.connect(self.close_requested)
        self.tabs.currentChanged.connect(self._show_view)
        self._progressed.connect(self._show_progress)
        self._show_view()
        self._show_busy()

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def start(self) -> None:
        try:
            request = self.form.request(self._program(), self._current())
        except UserError as error:
            self._fail(error)
        else:
            self._work(request.folder, lambda: begin_study(request), run=True)

    def resume(self) -> None:
        if folder := self.folder:
            self._work(folder, lambda: load_study(folder), run=True)

    def open(self, folder: Path) -> None:
        """Nothing is run."""
        if self.busy:
            self.messages.appendPlainText("A study is going on. Stop it before opening another.")
        else:
            self._work(folder, lambda: load_study(folder), run=False)

    def stop(self) -> None:
        self._progress.cancel()

    def shut_down(self) -> None:
        self.stop()
        self._worker.close()
        self._exporter.close()

    def export(self) -> None:
        if not ((view := self.plot.view) and self.study and self.folder):
            return
        if path := dialogs.choose_file_to_write(self, "Export", self.folder, view.name, _KINDS):
            page = Page(options=self.plot.options, title=self.study.design.title, theme=surface_of(self.plot).theme)
            self._exporter.start(
                lambda: plot_view(view, path, page),
                lambda _: self.messages.appendPlainText(f"Wrote {path}"),
                lambda error: self.messages.appendPlainText(str(as_user_error(error))),
            )

    def _lay_out(self) -> None:
        side, buttons = QWidget(), QHBoxLayout()
        side.setFixedWidth(_FORM_WIDTH * max(17, self.fontMetrics().height()))
        for button in (self.start_button, self.resume_button, self.stop_button):
            buttons.addWidget(button)
        column = QVBoxLayout(side)
        for part in (plain_label(_SUBJECT, "hint"), self.form):
            column.addWidget(part)
        column.addLayout(buttons)
        column.addWidget(self._bar)
        column.addWidget(self.stage)
        column.addWidget(self.messages, 1)
        head, right = QHBoxLayout(), QVBoxLayout()
        head.addWidget(self.tabs, 1, Qt.AlignmentFlag.AlignLeft)
        head.addWidget(self.export_button)
        head.addWidget(self.back_button)
        right.addLayout(head)
        right.addWidget(self.plot, 1)
        whole = QHBoxLayout(self)
        whole.setContentsMargins(0, 4, 6, 4)
        whole.addWidget(side)
        whole.addLayout(right, 1)

    def _work(self, folder: Path, get: Callable[[], Study], run: bool) -> None:
        worker = self._worker
        progress = self._progress = Progress(lambda *news: worker.post(lambda: self._progressed.emit(*news)))
        observer = WindowObserver(self, worker, progress)

        def show(study: Study, *_: object) -> None:
            worker.post(lambda: self._show_study(study, folder))

        def work() -> None:
            show(get())
            if run:
                run_study(folder, observer, progress, show)

        self.messages.clear()
        worker.start(work, lambda _: self._finish(), self._fail)
        self._show_progress("Starting" if run else "Opening the study", None)
        self._show_busy()

    def _finish(self) -> None:
        if self.folder and (left := describe_left_jobs(self.folder)):
            self.messages.appendPlainText(left)
        self._show_busy()

    def _fail(self, error: Exception) -> None:
        self.messages.appendPlainText("Stopped." if isinstance(error, Cancelled) else str(as_user_error(error)))
        self._finish()

    def _show_study(self, study: Study, folder: Path) -> None:
        if folder != self.folder:
            remember(folder)
        self.study, self.folder = study, folder
        where = "simulated" if study.design.simulation else f"on host {study.design.host}"
        head = f"{study.design.name}, {where}: {describe_standing(study)}\n{folder}"
        self.messages.setPlainText("\n\n".join([head, *describe_failures(study)]))
        self._show_view()

    def _show_view(self) -> None:
        view = STUDY_VIEWS[self.tabs.currentIndex()](self.study) if self.study else None
        self.plot.set_view(view, self.plot.options, _HINT)
        self.export_button.setEnabled(view is not None)

    def _show_progress(self, stage: str, fraction: object) -> None:
        self.stage.setText(f"{stage}…")
        self._bar.setRange(0, 100 if isinstance(fraction, float) else 0)
        self._bar.setValue(round(fraction * 100) if isinstance(fraction, float) else 0)

    def _show_busy(self) -> None:
        self.start_button.setEnabled(not self.busy)
        self.resume_button.setEnabled(not self.busy and bool(self.study and self.study.missing()))
        self.stop_button.setEnabled(self.busy)
        self._bar.setVisible(self.busy)
        self.stage.setVisible(self.busy)
        self.busy_changed.emit(self.busy)

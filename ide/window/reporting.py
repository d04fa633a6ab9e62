"""File > Export a report: of the study if that is in sight, or else of the run whose results are open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from groundwork.progress import Cancelled, Progress
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.running import Runner, ShownRun
from ide.studies.pane import StudyPane
from ide.workflows.reporting import Reporter
from ide.workflows.results import RunResult
from viz.analysis.index import Index

_KINDS = {"Web page (*.html)": ".html", "PDF (*.pdf)": ".pdf"}
NOTHING = "Run a program first, or open a run or a study: a report tells of one."


class ReportExporter(QObject):
    told = Signal(str)

    def __init__(self, window: QWidget, runner: Runner, study: StudyPane, folder: Callable[[], Path]) -> None:
        super().__init__(window)
        self._window, self._study, self._folder = window, study, folder
        self._run: RunResult | None = None  # also one that left no trace, and so has no results
        self._index: Index | None = None
        self.worker, self._progress = Worker(self), Progress()
        runner.busy_changed.connect(lambda busy: self.forget() if busy else None)
        runner.finished.connect(self._remember)

    def _remember(self, run: ShownRun) -> None:
        self._run, self._index = run.result, run.results.index if run.results else None

    def forget(self) -> None:
        self._run = self._index = None

    def close(self) -> None:
        self._progress.cancel()
        self.worker.close()

    def export(self) -> None:
        reporter, run, index = Reporter(self._progress), self._run, self._index
        study, folder = self._study.study, self._study.folder
        if self.worker.busy:
            self.told.emit("The last report is still being written.")
            return
        if self._study.isVisible() and study and folder:
            name, compose = study.design.name, partial(reporter.of_study, folder)
        elif run:
            name, compose = run.manifest.name, partial(reporter.of_run, run, index)
        else:
            self.told.emit(NOTHING)
            return
        if path := dialogs.choose_file_to_write(
            self._window, "Export a report", self._folder(), f"{name}-report", _KINDS
        ):
            self.told.emit(f"Writing {path}…")
            self.worker.start(
                lambda: reporter.write(compose(), path),
                lambda _: self.told.emit(" ".join([f"Wrote {path}", *reporter.notes])),
                self._complain,
            )

    def _complain(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            dialogs.complain(self._window, "The report cannot be written.", as_user_error(error))

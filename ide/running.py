"""Runs a drawing or sources, or loads a past run, off the GUI thread."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from codegen.storage.files import DrawingFile, load_drawing
from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from ide.background import Worker, as_user_error
from ide.logins import WindowObserver
from ide.panels.output import Backlog
from ide.results.pane import Results
from ide.workflows.jobs.open_jobs import collect_job
from ide.workflows.own_code.running import SourcesRequest, run_sources
from ide.workflows.own_code.source_files import Sources, sources_of_run
from ide.workflows.results import open_trace
from ide.workflows.run import RunRequest, RunResult, run_drawing
from remote.attending import Detached
from remote.job import Stream
from remote.record import OpenJob
from tracer.runs import RunFolder
from tracer.trace import Trace
from viz.analysis.index import Index
from viz.views.timeline import Timeline


@dataclass(frozen=True)
class ShownRun:
    """A run with all that is slow to derive from it."""

    result: RunResult
    results: Results | None
    source: DrawingFile | None = None  # of a past run, the drawing as it was run
    sources: Sources | None = None  # or its hand-written sources
    notes: tuple[str, ...] = ()


class Runner(QObject):
    busy_changed = Signal(bool)
    progressed = Signal(str, object)  # the stage, and its fraction or None
    finished = Signal(ShownRun)
    failed = Signal(UserError)
    detached = Signal(OpenJob)
    # Of the job while it goes on:
    following = Signal(RunFolder, int)  # and its ranks
    noticed = Signal(str)
    grew = Signal(Timeline)
    deadlocked = Signal(object)  # the finding, or None if the ranks have moved after all

    def __init__(self, window: QWidget, backlog: Backlog) -> None:
        super().__init__(window)
        self._window, self._backlog = window, backlog
        self._worker = Worker(self)
        self._progress = Progress()
        self._observer: _RunObserver | None = None

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def has_job(self) -> bool:
        return self.busy and self._observer is not None

    def run(self, request: RunRequest | SourcesRequest) -> None:
        def work(observer: _RunObserver, progress: Progress) -> RunResult:
            if isinstance(request, SourcesRequest):
                return run_sources(request, observer, progress)
            return run_drawing(request, observer, progress)

        self._attend("Starting", work)

    def collect(self, job: OpenJob) -> None:
        def work(observer: _RunObserver, progress: Progress) -> RunResult:
            self._backlog.add_end_of("stdout", job.run.stdout)
            self._backlog.add_end_of("stderr", job.run.stderr)
            return collect_job(job, observer, progress)

        self._attend("Looking for the job", work)

    def load(self, path: Path) -> None:
        def work(progress: Progress) -> ShownRun:
            result = open_trace(path, progress)
            if result.is_foreign:
                progress.report("Preparing the views")
                shown = ShownRun(result, Results.of(result), notes=result.required_trace().notes)
                progress.raise_if_cancelled()
                return shown
            source = load_drawing(result.folder.drawing) if result.folder.drawing.exists() else None
            self._backlog.add_end_of("stdout", result.folder.stdout)
            self._backlog.add_end_of("stderr", result.folder.stderr)
            return _prepared(result, source, None if source else sources_of_run(result))

        self._observer = None
        self._start("Opening the run", work, Progress(self.progressed.emit))

    def make(self, stage: str, work: Callable[[Progress], RunResult]) -> None:
        """A run that needs no job."""
        self._observer = None
        self._start(stage, lambda progress: _prepared(work(progress)), Progress(self.progressed.emit))

    def stop(self) -> None:
        self._progress.cancel()
        self.progressed.emit("Stopping", None)

    def leave(self) -> None:
        """A job that has not been submitted yet is submitted first."""
        if self._observer:
            self._observer.leaving = True

    def _attend(self, stage: str, work: Callable[["_RunObserver", Progress], RunResult]) -> None:
        progress = Progress(self.progressed.emit)
        observer = self._observer = _RunObserver(self, self._window, self._worker, self._backlog, progress)
        self._start(stage, lambda _: _prepared(work(observer, progress)), progress)

    def _start(self, stage: str, work: Callable[[Progress], ShownRun], progress: Progress) -> None:
        self._progress = progress
        self._worker.start(lambda: work(progress), self._finish, self._fail)
        self.busy_changed.emit(True)
        self.progressed.emit(stage, None)

    def _finish(self, run: ShownRun) -> None:
        self.finished.emit(run)
        self.busy_changed.emit(False)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, Detached):
            self.detached.emit(error.job)
        elif isinstance(error, Cancelled):
            self.failed.emit(UserError("Stopped.", kind="cancelled"))
        else:
            self.failed.emit(as_user_error(error))
        self.busy_changed.emit(False)


def _prepared(result: RunResult, source: DrawingFile | None = None, sources: Sources | None = None) -> ShownRun:
    notes = tuple(filter(None, [result.describe_files(), *result.notes]))
    return ShownRun(result, Results.of(result) if result.trace else None, source, sources, notes)


class _RunObserver(WindowObserver):
    wants_timeline = True

    def __init__(self, runner: Runner, window: QWidget, worker: Worker, backlog: Backlog, progress: Progress) -> None:
        super().__init__(window, worker, progress)
        self._runner, self._backlog = runner, backlog

    def output(self, stream: Stream, data: bytes) -> None:
        self._backlog.add(stream, data)

    def notice(self, text: str) -> None:
        self._worker.post(lambda: self._runner.noticed.emit(text))

    def following(self, run: RunFolder, ranks: int) -> None:
        self._worker.post(lambda: self._runner.following.emit(run, ranks))

    def timeline(self, trace: Trace) -> None:
        if trace.duration:
            view = Timeline(Index(trace)).prepared()
            self._worker.post(lambda: self._runner.grew.emit(view))

    def deadlock(self, finding: Finding | None) -> bool:
        self._worker.post(lambda: self._runner.deadlocked.emit(finding))
        return False

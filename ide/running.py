"""Runs a drawing or sources, or loads a past run, off the GUI thread."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from codegen.storage.files import DrawingFile, load_drawing
from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.panels.output import Backlog
from ide.results.pane import Results
from ide.workflows.own_code import SourcesRequest, run_sources
from ide.workflows.run import RunRequest, RunResult, open_run, run_drawing
from ide.workflows.source_files import Sources, sources_of_run
from remote.job import Observer, Stream

Answer = TypeVar("Answer")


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

    def __init__(self, window: QWidget, backlog: Backlog) -> None:
        super().__init__(window)
        self._window, self._backlog = window, backlog
        self._worker = Worker(self)
        self._progress = Progress()

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def run(self, request: RunRequest | SourcesRequest) -> None:
        def work(progress: Progress) -> ShownRun:
            observer = _WindowObserver(self._window, self._worker, self._backlog, progress)
            if isinstance(request, SourcesRequest):
                return _prepared(run_sources(request, observer, progress))
            return _prepared(run_drawing(request, observer, progress))

        self._start("Starting", work)

    def load(self, path: Path) -> None:
        def work(_: Progress) -> ShownRun:
            result = open_run(path)
            source = load_drawing(result.folder.drawing) if result.folder.drawing.exists() else None
            self._backlog.add_end_of("stdout", result.folder.stdout)
            self._backlog.add_end_of("stderr", result.folder.stderr)
            return _prepared(result, source, None if source else sources_of_run(result))

        self._start("Opening the run", work)

    def stop(self) -> None:
        self._progress.cancel()
        self.progressed.emit("Stopping", None)

    def _start(self, stage: str, work: Callable[[Progress], ShownRun]) -> None:
        progress = self._progress = Progress(self.progressed.emit)
        self._worker.start(lambda: work(progress), self._finish, self._fail)
        self.busy_changed.emit(True)
        self.progressed.emit(stage, None)

    def _finish(self, run: ShownRun) -> None:
        self.finished.emit(run)
        self.busy_changed.emit(False)

    def _fail(self, error: Exception) -> None:
        self.failed.emit(
            UserError("Stopped.", kind="cancelled") if isinstance(error, Cancelled) else as_user_error(error)
        )
        self.busy_changed.emit(False)


def _prepared(result: RunResult, source: DrawingFile | None = None, sources: Sources | None = None) -> ShownRun:
    notes = tuple(filter(None, [result.describe_files(), *result.notes]))
    return ShownRun(result, result.trace and Results.of(result), source, sources, notes)


class _WindowObserver(Observer):
    def __init__(self, window: QWidget, worker: Worker, backlog: Backlog, progress: Progress) -> None:
        self._window, self._worker, self._backlog, self._progress = window, worker, backlog, progress

    def output(self, stream: Stream, data: bytes) -> None:
        self._backlog.add(stream, data)

    def confirm(self, question: str) -> bool:
        return bool(self._ask(lambda: dialogs.trust_host(self._window, question)))

    def ask_secret(self, prompt: str) -> str | None:
        return self._ask(lambda: dialogs.ask_secret(self._window, prompt))

    def _ask(self, dialog: Callable[[], Answer]) -> Answer | None:
        answers: SimpleQueue[Answer] = SimpleQueue()
        self._worker.post(lambda: answers.put(dialog()))
        while not self._progress.cancelled:
            try:
                return answers.get(timeout=0.1)
            except Empty:
                continue
        return None

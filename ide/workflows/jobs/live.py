"""Following the records of a running job: for the timeline that grows, and to notice a deadlock."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from threading import Event, Thread

import numpy as np

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from ide.workflows.jobs.standstill import Standstill
from remote.job import Observer
from remote.record import OpenJob
from remote.transfers.mirror import Mirror
from tracer.assemble import read_records
from tracer.runs import Manifest
from tracer.table import selected
from tracer.trace import NONE, Trace, Unfinished

_FIRST_LOOK, _LOOK = 1.0, 0.4  # seconds; nothing is written before the first, and a short run is left alone
_REST = 4  # times as long as the last reading took
_MOST_SHOWN = 128 * MEBIBYTE  # of records; reading takes about seven times their size in memory
# Whatever is wrong with the connection, the disk or the records is told by those who need them.
_PASSING = (Cancelled, UserError, OSError)


class Live:
    def __init__(
        self, job: OpenJob, manifest: Manifest, mirror: Mirror, observer: Observer, progress: Progress
    ) -> None:
        self._job, self._manifest, self._mirror = job, manifest, mirror
        self._observer, self._progress = observer, progress
        self._standstill = Standstill(job.run.raw, job.record.ranks)
        self._next_examination = 0.0
        self._copied = Event()

    def follow(self, on_deadlock: Callable[[Finding | None], None]) -> None:
        """Until the progress is cancelled. `on_deadlock` gets None if the ranks have moved after all."""
        self._progress.sleep(_FIRST_LOOK)
        if self._progress.cancelled or not self._job.record.trace:
            return
        # A long reading for the timeline must hold up neither the copying nor a verdict.
        drawer = Thread(target=self._draw, daemon=True)
        drawer.start()
        try:
            self._watch(on_deadlock)
        finally:
            self._progress.cancel()
            self._copied.set()
            drawer.join()

    def _watch(self, on_deadlock: Callable[[Finding | None], None]) -> None:
        told = False
        while not self._progress.cancelled:
            began, pause = time.monotonic(), 2 * _LOOK
            with suppress(*_PASSING):
                if self._mirror.is_connected:  # logging in again is left to the one who watches the job
                    self._mirror.catch_up(self._progress)
                    self._copied.set()
                    self._standstill.look()
                    pause = max(_LOOK, min(time.monotonic() - began, 2.0))
                    self._examine()
                    if bool(verdict := self._standstill.verdict()) != told:
                        told = not told
                        on_deadlock(verdict)
            self._progress.sleep(pause)

    def _examine(self) -> None:
        began, standstill = time.monotonic(), self._standstill
        if standstill.worth_reading and (standstill.is_total or began >= self._next_examination):
            trace = None
            try:
                self._mirror.locate(self._job.record.source_root, self._progress)
                with suppress(UserError):
                    trace = read_records(self._job.run.raw, self._manifest, self._progress, end_only=True)
                standstill.examine(trace)
            finally:
                self._next_examination = time.monotonic() + _REST * (time.monotonic() - began)

    def _draw(self) -> None:
        raw = self._job.run.raw
        while self._observer.wants_timeline and self._copied.wait() and not self._progress.cancelled:
            self._copied.clear()
            began = time.monotonic()
            with suppress(*_PASSING):
                if sum(path.stat().st_size for path in raw.glob("*.events")) > _MOST_SHOWN:
                    self._observer.notice("The trace has grown too large to follow. All of it is shown at the end.")
                    return
                if trace := read_records(raw, self._manifest, self._progress):
                    self._observer.timeline(_still_running(trace))
            self._progress.sleep(max(_LOOK, _REST * (time.monotonic() - began)))


def _still_running(trace: Trace) -> Trace:
    """A call that has not returned yet, or a message on its way, is nothing to be marked as wrong."""
    threads = replace(trace.threads, open_call=np.full_like(trace.threads.open_call, NONE))
    messages = selected(trace.messages, (trace.messages.send != NONE) & (trace.messages.receive != NONE))
    return replace(trace, threads=threads, messages=messages, unfinished=Unfinished.of(), complete=True, notes=())

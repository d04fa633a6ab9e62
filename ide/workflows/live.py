"""Following the records of a running job: for the timeline that grows, and to notice a deadlock."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from ide.workflows.standstill import Standstill
from remote.job import Observer
from remote.mirror import Mirror
from remote.record import OpenJob
from tracer.assemble import read_records
from tracer.runs import Manifest

_FIRST_LOOK = 1.0  # seconds; nothing is written before, and a short run is left alone
_LOOK, _READ = 0.4, 0.7  # the least pauses between two looks, and two readings
_REST = 4  # times as long as the last reading took


@dataclass
class Live:
    job: OpenJob
    manifest: Manifest
    mirror: Mirror
    observer: Observer
    on_deadlock: Callable[[Finding | None], None]  # None if the ranks have moved after all
    _next_reading: float = 0.0

    def follow(self, progress: Progress) -> None:
        """Until `progress` is cancelled."""
        standstill, told = Standstill(self.job.run.raw, self.job.record.ranks), False
        progress.sleep(_FIRST_LOOK)
        while self.job.record.trace and not progress.cancelled:
            began, pause = time.monotonic(), _READ
            if not self.mirror.is_connected:  # logging in again is left to the one who watches the job
                progress.sleep(pause)
                continue
            # Whatever is wrong with the connection, the disk or the records is told by those who need them.
            with suppress(Cancelled, UserError, OSError):
                self.mirror.catch_up(progress)
                standstill.look()
                pause = max(_LOOK, min(time.monotonic() - began, 2.0))
                if bool(verdict := standstill.verdict()) != told:
                    told = not told
                    self.on_deadlock(verdict)
                self._read(standstill, progress)
            progress.sleep(pause)

    def _read(self, standstill: Standstill, progress: Progress) -> None:
        began, suspect = time.monotonic(), standstill.worth_reading
        wanted = suspect or (self.observer.wants_timeline and not standstill.is_pending)
        if not wanted or (began < self._next_reading and not (suspect and standstill.is_total)):
            return
        if suspect:  # the finding should name lines
            self.mirror.locate(self.job.record.source_root, progress)
        try:
            trace = read_records(self.job.run.raw, self.manifest, progress)
            if trace and suspect:
                standstill.examine(trace)
            if trace and self.observer.wants_timeline:
                self.observer.timeline(trace)
        finally:
            self._next_reading = time.monotonic() + max(_READ, _REST * (time.monotonic() - began))

"""Riding out a lost connection."""

import time
from collections.abc import Callable
from typing import TypeVar

from groundwork.progress import Progress
from remote.job import Observer
from remote.transports.base import ConnectionLost

Result = TypeVar("Result")

PATIENCE = 300.0  # seconds without an answer
_PATIENCE_AFTER_STOP, _FIRST_PAUSE, _LONGEST_PAUSE = 3.0, 0.1, 10.0


def persist(step: Callable[[], Result], observer: Observer, progress: Progress, may_leave: bool = True) -> Result:
    """Do the step, which must bear being done again, until the connection holds for it."""
    lost_at, pause = None, _FIRST_PAUSE
    while True:
        try:
            return step()
        except ConnectionLost as lost:
            if lost_at is None:
                lost_at = time.monotonic()
                observer.notice(f"{lost.findings[0].message} Trying again.")
            patience = _PATIENCE_AFTER_STOP if progress.cancelled else PATIENCE
            if time.monotonic() - lost_at >= patience or (may_leave and observer.leaving):
                raise
        progress.report("Waiting for the connection")
        until, stopped = time.monotonic() + pause, progress.cancelled
        while time.monotonic() < until and progress.cancelled == stopped and not (may_leave and observer.leaving):
            time.sleep(0.05)
        pause = min(1.0 if progress.cancelled else _LONGEST_PAUSE, 2 * pause)

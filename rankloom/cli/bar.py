"""The progress bar. It shows only on a terminal, and whatever is printed next takes its place."""

import time

from groundwork.progress import Progress
from rankloom.cli.streams import show_status

_BETWEEN_FRAMES = 0.05  # seconds
_CELLS = 24


class Bar:
    def __init__(self) -> None:
        self._stage, self._due = "", 0.0

    def show(self, stage: str, fraction: float | None = None) -> None:
        if stage == self._stage and fraction is not None and time.monotonic() < self._due:
            return
        self._stage, self._due = stage, time.monotonic() + _BETWEEN_FRAMES
        if fraction is None:
            show_status(f"{stage}...")
        else:
            share = min(1.0, max(0.0, fraction))
            show_status(f"[{'#' * int(share * _CELLS):.<{_CELLS}}] {share:4.0%} {stage}")


def begin(stage: str) -> Progress:
    """For work on the main thread, which Ctrl+C may simply break off."""
    progress = Progress(Bar().show)
    progress.report(stage)
    return progress

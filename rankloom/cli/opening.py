"""Opening what a command was given as its TRACE."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from groundwork.progress import Progress
from rankloom.cli.streams import say, write

if TYPE_CHECKING:
    from ide.workflows.results import RunResult

_PATIENCE, _BETWEEN_FRAMES = 0.2, 0.05  # seconds
_CELLS = 24


def opened(path: Path) -> "RunResult":
    """A run or another tool's trace. If that takes a while, a terminal shows a bar."""
    from ide.workflows.results import open_trace

    if not (sys.stderr and sys.stderr.isatty()):
        return open_trace(path)
    bar = _Bar()
    try:
        return open_trace(path, Progress(bar.show))
    finally:
        bar.erase()


class _Bar:
    def __init__(self) -> None:
        self._due, self._is_shown = time.monotonic() + _PATIENCE, False

    def show(self, stage: str, fraction: float | None) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _BETWEEN_FRAMES
        bar = "" if fraction is None else f"[{'#' * int(fraction * _CELLS):.<{_CELLS}}] {fraction:4.0%} "
        width = 80
        with suppress(OSError):
            width = os.get_terminal_size(sys.stderr.fileno()).columns or width
        self.erase()
        say(" ".join(f"{bar}{stage}".splitlines())[: width - 1], end="")
        self._is_shown = True

    def erase(self) -> None:
        if self._is_shown:
            with suppress(OSError):
                write(sys.stderr, b"\r\x1b[K")

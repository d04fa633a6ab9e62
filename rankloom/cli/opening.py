"""Opening what a command was given as its TRACE."""

from pathlib import Path
from typing import TYPE_CHECKING

from rankloom.cli.bar import begin

if TYPE_CHECKING:
    from ide.workflows.results import RunResult


def opened(path: Path) -> "RunResult":
    """A run or another tool's trace. A terminal shows a bar meanwhile."""
    progress = begin("Opening the trace")
    from ide.workflows.results import open_trace

    return open_trace(path, progress)

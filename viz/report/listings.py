"""The beginning and the end of what a program printed, however much that was."""

import re
from pathlib import Path

from groundwork.words import counted, format_bytes
from viz.report.document import Listing

FIRST_LINES, LAST_LINES, LONGEST_LINE = 60, 40, 300
_READ = 32 << 10  # bytes, at either end
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def listing_of(title: str, path: Path) -> list[Listing]:
    """A link is not followed: a run from someone else could point it at any of the reader's files."""
    if path.is_symlink() or not path.is_file():
        return []
    size = path.stat().st_size
    with path.open("rb") as file:
        if size <= 2 * _READ:
            lines = _lines(file.read(2 * _READ))
            if (left_out := len(lines) - FIRST_LINES - LAST_LINES) > 1:
                lines[FIRST_LINES:-LAST_LINES] = [f"[… {counted(left_out, 'line')} left out …]"]
        else:
            first = _lines(file.read(_READ))
            file.seek(size - _READ)
            last = _lines(file.read(_READ))
            gap = f"[… the middle of {format_bytes(size)} is left out …]"
            lines = [*(first[:-1] or first)[:FIRST_LINES], gap, *(last[1:] or last)[-LAST_LINES:]]
    return [Listing(title, "\n".join(lines))] if any(lines) else []


def _lines(content: bytes) -> list[str]:
    """As a terminal would leave them: of a line that was written over, only the last."""
    text = _COLOURS.sub("", content.decode("utf-8-sig", errors="replace")).rstrip()
    lines = (line.rstrip().rpartition("\r")[2].expandtabs() for line in text.split("\n"))
    return [line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…" for line in lines]

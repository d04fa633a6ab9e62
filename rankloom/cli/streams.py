"""Results go to stdout, and all that we have to say about them to stderr."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from threading import Event, RLock
from typing import TextIO

from groundwork.findings import Finding

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_writing, _has_status = RLock(), Event()


class Exit(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    # As a shell reports SIGINT and SIGPIPE.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def show(text: str) -> None:
    try:
        write(sys.stdout, _encoded(text + "\n", sys.stdout))
    except BrokenPipeError:
        sys.exit(Exit.PIPE_CLOSED)


def say(text: str, end: str = "\n") -> None:
    with suppress(OSError):  # there is nowhere left to complain
        write(sys.stderr, _encoded(text + end, sys.stderr))


def tell(findings: Iterable[Finding]) -> None:
    for finding in findings:
        say(labelled(finding))


def labelled(finding: Finding) -> str:
    return f"{'note' if finding.severity == 'info' else finding.severity}: {finding}"


def tell_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")


def _encoded(text: str, stream: TextIO | None) -> bytes:
    """Names and labels come from files, and must not steer the terminal."""
    plain = _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
    return plain.encode(stream.encoding if stream else "utf-8", errors="backslashreplace")


def show_status(text: str) -> None:
    """A line on a terminal, until the next thing is written. It is cut short, since only one line can be erased."""
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        return
    with suppress(OSError), _writing:
        room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        write(sys.stderr, _encoded(" ".join(text.splitlines())[:room], sys.stderr))
        _has_status.set()


def erase_status() -> None:
    with suppress(OSError), _writing:
        if _has_status.is_set():
            _has_status.clear()
            write(sys.stderr, b"\r\x1b[K")


def write(stream: TextIO | None, data: bytes) -> None:
    """Unbuffered, so the two streams keep their order and nothing is left to fail at exit. A closed one is None."""
    erase_status()
    rest = memoryview(data)
    while stream and rest:
        rest = rest[os.write(stream.fileno(), rest) :]

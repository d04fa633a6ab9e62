"""Reading places in source files out of what compilers and Python print."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from remote.outcomes import without_causes

_LOCATED = re.compile(r"(?:\S*ld(?:\.\w+)?: |In file included from | +from )?([^:]+):(\d+)(?::\d+)?[:,] *(.*)")
_VERDICT = re.compile(r"(?:fatal )?(error|warning): (.*)|((?:undefined reference|multiple definition) .*)")
# gfortran, make, CMake and newer linkers, each with the replacement that gives it the C compiler's form.
_DIALECTS = (
    (r"^([^:\n]+:\d+):[\d-]+:\n(?:(?: .*|\.*)\n){0,12}(?:Fatal )?Error: ", r"\1: error: "),
    (r"^([^:\n]+:\d+):[\d-]+:\n(?:(?: .*|\.*)\n){0,12}Warning: ", r"\1: warning: "),
    (r"^([^:\n]+:\d+)(?::\d+)?: (?:Fatal Error:|Error:|\*\*\*) ", r"\1: error: "),
    (r"^(.+:\d+):\(\.\S+\+0x[0-9a-f]+\): ", r"\1: "),
    (r"^CMake Error at ([^:\n]+:\d+).*\n +", r"\1: error: "),
)
_FRAME = re.compile(r'  File "(.*)", line (\d+)')
_EXCEPTION = re.compile(r"[A-Za-z_][\w.]*(: .*)?")
_WORKING_FOLDER = re.compile(r"^/.*/jobs/[\w-]+/work/")  # see remote.folder


class SourceLine(NamedTuple):
    file: str  # from the job's working folder, if it is in there
    line: int


@dataclass(frozen=True)
class Diagnostic:
    is_error: bool
    text: str
    lines: list[SourceLine]  # its own, then those that led to it: where a macro was used, a header included


def compiler_diagnostics(log: str) -> Iterator[Diagnostic]:
    """The errors and warnings of compilers, linkers and build tools that name a line."""
    for pattern, replacement in _DIALECTS:
        log = re.sub(pattern, replacement, log, flags=re.MULTILINE)
    latest: Diagnostic | None = None
    leading: list[SourceLine] = []
    for found in filter(None, map(_LOCATED.fullmatch, log.splitlines())):
        line, rest = _source_line(found), found[3]
        if verdict := _VERDICT.fullmatch(rest):
            if latest:
                yield latest
            latest, leading = Diagnostic(verdict[1] != "warning", verdict[2] or verdict[3], [line, *leading]), []
        elif not rest.startswith("note:"):
            leading.append(line)
        elif latest and rest.startswith(("note: in expansion of", "note: in instantiation of")):
            latest.lines.append(line)
    if latest:
        yield latest


def traceback_lines(stderr: str) -> list[SourceLine]:
    """The frames of the first Python traceback, the innermost first."""
    frames = []
    for text in without_causes(stderr).splitlines():
        if frame := _FRAME.match(text):
            frames.append(_source_line(frame))
        elif frames and _EXCEPTION.fullmatch(text):
            break
    return frames[::-1]


def _source_line(found: re.Match[str]) -> SourceLine:
    return SourceLine(_WORKING_FOLDER.sub("", posixpath.normpath(found[1])), int(found[2]))

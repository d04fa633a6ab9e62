"""Which format a file or folder holds, told from its content, and reading it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from tracer.formats import paraver, picl, tasks
from tracer.formats.chrome import reader as chrome
from tracer.formats.mpe import alog, clog
from tracer.formats.nesting import DEEPEST, TooDeep
from tracer.formats.otf2 import reader as otf2
from tracer.formats.paje import reader as paje
from tracer.formats.source import Reader, Source
from tracer.trace import Trace

# The first that recognises a file reads it.
READERS: tuple[Reader, ...] = (
    otf2.READER,
    tasks.READER,
    chrome.READER,
    paraver.READER,
    paje.READER,
    alog.READER,
    picl.READER,
    clog.SECOND,
    clog.FIRST,
    # readers
)

_UNPACK = "Unpack it first. Rankloom itself unpacks only a single file packed with gzip."
_NOT_READ = (
    (rb"..SLOG 2", "an SLOG-2 file", "Open the CLOG or CLOG2 file that it was made from."),
    (rb"\0{7}\t", "an SLOG file", "Open the CLOG file that it was made from."),
    (rb"PK\x03\x04|.{257}ustar", "an archive", _UNPACK),
    (rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x9d", "a packed file", _UNPACK),
)
_MOST_LOOKED_AT = 2000  # entries of a folder
_LEVELS = 3  # of folders


@dataclass(frozen=True)
class Found:
    reader: Reader
    path: Path

    def read(self, progress: Progress) -> Trace:
        with _plain_errors(self.path):
            return self.reader.read(Source(self.path, progress))


def read_trace(path: Path, progress: Progress | None = None) -> Trace:
    return find_trace(path).read(progress or Progress())


def find_trace(path: Path) -> Found:
    """The trace that this file is or belongs to, or the one trace in this folder."""
    with _plain_errors(path):
        if path.is_dir():
            return _only_trace(path)
        if path.exists() and not path.is_file():
            raise UserError("This is a device or a pipe.", "Name a file or a folder.", Place(str(path)))
        if found := _recognised(path) or _owner(path):
            return found
        head = Source(path, Progress()).head
    message, advice = "This file is not a trace that Rankloom knows." if head else "This file is empty.", _known()
    for signature, what, cure in _NOT_READ:
        if re.match(signature, head, re.DOTALL):
            message, advice = f"This is {what}, which Rankloom does not read.", cure
    raise UserError(message, advice, Place(str(path)), kind="unknown_format")


def is_trace(file: Path) -> bool:
    return any(_traces_among([file]))


def _known() -> str:
    return f"Name a run folder, or a trace in one of these formats: {', '.join(each.name for each in READERS)}."


def _recognised(path: Path) -> Found | None:
    head = Source(path, Progress()).head
    return next((Found(reader, path) for reader in READERS if reader.recognises(head)), None)


def _traces_among(paths: list[Path]) -> Iterator[Found]:
    for path in paths:
        with suppress(OSError):
            if path.is_file() and (found := _recognised(path)):
                yield found


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(Path(each.path) for each in islice(entries, _MOST_LOOKED_AT) if not each.name.startswith("."))
    return []


def _owner(path: Path) -> Found | None:
    """The trace of which this file or folder is a lesser part, such as Paraver's .pcf."""
    path = path.absolute()
    for part in (path, path.parent):
        stem = part.name.split(".")[0]
        for found in _traces_among([each for each in _entries(part.parent) if each.name.startswith(f"{stem}.")]):
            if any(path in (each, each.parent) for each in found.reader.companions(found.path)):
                return found
    return None


def _only_trace(folder: Path) -> Found:
    os.scandir(folder).close()  # of this folder, the user is told if it cannot be read
    paths = [folder]
    for level in range(_LEVELS):
        inner = (entry for path in paths if path.is_dir() for entry in _entries(path))
        paths = list(islice(inner, _MOST_LOOKED_AT))
        traces = list(_traces_among(paths))
        names = {found.path.name for found in traces}
        traces = [found for found in traces if found.path.suffix != ".gz" or found.path.stem not in names]
        if len(traces) == 1:
            return traces[0]
        if traces:
            listed = ", ".join(found.path.relative_to(folder).as_posix() for found in traces[:5])
            advice = f"Name one of them: {listed}{', ...' if len(traces) > 5 else '.'}"
            raise UserError(f"This folder holds {len(traces):,} traces.", advice, Place(str(folder)))
        if not level and (found := _owner(folder)):
            return found
    message = "This is not a run folder. Nor does it hold a trace that Rankloom knows."
    raise UserError(message, _known(), Place(str(folder)), kind="unknown_format")


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    where = Place(str(path))
    try:
        yield
    except FileNotFoundError:
        raise UserError("There is no such file.", "Check its name and folder.", where) from None
    except OSError as error:
        message = f"The trace cannot be read: {error.strerror or error}."
        raise UserError(message, "Check its name and permissions.", where) from None
    except MemoryError:
        message = "There is not enough memory to open this trace."
        raise UserError(message, "Close other programs, or cut it down with the tool that wrote it.", where) from None
    except TooDeep:
        message = f"This trace nests more than {DEEPEST:,} states in each other."
        raise UserError(message, "Check that the tool that wrote it also recorded their ends.", where) from None

"""Reading the monitoring library's files. Their layout is that of monitor/c/core.h."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundwork.files import check_format
from groundwork.findings import Place

FORMAT = 1
WILDCARD, NOBODY = -1, -2
LATER, POLLED = 0x80, 0x40  # in a fact's detail
MOST_RANKS = 1 << 20

Words = NDArray[np.void]


class Kind(IntEnum):
    ENTER = 1
    LEAVE = 2
    STEP = 3
    BEGIN = 4
    END = 5
    MARK = 6
    COUNT = 7
    START = 8
    FINISH = 9
    EXIT = 10
    SKIP = 11
    TELL = 12
    AWAIT = 13
    DONE = 14
    POLLS = 15
    DEFINE = 16
    MORE = 17


class What(IntEnum):
    NOTHING = 0
    SEND = 1
    POST = 2
    PROBE = 3
    FETCH = 4
    COLLECTIVE = 5
    PUT = 6
    GET = 7
    READ = 8
    WRITE = 9
    RECEIVED = 10
    FOUND = 11
    COMPLETED = 12
    CANCELLED = 13
    FREED = 14
    FAILED = 15


class Stopped(IntEnum):
    NOT = 0
    AT_LIMIT = 1
    BY_DISK = 2


def _layout(*groups: tuple[str, str]) -> np.dtype[np.void]:
    return np.dtype([(name, kind) for names, kind in groups for name in names.split()])


WORD = _layout(("value head", "u4"))
HEADER = _layout(
    ("magic", "S8"),
    ("byte_order format rank size thread process capacity written counts_cycles stopped", "u4"),
    ("first_ticks first_ns start_ticks start_ns wall_ns alive_ticks polls polled_until", "i8"),
    ("host", "S144"),
)
_BYTE_ORDERS = {b"RANKLOOM\4\3\2\1": "<", b"RANKLOOM\1\2\3\4": ">"}


@dataclass(frozen=True)
class RawThread:
    """One thread's files. The words are read on demand, so that one thread's are in memory at a time."""

    path: Path  # without its suffix
    header: Any  # the buffer's where one was salvaged: only that one is kept up to date

    @property
    def host(self) -> str:
        return bytes(self.header["host"]).partition(b"\0")[0].decode(errors="replace")

    @property
    def notes(self) -> Path:
        """Those of its process."""
        return self.path.with_name(self.path.name.rpartition("-")[0] + ".notes")

    def last_kind(self) -> int | None:
        """Of the last word that has reached the run's folder."""
        path = self.path.with_suffix(".events")
        whole, found = (path.stat().st_size - HEADER.itemsize) // WORD.itemsize, _read_header(path)
        if whole < 1 or not found:
            return None
        at = HEADER.itemsize + (whole - 1) * WORD.itemsize
        return int(np.fromfile(path, WORD.newbyteorder(found[1]), 1, offset=at)["head"][0]) >> 24

    def read(self) -> Words:
        """What reached the run's folder, then what was still in the ring."""
        stored = _read_words(self.path.with_suffix(".events"))
        ring = _read_words(self.path.with_suffix(".buffer"))
        waiting = (int(self.header["written"]) - len(stored)) % (1 << 32)
        if not len(ring) or len(ring) != self.header["capacity"] or waiting > len(ring):
            return stored
        return np.concatenate([stored, ring[(len(stored) + np.arange(waiting)) % len(ring)]])


def find_threads(folder: Path) -> list[RawThread]:
    """A file whose header never reached the disk is passed over."""
    threads = {}
    for path in (*sorted(folder.glob("*.events")), *sorted(folder.glob("*.buffer"))):
        if found := _read_header(path):
            threads[path.stem] = RawThread(path.with_suffix(""), found[0])
    return list(threads.values())


def _read_header(path: Path) -> tuple[Any, Any] | None:
    """The header, and the byte order of the file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        content = file.read(HEADER.itemsize)
    order: Any = _BYTE_ORDERS.get(content[:12])
    if not order or len(content) < HEADER.itemsize:
        return None
    header = np.frombuffer(content, HEADER.newbyteorder(order))[0]
    check_format(int(header["format"]), FORMAT, "recording", Place(str(path)))
    return (header, order) if header["rank"] < header["size"] <= MOST_RANKS else None


def _read_words(path: Path) -> Words:
    found = _read_header(path)
    if not found:
        return np.empty(0, WORD)
    whole = (path.stat().st_size - HEADER.itemsize) // WORD.itemsize
    return np.fromfile(path, WORD.newbyteorder(found[1]), whole, offset=HEADER.itemsize).astype(WORD, copy=False)

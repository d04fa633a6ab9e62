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
ANY, NOBODY = -1, -2
MOST_RANKS = 1 << 20

Records = NDArray[np.void]


class Edge(IntEnum):
    WITHIN = 0
    ENTER = 1
    LEAVE = 2


class Kind(IntEnum):
    NOTHING = 0
    CLOCK = 1
    END = 2
    STEP = 3
    FAILED = 4
    SEND = 5
    POST = 6
    RECEIVED = 7
    CANCELLED = 8
    PROBE = 9
    COLLECTIVE = 10
    COLLECTED = 11
    COMMUNICATOR = 12
    STOPPED = 13
    START = 14
    FINISH = 15


class Stopped(IntEnum):
    NOT = 0
    AT_LIMIT = 1
    BY_DISK = 2


def _layout(groups: dict[str, str]) -> np.dtype[np.void]:
    return np.dtype([(name, kind) for names, kind in groups.items() for name in names.split()])


RECORD = _layout({"time value": "i8", "peer tag communicator": "i4", "code": "u2", "edge kind": "u1"})
HEADER = _layout(
    {
        "magic": "S8",
        "byte_order format rank size thread process capacity written counts_cycles stopped": "u4",
        "first_ticks first_ns start_ticks start_ns wall_ns alive_ticks": "i8",
        "host": "S160",
    }
)
_BYTE_ORDERS = {b"RANKLOOM\4\3\2\1": "<", b"RANKLOOM\1\2\3\4": ">"}
_NOT_FROM_THE_RING = (Kind.CLOCK, Kind.END, Kind.STOPPED)


@dataclass(frozen=True)
class RawThread:
    """One thread's files. The records are read on demand, so that one thread's are in memory at a time."""

    path: Path  # without its suffix
    header: Any  # the buffer's where one was salvaged: only that one is kept up to date

    @property
    def host(self) -> str:
        return bytes(self.header["host"]).partition(b"\0")[0].decode(errors="replace")

    def read(self) -> Records:
        """What reached the run's folder, then what was still in the ring."""
        stored = _read_records(self.path.with_suffix(".events"))
        ring = _read_records(self.path.with_suffix(".buffer"))
        if not len(ring) or len(ring) != self.header["capacity"]:
            return stored
        drained = int(np.count_nonzero(~np.isin(stored["kind"], _NOT_FROM_THE_RING)))
        waiting = (int(self.header["written"]) - drained) % (1 << 32)
        if waiting > len(ring):  # those between are lost
            return stored
        return np.concatenate([stored, ring[(drained + np.arange(waiting)) % len(ring)]])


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


def _read_records(path: Path) -> Records:
    found = _read_header(path)
    if not found:
        return np.empty(0, RECORD)
    whole = (path.stat().st_size - HEADER.itemsize) // RECORD.itemsize
    return np.fromfile(path, RECORD.newbyteorder(found[1]), whole, offset=HEADER.itemsize).astype(RECORD, copy=False)

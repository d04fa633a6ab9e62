"""The buffer of a program made of tasks, taken apart. Its layout is that of libraries/tasks/rankloom_tasks.c."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import numpy as np

from groundwork.errors import UserError
from groundwork.files import check_format
from groundwork.findings import Place
from tracer.assemble.raw import FORMAT, HEADER, WORD, RawThread, Words
from tracer.assemble.sites import Site

LARGEST = 1 << 31  # bytes
_ORDERS = {b"RANKTASK\4\3\2\1": "<", b"RANKTASK\1\2\3\4": ">"}
_HEAD, _BLOCK, _ENTRY = "12xIIII4xQQQ", "IHH", 24
_MOST_SKIPPED = 8  # the recorder aligns the buffer that it is given, and a dump of that may start earlier
_TASK, _WORDS, _NAME, _SITE = range(1, 5)


class Ending(IntEnum):
    RUNNING = 0
    STOPPED = 1
    FULL = 2


@dataclass(frozen=True)
class TaskWords(RawThread):
    name: int
    blocks: list[bytes]
    order: str

    def read(self) -> Words:
        words = np.frombuffer(b"".join(self.blocks), WORD.newbyteorder(self.order)).astype(WORD)  # type: ignore[arg-type]
        return words[: np.flatnonzero(words["head"]).max(initial=-1) + 1]


@dataclass
class Blocks:
    ending: int
    size: int  # of the buffer
    ticks_per_second: int
    last: int  # ticks from the start until it ended, or was saved
    is_cut: bool = False
    tasks: dict[int, TaskWords] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    sites: dict[int, Site] = field(default_factory=dict)


def holds_tasks(head: bytes) -> bool:
    return _start_of(head) is not None


def _start_of(content: bytes) -> int | None:
    return next((at for at in range(_MOST_SKIPPED) if content[at : at + 12] in _ORDERS), None)


def damaged(path: Path, why: str) -> UserError:
    advice = "Copy it from the target again, as binary data."
    return UserError(f"This trace is damaged: {why}.", advice, Place(str(path)))


def read_blocks(content: bytes, path: Path) -> Blocks:
    """As far as they are sound."""
    start = _start_of(content)
    if start is None or len(content) < start + struct.calcsize(f"<{_HEAD}"):
        raise damaged(path, "its head is missing")
    content = content[start:]
    order = _ORDERS[content[:12]]
    head, block = struct.Struct(order + _HEAD), struct.Struct(order + _BLOCK)
    version, used, size, ending, rate, first, last = head.unpack_from(content)
    check_format(version, FORMAT, "recording", Place(str(path)))
    if not rate or ending > max(Ending) or not head.size <= used <= size:
        raise damaged(path, "its head is wrong")
    found, at, end = Blocks(ending, size, rate, max(0, last - first)), head.size, min(used, len(content))
    while at + block.size <= end:
        length, kind, number = block.unpack_from(content, at)
        if length < _ENTRY or length % 8 or at + length > end:
            break
        body, at = content[at + block.size : at + length], at + length
        (detail,) = struct.unpack_from(f"{order}I", body, 4)
        if kind == _WORDS and number in found.tasks:
            found.tasks[number].blocks.append(body)
        elif kind == _TASK:
            found.tasks[number] = TaskWords(path, np.zeros(1, HEADER)[0], detail, [], order)
        elif kind in (_NAME, _SITE):
            text, more, *_ = (*body[_ENTRY - block.size :].decode(errors="replace").split("\0"), "")
            if kind == _NAME:
                found.names[number] = text
            else:
                found.sites[number] = Site(text.removeprefix("./"), detail & 0x7FFFFFFF, more)
    found.is_cut = at < used and ending != Ending.RUNNING  # one that goes on may grow while it is written
    return found

"""CLOG and CLOG2: blocks of binary records, each a header and a body whose size follows from its kind."""

import math
import re
import struct
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.formats.columns import exactly_at, nanoseconds
from tracer.formats.fields import Mask
from tracer.formats.mpe.events import RECEIVE, SEND, Events, Names, trace_of
from tracer.formats.source import Reader, Source, decoded
from tracer.table import Floats, Ints, joined, selected
from tracer.trace import NONE, Members, Trace

_HEADER = 24  # bytes
_PREAMBLE, _VERSION = 1024, b"CLOG-02.44"
_OLD_BLOCK, _BLOCK = 1024, 65536
_MESSAGE_WORDS = re.compile(rb"(-?\d{1,10}) (-?\d{1,10})")

# MPE names the calls only at the end of its log. These numbers serve a log that has lost it.
_CALLS = {
    number: f"MPI_{name}"
    for first, names in (
        (0, "Allgather Allgatherv Allreduce Alltoall Alltoallv Barrier Bcast Gather Gatherv"),
        (11, "Reduce_scatter Reduce Scan Scatter Scatterv"),
        (58, "Bsend"),
        (68, "Ibsend Iprobe Irecv Irsend Isend Issend"),
        (76, "Probe Recv Rsend Rsend_init Send Sendrecv Sendrecv_replace Ssend Ssend_init Start Startall Test Testall"),
        (105, "Wait Waitall Waitany Waitsome"),
    )
    for number, name in enumerate(names.split(), first)
}


@dataclass(frozen=True)
class _Layout:
    order: str  # of bytes, as for struct
    start: int
    block: int  # 0 where it is known only at the first block's end
    kind_at: int
    bodies: Mapping[int, int]  # the size of each kind of record, after its header
    end_of_block: int
    end_of_log: int


_RAW, _MESSAGE, _EVENT_NAME, _STATE = 1, 2, 5, 6
_BODIES = {_RAW: 32, _MESSAGE: 24, 3: 24, 4: 16, _EVENT_NAME: 24, _STATE: 56, 7: 48, 8: 8}
_STATE_2, _EVENT_NAME_2, _BARE_2, _CARGO_2, _MESSAGE_2, _COMMUNICATOR_2 = 2, 3, 5, 6, 7, 9
_BODIES_2 = {
    _STATE_2: 112,
    _EVENT_NAME_2: 104,
    4: 40,
    _BARE_2: 8,
    _CARGO_2: 40,
    _MESSAGE_2: 24,
    8: 16,
    _COMMUNICATOR_2: 48,
    10: 48,
    11: 8,
}


@dataclass(frozen=True, eq=False)
class _Records:
    content: bytes
    order: str
    starts: Ints

    def where(self, wanted: Mask) -> "_Records":
        return replace(self, starts=self.starts[wanted])

    def _every(self, kind: str) -> NDArray[Any]:
        dtype = np.dtype(self.order + kind)
        return np.frombuffer(self.content, dtype, len(self.content) // dtype.itemsize)

    def whole(self, offset: int) -> Ints:
        return self._every("i4")[(self.starts + offset) // 4].astype(np.int64)

    def seconds(self) -> Floats:
        return self._every("f8")[self.starts // 8].astype(np.float64)

    def texts(self, offset: int, size: int) -> Iterator[bytes]:
        return (self.content[at : at + size].partition(b"\0")[0] for at in (self.starts + offset).tolist())


def _records(source: Source, layout: _Layout) -> Iterator[_Records]:
    """`at` is within `content`, which begins `passed` bytes into the file."""
    kind_of = struct.Struct(f"{layout.order}{layout.kind_at}xi").unpack_from
    sizes = {kind: _HEADER + body for kind, body in layout.bodies.items()}
    content, at, passed, block = b"", layout.start, 0, layout.block
    for piece in source.pieces():
        done = min(at, len(content) // 8 * 8)
        content, at, passed, starts = content[done:] + piece, at - done, passed + done, array("q")
        kind, last = None, len(content) - _HEADER
        while at <= last:
            (kind,) = kind_of(content, at)
            if size := sizes.get(kind):
                if at + size > len(content):
                    break
                starts.append(at)
                at += size
            elif kind == layout.end_of_block:
                block = block or (_OLD_BLOCK if passed + at < _OLD_BLOCK else _BLOCK)
                at += block - (passed + at - layout.start) % block
            else:
                break
        yield _Records(content, layout.order, np.array(starts, np.int64))
        if kind == layout.end_of_log:
            return
        if kind is not None and kind not in sizes and kind != layout.end_of_block:
            source.broke(f"byte {passed + at:,}", "a record is of no known kind")
            return
    source.broke(f"byte {passed + min(at, len(content)):,}", "the record that ends a log is missing")


def _order_of_first(head: bytes) -> str:
    """CLOG has no signature, but the header of its first record tells that record's length."""
    for order in "><" if len(head) >= _HEADER else "":
        seconds, kind, length, rank = struct.unpack_from(f"{order}diii", head)
        if kind in _BODIES and 8 * length == _HEADER + _BODIES[kind] and 0 <= rank < 1 << 20 and math.isfinite(seconds):
            return order
    return ""


def _read_first(source: Source) -> Trace:
    names, parts, times = Names(), [], []
    for records in _records(source, _Layout(_order_of_first(source.head), 0, 0, 8, _BODIES, -1, -2)):
        kind = records.whole(8)
        _name(names, records.where(kind == _STATE), records.where(kind == _EVENT_NAME), 64, 32, 16)
        is_event = (kind == _RAW) | (kind == _MESSAGE)
        events, is_raw = records.where(is_event), kind[is_event] == _RAW
        number, data = events.whole(24), events.whole(28)
        peer, tag, size = np.where(is_raw, data, events.whole(32)), np.array(data), events.whole(40)
        in_words = is_raw & np.isin(number, (SEND, RECEIVE))  # these have their tag and size as text
        found = map(_MESSAGE_WORDS.match, events.where(in_words).texts(40, 16))
        pairs = np.fromiter(
            ((int(each[1]), int(each[2])) if each else (0, 0) for each in found), np.dtype((np.int64, 2))
        )
        tag[in_words], size[in_words] = pairs.T
        parts.append(Events.of(rank=events.whole(16), time=number, type=number, peer=peer, tag=tag, bytes=size))
        times.append(events.seconds())
    return trace_of(source, _timed(source, parts, times), _completed(source, names, 1))


def _read_second(source: Source) -> Trace:
    words = source.head[:_PREAMBLE].split(b"\0")
    if words[0] != _VERSION:
        message = f"This log is {decoded(words[0][:12])}, and of CLOG2 Rankloom reads only {_VERSION.decode()}."
        raise source.refused(message, "Record it again with a release of MPE2 from 2007 or later.")
    settings = {name: value.strip() for name, value in pairwise(words) if name.endswith(b"=")}
    block = settings.get(b"block_size=", b"")
    if not (block.isdigit() and len(block) < 11 and int(block) >= _HEADER and int(block) % 8 == 0):
        raise source.damaged("its preamble gives no size for its blocks")
    if settings.get(b"is_finalzed=") == b"FALSE":  # sic
        raise source.refused("This is the temporary log of one rank.", "Open the log that MPE merges from these.")
    order = "<" if settings.get(b"is_big_endian=") == b"FALSE" else ">"
    names, parts, times, members, remotes = Names(), [], [], [], []
    for records in _records(source, _Layout(order, _PREAMBLE, int(block), 20, _BODIES_2, 1, 0)):
        kind = records.whole(20)
        _name(names, records.where(kind == _STATE_2), records.where(kind == _EVENT_NAME_2), 64, 56, 32)
        made = records.where(kind == _COMMUNICATOR_2)
        members.append(Members.of(communicator=made.whole(28), index=made.whole(32), rank=made.whole(36)))
        is_event = np.isin(kind, (_BARE_2, _CARGO_2, _MESSAGE_2))
        events, is_message = records.where(is_event), kind[is_event] == _MESSAGE_2
        remote, peer, tag, size = told = np.full((4, len(is_message)), NONE)
        told[:, is_message] = [events.where(is_message).whole(offset) for offset in (28, 32, 36, 40)]
        number = events.whole(24)
        parts.append(Events(events.whole(12), number, number, events.whole(16), peer, tag, size, events.whole(8)))
        times.append(events.seconds())
        remotes.append(remote)
    known, logged = joined(Members, members), _timed(source, parts, times)
    known = selected(known, (known.communicator >= 0) & (known.index >= 0) & (known.rank >= 0))

    def in_world(communicator: Ints, index: Ints) -> Ints:
        rows = exactly_at(known.communicator, known.index, communicator, index)
        return np.where((rows == NONE) & (communicator == 0), index, np.append(known.rank, NONE)[rows])

    remote = np.concatenate([np.empty(0, np.int64), *remotes])
    logged = replace(
        logged,
        rank=in_world(logged.communicator, logged.rank),
        peer=in_world(remote, logged.peer),
        # The two sides of an intercommunicator each name their own first.
        communicator=np.maximum(logged.communicator, remote),
    )
    return trace_of(source, selected(logged, logged.rank != NONE), _completed(source, names, 0))


def _name(names: Names, states: _Records, events: _Records, state_at: int, event_at: int, size: int) -> None:
    pairs = zip(states.whole(28).tolist(), states.whole(32).tolist(), strict=True)
    names.states.update(zip(pairs, map(decoded, states.texts(state_at, size)), strict=True))
    names.events.update(zip(events.whole(24).tolist(), map(decoded, events.texts(event_at, size)), strict=True))


def _completed(source: Source, names: Names, first_type: int) -> Names:
    if not source.fault:
        return names
    usual = {(2 * number + first_type, 2 * number + first_type + 1): name for number, name in _CALLS.items()}
    return replace(names, states=usual | names.states)


def _timed(source: Source, parts: list[Events], times: list[Floats]) -> Events:
    seconds = np.concatenate([np.empty(0), *times])
    return replace(joined(Events, parts), time=nanoseconds(source, seconds, 1e9, seconds[0] if len(seconds) else 0))


FIRST = Reader("CLOG", lambda head: bool(_order_of_first(head)), _read_first)
SECOND = Reader("CLOG2", lambda head: head.startswith(b"CLOG-0"), _read_second)

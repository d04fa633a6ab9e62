"""PICL, which ParaGraph reads: the first format, compact or verbose, and the second, which MPICL writes too."""

import re
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from groundwork.words import counted
from tracer.formats.building import build_trace
from tracer.formats.columns import latest_at, nanoseconds, translated
from tracer.formats.fields import Fields, Mask, distinct, head_lines, parsed_blocks
from tracer.formats.naming import RegionNames
from tracer.formats.nesting import INSIDE, LEAVE, grouped, paired
from tracer.formats.recording import UNKNOWN, Ends, Lives, Recording, Spans
from tracer.formats.source import Reader, Source
from tracer.table import Floats, Ints, Table, column, joined, selected
from tracer.trace import NONE, Role, State, Trace

_HOST = -32768
_KINDS = (
    "trace_start open load send probe recv recv_blocking recv_waking message sync compstats commstats close "
    "trace_level trace_mark trace_message trace_stop trace_flush trace_exit block_begin block_end trace_mark_array"
)
_NUMBERS = {name: number for number, name in enumerate(_KINDS.split(), 1)}
_START, _SEND, _RECEIVE, _BLOCKING, _WAKING, _SYNC, _IDLE, _MARK, _STOP, _EXIT, _BEGIN, _END = (
    1, 4, 6, 7, 8, 10, 11, 15, 17, 19, 20, 21,
)  # fmt: skip
_DATA = {_SEND: 3, _RECEIVE: 3, _WAKING: 3, _MARK: 1, _BEGIN: 1}  # how many of their numbers are needed
_CALLS = {_SEND: ("send0", State.SEND), _RECEIVE: ("recv0", State.RECEIVE), _SYNC: ("sync0", State.COLLECTIVE)}
_BLOCKS = {-1: "barrier0", -2: "bcast0", -3: "bcast1", -4: "gcomb0", -5: "gather0"}  # made of sends and receives

_POINT, _ENTRY, _RETURN, _TRACING = -2, -3, -4, -901
_SENDS = {
    -21: "send0",
    -22: "MPI_Bsend",
    -23: "MPI_Ssend",
    -24: "MPI_Rsend",
    -27: "MPI_Isend",
    -33: "MPI_Ibsend",
    -39: "MPI_Issend",
}
_RECEIVES = (-51, -52, -60, -61)
_EVENTS = {
    **{number: (name, State.SEND) for number, name in _SENDS.items()},
    **dict.fromkeys((-51, -52), ("recv0", State.RECEIVE)),
    **dict.fromkeys((-30, -31, -36, -37, -60, -61), ("MPI_Wait", State.WAIT)),
    -57: ("MPI_Irecv", State.RECEIVE),
    -402: ("sync0", State.COLLECTIVE),
    -601: ("Idle", State.WAIT),
    -782: ("MPI_Allreduce", State.COLLECTIVE),
    -785: ("MPI_Bcast", State.COLLECTIVE),
    -790: ("MPI_Reduce", State.COLLECTIVE),
}

_FIRST_LINE = re.compile(rb"(1 -?\d+ -?\d+ -?\d+ \d \d \d|trace_start clock -?\d+ -?\d+ node .*)")
_SECOND_LINE = re.compile(rb"-3 -901 [-+.\deE]+ -?\d+ -?\d+ \d+.*")


@dataclass(frozen=True, eq=False)
class _Records(Table):
    kind: Ints = column(np.int64)
    time: Floats = column(np.float64)  # microseconds
    node: Ints = column(np.int64)
    what: Ints = column(np.int64)  # the type of event, block or mark
    peer: Ints = column(np.int64)
    tag: Ints = column(np.int64)
    bytes: Ints = column(np.int64)


def _begins_with(pattern: re.Pattern[bytes], head: bytes) -> bool:
    return any(pattern.fullmatch(b" ".join(words)) for words in islice(head_lines(head), 4))


def _read(source: Source) -> Trace:
    is_first = _begins_with(_FIRST_LINE, source.head)
    records = joined(_Records, list(parsed_blocks(source, _parse_first if is_first else _parse_second)))
    nodes, thread = np.unique(records.node, return_inverse=True)
    ranks, order = np.where(nodes == _HOST, max(NONE, nodes.max(initial=NONE)) + 1, nodes), grouped(thread)
    records, thread = selected(records, order), thread[order]
    time = nanoseconds(source, records.time, 1e3, records.time[0] if len(records) else 0)
    names = RegionNames()
    spans, within, sends, receives = (_first if is_first else _second)(source, records, thread, time, names)

    # A message for the host is counted, though the host has often left no records and is then no rank.
    to_host, has_host = records.peer == _HOST, _HOST in nodes
    peer = np.where(to_host, ranks[0] if has_host else records.node, records.peer)
    outside = to_host & (not has_host)
    if count := int(np.count_nonzero(outside & (sends | receives))):
        messages = f"{counted(count, 'message')} to or from it"
        source.notes.append(f"The host is not in the trace. Shown unmatched, with the node at both ends: {messages}.")
    ends = Ends.of(
        thread=thread,
        time=time,
        peer=peer,
        bytes=records.bytes,
        tag=records.tag,
        span=within,
        communicator=outside * (1 + sends),
    )
    firsts, lasts = (np.flatnonzero(np.diff(thread, **{side: NONE})) for side in ("prepend", "append"))
    lives = Lives.of(rank=ranks, start=time[firsts], end=time[lasts])
    processes = {int(ranks[0]): "Host"} if has_host else {}
    return build_trace(
        source, Recording(lives, names, spans, selected(ends, sends), selected(ends, receives), processes=processes)
    )


def _check_ends(source: Source, begun: Mask, ended: Mask) -> None:
    if (missing := int(np.count_nonzero(begun) - np.count_nonzero(ended))) > 0:
        source.broke("its end", f"the last record of {counted(missing, 'node')} is missing")


def _parse_first(fields: Fields) -> _Records:
    """The verbose form has a word before each number, and `clock` before the two of the time."""
    rows = np.arange(len(fields))
    words, which = distinct(fields.words(rows, 0))
    numbers = [int(word) if word.isdecimal() and len(word) < 3 else _NUMBERS.get(word, 0) for word in words]
    kind, verbose = np.array(numbers)[which], (fields.initials() > ord("9")).astype(np.int64)
    fields.require(rows, (kind > 0) | (verbose & (fields.count >= 6) != 0), "it is no record of PICL's")
    time = fields.wholes(rows, 1 + verbose) * 1e6 + fields.wholes(rows, 2 + verbose)
    node, data = fields.wholes(rows, 3 + 2 * verbose), np.zeros((3, len(rows)), np.int64)
    fields.require(rows, (node >= 0) | (node == _HOST), "it names an impossible node")
    for place in range(3):
        own = rows[np.isin(kind, [each for each, count in _DATA.items() if count > place])]
        data[place, own] = fields.wholes(own, np.where(verbose[own], 7 + 2 * place, 4 + place))
    own = rows[kind == _IDLE]  # its last two numbers are the time spent idle so far
    last = np.maximum(fields.count[own] - 1, 5)
    data[2, own] = fields.wholes(own, last - 1) * 1_000_000 + fields.wholes(own, last)
    return _Records(kind, time, node, data[0], data[0], data[1], data[2])


def _first(
    source: Source, records: _Records, thread: Ints, time: Ints, names: RegionNames
) -> tuple[Spans, Ints, Mask, Mask]:
    """The spans, that of each record, and which records are sends and receives."""
    kind, every = records.kind, np.arange(len(records))
    _check_ends(source, kind == _START, kind == _EXIT)
    if (kind == _STOP).any():
        source.broke("a trace_stop record", "a node ran out of room for its records")
    # A call has one record, and the node's next tells how long it kept it idle. A receive that waits has two.
    calls = every[np.isin(kind, (*_CALLS, _WAKING))]
    later = np.minimum(latest_at(thread, time, thread[calls], time[calls]) + 1, len(records) - 1)
    idle = every[kind == _IDLE]
    so_far = np.append(records.bytes[idle], 0)[latest_at(thread[idle], time[idle], thread[calls], time[calls])]
    lasted = (kind[later] == _IDLE) & (thread[later] == thread[calls]) & (records.bytes[later] > so_far)
    start, end = time[calls], np.where(lasted & (kind[calls] != _WAKING), time[later], time[calls])
    waits = every[kind == _BLOCKING]
    began = np.append(waits, NONE)[latest_at(thread[waits], waits, thread[calls], calls)]
    woke = (kind[calls] == _WAKING) & (began > np.append(NONE, calls[:-1]))
    start[woke] = time[began[woke]]
    region = translated(source, kind[calls], lambda each: names.number(*_CALLS.get(each, _CALLS[_RECEIVE])))
    within = np.full(len(records), NONE)
    within[calls] = np.arange(len(calls))
    time[calls] = np.where(kind[calls] == _SEND, start, end)

    stuck, marks = np.setdiff1d(waits, began[woke]), every[kind == _MARK]
    stuck = stuck[np.append(thread[calls], NONE)[np.searchsorted(calls, stuck)] != thread[stuck]]
    steps = np.where(kind == _END, LEAVE, INSIDE)
    steps[kind == _BEGIN] = translated(
        source, records.what[kind == _BEGIN], lambda each: names.number(_BLOCKS.get(each, f"Block {each}"))
    )
    blocks, _ = paired(thread, time, steps)
    spans = [
        Spans.of(thread=thread[calls], start=start, end=end, region=region),
        replace(blocks, depth=np.full(len(blocks), NONE)),
        Spans.of(
            thread=thread[stuck],
            start=time[stuck],
            end=np.full(len(stuck), UNKNOWN),
            region=np.full(len(stuck), names.number(*_CALLS[_RECEIVE])),
        ),
        Spans.of(
            thread=thread[marks],
            start=time[marks],
            end=time[marks],
            region=translated(source, records.what[marks], lambda each: names.mark(f"Mark {each}")),
        ),
    ]
    return joined(Spans, spans), within, kind == _SEND, np.isin(kind, (_RECEIVE, _WAKING))


def _parse_second(fields: Fields) -> _Records:
    """A line is: kind, type of event, seconds, node, task, the number of data, their format, and the data."""
    every = np.arange(len(fields))
    kind = fields.wholes(every, 0)
    rows = every[np.isin(kind, (_POINT, _ENTRY, _RETURN))]  # the others are labels and statistics
    kind, what, time, node = kind[rows], fields.wholes(rows, 1), fields.reals(rows, 2), fields.wholes(rows, 3)
    fields.require(rows, (node >= 0) | (node == _HOST), "it names an impossible node")
    fields.require(rows, np.abs(time) < 1e12, "it has an impossible time")
    has_message = np.where(kind == _ENTRY, np.isin(what, list(_SENDS)), (kind == _RETURN) & np.isin(what, _RECEIVES))
    size, tag, peer = data = np.zeros((3, len(rows)), np.int64)
    data[:, has_message] = [fields.wholes(rows[has_message], place) for place in (7, 8, 9)]
    return _Records(kind, time * 1e6, node, what, peer, tag, size)


def _second(
    source: Source, records: _Records, thread: Ints, time: Ints, names: RegionNames
) -> tuple[Spans, Ints, Mask, Mask]:
    kind, what = records.kind, records.what
    _check_ends(source, (kind == _ENTRY) & (what == _TRACING), (kind == _RETURN) & (what == _TRACING))

    def region(number: int) -> int:
        if number >= 0:
            return names.number(f"Event {number}")
        return names.number(*_EVENTS.get(number, (f"PICL event {number}", State.MANAGEMENT)), Role.CALL)

    steps = np.where((kind == _RETURN) & (what != _TRACING), LEAVE, INSIDE)
    enters = (kind == _ENTRY) & (what != _TRACING)
    steps[enters] = translated(source, what[enters], region)
    spans, within = paired(thread, time, steps)
    marks = np.flatnonzero((kind == _POINT) & (what >= 0))
    if len(marks):
        regions = translated(source, what[marks], lambda each: names.mark(f"Mark {each}"))
        spans = joined(
            Spans, [spans, Spans.of(thread=thread[marks], start=time[marks], end=time[marks], region=regions)]
        )
    return spans, within, enters & np.isin(what, list(_SENDS)), (kind == _RETURN) & np.isin(what, _RECEIVES)


READER = Reader("PICL", lambda head: _begins_with(_FIRST_LINE, head) or _begins_with(_SECOND_LINE, head), _read)

"""What all of MPE's logs hold: numbered events, of which a pair may begin and end a state."""

from dataclasses import dataclass, field, replace

import numpy as np

from tracer.formats.building import build_trace
from tracer.formats.columns import paired_keys, translated
from tracer.formats.naming import RegionNames, guessed_state, known_call, mpi_call
from tracer.formats.nesting import INSIDE, LEAVE, paired
from tracer.formats.recording import Ends, Lives, Recording, Spans
from tracer.formats.source import Source
from tracer.table import Ints, Table, column, selected
from tracer.trace import NONE, Members, Trace

SEND, RECEIVE = -101, -102
_LOGGERS_OWN = "MPE_Irecv_waited"  # a state within MPI_Wait, around the record of the message


@dataclass(frozen=True, eq=False)
class Events(Table):
    rank: Ints = column(np.int64)
    time: Ints = column(np.int64)
    type: Ints = column(np.int64)
    thread: Ints = column(np.int64, 0)  # within its rank
    peer: Ints = column(np.int64, NONE)
    tag: Ints = column(np.int64, 0)
    bytes: Ints = column(np.int64, 0)
    communicator: Ints = column(np.int32, 0)


@dataclass
class Names:
    states: dict[tuple[int, int], str] = field(default_factory=dict)  # by the types that begin and end each
    events: dict[int, str] = field(default_factory=dict)


def trace_of(source: Source, events: Events, names: Names, members: Members | None = None) -> Trace:
    """An event of no state is a mark. Negative types other than those of messages are the logger's own."""
    regions = RegionNames()
    ranks, _, thread = paired_keys(events.rank, events.thread)
    entered, left = (
        {start: name for (start, _), name in names.states.items()},
        {end: start for start, end in names.states},
    )
    names_calls = any(_call(name) for name in entered.values())

    def region_of(kind: int) -> int:
        name = entered.get(kind if kind in entered else left.get(kind, kind))
        if name is None:
            return regions.mark(names.events.get(kind) or f"Event {kind}") if kind >= 0 else INSIDE
        if name == _LOGGERS_OWN:
            return INSIDE
        return regions.number(_call(name) or name, None if names_calls else guessed_state(name))

    region = translated(source, events.type, region_of)
    leaves = np.isin(events.type, [end for end in left if end not in entered]) & (region != INSIDE)
    is_mark = (region != INSIDE) & ~leaves & ~np.isin(events.type, list(entered))
    rows = np.repeat(np.arange(len(events)), 1 + is_mark)  # a mark is entered, and left at once
    is_second = np.diff(rows, prepend=NONE) == 0
    spans, within = _spans(thread[rows], events.time[rows], region[rows], leaves[rows] | is_second)
    ends = Ends.of(
        thread=thread,
        time=events.time,
        peer=events.peer,
        bytes=events.bytes,
        tag=events.tag,
        communicator=events.communicator,
        span=within[~is_second],
    )
    sends, receives = (selected(ends, events.type == kind) for kind in (SEND, RECEIVE))
    return build_trace(
        source, Recording(Lives.of(rank=ranks), regions, spans, sends, receives, members=members or Members.of())
    )


def _call(name: str) -> str | None:
    """The first versions wrote BARRIER for MPI_Barrier."""
    return name if mpi_call(name) else known_call(name) if name.isupper() else None


def _spans(thread: Ints, time: Ints, region: Ints, leaves: Ints) -> tuple[Spans, Ints]:
    steps = np.where(leaves, LEAVE, region)
    spans, within = paired(thread, time, steps)
    if (np.append(spans.region, NONE)[within[leaves]] == region[leaves]).all():
        return spans, within
    # The states do not nest, so each is followed alone.
    threads, _, lane = paired_keys(thread, region)
    spans, _ = paired(lane, time, steps)
    return replace(spans, thread=threads[spans.thread], depth=np.full(len(spans), NONE)), np.full(len(thread), NONE)

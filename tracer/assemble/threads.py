"""One thread's records, sorted into what they tell. Times are still in the ticks of its host."""

from dataclasses import dataclass

import numpy as np

from tracer.assemble.raw import Edge, Kind, RawThread, Records, Stopped
from tracer.table import Ints, Table, column
from tracer.trace import NONE


@dataclass(frozen=True, eq=False)
class Told(Table):
    """Sends, receives or collectives, as their calls told them."""

    rank: Ints = column(np.int32)
    call: Ints = column(np.int32)  # among its thread's intervals
    time: Ints = column(np.int64)  # for a receive, when it was posted
    peer: Ints = column(np.int32)
    tag: Ints = column(np.int32)
    communicator: Ints = column(np.int32)  # as its rank numbers them
    bytes: Ints = column(np.int64)


@dataclass
class ThreadLog:
    raw: RawThread
    rank: int
    # Its calls and steps, in the order they began. The end of one that never ended is NONE.
    starts: Ints
    ends: Ints
    is_step: np.typing.NDArray[np.bool_]
    names: Ints  # the code of a call, or the number of a step
    sends: Told
    posts: Told
    receives: Told
    collectives: Told
    collected: Ints  # bytes, for each of the collectives
    cancelled: Ints  # when these receives were posted
    communicators: Records
    open_call: Records  # the records of the call that it never left
    first: int
    last: int
    alive: int  # the last sign of life
    exited: bool
    started: int | None  # when it left MPI_Init
    finished: int | None  # when it entered MPI_Finalize
    clock: tuple[int, int]  # the last reading of ticks and nanoseconds together
    stopped: int
    damaged: bool


def read_thread(raw: RawThread) -> ThreadLog:
    header, rank = raw.header, int(raw.header["rank"])
    records = raw.read()
    sound = _sound_length(records, int(header["start_ticks"]))
    damaged, records = sound < len(records), records[:sound]
    time, kind, edge = records["time"], records["kind"].copy(), records["edge"].copy()

    opens = (edge == Edge.ENTER) | (kind == Kind.STEP)
    interval = np.cumsum(opens, dtype=np.int32) - 1
    starts, is_step = time[opens], kind[opens] == Kind.STEP
    leaves, steps = np.flatnonzero(edge == Edge.LEAVE), np.flatnonzero(is_step)
    ends = np.full(len(starts), NONE, np.int64)
    ends[interval[leaves]] = time[leaves]
    ends[steps[:-1]] = starts[steps[1:]]
    failed = np.zeros(len(starts) + 1, bool)
    failed[interval[kind == Kind.FAILED]] = True
    collected = np.zeros(len(starts) + 1, np.int64)
    collected[interval[kind == Kind.COLLECTED]] = records["value"][kind == Kind.COLLECTED]

    def told(wanted: Kind) -> Told:
        at = np.flatnonzero(kind == wanted)
        at = at[~failed[interval[at]] & (interval[at] >= 0)]
        # A receive that shares the last record of its call was posted by that call.
        when = np.where(edge[at] == Edge.LEAVE, starts[interval[at]], time[at])
        same = {name: records[name][at] for name in ("peer", "tag", "communicator")}
        return Told.of(call=interval[at], rank=np.full(len(at), rank), time=when, bytes=records["value"][at], **same)

    def last_of(wanted: Kind, field: str) -> int | None:
        return next(map(int, records[field][kind == wanted][-1:]), None)

    collectives, entered = told(Kind.COLLECTIVE), np.flatnonzero(edge == Edge.ENTER)
    started, finished = last_of(Kind.START, "time"), last_of(Kind.FINISH, "time")
    first = started or int(starts[0] if len(starts) else header["start_ticks"])
    last = max(first, int(starts.max(initial=0)), int(ends.max(initial=0)))
    clock = (
        last_of(Kind.CLOCK, "time") or int(header["start_ticks"]),
        last_of(Kind.CLOCK, "value") or int(header["start_ns"]),
    )
    return ThreadLog(
        raw=raw,
        rank=rank,
        starts=starts,
        ends=ends,
        is_step=is_step,
        names=np.where(is_step, records["value"][opens].astype(np.int32), records["code"][opens]),
        sends=told(Kind.SEND),
        posts=told(Kind.POST),
        receives=told(Kind.RECEIVED),
        collectives=collectives,
        collected=collected[collectives.call],
        cancelled=time[kind == Kind.CANCELLED],
        communicators=records[kind == Kind.COMMUNICATOR],
        open_call=records[entered[-1] if len(entered) > len(leaves) else len(records) :].copy(),
        first=first,
        last=max(last, last_of(Kind.END, "time") or 0),
        alive=max(last, clock[0], int(header["alive_ticks"])),
        exited=last_of(Kind.END, "time") is not None,
        started=started,
        finished=finished,
        clock=clock,
        stopped=last_of(Kind.STOPPED, "value") or int(header["stopped"]) or Stopped.NOT,
        damaged=damaged,
    )


def _sound_length(records: Records, earliest: int) -> int:
    """How many records come before the first that cannot be right, as when a dying node leaves a hole of zeros."""
    edge, kind = records["edge"], records["kind"]
    is_mark = (kind == Kind.STEP) | (kind == Kind.START) | (kind == Kind.FINISH)
    calls_open = np.cumsum((edge == Edge.ENTER).view(np.int8) - (edge == Edge.LEAVE).view(np.int8), dtype=np.int8)
    wrong = (calls_open < 0) | (calls_open > 1) | (is_mark & (calls_open > 0))
    wrong |= (edge > max(Edge)) | (kind > max(Kind)) | ((edge == Edge.WITHIN) & (kind == Kind.NOTHING))
    timed = np.flatnonzero((edge != Edge.WITHIN) | is_mark)
    wrong[timed] |= np.diff(records["time"][timed], prepend=earliest) < 0
    return int(wrong.argmax()) if wrong.any() else len(records)

"""One thread's words, sorted into what they tell. Times are still in the ticks of its host."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracer.assemble.raw import Kind, RawThread, Words
from tracer.table import Floats, Ints, Table, column
from tracer.trace import NONE, Polls, Role

_ARGUMENT = (1 << 24) - 1
_FOLLOWERS = {Kind.DEFINE: 4, Kind.COUNT: 2}
_ROLES = {Kind.ENTER: Role.CALL, Kind.STEP: Role.STEP, Kind.BEGIN: Role.USER, Kind.MARK: Role.MARK}

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Facts(Table):
    what: Ints = column(np.int16)
    detail: Ints = column(np.int16)
    code: Ints = column(np.int32)
    site: Ints = column(np.int32)
    communicator: Ints = column(np.int32)
    peer: Ints = column(np.int32)
    tag: Ints = column(np.int64)  # of a collective, the bytes that it gets
    bytes: Ints = column(np.int64)
    datatype: Ints = column(np.int32)
    thread: Ints = column(np.int32)  # that began the operation which this ends
    rank: Ints = column(np.int32)


@dataclass(frozen=True, eq=False)
class Spans(Table):
    """Calls, steps, regions and marks, in the order they began."""

    start: Ints = column(np.int64)
    end: Ints = column(np.int64)  # NONE for one that never ended
    role: Ints = column(np.int8)
    label: Ints = column(np.int32)  # the fact of a call, the number of a step, or the name of the others
    depth: Ints = column(np.int16)


@dataclass(frozen=True, eq=False)
class Told(Table):
    """Operations as they began, or as they were awaited or ended."""

    call: Ints = column(np.int32)  # span
    fact: Ints = column(np.int32, NONE)
    operation: Ints = column(np.int32, NONE)  # in the thread that began it
    thread: Ints = column(np.int32, NONE)


@dataclass(frozen=True, eq=False)
class Counts(Table):
    time: Ints = column(np.int64)
    name: Ints = column(np.int32)
    unit: Ints = column(np.int32)
    value: Floats = column(np.float64)


@dataclass
class ThreadLog:
    raw: RawThread
    facts: Facts
    spans: Spans
    begun: Told
    awaited: Told
    ended: Told
    polls: Polls
    counts: Counts
    open_call: int  # the span of the call that it never left, or NONE
    first: int
    last: int
    started: int | None  # when it left MPI_Init
    finished: int | None  # when it entered MPI_Finalize
    exited: bool
    damaged: bool


def read_thread(raw: RawThread) -> ThreadLog:
    words = raw.read()
    kind = (words["head"] >> 24).astype(np.uint8)
    sound, damaged = _sound_length(words, kind)
    words, kind = words[:sound], kind[:sound]
    opens = _is_any(kind, *_ROLES)
    facts = facts_of(words, kind, int(raw.header["rank"]))
    begun, awaited, ended, polls = operations_of(words, kind, opens, facts)

    is_timed = kind <= Kind.SKIP
    timed_kind = kind[is_timed]
    time = words["value"][is_timed].astype(np.int64)
    time[timed_kind == Kind.SKIP] = wide(words[kind == Kind.SKIP])
    time[:1] += raw.header["start_ticks"]
    np.cumsum(time, out=time)
    counts = _counts(words, np.flatnonzero(kind == Kind.COUNT), time[timed_kind == Kind.COUNT])
    label = (words["head"][opens] & _ARGUMENT).view(np.int32)
    del words
    label[kind[opens] == Kind.ENTER] = begun.fact[kind[_is_any(kind, Kind.ENTER, Kind.TELL)] == Kind.ENTER]
    spans = _spans(timed_kind, time, label)

    def last_of(wanted: Kind) -> int | None:
        return next(map(int, time[timed_kind == wanted][-1:]), None)

    started, earliest = last_of(Kind.START), int(raw.header["start_ticks"])
    is_open = len(spans) and spans.role[-1] == Role.CALL and spans.end[-1] == NONE
    return ThreadLog(
        *(raw, facts, spans, begun, awaited, ended, polls, counts),
        open_call=len(spans) - 1 if is_open else NONE,
        first=int(time[np.argmax(timed_kind != Kind.SKIP)]) if len(time) else earliest,
        last=int(time[-1]) if len(time) else earliest,
        started=started,
        finished=last_of(Kind.FINISH),
        exited=last_of(Kind.EXIT) is not None,
        damaged=damaged,
    )


def _is_any(kind: NDArray[np.uint8], *wanted: Kind) -> Mask:
    found: Mask = kind == wanted[0]
    for other in wanted[1:]:
        found |= kind == other
    return found


def _argument(words: Words) -> Ints:
    return np.asarray(words["head"] & _ARGUMENT).view(np.int32)


def wide(words: Words) -> Ints:
    return np.asarray(_argument(words).astype(np.int64) << 32 | words["value"])


def _sound_length(words: Words, kind: NDArray[np.uint8]) -> tuple[int, bool]:
    """How many words can be used, and whether the rest cannot be right, as when a dying node leaves a hole of zeros."""
    is_follower = np.zeros(len(kind) + max(_FOLLOWERS.values()), bool)
    length = len(kind)
    for leader, followers in _FOLLOWERS.items():
        at = np.flatnonzero(kind == leader)
        is_follower[at[:, None] + np.arange(1, followers + 1)] = True
        length = min([length, *at[at + followers >= len(kind)].tolist()])
    wrong = (kind == 0) | (kind > max(Kind)) | ((kind == Kind.MORE) != is_follower[: len(kind)])
    in_call = np.cumsum((kind == Kind.ENTER).view(np.int8) - (kind == Kind.LEAVE).view(np.int8), dtype=np.int8)
    wrong |= in_call.view(np.uint8) > 1
    wrong |= (kind >= Kind.STEP) & (kind <= Kind.EXIT) & (in_call == 1)
    wrong |= (kind >= Kind.TELL) & (kind <= Kind.POLLS) & (in_call == 0)
    edges = np.flatnonzero(_is_any(kind, Kind.BEGIN, Kind.END))
    wrong[edges] |= np.cumsum(np.where(kind[edges] == Kind.BEGIN, 1, -1)) < 0
    needs_fact, argument = _is_any(kind, Kind.ENTER, Kind.TELL, Kind.DONE), _argument(words)
    wrong |= needs_fact & (argument == 0)
    wrong |= (needs_fact | (kind == Kind.LEAVE)) & (argument > np.cumsum(kind == Kind.DEFINE, dtype=np.int32))
    if not wrong.any():
        return length, False
    first = int(wrong.argmax())
    return min(first, _sound_length(words[:first], kind[:first])[0]), True


def facts_of(words: Words, kind: NDArray[np.uint8], rank: int) -> Facts:
    at = np.flatnonzero(kind == Kind.DEFINE)
    call, data, peer = words[at], words[at + 1], words[at + 2]
    return Facts.of(
        what=_argument(call) >> 16,
        code=_argument(call) & 0xFFFF,
        site=call["value"].view(np.int32),
        detail=_argument(data) >> 16,
        datatype=_argument(data) & 0xFFFF,
        communicator=data["value"].view(np.int32),
        thread=_argument(peer),
        peer=peer["value"].view(np.int32),
        tag=wide(words[at + 3]) << 8 >> 8,
        bytes=wide(words[at + 4]),
        rank=np.full(len(at), rank),
    )


def operations_of(words: Words, kind: NDArray[np.uint8], opens: Mask, facts: Facts) -> tuple[Told, Told, Told, Polls]:
    begins, awaits, counts_polls = _is_any(kind, Kind.ENTER, Kind.TELL), kind == Kind.AWAIT, kind == Kind.POLLS
    argument = _argument(words)
    ends = (kind == Kind.DONE) | ((kind == Kind.LEAVE) & (argument != 0))
    # One array holds each running count in turn: they are the largest things here.
    running = np.cumsum(opens, dtype=np.int32)
    calls = [running[wanted] - 1 for wanted in (begins, awaits, ends, counts_polls)]
    np.cumsum(kind == Kind.DEFINE, dtype=np.int32, out=running)
    running -= argument
    told, outcome = running[begins], running[ends]
    np.cumsum(begins, dtype=np.int32, out=running)
    # What a call's last word tells is the end of the operation that it began last.
    ended = np.where(kind[ends] == Kind.LEAVE, running[ends], words["value"][ends].view(np.int32)) - 1
    awaited = words["value"][awaits].view(np.int32) - 1
    return (
        Told.of(call=calls[0], fact=told),
        Told.of(call=calls[1], operation=awaited, thread=argument[awaits]),
        Told.of(call=calls[2], fact=outcome, operation=ended, thread=facts.thread[outcome]),
        Polls.of(call=calls[3], count=wide(words[counts_polls])),
    )


def _counts(words: Words, at: Ints, time: Ints) -> Counts:
    bits = words["value"][at + 1].astype(np.uint64) << np.uint64(32) | words["value"][at + 2]
    return Counts.of(time=time, name=_argument(words[at]), unit=_argument(words[at + 1]), value=bits.view(np.float64))


def _spans(kind: NDArray[np.uint8], time: Ints, label: Ints) -> Spans:
    """From the words that have a time."""
    opens = _is_any(kind, *_ROLES)
    roles = np.zeros(max(Kind) + 1, np.int8)
    roles[list(_ROLES)] = list(_ROLES.values())
    role, start = roles[kind[opens]], time[opens]
    end = np.where(role == Role.MARK, start, NONE)
    is_call, left = role == Role.CALL, time[kind == Kind.LEAVE]
    if np.count_nonzero(is_call) > len(left):
        is_call[-1] = False
    end[is_call] = left
    steps = np.flatnonzero(role == Role.STEP)
    end[steps[:-1]] = start[steps[1:]]
    depth = np.zeros(len(start), np.int16)
    if len(steps):
        depth[steps[0] :] = role[steps[0] :] != Role.STEP
    if (role == Role.USER).any():
        level = np.cumsum((kind == Kind.BEGIN).view(np.int8) - (kind == Kind.END).view(np.int8), dtype=np.int16)
        depth += level[opens] - (role == Role.USER)
        end[role == Role.USER] = _region_ends(kind, time, level)
    return Spans.of(start=start, end=end, role=role, label=label, depth=depth)


def _region_ends(kind: NDArray[np.uint8], time: Ints, level: Ints) -> Ints:
    """Among those of one level, each beginning is followed by its end."""
    edges = np.flatnonzero(_is_any(kind, Kind.BEGIN, Kind.END))
    is_end = kind[edges] == Kind.END
    order = np.argsort(level[edges] + is_end, kind="stable")
    closing = np.flatnonzero(is_end[order])
    ends = np.full(len(edges), NONE, np.int64)
    ends[order[closing - 1]] = time[edges[order[closing]]]
    return np.asarray(ends[~is_end])

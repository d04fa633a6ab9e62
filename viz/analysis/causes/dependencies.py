"""For each call, the calls on other ranks that had to begin before it could end."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tracer.table import Ints, Table, column, joined, selected
from tracer.trace import NONE, SendMode, Trace
from viz.analysis.index import Index
from viz.analysis.kernels import run_kernel

ALWAYS_EAGER = 256  # bytes; no MPI makes a standard send of this size wait for its receive
IDEAL_EAGER = 32 * 1024  # on the ideal network, as in POP's method, larger ones do
_SHORTEST_HOLD = 100_000  # nanoseconds
_MOST_NESTED = 8

Mask = NDArray[np.bool_]


class WaitKind(IntEnum):
    LATE_SENDER = 0
    LATE_RECEIVER = 1
    ALL_TO_ALL = 2  # barriers too
    LATE_BROADCAST = 3
    EARLY_REDUCE = 4


@dataclass(frozen=True, eq=False)
class Edges(Table):
    waiter: Ints = column(np.int32)  # interval
    cause: Ints = column(np.int32)  # interval
    kind: Ints = column(np.int8)
    binds: Ints = column(np.int8, 1)  # whether it holds on an ideal network too
    operation: Ints = column(np.int32, NONE)  # a collective all of whose parts are needed; `cause` entered it last


class Dependencies:
    """The edges of interval i are `head[i]`, `following[head[i]]` and so on, up to NONE."""

    def __init__(self, index: Index) -> None:
        trace, intervals = index.trace, index.trace.intervals
        self.is_call: Mask = trace.regions.in_mpi[intervals.region]
        self.is_call[:-1] &= np.diff(intervals.depth) <= 0  # of nested calls, the innermost
        self.first_rows = np.searchsorted(intervals.thread, np.arange(len(trace.threads) + 1, dtype=np.int32))
        parts = [
            selected(edges, self.is_call[edges.waiter])
            for edges in (*_messages(trace), self._held_sends(trace), *_collectives(trace))
        ]
        self.edges = joined(Edges, parts)
        del parts
        self.head = np.full(len(intervals), NONE, np.int32)
        self.following = np.empty(len(self.edges), np.int32)
        run_kernel(_link, [self.edges.waiter], [self.head, self.following])

    def _held_sends(self, trace: Trace) -> Edges:
        """A buffered send may still be held until its receiver makes any call at all, in which MPI takes the data."""
        messages, intervals = trace.messages, trace.intervals
        at = np.flatnonzero((messages.bytes > ALWAYS_EAGER) & (messages.mode == SendMode.STANDARD))
        waiter, post = messages.send_done[at], messages.post[at]
        start, end = intervals.start[waiter], intervals.end[waiter]
        held = (waiter != NONE) & (post != NONE) & (end - start > _SHORTEST_HOLD) & (intervals.start[post] > end)
        waiter, start, end, beyond = waiter[held], start[held], end[held], post[held]
        first = self.first_rows[intervals.thread[beyond]]
        last = first - 1  # the receiver's last call to begin before the send ended
        while (beyond - last > 1).any():
            middle = (last + beyond + 1) // 2
            is_earlier = intervals.start[middle] <= end
            last, beyond = np.where(is_earlier, middle, last), np.where(is_earlier, beyond, middle)
        for _ in range(_MOST_NESTED):
            last -= (last >= first) & ~self.is_call[last]
        found = (last >= first) & self.is_call[last] & (intervals.start[last] > start)
        return _edges(WaitKind.LATE_RECEIVER, found, waiter, last, binds=np.zeros(len(last), bool))


def _link(waiter: Ints, head: Ints, following: Ints) -> None:
    for edge in range(len(waiter)):
        following[edge] = head[waiter[edge]]
        head[waiter[edge]] = edge


def lacks_causes(trace: Trace) -> bool:
    """Whether another tool left out so many ends of messages that waiting cannot be told from transfer."""
    messages = trace.messages
    if trace.origin != "imported":
        return False
    return bool(np.count_nonzero((messages.send == NONE) | (messages.receive == NONE)) > len(messages) / 4)


def named(trace: Trace, *words: str) -> Mask:
    """The regions whose names hold one of these words, in any case."""
    return np.array([any(word in name.lower() for word in words) for name in trace.regions.name], bool)


def _edges(kind: WaitKind, wanted: Mask, waiter: Ints, cause: Ints, **more: Ints | Mask) -> Edges:
    others = {name: values[wanted] for name, values in more.items()}
    kinds = np.broadcast_to(np.int8(kind), int(np.count_nonzero(wanted)))
    return Edges.of(waiter=waiter[wanted], cause=cause[wanted], kind=kinds, **others)


def _messages(trace: Trace) -> Iterator[Edges]:
    messages, intervals = trace.messages, trace.intervals
    is_sent = messages.send != NONE
    is_probe = named(trace, "probe")
    for waiter in (messages.receive, messages.probe):
        yield _edges(WaitKind.LATE_SENDER, is_sent & (waiter != NONE), waiter, messages.send)
    if is_probe.any():
        probed = is_sent & (messages.post != NONE) & is_probe[intervals.region[messages.post]]
        yield _edges(WaitKind.LATE_SENDER, probed, messages.post, messages.send)

    is_synchronous = messages.mode == SendMode.SYNCHRONOUS
    may_wait = is_synchronous | ((messages.mode == SendMode.STANDARD) & (messages.bytes > ALWAYS_EAGER))
    at = np.flatnonzero(may_wait & (messages.send_done != NONE) & (messages.post != NONE))
    waiter, post = messages.send_done[at], messages.post[at]
    # A send that ended before its receive began was buffered.
    waited = intervals.start[post] <= intervals.end[waiter]
    yield _edges(
        WaitKind.LATE_RECEIVER, waited, waiter, post, binds=is_synchronous[at] | (messages.bytes[at] > IDEAL_EAGER)
    )


def _collectives(trace: Trace) -> Iterator[Edges]:
    parts, intervals = trace.collectives, trace.intervals
    call, operation, region = parts.call, parts.operation, intervals.region[parts.call]
    done, start = np.where(parts.done == NONE, call, parts.done), intervals.start[call]
    is_root = parts.root == trace.threads.rank[intervals.thread[call]]
    latest = np.zeros(len(parts), np.int64)
    np.maximum.at(latest, operation, start)
    last, root = np.full((2, len(parts)), NONE, np.int32)
    last[operation[start == latest[operation]]] = call[start == latest[operation]]
    root[operation[is_root]] = call[is_root]
    last, root = last[operation], root[operation]

    is_rooted, is_scan = parts.root != NONE, named(trace, "scan")[region]
    spreads = is_rooted & named(trace, "bcast", "broadcast", "scatter")[region]
    gathers = is_rooted & ~spreads & is_root
    is_loose = named(trace, "neighbor", "file_")[region]
    everyone = ~is_rooted & ~is_scan & ~is_loose
    yield _edges(WaitKind.ALL_TO_ALL, everyone, done, last, operation=operation)
    yield _edges(WaitKind.EARLY_REDUCE, gathers, done, last, operation=operation)
    yield _edges(WaitKind.LATE_BROADCAST, spreads & ~is_root & (root != NONE), done, root)
    # The others need not wait for the last to come. With much data they do, if they were still there.
    size = np.maximum(parts.bytes_sent, parts.bytes_received)
    may_wait = is_loose | (is_rooted & ~gathers & (size > ALWAYS_EAGER))
    stayed = may_wait & (intervals.start[last] <= intervals.end[done]) & (last != call)
    yield _edges(WaitKind.ALL_TO_ALL, stayed, done, last, binds=size > IDEAL_EAGER)
    if is_scan.any():
        yield _scans(trace, np.flatnonzero(is_scan), done)


def _scans(trace: Trace, rows: Ints, done: Ints) -> Edges:
    """Each waits for the latest of the lower ranks."""
    parts = trace.collectives
    rows = rows[np.lexsort((parts.call[rows], parts.operation[rows]))]
    by_time = np.argsort(trace.intervals.start[parts.call[rows]], kind="stable")
    offset = parts.operation[rows].astype(np.int64) * len(rows)
    cause = parts.call[rows][by_time[np.maximum.accumulate(offset + np.argsort(by_time)) - offset]]
    return _edges(WaitKind.EARLY_REDUCE, cause != parts.call[rows], done[rows], cause)

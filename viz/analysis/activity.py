"""What each thread was doing at any moment, answered by binary search however many events there are."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tracer.brackets import brackets
from tracer.table import Ints
from tracer.trace import NONE, Intervals, State, Trace

INTERVALS_AT_ONCE = 1 << 16
_WORKERS = 2


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches that do not overlap, in order, with their running total."""

    starts: Ints
    totals: Ints  # of the stretches before each one, and then of all

    @classmethod
    def of(cls, starts: Ints, ends: Ints) -> Self:
        # An empty stretch goes first, so that every search finds one.
        return cls(np.concatenate([[-1], starts]), np.concatenate([[0, 0], np.cumsum(ends - starts)]))

    def between(self, keys: Ints) -> Ints:
        """The time covered between each key and the next, along the last axis. The keys must rise along it."""
        rows = np.atleast_2d(keys)
        last = np.empty(rows.shape, np.int64)
        # Row by row, each within its own slice: a search of the whole array misses the cache at most of its probes.
        for row, (low, high) in enumerate(np.searchsorted(self.starts, rows[:, [0, -1]], "right").tolist()):
            last[row] = self.starts[low:high].searchsorted(rows[row], "right") + (low - 1)
        last = last.reshape(keys.shape)
        return np.diff(np.minimum(self.totals[last] + (keys - self.starts[last]), self.totals[last + 1]))


class Activity:
    """The nested intervals cut into flat segments, each of which belongs to its innermost interval.

    The threads are laid end to end on one axis of keys, so that one search serves many threads.
    """

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._stride = trace.duration + 1
        # Room that is never written to takes no memory.
        most = 2 * len(trace.intervals) + 3 * len(trace.threads) + 1
        edges, owners, states = np.empty(most, np.int64), np.empty(most, np.int32), np.empty(most, np.int8)
        bounds, count = self._bounds(), 0

        def cut(rows: slice) -> tuple[Ints, Ints, Ints]:
            return self._cut(rows, bounds[:, slice(*np.searchsorted(bounds[0], [rows.start, rows.stop]))])

        with ThreadPoolExecutor(_WORKERS) as workers:
            for part in workers.map(cut, _whole_nests(trace.intervals)):
                count -= bool(count and len(part[0]) and edges[count - 1] == part[0][0])
                filled = slice(count, count := count + len(part[0]))
                edges[filled], owners[filled], states[filled] = part
            edges[count], owners[count], states[count] = len(trace.threads) * self._stride, NONE, NONE
            self.edges: Ints = edges[: count + 1]
            self.owners: Ints = owners[: count + 1]
            self.states: Ints = states[: count + 1]  # of the segment after each edge; NONE outside a life
            found = zip(State, workers.map(self._spans_of, State), strict=True)
            self.spans = {state: spans for state, spans in found if spans}  # only of the states that occur

    def key(self, thread: Ints | int, time: Ints | int) -> Ints:
        return np.asarray(np.asarray(thread, np.int64) * self._stride + np.clip(time, 0, self._stride - 1))

    def segment_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.edges, keys, "right") - 1

    def _bounds(self) -> Ints:
        """Each thread has an edge at time 0, at its start and at its end: the interval after it, its key and state."""
        threads, own = self.trace.threads, np.arange(len(self.trace.threads))
        firsts = first_intervals(self.trace)[np.stack([own, own, own + 1], 1).ravel()]
        keys = self.key(own[:, None], np.stack([np.zeros_like(own), threads.start, threads.end], 1))
        return np.stack([firsts, keys.ravel(), np.tile([NONE, State.COMPUTE, NONE], len(own))])

    def _cut(self, part: slice, bounds: Ints) -> tuple[Ints, Ints, Ints]:
        """The edges, owners and states of this part of the intervals, with the bounds that lie among them."""
        intervals = self.trace.intervals
        lasting = np.flatnonzero(intervals.end[part] > intervals.start[part])
        enters, innermost = brackets(intervals.depth[part].take(lasting))
        origins = intervals.thread[part].astype(np.int64) * self._stride
        edges = np.empty(len(enters), np.int64)
        edges[np.flatnonzero(enters)] = (intervals.start[part] + origins).take(lasting)
        exits = np.flatnonzero(~enters)
        edges[exits] = (intervals.end[part] + origins).take(lasting).take(innermost.take(exits - 1))
        owners = np.append(lasting + part.start, NONE).astype(np.int32).take(innermost)
        states = self.trace.regions.state.take(intervals.region[part].take(lasting))
        states = np.append(states, np.int8(State.COMPUTE)).take(innermost)
        if bounds.size:
            places = 2 * np.searchsorted(lasting, bounds[0] - part.start)
            edges, states = np.insert(edges, places, bounds[1]), np.insert(states, places, bounds[2])
            owners = np.insert(owners, places, NONE)
        last = np.ones(len(edges), bool)
        last[:-1] = edges[1:] != edges[:-1]
        return edges[last], owners[last], states[last]

    def _spans_of(self, state: State) -> Spans | None:
        def changes() -> Iterator[tuple[int, NDArray[np.bool_]]]:
            before = False
            for first in range(0, len(self.states), 4 * INTERVALS_AT_ONCE):
                inside = self.states[first : first + 4 * INTERVALS_AT_ONCE] == np.int8(state)
                yield first, np.diff(inside, prepend=before)
                before = inside[-1]

        count = sum(np.count_nonzero(changed) for _, changed in changes()) // 2
        if not count:
            return None
        starts, totals = np.full(count + 1, -1, np.int64), np.zeros(count + 2, np.int64)
        begun, ended = 1, 2
        for first, changed in changes():
            edges, is_open = self.edges[first:].take(np.flatnonzero(changed)), int(begun == ended)
            beginnings, ends = edges[is_open::2], edges[1 - is_open :: 2]
            starts[begun : (begun := begun + len(beginnings))] = beginnings
            totals[ended : (ended := ended + len(ends))] = ends
        totals[2:] -= starts[1:]
        return Spans(starts, np.cumsum(totals, out=totals))


def _whole_nests(intervals: Intervals) -> Iterator[slice]:
    """The table in parts that each begin at depth 0, to keep working arrays small. The last reaches past its end."""
    cuts = [0]
    for row in range(INTERVALS_AT_ONCE, len(intervals), INTERVALS_AT_ONCE):
        outermost = row + int(intervals.depth[row : row + INTERVALS_AT_ONCE].argmin())
        if not intervals.depth[outermost]:
            cuts.append(outermost)
    return (slice(*ends) for ends in pairwise([*cuts, len(intervals) + 1]))


def first_intervals(trace: Trace) -> Ints:
    """Where the intervals of each thread begin, and then where the last one's end."""
    thread = trace.intervals.thread
    return np.searchsorted(thread, np.arange(len(trace.threads) + 1, dtype=thread.dtype))


def main_threads(trace: Trace) -> Ints:
    """The first thread of each rank that has one."""
    return np.unique(trace.threads.rank, return_index=True)[1]

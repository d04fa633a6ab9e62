"""What each thread was doing at any moment, answered by binary search however many events there are."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE, State, Trace

INTERVALS_AT_ONCE = 1 << 16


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
        threads = np.arange(len(trace.threads))
        births, deaths = self.key(threads, trace.threads.start), self.key(threads, trace.threads.end)
        self.edges, self.owners = self._cut_all(np.sort(np.concatenate([births, deaths])))
        self.states = np.full(len(self.edges), NONE, np.int8)  # of the segment after each edge; NONE outside a life
        for first, last in zip(np.searchsorted(self.edges, births), np.searchsorted(self.edges, deaths), strict=True):
            self.states[first:last] = State.COMPUTE
        owned = (self.owners != NONE) & (self.states != NONE)
        self.states[owned] = trace.regions.state[trace.intervals.region[self.owners[owned]]]
        changes = np.flatnonzero(np.diff(self.states, prepend=np.int8(NONE)))
        self.spans: dict[State, Spans] = {}  # only of the states that occur
        for state in State:
            runs = np.flatnonzero(self.states[changes] == state)
            if len(runs):
                self.spans[state] = Spans.of(self.edges[changes[runs]], self.edges[changes[runs + 1]])

    def key(self, thread: Ints | int, time: Ints | int) -> Ints:
        return np.asarray(np.asarray(thread, np.int64) * self._stride + np.clip(time, 0, self._stride - 1))

    def segment_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.edges, keys, "right") - 1

    def step_spans(self, step_id: str) -> Spans | None:
        """When the threads were in this step of the drawing; None if they never were."""
        regions, intervals = self.trace.regions, self.trace.intervals
        rows = np.flatnonzero((regions.step_id == step_id)[intervals.region])
        if not len(rows):
            return None
        thread = intervals.thread[rows]
        return Spans.of(self.key(thread, intervals.start[rows]), self.key(thread, intervals.end[rows]))

    def _cut_all(self, lives: Ints) -> tuple[Ints, Ints]:
        """Edges and owners, made a few whole threads at a time to keep the working arrays small."""
        thread = self.trace.intervals.thread
        threads = np.unique(np.concatenate([[0, len(self.trace.threads)], thread[::INTERVALS_AT_ONCE]]))
        rows = np.searchsorted(thread, threads.astype(thread.dtype))
        edges, owners = [], []
        for (first, last), (top, bottom) in zip(pairwise(threads), pairwise(rows), strict=True):
            part = self._cut(slice(top, bottom), np.append(lives[2 * first : 2 * last], self.key(first, 0)))
            edges.append(part[0])
            owners.append(part[1])
        end = np.array([len(self.trace.threads) * self._stride], np.int64)
        return np.concatenate([*edges, end]), np.concatenate([*owners, np.array([NONE], np.int32)])

    def _cut(self, part: slice, bounds: Ints) -> tuple[Ints, Ints]:
        intervals = self.trace.intervals
        rows = (part.start + np.flatnonzero(intervals.end[part] > intervals.start[part])).astype(np.int32)
        starts = self.key(intervals.thread[rows], intervals.start[rows])
        ends = np.sort(self.key(intervals.thread[rows], intervals.end[rows]), kind="stable")
        edges = np.sort(np.concatenate([starts, ends, bounds]), kind="stable")
        edges = edges[np.diff(edges, prepend=-1) > 0]
        if not len(rows):
            return edges, np.full(len(edges), NONE, np.int32)
        # Where d intervals are open, the innermost is the latest that began while d - 1 were.
        count = len(rows)
        numbers = np.arange(count)
        by_depth = np.sort((numbers - np.searchsorted(ends, starts, "right")) * count + numbers)
        begun = np.searchsorted(starts, edges, "right")
        depth = begun - np.searchsorted(ends, edges, "right")
        latest = by_depth[np.searchsorted(by_depth, (depth - 1) * count + begun) - 1] % count
        return edges, np.where(depth > 0, rows[latest], np.int32(NONE))


def main_threads(trace: Trace) -> Ints:
    """The first thread of each rank that has one."""
    return np.unique(trace.threads.rank, return_index=True)[1]

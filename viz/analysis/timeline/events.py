"""Some of a trace's events, to be found by thread and time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE, Role
from viz.analysis.activity import Activity, Spans
from viz.analysis.index import Index

MOST_LANES = 6


@dataclass(frozen=True, eq=False)
class Events:
    keys: Ints  # as Activity's, rising
    rows: Ints  # of the table that they come from

    @classmethod
    def of(cls, activity: Activity, rows: Ints, threads: Ints, times: Ints) -> Self:
        keys = activity.key(threads, times)
        if (keys[1:] < keys[:-1]).any():
            order = np.argsort(keys, kind="stable")
            keys, rows = keys[order], rows[order]
        return cls(keys, rows.astype(np.int32, copy=False))

    @classmethod
    def at_starts(cls, activity: Activity, rows: Ints) -> Self:
        intervals = activity.trace.intervals
        return cls.of(activity, rows, intervals.thread[rows], intervals.start[rows])

    def __len__(self) -> int:
        return len(self.rows)

    def before(self, keys: Ints) -> Ints:
        """How many lie before each key. The keys are a row for each thread, and rise along it."""
        found = np.empty(keys.shape, np.int64)
        for row, (low, high) in enumerate(np.searchsorted(self.keys, keys[:, [0, -1]]).tolist()):
            found[row] = self.keys[low:high].searchsorted(keys[row]) + low
        return found

    def first_between(self, keys: Ints) -> tuple[Ints, Ints]:
        """Of each stretch between two keys that holds any: the place of its first event, and how many it holds."""
        before = self.before(keys)
        before[:, -1] = np.searchsorted(self.keys, keys[:, -1], "right")
        counts = np.diff(before)
        return before[:, :-1][counts > 0], counts[counts > 0]


class Landmarks:
    """The events that the timeline shows as a sign, since they have no length or need attention."""

    def __init__(self, index: Index) -> None:
        trace, activity = index.trace, index.activity
        intervals, messages = trace.intervals, trace.messages
        self.marks = Events.at_starts(activity, intervals_of(index, trace.regions.role == Role.MARK))
        rows = np.flatnonzero((messages.send == NONE) | (messages.receive == NONE))
        calls = np.maximum(messages.send[rows], messages.receive[rows])
        self.unmatched = Events.of(activity, rows, intervals.thread[calls], messages.send_time[rows])
        rows = trace.threads.open_call[trace.threads.open_call != NONE]
        self.open_calls = Events.of(activity, rows, intervals.thread[rows], intervals.end[rows])


def lanes(index: Index) -> list[Events]:
    """The steps and the user's regions by depth; none if nothing lies within anything."""
    intervals = index.trace.intervals
    if not intervals.depth.any():
        return []
    rows = intervals_of(index, np.isin(index.trace.regions.role, (Role.STEP, Role.USER)))
    depths = intervals.depth[rows]
    count = min(MOST_LANES, int(depths.max(initial=-1)) + 1)
    return [Events.at_starts(index.activity, rows[depths == depth]) for depth in range(count)]


def intervals_of(index: Index, wanted_regions: np.ndarray) -> Ints:
    if not wanted_regions.any():
        return np.zeros(0, np.int32)
    return np.flatnonzero(wanted_regions[index.trace.intervals.region])


def selected_spans(index: Index, step_ids: tuple[str, ...], region: int | None, site: int | None) -> Spans | None:
    """When the threads were in intervals that fit all that is given; None for nothing given, or for never."""
    regions, intervals = index.trace.regions, index.trace.intervals
    if not step_ids and region is None and site is None:
        return None
    fits = np.ones(len(intervals), bool)
    if step_ids:
        fits &= np.append(np.isin(regions.step_id, step_ids), False)[intervals.step]
    if region is not None:
        fits &= intervals.region == region
    if site is not None:
        fits &= intervals.site == site
    if not (fits & (intervals.end > intervals.start)).any():
        return None
    threads, key = intervals.thread[fits], index.activity.key
    starts, ends = key(threads, intervals.start[fits]), np.maximum.accumulate(key(threads, intervals.end[fits]))
    np.maximum(starts[1:], ends[:-1], out=starts[1:])  # one that lies within another adds nothing
    return Spans.of(starts, ends)

"""Where the time and the data went, by step of the drawing."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE, Role, Trace
from viz.analysis.activity import main_threads

_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class StepShare:
    """The share of a rank's time, from 0 to 1, over all the ranks of the step's process."""

    mean: float
    least: float
    most: float


@dataclass(frozen=True)
class Traffic:
    count: int = 0
    bytes: int = 0


class StepTimes:
    """How long each rank's main thread was in each step, within a range."""

    def __init__(self, trace: Trace, start: int, end: int) -> None:
        regions, intervals, threads = trace.regions, trace.intervals, trace.threads
        main = main_threads(trace)
        self._lives = threads.end[main].clip(start, end) - threads.start[main].clip(start, end)
        self._processes = np.unique(trace.ranks.process[threads.rank[main]], return_inverse=True)[1]
        is_step = regions.role == Role.STEP
        ids = np.unique(regions.step_id[is_step])
        self._rows: dict[str, int] = {step_id: row for row, step_id in enumerate(ids.tolist())}
        row_of_region, column_of_thread = np.searchsorted(ids, regions.step_id), np.full(len(threads), NONE)
        column_of_thread[main] = np.arange(len(main))
        times = np.zeros(len(ids) * len(main))
        for first in range(0, len(intervals) if len(ids) else 0, _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            within = (intervals.start[part] < end) & (intervals.end[part] > start)
            rows = first + np.flatnonzero(within & is_step.take(intervals.region[part]))
            rows = rows[column_of_thread[intervals.thread[rows]] != NONE]
            cells = row_of_region[intervals.region[rows]] * len(main) + column_of_thread[intervals.thread[rows]]
            spent = np.minimum(intervals.end[rows], end) - np.maximum(intervals.start[rows], start)
            times += np.bincount(cells, spent, len(times))
        self._times = times.reshape(len(ids), len(main))

    def share(self, step_ids: Collection[str]) -> StepShare | None:
        """Of these steps together; None if no rank was in them. A rank of their process that never was counts as 0."""
        times = self._times[[self._rows[each] for each in step_ids if each in self._rows]].sum(axis=0)
        if not times.any():
            return None
        team = np.isin(self._processes, self._processes[times > 0]) & (self._lives > 0)
        shares = times[team] / self._lives[team]
        return StepShare(float(shares.mean()), float(shares.min()), float(shares.max()))


class StepTraffic:
    """Messages by the step that sent them, and collective calls by the step that made them."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._senders = steps_of(trace, trace.messages.send)
        self._callers = steps_of(trace, trace.collectives.call)
        self._call_times = trace.intervals.start[trace.collectives.call]

    def messages(self, start: int, end: int) -> dict[str, Traffic]:
        messages = self._trace.messages
        return self._sum(self._senders, messages.send_time, messages.bytes, start, end)

    def collectives(self, start: int, end: int) -> dict[str, Traffic]:
        """Each rank's call counts, with the bytes that it gave."""
        return self._sum(self._callers, self._call_times, self._trace.collectives.bytes_sent, start, end)

    def _sum(self, steps: Ints, times: Ints, sizes: Ints, start: int, end: int) -> dict[str, Traffic]:
        within = (times >= start) & (times <= end) & (steps != NONE)
        counts, totals = np.bincount(steps[within]), np.bincount(steps[within], sizes[within])
        found: dict[str, Traffic] = {}
        for region in np.flatnonzero(counts):
            before = found.get(step_id := self._trace.regions.step_id[region], Traffic())
            found[step_id] = Traffic(before.count + int(counts[region]), before.bytes + int(totals[region]))
        return found


def steps_of(trace: Trace, intervals: Ints) -> Ints:
    """The region of the step that each interval lies in. Either may be NONE."""
    if not len(trace.intervals):
        return np.full(len(intervals), NONE, np.int32)
    return np.where(intervals == NONE, np.int32(NONE), trace.intervals.step[intervals])

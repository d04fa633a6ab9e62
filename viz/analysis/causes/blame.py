"""Who is to blame for each wait.

Since the two ranks last heard from each other, the late one either did more, or waited more itself. That second share
of the cost is passed on to its own waits, and so on back along the chain.
"""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import State
from viz.analysis.causes.dependencies import Dependencies
from viz.analysis.causes.waits import waits_of
from viz.analysis.index import Index
from viz.analysis.kernels import run_kernel


@dataclass(frozen=True)
class Blame:
    """Nanoseconds for each wait. `cost` adds up to all the waiting of the run."""

    culprit: Ints  # the thread of its cause
    cost: Floats  # its own and later waiting, for which that thread alone is to blame
    of_work: Floats  # the part of the cost that is due to its code, and not to its time within MPI
    delay: Floats  # the part of the wait itself that is due to that code


def blame_of(index: Index) -> Blame:
    trace, waits = index.trace, index.shared(waits_of)
    culprit, stride = trace.intervals.thread[waits.cause], np.int64(trace.duration + 1)
    length = waits.end - waits.start
    totals = np.concatenate([[0], np.cumsum(length)])
    keys = waits.thread * stride + waits.end

    def first_after(thread: Ints) -> tuple[Ints, Ints]:
        """That thread's first wait to end after `since`, and how much of it lies before."""
        first = np.searchsorted(keys, thread * stride + waits.since, "right").astype(np.int32)
        return first, np.maximum(waits.since - waits.start.take(first, mode="clip"), 0)

    first, early = first_after(culprit)
    beyond = np.maximum(np.searchsorted(keys, culprit * stride + waits.end).astype(np.int32), first)
    theirs = np.where(beyond > first, totals[beyond] - totals[first] - early, 0)
    own = np.maximum(totals[1:] - totals[np.minimum(first_after(waits.thread)[0], np.arange(len(waits)))], 1)
    passed = np.minimum(theirs / own, 1)
    order = np.argsort(waits.end, kind="stable").astype(np.int32)
    cost = np.zeros(len(waits))
    scratch = [np.zeros(len(waits) + 1), np.zeros(len(trace.threads))]
    run_kernel(_pass_on, [order, waits.thread, totals, first, beyond, passed], [cost, *scratch])
    del order, scratch, first, beyond, totals

    in_mpi = _TimeInMpi(index)
    more_in_mpi = in_mpi.until(waits.cause, waits.end) - in_mpi.until(waits.cause, waits.since)
    more_in_mpi -= in_mpi.totals[waits.call] - in_mpi.until(waits.call, waits.since)
    work = np.clip((length - more_in_mpi) / np.maximum(own - theirs, 1), 0, 1)
    return Blame(culprit, cost, cost * work, length * (1 - passed) * work)


def _pass_on(
    order: Ints,
    thread: Ints,
    totals: Ints,
    first: Ints,
    beyond: Ints,
    passed: Floats,
    cost: Floats,
    rise: Floats,
    rate: Floats,
) -> None:
    """From the last wait to the first. `rate` is what each nanosecond of a thread's waiting costs others just now."""
    for place in range(len(order) - 1, -1, -1):
        wait = order[place]
        rate[thread[wait]] += rise[wait]
        whole = (totals[wait + 1] - totals[wait]) * (1 + rate[thread[wait]])
        cost[wait] = whole * (1 - passed[wait])
        if passed[wait] > 0:
            share = whole * passed[wait] / (totals[beyond[wait]] - totals[first[wait]])
            rise[beyond[wait] - 1] += share
            if first[wait] > 0 and thread[first[wait] - 1] == thread[first[wait]]:
                rise[first[wait] - 1] -= share


class _TimeInMpi:
    """File access counts as work."""

    def __init__(self, index: Index) -> None:
        trace, intervals = index.trace, index.trace.intervals
        self._rows = index.shared(Dependencies).first_rows, intervals.thread, intervals.start
        self.totals = np.zeros(len(intervals) + 1, np.int64)
        np.subtract(intervals.end, intervals.start, out=self.totals[1:])
        self.totals[1:] *= index.shared(Dependencies).is_call & (trace.regions.state != State.IO)[intervals.region]
        np.cumsum(self.totals, out=self.totals)

    def until(self, later: Ints, time: Ints) -> Ints:
        """Up to each time, on the thread of an interval that begins no earlier."""
        found = np.empty(len(time), np.int64)
        run_kernel(_totals_at, [*self._rows, self.totals, later, time], [found])
        return found


def _totals_at(first: Ints, thread: Ints, start: Ints, totals: Ints, later: Ints, time: Ints, found: Ints) -> None:
    """Each search goes back from its interval in growing steps: the answer is near, and a whole search is slow."""
    for at in range(len(time)):
        low = high = later[at]
        least, step = first[thread[low]], 1
        while low > least and start[low] > time[at]:
            high, low, step = low, max(least, low - step), 2 * step
        while high - low > 1:
            middle = (low + high) // 2
            if start[middle] > time[at]:
                high = middle
            else:
                low = middle
        found[at] = min(totals[low] + max(time[at] - start[low], 0), totals[low + 1])

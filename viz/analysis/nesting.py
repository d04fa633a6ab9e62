"""Which interval lies in which, and the time that is left for computing."""

import numpy as np
from numpy.typing import NDArray

from tracer.table import Ints
from tracer.trace import NONE, Intervals, State, Trace


def parents(intervals: Intervals) -> Ints:
    """The interval that each one lies in directly, or NONE."""
    depth = intervals.depth
    found = np.full(len(depth), NONE, np.int32)
    above = None
    for level in np.split(np.argsort(depth, kind="stable").astype(np.int32), np.cumsum(np.bincount(depth))[:-1]):
        if above is not None:
            found[level] = above[np.searchsorted(above, level) - 1]
        above = level
    return found


def time_outside_mpi(trace: Trace) -> Ints:
    """For each thread, in nanoseconds. A rank is still at work while its main thread waits for its other threads."""
    return _time_outside(trace, trace.regions.in_mpi)


def computing_time(trace: Trace) -> Ints:
    """For each thread, the nanoseconds in which it was neither in a call nor idle."""
    return _time_outside(trace, trace.regions.state != State.COMPUTE)


def _time_outside(trace: Trace, regions: NDArray[np.bool_]) -> Ints:
    intervals, threads = trace.intervals, trace.threads
    is_call = regions[intervals.region]
    weight = is_call.astype(np.int8)
    if (is_call[:-1] & (np.diff(intervals.depth) > 0)).any():  # only imported traces have anything within a call
        weight -= np.append(is_call, False)[parents(intervals)]
    lost = np.zeros(len(intervals) + 1, np.int64)
    np.subtract(intervals.end, intervals.start, out=lost[1:])
    lost[1:] *= weight
    np.cumsum(lost, out=lost)
    bounds = np.searchsorted(intervals.thread, np.arange(len(threads) + 1, dtype=intervals.thread.dtype))
    return np.asarray(threads.end - threads.start - np.diff(lost[bounds]))

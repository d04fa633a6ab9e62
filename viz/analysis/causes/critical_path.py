"""The critical path: the chain of work and messages without any waiting, which sets the length of the run."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE
from viz.analysis.causes.places import Places
from viz.analysis.causes.waits import waits_of
from viz.analysis.index import Index
from viz.analysis.kernels import run_kernel


@dataclass(frozen=True)
class CriticalPath:
    """Stretches in the order of time. Each begins where the one before it ends."""

    thread: Ints
    start: Ints
    end: Ints


def critical_path(index: Index) -> CriticalPath:
    trace, waits = index.trace, index.shared(waits_of)
    last = int(np.argmax(np.where(trace.threads.worker, NONE, trace.threads.end)))
    bounds = np.searchsorted(waits.thread, np.arange(len(trace.threads) + 1, dtype=np.int32))
    hops = np.empty(len(waits), np.int32)
    culprit = trace.intervals.thread[waits.cause]
    count = run_kernel(_walk_back, [np.array([last]), bounds, waits.end, culprit], [bounds[1:].copy(), hops])
    hops = hops[:count][::-1]
    thread, time = np.append(culprit[hops], np.int32(last)), waits.end[hops]
    first = min([int(trace.threads.start[thread[0]]), *time[:1].tolist()])
    return CriticalPath(thread, np.append(first, time), np.append(time, trace.duration))


def _walk_back(last: Ints, bounds: Ints, end: Ints, culprit: Ints, cursor: Ints, hops: Ints) -> int:
    thread, time, count = last[0], 1 << 62, 0
    while True:
        wait = cursor[thread] - 1
        while wait >= bounds[thread] and end[wait] > time:
            wait -= 1
        if wait < bounds[thread]:
            return count
        cursor[thread] = hops[count] = wait
        thread, time, count = culprit[wait], end[wait], count + 1


@dataclass(frozen=True)
class PathProfile:
    """Nanoseconds on the critical path."""

    by_place: Floats
    by_rank: Floats


def path_profile(index: Index) -> PathProfile:
    trace, path, places = index.trace, index.shared(critical_path), index.shared(Places)
    by_place = np.zeros(places.last_code + 1)
    order = np.argsort(path.thread, kind="stable")
    threads, firsts = np.unique(path.thread[order], return_index=True)
    for thread, own in zip(threads.tolist(), np.split(order, firsts[1:]), strict=True):
        # A clock that runs only while the thread is on the path.
        totals = np.concatenate([[0], np.cumsum(path.end[own] - path.start[own])])
        times, readings = np.column_stack([path.start[own], path.end[own]]).ravel(), np.repeat(totals, 2)[1:-1]
        rows = places.rows_of(thread)
        start, end = (
            np.interp(column[rows], times, readings).astype(np.int64)
            for column in (trace.intervals.start, trace.intervals.end)
        )
        by_place += places.shares(rows, start, end, 0, int(totals[-1]))
    ranks = trace.threads.rank[path.thread]
    return PathProfile(by_place, np.bincount(ranks, path.end - path.start, len(trace.ranks)).astype(np.float64))


def path_by_step(index: Index) -> dict[str, float]:
    """Each step's share of the path, with the calls within it."""
    trace, places, times = index.trace, index.shared(Places), index.shared(path_profile).by_place
    shares: dict[str, float] = {}
    for place in np.flatnonzero(times[:-1] > 0).tolist():
        step = trace.intervals.step[places.example(place)]
        if step != NONE and (step_id := trace.regions.step_id[step]):
            shares[step_id] = shares.get(step_id, 0) + float(times[place] / times.sum())
    return shares

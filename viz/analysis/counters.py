"""Counters over time, and the CPU use and memory of each rank."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints, selected
from tracer.trace import CPU_TIME, MEMORY, Samples, State, Trace
from viz.analysis.index import Index
from viz.analysis.ranges import even_edges
from viz.analysis.utilisation import state_times

_MOST_BINS, _LEAST_BINS, _CELLS = 1000, 250, 1 << 19


@dataclass(frozen=True, eq=False)
class Course:
    """One counter. A value holds until its thread's next one, or the thread's end; before the first there is NaN."""

    edges: Ints
    threads: Ints
    lows: Floats  # thread, bin
    highs: Floats
    samples: Samples  # those in the range, and the one before it


@dataclass(frozen=True, eq=False)
class Resources:
    """For each rank, in a range. What was not measured is NaN."""

    cpu_time: Floats  # seconds
    cpu_use: Floats  # 1 is one core
    computing: Floats  # the share of its time outside MPI
    memory: Floats  # the most, in bytes


def samples_of(trace: Trace, counter: int) -> Samples:
    bounds = np.searchsorted(trace.samples.counter, np.array([counter, counter + 1], trace.samples.counter.dtype))
    return selected(trace.samples, slice(*bounds.tolist()))


def named_samples(trace: Trace, name: str) -> Samples:
    return samples_of(trace, int(next(iter(np.flatnonzero(trace.counters.name == name)), len(trace.counters))))


def cpu_use(trace: Trace) -> Samples:
    """The cores in use from each sample of the CPU time to the next."""
    samples = named_samples(trace, CPU_TIME)
    rows = np.flatnonzero((np.diff(samples.thread) == 0) & (np.diff(samples.time) > 0))
    use = np.diff(samples.value)[rows] * 1e9 / np.diff(samples.time)[rows]
    return Samples(samples.counter[rows], samples.thread[rows], samples.time[rows], use)


def course(trace: Trace, samples: Samples, start: int, end: int, most_bins: int = _MOST_BINS) -> Course:
    firsts = np.flatnonzero(np.diff(samples.thread, prepend=-1))
    threads = samples.thread[firsts]
    edges = even_edges(start, end, min(most_bins, max(_LEAST_BINS, _CELLS // max(1, len(threads)))))
    lows, highs = (np.full((len(threads), len(edges) - 1), np.nan) for _ in range(2))
    shown = np.zeros(len(samples), np.bool_)
    for row, (first, beyond) in enumerate(zip(firsts, [*firsts[1:], len(samples)], strict=False)):
        time = samples.time[first:beyond]
        holding = time.searchsorted(edges, "right")  # this and the next are places in `values`
        last = np.append(time.searchsorted(edges[1:-1]), holding[-1])
        low, high = max(0, holding[0] - 1), holding[-1]
        shown[first + low : first + high] = True
        values = np.concatenate([[np.nan], samples.value[first + low : first + high]])
        values[np.isinf(values)] = np.nan
        alive = edges[:-1] < max(trace.threads.end[threads[row]], time[-1] + 1)
        for found, best in ((lows, np.fmin), (highs, np.fmax)):
            found[row, alive] = best(best.reduceat(values, holding[:-1] - low), values[last - low])[alive]
    return Course(edges, threads, lows, highs, selected(samples, shown))


def resources(index: Index, start: int, end: int) -> Resources:
    trace = index.trace
    cpu_time, use, memory = (np.full(len(trace.ranks), np.nan) for _ in range(3))
    samples = named_samples(trace, CPU_TIME)
    firsts = np.flatnonzero(np.diff(samples.thread, prepend=-1))
    for first, beyond in zip(firsts, [*firsts[1:], len(samples)], strict=False):
        time, rank = samples.time[first:beyond], trace.threads.rank[samples.thread[first]]
        low, high = max(start, time[0]), min(end, time[-1])
        if low < high:
            before, after = np.interp([low, high], time, samples.value[first:beyond]).tolist()
            cpu_time[rank], use[rank] = after - before, (after - before) * 1e9 / int(high - low)
    held = course(trace, named_samples(trace, MEMORY), start, end, 1)
    np.fmax.at(memory, trace.threads.rank[held.threads], held.highs[:, 0])
    times = state_times(index, start, end)
    lives = times.sum(axis=1)
    cpu_time[np.isinf(cpu_time)] = use[np.isinf(use)] = np.nan
    outside_mpi = times[:, State.COMPUTE] + times[:, State.IDLE]
    return Resources(cpu_time, use, outside_mpi / np.where(lives > 0, lives, np.nan), memory)

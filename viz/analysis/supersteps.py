"""A run as BSP sees it: supersteps, each with its work w and its h-relation."""

import re
from dataclasses import dataclass

import numpy as np

from tracer.table import Ints, selected
from tracer.trace import NONE, State, Supersteps, Trace
from viz.analysis.activity import main_threads
from viz.analysis.index import Index

# Nobody leaves these before all have entered.
_SYNCHRONISING = re.compile(r"barrier|allreduce|allgather|alltoall|reduce_scatter|win_fence")


@dataclass(frozen=True, eq=False)
class Profile:
    """Of each superstep. It ends when its last rank leaves it, and starts when the one before has ended."""

    start: Ints
    end: Ints
    work: Ints  # nanoseconds of the rank that computed longest
    h: Ints  # bytes that one rank sent, or received, at most
    is_divided: bool  # or else the whole run is one, as nothing synchronises it


def superstep_profile(index: Index) -> Profile:
    trace = index.trace
    parts = trace.supersteps if len(trace.supersteps) else _between_synchronisations(trace)
    parts = selected(parts, np.lexsort((parts.number, parts.start, parts.rank)))
    numbers, superstep = np.unique(parts.number, return_inverse=True)

    def greatest(values: Ints) -> Ints:
        found = np.zeros(len(numbers), np.int64)
        np.maximum.at(found, superstep, values)
        return found

    activity, threads = index.activity, main_threads(trace)
    starts, ends = (activity.key(threads[parts.rank], times) for times in (parts.start, parts.end))
    work = np.zeros(len(parts), np.int64)
    if computing := activity.spans.get(State.COMPUTE):
        keys = np.stack([starts, ends])
        last = np.searchsorted(computing.starts, keys, "right") - 1
        before = np.minimum(computing.totals[last] + keys - computing.starts[last], computing.totals[last + 1])
        work = before[1] - before[0]

    def moved(ranks: Ints, calls: Ints, sizes: Ints) -> Ints:
        """Bytes count for the superstep in which the rank's call began."""
        known = calls != NONE
        keys = activity.key(threads[ranks[known]], trace.intervals.start[calls[known]])
        part = np.searchsorted(starts, keys, "right") - 1
        inside = (part >= 0) & (keys <= ends[part])
        return np.bincount(part[inside], sizes[known][inside], len(parts)).astype(np.int64)

    messages, shared, transfers = trace.messages, trace.collectives, trace.transfers
    callers = trace.threads.rank[trace.intervals.thread[shared.call]]
    sent = moved(messages.sender, messages.send, messages.bytes) + moved(callers, shared.call, shared.bytes_sent)
    sent += moved(transfers.source, transfers.call, transfers.bytes)
    got = moved(messages.receiver, messages.receive, messages.bytes)
    got += moved(callers, shared.call, shared.bytes_received) + moved(transfers.target, transfers.call, transfers.bytes)
    end = np.maximum.accumulate(greatest(parts.end))
    start = np.append(parts.start.min(), end[:-1])
    kept = slice(-1 if len(end) > 1 and not len(trace.supersteps) and start[-1] == end[-1] else None)
    is_divided = len(end) > 1 or bool(len(trace.supersteps))
    return Profile(start[kept], end[kept], greatest(work)[kept], greatest(np.maximum(sent, got))[kept], is_divided)


def _between_synchronisations(trace: Trace) -> Supersteps:
    parts, intervals, size = trace.collectives, trace.intervals, len(trace.ranks)
    names = [str(name).lower() for name in trace.regions.name]
    joins = np.array([bool(_SYNCHRONISING.search(name)) and "neighbor" not in name for name in names], bool)
    rows = np.flatnonzero(joins[intervals.region[parts.call]] & (parts.done != NONE))
    rank = trace.threads.rank[intervals.thread[parts.call[rows]]]
    pairs, firsts = np.unique(parts.operation[rows].astype(np.int64) * size + rank, return_index=True)
    whole = firsts[np.bincount(pairs // size)[pairs // size] == size]
    left = np.sort(intervals.end[parts.done[rows[whole]]].reshape(-1, size), axis=0)
    main = main_threads(trace)
    edges = np.maximum.accumulate(np.vstack([trace.threads.start[main], left, trace.threads.end[main]]))
    number, ranks = np.divmod(np.arange(edges.size - size), size)
    return Supersteps.of(number=number, rank=ranks, start=edges[:-1].ravel(), end=edges[1:].ravel())

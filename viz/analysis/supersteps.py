"""A run as BSP sees it: supersteps, each with its work w and its h-relation."""

import re
from dataclasses import dataclass

import numpy as np

from tracer.table import Ints, selected
from tracer.trace import NONE, State, Supersteps, Trace
from viz.analysis.activity import main_threads
from viz.analysis.index import Index

# Nobody leaves these before all have entered.
_SYNCHRONISING = re.compile(r"barrier|allreduce|allgather|alltoall|reduce_scatter|win_fence|bsp_sync")


@dataclass(frozen=True, eq=False)
class Profile:
    """Of each superstep. It ends when its last rank leaves it, and starts when the one before has ended."""

    start: Ints
    end: Ints
    work: Ints  # nanoseconds of the rank that computed longest
    h: Ints  # bytes that one rank sent, or received, at most
    is_divided: bool  # or else the whole run is one, as nothing synchronises it


@dataclass(frozen=True, eq=False)
class Parts:
    """Each rank's part in each superstep, ordered by rank and time."""

    superstep: Ints  # from 0, without gaps
    rank: Ints
    start: Ints
    end: Ints
    work: Ints
    sent: Ints  # bytes
    got: Ints


def superstep_profile(index: Index) -> Profile:
    parts, own = index.shared(superstep_parts), bool(len(index.trace.supersteps))

    def greatest(values: Ints) -> Ints:
        found = np.zeros(parts.superstep.max() + 1, np.int64)
        np.maximum.at(found, parts.superstep, values)
        return found

    end = np.maximum.accumulate(greatest(parts.end))
    start = np.append(parts.start.min(), end[:-1])
    kept = slice(-1 if len(end) > 1 and not own and start[-1] == end[-1] else None)
    h = greatest(np.maximum(parts.sent, parts.got))
    return Profile(start[kept], end[kept], greatest(parts.work)[kept], h[kept], len(end) > 1 or own)


def superstep_parts(index: Index) -> Parts:
    trace = index.trace
    parts = trace.supersteps if len(trace.supersteps) else _between_synchronisations(trace)
    parts = selected(parts, np.lexsort((parts.number, parts.start, parts.rank)))
    superstep = np.unique(parts.number, return_inverse=True)[1]
    activity, threads = index.activity, main_threads(trace)
    starts, ends = (activity.key(threads[parts.rank], times) for times in (parts.start, parts.end))
    work = np.zeros(len(parts), np.int64)
    for computing in filter(None, map(activity.spans.get, (State.COMPUTE, State.IDLE))):
        keys = np.stack([starts, ends])
        last = np.searchsorted(computing.starts, keys, "right") - 1
        before = np.minimum(computing.totals[last] + keys - computing.starts[last], computing.totals[last + 1])
        work += before[1] - before[0]

    def moved(ranks: Ints, calls: Ints, sizes: Ints) -> Ints:
        """Bytes count for the superstep in which the call began, also on a rank that was not there yet."""
        known = calls != NONE
        ranks, calls, sizes = ranks[known], calls[known], sizes[known]
        keys = activity.key(threads[trace.threads.rank[trace.intervals.thread[calls]]], trace.intervals.start[calls])
        part = np.searchsorted(starts, keys, "right") - 1
        inside = (part >= 0) & (keys <= ends[part])
        wanted = ranks.astype(np.int64) << 32 | superstep[part]
        part = by_name[np.searchsorted(names, wanted, sorter=by_name).clip(max=len(parts) - 1)]
        inside &= names[part] == wanted
        return np.bincount(part[inside], sizes[inside], len(parts)).astype(np.int64)

    names = parts.rank.astype(np.int64) << 32 | superstep
    by_name = np.argsort(names, kind="stable")

    messages, shared = trace.messages, trace.collectives
    transfers = selected(trace.transfers, trace.transfers.source != trace.transfers.target)
    callers = trace.threads.rank[trace.intervals.thread[shared.call]]
    sent = moved(messages.sender, messages.send, messages.bytes) + moved(callers, shared.call, shared.bytes_sent)
    sent += moved(transfers.source, transfers.call, transfers.bytes)
    got = moved(messages.receiver, messages.receive, messages.bytes)
    got += moved(callers, shared.call, shared.bytes_received) + moved(transfers.target, transfers.call, transfers.bytes)
    return Parts(superstep, parts.rank, parts.start, parts.end, work, sent, got)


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

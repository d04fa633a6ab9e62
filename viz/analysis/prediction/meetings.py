"""When each rank may leave each collective of a trace."""

from typing import NamedTuple

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import State, Trace
from viz.analysis.machines.costs import Algorithm, algorithm_of, collective_time, message_costs
from viz.analysis.machines.model import Link
from viz.analysis.prediction.kernel import NOBODY, OTHERS, ROOT

_AS_MEASURED = -1
_SHARED_OUT = Algorithm.SCATTER, Algorithm.GATHER, Algorithm.ALLGATHER, Algorithm.ALLTOALL


class Leaving(NamedTuple):
    """For each part: no sooner than `own` after its entry, nor than `after` after that of those whom it needs."""

    need: Ints
    own: Floats
    after: Floats


class Meetings:
    """The parts of collectives, ordered by operation and rank."""

    def __init__(self, trace: Trace) -> None:
        parts, intervals, regions = trace.collectives, trace.intervals, trace.regions
        order = np.argsort(parts.operation.astype(np.int64) << 32 | parts.call, kind="stable")
        self.call, self.done = parts.call[order], parts.done[order]
        begins = np.diff(parts.operation[order], prepend=-1) > 0
        self.operation = number = np.cumsum(begins) - 1
        self.bounds = np.append(np.flatnonzero(begins), len(order))
        self.sizes, firsts = np.diff(self.bounds), self.bounds[:-1]
        self.thread = intervals.thread[self.call]
        self._rank = trace.threads.rank[self.thread]
        self.is_root = self._rank == parts.root[order]
        roots = firsts.copy()
        roots[number[self.is_root]] = np.flatnonzero(self.is_root)
        self.is_root = np.arange(len(order)) == roots[number]
        self._position = (np.arange(len(order)) - roots[number]) % self.sizes[number]

        known = np.where(regions.state == State.COLLECTIVE, [algorithm_of(name) for name in regions.name], _AS_MEASURED)
        self._algorithm = known[intervals.region[self.call[firsts]]]
        most = np.maximum.reduceat(np.maximum(parts.bytes_sent, parts.bytes_received)[order], firsts)
        self._block = most / np.where(np.isin(self._algorithm, _SHARED_OUT), self.sizes, 1)

        # Making a communicator, a fence, a shared file: what it took once all were there.
        start, end = intervals.start[self.call], intervals.end[self.call]
        rest = end - np.maximum.reduceat(start, firsts)[number]
        own = np.where(rest < 0, end - start, rest).astype(np.float64)
        self._measured = Leaving(np.where(rest < 0, NOBODY, OTHERS).astype(np.int8), own, own)

    def leaving(self, links: tuple[Link, Link], nodes: Ints) -> Leaving:
        """In nanoseconds. A collective whose ranks are on several nodes pays for that link throughout."""
        need, own, after = self._measured.need.copy(), self._measured.own.copy(), self._measured.after.copy()
        node, firsts = nodes[self._rank], self.bounds[:-1]
        groups = 2 * self._algorithm + (np.minimum.reduceat(node, firsts) != np.maximum.reduceat(node, firsts))
        for group in np.unique(groups[groups >= 0]):
            chosen = groups == group
            rows = np.flatnonzero(chosen[self.operation])
            found = _leaving(
                links[group % 2], Algorithm(group // 2), self.sizes[chosen], self._block[chosen], self._position[rows]
            )
            need[rows], own[rows], after[rows] = found.need, found.own * 1e9, found.after * 1e9
        alone = self.sizes[self.operation] == 1
        need[alone], own[alone] = NOBODY, self._measured.own[alone]
        return Leaving(need, own, after)


def _leaving(link: Link, algorithm: Algorithm, sizes: Ints, block: Floats, position: Ints) -> Leaving:
    """`sizes` and `block` are of operations; `position` counts their parts from the root."""

    def each(values: Floats) -> Floats:
        return np.repeat(values, sizes)

    one, whole = message_costs(link, block), collective_time(link, algorithm, sizes, block)
    ranks, waits, root = np.repeat(sizes, sizes), np.repeat(one.waits, sizes), position == 0
    # For a rank that comes last: a small message is there already, and a large one has been announced.
    late = np.where(one.waits, np.maximum(one.one_way - one.lead, one.receive), one.receive)
    if algorithm in (Algorithm.BROADCAST, Algorithm.SCATTER):
        spacing, send = each(np.maximum(one.send, one.gap)), each(one.send)
        if algorithm is Algorithm.BROADCAST:
            hops, earlier, children = _binomial_tree(position, ranks)
        else:
            hops, earlier, children = np.minimum(position, 1), np.maximum(position - 1, 0), root * (ranks - 1)
        sending = np.where(children > 0, (children - 1) * spacing + send, 0)
        after = hops * each(one.one_way) + earlier * spacing + sending
        need = np.where(root, np.where(waits, OTHERS, NOBODY), ROOT)
        return Leaving(need, ~root * each(late) + sending, after - root * each(one.lead))
    if algorithm in (Algorithm.REDUCE, Algorithm.GATHER):
        receives = sizes - 1.0 if algorithm is Algorithm.GATHER else np.ceil(np.log2(sizes))
        own = np.where(root, each(receives * late), each(one.send))
        need = np.where(root, OTHERS, np.where(waits, ROOT, NOBODY))
        return Leaving(need, own, np.where(root, each(whole), each(one.send - one.lead)))
    busy = np.where(one.waits, 1, np.minimum(1, (one.issue + one.receive) / np.maximum(one.exchange, 1e-15)))
    return Leaving(np.full(len(position), OTHERS), each(whole * busy), each(whole))


def _binomial_tree(position: Ints, ranks: Ints) -> tuple[Ints, Ints, Ints]:
    """Each rank's hops from the root, the sends that go before those, and its children. The farthest go first."""
    hops, earlier, children = (np.zeros(len(position), np.int64) for _ in range(3))
    for bit in range(int(ranks.max() - 1).bit_length()):
        half, below = 1 << bit, position & ((2 << bit) - 1)
        sends = position - below + half < ranks  # whoever has the data for this rank's part of the tree
        hops += below >= half
        earlier += sends & (below > 0) & (below < half)
        children += sends & (below == 0)
    return hops, earlier, children

"""What messages and collectives cost on a link, in seconds. Sizes may be numbers or arrays."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracer.table import Floats
from viz.analysis.machines.model import Link, Points


class MessageCosts(NamedTuple):
    """A message leaves when its send starts, but no sooner than `gap` after the sender's last one.

    One that `waits` leaves no sooner than `lead` before its receive is posted. A blocking send ends `send` after
    that, and the receive `one_way` after it, but no sooner than `receive` after the call that completes it began.
    """

    issue: Floats  # the sender's processor, when it starts the send
    send: Floats
    one_way: Floats
    exchange: Floats  # in place of `one_way` while the receiver sends too
    receive: Floats
    gap: Floats
    lead: Floats
    waits: NDArray[np.bool_]  # by rendezvous


def message_costs(link: Link, size: ArrayLike, synchronous: ArrayLike = False) -> MessageCosts:
    """By LogGP an eager message takes L + 2o + (size - 1) G, and a rendezvous two empty messages more."""
    size = np.asarray(size, np.float64)
    large, ones = size > link.eager_limit, np.ones_like(size)
    waits = large | np.asarray(synchronous, np.bool_)
    if curves := link.curves:
        send, one_way, exchange, receive, gap = (
            along(points, size)
            for points in (curves.send, curves.one_way, curves.exchange, curves.receive, curves.stream)
        )
        empty, overhead = curves.one_way.seconds[0], curves.send.seconds[0]
        # A blocking send may include waiting for the receiver, which an exchange shows to be no work.
        issue = np.where(large, overhead, np.minimum(send, np.maximum(overhead, exchange - receive)))
        send = np.where(waits & ~large, one_way + empty, send)  # the receipt comes back
        lead = np.maximum(0, np.minimum(empty, one_way - receive))
        return MessageCosts(issue, send, one_way, exchange, receive, np.minimum(gap, one_way), lead, waits)
    wire, handshake = np.maximum(size - 1, 0) * link.G, waits * 2 * (link.L + 2 * link.o)
    one_way, own = handshake + link.L + 2 * link.o + wire, link.o * ones
    send = own + waits * (handshake + wire)
    return MessageCosts(own, send, one_way, one_way, own, link.g + wire, own + link.L, waits)


def along(points: Points, size: Floats) -> Floats:
    """Straight lines between the points. Past the last, the time for each byte stays."""
    return np.asarray(np.interp(size, points.bytes, points.seconds) * np.maximum(1, size / points.bytes[-1]))


class Algorithm(IntEnum):
    BARRIER = 0  # dissemination; also whatever makes a communicator or synchronises a window
    BROADCAST = 1  # binomial tree
    REDUCE = 2  # binomial tree
    SCATTER = 3  # the root sends to each
    GATHER = 4  # the root receives from each
    ALLREDUCE = 5  # recursive doubling, or reduce-scatter and allgather if that is faster
    SCAN = 6  # recursive doubling
    ALLGATHER = 7  # recursive doubling; reduce-scatter is its mirror image
    ALLTOALL = 8  # pairwise exchange
    NEIGHBOURS = 9  # one exchange


_WORDS = {
    "neighbor": Algorithm.NEIGHBOURS,
    "allreduce": Algorithm.ALLREDUCE,
    "allgather": Algorithm.ALLGATHER,
    "reduce_scatter": Algorithm.ALLGATHER,
    "alltoall": Algorithm.ALLTOALL,
    "bcast": Algorithm.BROADCAST,
    "broadcast": Algorithm.BROADCAST,
    "reduce": Algorithm.REDUCE,
    "scatter": Algorithm.SCATTER,
    "gather": Algorithm.GATHER,
    "scan": Algorithm.SCAN,
}


def algorithm_of(call: str) -> Algorithm:
    """By a name such as MPI_Iallgatherv."""
    return next((algorithm for word, algorithm in _WORDS.items() if word in call.lower()), Algorithm.BARRIER)


def collective_time(link: Link, algorithm: Algorithm, ranks: ArrayLike, block: ArrayLike) -> Floats:
    """From when all ranks enter together until the last leaves. `block` is the bytes of one rank for one other."""
    ranks, block = np.broadcast_arrays(np.asarray(ranks, np.float64), np.asarray(block, np.float64))
    depth, one = np.ceil(np.log2(np.maximum(ranks, 1))), message_costs(link, block)
    exchange, spacing = _exchange(link, block), np.maximum(one.send, one.gap)
    match algorithm:
        case Algorithm.BROADCAST | Algorithm.REDUCE:
            time = _tree(ranks, one.one_way, spacing)
        case Algorithm.SCATTER:
            time = (ranks - 2) * spacing + one.one_way
        case Algorithm.GATHER:
            time = (ranks - 2) * np.maximum(one.receive, one.gap) + one.one_way
        case Algorithm.ALLREDUCE:
            time = np.minimum(depth * exchange, 2 * _doubling(link, ranks, block / np.maximum(ranks, 1)))
        case Algorithm.ALLGATHER:
            time = _doubling(link, ranks, block)
        case Algorithm.ALLTOALL:
            time = (ranks - 1) * exchange
        case Algorithm.NEIGHBOURS:
            time = exchange
        case Algorithm.SCAN:
            time = depth * exchange
        case Algorithm.BARRIER:
            time = depth * _exchange(link, np.zeros_like(block))
    return np.where(ranks > 1, time, 0.0)


def _exchange(link: Link, size: Floats) -> Floats:
    costs = message_costs(link, size)
    return np.maximum(np.maximum(costs.exchange, costs.issue + costs.receive), costs.gap)


def _tree(ranks: Floats, hop: Floats, spacing: Floats) -> Floats:
    """The root sends to the ranks beyond the largest power of two, and then serves the full tree below that."""
    time, reached = np.zeros_like(hop), np.zeros_like(hop)
    while (more := ranks > 1).any():
        depth = np.ceil(np.log2(np.maximum(ranks, 2))) - 1
        full = (depth > 0) * np.maximum(spacing + depth * hop, depth * spacing + hop)
        time = np.maximum(time, reached + more * np.maximum(full, hop))
        reached, ranks = reached + more * hop, ranks - more * 2**depth
    return time


def _doubling(link: Link, ranks: Floats, block: Floats) -> Floats:
    """Each round, a rank passes on all the blocks that it has, or as many as are still missing."""
    time, held = np.zeros_like(block), 1
    while held < ranks.max(initial=0):
        time = time + (held < ranks) * _exchange(link, block * np.clip(ranks - held, 0, held))
        held *= 2
    return time

"""Who sends to whom in well-known patterns, and traces of that."""

import numpy as np

from tests.viz.traces import RECV, SEND, trace_of
from tracer.trace import NONE


def mesh(dims, wrap=False):
    ranks = np.arange(np.prod(dims)).reshape(dims)
    pairs = []
    for axis, wraps in enumerate(np.broadcast_to(wrap, len(dims))):
        both = np.stack([ranks, np.roll(ranks, -1, axis)], -1)
        pairs += (both if wraps else np.delete(both, -1, axis)).reshape(-1, 2).tolist()
    return pairs


def pairs_of(kind, size):
    ranks, side = range(size), round(size**0.5)
    return {
        "ring": lambda: mesh([size], True),
        "line": lambda: mesh([size]),
        "grid": lambda: mesh([side, side]),
        "torus": lambda: mesh([side, side], True),
        "star": lambda: [(0, rank) for rank in ranks[1:]],
        "tree": lambda: [(rank, (rank - 1) // 2) for rank in ranks[1:]],
        "hypercube": lambda: [(rank, rank ^ 1 << bit) for rank in ranks for bit in range(size.bit_length() - 1)],
        "all-to-all": lambda: [(one, other) for one in ranks for other in ranks if one != other],
    }[kind]()


def talking(size, pairs, sizes=8, **more):
    """Message k is sent from 10 k to 10 k + 2 ns, and received from 10 k + 4 to 10 k + 8."""
    pairs = np.array(pairs, np.int64).reshape(-1, 2)
    calls = np.zeros((len(pairs), 2, 6), np.int64)
    calls[:] = [(0, 0, 2, SEND, 0, NONE), (0, 4, 8, RECV, 0, NONE)]
    calls[:, :, 0] = pairs
    calls[:, :, 1:3] += 10 * np.arange(len(pairs))[:, None, None]
    order = np.argsort(pairs.ravel(), kind="stable")
    messages = np.column_stack([np.argsort(order).reshape(-1, 2), np.broadcast_to(sizes, len(pairs))])
    return trace_of([10 * max(len(pairs), 1)] * size, calls.reshape(-1, 6)[order], messages, unit=1, **more)

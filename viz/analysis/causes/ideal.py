"""How long the run would take if MPI took no time but that of waiting for other ranks."""

import numpy as np

from tracer.table import Ints
from viz.analysis.causes.dependencies import Dependencies, Mask
from viz.analysis.index import Index
from viz.analysis.kernels import run_kernel

_ROW, _EDGE, _CLOCK, _SAVED, _GOAL, _CALLER = range(6)  # what is kept for each thread
_IDLE = -2


def ideal_duration(index: Index) -> int:
    trace, intervals, depends = index.trace, index.trace.intervals, index.shared(Dependencies)
    parts, edges = trace.collectives, depends.edges
    order = np.argsort(parts.operation, kind="stable")
    bounds = np.searchsorted(parts.operation[order], np.arange(parts.operation.max(initial=0) + 2))
    state = np.zeros((len(trace.threads), 6), np.int64)
    given = [
        *(depends.first_rows, intervals.thread, intervals.start, intervals.end, depends.is_call),
        *(depends.head, depends.following, edges.cause, edges.binds, edges.operation, parts.call[order], bounds),
    ]
    run_kernel(_replay, given, [state, np.empty(len(intervals), np.int64), bounds.copy(), np.zeros_like(bounds)])
    return int((trace.threads.end - state[:, _SAVED])[trace.threads.worker == 0].max())


def _replay(
    first: Ints,
    thread: Ints,
    start: Ints,
    end: Ints,
    is_call: Mask,
    head: Ints,
    following: Ints,
    cause: Ints,
    binds: Ints,
    operation: Ints,
    parts: Ints,
    bounds: Ints,
    state: Ints,
    ideal: Ints,
    cursor: Ints,
    latest: Ints,
) -> None:
    """A thread runs until it needs a call that has not been reached, and then that call's thread runs up to it.

    Only a deadlock or a faulty trace leads back to a thread that is held up itself. Such an edge is passed over.
    """
    for own in range(len(first) - 1):
        state[own, _ROW], state[own, _CALLER] = first[own], _IDLE
        if first[own] < first[own + 1]:
            ideal[first[own]] = state[own, _CLOCK] = start[first[own]]
            state[own, _EDGE] = head[first[own]]
    for root in range(len(first) - 1):
        own = root
        state[own, _GOAL], state[own, _CALLER] = first[own + 1], -1
        while own >= 0:
            row, edge, needed = state[own, _ROW], state[own, _EDGE], -1
            if row >= state[own, _GOAL]:
                caller = state[own, _CALLER]
                state[own, _CALLER] = _IDLE
                own = caller
                continue
            while edge >= 0 and needed < 0:
                meeting = operation[edge]
                while meeting >= 0 and cursor[meeting] < bounds[meeting + 1] and needed < 0:
                    part = parts[cursor[meeting]]
                    if state[thread[part], _ROW] >= part:
                        latest[meeting] = max(latest[meeting], ideal[part])
                    elif state[thread[part], _CALLER] == _IDLE:
                        needed = part
                    cursor[meeting] += needed < 0
                if meeting >= 0:
                    state[own, _CLOCK] = max(state[own, _CLOCK], latest[meeting])
                elif binds[edge] and state[thread[cause[edge]], _ROW] >= cause[edge]:
                    state[own, _CLOCK] = max(state[own, _CLOCK], ideal[cause[edge]])
                elif binds[edge] and state[thread[cause[edge]], _CALLER] == _IDLE:
                    needed = cause[edge]
                if needed < 0:
                    edge = following[edge]
            if needed >= 0:
                state[own, _EDGE] = edge
                state[thread[needed], _GOAL], state[thread[needed], _CALLER] = needed, own
                own = thread[needed]
                continue
            if is_call[row]:
                state[own, _SAVED] = max(0, end[row] - state[own, _CLOCK])
            state[own, _ROW] = row + 1
            if row + 1 < first[own + 1]:
                ideal[row + 1] = state[own, _CLOCK] = start[row + 1] - state[own, _SAVED]
                state[own, _EDGE] = head[row + 1]

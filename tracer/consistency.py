"""The rules that every Trace keeps, so that what reads one may index and subtract without looking first."""

from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from tracer.trace import ANY, NONE, Operation, Reduction, Role, SendMode, State, Trace

LATEST = 1 << 55  # about a year of nanoseconds
MOST_BYTES = 1 << 50


class Inconsistent(Exception):
    def __init__(self, table: str, fault: str) -> None:
        super().__init__(f"{table}: {fault}")
        self.table, self.fault = table, fault


def check_trace(trace: Trace) -> None:
    """Raise Inconsistent at the first rule that is broken."""
    if not len(trace.ranks):
        raise Inconsistent("ranks", "it has no ranks")
    _check_ranges(trace)
    threads, messages, supersteps = trace.threads, trace.messages, trace.supersteps
    _refuse("threads", threads.end < threads.start, "ends before it starts")
    _refuse("threads", np.diff(threads.rank, prepend=0) < 0, "is out of order")
    if len(np.unique(threads.rank)) != len(trace.ranks):
        raise Inconsistent("threads", "a rank has no thread")
    _check_intervals(trace)
    _refuse("messages", (messages.send == NONE) & (messages.receive == NONE), "has neither a send nor a receive")
    _refuse("samples", ~np.isfinite(trace.samples.value), "has a value that is not a finite number")
    _refuse("supersteps", supersteps.end < supersteps.start, "ends before it starts")


def _refuse(table: str, faulty: NDArray[np.bool_], fault: str) -> None:
    if faulty.any():
        raise Inconsistent(table, f"row {faulty.argmax() + 1:,} {fault}")


def _check_ranges(trace: Trace) -> None:
    ranks, regions, calls = len(trace.ranks), len(trace.regions), len(trace.intervals)
    # A column's name means the same in every table.
    ranges = {
        "rank sender receiver source target": (0, ranks),
        "root chosen": (NONE, ranks),
        "thread": (0, len(trace.threads)),
        "region": (0, regions),
        "step": (NONE, regions),
        "call": (0, calls),
        "send receive open_call send_done post probe done blocks": (NONE, calls),
        "site": (NONE, len(trace.sites)),
        "datatype receive_datatype": (NONE, len(trace.datatypes)),
        "peer": (ANY, ranks),
        "kind": (0, len(Operation)),
        "mode wildcards": (0, len(SendMode)),
        "reduction": (0, len(Reduction)),
        "finished writes worker": (0, 2),
        "size count": (1, MOST_BYTES),
        "room": (NONE, MOST_BYTES),
        "counter": (0, len(trace.counters)),
        "operation": (0, len(trace.collectives)),
        "state": (0, len(State)),
        "role": (0, len(Role)),
        "start end time send_time receive_time": (0, LATEST),
        "bytes bytes_sent bytes_received": (0, MOST_BYTES),
        "depth number communicator line index": (0, (1 << 31) - 1),
    }
    for table in fields(trace):
        for names, (least, beyond) in ranges.items():
            for name in names.split():
                values = getattr(getattr(trace, table.name), name, None)
                if not isinstance(values, np.ndarray) or not len(values):
                    continue
                values = values if values.strides[0] else values[:1]  # one number, repeated
                if values.min() < least or values.max() >= beyond:
                    _refuse(table.name, (values < least) | (values >= beyond), f"has an impossible '{name}'")


def _check_intervals(trace: Trace) -> None:
    intervals, threads = trace.intervals, trace.threads
    thread, start, end, depth = intervals.thread, intervals.start, intervals.end, intervals.depth
    if not len(intervals):
        return
    _refuse("intervals", end < start, "ends before it starts")
    _refuse("intervals", np.append(False, thread[1:] < thread[:-1]), "is out of order")
    is_step = np.append(trace.regions.role == Role.STEP, True)  # NONE picks the last
    if intervals.step.max() != NONE:
        _refuse("intervals", ~is_step[intervals.step], "lies in a step that is none")
    misplaced = np.zeros(len(intervals), bool)
    bounds = np.searchsorted(thread, np.arange(len(threads) + 1, dtype=thread.dtype))
    for index in range(len(threads)):
        own = slice(bounds[index], bounds[index + 1])
        misplaced[own] = (start[own] < threads.start[index]) | (end[own] > threads.end[index])
        misplaced[own] |= _badly_nested(start[own], end[own], depth[own])
    _refuse("intervals", misplaced, "overlaps its neighbour, or lies outside its step or thread")


def _badly_nested(
    start: NDArray[np.signedinteger], end: NDArray[np.signedinteger], depth: NDArray[np.signedinteger]
) -> NDArray[np.bool_]:
    faulty: NDArray[np.bool_] = np.diff(depth, prepend=np.int16(-1)) > 1
    faulty[:1] = depth[:1] > 0
    faulty[1:] |= start[1:] < (start if depth.any() else end)[:-1]
    if faulty.any() or not depth.any():
        return faulty
    parents = None
    for level in np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1]):
        faulty[level[1:]] |= start[level[1:]] < end[level[:-1]]
        if parents is not None:
            faulty[level] |= end[level] > end[parents[np.searchsorted(parents, level) - 1]]
        parents = level
    return faulty

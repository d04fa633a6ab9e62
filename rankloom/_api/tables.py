"""A trace's tables as users get them: names and seconds, where the internal ones have row numbers and nanoseconds.

These columns are a promise, which the internal ones are not.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from tracer.table import Ints
from tracer.trace import NONE, Role, State, Trace

Column: TypeAlias = "pa.Array[Any]"
Columns = dict[str, Column]


def _ranks(trace: Trace) -> Columns:
    ranks, rows = trace.ranks, np.arange(len(trace.ranks))
    return {
        "rank": _numbers(rows),
        "host": _names(ranks.host, rows),
        "process": _names(ranks.process, rows),
        "threads": _numbers(np.bincount(trace.threads.rank, minlength=len(ranks))),
        "finished": pa.array(ranks.finished != 0),
    }


def _intervals(trace: Trace) -> Columns:
    intervals, regions, sites = trace.intervals, trace.regions, trace.sites
    counts = np.ones(len(intervals), np.int64)
    counts[trace.polls.call] = trace.polls.count
    return {
        **_threads(trace, intervals.thread),
        **_span(intervals.start, intervals.end),
        "name": _names(regions.name, intervals.region),
        "role": _names((Role(role).name.lower() for role in regions.role.tolist()), intervals.region),
        "state": _names((State(state).name.lower() for state in regions.state.tolist()), intervals.region),
        "depth": _numbers(intervals.depth),
        "count": _numbers(counts),
        "step": _names(regions.name, intervals.step),
        "step_id": _names(regions.step_id, intervals.step),
        "file": _names(sites.file, intervals.site),
        "line": _numbers(_at(np.where(sites.line > 0, sites.line, NONE), intervals.site)),
        "function": _names(sites.function, intervals.site),
    }


def _messages(trace: Trace) -> Columns:
    messages = trace.messages
    return {
        "sender": _numbers(messages.sender),
        "receiver": _numbers(messages.receiver),
        "send_time": _seconds(messages.send_time, messages.send == NONE),
        "receive_time": _seconds(messages.receive_time, messages.receive == NONE),
        "bytes": _numbers(messages.bytes),
        "tag": _numbers(messages.tag),
        "communicator": _numbers(messages.communicator),
        **{f"send_{key}": column for key, column in _call(trace, messages.send).items()},
        **{f"receive_{key}": column for key, column in _call(trace, messages.receive).items()},
    }


def _collectives(trace: Trace) -> Columns:
    parts = trace.collectives
    return {
        "operation": _numbers(parts.operation),
        **_whole_call(trace, parts.call),
        "communicator": _numbers(parts.communicator),
        "root": _numbers(parts.root),
        "bytes_sent": _numbers(parts.bytes_sent),
        "bytes_received": _numbers(parts.bytes_received),
    }


def _transfers(trace: Trace) -> Columns:
    transfers = trace.transfers
    return {
        **_whole_call(trace, transfers.call),
        "source": _numbers(transfers.source),
        "target": _numbers(transfers.target),
        "bytes": _numbers(transfers.bytes),
    }


def _counters(trace: Trace) -> Columns:
    samples = trace.samples
    return {
        **_threads(trace, samples.thread),
        "time": _seconds(samples.time),
        "name": _names(trace.counters.name, samples.counter),
        "value": pa.array(samples.value.copy()),
        "unit": _names(trace.counters.unit, samples.counter),
    }


def _supersteps(trace: Trace) -> Columns:
    steps = trace.supersteps
    return {"superstep": _numbers(steps.number), "rank": _numbers(steps.rank), **_span(steps.start, steps.end)}


TABLES: dict[str, Callable[[Trace], Columns]] = {
    "ranks": _ranks,
    "intervals": _intervals,
    "messages": _messages,
    "collectives": _collectives,
    "transfers": _transfers,
    "counters": _counters,
    "supersteps": _supersteps,
}


def table_of(trace: Trace, name: str) -> pa.Table:
    return pa.table(TABLES[name](trace))


def _whole_call(trace: Trace, calls: Ints) -> Columns:
    intervals = trace.intervals
    span = _span(intervals.start[calls], intervals.end[calls])
    return {**_threads(trace, intervals.thread[calls]), **span, **_call(trace, calls)}


def _call(trace: Trace, calls: Ints) -> Columns:
    names, intervals = trace.regions.name, trace.intervals
    return {"name": _names(names, _at(intervals.region, calls)), "step": _names(names, _at(intervals.step, calls))}


def _threads(trace: Trace, threads: Ints) -> Columns:
    ranks = trace.threads.rank
    within_rank = np.arange(len(ranks)) - np.searchsorted(ranks, ranks)
    return {"rank": _numbers(ranks[threads]), "thread": _numbers(within_rank[threads])}


def _span(start: Ints, end: Ints) -> Columns:
    return {"start": _seconds(start), "end": _seconds(end), "duration": _seconds(end - start)}


def _at(values: Ints, rows: Ints) -> Ints:
    """NONE where there is no row."""
    found: Ints = np.append(values, NONE)[rows]
    return found


def _seconds(nanoseconds: Ints, unknown: Any = None) -> Column:
    return pa.array(nanoseconds / 1e9, mask=unknown)


def _numbers(values: Ints) -> Column:
    return pa.array(values.astype(np.int64), mask=values < 0)


def _names(names: Iterable[str], rows: Ints) -> Column:
    """Each name is held once, and only if it is used: pandas makes a category of each."""
    used = np.bincount(rows[rows != NONE]).tolist()
    codes: dict[str, int] = {}
    of_row = [
        codes.setdefault(name.encode(errors="replace").decode(), len(codes)) if name and count else NONE
        for name, count in zip(names, used, strict=False)
    ]
    indices = _at(np.array(of_row, np.int32), rows).astype(np.int32)
    known = pa.array(indices, pa.int32(), mask=indices == NONE)
    return pa.DictionaryArray.from_arrays(known, pa.array(list(codes), pa.string()))

"""Clocks that each start at their own moment, as EZTrace's do, brought together by what the ranks waited for."""

from dataclasses import replace

import numpy as np

from groundwork.words import format_seconds
from tracer.formats.communication import NEEDS_ALL
from tracer.table import Ints
from tracer.trace import NONE, Trace

_MOST_ROUNDS = 64


def aligned(trace: Trace) -> Trace:
    """Each rank later by the least that lets nothing end before its cause began. As it is, if no shifts do that."""
    shifts = _shifts(trace)
    if shifts is None or not shifts.any():
        return trace
    threads, intervals, messages, samples = trace.threads, trace.intervals, trace.messages, trace.samples
    own = shifts[threads.rank]
    own -= (threads.start + own).min()
    shifts[threads.rank] = own
    sender = np.where(messages.send == NONE, messages.receiver, messages.sender)
    receiver = np.where(messages.receive == NONE, messages.sender, messages.receiver)
    note = (
        f"The ranks' clocks disagreed, and were moved by up to {format_seconds(int(np.ptp(shifts)) / 1e9)} "
        "so that no message or collective ends before it began."
    )
    return replace(
        trace,
        threads=replace(threads, start=threads.start + own, end=threads.end + own),
        intervals=replace(
            intervals, start=intervals.start + own[intervals.thread], end=intervals.end + own[intervals.thread]
        ),
        messages=replace(
            messages,
            send_time=messages.send_time + shifts[sender],
            receive_time=messages.receive_time + shifts[receiver],
        ),
        samples=replace(samples, time=samples.time + own[samples.thread]),
        notes=(*trace.notes, note),
    )


def _shifts(trace: Trace) -> Ints | None:
    messages, intervals, parts = trace.messages, trace.intervals, trace.collectives
    matched = (messages.send != NONE) & (messages.receive != NONE)
    sender, receiver = messages.sender[matched], messages.receiver[matched]
    early = (messages.send_time - messages.receive_time)[matched]
    needs_all = np.array([bool(NEEDS_ALL.fullmatch(name)) for name in trace.regions.name], bool)
    meets = needs_all[intervals.region[parts.call]]
    call, operation = parts.call[meets], parts.operation[meets]
    rank, start, end = trace.threads.rank[intervals.thread[call]], intervals.start[call], intervals.end[call]
    shifts = np.zeros(len(trace.ranks), np.int64)
    for _ in range(_MOST_ROUNDS):
        before, latest = shifts.copy(), np.zeros(len(parts), np.int64)
        np.maximum.at(latest, operation, start + shifts[rank])
        np.maximum.at(shifts, rank, latest[operation] - end)
        np.maximum.at(shifts, receiver, shifts[sender] + early)
        if shifts.max() > trace.duration:
            break
        if (shifts == before).all():
            return shifts
    return None

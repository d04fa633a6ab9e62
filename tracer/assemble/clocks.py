"""From the ticks of each host to one time line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tracer.assemble.communication import timed
from tracer.assemble.processes import Process
from tracer.consistency import LATEST
from tracer.table import Ints
from tracer.trace import NONE, Trace

_CHUNK = 1 << 16


@dataclass(frozen=True)
class Clock:
    number: int
    zero: int
    tick: float  # in nanoseconds

    def nanoseconds(self, ticks: ArrayLike) -> Ints:
        elapsed = np.subtract(ticks, self.zero) * self.tick
        return np.asarray(np.rint(elapsed).clip(-LATEST, LATEST), np.int64)  # damaged times must not wrap around

    def convert(self, ticks: Ints, into: Ints) -> None:
        """As `nanoseconds`, with no large array in between."""
        for first in range(0, len(ticks), _CHUNK):
            into[first : first + _CHUNK] = self.nanoseconds(ticks[first : first + _CHUNK])


def clocks_of(processes: Sequence[Process]) -> list[Clock]:
    """Each one's clock. Those of a host share one, whose zero is when the first of them left MPI_Init."""
    keys = [(process.host, bool(process.threads[0].raw.header["counts_cycles"])) for process in processes]
    hosts: dict[tuple[str, bool], list[Process]] = {}
    for key, process in zip(keys, processes, strict=True):
        hosts.setdefault(key, []).append(process)
    clocks = {}
    for number, ((host, counts_cycles), own) in enumerate(hosts.items()):
        ticks, nanoseconds = max(process.measured_span for process in own)
        zero = min(process.started or process.threads[0].first for process in own)
        clocks[host, counts_cycles] = Clock(number, zero, nanoseconds / ticks if counts_cycles and ticks > 0 else 1.0)
    return [clocks[key] for key in keys]


def aligned(trace: Trace, processes: Sequence[Process], clocks: Sequence[Clock]) -> Trace:
    """Moves the trace's times, in place, so that it starts at 0 and no message arrives before it was sent."""
    count = len(set(clocks))
    messages, threads, intervals = trace.messages, trace.threads, trace.intervals
    clock = np.zeros(len(trace.ranks), np.int32)
    clock[[process.rank for process in processes]] = [own.number for own in clocks]
    shifts = np.zeros(count, np.int64)
    if count > 1:
        messages = timed(messages, intervals)
        source, target = clock[messages.sender], clock[messages.receiver]
        crosses = (source != target) & (messages.send != NONE) & (messages.receive != NONE)
        flight = (messages.receive_time - messages.send_time)[crosses]
        if (found := causal_shifts(count, source[crosses], target[crosses], flight)) is None:
            note = "The clocks of the hosts drifted apart, so some messages seem to arrive before they were sent."
            trace = replace(trace, notes=(*trace.notes, note))
        else:
            shifts = found
    shift = shifts[clock[threads.rank]]
    shift -= (threads.start + shift).min()
    if shift.any():
        for times in (intervals.start, intervals.end):
            np.add(times, shift[intervals.thread], out=times)
        for times in (threads.start, threads.end):
            np.add(times, shift, out=times)
        np.add(trace.samples.time, shift[trace.samples.thread], out=trace.samples.time)
    return replace(trace, messages=timed(messages, intervals), clock_error=0 if count == 1 else None)


def causal_shifts(clocks: int, source: Ints, target: Ints, flight: Ints) -> Ints | None:
    """The least delay of each clock with which no message arrives before it was sent. None where no delays do that."""
    pairs, pair = np.unique(source.astype(np.int64) * clocks + target, return_inverse=True)
    shortest = np.full(len(pairs), np.iinfo(np.int64).max)
    np.minimum.at(shortest, pair, flight)
    shifts = np.zeros(clocks, np.int64)
    for _ in range(clocks + 1):
        needed = shifts.copy()
        np.maximum.at(needed, pairs % clocks, shifts[pairs // clocks] - shortest)
        if np.array_equal(needed, shifts):
            return shifts
        shifts = needed
    return None

"""From each clock's straight line to one time line on which no effect comes before its cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tracer.assemble.bending import Bend, gentlest_bend
from tracer.assemble.clocks import CHUNK, Clock
from tracer.assemble.communication import timed
from tracer.assemble.drift import doubts_of, open_rates, true_delays
from tracer.assemble.precedence import Pairs, Precedence
from tracer.consistency import LATEST
from tracer.table import Floats, Ints, joined
from tracer.trace import Trace

_MOST_PASSES = 64
_PAIRS_AT_ONCE, _PAIRS_OF_CLOCK = 1 << 13, 32
_WATCHED_TIMES = 1 << 14  # of all clocks together
_UNORDERED = "The clocks of the hosts could not be reconciled, so some messages seem to arrive before they were sent."


def aligned(trace: Trace, ranks: Sequence[int], clocks: Sequence[Clock]) -> Trace:
    """Moves the trace's times, in place, and starts them at 0. `clocks` are those of `ranks`."""
    distinct = sorted(set(clocks), key=lambda clock: clock.number)
    error: int | None = 0
    if len(distinct) > 1:
        number = np.zeros(len(trace.ranks), np.int32)
        number[list(ranks)] = [clock.number for clock in clocks]
        if (error := _reconcile(trace, distinct, number[trace.threads.rank])) is None:
            trace = replace(trace, notes=(*trace.notes, _UNORDERED))
    threads, intervals = trace.threads, trace.intervals
    if earliest := threads.start.min():
        for times in (intervals.start, intervals.end, threads.start, threads.end, trace.samples.time):
            if len(times):  # an empty column may be read-only
                np.subtract(times, earliest, out=times)
    return replace(trace, messages=timed(trace.messages, intervals), clock_error=error)


def _reconcile(trace: Trace, clocks: Sequence[Clock], clock_of_thread: Ints) -> int | None:
    """Returns the error that remains, or None if the order could not be mended."""
    precedence, doubts, count = Precedence(trace, clock_of_thread), doubts_of(clocks), len(clocks)
    at_once = _PAIRS_AT_ONCE + _PAIRS_OF_CLOCK * count
    pairs = precedence.sample(at_once)
    if doubts.is_open.any():
        rate, doubts = open_rates(doubts, precedence.flights(pairs))
        ends = _times(trace, 2)
        delay = rate[:, None] * (ends - doubts.first[:, None])
        _apply(Bend(np.repeat(np.arange(count), 2), np.tile(ends, count), delay.ravel()), trace, clock_of_thread)

    backward = precedence.backward(at_once)
    times = _times(trace, int(np.clip(_WATCHED_TIMES // count, 16, 1024)))
    least, most = true_delays(doubts, precedence.flights(joined(Pairs, [pairs, backward])), times)
    delays, slope = _Delays(count, times), 0.0
    # Each pass mends the pairs seen so far, and then looks at all.
    for _ in range(_MOST_PASSES):
        if not len(backward):
            return _widest((delays.most - least).max(axis=1), (most - delays.least).max(axis=1))
        pairs = joined(Pairs, [pairs, backward])
        if not (found := gentlest_bend(precedence.flights(pairs), slope)):
            break
        bend, slope = found
        _apply(bend, trace, clock_of_thread)
        delays.add(bend)
        backward = precedence.backward(at_once)
    return None


def _times(trace: Trace, count: int) -> Floats:
    return np.linspace(trace.threads.start.min(), trace.threads.end.max() + 1, count)


class _Delays:
    """For each clock and each stretch between some times, the least and the most that bending has delayed it."""

    def __init__(self, clocks: int, times: Floats) -> None:
        self._times = np.tile(times, (clocks, 1))
        self.least, self.most = np.zeros((2, clocks, len(times) - 1))

    def add(self, bend: Bend) -> None:
        for clock, times in enumerate(self._times):
            knots, delay = bend.of(clock)
            if len(knots):
                at_times = np.interp(times, knots, delay)
                stretch = np.searchsorted(times[1:-1], knots)
                for extreme, total in ((np.minimum, self.least), (np.maximum, self.most)):
                    found = extreme(at_times[:-1], at_times[1:])
                    extreme.at(found, stretch, delay)
                    total[clock] += found
                self.least[clock] -= 1  # for rounding
                times += at_times


def _widest(late: Floats, early: Floats) -> int:
    """The most that one clock may be late and another early, together."""
    second, first = np.argsort(early)[-2:]
    of_another = np.where(np.arange(len(early)) == first, early[second], early[first])
    return int(np.clip(np.ceil((late + of_another).max()) + 2, 1, LATEST))


def _apply(bend: Bend, trace: Trace, clock_of_thread: Ints) -> None:
    for thread, times in _times_of_threads(trace):
        knots, delay = bend.of(clock_of_thread[thread])
        for first in range(0, len(times) if delay.any() else 0, CHUNK):
            chunk = times[first : first + CHUNK]
            chunk += np.floor(np.interp(chunk, knots, delay)).astype(np.int64)


def _times_of_threads(trace: Trace) -> Iterator[tuple[int, Ints]]:
    threads, intervals, samples = trace.threads, trace.intervals, trace.samples
    bounds = np.searchsorted(intervals.thread, np.arange(len(threads) + 1, dtype=intervals.thread.dtype))
    for thread, (first, beyond) in enumerate(pairwise(bounds)):
        own, calls = slice(thread, thread + 1), slice(first, beyond)
        for times in (threads.start[own], threads.end[own], intervals.start[calls], intervals.end[calls]):
            yield thread, times
    for first, beyond in pairwise(np.flatnonzero(np.diff(samples.thread, prepend=-1, append=-1))):
        yield samples.thread[first], samples.time[first:beyond]

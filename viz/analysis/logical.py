"""Logical time: each communication gets the first step that comes after all that led to it, as Lamport had it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE, State, Trace
from viz.analysis.activity import first_intervals

MOST_EVENTS = 40_000
_SEND, _RECEIVE, _COLLECTIVE = _KINDS = range(3)  # within one call, as in MPI_Sendrecv, they come in this order
_STATES = np.array([State.SEND, State.RECEIVE, State.COLLECTIVE], np.int8)


@dataclass(frozen=True, eq=False)
class LogicalTime:
    """An event is the sends, the receives or the collectives of one call. They are in the order of the intervals."""

    intervals: Ints
    states: Ints  # SEND, RECEIVE or COLLECTIVE
    steps: Ints  # from 0
    times: Ints  # when it ended
    lateness: Ints  # nanoseconds after the first of its step to end
    messages: Ints  # those with both ends among the events
    sends: Ints  # and their events
    receives: Ints
    until: int  # where the range ends, or where it had to be cut short

    @property
    def step_count(self) -> int:
        return int(self.steps.max(initial=-1)) + 1


def logical_time(trace: Trace, start: int, end: int) -> LogicalTime:
    """Of the calls that touch the range; of too many, the earliest. What came before the range is not looked at."""
    intervals, messages, collectives = trace.intervals, trace.messages, trace.collectives
    ends = (messages.send, messages.receive, np.where(collectives.done == NONE, collectives.call, collectives.done))
    codes, until = _events(trace, ends, start, end)
    calls, kinds = np.divmod(codes, len(_KINDS))
    rows, sends = _events_of(messages.send, _SEND, codes, len(intervals))
    both, receives = _events_of(messages.receive[rows], _RECEIVE, codes, len(intervals))
    rows, sends = rows[both], sends[both]
    parts, joining = _events_of(ends[_COLLECTIVE], _COLLECTIVE, codes, len(intervals))
    # The parts of one collective are one node, which takes the number of the first.
    _, firsts, operations = np.unique(collectives.operation[parts], return_index=True, return_inverse=True)
    nodes = np.arange(len(codes))
    nodes[joining] = joining[firsts][operations]
    threads = intervals.thread[calls]
    follows = np.flatnonzero(threads[1:] == threads[:-1])
    also_receives = np.append(calls[1:] == calls[:-1], False)[: len(calls)] & (kinds == _SEND)
    times = np.where(also_receives, intervals.start[calls], intervals.end[calls])
    steps = _longest_paths(nodes[np.append(follows, sends)], nodes[np.append(follows + 1, receives)], times)[nodes]
    earliest = np.full(len(codes), trace.duration)
    np.minimum.at(earliest, steps, times)
    return LogicalTime(calls, _STATES[kinds], steps, times, times - earliest[steps], rows, sends, receives, until)


def _events(trace: Trace, ends: tuple[Ints, ...], start: int, end: int) -> tuple[Ints, int]:
    """Each as its interval times the number of kinds, plus its kind, in order; and the time that they reach to."""
    intervals = trace.intervals
    is_event = np.zeros((len(_KINDS), len(intervals) + 1), bool)
    for kind, calls in enumerate(ends):
        is_event[kind, calls] = True
    is_event = is_event[:, :-1]  # NONE marked the last
    touches = is_event.any(0) & (intervals.end >= start) & (intervals.start <= end)
    if np.count_nonzero(touches) > MOST_EVENTS:
        starts = [
            intervals.start[first + np.flatnonzero(touches[first:last])[: MOST_EVENTS + 1]]
            for first, last in pairwise(first_intervals(trace))
        ]
        end = int(np.partition(np.concatenate(starts), MOST_EVENTS)[MOST_EVENTS])
        touches &= intervals.start <= end
    calls = np.flatnonzero(touches)[: 2 * MOST_EVENTS]  # more only if most begin at one moment
    places, kinds = np.nonzero(is_event[:, calls].T)
    return calls[places] * len(_KINDS) + kinds, max(start, end)


def _events_of(calls: Ints, kind: int, codes: Ints, intervals: int) -> tuple[Ints, Ints]:
    """Which of these calls are events, and which events they are."""
    chosen = np.zeros(intervals + 1, bool)
    chosen[codes // len(_KINDS)] = True
    rows = np.flatnonzero(chosen[calls])
    return rows, np.searchsorted(codes, calls[rows].astype(np.int64) * len(_KINDS) + kind)


def _longest_paths(causes: Ints, effects: Ints, times: Ints) -> Ints:
    """To each node. A collective that does not hold its ranks can close a circle; that is broken at its earliest."""
    causes, effects = causes[causes != effects], effects[causes != effects]
    targets = effects[np.argsort(causes, kind="stable")].tolist()
    firsts = np.append(0, np.cumsum(np.bincount(causes, minlength=len(times)))).tolist()
    waiting = np.bincount(effects, minlength=len(times)).tolist()
    steps, done = [0] * len(times), [False] * len(times)
    ready = [node for node, count in enumerate(waiting) if not count]
    for earliest in np.argsort(times, kind="stable").tolist():
        while ready or not done[earliest]:
            node = ready.pop() if ready else earliest
            done[node] = True
            for target in targets[firsts[node] : firsts[node + 1]]:
                if not done[target]:
                    steps[target] = max(steps[target], steps[node] + 1)
                    waiting[target] -= 1
                    if not waiting[target]:
                        ready.append(target)
    return np.array(steps, np.int64)

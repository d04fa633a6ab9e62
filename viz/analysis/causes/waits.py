"""Wait states: the first part of a call, before the last of those that it depends on had begun."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Ints, Table, column
from tracer.trace import NONE
from viz.analysis.causes.dependencies import Dependencies
from viz.analysis.index import Index
from viz.analysis.kernels import run_kernel


@dataclass(frozen=True, eq=False)
class Waits(Table):
    """One for each call that waited, in the order of the intervals. Of several reasons the longest counts."""

    call: Ints = column(np.int32)
    cause: Ints = column(np.int32)
    kind: Ints = column(np.int8)
    thread: Ints = column(np.int32)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)  # at the latest that of its call
    since: Ints = column(np.int64)  # when its thread last heard from that of the cause


def waits_of(index: Index) -> Waits:
    trace, intervals, depends = index.trace, index.trace.intervals, index.shared(Dependencies)
    edges = depends.edges
    longest, heard = np.full((2, len(intervals)), NONE, np.int32)
    given = [intervals.thread, intervals.start, depends.head, depends.following, edges.cause, edges.operation]
    run_kernel(_longest, given, [longest, heard, np.full(len(trace.threads), NONE, np.int32)])
    _lend_to_polls(index, longest, heard)
    call = np.flatnonzero(longest != NONE).astype(np.int32)
    end = np.minimum(intervals.start[edges.cause[longest[call]]], intervals.end[call])
    is_wait = end > intervals.start[call]
    call, end = call[is_wait], end[is_wait]
    edge, heard, thread = longest[call], heard[call], intervals.thread[call]
    since = np.where(heard >= depends.first_rows[thread], intervals.end[heard], trace.threads.start[thread])
    start = intervals.start[call]
    return Waits.of(
        call=call, cause=edges.cause[edge], kind=edges.kind[edge], thread=thread, start=start, end=end, since=since
    )


def _longest(
    thread: Ints,
    start: Ints,
    head: Ints,
    following: Ints,
    cause: Ints,
    operation: Ints,
    longest: Ints,
    heard: Ints,
    last_from: Ints,
) -> None:
    last_meeting = -1
    for row in range(len(head)):
        edge = best = head[row]
        if edge < 0:
            continue
        while edge >= 0:
            if start[cause[edge]] > start[cause[best]]:
                best = edge
            edge = following[edge]
        if thread[cause[best]] != thread[row]:
            longest[row] = best
            heard[row] = max(last_from[thread[cause[best]]], last_meeting)
        edge = head[row]
        while edge >= 0:
            last_from[thread[cause[edge]]] = row
            if operation[edge] >= 0:
                last_meeting = row
            edge = following[edge]


def _lend_to_polls(index: Index, longest: Ints, heard: Ints) -> None:
    """Failed polls wait for what the next other call of their thread gets."""
    polls, thread = index.trace.polls.call, index.trace.intervals.thread
    if not len(polls):
        return
    is_other = index.shared(Dependencies).is_call.copy()
    is_other[polls] = False
    others = np.flatnonzero(is_other)
    after = np.append(others, NONE)[np.searchsorted(others, polls)]
    follows = (after != NONE) & (thread[after] == thread[polls])
    longest[polls[follows]], heard[polls[follows]] = longest[after[follows]], heard[after[follows]]

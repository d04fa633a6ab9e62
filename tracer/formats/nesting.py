"""From entries and exits to spans, and from spans to intervals that nest."""

import numpy as np
from numpy.typing import NDArray

from tracer.brackets import brackets
from tracer.formats.recording import UNKNOWN, Spans
from tracer.table import Ints
from tracer.trace import NONE

LEAVE, INSIDE = -2, -3  # in place of a region
DEEPEST = 10_000


class TooDeep(Exception):
    pass


def grouped(keys: Ints) -> Ints:
    """The stable order of small whole numbers from 0. numpy sorts those of 16 bits in linear time."""
    return np.argsort(keys.astype(np.uint16) if keys.max(initial=0) < 1 << 16 else keys, kind="stable")


def paired(thread: Ints, time: Ints, region: Ints) -> tuple[Spans, Ints]:
    """The spans of events that enter a region, LEAVE the innermost one, or happen INSIDE it.

    Also, for each event, the span that it enters, leaves or lies in, or NONE. Each thread's events are in their order.
    An exit with nothing to leave is passed over.
    """
    order = grouped(thread)
    thread, time, region = thread[order], time[order], region[order]
    step = (region >= 0).astype(np.int8) - (region == LEAVE)
    depth = _open_after(thread, step)
    if depth.max(initial=0) > DEEPEST:
        raise TooDeep
    before = np.append(np.int32(0), depth)[:-1]
    before[1:][thread[1:] != thread[:-1]] = 0
    entries = np.flatnonzero(step > 0)
    # An event belongs to the last entry on its level.
    level = np.maximum(depth, before)
    by_level = grouped(level)
    within = np.full(len(step), NONE, np.int32)
    within[entries] = np.arange(len(entries))
    within[by_level] = within[by_level[np.maximum.accumulate(np.arange(len(step)) * (step[by_level] > 0))]]
    within[level == 0] = NONE
    end, exits = np.full(len(entries), UNKNOWN), np.flatnonzero(depth < before)
    end[within[exits]] = time[exits]
    spans = Spans.of(
        thread=thread[entries], start=time[entries], end=end, region=region[entries], depth=depth[entries] - 1
    )
    found = np.empty_like(within)
    found[order] = within
    return spans, found


def _open_after(thread: Ints, step: Ints) -> Ints:
    """The running sum of each thread's steps, which never falls below 0."""
    total = np.cumsum(step, dtype=np.int64)
    # Each thread lies so far below the last that one running minimum serves all.
    firsts = np.flatnonzero(np.diff(thread, prepend=-1))
    counts = np.diff(firsts, append=len(step))
    floor = np.repeat(np.arange(len(firsts)) * -(2 * len(step) + 1), counts)
    total += floor - np.repeat(total[firsts] - step[firsts], counts)
    return np.asarray(total - np.minimum(np.minimum.accumulate(total), floor)).astype(np.int32)


def parents_of(depth: Ints) -> Ints:
    """Of rows in the order in which they are entered."""
    found, above = np.full(len(depth), NONE, np.int32), None
    for level in np.split(grouped(depth), np.cumsum(np.bincount(depth))[:-1]):
        if above is not None:
            found[level] = above[np.searchsorted(above, level) - 1]
        above = level
    return found


def edges_of(start: Ints, end: Ints, depth: Ints) -> tuple[Ints, Ints, Ints]:
    """For each entry and exit in turn: its time, its row, and the innermost row after it."""
    enters, innermost = brackets(depth)
    rows = np.where(enters, innermost, np.roll(innermost, 1))
    return np.where(enters, start[rows], end[rows]), rows, innermost


def nested(start: Ints, end: Ints) -> tuple[Ints, Ints, Ints]:
    """The order in which these are entered, and in that order their ends, cut where they overlap, and their depths.

    All lie on one axis. One of no length goes before those that start with it.
    """
    order = np.lexsort((np.where(end > start, -end, UNKNOWN), start))
    start, end = start[order], end[order]
    depth = _depths(start, end)
    if depth.max(initial=0) > DEEPEST:
        raise TooDeep
    parents = parents_of(depth)
    if ((parents != NONE) & (end > end[parents])).any():
        _cut_overlaps(start.data, end.data)
        depth = _depths(start, end)
    return order, end, depth


def _depths(start: Ints, end: Ints) -> Ints:
    lasts: NDArray[np.bool_] = end > start
    return np.asarray(np.cumsum(lasts) - lasts - np.searchsorted(np.sort(end[lasts], kind="stable"), start, "right"))


def _cut_overlaps(start: memoryview, end: memoryview) -> None:
    around: list[int] = []
    for row in range(len(start)):
        while around and around[-1] <= start[row]:
            around.pop()
        if around and end[row] > around[-1]:
            end[row] = around[-1]
        around.append(end[row])

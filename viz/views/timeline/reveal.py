"""Where the selection is, so that the timeline can scroll to it."""

from typing import NamedTuple

import numpy as np

from viz.analysis.activity import Spans
from viz.analysis.index import Index
from viz.views.focus import Focus
from viz.views.timeline.layout import Layout
from viz.views.timeline.words import call_of_message


class Place(NamedTuple):
    thread: int
    start: int
    end: int


def place_of_selection(index: Index, selected: Spans | None, layout: Layout) -> Place | None:
    """Of many events, one in the range if there is any, else the next. None if one is in sight already."""
    trace, focus, key = index.trace, layout.focus, index.activity.key
    intervals, messages = trace.intervals, trace.messages
    if (row := focus.message) is not None and row < len(messages):
        times = sorted([int(messages.send_time[row]), int(messages.receive_time[row])])
        return Place(int(intervals.thread[call_of_message(trace, row)]), *times)
    if (row := focus.interval) is not None and row < len(intervals):
        return Place(int(intervals.thread[row]), int(intervals.start[row]), int(intervals.end[row]))
    if focus.rank is not None and focus.rank < len(trace.ranks):
        return Place(int(np.searchsorted(trace.threads.rank, focus.rank)), focus.start, focus.end)
    if not selected:
        return None
    threads = layout.order.threads
    within = threads[selected.between(key(threads[:, None], np.array([focus.start, focus.end])))[:, 0] > 0]
    if len(within):
        return None if layout.shows(within).any() else Place(int(within[0]), focus.start, focus.end)
    # Each thread's next one, or failing that its first, or some other thread's.
    found = np.searchsorted(selected.starts, key(threads[:, None], np.array([focus.start, 0]))).ravel()
    found = np.minimum(found, len(selected.starts) - 1)
    owners, starts = np.divmod(selected.starts[found], key(1, 0))
    best = np.lexsort((starts, starts < focus.start))[0]
    length = selected.totals[found[best] + 1] - selected.totals[found[best]]
    return Place(int(owners[best]), int(starts[best]), int(starts[best] + length))


def revealing(focus: Focus, place: Place, duration: int) -> Focus:
    """The range moves only if the place lies outside it, and grows only if it would not fit."""
    if place.start <= focus.end and place.end >= focus.start:
        return focus
    middle, half = (place.start + place.end) / 2, max(focus.span / 2, (place.end - place.start) * 0.6)
    return focus.showing(middle - half, middle + half, duration)

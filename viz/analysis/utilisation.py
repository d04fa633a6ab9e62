"""How many ranks are in each state, over time and for each rank. A rank is in the state of its main thread."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE, State
from viz.analysis.activity import main_threads
from viz.analysis.index import Index
from viz.analysis.ranges import even_edges, mean_open
from viz.analysis.selection import Selection, recursive

_MOST_BINS, _LEAST_BINS = 1000, 250
_SEARCHES = 1 << 19  # for each state: many ranks get fewer bins
_PROBES = 2048


@dataclass(frozen=True, eq=False)
class Utilisation:
    edges: Ints
    states: dict[State, Floats]  # the mean number in each bin, for the states that the run has
    selected: Floats | None  # the mean number in the selected code
    own: dict[State, Floats]  # the shares of the selected rank


def utilisation(index: Index, start: int, end: int, threads: Ints, selection: Selection) -> Utilisation:
    trace, activity = index.trace, index.activity
    edges = even_edges(start, end, max(_LEAST_BINS, min(_MOST_BINS, _SEARCHES // max(1, len(threads)))))
    keys = activity.key(threads[:, None], edges)
    mine = np.flatnonzero(trace.threads.rank[threads] == (NONE if selection.rank is None else selection.rank))
    states, own, selected = {}, {}, None
    for state, spans in activity.spans.items():
        times = spans.between(keys)
        states[state] = times.sum(axis=0) / np.diff(edges)
        if len(mine):
            own[state] = times[mine].mean(axis=0) / np.diff(edges)
    if selection.is_code:
        intervals = trace.intervals
        rows = selection.intervals(trace) & (intervals.start < end) & (intervals.end > start)
        rows &= ~index.shared(recursive) & np.isin(np.arange(len(trace.threads)), threads)[intervals.thread]
        selected = mean_open(intervals.start[rows], intervals.end[rows], edges)
    return Utilisation(edges, states, selected, own)


def state_times(index: Index, start: int, end: int, all_threads: bool = False) -> Floats:
    """Nanoseconds in the range, by rank and state."""
    trace, activity = index.trace, index.activity
    threads = np.arange(len(trace.threads)) if all_threads else main_threads(trace)
    times = np.zeros((len(trace.ranks), len(State)))
    keys = activity.key(threads[:, None], np.array([start, end]))
    for state, spans in activity.spans.items():
        times[:, state] = np.bincount(trace.threads.rank[threads], spans.between(keys)[:, 0], len(trace.ranks))
    return times


def typical_interval(index: Index, threads: Ints, start: int, end: int, state: State) -> int | None:
    """An interval of the region that most of this state's time is in, going by a sample of moments."""
    activity = index.activity
    threads = threads[:: -(-len(threads) // _PROBES)]
    moments = np.linspace(start, max(start, end - 1), _PROBES // len(threads)).astype(np.int64)
    segments = activity.segment_at(activity.key(threads[:, None], moments).ravel())
    rows = activity.owners[segments[activity.states[segments] == state]]
    rows = rows[rows != NONE]
    if not len(rows):
        return None
    regions = index.trace.intervals.region[rows]
    return int(rows[np.argmax(regions == np.bincount(regions).argmax())])

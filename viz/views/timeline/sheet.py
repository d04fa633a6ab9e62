"""The timeline's numbers: the intervals that touch a range."""

from collections.abc import Iterator, Sequence

import numpy as np

from tracer.trace import State, Trace
from viz.views.focus import Focus
from viz.views.palette import STATE_NAMES
from viz.views.view import Cell, Sheet

_COLUMNS = ("rank", "thread", "start (s)", "duration (s)", "name", "state", "depth", "step", "file", "line")
_AT_ONCE = 1 << 16


def interval_sheet(trace: Trace, focus: Focus) -> Sheet:
    return Sheet(_COLUMNS, _rows(trace, focus))


def _rows(trace: Trace, focus: Focus) -> Iterator[Sequence[Cell]]:
    intervals, regions, ranks = trace.intervals, trace.regions, trace.threads.rank
    numbers = np.arange(len(ranks)) - np.searchsorted(ranks, ranks)
    states = np.array([STATE_NAMES[state] for state in State], object)[regions.state]
    shown = ~np.isin(regions.state, list(focus.hidden))
    # NONE picks the last.
    steps, files, lines = (
        np.array([*values.tolist(), None]) for values in (regions.name, trace.sites.file, trace.sites.line)
    )
    for first in range(0, len(intervals), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        touch = (intervals.start[part] <= focus.end) & (intervals.end[part] >= focus.start)
        rows = first + np.flatnonzero(touch & shown[intervals.region[part]])
        thread, start, region, site = (getattr(intervals, name)[rows] for name in ("thread", "start", "region", "site"))
        columns = [ranks[thread], numbers[thread], start / 1e9, (intervals.end[rows] - start) / 1e9]
        columns += [regions.name[region], states[region], intervals.depth[rows], steps[intervals.step[rows]]]
        yield from zip(*(column.tolist() for column in [*columns, files[site], lines[site]]), strict=True)

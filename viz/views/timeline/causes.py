"""What the diagnosis adds to the timeline: the calls and transfers that are wrong, and the critical path."""

import numpy as np

from viz.analysis.causes.critical_path import CriticalPath
from viz.analysis.diagnosis import errors_of
from viz.analysis.index import Index
from viz.views.focus import Focus
from viz.views.palette import PATH_COLOUR
from viz.views.scene import Box, Rect, Shape
from viz.views.timeline.highlights import Highlights, outline
from viz.views.timeline.legend import Entry
from viz.views.timeline.signs import ALARM

PATH = "path"  # the option
_MOST_STRETCHES = 160


def wrong_events(index: Index) -> Highlights | None:
    """A deadlock's calls are marked already, as never returned."""
    if not (errors := [found for found in index.shared(errors_of) if found.finding.kind != "deadlock"]):
        return None
    return Highlights(np.concatenate([e.intervals for e in errors]), np.concatenate([e.messages for e in errors]))


def path_in_sight(path: CriticalPath, focus: Focus) -> Highlights:
    """Of more stretches than can be told apart, those at even moments stand for the rest."""
    first, last = np.searchsorted(path.end, [focus.start, focus.end]).clip(0, len(path.end) - 1)
    rows = np.arange(first, last + 1) if last - first < _MOST_STRETCHES else None
    if rows is None:
        moments = np.linspace(focus.start, focus.end, _MOST_STRETCHES).astype(np.int64)
        rows = np.unique(np.searchsorted(path.end, moments).clip(first, last))
    ends = np.append(path.start[rows[1:]], path.end[last])
    points = np.column_stack([path.thread[rows], path.start[rows], path.thread[rows], ends])
    return Highlights(path=points, colour=PATH_COLOUR)


def legend_entries(index: Index, shows_path: bool) -> list[Entry]:
    def line(x: float, y: float) -> list[Shape]:
        return [Box(Rect(round(x) - 6, round(y) - 1, 12, 3), PATH_COLOUR)]

    def frame(x: float, y: float) -> list[Shape]:
        return outline(Rect(round(x) - 5, round(y) - 5, 11, 11), 2, ALARM)

    entries = [Entry("Critical path", line, PATH, shows_path)]
    return [*entries, Entry("Error", frame)] if index.shared(wrong_events) else entries

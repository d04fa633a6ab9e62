"""A collective as one operation: a line that ties its ranks at the moment when the last of them came."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import State
from viz.analysis.index import Index
from viz.analysis.timeline.operations import Operations
from viz.views.palette import STATE_COLOURS, Theme, mix
from viz.views.scene import Lines, Polygons, Shape
from viz.views.timeline import strokes
from viz.views.timeline.layout import Layout

_CELL = 4  # pixels; of a thread's collectives in one, the first is looked at
_ROOM = 10  # pixels that a tie needs on either side, unless there are few
_FEW = 16
_KNOT = "#4a1535"  # it lies on a bar, in any theme
_MOST_KNOTS = 1200


@dataclass(frozen=True, eq=False)
class Ties:
    lines: Floats
    operations: Ints  # of each line
    knots: Floats
    roots: Floats
    thinned: bool

    def shapes(self, theme: Theme, layout: Layout) -> list[Shape]:
        radius, colour = min(3.5, layout.row_height / 5), tie_colour(theme)
        knots: Shape = Polygons(strokes.diamonds(self.knots, radius), _KNOT)
        if radius < 3.5:  # there are many, and too small for their shape to matter
            knots = Lines(self.knots[:, None] + np.array([(-2.5, 0), (2.5, 0)]), _KNOT)
        return [
            Lines(self.lines, colour, 0.9),
            knots,
            Polygons(strokes.diamonds(self.roots, radius * 1.8), _KNOT),
            Polygons(strokes.diamonds(self.roots, radius * 0.8), "#ffffff"),
        ]


def tie_colour(theme: Theme) -> str:
    return mix(STATE_COLOURS[State.COLLECTIVE], theme.ink, 0.6)


def find_ties(index: Index, layout: Layout) -> Ties:
    operations, trace = index.shared(Operations), index.trace
    collectives, intervals = trace.collectives, trace.intervals
    found, thinned = _with_room(index, layout)
    parts = np.concatenate([np.zeros(0, np.int32), *map(operations.parts, found)])
    numbers, threads = collectives.operation[parts], intervals.thread[collectives.call[parts]]
    xs, ys = np.rint(layout.x(operations.meetings[numbers])) + 0.5, layout.y(threads) - layout.bar_height * 0.3
    firsts = np.flatnonzero(np.diff(numbers, prepend=-1))
    spines = np.stack([xs[firsts], np.minimum.reduceat(ys, firsts), xs[firsts], np.maximum.reduceat(ys, firsts)], 1)
    shown = layout.shows(threads)
    parts, knots = parts[shown], np.stack([xs, ys], 1)[shown]
    # A rank that had left by then, as the root of a broadcast may, is tied from its call.
    left = np.column_stack([layout.x(intervals.end[operations.calls[parts]]), knots[:, 1]])
    early = left[:, 0] < knots[:, 0] - 2
    lines = np.concatenate([spines.reshape(-1, 2, 2), np.stack([left, knots], 1)[early]])
    lines, touches, _ = strokes.cut(lines, layout.area)
    knots[early] = left[early]
    inside, is_root = knots[:, 0] >= layout.area.left, collectives.root[parts] == trace.threads.rank[threads[shown]]
    owners = np.concatenate([numbers[firsts], numbers[shown][early]])
    return Ties(lines[touches], owners[touches], knots[inside & ~is_root], knots[inside & is_root], thinned)


def _with_room(index: Index, layout: Layout) -> tuple[Ints, bool]:
    """The operations to draw, and whether any in sight are left out. In a crowd, ties would only hide the bars."""
    operations, numbers = index.shared(Operations), index.trace.collectives.operation
    events = operations.by_meeting
    places, counts = events.first_between(
        index.activity.key(layout.threads[:, None], layout.times(layout.area.width / _CELL))
    )
    of_place = numbers[events.rows[places]]
    found = np.unique(of_place)
    if len(found) > _FEW:
        near = np.diff(events.keys[places]) < _ROOM * layout.focus.span / layout.area.width
        found = np.setdiff1d(found, of_place[(counts > 1) | np.append(near, False) | np.append(False, near)])
    found = found[:: np.isin(of_place, found).sum() // _MOST_KNOTS + 1]
    return found, bool(np.isin(of_place, found).sum() < counts.sum())

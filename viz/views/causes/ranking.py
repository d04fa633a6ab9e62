"""A table of places or ranks by their time, each with a bar."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tracer.table import Floats
from tracer.trace import NONE
from viz.analysis.causes.places import Places
from viz.analysis.index import Index
from viz.views.charts.chart import rank_name, selecting_code, selecting_rank
from viz.views.charts.marks import draw_bar
from viz.views.charts.sketch import Sketch
from viz.views.charts.table import Column, Table, draw_table
from viz.views.charts.units import NANOSECONDS, format_share
from viz.views.focus import Focus
from viz.views.scene import Rect
from viz.views.view import Picture, Sheet, Spot


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    parts: Floats  # nanoseconds
    example: int = NONE  # an interval of its place
    rank: int = NONE

    @property
    def time(self) -> float:
        return float(self.parts.sum())


@dataclass(frozen=True, eq=False)
class Ranking:
    by: str
    parts: Sequence[tuple[str, str]]  # name and colour
    rows: list[Row]  # the greatest first
    whole: float

    def draw(self, index: Index, sketch: Sketch, focus: Focus, first_row: int, of_what: str) -> Picture:
        rows, longest = self.rows, self.rows[0].time

        def paint(row: int, rect: Rect) -> None:
            draw_bar(sketch, rect, zip(rows[row].parts / longest, (colour for _, colour in self.parts), strict=True))

        def spot(row: int) -> Spot:
            times = zip(self.parts, rows[row].parts, strict=True)
            lines = [f"{name}: {NANOSECONDS.words(time)}" for (name, _), time in times if time]
            return Spot([rows[row].name, *lines], _selecting(index, rows[row], focus))

        def is_selected(row: int) -> bool:
            return focus != focus.unselected() == _selecting(index, rows[row], focus)

        columns = [
            Column(self.by.capitalize(), lambda row: rows[row].name, numeric=False, need=3),
            Column("Share", lambda row: format_share(rows[row].time / self.whole), need=2, meaning=of_what),
            Column("", paint=paint),
            Column("Time", lambda row: NANOSECONDS.words(rows[row].time), need=1),
        ]
        return sketch.picture(rows=draw_table(sketch, Table(columns, len(rows), spot, is_selected), first_row))

    def sheet(self) -> Sheet:
        return Sheet(
            [self.by, "time (s)", "share", *(f"{name.lower()} (s)" for name, _ in self.parts)],
            [[row.name, row.time / 1e9, row.time / self.whole, *(row.parts / 1e9).tolist()] for row in self.rows],
        )


def place_rows(index: Index, times: Floats) -> list[Row]:
    """`times` has a row of parts for each place. Places that read alike are one."""
    places, rows = index.shared(Places), dict[str, Row]()
    for place in np.flatnonzero(times.sum(axis=1) > 0).tolist():
        words = places.spot(place).words
        title = words if words.startswith("bsp_") else words[0].upper() + words[1:]
        row = rows.setdefault(words, Row(title, times[place] * 0, places.example(place)))
        rows[words] = replace(row, parts=row.parts + times[place])
    return sorted(rows.values(), key=lambda row: -row.time)


def rank_rows(index: Index, times: Floats) -> list[Row]:
    ranks = np.flatnonzero(times.sum(axis=1) > 0).tolist()
    return sorted((Row(rank_name(index.trace, r), times[r], rank=r) for r in ranks), key=lambda row: -row.time)


def _selecting(index: Index, row: Row, focus: Focus) -> Focus | None:
    """A second click lets it go."""
    if row.example == NONE:
        return None if row.rank == NONE else selecting_rank(focus, row.rank)
    intervals, step = index.trace.intervals, int(index.trace.intervals.step[row.example])
    if step != NONE:
        return selecting_code(index.trace, focus, step)
    return selecting_code(index.trace, focus, int(intervals.region[row.example]), int(intervals.site[row.example]))

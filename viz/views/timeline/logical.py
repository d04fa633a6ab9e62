"""The logical-time view: the communication of all ranks, lined up step by step."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from groundwork.words import counted, format_seconds
from tracer.table import Floats, Ints
from tracer.trace import NONE, State
from viz.analysis.logical import LogicalTime, logical_time
from viz.views import chrome
from viz.views.chrome import MARGIN
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES, Theme, mix
from viz.views.ruler import describe_range, ticks
from viz.views.scene import Box, Lines, Polygons, Raster, Rect, Shape, Surface, Text
from viz.views.timeline import legend, strokes
from viz.views.timeline.highlights import outline
from viz.views.timeline.layout import Layout
from viz.views.timeline.names import draw_names, names_width
from viz.views.timeline.rows import Rows
from viz.views.timeline.spots import holds, interval_spot, legend_spot, message_spot
from viz.views.view import Options, Picture, Sheet, Spot, View

_NARROWEST_STEP = 28  # pixels, unless all are asked for
_WIDEST_STEP = 90
_THINNEST_ROW, _TALLEST_ROW = 12, 88
_MOST_ARROWS = 1500
_SHADES = 32
_LATE = ("#fbe8a6", "#ef8a34", "#8f1239")  # from on time to latest; it darkens steadily, so needs no colour vision
_LATE_IN_DARK = ("#454c5a", "#b5582a", "#ffb454")


@dataclass(frozen=True, eq=False)
class Steps:
    logical: LogicalTime
    order: Rows
    options: Options
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class _Grid:
    layout: Layout  # its times are steps
    events: Ints  # by row and column; where steps share a column, the latest event
    lines: Floats
    messages: Ints  # of each line


class LogicalView(View[Steps]):
    name, title, group = "logical", "Logical time", "Messages"
    purpose = "What is the pattern of communication, and who is late in it?"
    choices = {"colour": ("state", "lateness"), "steps": ("first", "all")}  # noqa: RUF012

    def measure(self, focus: Focus, options: Options) -> Steps:
        logical = logical_time(self.trace, focus.start, focus.end)
        return Steps(logical, Rows(self.trace, "rank"), self.defaults() | dict(options), focus.start, focus.end)

    def sheet(self, figures: Steps) -> Sheet:
        logical, intervals = figures.logical, self.trace.intervals
        columns = (
            self.trace.threads.rank[intervals.thread[logical.intervals]].tolist(),
            (logical.steps + 1).tolist(),
            [STATE_NAMES[State(state)] for state in logical.states],
            self.trace.regions.name[intervals.region[logical.intervals]].tolist(),
            (logical.times / 1e9).tolist(),
            (logical.lateness / 1e9).tolist(),
        )
        return Sheet(
            ("rank", "logical step", "kind", "call", "time (s)", "lateness (s)"), list(zip(*columns, strict=True))
        )

    def draw(self, figures: Steps, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        logical, theme = figures.logical, surface.theme
        if not logical.step_count:
            where = "This run has" if figures.end - figures.start >= self.trace.duration else "This range has"
            return Picture(chrome.draw_hint(f"{where} no messages or collectives to line up.", surface))
        left = names_width(figures.order, surface)
        width = max(1, surface.width - left - 2 * MARGIN)
        count = logical.step_count
        if figures.options["steps"] == "first":
            count = max(1, min(count, width // _NARROWEST_STEP))
        latest = int(logical.lateness[logical.steps < count].max())
        by_lateness = figures.options["colour"] == "lateness"
        states = [State(state) for state in np.unique(logical.states)]
        entries = (
            _scale(latest, theme) if by_lateness else [legend.state_entry(s, s not in focus.hidden) for s in states]
        )
        placed = legend.place_entries(entries, surface, 4)
        top, total = round(placed[-1][0].bottom) + 3, len(figures.order)
        room = int(surface.height - top - chrome.ruler_height(surface) - surface.line_height - 2)
        row_height = max(_THINNEST_ROW, min(_TALLEST_ROW, room // total))
        shown = max(1, min(total, room // row_height))
        rows = range(first := max(0, min(first_row, total - shown)), first + shown)
        area = Rect(left, top, min(width, count * _WIDEST_STEP), shown * row_height)
        grid = self._grid(logical, Layout(area, replace(focus, start=0, end=count), figures.order, rows, row_height))
        shapes = legend.draw_entries(placed, surface) + draw_names(self.trace, grid.layout, surface)
        shapes += _axis(grid.layout, _caption(figures, count), surface)
        shapes.append(_cells(grid, self._colours(logical, focus, theme, latest if by_lateness else None), surface))
        size = min(6, max(3.5, row_height / 3))
        shapes += [Lines(grid.lines, theme.ink, 0.6), Polygons(strokes.heads(grid.lines, size), theme.ink, 0.8)]
        shapes += self._selection(logical, grid, focus, theme)
        return Picture(shapes, partial(self._spot_at, logical, grid, placed, focus), rows=(shown, total))

    def _grid(self, logical: LogicalTime, layout: Layout) -> _Grid:
        count, threads = layout.focus.span, self.trace.intervals.thread[logical.intervals]
        columns = min(count, int(layout.area.width))
        seen = layout.shows(threads) & (logical.steps < count)
        events, shown = np.full((len(layout.rows), columns), NONE), np.flatnonzero(seen)
        shown = shown[np.argsort(logical.lateness[shown], kind="stable")]
        events[layout.row(threads[shown]), logical.steps[shown] * columns // count] = shown
        drawn = np.flatnonzero(
            (seen[logical.sends] | seen[logical.receives]) & (logical.steps[logical.receives] < count)
        )
        if layout.area.width / count < _NARROWEST_STEP / 3:
            drawn = drawn[:0]
        drawn = drawn[:: len(drawn) // _MOST_ARROWS + 1]
        ends = np.stack([logical.sends[drawn], logical.receives[drawn]], 1)
        lines, _, _ = strokes.cut(
            np.stack([layout.x(logical.steps[ends] + 0.5), layout.y(threads[ends])], 2), layout.area
        )
        return _Grid(layout, events, lines, logical.messages[drawn])

    def _colours(self, logical: LogicalTime, focus: Focus, theme: Theme, latest: int | None) -> Ints:
        """Of each event, as RGBA in one number; and last of no event."""
        intervals, calls = self.trace.intervals, logical.intervals
        if latest is None:
            full, codes = [STATE_COLOURS[state] for state in State], logical.states.astype(np.int64)
        else:
            full = [_shade(number / (_SHADES - 1), theme) for number in range(_SHADES)]
            codes = np.rint(np.minimum(logical.lateness / max(1, latest), 1) * (_SHADES - 1)).astype(np.int64)
        fits = np.ones(len(calls), bool)
        if focus.step_id is not None:
            fits &= np.append(np.isin(self.trace.regions.step_id, focus.step_ids), False)[intervals.step[calls]]
        for wanted, column in ((focus.region, intervals.region), (focus.site, intervals.site)):
            fits &= True if wanted is None else column[calls] == wanted
        codes += len(full) * (~fits & fits.any())
        codes[np.isin(logical.states, list(focus.hidden))] = 2 * len(full)
        table = [*full, *(mix(theme.paper, colour, 0.35) for colour in full), theme.tint(0.07)]
        packed = np.frombuffer(bytes.fromhex("".join(f"{colour[1:]}ff" for colour in table) + "00000000"), np.int32)
        return np.asarray(packed[np.append(codes, NONE)])

    def _selection(self, logical: LogicalTime, grid: _Grid, focus: Focus, theme: Theme) -> list[Shape]:
        layout, line = grid.layout, grid.lines[grid.messages == focus.message]
        shapes: list[Shape] = [
            Polygons(strokes.bands(line, 2.4, 9), theme.ink),
            Polygons(strokes.heads(line, 11), theme.ink),
        ]
        for event in np.flatnonzero((logical.intervals == focus.interval) & (logical.steps < layout.focus.end)):
            if layout.shows(thread := int(self.trace.intervals.thread[logical.intervals[event]])):
                left, right = layout.x(logical.steps[event] + np.arange(2))
                around = Rect(
                    left - 1, float(layout.top(thread)) + layout.gap - 2, right - left + 2, layout.bar_height + 4
                )
                shapes += outline(around, 2, theme.ink)
        return shapes

    def _spot_at(
        self,
        logical: LogicalTime,
        grid: _Grid,
        placed: list[tuple[Rect, legend.Entry]],
        focus: Focus,
        x: float,
        y: float,
    ) -> Spot | None:
        area = grid.layout.area
        if not holds(area, x, y):
            return next((legend_spot(entry, focus) for rect, entry in placed if holds(rect, x, y)), None)
        row, column = (y - area.top) / grid.layout.row_height, (x - area.left) / area.width * grid.events.shape[1]
        if (event := grid.events[int(row), int(column)]) != NONE and abs(row % 1 - 0.5) < 0.36:
            spot = interval_spot(self.trace, focus, int(logical.intervals[event]))
            late = (
                f"{format_seconds(logical.lateness[event] / 1e9)} after the first"
                if logical.lateness[event]
                else "first"
            )
            return replace(
                spot, lines=[spot.lines[0], f"Logical step {logical.steps[event] + 1}: ended {late}", *spot.lines[1:]]
            )
        found = strokes.nearest(grid.lines, x, y)
        return None if found is None else message_spot(self.trace, focus, int(grid.messages[found]))


def _cells(grid: _Grid, colours: Ints, surface: Surface) -> Raster:
    layout, columns = grid.layout, grid.events.shape[1]
    width, height = round(layout.area.width * surface.density), round(layout.row_height * surface.density)
    column = np.arange(width) * columns // width
    line = colours[grid.events][:, column]
    if layout.area.width / columns >= 5:
        line[:, np.arange(width) - column * width / columns < surface.density] = 0
    gap = round(layout.gap * surface.density)
    pixels = np.zeros((len(line), height, width), np.int32)
    pixels[:, gap : height - gap] = line[:, None]
    return Raster(layout.area, pixels.view(np.uint8).reshape(-1, width, 4))


def _shade(share: float, theme: Theme) -> str:
    first, middle, last = _LATE if theme.paper > theme.ink else _LATE_IN_DARK
    return mix(first, middle, 2 * share) if share < 0.5 else mix(middle, last, 2 * share - 1)


def _scale(latest: int, theme: Theme) -> list[legend.Entry]:
    def swatch(share: float, x: float, y: float) -> list[Shape]:
        return [
            Box(
                Rect(round(x - chrome.SWATCH / 2), round(y - chrome.SWATCH / 2), chrome.SWATCH, chrome.SWATCH),
                _shade(share, theme),
            )
        ]

    entries = [legend.Entry("First of its step to end", partial(swatch, 0))]
    later = [(f"{format_seconds(latest * share / 1e9)} later", share) for share in (0.25, 0.5, 1) if latest]
    return entries + [legend.Entry(words, partial(swatch, share)) for words, share in later]


def _caption(figures: Steps, count: int) -> str:
    logical = figures.logical
    cut_short = logical.until < figures.end
    steps = counted(logical.step_count, "step") + " or more" * cut_short
    if count < logical.step_count:
        return f"Logical step (the first {count:,} of {steps})"
    return f"Logical step (only {describe_range(figures.start, logical.until)})" if cut_short else "Logical step"


def _axis(layout: Layout, caption: str, surface: Surface) -> list[Shape]:
    area, theme, count = layout.area, surface.theme, layout.focus.span
    shapes: list[Shape] = [
        Box(Rect(area.left, math.floor(y), area.width, 1), theme.tint(0.14)) for y in layout.y(layout.threads)
    ]
    shapes.append(Box(Rect(area.left, area.bottom + 1, area.width, 1), theme.tint(0.45)))
    y = area.bottom + 7 + surface.line_height / 2
    for step, _ in ticks(0, count, int(area.width / 60)):
        if step:
            x = float(layout.x(step - 0.5))
            shapes.append(Box(Rect(round(x), area.bottom + 1, 1, 5), theme.tint(0.45)))
            shapes.append(
                Text(
                    min(x, surface.width - surface.text_width(f"{step:,}") / 2),
                    y,
                    f"{step:,}",
                    theme.tint(0.8),
                    "middle",
                )
            )
    caption = surface.fitted(caption, surface.width - 2 * MARGIN)
    middle = min(area.left + area.width / 2, surface.width - MARGIN - surface.text_width(caption) / 2)
    return [*shapes, Text(middle, y + surface.line_height + 2, caption, theme.tint(0.8), "middle")]

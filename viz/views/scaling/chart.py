"""Curves over the number of ranks, with error bars."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from groundwork.words import counted
from tracer.table import Floats
from viz.analysis.scaling.curves import Size, Spread
from viz.analysis.scaling.words import crowding
from viz.views.charts.axes import Plot, Scale, draw_plot, linear_scale, log_scale
from viz.views.charts.sketch import Sketch
from viz.views.charts.units import Unit
from viz.views.scene import Lines, Polygons, Rect
from viz.views.view import Spot

_COLOURS = ("#1f83c9", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8250df")
_MARKS = ((16, 0.0, 4.5), (4, 0.5, 5.5), (3, 0.0, 6.5), (4, 0.0, 6.0), (3, 0.5, 6.5))  # corners, turn, radius
_SAMPLES, _INSET, _KEY = 96, 16, 26
_WIDE_RANGE = 12  # from which sizes are spaced by their logarithm

Function = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Curve:
    name: str
    points: Sequence[tuple[Size, Spread]]
    fit: Function | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    unit: Unit
    curves: Sequence[Curve]
    captions: Sequence[str] = ()
    ideal: Function | None = None
    fit_name: str = ""
    axes: str = "auto"
    verdict: str = ""
    counts_cores: bool = True  # along its axis, or else ranks

    @property
    def threads(self) -> set[int]:
        return {size.threads for curve in self.curves for size, _ in curve.points}

    def place(self, size: Size) -> int:
        return size.cores if self.counts_cores else size.ranks


def draw_chart(sketch: Sketch, chart: Chart) -> None:
    if chart.verdict:
        sketch.caption(chart.verdict, sketch.ink)
    if chart.captions:
        sketch.caption(" ".join(chart.captions))
    _draw_legend(sketch, chart)
    sizes = sorted({chart.place(size) for curve in chart.curves for size, _ in curve.points})
    logarithmic = chart.axes == "log" or (chart.axes == "auto" and sizes[-1] >= _WIDE_RANGE * sizes[0])
    between = np.geomspace(sizes[0], sizes[-1], _SAMPLES) if logarithmic else np.linspace(sizes[0], sizes[-1], _SAMPLES)
    plot = draw_plot(sketch, sketch.rest, chart.title, _scale(chart, between, logarithmic, sketch.rest.height), below=2)
    across = Scale(sizes[0] / 1.0001, sizes[-1] * 1.0001, (), logarithmic)

    def x(ranks: Sequence[int] | Floats) -> Floats:
        return plot.area.left + _INSET + across.share(ranks) * (plot.area.width - 2 * _INSET)

    def dashed(function: Function, colour: str) -> None:
        values = function(between)
        inside = (values >= plot.scale.low) & (values <= plot.scale.high)
        dashes = np.column_stack([x(between), plot.y(values)]).reshape(-1, 2, 2)
        sketch.shapes.append(Lines(dashes[inside.reshape(-1, 2).all(axis=1)], colour))

    of_threads = chart.counts_cores and chart.threads != {1}
    _draw_sizes(sketch, plot.area, sizes, x(sizes), "Ranks \N{MULTIPLICATION SIGN} threads" if of_threads else "Ranks")
    if chart.ideal:
        dashed(chart.ideal, sketch.muted)
    for number, curve in enumerate(chart.curves):
        if curve.fit:
            dashed(curve.fit, _colour(number))
        _draw_curve(sketch, plot, chart, number, x([chart.place(size) for size, _ in curve.points]))


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _scale(chart: Chart, between: Floats, logarithmic: bool, pixels: float) -> Scale:
    values = [value for curve in chart.curves for _, spread in curve.points for value in spread]
    low, high = min(values), max(values)
    if chart.ideal:  # far above the points, it would flatten them
        high = max(high, min(float(chart.ideal(between).max()), 2 * high), float(chart.ideal(between).min()))
    positive = min((value for value in values if value > 0), default=0)
    shares = chart.unit.multiples[0][0] == "%"
    wide = chart.axes == "auto" and high >= _WIDE_RANGE * positive * (1 if logarithmic else _WIDE_RANGE)
    if positive and low >= 0 and not shares and (chart.axes == "log" or wide):
        if chart.ideal:  # a speed-up reads best in doublings, as the ranks do
            powers = range(math.floor(math.log2(positive) + 1e-9), math.floor(math.log2(high)) + 2)
            marks = [(2.0**power, chart.unit.short(2.0**power)) for power in powers]
            return Scale(marks[0][0], marks[-1][0], marks, logarithmic=True)
        return log_scale(chart.unit, max(positive, high / 1e6), high, pixels)
    return linear_scale(chart.unit, min(low, 0), high, pixels)


def _draw_sizes(sketch: Sketch, area: Rect, sizes: Sequence[int], xs: Floats, title: str) -> None:
    """From the right, since the small sizes crowd together on a linear axis."""
    y, free = area.bottom + 7 + sketch.line / 2, math.inf
    for ranks, x in zip(sizes[::-1], xs[::-1].tolist(), strict=True):
        sketch.box(Rect(round(x), area.bottom, 1, 5), sketch.theme.tint(0.45))
        half = sketch.surface.text_width(f"{ranks:,}") / 2
        if x + half <= free:
            sketch.text(min(x, sketch.surface.width - half - 2), y, f"{ranks:,}", sketch.muted, "middle")
            free = x - half - 8
    sketch.text(area.left + area.width / 2, y + sketch.line + 2, title, anchor="middle")


def _draw_curve(sketch: Sketch, plot: Plot, chart: Chart, number: int, xs: Floats) -> None:
    curve, colour = chart.curves[number], _colour(number)
    ys = plot.y([spread.median for _, spread in curve.points])
    _stroke(sketch, np.column_stack([xs, ys]), colour)
    for (size, spread), x, y in zip(curve.points, xs.tolist(), ys.tolist(), strict=True):
        bottom, top = plot.y([spread.least, spread.most]).tolist()
        bar = [((x, bottom), (x, top)), *(((x - 4, end), (x + 4, end)) for end in (bottom, top))]
        if bottom - top > 1:
            sketch.shapes.append(Lines(np.array(bar), colour))
        _mark(sketch, x, y, number, colour, size.oversubscribed)
        middle, least, most = map(chart.unit.words, spread)
        lines = [f"{curve.name}, {counted(size.ranks, 'rank')}", f"{chart.title}: {middle}"]
        lines += [f"From {least} to {most} in {len(size.runs)} runs"] * (len(size.runs) > 1)
        sketch.spot(
            Rect(x - 8, y - 8, 16, 16), Spot(lines + [crowding(chart.threads).capitalize()] * size.oversubscribed)
        )


def _stroke(sketch: Sketch, corners: Floats, colour: str) -> None:
    """Two pixels wide."""
    starts, ends = corners[:-1], corners[1:]
    along = ends - starts
    side = along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    sketch.shapes.append(Polygons(np.stack([starts + side, ends + side, ends - side, starts - side], axis=1), colour))


def _mark(sketch: Sketch, x: float, y: float, number: int, colour: str, hollow: bool) -> None:
    corners, turn, radius = _MARKS[number % len(_MARKS)]
    angles = (np.arange(corners) + turn) * 2 * np.pi / corners
    shape = np.column_stack([np.sin(angles), -np.cos(angles)])[None] * radius
    sketch.shapes.append(Polygons(shape * (1.15 if hollow else 1) + (x, y), colour))
    if hollow:
        sketch.shapes.append(Polygons(shape * 0.7 + (x, y), sketch.theme.paper))


def _draw_legend(sketch: Sketch, chart: Chart) -> None:
    rest, height = sketch.rest, sketch.line + 3
    keys = [(curve.name, number, _colour(number), "line") for number, curve in enumerate(chart.curves)]
    keys += [("ideal", 0, sketch.muted, "dashes")] * bool(chart.ideal)
    if fitted := [number for number, curve in enumerate(chart.curves) if curve.fit]:
        keys.append((f"{chart.fit_name}, in each curve's colour", 0, _colour(fitted[0]), "dashes"))
    if any(size.oversubscribed for curve in chart.curves for size, _ in curve.points):
        keys.append((f"hollow: {crowding(chart.threads)}", 0, sketch.muted, "hollow"))
    x = rest.left
    for whole, number, colour, style in keys:
        name = sketch.surface.fitted(whole, min(rest.width - _KEY - 5, 560))
        width = _KEY + 5 + sketch.surface.text_width(name)
        if x > rest.left and x + width > rest.right:
            if sketch.top > sketch.surface.height * 0.5:  # the points' tooltips name the rest
                break
            x, sketch.top = rest.left, sketch.top + height
        y = sketch.top + height / 2
        if style == "dashes":
            sketch.shapes.append(Lines(np.array([((x + at, y), (x + at + 6, y)) for at in (0, 10, 20)]), colour))
        else:
            _stroke(sketch, np.array([(x, y), (x + _KEY, y)]), colour)
            _mark(sketch, x + _KEY / 2, y, number, colour, style == "hollow")
        sketch.text(x + _KEY + 5, y, name)
        sketch.spot(Rect(x, sketch.top, width, height), Spot([whole]))
        x += width + 16
    sketch.top += height + 4

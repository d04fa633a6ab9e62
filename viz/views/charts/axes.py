"""The frame of a chart: an axis of values on the left, and one of time or of anything else below."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tracer.table import Floats
from viz.views.charts.sketch import Sketch
from viz.views.charts.units import Tick, Unit
from viz.views.focus import Focus
from viz.views.ruler import ticks
from viz.views.scene import Rect

_LABEL_GAP = 14
_RIGHT_MARGIN = 10


@dataclass(frozen=True)
class Scale:
    """What an axis spans, and its ticks."""

    low: float
    high: float
    ticks: Sequence[Tick]
    logarithmic: bool = False

    def share(self, values: ArrayLike) -> Floats:
        """From 0 at `low` to 1 at `high`. NaN stays NaN."""
        inside = np.clip(np.asarray(values, np.float64), self.low, self.high)
        if self.logarithmic:
            return np.asarray((np.log(inside) - math.log(self.low)) / (math.log(self.high) - math.log(self.low)))
        return np.asarray((inside - self.low) / (self.high - self.low))


def linear_scale(unit: Unit, low: float, high: float, pixels: float, exact: bool = False) -> Scale:
    """It grows to round values, unless it is to end exactly at `high`."""
    marks = unit.ticks(low, high, max(3, min(8, int(pixels / 44))))
    if exact and high > low:
        step = marks[1][0] - marks[0][0]
        marks = [*(mark for mark in marks if mark[0] < high - step / 2 or mark is marks[0]), (high, unit.short(high))]
    return Scale(marks[0][0], marks[-1][0], marks)


def log_scale(unit: Unit, low: float, high: float, pixels: float) -> Scale:
    """Whole powers of ten around two values above zero."""
    first = math.floor(math.log10(low))
    last = max(first + 1, math.ceil(math.log10(high)))
    every = math.ceil((last - first) / max(1, int(pixels / 30)))
    marks = [(10.0**power, unit.short(10.0**power)) for power in range(first, last + 1, every)]
    return Scale(10.0**first, 10.0**last, marks, logarithmic=True)


@dataclass(frozen=True)
class Plot:
    area: Rect
    scale: Scale

    def y(self, values: ArrayLike) -> Floats:
        return self.area.bottom - self.scale.share(values) * self.area.height


def label_room(sketch: Sketch, *scales: Scale) -> int:
    return math.ceil(max(sketch.surface.text_width(label) for scale in scales for _, label in scale.ticks)) + 8


def draw_plot(sketch: Sketch, rect: Rect, title: str, scale: Scale, left: int = 0, below: int = 1) -> Plot:
    """The title, which names the unit, and the axis of values. It leaves room for `below` lines of text."""
    left = left or label_room(sketch, scale)
    top = round(rect.top + sketch.line * 1.5 + 2)
    bottom = round(rect.bottom - below * (sketch.line + 3) - 5)
    area = Rect(rect.left + left, top, max(1, round(rect.width - left - _RIGHT_MARGIN)), max(1, bottom - top))
    plot = Plot(area, scale)
    sketch.text(rect.left, rect.top + sketch.line / 2, title, room=rect.width)
    free = math.inf
    for value, label in scale.ticks:
        y = round(float(plot.y(value)))
        sketch.box(Rect(area.left, y, area.width, 1), sketch.theme.tint(0.12))
        if y <= free:
            sketch.text(area.left - 6, y, label, sketch.muted, "end")
            free = y - sketch.line * 0.9
    sketch.box(Rect(area.left, area.bottom, area.width, 1), sketch.theme.tint(0.45))
    return plot


def draw_labels_below(sketch: Sketch, area: Rect, marks: Sequence[tuple[float, str]], title: str = "") -> None:
    """Ticks at these pixels. Where labels would touch, only every second or third is written."""
    width, y = sketch.surface.text_width, area.bottom + 7 + sketch.line / 2
    widest = max((width(label) for _, label in marks), default=0)
    pitch = (marks[-1][0] - marks[0][0]) / (len(marks) - 1) if len(marks) > 1 else math.inf
    every = max(1, math.ceil((widest + _LABEL_GAP) / max(pitch, 1e-3)))
    free = 0.0
    for x, label in marks[::every]:
        sketch.box(Rect(min(round(x), area.right - 1), area.bottom, 1, 5), sketch.theme.tint(0.45))
        half = width(label) / 2
        middle = min(max(x, half + 2), sketch.surface.width - half - 2)
        if middle - half >= free and abs(middle - x) <= half * 0.7 + 1:
            sketch.text(middle, y, label, sketch.muted, "middle")
            free = middle + half + 4
    sketch.text(area.left + area.width / 2, y + sketch.line + 2, title, anchor="middle", room=area.width)


def draw_time_axis(sketch: Sketch, area: Rect, focus: Focus) -> None:
    marks = ticks(focus.start, focus.end, int(area.width / 70))
    widest = max((sketch.surface.text_width(label) for _, label in marks), default=0)
    marks = ticks(focus.start, focus.end, int(area.width / max(70, widest + 2 * _LABEL_GAP)))
    draw_labels_below(sketch, area, [(x_of(time, area, focus), label) for time, label in marks])


def draw_cursor(sketch: Sketch, area: Rect, focus: Focus) -> None:
    """Where a replay stands."""
    if focus.cursor is not None and focus.start <= focus.cursor <= focus.end:
        x = round(x_of(focus.cursor, area, focus))
        sketch.box(Rect(x - 2, area.top, 4, area.height), sketch.theme.paper)
        sketch.box(Rect(x - 1, area.top - 4, 2, area.height + 4), sketch.ink)


def x_of(time: float, area: Rect, focus: Focus) -> float:
    return area.left + (time - focus.start) / focus.span * area.width


def time_at(x: float, area: Rect, focus: Focus) -> float:
    return focus.start + (x - area.left) / area.width * focus.span

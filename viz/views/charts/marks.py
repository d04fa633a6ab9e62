"""What stands for the numbers in a chart: bars, and areas and curves over time."""

from collections.abc import Iterable

import numpy as np

from tracer.table import Floats, Ints
from viz.views.charts.axes import Plot
from viz.views.charts.sketch import Sketch
from viz.views.focus import Focus
from viz.views.scene import Raster, Rect

Part = tuple[float, str]  # a share of the whole length, and its colour


def draw_bar(sketch: Sketch, rect: Rect, parts: Iterable[Part]) -> None:
    """From the left, one part after another. A bar that is not empty is at least a pixel long."""
    x = rect.left
    for share, colour in parts:
        if share > 0 and x < rect.right:
            end = min(rect.right, x + share * rect.width)
            sketch.box(Rect(round(x), rect.top, max(1, round(end) - round(x)), rect.height), colour)
            x = end


def draw_spread(sketch: Sketch, rect: Rect, least: float, mean: float, most: float) -> None:
    """A whisker with a mark at the mean. All three are shares of the width."""
    left, middle, right = (round(rect.left + share * (rect.width - 3)) for share in (least, mean, most))
    y = round(rect.top + rect.height / 2)
    sketch.box(Rect(left, y - 2, right - left + 3, 4), sketch.theme.tint(0.35))
    sketch.box(Rect(middle, rect.top, 3, rect.height), sketch.ink)


class Curves:
    """Areas and curves over the focus's range, painted into one image: its cost does not grow with their detail.

    Values are given for the bins between `edges`, which may be those of an earlier range. NaN leaves a gap.
    """

    def __init__(self, sketch: Sketch, plot: Plot, edges: Ints, focus: Focus) -> None:
        self._plot, self._density = plot, sketch.surface.density
        width, height = (max(1, round(side * self._density)) for side in plot.area[2:])
        pixels = np.zeros((height, width, 4), np.uint8)
        sketch.shapes.append(Raster(plot.area, pixels))
        self._pixels = pixels.view(np.uint32)[:, :, 0]
        self._rows = np.arange(height, dtype=np.int16)[::-1, None]
        self._edges, self._columns = edges, np.linspace(focus.start, focus.end, width + 1)
        self._bins = np.clip(np.searchsorted(edges, self._columns, "right") - 1, 0, len(edges) - 2)
        self._outside = (self._columns[1:] <= edges[0]) | (self._columns[:-1] >= edges[-1])

    def means(self, values: Floats) -> Floats:
        """For each column of pixels."""
        total = np.concatenate([[0], np.cumsum(values * np.diff(self._edges))])
        return np.asarray(np.diff(np.interp(self._columns, self._edges, total)) / np.diff(self._columns))

    def peaks(self, values: Floats) -> Floats:
        """For each column of pixels, the greatest value in it."""
        peaks = np.fmax.reduceat(values[: self._bins[-1] + 1], self._bins[:-1])
        return np.where(self._outside, np.nan, peaks)

    def troughs(self, values: Floats) -> Floats:
        return -self.peaks(-values)

    def area(self, lows: Floats | float, highs: Floats, colour: str, least: int = 0) -> None:
        """By column. Where it is not empty, it is at least `least` pixels high."""
        bottoms, tops = self._heights(lows), self._heights(highs)
        self._fill(bottoms, np.where(highs > lows, np.maximum(tops, bottoms + least * self._density), tops), colour)

    def curve(self, lows: Floats, highs: Floats, colour: str, thickness: float = 2) -> None:
        """By column: a line that covers all from low to high, and joins the column before."""
        bottoms, tops = self._heights(lows), self._heights(highs)
        gaps, half = np.isnan(bottoms), thickness * self._density / 2
        bottoms[1:], tops[1:] = np.fmin(bottoms[1:], tops[:-1]), np.fmax(tops[1:], bottoms[:-1])
        for _ in range(round(2 * half) - 1):
            bottoms[1:], tops[1:] = np.fmin(bottoms[1:], bottoms[:-1]), np.fmax(tops[1:], tops[:-1])
        bottoms[gaps] = np.nan
        self._fill(np.minimum(bottoms - half, len(self._rows) - 2 * half), np.maximum(tops + half, 2 * half), colour)

    def _heights(self, values: Floats | float) -> Floats:
        return self._plot.scale.share(values) * len(self._rows)

    def _fill(self, bottoms: Floats, tops: Floats, colour: str) -> None:
        gaps = np.isnan(bottoms) | np.isnan(tops)
        low, high = (np.where(gaps, 0, side).round().astype(np.int16) for side in (bottoms, tops))
        ink = np.frombuffer(bytes.fromhex(colour[1:] + "ff"), np.uint32)[0]
        np.copyto(self._pixels, ink, where=(self._rows >= low) & (self._rows < high))

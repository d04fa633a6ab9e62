"""A spoke for each rank, whose length is the share of its time in each state."""

import math
from dataclasses import dataclass

import numpy as np

from tracer.table import Floats
from tracer.trace import State
from viz.analysis.utilisation import state_times
from viz.views.charts.chart import NO_EVENTS, Chart, ranks_name, selecting_rank
from viz.views.charts.sketch import Sketch, hint, state_keys
from viz.views.charts.units import format_share
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES
from viz.views.scene import Lines, Polygons, Rect, Surface
from viz.views.view import Options, Picture, Sheet, Spot

_MOST_SPOKES = 256
_MOST_LINES = 64
_RINGS = (0.25, 0.5, 0.75, 1.0)
_ARC = np.linspace(-0.5, 0.5, 97)


@dataclass(frozen=True)
class _Wheel:
    x: float
    y: float
    radius: float
    spokes: int

    def points(self, spokes: Floats | float, shares: Floats | float) -> Floats:
        """Spoke 0 points up, and the rest follow clockwise."""
        angle, length = np.asarray(spokes) * 2 * math.pi / self.spokes, np.asarray(shares) * self.radius
        return np.stack([self.x + length * np.sin(angle), self.y - length * np.cos(angle)], axis=-1)

    def outline(self, shares: Floats) -> Floats:
        """Fewer than three spokes span no area, so each gets a sector."""
        spokes = np.arange(self.spokes, dtype=np.float64)
        if self.spokes >= 3:
            return self.points(spokes, shares)
        return self.points((spokes[:, None] + _ARC).ravel(), np.repeat(shares, len(_ARC)))

    def spoke_at(self, x: float, y: float) -> int:
        return round(math.atan2(x - self.x, self.y - y) / (2 * math.pi) * self.spokes) % self.spokes


class KiviatChart(Chart[Floats]):
    """Its figures are shares of the range, by rank and state."""

    name = "kiviat"
    title = "Kiviat chart"
    group = "States"
    purpose = "Is the work spread evenly over the ranks?"

    def measure(self, focus: Focus, options: Options) -> Floats:
        return state_times(self.index, focus.start, focus.end) / max(1, focus.span)

    def draw(self, figures: Floats, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not self.trace.duration:
            return hint(NO_EVENTS, surface)
        sketch, ranks = self.sketch(surface), len(figures)
        states = [state for state in State if figures[:, state].any()]
        sketch.legend(state_keys(states, focus))
        block = -(-ranks // _MOST_SPOKES)
        firsts = np.arange(0, ranks, block)
        shares = np.add.reduceat(figures, firsts) / np.diff(firsts, append=ranks)[:, None]
        computing = figures[:, State.COMPUTE]
        least, mean, most = map(format_share, (computing.min(), computing.mean(), computing.max()))
        spoke = "a rank" if block == 1 else f"{block:,} ranks"
        spread = most if least == most else f"{least} to {most}, mean {mean}"
        sketch.caption(f"Computing: {spread}. A spoke is the time of {spoke}.")
        self.explain_numbers(sketch)
        rest = sketch.rest
        radius = max(4, min(rest.height / 2 - sketch.line - 4, rest.width / 2 - surface.text_width(f"{ranks:,}") - 10))
        wheel = _Wheel(rest.left + rest.width / 2, rest.top + rest.height / 2, radius, len(shares))
        shown = [state for state in states if state not in focus.hidden]
        reach = np.cumsum(shares[:, shown], axis=1)
        for layer, state in reversed(list(enumerate(shown))):
            sketch.shapes.append(Polygons(wheel.outline(reach[:, layer])[None], STATE_COLOURS[state]))
        _draw_web(sketch, wheel, block, None if focus.rank is None else focus.rank // block)

        def spot(x: float, y: float) -> Spot | None:
            if math.hypot(x - wheel.x, y - wheel.y) > radius + 2 * sketch.line:
                return None
            place = wheel.spoke_at(x, y)
            lines = [f"{STATE_NAMES[state]}: {format_share(shares[place, state])}" for state in states]
            return Spot([ranks_name(self.trace, place * block, block), *lines], selecting_rank(focus, place * block))

        sketch.spot(rest, spot)
        return sketch.picture()

    def sheet(self, figures: Floats) -> Sheet:
        columns = ["rank", *(f"{STATE_NAMES[state]} (share)" for state in State)]
        return Sheet(columns, [[rank, *shares] for rank, shares in enumerate(figures.tolist())])


def _draw_web(sketch: Sketch, wheel: _Wheel, block: int, selected: int | None) -> None:
    for share in _RINGS:
        ring = wheel.outline(np.full(wheel.spokes, share))
        sketch.shapes.append(Lines(np.stack([ring, np.roll(ring, 1, axis=0)], axis=1), sketch.ink, 0.3))
    width = sketch.surface.text_width(f"{(wheel.spokes - 1) * block:,}")
    every = 1
    while every < wheel.spokes and every * 2 * math.pi * wheel.radius / wheel.spokes < max(width, sketch.line) + 12:
        every *= 2
    named = np.arange(0, wheel.spokes - every + 1, every, dtype=np.float64)
    lined = np.arange(wheel.spokes, dtype=np.float64) if wheel.spokes <= _MOST_LINES else named
    sketch.shapes.append(Lines(wheel.points(lined[:, None], np.array([0, 1.0])), sketch.ink, 0.2))
    for spoke in named.tolist():
        label, angle = f"{int(spoke) * block:,}", spoke * 2 * math.pi / wheel.spokes
        x = wheel.x + (wheel.radius + 6 + sketch.surface.text_width(label) / 2) * math.sin(angle)
        sketch.text(x, wheel.y - (wheel.radius + 3 + sketch.line / 2) * math.cos(angle), label, anchor="middle")
    if selected is not None:
        angle = selected * 2 * math.pi / wheel.spokes
        aside = 1.5 * np.array([math.cos(angle), math.sin(angle)])
        hub, tip = wheel.points(selected, np.array([0, 1.0]))
        sketch.shapes.append(Polygons(np.array([[hub - aside, tip - aside, tip + aside, hub + aside]]), sketch.ink))
    for share in _RINGS if wheel.radius > 6 * sketch.line else _RINGS[1:2] if wheel.radius > 3 * sketch.line else ():
        label = f"{share:.0%}"
        y = wheel.y - share * wheel.radius + sketch.line / 2
        plate = Rect(wheel.x + 3, y - sketch.line / 2 + 1, sketch.surface.text_width(label) + 4, sketch.line - 2)
        sketch.box(plate, sketch.theme.paper)
        sketch.text(plate.left + 2, y, label, sketch.muted)

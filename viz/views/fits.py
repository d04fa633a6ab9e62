"""How well a machine's parameters fit what was measured."""

import math
from collections.abc import Hashable, Mapping

import numpy as np

from groundwork.words import format_bytes, format_seconds
from tracer.trace import Intervals, Ranks, Regions, Threads, Trace
from viz.analysis.index import Index
from viz.analysis.machines.fitting import fits, fitted, named_links, parameters_in_words
from viz.analysis.machines.model import Link, Machine, Points
from viz.views.charts.axes import Scale, draw_labels_below, draw_plot, log_scale
from viz.views.charts.sketch import ACCENT, Key, Sketch
from viz.views.charts.units import BYTES, SECONDS
from viz.views.focus import Focus
from viz.views.scene import Lines, Rect, Surface
from viz.views.view import Options, Picture, Sheet, Spot, View

_FIT = "#d55e00"
_TITLES = {
    "one_way": "A message, one way",
    "overhead": "Processor time at either end",
    "stream": "Each message of a stream",
    "superstep": "A BSP superstep without work",
}
_LEAST_PANEL = 8  # lines of text


class FitsView(View[Link]):
    """It shows a machine, so its trace is empty."""

    name, title, group = "fits", "Fits of the model", "Messages"
    purpose = "What do messages cost on this machine, and how well do LogGP and BSP describe that?"

    def __init__(self, machine: Machine) -> None:
        threads = Threads.of(rank=[0], start=[0], end=[0])
        super().__init__(Index(Trace(Ranks.of(host=[""]), threads, Regions.of(), Intervals.of())))
        self.machine, self._links = machine, named_links(machine)

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"link": tuple(self._links)} if len(self._links) > 1 else {}

    def depends_on(self, focus: Focus) -> Hashable:
        return None

    def measure(self, focus: Focus, options: Options) -> Link:
        return self._links[options.get("link", next(iter(self._links)))]

    def draw(self, figures: Link, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch, machine = Sketch(surface), self.machine
        where = next(name for name, link in self._links.items() if link is figures)
        sketch.caption(
            f"{machine.label}, {where}. r = {machine.r / 1e9:.3g} Gflop/s. {machine.description}", sketch.ink
        )
        if not (found := fits(figures)):
            for name, words in parameters_in_words(figures).items():
                sketch.caption(f"{'BSP' if name == 'superstep' else 'LogGP'}: {words}")
            return sketch.hint("This model has no measurements. Calibrate a host to see its fits.")
        sketch.legend([Key("measured, which predictions follow", ACCENT), Key("by the parameters", _FIT)])
        rest = sketch.rest
        columns = 2 if rest.width >= 36 * sketch.line else 1
        rows = math.ceil(len(found) / columns)
        shown = max(1, min(rows, int(rest.height / (_LEAST_PANEL * sketch.line))))
        first = min(first_row, rows - shown) * columns
        width, height = rest.width / columns, rest.height / shown
        for place, (name, points) in enumerate(found[first : first + shown * columns]):
            row, column = divmod(place, columns)
            rect = Rect(round(rest.left + column * width), round(rest.top + row * height), width - 12, height - 4)
            _draw_fit(sketch, rect, figures, name, points)
        return sketch.picture(rows=(shown, rows))

    def sheet(self, figures: Link) -> Sheet:
        rows: list[list[str | int | float]] = [
            [name, size, time, float(model)]
            for name, points in fits(figures)
            for size, time, model in zip(points.bytes, points.seconds, fitted(figures, name, points), strict=True)
        ]
        return Sheet(["fit", "size (bytes)", "measured (s)", "by the parameters (s)"], rows)


def _draw_fit(sketch: Sketch, rect: Rect, link: Link, name: str, points: Points) -> None:
    error = f": the fit is off by {link.errors[name]:.0%}" if name in link.errors else ""
    sketch.text(rect.left, rect.top + sketch.line / 2, _TITLES[name] + error, room=rect.width)
    rect = rect._replace(top=rect.top + sketch.line, height=rect.height - sketch.line)
    model = fitted(link, name, points)
    times = np.maximum([*points.seconds, *model], 1e-9)
    scale = log_scale(SECONDS, times.min(), times.max(), rect.height)
    plot = draw_plot(sketch, rect, parameters_in_words(link)[name], scale, 3 * sketch.line + 8, below=2)
    area, powers = plot.area, max(1, math.ceil(math.log2(max(2, points.bytes[-1])) / 2))
    sizes = Scale(1, 4.0**powers, (), logarithmic=True)
    marks = [(area.left + area.width * power / powers, BYTES.short(4.0**power)) for power in range(powers + 1)]
    draw_labels_below(sketch, area, marks, "h" if name == "superstep" else "Size of a message")
    x = area.left + sizes.share(points.bytes) * area.width
    smooth = np.unique([*np.geomspace(1, points.bytes[-1], 80).astype(int), *points.bytes])
    curve = fitted(link, name, Points.model_construct(bytes=list(smooth), seconds=[]))
    corners = np.column_stack([area.left + sizes.share(smooth) * area.width, plot.y(curve)])
    line = np.stack([corners[:-1], corners[1:]], axis=1)
    sketch.shapes.append(Lines(np.concatenate([line, line + 0.5, line - 0.5]), _FIT))
    for left, top, size, time, expected in zip(
        x, plot.y(points.seconds), points.bytes, points.seconds, model, strict=True
    ):
        sketch.box(Rect(round(left) - 2, round(top) - 2, 5, 5), ACCENT)
        words = [
            format_bytes(size),
            f"Measured: {format_seconds(time)}",
            f"By the parameters: {format_seconds(expected)}",
        ]
        sketch.spot(Rect(left - 6, top - 6, 12, 12), Spot(words))

"""One counter over time, for all ranks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tracer.table import Floats
from tracer.trace import CPU_TIME, MEMORY
from viz.analysis.counters import Course, course, cpu_use, samples_of
from viz.analysis.ranges import pieces
from viz.views.charts.axes import Plot, Scale, draw_cursor, draw_plot, draw_time_axis, linear_scale, log_scale, time_at
from viz.views.charts.chart import Chart, rank_name, selecting_rank
from viz.views.charts.marks import Curves
from viz.views.charts.resources import SPINNING
from viz.views.charts.sketch import ACCENT, Key, Sketch
from viz.views.charts.units import SHARE, Unit, named_unit
from viz.views.focus import Focus
from viz.views.ruler import describe_range
from viz.views.scene import Surface
from viz.views.view import Cell, Options, Picture, Sheet, Spot

_CPU_USE = "CPU use"
_COLOURS = ("#3f7fd9", "#e0662f", "#1fa187", "#b565d8", "#c9a400", "#d64570", "#3cb8d6", "#8c7b6b")
_HOW = "Record one with rankloom_counter(name, value, unit)."


@dataclass(frozen=True, eq=False)
class Figures:
    name: str
    unit: str
    found: Course
    summary: Floats  # the least, mean and most over threads; bin
    least_positive: float
    logarithmic: bool


class CountersChart(Chart[Figures | None]):
    name = "counters"
    title = "Counters"
    group = "States"
    purpose = "How do your counters, CPU use and memory change over time?"

    def _counters(self) -> dict[str, int]:
        """By the name that is offered, the user's first."""
        counters, named = self.trace.counters, {}
        for row in sorted(range(len(counters)), key=lambda row: counters.name[row] in (CPU_TIME, MEMORY)):
            name = _CPU_USE if counters.name[row] == CPU_TIME else counters.name[row] or "unnamed"
            named[f"{name} #{row}" if name in named else name] = row
        return named

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        names = tuple(self._counters())
        return {"counter": names, "scale": ("linear", "logarithmic")} if names else {}

    def measure(self, focus: Focus, options: Options) -> Figures | None:
        if "counter" not in options:
            return None
        trace, row = self.trace, self._counters()[options["counter"]]
        is_cpu = trace.counters.name[row] == CPU_TIME
        found = course(trace, cpu_use(trace) if is_cpu else samples_of(trace, row), focus.start, focus.end)
        known = np.count_nonzero(~np.isnan(found.lows), axis=0)
        mean = np.nansum((found.lows / 2 + found.highs / 2) / np.maximum(known, 1), axis=0)
        least, most = np.fmin.reduce(found.lows, initial=np.nan), np.fmax.reduce(found.highs, initial=np.nan)
        summary = np.stack([least, np.where(known > 0, mean, np.nan), most])
        positive = min(each[each > 0].min(initial=np.inf) for each in (found.lows, found.highs))
        unit = "cores" if is_cpu else trace.counters.unit[row]
        return Figures(options["counter"], unit, found, summary, positive, options["scale"] == "logarithmic")

    def draw(self, figures: Figures | None, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch = self.sketch(surface)
        if not figures:
            return sketch.hint(f"This run has no counters. {_HOW}")
        if np.isnan(figures.summary).all():
            return sketch.hint(f"{figures.name} has no value in this range.")
        found, is_cpu = figures.found, figures.unit == "cores"
        ranks, few = self.trace.threads.rank[found.threads], len(found.threads) <= len(_COLOURS)
        mine = np.flatnonzero(ranks == (-1 if focus.rank is None else focus.rank)).tolist()
        if few:
            colours = {
                row: _COLOURS[row] if row in mine or not mine else sketch.faded(_COLOURS[row])
                for row in range(len(ranks))
            }
            keys = []
        else:
            colours = dict.fromkeys(mine[: len(_COLOURS)], _COLOURS[1])
            keys = [Key("Mean", ACCENT), Key(f"Least to most of {len(np.unique(ranks)):,} ranks", sketch.faded(ACCENT))]
        for row, colour in colours.items():
            name = self._thread_name(found, row)
            keys.append(Key(name, colour, Spot([name], selecting_rank(focus, int(ranks[row])))))
        sketch.legend(keys)
        if is_cpu:
            sketch.caption(SPINNING)
        unit = SHARE if is_cpu else named_unit(figures.unit)
        title = f"{figures.name} ({'100% is one core' if is_cpu else figures.unit})"
        title = title if is_cpu or (figures.unit and len(unit.multiples) == 1) else figures.name
        plot = draw_plot(sketch, sketch.rest, title, _scale(figures, unit, sketch))
        curves = Curves(sketch, plot, found.edges, focus)
        if not few:
            least, mean, most = figures.summary
            curves.curve(curves.troughs(least), curves.peaks(most), sketch.faded(ACCENT), 1)
            curves.curve(curves.troughs(mean), curves.peaks(mean), ACCENT)
        for row in sorted(colours, key=lambda row: row in mine):
            curves.curve(curves.troughs(found.lows[row]), curves.peaks(found.highs[row]), colours[row])
        draw_time_axis(sketch, plot.area, focus)
        draw_cursor(sketch, plot.area, focus)
        sketch.spot(plot.area, lambda x, y: self._spot(figures, unit, plot, focus, x, y))
        return sketch.picture(plot.area)

    def _thread_name(self, found: Course, row: int) -> str:
        ranks, thread = self.trace.threads.rank, found.threads[row]
        number = thread - np.searchsorted(ranks, ranks[thread])
        return f"Rank {ranks[thread]}" + (f", thread {number}" if number else "")

    def _spot(self, figures: Figures, unit: Unit, plot: Plot, focus: Focus, x: float, y: float) -> Spot | None:
        found = figures.found
        place = int(np.searchsorted(found.edges, time_at(x, plot.area, focus), "right")) - 1
        if not 0 <= place < len(found.edges) - 1 or np.isnan(figures.summary[0, place]):
            return None
        row = int(np.nanargmin(np.maximum(plot.y(found.highs[:, place]) - y, y - plot.y(found.lows[:, place]))))
        rank = int(self.trace.threads.rank[found.threads[row]])
        value = " to ".join(dict.fromkeys(unit.words(each[row, place]) for each in (found.lows, found.highs)))
        least, mean, most = map(unit.words, figures.summary[:, place])
        lines = [f"{rank_name(self.trace, rank)}: {value}", describe_range(*found.edges[place : place + 2].tolist())]
        return Spot([*lines, f"All ranks: {least} to {most}; mean {mean}"], selecting_rank(focus, rank))

    def sheet(self, figures: Figures | None) -> Sheet:
        def rows(found: Course) -> Iterator[tuple[Cell, ...]]:
            samples, ranks = found.samples, self.trace.threads.rank
            for piece in pieces(0, len(samples)):
                rank = ranks[samples.thread[piece]]
                thread = samples.thread[piece] - np.searchsorted(ranks, rank)
                columns = rank, thread, samples.time[piece] / 1e9, samples.value[piece]
                yield from zip(*(column.tolist() for column in columns), strict=True)

        value = "value" if not figures else figures.name + (f" ({figures.unit})" if figures.unit else "")
        return Sheet(["rank", "thread", "time (s)", value], rows(figures.found) if figures else [])


def _scale(figures: Figures, unit: Unit, sketch: Sketch) -> Scale:
    least, most = np.clip([np.nanmin(figures.summary), np.nanmax(figures.summary)], -1e300, 1e300).tolist()
    pixels = sketch.rest.height - 60
    if figures.logarithmic and most > 1e-300:
        return log_scale(unit, min(max(figures.least_positive, 1e-300), most), most, pixels)
    # A quantity that varies little would be a flat line on an axis from zero.
    from_zero = least > 0 and (most - least > most / 10 or most == least)
    return linear_scale(unit, 0 if from_zero else least, most, pixels)

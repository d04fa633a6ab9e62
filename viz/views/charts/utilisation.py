"""How many ranks are in each state, over time."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from groundwork.words import counted
from tracer.table import Floats, Ints
from tracer.trace import State
from viz.analysis.activity import main_threads
from viz.analysis.selection import Selection
from viz.analysis.utilisation import Utilisation, typical_interval, utilisation
from viz.views.charts.axes import Plot, Scale, draw_cursor, draw_plot, draw_time_axis, linear_scale, time_at
from viz.views.charts.chart import NO_EVENTS, Chart, selecting_code, selection_of
from viz.views.charts.marks import Curves
from viz.views.charts.sketch import Key, Sketch, hint, state_keys
from viz.views.charts.units import COUNT, format_number, format_share
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES, mix
from viz.views.ruler import describe_range
from viz.views.scene import Rect, Surface
from viz.views.view import Options, Picture, Sheet, Spot

_STRIP = 14


@dataclass(frozen=True, eq=False)
class Figures:
    found: Utilisation
    threads: Ints
    noun: str
    selection: Selection


class UtilisationChart(Chart[Figures]):
    name = "utilisation"
    title = "Utilisation"
    group = "States"
    purpose = "How many ranks compute, communicate or wait at each moment?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"count": ("ranks", "threads")} if len(self.trace.threads) > len(main_threads(self.trace)) else {}

    def depends_on(self, focus: Focus) -> Hashable:
        return focus.start, focus.end, selection_of(focus)

    def measure(self, focus: Focus, options: Options) -> Figures:
        noun = "thread" if options.get("count") == "threads" else "rank"
        threads = np.arange(len(self.trace.threads)) if noun == "thread" else main_threads(self.trace)
        selection = selection_of(focus)
        return Figures(utilisation(self.index, focus.start, focus.end, threads, selection), threads, noun, selection)

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        found, whole = figures.found, len(figures.threads)
        if not found.states:
            return hint(NO_EVENTS, surface)
        sketch = self.sketch(surface)
        keys = state_keys(found.states, focus)
        if found.selected is not None:
            keys.append(Key(f"In {figures.selection.describe(self.trace)}", sketch.ink))
        sketch.legend(keys)
        rect = sketch.rest
        if found.own:
            rect = rect._replace(height=rect.height - _STRIP - sketch.line - 6)
        computing = np.average(found.states.get(State.COMPUTE, 0 * found.edges[1:]), weights=np.diff(found.edges))
        title = f"{figures.noun.capitalize()}s in each state; {format_share(computing / whole)} compute on average"
        plot = draw_plot(sketch, rect, title, linear_scale(COUNT, 0, whole, rect.height - 60, exact=True))
        curves = _stack(sketch, plot, found.edges, found.states, focus, fade=found.selected is not None)
        if found.selected is not None:
            inside = curves.means(found.selected)
            curves.curve(inside, inside, sketch.ink, 1.5)
        draw_time_axis(sketch, plot.area, focus)
        draw_cursor(sketch, plot.area, focus)
        if found.own:
            strip = Rect(plot.area.left, round(sketch.rest.bottom - _STRIP), plot.area.width, _STRIP)
            sketch.text(rect.left, strip.top - sketch.line / 2 - 2, f"Rank {figures.selection.rank}")
            _stack(sketch, Plot(strip, Scale(0, 1, ())), found.edges, found.own, focus)
            draw_cursor(sketch, strip, focus)
        sketch.spot(plot.area, lambda x, y: self._spot(figures, plot, focus, x, y))
        return sketch.picture(plot.area)

    def _spot(self, figures: Figures, plot: Plot, focus: Focus, x: float, y: float) -> Spot | None:
        edges = figures.found.edges
        place = int(np.searchsorted(edges, time_at(x, plot.area, focus), "right")) - 1
        if not 0 <= place < len(edges) - 1:
            return None
        start, end = int(edges[place]), int(edges[place + 1])
        lines, below, pointed = [describe_range(start, end)], 0.0, None
        for state, means in figures.found.states.items():
            if means[place] and state not in focus.hidden:
                lines.append(f"{STATE_NAMES[state]}: {format_number(means[place])} of ")
                lines[-1] += counted(len(figures.threads), figures.noun)
                below += means[place]
                if pointed is None and y >= plot.y(below):
                    pointed = state
        interval = None if pointed is None else typical_interval(self.index, figures.threads, start, end, pointed)
        if interval is None:
            return Spot(lines, focus.unselected())
        region = int(self.trace.intervals.region[interval])
        lines.append(f"Click to select {self.trace.regions.name[region]}.")
        return Spot(lines, selecting_code(self.trace, focus, region))

    def sheet(self, figures: Figures) -> Sheet:
        found = figures.found
        columns = {"start (s)": found.edges[:-1] / 1e9, "end (s)": found.edges[1:] / 1e9}
        columns |= {f"{STATE_NAMES[state]} ({figures.noun}s)": means for state, means in found.states.items()}
        if found.selected is not None:
            columns[f"selected ({figures.noun}s)"] = found.selected
        return Sheet(list(columns), np.stack(list(columns.values()), axis=1).tolist())


def _stack(
    sketch: Sketch, plot: Plot, edges: Ints, states: dict[State, Floats], focus: Focus, fade: bool = False
) -> Curves:
    curves = Curves(sketch, plot, edges, focus)
    below: Floats | float = 0.0
    for state, values in states.items():
        if state not in focus.hidden:
            above = below + curves.means(values)
            curves.area(below, above, mix(sketch.theme.paper, STATE_COLOURS[state], 0.45 if fade else 1))
            below = above
    return curves

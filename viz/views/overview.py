"""A run at a glance: its headline, its timeline, and where the time went."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from tracer.table import Floats
from tracer.trace import NONE, State
from viz.analysis.diagnosis import diagnose
from viz.analysis.headline import Headline, full_headline
from viz.analysis.index import Index
from viz.analysis.profile import groupings, profile
from viz.analysis.utilisation import state_times
from viz.views.charts.chart import NO_EVENTS, selecting_code
from viz.views.charts.marks import draw_bar
from viz.views.charts.sketch import Sketch, hint, state_keys
from viz.views.charts.table import Column, Table, draw_table
from viz.views.charts.units import NANOSECONDS, format_share
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES
from viz.views.scene import Rect, Surface, moved
from viz.views.timeline import Figures as TimelineFigures
from viz.views.timeline import Timeline
from viz.views.view import Options, Picture, Sheet, Spot, View

_SMALLEST_SHARE = 0.005  # what takes less is summed up in the last row
_LOWEST_WITH_TIMELINE = 400


@dataclass(frozen=True, eq=False)
class Cost:
    name: str
    states: Floats  # nanoseconds of all threads, without what lies in inner steps
    region: int = NONE
    site: int = NONE

    @property
    def time(self) -> float:
        return float(self.states.sum())


@dataclass(frozen=True, eq=False)
class Spending:
    """The costs add up to the states."""

    by: str
    states: Floats
    costs: list[Cost]  # the greatest first

    @property
    def whole(self) -> float:
        return max(float(self.states.sum()), 1)


class TimeSpent(View[Spending]):
    """The lower part of the overview."""

    name, title, group = "time-spent", "Where the time went", "Overview"
    purpose = "Summed over all ranks. Click a row to find it."

    def measure(self, focus: Focus, options: Options) -> Spending:
        by = next((by for by in ("step", "call site") if by in groupings(self.trace)), "call")
        found = profile(self.index, by, focus.start, focus.end)
        states = state_times(self.index, focus.start, focus.end, all_threads=True).sum(axis=0).astype(np.float64)
        costs = [
            Cost(name, found.states[row], int(found.region[row]), int(found.site[row]))
            for row, name in enumerate(found.names)
        ]
        rest = np.maximum(states - found.states.sum(axis=0), 0)
        idle = rest * (np.arange(len(State)) == State.IDLE)
        rest -= idle
        costs.append(Cost("Idle threads", idle))
        costs.append(Cost("Outside the steps" if by == "step" else "Computing", rest))
        return Spending(by, states, sorted((cost for cost in costs if cost.time), key=lambda cost: -cost.time))

    def draw(self, figures: Spending, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not figures.costs:
            return hint("No rank ran in this range. Zoom out." if self.trace.duration else NO_EVENTS, surface)
        sketch = Sketch(surface)
        present = [state for state in State if figures.states[state]]
        bar = sketch.rest._replace(height=sketch.line)
        draw_bar(sketch, bar, _parts(sketch, figures.states / figures.whole, focus))
        sketch.spot(bar, Spot(["All ranks", *_by_state(figures.states)]))
        sketch.top += bar.height + 3
        sketch.legend(
            replace(key, name=f"{key.name} {format_share(figures.states[state] / figures.whole)}")
            for state, key in zip(present, state_keys(present, focus), strict=True)
        )
        costs = _shortened(figures, max(2, int(sketch.rest.height // (sketch.line + 4)) - 1))
        if sketch.rest.height > 14 * sketch.line:  # the table's rows are taller there
            costs = _shortened(figures, int(sketch.rest.height // (sketch.line + 8)) - 1)
        longest = max(cost.time for cost in costs)

        def paint(row: int, rect: Rect) -> None:
            draw_bar(sketch, rect, _parts(sketch, costs[row].states / longest, focus))

        columns = [
            Column(figures.by.capitalize(), lambda row: costs[row].name, numeric=False, need=3),
            Column("Share", lambda row: format_share(costs[row].time / figures.whole), need=2),
            Column("", paint=paint, need=1),
            Column("Time", lambda row: NANOSECONDS.words(costs[row].time), meaning="Of all ranks, less inner steps."),
        ]
        table = Table(
            columns,
            len(costs),
            lambda row: self._spot(costs[row], focus),
            lambda row: self._is_selected(costs[row], focus),
        )
        draw_table(sketch, table)
        return sketch.picture()

    def sheet(self, figures: Spending) -> Sheet:
        names = [figures.by, "time (s)", "share", *(f"{STATE_NAMES[state]} (s)" for state in State)]
        costs = figures.costs
        return Sheet(names, [[c.name, c.time / 1e9, c.time / figures.whole, *(c.states / 1e9).tolist()] for c in costs])

    def _spot(self, cost: Cost, focus: Focus) -> Spot:
        chosen = None if cost.region == NONE else selecting_code(self.trace, focus, cost.region, cost.site)
        return Spot([cost.name, *_by_state(cost.states)], chosen)

    def _is_selected(self, cost: Cost, focus: Focus) -> bool:
        if cost.region == NONE:
            return False
        if step_id := self.trace.regions.step_id[cost.region]:
            return bool(step_id == focus.step_id)
        return cost.region == focus.region if cost.site == NONE else cost.site == focus.site


class Overview(View[tuple[Headline, TimelineFigures, Spending]]):
    """As one picture. The window shows the same three parts live."""

    name, title, group = "overview", "Overview", "Overview"
    purpose = "How did the run go, and where did the time go?"

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._timeline, self._spent = Timeline(index), TimeSpent(index)

    def depends_on(self, focus: Focus) -> Hashable:
        return self._timeline.depends_on(focus)

    def measure(self, focus: Focus, options: Options) -> tuple[Headline, TimelineFigures, Spending]:
        timeline = self._timeline.measure(focus, {"rows": "fit"})
        words, diagnosis = self.index.shared(full_headline), self.index.shared(diagnose)
        grave = [found.finding.message for found in diagnosis.findings if found.finding.severity != "info"]
        words = replace(words, sentences=(*words.sentences, *(grave[:1] or [diagnosis.verdict])))
        return words, timeline, self._spent.measure(focus, {})

    def draw(
        self, figures: tuple[Headline, TimelineFigures, Spending], surface: Surface, focus: Focus, first_row: int = 0
    ) -> Picture:
        words, timeline, spending = figures
        if not self.trace.duration:
            return hint(" ".join([NO_EVENTS, *self.trace.notes]), surface)
        sketch = Sketch(surface)
        sketch.caption(" ".join([f"{words.size}.", *words.sentences]), sketch.ink)
        if surface.height >= _LOWEST_WITH_TIMELINE:
            upper = replace(surface, height=round(sketch.rest.height * 0.58))
            picture = self._timeline.draw(timeline, upper, focus)
            sketch.shapes += moved(picture.shapes, 0, round(sketch.top))
            used = picture.time_area.bottom + 2 * sketch.line if picture.time_area else upper.height
            sketch.top += round(min(upper.height, used)) + 6
            sketch.caption(self._spent.title, sketch.ink)
        lower = replace(surface, height=round(surface.height - sketch.top))
        sketch.shapes += moved(self._spent.draw(spending, lower, focus).shapes, 0, round(sketch.top))
        return sketch.picture()

    def sheet(self, figures: tuple[Headline, TimelineFigures, Spending]) -> Sheet:
        return self._spent.sheet(figures[2])


def _shortened(spending: Spending, most: int) -> list[Cost]:
    costs = spending.costs
    kept = min(sum(cost.time >= _SMALLEST_SHARE * spending.whole for cost in costs), most - 1)
    if kept >= len(costs) - 1:
        return costs
    return [*costs[:kept], Cost(f"{len(costs) - kept:,} others", np.sum([c.states for c in costs[kept:]], axis=0))]


def _parts(sketch: Sketch, shares: Floats, focus: Focus) -> list[tuple[float, str]]:
    colours = {state: sketch.faded(c) if state in focus.hidden else c for state, c in STATE_COLOURS.items()}
    return [(shares[state], colours[state]) for state in State]


def _by_state(times: Floats) -> list[str]:
    return [f"{STATE_NAMES[state]}: {NANOSECONDS.words(times[state])}" for state in State if times[state]]

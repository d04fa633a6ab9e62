"""Each superstep's cost by the BSP model, beside the time that it took."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from groundwork.words import counted, format_bytes, format_seconds
from tracer.table import Floats, Ints
from tracer.trace import State
from viz.analysis.machines.files import DEFAULT, find_machine, named_machines
from viz.analysis.supersteps import superstep_profile
from viz.views.charts.chart import NO_EVENTS, Chart
from viz.views.charts.marks import draw_bar
from viz.views.charts.sketch import Key, hint
from viz.views.charts.table import PINNED, Column, Table, draw_table
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS
from viz.views.ruler import describe_range
from viz.views.scene import Rect, Surface
from viz.views.view import Options, Picture, Sheet, Spot

_TERMS = {
    "w: computing": STATE_COLOURS[State.COMPUTE],
    "h g: communication": STATE_COLOURS[State.SEND],
    "l: synchronisation": STATE_COLOURS[State.COLLECTIVE],
}


@dataclass(frozen=True, eq=False)
class Figures:
    """The supersteps that the range touches. Times are seconds, but for `start` and `end`."""

    numbers: Ints
    start: Ints
    end: Ints
    h: Ints
    terms: Floats  # a row of w, h g and l for each
    took: Floats
    sums: Floats  # of w, h g, l, the time taken and h
    longest: float
    model: str
    is_divided: bool


class BspChart(Chart[Figures]):
    name = "bsp"
    title = "BSP supersteps"
    group = "Processes"
    purpose = "What does each superstep cost by w + h g + l, and how long did it take?"
    file_choices = frozenset({"machine"})

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"machine": tuple(named_machines())}

    def measure(self, focus: Focus, options: Options) -> Figures:
        machine, ranks = find_machine(options.get("machine", DEFAULT)), len(self.trace.ranks)
        bsp, found = machine.widest_link(ranks).bsp, self.index.shared(superstep_profile)
        rows = np.flatnonzero((found.end > focus.start) & (found.start < focus.end))
        start, end, h, barrier = found.start[rows], found.end[rows], found.h[rows], bsp.barrier(ranks)
        terms = np.stack([found.work[rows] / 1e9, h * bsp.g, np.full(len(rows), barrier)], axis=1)
        took = (end - start) / 1e9
        sums = np.array([*terms.sum(axis=0), took.sum(), h.sum()])
        longest = float(np.maximum(terms.sum(axis=1), took).max(initial=0))
        model = f"{machine.label}, with g = {bsp.g * 1e9:.3g} ns a byte and l = {format_seconds(barrier)}"
        return Figures(rows + 1, start, end, h, terms, took, sums, longest, model, found.is_divided)

    @property
    def _how(self) -> str:
        return "simulated" if self.trace.origin == "simulated" else "measured"

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not len(figures.numbers):
            return hint("No superstep lies in this range. Zoom out." if self.trace.duration else NO_EVENTS, surface)
        sketch, sums, grey = self.sketch(surface), figures.sums, surface.theme.tint(0.5)
        sketch.caption(
            f"{counted(len(figures.numbers), 'superstep')}: {format_seconds(sums[:3].sum())} by the model, "
            f"{format_seconds(sums[3])} {self._how}. The machine is {figures.model}."
            + " Nothing synchronises all ranks, so the whole run is one superstep."
            * (not figures.is_divided),
            sketch.ink,
        )
        sketch.legend([*(Key(*term) for term in _TERMS.items()), Key(f"{self._how.capitalize()} time", grey)])

        def values(row: int) -> Floats:
            return sums if row == PINNED else np.array([*figures.terms[row], figures.took[row], figures.h[row]])

        def paint(row: int, rect: Rect) -> None:
            own, half = values(row), rect.height // 2 + 2
            shares = own / max(max(own[:3].sum(), own[3]) if row == PINNED else figures.longest, 1e-12)
            upper = rect._replace(top=rect.top - 2, height=half)
            draw_bar(sketch, upper, zip(shares[:3].tolist(), _TERMS.values(), strict=True))
            draw_bar(sketch, upper._replace(top=upper.bottom + 1, height=half - 1), [(shares[3], grey)])

        def seconds(title: str, part: slice, need: int, meaning: str) -> Column:
            return Column(title, lambda row: format_seconds(values(row)[part].sum()), need=need, meaning=meaning)

        def spot(row: int) -> Spot | None:
            if row == PINNED:
                return None
            start, end = int(figures.start[row]), int(figures.end[row])
            shown = focus.showing(start, end, self.trace.duration)
            lines = [f"Superstep {figures.numbers[row]:,}", describe_range(start, end), "Click to zoom to it."]
            return Spot(lines, replace(focus, start=shown.start, end=shown.end))

        columns = [
            Column("Superstep", lambda row: "All" if row == PINNED else f"{figures.numbers[row]:,}", need=5),
            seconds("w", slice(1), 3, "The longest that one rank computed"),
            Column("h", lambda row: format_bytes(int(values(row)[4])), need=2, meaning="The most that one sent or got"),
            seconds("h g", slice(1, 2), 0, "What the model charges for that"),
            seconds("w + h g + l", slice(3), 4, "The cost by the model"),
            seconds(self._how.capitalize(), slice(3, 4), 4, "From the end of the superstep before to its own"),
            Column("Model above, time below", paint=paint, numeric=False, need=1),
        ]
        return sketch.picture(rows=draw_table(sketch, Table(columns, len(figures.h), spot, pinned=True), first_row))

    def sheet(self, figures: Figures) -> Sheet:
        columns = {
            "superstep": figures.numbers,
            "start (s)": figures.start / 1e9,
            "w (s)": figures.terms[:, 0],
            "h (bytes)": figures.h,
            "h g (s)": figures.terms[:, 1],
            "l (s)": figures.terms[:, 2],
            "w + h g + l (s)": figures.terms.sum(axis=1),
            f"{self._how} (s)": figures.took,
        }
        return Sheet(list(columns), zip(*(values.tolist() for values in columns.values()), strict=True))

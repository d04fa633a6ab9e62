"""The CPU use and memory of each rank."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE, State
from viz.analysis.counters import Resources, resources
from viz.views.charts.chart import Chart, rank_name, selecting_rank
from viz.views.charts.marks import draw_bar
from viz.views.charts.sketch import ACCENT, Sketch
from viz.views.charts.table import ORDERS, Column, Table, draw_table
from viz.views.charts.units import BYTES, SECONDS, format_share
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS
from viz.views.scene import Rect, Surface
from viz.views.view import Cell, Options, Picture, Sheet, Spot

SPINNING = "MPI spins while it waits, and that counts as CPU use."
_SORTS = ("rank", "host", "core", "CPU", "computing", "memory")


@dataclass(frozen=True, eq=False)
class Figures:
    found: Resources
    order: Ints
    crowded: str  # about a host with more ranks than cores
    options: Options


class ResourcesChart(Chart[Figures]):
    name = "resources"
    title = "CPU and memory"
    group = "States"
    purpose = "Where does each rank run, and how much CPU and memory does it use?"
    choices: ClassVar = {"sort": _SORTS, "order": ORDERS[::-1]}

    def measure(self, focus: Focus, options: Options) -> Figures:
        ranks, found = self.trace.ranks, resources(self.index, focus.start, focus.end)
        host = np.unique(ranks.host, return_inverse=True)[1]
        keys = np.arange(len(ranks)), host, ranks.core, found.cpu_use, found.computing, found.memory
        key = np.asarray(keys[_SORTS.index(options["sort"])])
        order = np.argsort(-key if options["order"] == ORDERS[0] else key, kind="stable")
        sharing, crowded = np.bincount(host)[host], ""
        for rank in np.flatnonzero((ranks.host_cores > 0) & (sharing > ranks.host_cores))[:1]:
            cores = "one core" if ranks.host_cores[rank] == 1 else f"{ranks.host_cores[rank]:,} cores"
            crowded = f" {sharing[rank]:,} ranks share {cores} on {ranks.host[rank]}, so each also waits its turn."
        return Figures(found, order, crowded, options)

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch, order, found = self.sketch(surface), figures.order, figures.found
        if not len(order):
            return sketch.hint("This trace has no ranks.")
        if np.isnan(found.cpu_use).all() and np.isnan(found.memory).all():
            sketch.caption("CPU use and memory were not sampled here.")
        else:
            sketch.caption(SPINNING + figures.crowded)
        table = Table(
            self._columns(sketch, figures),
            len(order),
            lambda place: self._spot(found, focus, int(order[place])),
            lambda place: bool(order[place] == focus.rank),
            figures.options,
        )
        return sketch.picture(rows=draw_table(sketch, table, first_row))

    def _columns(self, sketch: Sketch, figures: Figures) -> list[Column]:
        ranks, order, found = self.trace.ranks, figures.order, figures.found

        def figure(
            title: str, sort: str, need: int, values: Floats, words: Callable[[float], str], meaning: str
        ) -> Column:
            return Column(
                title, lambda place: _known(values[order[place]], words), sort=sort, need=need, meaning=meaning
            )

        def bars(values: Floats, least_whole: float, colour: str, need: int) -> Column:
            whole = np.fmax.reduce(values, initial=least_whole)

            def paint(place: int, rect: Rect) -> None:
                sketch.box(rect, sketch.theme.tint(0.08))
                draw_bar(sketch, rect, [(values[order[place]] / whole, colour)])

            return Column("", paint=paint, need=need)

        def name(place: int) -> str:
            return rank_name(self.trace, order[place]).removeprefix("Rank ")

        def core(place: int) -> str:
            return "" if ranks.core[order[place]] == NONE else str(ranks.core[order[place]])

        return [
            Column("Rank", name, numeric=False, sort="rank", need=9),
            Column("Host", lambda place: ranks.host[order[place]], numeric=False, sort="host", need=6),
            Column("Core", core, sort="core", need=4, meaning="Where its main thread was seen most often."),
            figure("CPU use", "CPU", 8, found.cpu_use, format_share, f"100% is one core. {SPINNING}"),
            bars(found.cpu_use, 1, ACCENT, 3),
            figure("Computing", "computing", 5, found.computing, format_share, "The share of its time outside MPI."),
            bars(found.computing, 1, STATE_COLOURS[State.COMPUTE], 2),
            figure("Memory", "memory", 7, found.memory, BYTES.words, "The most that was resident."),
            bars(found.memory, 1, sketch.theme.tint(0.45), 1),
        ]

    def _spot(self, found: Resources, focus: Focus, rank: int) -> Spot:
        lines = [
            f"{rank_name(self.trace, rank)} on {self.trace.ranks.host[rank] or 'an unknown host'}",
            f"CPU time: {_known(found.cpu_time[rank], SECONDS.words)}",
            f"Computing: {_known(found.computing[rank], format_share)} of its time",
            f"Memory: {_known(found.memory[rank], BYTES.words)}",
        ]
        return Spot(lines, selecting_rank(focus, rank))

    def sheet(self, figures: Figures) -> Sheet:
        ranks, found = self.trace.ranks, figures.found

        def cells(rank: int) -> list[Cell]:
            values = (float(each[rank]) for each in (found.cpu_time, found.cpu_use, found.computing, found.memory))
            core = None if ranks.core[rank] == NONE else int(ranks.core[rank])
            return [rank, ranks.process[rank], ranks.host[rank], core, *(None if math.isnan(v) else v for v in values)]

        names = ["CPU time (s)", "CPU use (cores)", "computing (share)", "most memory (bytes)"]
        return Sheet(["rank", "process", "host", "core", *names], [cells(rank) for rank in figures.order.tolist()])


def _known(value: float, words: Callable[[float], str]) -> str:
    return "unknown" if math.isnan(value) else words(value)

"""Wait states: where the waiting was felt, and who caused it."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import State
from viz.analysis.causes.blame import blame_of
from viz.analysis.causes.places import Places
from viz.analysis.causes.waits import waits_of
from viz.views.causes.ranking import Ranking, place_rows, rank_rows
from viz.views.charts.chart import NO_EVENTS, Chart
from viz.views.charts.sketch import Key, hint
from viz.views.charts.units import NANOSECONDS
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS
from viz.views.scene import Surface
from viz.views.view import Options, Picture, Sheet

# In the order of WaitKind, and in the colours of the calls that mostly have them.
_PARTS = (
    ("Late sender", STATE_COLOURS[State.RECEIVE]),
    ("Late receiver", STATE_COLOURS[State.SEND]),
    ("All to all", STATE_COLOURS[State.COLLECTIVE]),
    ("Late broadcast", "#8c3f6b"),
    ("Early reduce", "#ebc3da"),
)


class WaitsChart(Chart[Ranking]):
    name, title, group = "waits", "Wait states", "Overview"
    purpose = "Where did ranks wait, and who kept them waiting?"
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {"by": ("call", "waiting rank", "late rank")}

    def measure(self, focus: Focus, options: Options) -> Ranking:
        index, by, threads = self.index, options["by"], self.trace.threads
        waits = index.shared(waits_of)
        time = (waits.end.clip(focus.start, focus.end) - waits.start.clip(focus.start, focus.end)).astype(np.float64)

        def summed(keys: Ints, weights: Floats) -> Floats:
            size = (int(keys.max(initial=0)) + 1) * len(_PARTS)
            return np.bincount(keys * len(_PARTS) + waits.kind, weights, size).astype(float).reshape(-1, len(_PARTS))

        if by == "call":
            rows = place_rows(index, summed(index.shared(Places).number[waits.call], time))
        elif by == "waiting rank":
            rows = rank_rows(index, summed(threads.rank[waits.thread], time))
        else:
            blame = index.shared(blame_of)
            rows = rank_rows(index, summed(threads.rank[blame.culprit], blame.cost * time / (waits.end - waits.start)))
        return Ranking(by, _PARTS, rows, max(1, focus.span * len(self.trace.ranks)))

    def draw(self, figures: Ranking, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not figures.rows:
            return hint("No rank waited for another in this range." if self.trace.duration else NO_EVENTS, surface)
        sketch, totals = self.sketch(surface), np.sum([row.parts for row in figures.rows], axis=0)
        if figures.by == "late rank":
            sketch.caption("The waiting that each rank caused, also through chains of waits.")
        present = [(part, total) for part, total in zip(_PARTS, totals, strict=True) if total]
        sketch.legend(Key(f"{name} {NANOSECONDS.words(total)}", colour) for (name, colour), total in present)
        return figures.draw(self.index, sketch, focus, first_row, "Of all ranks' time.")

    def sheet(self, figures: Ranking) -> Sheet:
        return figures.sheet()

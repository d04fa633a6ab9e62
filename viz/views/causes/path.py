"""What lies on the critical path."""

from collections.abc import Hashable, Mapping
from typing import ClassVar

import numpy as np

from tracer.trace import State
from viz.analysis.causes.critical_path import path_profile
from viz.analysis.causes.places import Places
from viz.views.causes.ranking import Ranking, place_rows, rank_rows
from viz.views.charts.chart import NO_EVENTS, Chart
from viz.views.charts.sketch import Key, hint
from viz.views.focus import Focus
from viz.views.palette import PATH_COLOUR, STATE_COLOURS
from viz.views.scene import Surface
from viz.views.view import Options, Picture, Sheet

_PARTS = (("Work", STATE_COLOURS[State.COMPUTE]), ("Within MPI", STATE_COLOURS[State.MANAGEMENT]))


class PathChart(Chart[Ranking]):
    name, title, group = "critical-path", "Critical path", "Overview"
    purpose = "Which code sets the length of the whole run?"
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {"by": ("place", "rank")}

    def depends_on(self, focus: Focus) -> Hashable:
        return None

    def measure(self, focus: Focus, options: Options) -> Ranking:
        index, profile = self.index, self.index.shared(path_profile)
        whole = max(1.0, float(profile.by_rank.sum()))
        if options["by"] == "rank":
            return Ranking("rank", [("On the path", PATH_COLOUR)], rank_rows(index, profile.by_rank[:, None]), whole)
        is_work = index.shared(Places).is_work
        times = profile.by_place[:, None] * np.column_stack([is_work, ~is_work])
        return Ranking("place", _PARTS, place_rows(index, times), whole)

    def draw(self, figures: Ranking, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not figures.rows:
            return hint(NO_EVENTS, surface)
        sketch = self.sketch(surface)
        sketch.caption("Only shortening what lies on this path shortens the run.")
        sketch.legend(Key(*part) for part in figures.parts if len(figures.parts) > 1)
        return figures.draw(self.index, sketch, focus, first_row, "Of the whole path.")

    def sheet(self, figures: Ranking) -> Sheet:
        return figures.sheet()

"""One drawing of the timeline, with what is needed to tell what lies under a point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viz.views.scene import Box, Polygons, Rect, Shape, Surface
from viz.views.timeline.arrows import Arrows
from viz.views.timeline.bars import Codes
from viz.views.timeline.collectives import Ties
from viz.views.timeline.layout import Layout
from viz.views.timeline.legend import Entry
from viz.views.timeline.signs import Signs


@dataclass(frozen=True, eq=False)
class Frame:
    """One that only shows a hint has nothing but shapes. The cursor is not among them: it moves far more often."""

    shapes: list[Shape]
    layout: Layout | None = None
    strip: Rect | None = None  # the overview
    notice: Rect | None = None
    legend: Sequence[tuple[Rect, Entry]] = ()
    codes: Codes | None = None
    arrows: Arrows | None = None
    transfers: Arrows | None = None
    ties: Ties | None = None
    signs: Sequence[Signs] = ()

    def cursor(self, time: int | None, duration: int, surface: Surface) -> list[Shape]:
        if time is None or not self.layout:
            return []
        theme, area = surface.theme, self.layout.area
        shapes: list[Shape] = []
        if self.strip:
            x = round(self.strip.left + time / duration * (self.strip.width - 1))
            shapes.append(Box(self.strip._replace(left=x, width=1), theme.ink))
        if self.layout.focus.start <= time <= self.layout.focus.end:
            x = round(float(self.layout.x(time)))
            shapes.append(Box(area._replace(left=x - 2, width=4), theme.paper))
            shapes.append(Box(area._replace(left=x - 1, width=2), theme.ink))
            shapes.append(Polygons(np.array([[(0, -1.0), (6, 7), (-6, 7)]]) + np.array([x, area.bottom]), theme.ink))
        return shapes

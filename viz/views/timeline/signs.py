"""Signs on the bars: the user's marks, unmatched messages, and the call that a rank died in."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tracer.table import Floats, Ints
from viz.analysis.index import Index
from viz.analysis.timeline.events import Events, Landmarks
from viz.views.palette import Theme
from viz.views.scene import Polygons, Shape, Surface, Text
from viz.views.timeline.layout import Layout

Kind = Literal["mark", "unmatched", "open call"]

ALARM = "#d1242f"
NAMES: dict[Kind, str] = {"mark": "Mark", "unmatched": "Unmatched message", "open call": "Never returned"}
_MOST = 600  # of each kind
_OUTLINES: dict[Kind, Floats] = {
    "mark": np.array([(-0.9, -0.7), (0.9, -0.7), (0, 0.9)]),
    "unmatched": np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(12) * np.pi / 6]) * 0.9,
    "open call": np.array([(0, 1), (2, 3), (3, 2), (1, 0), (3, -2), (2, -3), (0, -1)]) / 3,
}
_OUTLINES["open call"] = np.concatenate([_OUTLINES["open call"], -_OUTLINES["open call"][1:-1]])


@dataclass(frozen=True, eq=False)
class Signs:
    kind: Kind
    rows: Ints  # intervals, or messages for the unmatched
    counts: Ints  # how many each stands for
    points: Floats

    def near(self, x: float, y: float) -> int | None:
        away = np.hypot(*(self.points - (x, y)).T)
        return int(away.argmin()) if away.min(initial=np.inf) <= 6 else None


def landmarks_by_kind(index: Index) -> dict[Kind, Events]:
    """Of the kinds that occur."""
    found = index.shared(Landmarks)
    kinds: dict[Kind, Events] = {"mark": found.marks, "unmatched": found.unmatched, "open call": found.open_calls}
    return {kind: events for kind, events in kinds.items() if len(events)}


def find_signs(index: Index, layout: Layout) -> list[Signs]:
    found = []
    for kind, events in landmarks_by_kind(index).items():
        cells = layout.area.width / 10
        while True:
            places, counts = events.first_between(index.activity.key(layout.threads[:, None], layout.times(cells)))
            if len(places) <= _MOST or (cells := cells / 2) < 1:
                break
        threads, times = np.divmod(events.keys[places], index.activity.key(1, 0))
        points = np.stack([layout.x(times), layout.y(threads) - (kind == "mark") * layout.bar_height / 2], 1)
        found.append(Signs(kind, events.rows[places], counts, points))
    return found


def sign_shapes(kind: Kind, points: Floats, size: float, theme: Theme) -> list[Shape]:
    """On a halo, so that they stand out from any state."""
    outline, centres = _OUTLINES[kind], points[:, None]
    halo = _OUTLINES["unmatched"] * 1.2 if kind == "open call" else outline
    shapes: list[Shape] = [
        Polygons(centres + halo * (size + 2), theme.paper),
        Polygons(centres + outline * size, theme.ink if kind == "mark" else ALARM),
    ]
    return [*shapes, Polygons(centres + outline * size * 0.5, theme.paper)] if kind == "unmatched" else shapes


def draw_signs(signs: Signs, index: Index, layout: Layout, surface: Surface) -> list[Shape]:
    size = min(5.5, max(2, layout.bar_height / 2.2))
    shapes = sign_shapes(signs.kind, signs.points, size, surface.theme)
    if signs.kind == "mark" and layout.bar_height >= 2.4 * surface.line_height:
        (xs, ys), trace = signs.points.T, index.trace
        rights = np.where(np.diff(ys, append=np.inf) == 0, np.roll(xs, -1), layout.area.right)
        for row, x, y, room in zip(signs.rows, xs, ys, rights - xs - 14, strict=True):
            if room > 20 and (text := surface.fitted(trace.regions.name[trace.intervals.region[row]], room)):
                shapes.append(Text(x + 7, y + surface.line_height * 0.5, text, "#06090c", scale=0.9))
    return shapes

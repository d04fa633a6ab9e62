"""The links of the graph, as wide as their traffic, and the messages that travel along them."""

from collections.abc import Callable, Iterator

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import State
from viz.views.palette import STATE_COLOURS, Theme
from viz.views.rank_map import RankMap, arrowheads, point_along
from viz.views.scene import Box, Lines, Polygons, Rect, Shape, Surface, Text

MOST_LINKS = 13_000  # a cubic torus of 4,096 ranks has 12,288
MOST_DIAMONDS = 600
_MOST_BANDS, _MOST_TWO_HEADED, _MOST_LABELS = 500, 100, 40
_SMALLEST_WITH_BANDS, _WIDEST, _SHADES, _SMALL = 12, 8, 4, 0.85
_INK_BUDGET = 400_000  # pixels of line in a frame


class Edges:
    """The heaviest links, as many as can be told apart. `weights` have a column for either way."""

    def __init__(self, ranks: RankMap, ends: Ints, weights: Floats, used: Ints) -> None:
        self._ranks, self._ends, self._used = ranks, ends, used > 0
        self._weights = weights
        rows = np.flatnonzero(self._used.any(axis=1))
        self.count = len(rows)
        if len(rows) > MOST_LINKS:
            rows = rows[np.argpartition(-weights[rows], MOST_LINKS)[:MOST_LINKS]]
        rows = rows[np.argsort(-weights[rows], kind="stable")]
        spokes = ranks.centres[ends[rows]]
        lengths = np.hypot(*(spokes[:, 1] - spokes[:, 0]).T)
        drawn = np.cumsum(lengths) <= _INK_BUDGET
        self.rows, lengths = rows[drawn], lengths[drawn]
        self._far = lengths > 2.5 * (np.median(lengths) if len(lengths) else 0)
        self._cover = max(float(lengths.sum() / (np.ptp(ranks.centres, axis=0) + ranks.size).prod()), 1e-6)
        self.even = self.count > 1 and np.ptp(weights[rows]) == 0
        self.heaviest = float(weights[rows].max(initial=0))
        self.wide = ranks.size[1] >= _SMALLEST_WITH_BANDS and len(self.rows) <= _MOST_BANDS and self._cover < 0.2

    def shapes(self, theme: Theme, own: Ints, selected: int | None) -> list[Shape]:
        """Links that are not the pattern's `own`, or cross many others, are fainter; the selected rank's stand out."""
        chosen = (self._ends[self.rows] == (-1 if selected is None else selected)).any(axis=1)
        usual = own[self.rows] > 0
        far = self._far & (len(self.rows) > _MOST_LABELS)
        faded = 1.0 if selected is None else 0.5
        inks = np.select([chosen, ~usual, far], [0.9, 0.2 * faded, 0.25 * faded], 0.5 * faded)
        draw = self._bands if self.wide else self._lines
        return [shape for ink in np.unique(inks).tolist() for shape in draw(self.rows[inks == ink], theme, ink)]

    def labels(self, surface: Surface, room: Rect, selected: int | None, say: Callable[[float], str]) -> list[Shape]:
        """On all links if they are few and differ; else on those of the selected rank."""
        rows = self.rows if selected is None else self.rows[(self._ends[self.rows] == selected).any(axis=1)]
        shapes: list[Shape] = []
        taken: list[Rect] = []
        for row in rows if self.wide and not self.even and len(rows) <= _MOST_LABELS else ():
            text = say(self._weights[row])
            size = surface.text_width(text) * _SMALL + 6, surface.line_height * _SMALL
            one, other = self._ends[row].tolist()
            if rect := self._ranks.label_place((one, other), size, room, taken):
                taken.append(rect)
                middle = rect.left + rect.width / 2, rect.top + rect.height / 2
                shapes += [Box(rect, surface.theme.paper), Text(*middle, text, surface.theme.ink, "middle", _SMALL)]
        return shapes

    def link_at(self, x: float, y: float) -> int | None:
        if not len(self.rows):
            return None
        if self.wide:
            paths = [self._ranks.path(*pair) for pair in self._ends[self.rows].tolist()]
            owners = np.repeat(self.rows, [len(path) - 1 for path in paths])
            starts, ends = np.concatenate([path[:-1] for path in paths]), np.concatenate([path[1:] for path in paths])
        else:
            owners, (starts, ends) = self.rows, self._ranks.centres[self._ends[self.rows].T]
        way, off = ends - starts, np.array([x, y]) - starts
        along = ((off * way).sum(axis=1) / np.maximum((way * way).sum(axis=1), 1e-9)).clip(0, 1)
        apart = np.hypot(*(off - way * along[:, None]).T)
        return int(owners[apart.argmin()]) if apart.min() <= 5 else None

    def _strength(self, rows: Ints) -> Floats:
        return np.asarray(self._weights[rows] / self.heaviest if self.heaviest else np.zeros(len(rows)))

    def _lines(self, rows: Ints, theme: Theme, ink: float) -> Iterator[Shape]:
        """Where wide lines would merge, the heavier are darker."""
        crowd = np.bincount(self._ends[rows].ravel()).max()  # the lines at the heart of a star would drown its ranks
        thinning = 1 if ink > 0.5 else 0.12 / self._cover
        shades = np.ceil(self._strength(rows) * _SHADES).clip(1)
        for shade in np.unique(shades):
            opacity = (
                min(1, 1.6 * ink) * (0.2 + 0.8 * shade / _SHADES) * float(np.clip(min(12 / crowd, thinning), 0.06, 1))
            )
            yield Lines(self._ranks.centres[self._ends[rows[shades == shade]]], theme.ink, round(opacity, 3))

    def _bands(self, rows: Ints, theme: Theme, ink: float) -> Iterator[Shape]:
        side, crowd = float(self._ranks.size[1]), np.bincount(self._ends[self.rows].ravel()).max()
        widest = max(1.5, min(_WIDEST, side / 6, 80 / crowd, 0.15 / self._cover))
        bands: dict[int, list[Floats]] = {}
        heads = []
        for row, width in zip(rows, np.maximum(1, self._strength(rows) * widest).tolist(), strict=True):
            path = self._ranks.path(*self._ends[row].tolist())
            length = min(5 + 1.6 * width, float(np.hypot(*np.diff(path, axis=0).T).sum()) / 2.5)
            band = path.copy()
            if len(self.rows) <= _MOST_TWO_HEADED or not self._used[row].all():
                for way in np.flatnonzero(self._used[row]):
                    ahead = slice(None, None, -1 if way else 1)
                    heads.append(arrowheads([path[ahead]], length)[0])
                    last = path[ahead][-2] - path[ahead][-1]
                    band[ahead][-1] += last * min(0.9, 0.8 * length / max(float(np.hypot(*last)), 1e-9))
            bands.setdefault(len(band), []).append(_outline(band, width))
        for outlines in (*bands.values(), heads):
            if outlines:
                yield Polygons(np.array(outlines), theme.tint(ink))


def flight_places(ranks: RankMap, pairs: Ints, travelled: Floats, along_paths: bool) -> Floats:
    if along_paths and len(pairs):
        paths = (ranks.path(*pair) for pair in pairs.tolist())
        return np.array([point_along(path, share) for path, share in zip(paths, travelled.tolist(), strict=True)])
    starts, ends = ranks.centres[pairs.T]
    return np.asarray(starts + (ends - starts) * travelled[:, None])


def diamonds(places: Floats, radius: float, theme: Theme) -> list[Shape]:
    corners = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) * radius
    if radius < 4:
        return [Polygons(places[:, None] + corners, theme.ink)]
    inner = Polygons(places[:, None] + corners * 0.7, STATE_COLOURS[State.SEND])
    return [Polygons(places[:, None] + corners, theme.ink), inner]


def _outline(path: Floats, width: float) -> Floats:
    ahead = np.concatenate([path[1:], path[-1:]]) - np.concatenate([path[:1], path[:-1]])
    aside = ahead[:, ::-1] / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None] * (-width / 2, width / 2)
    return np.concatenate([path + aside, (path - aside)[::-1]])

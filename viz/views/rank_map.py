"""The boxes of ranks in an area, as large as fit, and the paths between them."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tracer.table import Floats
from viz.views.scene import Rect
from viz.views.topology import Topology

MOST_RANKS = 1024  # in the checker's view, which has a Python object for each rank at each step

Sizes = Sequence[tuple[float, float, float]]  # width and height of a box and the least gap, in lines of text
_SIZES = ((12, 6.4, 3), (10.5, 5.3, 2.5), (8.5, 4.2, 2), (6.4, 3.1, 1.5), (4.6, 2.1, 1.2), (2.6, 1.7, 1), (2, 1.3, 0.4))
_SAMPLES = np.linspace(0, 1, 25)[:, None]


class RankMap:
    def __init__(self, topology: Topology, area: Rect, line: float, sizes: Sizes = _SIZES) -> None:
        self._line = line
        whole = np.array([area.width, area.height])
        for width, height, gap in _sizes(line, sizes):
            self.size = np.array([width, height])
            room = np.maximum(whole - self.size, 0)
            if (whole >= self.size).all() and (topology.gaps * room >= self.size + gap).any(axis=1).all():
                break
        self.centres: Floats = topology.points * room + self.size / 2 + (area.left, area.top)
        self._corners: list[list[float]] = (self.centres - self.size / 2).tolist()
        self._middle = np.array([area.left, area.top]) + whole / 2
        self._paths: dict[tuple[int, int], Floats] = {}

    def box(self, rank: int, margin: float = 0) -> Rect:
        (left, top), (width, height) = self._corners[rank], self.size.tolist()
        return Rect(left - margin, top - margin, width + 2 * margin, height + 2 * margin)

    def rank_at(self, x: float, y: float) -> int | None:
        distances = (np.abs(self.centres - (x, y)) - self.size / 2).max(axis=1)
        return int(distances.argmin()) if distances.min() <= 3 else None

    def covers(self, rect: Rect) -> bool:
        half = np.array([rect.width, rect.height]) / 2
        return bool((np.abs(self.centres - half - (rect.left, rect.top)) < half + self.size / 2).all(axis=1).any())

    def label_place(
        self, pair: tuple[int, int], size: tuple[float, float], room: Rect, taken: Collection[Rect]
    ) -> Rect | None:
        """On or beside the path, within the room, and clear of the boxes and of other labels."""
        for rect in _spots(self.path(*pair), *size):
            inside = rect.left >= room.left and rect.right <= room.right and room.top <= rect.top
            clear = inside and rect.bottom <= room.bottom and not self.covers(rect)
            if clear and not any(_overlap(rect, other) for other in taken):
                return rect
        return None

    def path(self, start: int, end: int) -> Floats:
        """Points from the edge of one box to the edge of the other."""
        pair = (min(start, end), max(start, end))
        if pair not in self._paths:
            self._paths[pair] = self._loop(start) if start == end else self._route(*pair)
        return self._paths[pair][:: 1 if start <= end else -1]

    def spokes(self, pairs: Collection[tuple[int, int]]) -> Floats:
        """Straight lines from centre to centre: quick, for boxes that are too small for arrows."""
        lines: Floats = self.centres[np.array(list(pairs))]
        return lines

    def _loop(self, rank: int) -> Floats:
        angles = np.linspace(np.pi, 2.5 * np.pi, 13)
        corner = self.centres[rank] + self.size * (0.5, -0.5)
        loop: Floats = corner + np.column_stack([np.cos(angles), np.sin(angles)]) * min(self._line, self.size[1]) * 0.6
        return loop

    def _route(self, start: int, end: int) -> Floats:
        first, last = self.centres[start], self.centres[end]
        way = last - first
        length = max(float(np.hypot(*way)), 1e-6)
        aside = np.array([-way[1], way[0]]) / length
        along, off = (self.centres - first) @ way / length**2, np.abs((self.centres - first) @ aside)
        if np.abs(aside).max() > 0.999 and ((off < 1) & (along > 0.01) & (along < 0.99)).any():
            # Straight along a row it would seem to join the ranks in between, so it takes a lane beside them.
            aside *= 1 if aside @ (first - self._middle) >= 0 else -1
            half = float(np.abs(aside) @ self.size) / 2
            lane = half + min(self._line * 0.7, half) * (1 - (2 * _SAMPLES - 1) ** 12)
            beside: Floats = first + way * _SAMPLES + aside * lane
            return beside
        hidden = min(float((self.size / 2 / np.maximum(np.abs(way), 1e-6)).min()), 0.49)
        straight: Floats = first + way * np.array([[hidden], [1 - hidden]])
        return straight


def _sizes(line: float, sizes: Sizes) -> Iterator[tuple[float, float, float]]:
    yield from ((round(width * line), round(height * line), gap * line) for width, height, gap in sizes)
    yield from ((side, side, side * 0.4) for side in range(round(line), 1, -1))


def _spots(path: Floats, width: float, height: float) -> Iterator[Rect]:
    """A short edge would vanish under its label, which then stands beside it."""
    across, down = np.abs(path[-1] - path[0])
    on_it = [(0.0, 0.0)] if across > width + 3 * height or down > 3.5 * height else []
    beside = (0.0, height * 0.9) if across > down else (width / 2 + 6, 0.0)
    for share in (0.5, 0.35, 0.65):
        x, y = point_along(path, share).tolist()
        for right, up in (*on_it, beside, (-beside[0], -beside[1])):
            yield Rect(x + right - width / 2, y - up - height / 2, width, height)


def _overlap(one: Rect, other: Rect) -> bool:
    return one.left < other.right and other.left < one.right and one.top < other.bottom and other.top < one.bottom


def point_along(path: Floats, share: float) -> Floats:
    index, rest = divmod(min(share, 0.999) * (len(path) - 1), 1)
    point: Floats = path[int(index)] * (1 - rest) + path[int(index) + 1] * rest
    return point


def segments(paths: list[Floats]) -> Floats:
    return np.concatenate([np.stack([path[:-1], path[1:]], axis=1) for path in paths])


def ribbons(paths: list[Floats], width: float) -> Floats:
    """Wide lines, as a quadrilateral for each segment."""
    lines = segments(paths)
    aside = _unit(lines[:, 1] - lines[:, 0])[:, ::-1] * (-width / 2, width / 2)
    return np.stack([lines[:, 0] + aside, lines[:, 1] + aside, lines[:, 1] - aside, lines[:, 0] - aside], axis=1)


def arrowheads(paths: list[Floats], length: float) -> Floats:
    tips = np.array([path[-1] for path in paths])
    back = _unit(np.array([path[-2] for path in paths]) - tips) * length
    aside = back[:, ::-1] * (-0.45, 0.45)
    return np.stack([tips, tips + back + aside, tips + back - aside], axis=1)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(np.hypot(*vectors.T), 1e-9)[:, None]
    return units

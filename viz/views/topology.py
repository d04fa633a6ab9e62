"""Where ranks stand in a picture: by their grid if they have one, else by the shape of who talks to whom."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, Protocol

import numpy as np

from tracer.table import Floats, Ints
from viz.analysis.patterns import Pattern, distances, neighbours_of

Kind = Literal["grid", "ring", "chain", "star", "tree", "pipeline", "hypercube", "group"]
Point = tuple[float, float]

_MOST_ON_CIRCLE, _MOST_ON_WIDE_CIRCLE = 20, 64  # a run's boxes hold less text
_MOST_IN_COLUMN, _LEAST_IN_ROW, _MOST_LEAVES = 5, 8, 40
_MOST_MESH_LINKS, _LANDMARKS = 16, 8
_NEAR = 4  # times the least distance between two ranks


class Member(Protocol):
    @property
    def process(self) -> str: ...
    @property
    def coords(self) -> tuple[int, ...]: ...  # empty without a grid


@dataclass(frozen=True, eq=False)
class Topology:
    kind: Kind
    points: Floats  # rank, xy; from 0 to 1
    gaps: Floats  # the distinct offsets between near ranks, which bound the size of a box


def find_topology(members: Sequence[Member], links: Iterable[tuple[int, int]]) -> Topology:
    return _topology(*_lay_out(members, neighbours_of(len(members), np.array(list(links), np.int64))))


def arrange_pattern(pattern: Pattern, ends: Ints, processes: Sequence[str]) -> Topology:
    """Of a run. `ends` are its links; ranks outside the pattern stand above it."""
    ranks, size = pattern.ranks.tolist(), max(len(processes), 1)
    kind: Kind
    match pattern.kind:
        case "ring":
            kind, places = "ring", _loop(ranks, _MOST_ON_WIDE_CIRCLE)
        case "line":
            kind, places = "chain", _rows([ranks]) if len(ranks) <= _LEAST_IN_ROW else _snake(ranks)
        case "star":
            kind, places = "star", _star(ranks[0], ranks[1:])
        case "grid" | "torus" | "cylinder":
            kind, places = "grid", _sheets(dict(zip(ranks, np.ndindex(pattern.dims), strict=True)))
        case "hypercube":
            kind, places = "hypercube", {ranks[index]: place for index, place in _hypercube(len(ranks)).items()}
        case "tree":
            kind, places = "tree", _tree(neighbours_of(size, ends[pattern.links]), ranks[0])
        case "none" if 1 < len(set(processes)) < size:
            kind, places = "pipeline", _rows(list(_teams(processes).values()))
        case "none" if size > _MOST_ON_CIRCLE and 0 < len(ends) <= _MOST_MESH_LINKS * size:
            kind, places = "group", _mesh(neighbours_of(size, ends))
        case _:
            kind, places = "group", _loop(range(size), _MOST_ON_WIDE_CIRCLE)
    return _topology(kind, _with_others_above(places, size))


def arrange_around_hub(size: int) -> Topology:
    """The hub comes after the last rank."""
    return _topology("star", _star(size, list(range(size))))


def _topology(kind: Kind, places: dict[int, Point]) -> Topology:
    points = np.array([places[rank] for rank in range(len(places))], dtype=float)
    points -= points.min(axis=0)
    extent = points.max(axis=0)
    points = np.where(extent > 1e-9, points / np.maximum(extent, 1e-9), 0.5)
    return Topology(kind, points, _gaps(points))


def _gaps(points: Floats) -> Floats:
    """A sweep from left to right, which ends where no pair is near any more."""
    points = points[np.lexsort(points.T[::-1])]
    least, found = 1.0, [np.zeros((0, 2))]
    for shift in range(1, len(points)):
        apart = np.abs(points[shift:] - points[:-shift])
        if apart[:, 0].min() > least * _NEAR:
            break
        reach = np.maximum(*apart.T)
        least = min(least, float(reach.min()))
        found.append(apart[reach <= least * _NEAR])
    gaps = np.concatenate(found)
    distinct = np.unique((gaps[np.maximum(*gaps.T) <= least * _NEAR].round(6)) @ np.array([1, 1j]))
    return np.column_stack([distinct.real, distinct.imag])


def _teams(processes: Iterable[str]) -> dict[str, list[int]]:
    teams: dict[str, list[int]] = {}
    for rank, process in enumerate(processes):
        teams.setdefault(process, []).append(rank)
    return teams


def _lay_out(members: Sequence[Member], neighbours: list[set[int]]) -> tuple[Kind, dict[int, Point]]:
    ranks, degrees = range(len(members)), [len(each) for each in neighbours]
    teams = _teams(member.process for member in members)
    for team in teams.values():
        if sum(highest > 0 for highest in members[team[-1]].coords) > 1:
            return "grid", _grid(members, team)
    levels = _levels(neighbours, 0)
    connected = sum(map(len, levels)) == len(ranks)
    is_tree = connected and sum(degrees) == 2 * len(ranks) - 2
    hub = degrees.index(max(degrees))
    # A master need not have reached every worker.
    is_master = len(teams) == 2 and len(teams[members[hub].process]) == 1 and degrees[hub] > 0
    if sum(degrees) == 2 * degrees[hub] and len(ranks) > 3 and (is_master or (is_tree and len(teams) == 1)):
        return "star", _star(hub, [rank for rank in ranks if rank != hub])
    if connected and set(degrees) == {2}:
        return "ring", _loop(_along(neighbours, 0))
    flips_bits = all((rank ^ other).bit_count() == 1 for rank in ranks for other in neighbours[rank])
    if connected and flips_bits and not is_tree and len(ranks) > 4:
        return "hypercube", _hypercube(len(ranks))
    if is_tree and degrees[hub] <= 2 and len(ranks) > 1:
        order = _along(neighbours, degrees.index(1))
        if len(teams) == 1 or len(teams) == len(ranks) or len(order) > _MOST_IN_COLUMN:
            places = _rows([[rank] for rank in order]) if len(order) <= _MOST_IN_COLUMN else _snake(order)
            return "chain" if len(teams) == 1 else "pipeline", places
    if len(teams) > 1:
        return "pipeline", _rows(list(teams.values()))
    return ("tree", _rows(levels)) if is_tree and len(ranks) > 1 else ("group", _loop(ranks))


def _levels(neighbours: list[set[int]], root: int) -> list[list[int]]:
    """Children keep the order of their parents, so that the edges of a tree do not cross."""
    levels, seen = [[root]], {root}
    while below := list(dict.fromkeys(each for rank in levels[-1] for each in sorted(neighbours[rank] - seen))):
        levels.append(below)
        seen.update(below)
    return levels


def _along(neighbours: list[set[int]], start: int) -> list[int]:
    order, seen = [start], {start}
    while ahead := neighbours[order[-1]] - seen:
        order.append(min(ahead))
        seen.add(order[-1])
    return order


def _grid(members: Sequence[Member], team: list[int]) -> dict[int, Point]:
    axes = [axis for axis, highest in enumerate(members[team[-1]].coords) if highest]
    coords = {rank: tuple(members[rank].coords[axis] for axis in axes) for rank in team}
    return _with_others_above(_sheets(coords), len(members))


def _sheets(coords: dict[int, tuple[int, ...]]) -> dict[int, Point]:
    """The last two axes are rows and columns. Further ones make sheets, which are tiled."""
    sheets = {sheet: number for number, sheet in enumerate(sorted({each[:-2] for each in coords.values()}))}
    across, (last_row, last_column) = math.ceil(math.sqrt(len(sheets))), max(coords.values())[-2:]
    places = {}
    for rank, each in coords.items():
        down, right = divmod(sheets[each[:-2]], across)
        places[rank] = (right * (last_column + 1.6) + each[-1], down * (last_row + 1.6) + each[-2])
    return places


def _with_others_above(places: dict[int, Point], size: int) -> dict[int, Point]:
    if len(places) == size:
        return places
    points = np.array(list(places.values()), float)
    (left, top), (right, _) = points.min(axis=0), points.max(axis=0)
    pitch = float(np.sort(np.hypot(*(points - points[0]).T))[1])
    others = _rows([[rank for rank in range(size) if rank not in places]])
    return places | {rank: ((left + right) / 2 + x * pitch, top - (1.3 + y) * pitch) for rank, (x, y) in others.items()}


def _tree(neighbours: list[set[int]], root: int) -> dict[int, Point]:
    """Each leaf has a column, and a parent stands over its children. In a large tree each branch has a patch."""
    levels = _levels(neighbours, root)
    depths = {rank: depth for depth, level in enumerate(levels) for rank in level}
    children = {rank: sorted(each for each in neighbours[rank] if depths[each] > depths[rank]) for rank in depths}
    widths: dict[int, int] = {}
    for rank in reversed(depths):
        widths[rank] = sum(widths[child] for child in children[rank]) or 1
    if widths[root] > _MOST_LEAVES or len(levels) > _MOST_LEAVES:
        order, ahead = [], [(root, False)]
        while ahead:
            rank, opened = ahead.pop()
            if opened:
                order.append(rank)
            else:
                below = [(child, False) for child in reversed(children[rank])]
                ahead += [*below[: len(below) // 2], (rank, True), *below[len(below) // 2 :]]
        return _patches(order)
    lefts = {root: 0}
    for rank in depths:
        edges = accumulate((widths[child] for child in children[rank]), initial=lefts[rank])
        lefts.update(zip(children[rank], edges, strict=False))
    return {rank: (lefts[rank] + widths[rank] / 2, depth) for rank, depth in depths.items()}


def _patches(order: Sequence[int]) -> dict[int, Point]:
    """A table that is filled quarter by quarter, so that any stretch of the order lies close together."""
    across = math.ceil(math.sqrt(len(order)))
    rows, columns = np.divmod(np.arange(len(order)), across)
    x, y = columns * 256 // across, rows * 256 // (rows[-1] + 1)
    cells = np.lexsort([axis >> bit & 1 for bit in range(8) for axis in (y, x)])
    return {rank: (int(columns[cell]), int(rows[cell])) for rank, cell in zip(order, cells, strict=True)}


def _mesh(neighbours: list[set[int]]) -> dict[int, Point]:
    """Ranks that talk stand close: their distances to a few far-flung ranks are flattened, then dealt into a table."""
    away = [distances(neighbours, 0)]
    for _ in range(_LANDMARKS):
        away.append(distances(neighbours, int(np.min(away, axis=0).argmax())))
    squares = np.array(away, float).T ** 2
    squares -= squares.mean(axis=0)
    x, y = np.linalg.svd(squares - squares.mean(axis=1, keepdims=True), full_matrices=False)[0].T[:2].round(9)
    columns = np.array_split(np.argsort(x, kind="stable"), math.ceil(math.sqrt(1.5 * len(neighbours))))
    return {
        rank: (column, row)
        for column, ranks in enumerate(columns)
        for row, rank in enumerate(ranks[np.argsort(y[ranks], kind="stable")].tolist())
    }


def _hypercube(size: int) -> dict[int, Point]:
    """A cube is a square within a square. Larger ones are tables in Gray code, whose neighbours differ in one bit."""
    if size <= 8:
        reach = (1.0, 0.36)
        return {r: ((r % 2 * 2 - 1) * reach[r // 4], ((r & 2) - 1) * reach[r // 4]) for r in range(size)}
    bits = ((size - 1).bit_length() + 1) // 2
    position = {index ^ index >> 1: index for index in range(1 << bits)}
    return {rank: (position[rank % (1 << bits)], position[rank >> bits]) for rank in range(size)}


def _circle(ranks: Sequence[int], radius: float = 1.0) -> dict[int, Point]:
    turn = math.tau / len(ranks)
    start = -turn / 2 if len(ranks) == 4 else 0.0  # a square has more room than a diamond
    angles = {rank: start + index * turn for index, rank in enumerate(ranks)}
    return {rank: (radius * math.sin(angle), -radius * math.cos(angle)) for rank, angle in angles.items()}


def _loop(order: Sequence[int], most_on_circle: int = _MOST_ON_CIRCLE) -> dict[int, Point]:
    return _circle(order) if len(order) <= most_on_circle else _snake(order)


def _snake(order: Sequence[int]) -> dict[int, Point]:
    """To and fro in an even number of rows, so that it ends on the side where it began."""
    across = math.ceil(len(order) / (2 * math.ceil(math.sqrt(len(order)) / 2)))
    cells = {rank: divmod(index, across) for index, rank in enumerate(order)}
    return {rank: (across - 1 - column if row % 2 else column, row) for rank, (row, column) in cells.items()}


def _star(hub: int, rest: list[int]) -> dict[int, Point]:
    places: dict[int, Point] = {hub: (0, 0)}
    orbits = 1 if len(rest) <= _MOST_ON_CIRCLE else math.ceil(math.sqrt(len(rest) / 3)) - 2
    radii = range(2, orbits + 2)
    ends = np.round(np.cumsum([0, *radii]) / sum(radii) * len(rest)).astype(int)
    for radius, first, last in zip(radii, ends, ends[1:], strict=False):
        places |= _circle(rest[first:last], radius)
    return places


def _rows(groups: list[list[int]]) -> dict[int, Point]:
    """One below the other, each centred. A long one takes several lines."""
    longest = max(_LEAST_IN_ROW, math.ceil(1.5 * math.sqrt(sum(map(len, groups)))))
    places: dict[int, Point] = {}
    y = 0.0
    for group in filter(None, groups):
        across = math.ceil(len(group) / math.ceil(len(group) / longest))
        for start in range(0, len(group), across):
            line = group[start : start + across]
            places |= {rank: (index - (len(line) - 1) / 2, y) for index, rank in enumerate(line)}
            y += 1
        y += 0.8
    return places

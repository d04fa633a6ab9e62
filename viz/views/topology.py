"""Where ranks stand in a picture: by their grid if they have one, else by the shape of who talks to whom."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from tracer.table import Floats

Kind = Literal["grid", "ring", "chain", "star", "tree", "pipeline", "hypercube", "group"]
Point = tuple[float, float]

_MOST_ON_CIRCLE = 20
_MOST_IN_COLUMN = 5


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
    neighbours: list[set[int]] = [set() for _ in members]
    for one, other in links:
        if one != other:
            neighbours[one].add(other)
            neighbours[other].add(one)
    kind, places = _lay_out(members, neighbours)
    points = np.array([places[rank] for rank in range(len(members))], dtype=float)
    points -= points.min(axis=0)
    extent = points.max(axis=0)
    points = np.where(extent > 1e-9, points / np.maximum(extent, 1e-9), 0.5)
    apart = np.abs(points[:, None] - points)[np.triu_indices(len(points), 1)]
    distances = apart.max(axis=1, initial=0)
    return Topology(kind, points, np.unique(apart[distances <= distances.min(initial=1) * 4].round(6), axis=0))


def _lay_out(members: Sequence[Member], neighbours: list[set[int]]) -> tuple[Kind, dict[int, Point]]:
    ranks, degrees = range(len(members)), [len(each) for each in neighbours]
    teams: dict[str, list[int]] = {}
    for rank, member in enumerate(members):
        teams.setdefault(member.process, []).append(rank)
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
    """The last two axes are rows and columns. Further ones make sheets, which are tiled."""
    axes = [axis for axis, highest in enumerate(members[team[-1]].coords) if highest]
    coords = {rank: tuple(members[rank].coords[axis] for axis in axes) for rank in team}
    sheets = {sheet: number for number, sheet in enumerate(sorted({each[:-2] for each in coords.values()}))}
    across, (last_row, last_column) = math.ceil(math.sqrt(len(sheets))), coords[team[-1]][-2:]
    places = {}
    for rank, each in coords.items():
        down, right = divmod(sheets[each[:-2]], across)
        places[rank] = (right * (last_column + 1.6) + each[-1], down * (last_row + 1.6) + each[-2])
    middle = max(x for x, _ in places.values()) / 2
    others = _rows([[rank for rank in range(len(members)) if rank not in places]])
    return places | {rank: (middle + x, -1.3 - y) for rank, (x, y) in others.items()}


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


def _loop(order: Sequence[int]) -> dict[int, Point]:
    return _circle(order) if len(order) <= _MOST_ON_CIRCLE else _snake(order)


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
    longest = max(8, math.ceil(1.5 * math.sqrt(sum(map(len, groups)))))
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

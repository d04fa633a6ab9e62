"""Automatic layout: processes in columns, left to right along the flow of their messages, and hubs below."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import TypeVar

from codegen.edits.processes import Point
from codegen.model.drawing import Drawing
from codegen.model.wiring import channels, hubs

Size = tuple[float, float]
Node = TypeVar("Node", bound=Hashable)

COLUMN_GAP = 190  # room for a wire with its label
ROW_GAP, _HUB_GAP = 70, 24


def arrange(
    drawing: Drawing, process_sizes: Mapping[str, Size], hub_sizes: Mapping[str, Size], keep_placed: bool = False
) -> Drawing:
    """With `keep_placed`, only what the layout does not name yet gets a place, clear of the rest."""
    sizes = {("process", process.name): process_sizes[process.name] for process in drawing.processes}
    wires = [
        (("process", ends.sends[0][0].name), ("process", ends.receives[0][0].name))
        for ends in channels(drawing).values()
        if ends.sends and ends.receives
    ]
    members = {name: [("process", process.name) for process, _ in steps] for name, steps in hubs(drawing).items()}
    on_channels = {end for wire in wires if wire[0] != wire[1] for end in wire}
    wires += [pair for joined in members.values() for pair in pairwise(joined) if not on_channels.issuperset(pair)]
    old = drawing.layout
    kept = {("process", name): at for name, at in old.processes.items()} | {
        ("hub", n): at for n, at in old.hubs.items()
    }
    places = layered(sizes, wires)
    for name, joined in members.items():
        sizes["hub", name] = hub_sizes[name]
        places["hub", name] = _below(joined, places, sizes, hub_sizes[name])
    if keep_placed:
        places = _around(places, {node: at for node, at in kept.items() if node in sizes}, sizes)
    layout = replace(
        old,
        processes={name: at for (kind, name), at in places.items() if kind == "process"},
        hubs={name: at for (kind, name), at in places.items() if kind == "hub"},
    )
    return replace(drawing, layout=layout)


def layered(sizes: Mapping[Node, Size], wires: Iterable[tuple[Node, Node]]) -> dict[Node, Point]:
    """The top left corner of each node. In a cycle, the node that comes first in `sizes` stands first."""
    targets: dict[Node, list[Node]] = {node: [] for node in sizes}
    sources: dict[Node, list[Node]] = {node: [] for node in sizes}
    for source, target in dict.fromkeys(wires):
        if source != target:
            targets[source].append(target)
            sources[target].append(source)
    column_of: dict[Node, int] = {}
    for node in _along_the_flow(targets):
        if sources[node] or targets[node]:
            column_of[node] = max((column_of[other] + 1 for other in sources[node] if other in column_of), default=0)
    columns: list[list[Node]] = [[] for _ in range(max(column_of.values(), default=-1) + 1)]
    for node in sizes:
        if node in column_of:
            columns[column_of[node]].append(node)
        else:
            columns.append([node])

    places: dict[Node, Point] = {}
    left = 0
    for number, column in enumerate(columns):
        above = {node: [places[other][1] for other in sources[node] if other in places] for node in column}
        wanted = {node: fmean(tops or [0]) for node, tops in above.items()}
        # A wire that skips this column passes above it.
        skipped = any(column_of.get(end, 0) > number for node in places for end in targets[node])
        top = ROW_GAP * 2 if skipped else 0
        for node in sorted(column, key=wanted.__getitem__):
            top = max(top, round(wanted[node]))
            places[node] = left, top
            top += round(sizes[node][1]) + ROW_GAP
        left += round(max(sizes[node][0] for node in column)) + COLUMN_GAP
    return {node: places[node] for node in sizes}


def _below(members: list[Node], places: Mapping[Node, Point], sizes: Mapping[Node, Size], hub: Size) -> Point:
    """A hub goes under everything else, so that its wires pass no node, and beside the first of its processes."""
    first = min(members, key=lambda node: places[node][0])
    bottom = max(top + sizes[node][1] for node, (_, top) in places.items())
    return round(places[first][0] + sizes[first][0] + max(COLUMN_GAP - hub[0], 0) / 2), round(bottom) + _HUB_GAP


def _along_the_flow(targets: Mapping[Node, list[Node]]) -> list[Node]:
    """Reverse postorder, in which only the wires that close a cycle point backwards."""
    finished: list[Node] = []
    seen: set[Node] = set()
    for start in targets:
        path = [] if start in seen else [(start, iter(targets[start]))]
        seen.add(start)
        while path:
            for node in path[-1][1]:
                if node not in seen:
                    seen.add(node)
                    path.append((node, iter(targets[node])))
                    break
            else:
                finished.append(path.pop()[0])
    return finished[::-1]


def _around(wanted: Mapping[Node, Point], fixed: Mapping[Node, Point], sizes: Mapping[Node, Size]) -> dict[Node, Point]:
    places = dict(fixed)
    dx, dy = next(((x - wanted[node][0], y - wanted[node][1]) for node, (x, y) in fixed.items()), (0, 0))
    for node, (x, y) in wanted.items():
        if node not in fixed:
            x, y, (width, height) = x + dx, y + dy, sizes[node]
            for other, (left, top) in sorted(places.items(), key=lambda entry: entry[1][1]):
                bottom = round(top + sizes[other][1]) + ROW_GAP
                if (
                    left - width - ROW_GAP < x < left + sizes[other][0] + ROW_GAP
                    and top - height - ROW_GAP < y < bottom
                ):
                    y = bottom
            places[node] = x, y
    return {node: places[node] for node in wanted}

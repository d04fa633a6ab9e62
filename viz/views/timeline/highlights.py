"""Events that are picked out: the selection, and what a finding is about."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tracer.table import Floats, Ints
from tracer.trace import NONE, Role, Trace
from viz.analysis.timeline.links import MessageLinks
from viz.views.palette import Theme
from viz.views.scene import Box, Polygons, Rect, Shape
from viz.views.timeline import strokes
from viz.views.timeline.arrows import link_lines
from viz.views.timeline.layout import Layout

_MOST = 500  # of each kind, in sight


@dataclass(frozen=True, eq=False)
class Highlights:
    intervals: ArrayLike = ()  # outlined; these and the messages are rows of the trace's tables
    messages: ArrayLike = ()  # bold, and never bundled
    path: ArrayLike = ()  # pairs of a thread and a time, joined by a line
    colour: str = ""  # in place of the usual one


def draw_highlights(wanted: Highlights, links: MessageLinks, layout: Layout, theme: Theme, colour: str) -> list[Shape]:
    colour = wanted.colour or colour
    messages, rows = links.trace.messages, np.asarray(wanted.messages, np.int64)
    calls = np.concatenate([np.asarray(wanted.intervals, np.int64), messages.send[rows], messages.receive[rows]])
    shapes = _outlines(links.trace, calls[calls != NONE], layout, colour)
    threads, times = np.asarray(wanted.path, np.int64).reshape(-1, 2).T
    points = np.stack([layout.x(times), layout.y(threads) + 0.3 * layout.bar_height], 1)  # clear of the labels
    path, _ = _in_sight(np.stack([points[:-1], points[1:]], 1), layout)
    matched = rows[(messages.send[rows] != NONE) & (messages.receive[rows] != NONE)]
    lines, arrives = _in_sight(link_lines(links, matched, layout), layout)
    for grown, ink in ((2, theme.paper), (0, colour)) if len(path) + len(lines) else ():
        shapes.append(Polygons(strokes.bands(path, 3 + grown), ink))
        shapes.append(Polygons(strokes.bands(lines, 2.4 + grown, 9 * arrives), ink))
        shapes.append(Polygons(strokes.heads(lines[arrives], 11 + grown), ink))
    return shapes


def _in_sight(lines: Floats, layout: Layout) -> tuple[Floats, np.ndarray]:
    lines, touches, arrives = strokes.cut(lines, layout.area)
    lines, arrives = lines[touches], arrives[touches]
    xs = lines[:, :, 0]
    kept = _distinct(np.column_stack([xs.min(1), xs.max(1)]), lines[:, :, 1])
    return lines[kept], arrives[kept]


def _distinct(xs: Floats, ys: Floats) -> Ints:
    """One of those that look alike, by ever coarser cells until they are few enough."""
    kept, cell = np.arange(len(xs)), 1
    while len(kept) > _MOST and cell < 4096:
        looks = np.column_stack([xs[kept] // cell, ys[kept]]) @ np.array([1, 4099.0, 1.7e7, 7.1e10])
        kept, cell = kept[np.unique(looks, return_index=True)[1]], cell * 2
    return kept[:_MOST]


def _outlines(trace: Trace, rows: Ints, layout: Layout, colour: str) -> list[Shape]:
    intervals, area = trace.intervals, layout.area
    rows = rows[(intervals.start[rows] <= layout.focus.end) & (intervals.end[rows] >= layout.focus.start)]
    rows = rows[layout.shows(intervals.thread[rows])]
    xs = np.clip(layout.x(np.column_stack([intervals.start[rows], intervals.end[rows]])), area.left, area.right)
    tops, depths = layout.top(intervals.thread[rows]), intervals.depth[rows]
    in_lane = np.isin(trace.regions.role[intervals.region[rows]], (Role.STEP, Role.USER)) & (depths < layout.lanes)
    bottoms = tops + layout.bar_top + layout.bar_height
    ys = np.column_stack([tops + np.where(in_lane, layout.gap + depths * layout.lane_height, layout.bar_top), bottoms])
    kept = _distinct(xs, ys)
    shapes: list[Shape] = []
    for (left, right), (top, bottom) in zip(np.rint(xs[kept]).tolist(), ys[kept].tolist(), strict=True):
        around = Rect(left - 2, top - 2, max(1, right - left) + 4, bottom - top + 4)
        shapes += outline(around, 2, colour)
    return shapes


def outline(rect: Rect, width: float, colour: str) -> list[Shape]:
    """Just within the rectangle."""
    upper, left = rect._replace(height=width), rect._replace(width=width)
    sides = (upper, left, upper._replace(top=rect.bottom - width), left._replace(left=rect.right - width))
    return [Box(side, colour) for side in sides]

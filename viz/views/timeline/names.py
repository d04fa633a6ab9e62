"""The names of the rows and of their groups, left of the bars."""

import math

import numpy as np

from tracer.trace import Trace
from viz.views.chrome import MARGIN
from viz.views.scene import Box, Rect, Shape, Surface, Text
from viz.views.timeline.layout import Layout
from viz.views.timeline.rows import Rows


def names_width(order: Rows, surface: Surface) -> int:
    names = max(map(surface.text_width, order.longest_names), default=0)
    return math.ceil(min(names, surface.width / 4)) + _groups_width(order, surface) + 2 * MARGIN


def draw_names(trace: Trace, layout: Layout, surface: Surface) -> list[Shape]:
    """Of rows thinner than a line of text, every second, fourth or eighth is named."""
    area, theme, left = layout.area, surface.theme, MARGIN + _groups_width(layout.order, surface)
    shapes: list[Shape] = [
        Box(Rect(left - 4, float(layout.top(thread)), area.left - left + 1, layout.row_height), theme.tint(0.16))
        for thread in layout.threads[trace.threads.rank[layout.threads] == layout.focus.rank]
    ]
    every = 1
    while every * layout.row_height < surface.line_height * (0.8 if every == 1 else 1.2):
        every *= 2
    for row, thread, y in zip(layout.rows, layout.threads.tolist(), layout.y(layout.threads).tolist(), strict=True):
        if row // layout.rows.step % every == 0:
            name = surface.fitted(layout.order.name(thread), area.left - left - MARGIN + 1)
            shapes.append(Text(left, max(y, area.top + surface.line_height * 0.35), name, theme.ink))
    return shapes + _draw_groups(layout, surface) if left > MARGIN else shapes


def _groups_width(order: Rows, surface: Surface) -> int:
    widest = max(map(surface.text_width, sorted(order.groups, key=len)[-8:]), default=0)
    return math.ceil(min(widest, surface.width / 6)) + 14 if widest else 0


def _draw_groups(layout: Layout, surface: Surface) -> list[Shape]:
    order, width = layout.order, _groups_width(layout.order, surface)
    groups = order.group_of[layout.threads]
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    shapes: list[Shape] = []
    free = -math.inf
    for first, count in zip(firsts, np.diff(firsts, append=len(groups)), strict=True):
        top, height = layout.area.top + first * layout.row_height, count * layout.row_height
        shapes.append(Box(Rect(MARGIN + width - 9, top + 1, 2, max(1, height - 3)), surface.theme.tint(0.45)))
        if (y := top + height / 2) >= free:
            name = surface.fitted(order.groups[groups[first]], width - 13)
            shapes.append(Text(MARGIN, y, name, surface.theme.tint(0.75)))
            free = y + surface.line_height * 0.8
    return shapes

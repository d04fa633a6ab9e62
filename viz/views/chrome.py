"""What surrounds the bars of a view: legend, notice, ruler and hint."""

from collections.abc import Iterable

import numpy as np

from tracer.trace import State
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES, mix
from viz.views.ruler import ticks
from viz.views.scene import Box, Lines, Polygons, Rect, Shape, Surface, Text

MARGIN = 8
SWATCH = 11
LABEL_GAP = 24


def draw_legend(states: Iterable[State], arrow: str, surface: Surface, top: float) -> tuple[list[Shape], float]:
    """The legend, wrapped to the surface, and where it ends. `arrow` names the arrows, if there are any."""
    entries: list[tuple[str, str | None]] = [(STATE_NAMES[state], STATE_COLOURS[state]) for state in states]
    if arrow:
        entries.append((arrow, None))
    shapes: list[Shape] = []
    ink, line = surface.theme.ink, surface.line_height + 4
    x, y = float(MARGIN), top + line / 2
    for name, colour in entries:
        width = SWATCH + 5 + surface.text_width(name)
        if x > MARGIN and x + width > surface.width - MARGIN:
            x, y = MARGIN, y + line
        if colour:
            shapes.append(Box(Rect(round(x), round(y - SWATCH / 2), SWATCH, SWATCH), colour))
        else:
            tip = np.array([x + SWATCH, y])
            shapes.append(Lines(tip + np.array([[(-SWATCH - 2, 0), (-3, 0)]]), ink))
            shapes.append(Polygons(tip + np.array([[(1, 0), (-5, -3), (-5, 3)]]), ink))
        shapes.append(Text(x + SWATCH + 5, y, name, ink))
        x += width + 14
    return shapes, y + line / 2


def draw_notice(notice: str, surface: Surface, top: float) -> tuple[list[Shape], float]:
    theme, amber = surface.theme, STATE_COLOURS[State.RECEIVE]
    width, line = surface.width - 2 * MARGIN, round(surface.line_height)
    lines = surface.wrapped(notice, width - 14, max(1, surface.height // (9 * line)))
    band = Rect(MARGIN, top, width, line * len(lines) + 6)
    shapes: list[Shape] = [Box(band, mix(theme.paper, amber, 0.2)), Box(band._replace(width=3), amber)]
    shapes += [Text(MARGIN + 9, top + 3 + (number + 0.5) * line, text, theme.ink) for number, text in enumerate(lines)]
    return shapes, band.bottom + 4


def ruler_height(surface: Surface) -> float:
    return surface.line_height + 11


def draw_ruler(area: Rect, focus: Focus, surface: Surface) -> list[Shape]:
    """Below the rows, with a faint line up through them at each tick."""
    theme = surface.theme
    marks = ticks(focus.start, focus.end, int(area.width / 64))
    widest = max((surface.text_width(label) for _, label in marks), default=0)
    marks = ticks(focus.start, focus.end, int(area.width / max(64, widest + LABEL_GAP)))
    shapes: list[Shape] = [Box(Rect(area.left, area.bottom + 1, area.width, 1), theme.tint(0.45))]
    for time, label in marks:
        x = min(round(area.left + (time - focus.start) / focus.span * area.width), area.right - 1)
        shapes.append(Box(Rect(x, area.top, 1, area.height), theme.tint(0.12)))
        shapes.append(Box(Rect(x, area.bottom + 1, 1, 5), theme.tint(0.45)))
        middle = min(x, surface.width - surface.text_width(label) / 2 - 2)
        if x - middle < LABEL_GAP / 2:
            shapes.append(Text(middle, area.bottom + 7 + surface.line_height / 2, label, theme.tint(0.8), "middle"))
    return shapes


def draw_hint(hint: str, surface: Surface) -> list[Shape]:
    """In the middle, in place of a view; a line for each sentence."""
    colour, room = surface.theme.tint(0.7), surface.width - 2 * MARGIN
    lines = [line for sentence in hint.replace(". ", ".\n").splitlines() for line in surface.wrapped(sentence, room, 3)]
    step = surface.line_height + 4
    top = (surface.height - step * (len(lines) - 1)) / 2
    return [Text(surface.width / 2, top + number * step, line, colour, "middle") for number, line in enumerate(lines)]

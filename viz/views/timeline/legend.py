"""A legend whose entries can be clicked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from tracer.trace import State
from viz.views.chrome import MARGIN, SWATCH
from viz.views.palette import STATE_COLOURS, STATE_NAMES
from viz.views.scene import Box, Lines, Polygons, Rect, Shape, Surface, Text
from viz.views.timeline import strokes
from viz.views.timeline.highlights import outline

Swatch = Callable[[float, float], list[Shape]]  # from its middle


@dataclass(frozen=True)
class Entry:
    words: str
    swatch: Swatch
    switch: State | str | None = None  # what a click hides or shows: a state, or the name of an option
    on: bool = True


def state_entry(state: State, on: bool) -> Entry:
    def swatch(x: float, y: float) -> list[Shape]:
        rect = Rect(round(x - SWATCH / 2), round(y - SWATCH / 2), SWATCH, SWATCH)
        return [Box(rect, STATE_COLOURS[state])] if on else outline(rect, 1, STATE_COLOURS[state])

    return Entry(STATE_NAMES[state], swatch, state, on)


def arrow_swatch(colour: str) -> Swatch:
    def swatch(x: float, y: float) -> list[Shape]:
        line = np.array([[(x - 7, y), (x + 7, y)]])
        return [Lines(line, colour), Polygons(strokes.heads(line, 7), colour)]

    return swatch


def tie_swatch(colour: str) -> Swatch:
    def swatch(x: float, y: float) -> list[Shape]:
        ends = np.array([(x, y - 5), (x, y + 5)])
        return [Lines(ends[None], colour), Polygons(strokes.diamonds(ends, 3), colour)]

    return swatch


def place_entries(entries: Iterable[Entry], surface: Surface, top: float) -> list[tuple[Rect, Entry]]:
    """Wrapped to the surface."""
    placed, x, line = [], float(MARGIN), round(surface.line_height) + 4
    for entry in entries:
        width = SWATCH + 5 + surface.text_width(entry.words)
        if x > MARGIN and x + width > surface.width - MARGIN:
            x, top = MARGIN, top + line
        placed.append((Rect(x, top, width, line), entry))
        x += width + 14
    return placed


def draw_entries(placed: Iterable[tuple[Rect, Entry]], surface: Surface) -> list[Shape]:
    shapes: list[Shape] = []
    for rect, entry in placed:
        y, colour = rect.top + rect.height / 2, surface.theme.tint(1 if entry.on else 0.45)
        shapes += [*entry.swatch(rect.left + SWATCH / 2, y), Text(rect.left + SWATCH + 5, y, entry.words, colour)]
        if not entry.on:
            shapes.append(Box(Rect(rect.left + SWATCH + 4, round(y), rect.width - SWATCH - 3, 1), colour))
    return shapes

"""A picture in the making: its shapes, what lies under them, and the captions and legends above a chart."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from tracer.trace import State
from viz.views.chrome import MARGIN, SWATCH, draw_hint
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES, mix
from viz.views.scene import Box, Rect, Shape, Surface, Text
from viz.views.view import Picture, Spot

Finder = Callable[[float, float], Spot | None]
Anchor = Literal["start", "middle", "end"]

ACCENT = "#3f7fd9"  # for what is selected, and for quantities that are no state


@dataclass(frozen=True)
class Key:
    """An entry of a legend."""

    name: str
    colour: str
    spot: Spot | None = None
    off: bool = False


def state_keys(states: Iterable[State], focus: Focus) -> list[Key]:
    """A click on one switches its state off or on, in all views."""
    keys = []
    for state in states:
        off = state in focus.hidden
        lines = [STATE_NAMES[state], f"Click to {'show' if off else 'hide'} it in all views."]
        spot = Spot(lines, replace(focus, hidden=focus.hidden ^ {state}))
        keys.append(Key(STATE_NAMES[state], STATE_COLOURS[state], spot, off))
    return keys


def hint(words: str, surface: Surface) -> Picture:
    return Picture(draw_hint(words, surface))


class Sketch:
    """Filled from the top: captions and legends move `top` down, and `rest` is what they leave."""

    def __init__(self, surface: Surface, worded: Callable[[str], str] = str) -> None:
        self.worded = worded  # puts texts into the terms of the program
        self.surface, self.theme = surface, surface.theme
        self.ink, self.muted = surface.theme.ink, surface.theme.tint(0.7)
        self.line = round(surface.line_height)
        self.shapes: list[Shape] = []
        self.top = 4.0
        self._spots: list[tuple[Rect, Spot | Finder]] = []

    @property
    def rest(self) -> Rect:
        surface = self.surface
        return Rect(MARGIN, self.top, max(1, surface.width - 2 * MARGIN), max(1, surface.height - self.top - 4))

    def box(self, rect: Rect, colour: str) -> None:
        self.shapes.append(Box(rect, colour))

    def outline(self, rect: Rect, colour: str, width: int = 2) -> None:
        for edge in (rect._replace(width=width), rect._replace(left=rect.right - width, width=width)):
            self.box(edge, colour)
        for edge in (rect._replace(height=width), rect._replace(top=rect.bottom - width, height=width)):
            self.box(edge, colour)

    def text(
        self, x: float, y: float, text: str, colour: str = "", anchor: Anchor = "start", room: float = 1e6
    ) -> None:
        if text := self.surface.fitted(self.worded(text), room):
            self.shapes.append(Text(x, y, text, colour or self.ink, anchor))

    def spot(self, rect: Rect, found: Spot | Finder) -> None:
        """Later ones lie above earlier ones."""
        self._spots.append((rect, found))

    def caption(self, text: str, colour: str = "", spot: Spot | None = None) -> None:
        """On a low surface it is cut short; its tooltip has all of it."""
        rest, text = self.rest, self.worded(text)
        lines = self.surface.wrapped(text, rest.width, max(1, min(3, self.surface.height // (9 * self.line))))
        for number, line in enumerate(lines):
            self.text(rest.left, self.top + (number + 0.5) * self.line, line, colour or self.muted)
        self.spot(rest._replace(height=len(lines) * self.line), spot or Spot([text]))
        self.top += len(lines) * self.line + 3

    def legend(self, keys: Iterable[Key]) -> None:
        rest, height = self.rest, self.line + 3
        x = rest.left
        for key in keys:
            name = self.surface.fitted(self.worded(key.name), min(rest.width - SWATCH - 5, 420))
            width = SWATCH + 5 + self.surface.text_width(name)
            if x > rest.left and x + width > rest.right:
                x, self.top = rest.left, self.top + height
            y = self.top + height / 2
            colour = self.faded(key.colour) if key.off else key.colour
            self.box(Rect(round(x), round(y - SWATCH / 2), SWATCH, SWATCH), colour)
            self.text(x + SWATCH + 5, y, name, self.theme.tint(0.5) if key.off else self.ink)
            if key.off:
                self.box(Rect(x + SWATCH + 5, round(y), width - SWATCH - 5, 1), self.theme.tint(0.5))
            self.spot(Rect(x, self.top, width, height), key.spot or Spot([key.name]))
            x += width + 14
        if x > rest.left:
            self.top += height + 2

    def faded(self, colour: str) -> str:
        return mix(self.theme.paper, colour, 0.3)

    def hint(self, words: str) -> Picture:
        """The picture so far, with these words in place of its chart."""
        lower = replace(self.surface, height=round(self.surface.height + self.top))
        self.shapes += draw_hint(words, lower)
        return self.picture()

    def picture(self, time_area: Rect | None = None, rows: tuple[int, int] | None = None) -> Picture:
        return Picture(self.shapes, self._spot_at, time_area, rows)

    def _spot_at(self, x: float, y: float) -> Spot | None:
        for rect, found in reversed(self._spots):
            if rect.left <= x < rect.right and rect.top <= y < rect.bottom:
                spot = found if isinstance(found, Spot) else found(x, y)
                return spot and replace(spot, lines=[self.worded(line) for line in spot.lines])
        return None

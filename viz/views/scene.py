"""What a view hands to a pane or a picture: a few kinds of shape, in pixels from the top left."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracer.table import Floats
from viz.views.palette import Theme


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


@dataclass(frozen=True)
class Box:
    rect: Rect
    colour: str


@dataclass(frozen=True, eq=False)
class Raster:
    """Stretched over its rectangle without smoothing."""

    rect: Rect
    pixels: NDArray[np.uint8]  # row, column, RGBA


@dataclass(frozen=True, eq=False)
class Lines:
    """One pixel wide: wider ones are many times slower to draw."""

    points: Floats  # line, end, xy
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Polygons:
    points: Floats  # polygon, corner, xy
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # of its middle
    text: str
    colour: str
    anchor: Literal["start", "middle", "end"] = "start"
    scale: float = 1.0


Shape = Box | Raster | Lines | Polygons | Text


def moved(shapes: Iterable[Shape], right: float, down: float) -> list[Shape]:
    def move(shape: Shape) -> Shape:
        if isinstance(shape, Box | Raster):
            return replace(shape, rect=shape.rect._replace(left=shape.rect.left + right, top=shape.rect.top + down))
        if isinstance(shape, Text):
            return replace(shape, x=shape.x + right, y=shape.y + down)
        return replace(shape, points=shape.points + np.array([right, down])) if len(shape.points) else shape

    return list(map(move, shapes))


@dataclass(frozen=True)
class Surface:
    """What a view needs to know of the thing that it will be drawn on."""

    width: int
    height: int
    theme: Theme
    text_width: Callable[[str], float]
    line_height: float
    density: float = 1.0  # device pixels in a pixel

    def fitted(self, text: str, room: float) -> str:
        """The text on one line, cut short to fit; nothing if too little of it would be left."""
        text = " ".join("".join(letter if letter.isprintable() else " " for letter in text[:400]).split())
        width = self.text_width(text)
        if width <= room:
            return text
        for length in range(int(len(text) * room / max(width, 1)), 4, -1):
            if self.text_width(shorter := text[:length].rstrip() + "…") <= room:
                return shorter
        return ""

    def wrapped(self, text: str, room: float, most_lines: int) -> list[str]:
        """The text broken at spaces. The last line is cut short if need be."""
        lines: list[str] = []
        for word in text.split():
            if lines and (len(lines) == most_lines or self.text_width(f"{lines[-1]} {word}") <= room):
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return [self.fitted(line, room) for line in lines]

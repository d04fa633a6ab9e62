"""Text and shapes for a PDF."""

from functools import cache
from html import escape
from itertools import groupby
from typing import Any

from PIL import Image
from reportlab.lib.colors import HexColor
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import FILL_NON_ZERO, Canvas  # type: ignore[attr-defined]
from reportlab.platypus import Flowable

from viz.report.document import MOST_CHARACTERS, legible
from viz.report.font import BASELINE, FONT_SIZE, font_file
from viz.report.plot import Plot
from viz.report.png import DENSITY
from viz.views.scene import Box, Lines, Polygons, Raster, Shape, Text

REGULAR, BOLD, FIXED = "Roboto-Regular", "Roboto-Medium", "Courier"


@cache
def register_fonts() -> frozenset[int]:
    """Gives the characters that they have."""
    for name in (BOLD, REGULAR):
        pdfmetrics.registerFont(font := TTFont(name, font_file(name.removeprefix("Roboto-"))))
    face: Any = font.face
    return frozenset(face.charToGlyph) | {ord("\n")}


def printable(text: str, most: int | None = MOST_CHARACTERS) -> str:
    """A character that the font lacks is spelt out, as in \\u4e2d, where it would otherwise be lost."""
    known = register_fonts()
    return "".join(letter if ord(letter) in known else ascii(letter)[1:-1] for letter in legible(text, most))


def marked_up(text: str) -> str:
    """For a Paragraph, which reads tags."""
    return escape(printable(text), quote=False).replace("\n", "<br/>")


def fixed_width(text: str, columns: int) -> str:
    """For an XPreformatted in Courier, which has only Western letters and wraps nothing."""
    lines = printable(text, None).split("\n")
    text = "\n".join(line[at : at + columns] for line in lines for at in range(0, len(line) or 1, columns))
    runs = ((western, escape("".join(run), quote=False)) for western, run in groupby(text, lambda c: ord(c) < 256))
    return "".join(run if western else f'<font name="{REGULAR}">{run}</font>' for western, run in runs)


class Drawn(Flowable):
    """A plot as lines and text, which stay sharp at any size."""

    def __init__(self, plot: Plot, width: float) -> None:
        super().__init__()
        self._plot, self._scale = plot, width / plot.width
        self.width, self.height = width, plot.height * self._scale

    def draw(self) -> None:
        canvas, plot = self.canv, self._plot
        canvas.scale(self._scale, self._scale)
        edge = canvas.beginPath()
        edge.rect(0, 0, plot.width, plot.height)
        canvas.clipPath(edge, stroke=0)
        canvas.translate(0, plot.height)  # a PDF's y runs upwards, so each is negated
        for shape in plot.shapes:
            _draw(canvas, shape)


def _draw(canvas: Canvas, shape: Shape) -> None:
    match shape:
        case Box(rect, colour):
            canvas.setFillColor(HexColor(colour), alpha=1)
            canvas.rect(rect.left, -rect.bottom, rect.width, rect.height, stroke=0, fill=1)
        case Raster(rect, pixels):
            image = Image.fromarray(pixels)
            # Readers smooth a picture that they have to enlarge.
            extent = max(image.width, round(rect.width * DENSITY)), max(image.height, round(rect.height * DENSITY))
            sharp = ImageReader(image.resize(extent, Image.Resampling.NEAREST))
            canvas.setFillAlpha(1)
            canvas.drawImage(sharp, rect.left, -rect.bottom, rect.width, rect.height, mask="auto")
        case Lines(points, colour, opacity) | Polygons(points, colour, opacity) if len(points):
            path = canvas.beginPath()
            for (x, y), *rest in points.round(1).tolist():
                path.moveTo(x, -y)
                for x, y in rest:
                    path.lineTo(x, -y)
            canvas.setFillColor(HexColor(colour), alpha=opacity)
            canvas.setStrokeColor(HexColor(colour), alpha=opacity)
            is_line = isinstance(shape, Lines)
            canvas.drawPath(path, stroke=is_line, fill=not is_line, fillMode=FILL_NON_ZERO)
        case Text(x, y, text, colour, anchor, scale):
            size, known = FONT_SIZE * scale, register_fonts()
            text = "".join(letter if ord(letter) in known else "?" for letter in text)  # there is no room for more
            canvas.setFillColor(HexColor(colour), alpha=1)
            canvas.setFont(REGULAR, size)
            write = {"start": canvas.drawString, "middle": canvas.drawCentredString, "end": canvas.drawRightString}
            write[anchor](x, -y - BASELINE * size, text)

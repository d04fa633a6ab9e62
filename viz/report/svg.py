"""Shapes as an SVG file, whose size does not grow with the number of events."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from PIL import Image

from tracer.table import Floats
from viz.report.font import BASELINE, FONT_SIZE, text_width
from viz.report.png import encode_png
from viz.views.scene import Box, Lines, Polygons, Raster, Rect, Shape, Text


def as_svg(shapes: Iterable[Shape], width: int, height: int) -> bytes:
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="Roboto, Helvetica, Arial, sans-serif">'
    )
    return "\n".join([head, *map(_element, shapes), "</svg>\n"]).encode()


def _element(shape: Shape) -> str:
    match shape:
        case Box(rect, colour):
            return f'<rect {_place(rect)} fill="{colour}"/>'
        case Raster(rect, pixels):
            data = b64encode(encode_png(Image.fromarray(pixels))).decode()
            return (
                f'<image {_place(rect)} preserveAspectRatio="none" image-rendering="optimizeSpeed" '
                f'style="image-rendering:pixelated" xlink:href="data:image/png;base64,{data}"/>'
            )
        case Lines(points, colour, opacity):
            return f'<path d="{_path(points)}" fill="none" stroke="{colour}" opacity="{opacity}"/>'
        case Polygons(points, colour, opacity):
            return f'<path d="{_path(points)}" fill="{colour}" opacity="{opacity}"/>'
        case Text(x, y, text, colour, anchor, scale):
            size = FONT_SIZE * scale
            return (
                f'<text x="{x:.1f}" y="{y + BASELINE * size:.1f}" font-size="{size:g}" fill="{colour}" '
                # The reader may lack our font, and a wider one would run into the bars.
                f'textLength="{text_width(text) * scale:.1f}" lengthAdjust="spacingAndGlyphs" '
                f'text-anchor="{anchor}">{escape(text)}</text>'
            )


def _place(rect: Rect) -> str:
    return f'x="{rect.left:g}" y="{rect.top:g}" width="{rect.width:g}" height="{rect.height:g}"'


def _path(points: Floats) -> str:
    return "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in figure) for figure in points)

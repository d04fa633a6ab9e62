"""Shapes as a PNG file."""

from collections.abc import Iterable
from io import BytesIO

from PIL import Image, ImageDraw

from viz.report.font import BASELINE, FONT_SIZE, font
from viz.views.scene import Box, Lines, Polygons, Raster, Rect, Shape, Text

DENSITY = 2
TALLEST_SMOOTHED = 1500  # smoothing takes four times the memory


def as_png(shapes: Iterable[Shape], width: int, height: int) -> bytes:
    smoothing = 2 if height <= TALLEST_SMOOTHED else 1  # Pillow's lines are jagged unless drawn large and reduced
    scale = DENSITY * smoothing
    image = Image.new("RGB", (width * scale, height * scale))
    draw = ImageDraw.Draw(image, "RGBA")
    for shape in shapes:
        match shape:
            case Box(rect, colour):
                image.paste(colour, _corners(rect, scale))
            case Raster(rect, pixels):
                left, top, right, bottom = _corners(rect, scale)
                stretched = Image.fromarray(pixels).resize((right - left, bottom - top), Image.Resampling.NEAREST)
                image.paste(stretched, (left, top), stretched)
            case Lines(points, colour, opacity):
                for line in points * scale:
                    draw.line(line.ravel().tolist(), f"{colour}{round(opacity * 255):02x}", scale)
            case Polygons(points, colour, opacity):
                for polygon in points * scale:
                    draw.polygon(polygon.ravel().tolist(), f"{colour}{round(opacity * 255):02x}")
            case Text(x, y, text, colour, anchor):
                size = FONT_SIZE * shape.scale * scale
                side = {"start": "ls", "middle": "ms", "end": "rs"}[anchor]
                draw.text((x * scale, y * scale + BASELINE * size), text, colour, font(size), side)
    return encode_png(image.reduce(smoothing))


def encode_png(image: Image.Image) -> bytes:
    file = BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def compacted(png: bytes) -> bytes:
    """With 256 colours, which is plenty for a chart, and takes a third of the bytes."""
    image = Image.open(BytesIO(png)).convert("RGB")
    return encode_png(image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))


def _corners(rect: Rect, scale: int) -> tuple[int, int, int, int]:
    return round(rect.left * scale), round(rect.top * scale), round(rect.right * scale), round(rect.bottom * scale)

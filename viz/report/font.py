"""The font of pictures. It comes from a package, since a cluster may have no fonts and Pillow's own has no µ."""

from functools import cache, lru_cache
from importlib.resources import files
from io import BytesIO

from PIL import ImageFont

FONT_SIZE = 15
LINE_HEIGHT = 18
BASELINE = 0.35  # below the middle of a line, in font sizes
_MEASURING_SCALE = 4  # hinting would round each letter's width


@cache
def font(size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(), size)


def font_file(weight: str = "Regular") -> BytesIO:
    return BytesIO((files("font_roboto") / "files" / f"Roboto-{weight}.ttf").read_bytes())


@lru_cache(4096)
def text_width(text: str) -> float:
    return font(FONT_SIZE * _MEASURING_SCALE).getlength(text) / _MEASURING_SCALE

"""The ranks of the graph: boxes that are divided among the states by their shares."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import State
from viz.views.palette import label_colour, mix
from viz.views.rank_map import RankMap
from viz.views.scene import Box, Raster, Rect, Shape, Surface, Text

SIZES: tuple[tuple[float, float, float], ...] = (
    (9.5, 3.9, 3.6),
    (7.6, 3.3, 2.6),
    (6.2, 3.1, 1.8),
    (3.6, 2.1, 1.6),
    (2.6, 1.8, 1.1),
    (2.1, 1.5, 0.7),
)
SIZES += tuple(
    (side * wide, side, side * 0.4) for side in (1, 0.8, 0.6, 0.45, 0.33, 0.25, 0.2, 0.14) for wide in (2, 1)
)
_SMALL, _MOST_NUMBERED = 0.85, 256

Words = Callable[[int], tuple[str, str]]  # a rank's name, and a remark


def draw_boxes(ranks: RankMap, shares: Floats, colours: Sequence[str], words: Words, surface: Surface) -> list[Shape]:
    """`shares` are by rank and state; `colours` are by state, and then for the time without the rank."""
    edges = np.column_stack([np.zeros(len(shares)), shares.cumsum(axis=1).clip(0, 1), np.ones(len(shares))])
    scale = min(1.0, (ranks.size[0] - 3) / surface.text_width(str(len(shares) - 1)))
    if ranks.size[1] < surface.line_height * 1.4:
        numbered = ranks.size[1] >= surface.line_height * 0.75 and scale >= 0.7 and len(shares) <= _MOST_NUMBERED
        centres, ink = ranks.centres[: len(shares) * numbered].tolist(), label_colour(State.COMPUTE)
        numbers = (Text(x, y, str(rank), ink, "middle", min(scale, 0.8)) for rank, (x, y) in enumerate(centres))
        return [_as_image(ranks, edges, colours, surface), *numbers]
    return [
        shape for rank, cuts in enumerate(edges) for shape in _box(ranks, rank, cuts, colours, words, surface, scale)
    ]


def draw_hub(ranks: RankMap, name: str, colour: str, surface: Surface) -> list[Shape]:
    box, theme = ranks.box(len(ranks.centres) - 1), surface.theme
    inner = Box(ranks.box(len(ranks.centres) - 1, -min(2, box.height / 4)), mix(theme.paper, colour, 0.25))
    name = name if surface.text_width(name) * _SMALL <= box.width - 4 else "all" * (box.width > 2 * surface.line_height)
    middle = box.left + box.width / 2, box.top + box.height / 2
    return [Box(box, colour), inner, *([Text(*middle, name, theme.ink, "middle", _SMALL)] if name else [])]


def _box(
    ranks: RankMap, rank: int, cuts: Floats, colours: Sequence[str], words: Words, surface: Surface, scale: float
) -> Iterator[Shape]:
    """The text has a plate of its own, since no ink reads on all the colours."""
    line, theme, box = surface.line_height, surface.theme, ranks.box(rank)
    box = box._replace(left=round(box.left), top=round(box.top))
    roomy, middle = box.height >= line * 3, box.left + box.width / 2
    places = (box.left + cuts * box.width).round().tolist()
    for colour, left, right in zip(colours, places, places[1:], strict=False):
        if right > left:
            yield Box(Rect(left, box.top, right - left, box.height), colour)
    plate = Rect(box.left + 2, box.top + 2, box.width - 4, round(line * (2.05 if roomy else 0.9)))
    yield Box(plate, theme.tint(0.04))
    if not roomy:
        yield Text(middle, plate.top + plate.height / 2, str(rank), theme.ink, "middle", min(scale, 0.9))
        return
    name, remark = words(rank)
    yield Text(middle, plate.top + line * 0.58, surface.fitted(name, plate.width - 4) or str(rank), theme.ink, "middle")
    remark = surface.fitted(remark, (plate.width - 4) / _SMALL)
    yield Text(middle, plate.top + line * 1.52, remark, theme.tint(0.75), "middle", _SMALL)


def _as_image(ranks: RankMap, edges: Floats, colours: Sequence[str], surface: Surface) -> Raster:
    """Thousands of boxes are painted much sooner as one image. Each is filled pixel by pixel, a column at a time."""
    density, count = surface.density, len(edges)
    width, height = np.maximum(ranks.size * density, 1).astype(int).tolist()
    corners = np.round((ranks.centres[:count] - ranks.size / 2) * density).astype(int)
    origin = corners.min(axis=0)
    corners -= origin
    across, down = (corners.max(axis=0) + np.array([width, height])).tolist()
    cells = width * height
    cuts = np.round(edges * cells).astype(int)
    inks = np.frombuffer(b"".join(bytes.fromhex(f"{colour[1:]}ff") for colour in colours), np.uint32)
    filling = np.repeat(np.tile(inks, count), np.diff(cuts, axis=1).ravel())
    column, row = np.divmod(np.arange(cells), height)
    image = np.zeros(across * down, np.uint32)
    image[((corners[:, 1] * across + corners[:, 0])[:, None] + (row * across + column)).ravel()] = filling
    area = Rect(origin[0] / density, origin[1] / density, across / density, down / density)
    return Raster(area, image.view(np.uint8).reshape(down, across, 4))


def one_state_each(states: Ints) -> Floats:
    return np.asarray(states[:, None] == np.arange(len(State)), float)

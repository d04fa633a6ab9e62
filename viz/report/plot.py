"""A view as a picture file."""

from collections.abc import Callable
from pathlib import Path

from groundwork.errors import UserError, did_you_mean
from groundwork.files import write_atomically
from groundwork.findings import Place
from tracer.trace import Trace
from viz.report.font import LINE_HEIGHT, text_width
from viz.report.png import DENSITY, as_png
from viz.report.svg import as_svg
from viz.views.palette import Theme
from viz.views.ranks import Moment, RankView
from viz.views.scene import Box, Rect, Shape, Surface
from viz.views.timeline import Timeline

WIDTH, USUAL_HEIGHT = 1200, 675  # a slide
_MOST_RANKS_ON_SLIDE = 64

_PICTURES: dict[str, Callable[[Trace, Surface, str], tuple[list[Shape], int]]] = {
    "timeline": lambda trace, surface, title: Timeline(trace).picture(surface, title),
}
_FORMATS = {".png": as_png, ".svg": as_svg}

VIEWS = tuple(_PICTURES)


def plot(trace: Trace, view: str, path: Path, title: str = "") -> None:
    """Write the view of the whole run to `path`, as PNG or SVG by its suffix."""
    if view not in VIEWS:
        raise UserError(f"There is no view '{view}'.", did_you_mean(view, VIEWS, f"Choose from: {', '.join(VIEWS)}."))
    encode = _FORMATS[picture_suffix(path)]
    surface = Surface(WIDTH, USUAL_HEIGHT, Theme(), text_width, LINE_HEIGHT, DENSITY)
    shapes, height = _PICTURES[view](trace, surface, title)
    paper = Box(Rect(0, 0, WIDTH, height), surface.theme.paper)
    write_atomically(path, encode([paper, *shapes], WIDTH, height))


def plot_ranks(view: RankView, moment: Moment, path: Path, theme: Theme | None = None) -> None:
    encode = _FORMATS[picture_suffix(path)]
    height = USUAL_HEIGHT if len(view.members) <= _MOST_RANKS_ON_SLIDE else WIDTH
    surface = Surface(WIDTH, height, theme or Theme(), text_width, LINE_HEIGHT, DENSITY)
    write_atomically(path, encode(view.picture(surface, moment), WIDTH, height))


def picture_suffix(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise UserError("A picture is written as PNG or SVG.", "End its name in .png or .svg.", Place(str(path)))
    return path.suffix.lower()

"""A view as a file: a picture, or its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from groundwork.errors import UserError, did_you_mean
from groundwork.files import write_atomically
from groundwork.findings import Place
from viz.report.csv import write_csv
from viz.report.font import LINE_HEIGHT, text_width
from viz.report.png import DENSITY, as_png
from viz.report.svg import as_svg
from viz.views.catalogue import VIEWS
from viz.views.chrome import MARGIN
from viz.views.focus import Focus
from viz.views.palette import Theme
from viz.views.ranks import Moment, RankView
from viz.views.ruler import describe_range
from viz.views.scene import Box, Raster, Rect, Shape, Surface, Text, moved
from viz.views.view import Options, Picture, View

WIDTH, USUAL_HEIGHT = 1200, 675  # a slide
SMALLEST, LARGEST = (400, 250), (4000, 4000)  # that may be asked for
DARK = Theme("#1e2228", "#e6e9ee")
_TALLEST = 1500  # a picture grows to this height if all its rows then fit
_HEADING = 40
_TITLE_SCALE = 1.3
_MOST_RANKS_ON_SLIDE = 64

_FORMATS = {".png": as_png, ".svg": as_svg}


@dataclass(frozen=True)
class Page:
    """What to show of a view, and how it looks."""

    focus: Focus | None = None  # the whole run by default
    options: Options = field(default_factory=dict)  # those that differ from the defaults
    title: str = ""  # the run's name
    theme: Theme = field(default_factory=Theme)
    size: tuple[int, int] | None = None  # a slide by default, or taller
    first_row: int = 0


class Plot(NamedTuple):
    shapes: Sequence[Shape]
    width: int
    height: int


def view_named(name: str) -> type[View[Any]]:
    views = {view.name: view for view in VIEWS}
    if name not in views:
        advice = f"{did_you_mean(name, views)} Choose from: {', '.join(views)}."
        raise UserError(f"There is no view '{name}'.", advice.strip())
    return views[name]


def plot_view(view: View[Any], path: Path, page: Page | None = None) -> None:
    """Write the view as PNG, SVG or CSV, by the suffix of `path`."""
    page = page or Page()
    if view_suffix(path) == ".csv":
        write_csv(view.sheet(_measured(view, page)[1]), path)
    else:
        _write(lay_out(view, page), path)


def lay_out(view: View[Any], page: Page) -> Plot:
    """The view under its heading."""
    focus, figures = _measured(view, page)
    width, height = page.size or (WIDTH, USUAL_HEIGHT)

    def draw(height: int) -> Picture:
        surface = Surface(width, height - _HEADING, page.theme, text_width, LINE_HEIGHT, DENSITY)
        return view.draw(figures, surface, focus, page.first_row)

    picture = draw(height)
    if not page.size and not page.first_row and _lacks_rows(picture):
        for taller in range(900, _TALLEST + 1, 300):
            if not _lacks_rows(whole := draw(taller)):
                picture, height = whole, taller
                break
        else:
            if "fit" in view.offered().get("rows", ()) and "rows" not in page.options:
                return lay_out(view, replace(page, options={"rows": "fit", **page.options}))
    remarks = [] if focus.span >= view.trace.duration else [describe_range(focus.start, focus.end)]
    if picture.rows and _lacks_rows(picture):
        first = max(0, min(page.first_row, picture.rows[1] - picture.rows[0]))
        remarks.append(f"rows {first + 1:,} to {first + picture.rows[0]:,} of {picture.rows[1]:,}")
    surface = Surface(width, height, page.theme, text_width, LINE_HEIGHT, DENSITY)
    heading = _heading(" · ".join(filter(None, [page.title, view.title])), ", ".join(remarks), surface)
    paper = Box(Rect(0, 0, width, height), page.theme.paper)
    return Plot([paper, *moved(picture.shapes, 0, _HEADING), *heading], width, height)


def trimmed(plot: Plot) -> Plot:
    """Without the empty paper, which is its first shape, below the others."""
    return plot._replace(height=min(plot.height, round(max(map(_bottom, plot.shapes[1:]), default=0)) + MARGIN))


def chosen_options(view: View[Any], given: Options) -> dict[str, str]:
    """The view's defaults, changed as given. Case does not matter."""
    offered, options = view.offered(), view.defaults()
    for name, value in given.items():
        known = next((each for each in offered if each.casefold() == name.casefold()), None)
        if known is None:
            advice = f"Choose from: {', '.join(offered)}." if offered else "It has none."
            raise UserError(f"The view '{view.name}' has no option '{name}'.", advice)
        values = [each for each in offered[known] if each.casefold() == value.casefold()]
        if not values and known in view.file_choices:
            values = [value]
        if not values:
            raise UserError(f"The option '{known}' cannot be '{value}'.", f"Choose from: {', '.join(offered[known])}.")
        options[known] = value if value in values else values[0]
    return options


def plot_ranks(view: RankView, moment: Moment, path: Path, theme: Theme | None = None) -> None:
    height = USUAL_HEIGHT if len(view.members) <= _MOST_RANKS_ON_SLIDE else WIDTH
    surface = Surface(WIDTH, height, theme or Theme(), text_width, LINE_HEIGHT, DENSITY)
    _write(Plot(view.picture(surface, moment), WIDTH, height), path)


def picture_suffix(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise UserError("A picture is written as PNG or SVG.", "End its name in .png or .svg.", Place(str(path)))
    return path.suffix.lower()


def view_suffix(path: Path) -> str:
    if path.suffix.lower() not in (*_FORMATS, ".csv"):
        advice = "End its name in .png or .svg for a picture, or in .csv for the numbers."
        raise UserError("A view is written as PNG, SVG or CSV.", advice, Place(str(path)))
    return path.suffix.lower()


def _measured(view: View[Any], page: Page) -> tuple[Focus, Any]:
    focus = page.focus or Focus(0, max(1, view.trace.duration))
    return focus, view.measure(focus, chosen_options(view, page.options))


def _bottom(shape: Shape) -> float:
    if isinstance(shape, Box | Raster):
        return shape.rect.bottom
    if isinstance(shape, Text):
        return shape.y + LINE_HEIGHT * shape.scale / 2
    return float(shape.points[..., 1].max()) if len(shape.points) else 0


def _lacks_rows(picture: Picture) -> bool:
    return picture.rows is not None and picture.rows[0] < picture.rows[1]


def _heading(title: str, remark: str, surface: Surface) -> list[Shape]:
    remark = surface.fitted(remark, surface.width / 2)
    room = surface.width - 4 * MARGIN - surface.text_width(remark)
    name = Text(MARGIN, _HEADING / 2, surface.fitted(title, room / _TITLE_SCALE), surface.theme.ink, scale=_TITLE_SCALE)
    aside = replace(name, x=surface.width - MARGIN, text=remark, colour=surface.theme.tint(0.7), anchor="end", scale=1)
    return [name, aside] if remark else [name]


def _write(plot: Plot, path: Path) -> None:
    write_atomically(path, _FORMATS[picture_suffix(path)](*plot))

"""Views as the charts of a report: each as tall as it needs, and left out where it has nothing to show."""

from collections.abc import Callable, Sequence
from typing import Any

from viz.analysis.diagnosis import Diagnosed
from viz.analysis.index import Index
from viz.report.document import WIDTH, Chart
from viz.report.font import LINE_HEIGHT, text_width
from viz.report.plot import Plot, chosen_options, trimmed
from viz.report.png import DENSITY
from viz.views.causes.evidence import focus_on, highlights_of
from viz.views.focus import Focus
from viz.views.palette import Theme
from viz.views.ruler import describe_range
from viz.views.scene import Box, Rect, Shape, Surface, Text
from viz.views.timeline import Timeline
from viz.views.view import Options, View

USUAL_HEIGHT = 400
_TALLEST_TIMELINE, _AROUND_ROWS, _ROW = 620, 110, 34
_FOR_WRAPPED_WORDS = 60
_MOST_ROWS_CLOSE_UP = 64  # thinner ones would show no outline
_CLOSE_UP = 0.5  # of the run; a longer case shows in the whole timeline already


def chart_of(view: View[Any], height: int = USUAL_HEIGHT, options: Options | None = None) -> list[Chart]:
    """One chart of the whole run, or none."""
    focus = Focus(0, max(1, view.trace.duration))
    figures = view.measure(focus, chosen_options(view, options or {}))
    picture = view.draw(figures, _surface(WIDTH, height, Theme()), focus)
    if all(isinstance(shape, Text) for shape in picture.shapes):  # a hint in place of the view
        return []
    caption = view.purpose
    if picture.rows and picture.rows[0] < picture.rows[1]:
        caption += f" The top of a list of {picture.rows[1]:,}."
    return [Chart(view.title, caption, _plotter(height, lambda surface: view.draw(figures, surface, focus).shapes))]


def timeline_of(index: Index) -> list[Chart]:
    return chart_of(Timeline(index), _timeline_height(index), {"rows": "fit"})


def close_up(index: Index, found: Diagnosed) -> list[Chart]:
    """The timeline around a finding's clearest case, as a click on it shows it in the window."""
    trace, timeline = index.trace, Timeline(index)
    focus = focus_on(trace, found, Focus()).unselected()
    if not found.time or focus.span > _CLOSE_UP * trace.duration or len(trace.threads) > _MOST_ROWS_CLOSE_UP:
        return []
    figures = timeline.measure(focus, {"rows": "fit"})

    def draw(surface: Surface) -> list[Shape]:
        return timeline.frame(figures, surface, focus, highlights=highlights_of(found)).shapes

    caption = f"Its clearest case is outlined, {describe_range(focus.start, focus.end)}."
    return [Chart("A close look at that", caption, _plotter(_timeline_height(index) + 30, draw))]


def _timeline_height(index: Index) -> int:
    return min(_TALLEST_TIMELINE, _AROUND_ROWS + _ROW * max(3, len(index.trace.threads)))


def _surface(width: int, height: int, theme: Theme) -> Surface:
    return Surface(width, height, theme, text_width, LINE_HEIGHT, DENSITY)


def _plotter(height: int, draw: Callable[[Surface], Sequence[Shape]]) -> Callable[[Theme, int], Plot]:
    def plot(theme: Theme, width: int) -> Plot:
        room = height if width == WIDTH else height + _FOR_WRAPPED_WORDS
        paper = Box(Rect(0, 0, width, room), theme.paper)
        return trimmed(Plot([paper, *draw(_surface(width, room, theme))], width, room))

    return plot

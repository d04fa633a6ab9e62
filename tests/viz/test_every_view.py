"""Every view, with every value of its options, on traces that have little or nothing to show."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.viz.traces import MS, SEND, WORK, handover, trace_of
from tracer.consistency import check_trace
from tracer.trace import NONE, Messages, Threads
from viz.analysis.comparison import Comparison, Contender
from viz.analysis.index import Index
from viz.report.csv import write_csv
from viz.report.font import LINE_HEIGHT, text_width
from viz.report.plot import DARK
from viz.report.svg import as_svg
from viz.views.catalogue import VIEWS
from viz.views.comparison import ComparisonView
from viz.views.focus import Focus
from viz.views.palette import Theme
from viz.views.scene import Lines, Polygons, Surface, Text

LOST = Messages.of(
    sender=[0], receiver=[1], send=[2], receive=[NONE], send_time=[40 * MS], receive_time=[40 * MS], bytes=[8]
)
CUT_SHORT = Threads.of(rank=[0, 1, 2], start=[0] * 3, end=[100 * MS] * 3, open_call=[NONE, NONE, 5])
TRACES = {
    "no time": trace_of([0, 0]),
    "no calls": trace_of([5]),
    "one rank": trace_of([10], [(0, 0, 8, WORK, 0, WORK), (0, 2, 3, SEND, 1, WORK)]),
    "an instant": trace_of([1], [(0, 1, 1, SEND, 0, NONE)], unit=1),
    "incomplete": replace(handover(complete=False, notes=("Rank 2 died.",)), messages=LOST, threads=CUT_SHORT),
    "whole": handover(),
}
width_of = cache(text_width)
SMALL = Surface(400, 250, DARK, width_of, LINE_HEIGHT)
LARGE = Surface(1920, 1080, Theme(), width_of, LINE_HEIGHT)
SQUEEZED = Surface(200, 60, Theme(), width_of, LINE_HEIGHT)  # the least that a pane can be dragged to


def draw_everything(view, folder):
    whole = Focus(0, max(1, view.trace.duration))
    others = [{name: value} for name, values in view.offered().items() for value in values[1:]]
    for focus, changed in [(whole, {}), (whole.showing(0, 1, view.trace.duration), {}), *((whole, o) for o in others)]:
        figures = view.measure(focus, view.defaults() | changed)
        for surface in (SMALL,) if changed else (SMALL, LARGE):
            picture = view.draw(figures, surface, focus)
            texts = [shape for shape in picture.shapes if isinstance(shape, Text) and shape.text]
            assert texts, "neither a chart nor a hint"
            for text in texts:
                width = width_of(text.text) * text.scale
                left = text.x - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
                assert -1 <= left <= surface.width - width + 1 and 0 <= text.y <= surface.height, (text, changed)
                assert not {"nan", "inf", "nan%"} & set(text.text.split())
            assert all(np.isfinite(s.points).all() for s in picture.shapes if isinstance(s, Lines | Polygons))
            for x in range(5, surface.width, surface.width // 7):
                for y in range(5, surface.height, surface.height // 9):
                    picture.spot_at(x, y)
        view.draw(figures, SQUEEZED, focus)
        if not changed:
            as_svg(view.draw(figures, SMALL, focus).shapes, 400, 250)
            write_csv(view.sheet(figures), folder / "a.csv")
            assert (folder / "a.csv").stat().st_size


@pytest.mark.parametrize("name", TRACES)
@pytest.mark.parametrize("kind", VIEWS, ids=lambda kind: kind.name)
def test_a_view_gives_a_chart_or_a_hint_within_its_surface(kind, name, tmp_path):
    check_trace(TRACES[name])
    draw_everything(kind(Index(TRACES[name])), tmp_path)


@pytest.mark.parametrize("name", TRACES)
def test_any_trace_can_be_compared(name, tmp_path):
    odd, usual = Contender(name, Index(TRACES[name])), Contender("usual", Index(handover()))
    for pair in ((odd, usual), (odd, odd)):
        draw_everything(ComparisonView(Comparison(*pair)), tmp_path)


def test_views_have_names_of_their_own_and_stand_in_their_groups():
    assert len({view.name for view in VIEWS}) == len(VIEWS)
    groups = [view.group for view in VIEWS]
    assert groups == sorted(groups, key=groups.index)

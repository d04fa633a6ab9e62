from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from tests.viz.charts.lab import SEND, Shown, lab
from tests.viz.traces import MS, ring, trace_of
from tracer.trace import State
from viz.analysis.index import Index
from viz.views.catalogue import VIEWS
from viz.views.charts.chart import Chart
from viz.views.charts.counters import CountersChart
from viz.views.charts.units import BYTES, COUNT, NUMBER, SHARE
from viz.views.focus import Focus

CHARTS = [view for view in VIEWS if issubclass(view, Chart)]
TRACES = {
    "empty": lambda: trace_of([0]),  # every trace has a rank
    "no calls": lambda: trace_of([5, 5]),
    "one rank": lambda: ring(1, 3),
    "incomplete": lambda: replace(lab(), complete=False),
    "4096 ranks": lambda: ring(4096, 1),
}
SELECTIONS = [
    {"step_id": "give", "message": 2, "cursor": 5 * MS},
    {"step_id": "of another run"},
    {"region": SEND, "site": 0, "interval": 2},
    {"rank": 2, "interval": 5},
    {"hidden": frozenset(State)},
    {"span": (95, 96)},
]


@cache
def index_of(name):
    return Index(TRACES[name]())


def point_everywhere(shown):
    for x in np.linspace(0, shown.surface.width, 9):
        for y in np.linspace(0, shown.surface.height, 7):
            spot = shown.picture.spot_at(x, y)
            assert spot is None or spot.lines


def assert_legible(shown):
    assert shown.words
    boxes = []
    for text in shown.texts:
        width = shown.surface.text_width(text.text)
        left = text.x - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
        assert 0 <= left <= shown.surface.width - width, text
        assert 6 <= text.y <= shown.surface.height - 6, text
        boxes.append((left, left + width, text))
    for (left, right, one), (start, end, other) in combinations(boxes, 2):
        assert right <= start or end <= left or abs(one.y - other.y) >= 12, (one, other)


@pytest.mark.parametrize("kind", CHARTS)
@pytest.mark.parametrize("name", TRACES)
def test_any_trace_gives_a_legible_picture_and_a_sheet(kind, name):
    for size in ((400, 250), (1366, 700)):
        shown = Shown(kind, index_of(name), size=size)
        assert_legible(shown)
        point_everywhere(shown)
    assert all(isinstance(cell, str | int | float | None) for row in shown.rows for cell in row.values())


@pytest.mark.parametrize("kind", CHARTS)
def test_every_option_with_every_kind_of_selection(kind):
    index = index_of("incomplete")
    options = [{name: value} for name, values in kind(index).offered().items() for value in values[1:]]
    for option in [{}, *options]:
        for selected in SELECTIONS:
            shown = Shown(kind, index, options=option, size=(640, 360), **selected)
            assert_legible(shown)
            point_everywhere(shown)


@pytest.mark.parametrize("kind", CHARTS)
def test_earlier_figures_can_be_drawn_for_any_focus_and_size(kind):
    shown = Shown(kind, span=(20, 60))
    for focus in (Focus(0, 100 * MS), Focus(70 * MS, 80 * MS), Focus(0, 20), Focus(30 * MS, 30 * MS + 20)):
        for width, height in ((800, 400), (200, 70), (1, 1)):
            surface = replace(shown.surface, width=width, height=height, density=1.5)
            picture = shown.view.draw(shown.figures, surface, focus)
            picture.spot_at(width / 2, height / 2)
            assert picture.shapes


@pytest.mark.parametrize("values", [[0], [-5], [np.nan], [np.inf, 1], [-1e308, 1e308], [5e-324, 0], [1e9, 1e9 + 1e-6]])
@pytest.mark.parametrize("scale", ["linear", "logarithmic"])
def test_a_counter_may_have_any_values(values, scale):
    trace = lab()
    trace = replace(trace, samples=replace(trace.samples, value=np.resize(np.array(values, float), len(trace.samples))))
    shown = Shown(CountersChart, trace, options={"scale": scale})
    assert_legible(shown)
    point_everywhere(shown)


def test_ticks_are_round_and_carry_their_unit():
    def labels(unit, *span):
        return [label for _, label in unit.ticks(*span)]

    assert labels(BYTES, 0, 3000, 3) == ["0", "1 KiB", "2 KiB", "3 KiB"]
    assert labels(COUNT, 0, 2, 8) == ["0", "1", "2"]
    assert labels(SHARE, 0, 0.9, 2) == ["0", "50%", "100%"]
    assert labels(NUMBER, -0.15, 0.1, 3) == ["-0.2", "-0.1", "0", "0.1"]


def test_ticks_cover_their_range_and_differ():
    random = np.random.default_rng(2)
    for _ in range(300):
        low = random.normal() * 10 ** random.uniform(-20, 20)
        high = low + abs(low) * 10 ** random.uniform(-6, 3)
        values, labels = zip(*NUMBER.ticks(low, high, 5), strict=True)
        slack = (high - low) * 1e-6
        assert values[0] - slack <= low < high <= values[-1] + slack
        assert 2 <= len(set(labels)) == len(labels) <= 7

from dataclasses import replace

import numpy as np
import pytest

from tests.viz.rich import RECV as RICH_RECV
from tests.viz.rich import rich
from tests.viz.traces import BARRIER, MS, RECV, SEND, ring, trace_of
from tracer.trace import NONE, Collectives
from viz.analysis import logical
from viz.analysis.index import Index
from viz.analysis.logical import logical_time
from viz.views.focus import Focus
from viz.views.palette import Theme
from viz.views.scene import Surface, Text
from viz.views.timeline.logical import LogicalView

SURFACE = Surface(700, 300, Theme(), lambda text: 7 * len(text), 15)


def calls(*rows):
    return [(*row, 0, NONE) for row in rows]


def picture_of(trace, focus=None, **options):
    view, focus = LogicalView(Index(trace)), focus or Focus(0, max(1, trace.duration))
    return view.draw(view.measure(focus, options), SURFACE, focus)


def texts(picture):
    return [shape.text for shape in picture.shapes if isinstance(shape, Text)]


def test_steps_and_lateness_of_a_known_run():
    view = LogicalView(Index(rich()))
    assert view.sheet(view.measure(Focus(0, 100 * MS), {})).rows == [
        (0, 1, "Send", "MPI_Send", 0.02, 0),
        (0, 3, "Collective", "MPI_Bcast", 0.066, 0),
        (0, 4, "Send", "MPI_Send", 0.095, 0),
        (1, 2, "Receive", "MPI_Recv", 0.03, 0),
        (1, 3, "Collective", "MPI_Bcast", 0.08, 0.014),
        (2, 3, "Collective", "MPI_Bcast", 0.082, 0.016),
    ]


def test_a_range_begins_at_step_one():
    found = logical_time(ring(3, 10), 4100, 6100)
    assert found.steps.reshape(3, 4).tolist() == [[0, 1, 2, 3]] * 3
    assert len(found.messages) == 6


def test_a_call_that_sends_and_receives_takes_two_steps():
    trace = trace_of([9, 9], calls((0, 1, 5, SEND), (1, 2, 6, SEND)), [(0, 1, 8), (1, 0, 8)])
    assert logical_time(trace, 0, 9 * MS).steps.tolist() == [0, 1, 0, 1]


def test_a_message_that_overtakes_a_collective_does_not_stop_it():
    rows = calls((0, 0, 1, BARRIER), (0, 2, 3, SEND), (1, 0, 4, RECV), (1, 5, 6, BARRIER), (1, 7, 8, SEND))
    trace = trace_of([9, 9], rows, [(1, 2, 8), (4, NONE, 8)], collectives=Collectives.of(operation=[0, 0], call=[0, 3]))
    assert logical_time(trace, 0, 9 * MS).steps.tolist() == [0, 1, 2, 0, 1]


def test_a_long_range_is_cut_short_and_says_so(monkeypatch):
    monkeypatch.setattr(logical, "MOST_EVENTS", 40)
    found = logical_time(ring(4, 100), 0, 100_000)
    assert (len(found.steps), found.until) == (44, 5600)
    assert "Logical step (only 0 to 5.60 µs)" in texts(picture_of(ring(4, 100)))


def test_a_click_selects_the_call():
    picture = picture_of(rich(), colour="lateness")
    spots = [picture.spot_at(x, y) for x in range(0, 700, 20) for y in range(0, 300, 10)]
    found = {spot.focus.interval: spot.lines[1] for spot in spots if spot and spot.focus}
    assert found[RICH_RECV] == "Logical step 2: ended first"
    assert "Logical step 3: ended 16 ms after the first" in found.values()
    assert "16 ms later" in texts(picture)


@pytest.mark.parametrize("steps", ["first", "all"])
@pytest.mark.parametrize("trace", [ring(1, 900), ring(4096, 2)])
def test_many_steps_or_ranks_give_few_shapes(trace, steps):
    picture = picture_of(trace, steps=steps)
    assert picture.rows[1] == len(trace.ranks)
    assert len(picture.shapes) + sum(len(getattr(shape, "points", ())) for shape in picture.shapes) < 400
    assert np.isfinite(picture.shapes[-1].points).all()


def test_without_communication_it_says_so():
    assert texts(picture_of(trace_of([5]))) == ["This run has no messages or collectives to line up."]
    assert texts(picture_of(rich(), replace(Focus(), start=35 * MS, end=50 * MS)))[0].startswith("This range has no")

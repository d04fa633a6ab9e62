from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.viz.traces import GIVE, MS, RECV, SEND, WORK, handover, ring, trace_of
from tracer.trace import NONE, State
from viz.views.arrows import MOST_DRAWN
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, Theme
from viz.views.ruler import ticks
from viz.views.scene import Raster, Surface, Text
from viz.views.timeline import Timeline

SURFACE = Surface(700, 300, Theme(), lambda text: 7 * len(text), 15)


def whole(trace):
    return Timeline(trace).frame(SURFACE, Focus(0, max(1, trace.duration)))


def pixels_in(frame, state):
    (raster,) = (shape for shape in frame.shapes if isinstance(shape, Raster))
    return (raster.pixels == list(bytes.fromhex(STATE_COLOURS[state][1:] + "ff"))).all(2)


def texts(frame):
    return [shape.text for shape in frame.shapes if isinstance(shape, Text)]


def test_bars_cover_their_share_of_the_time():
    frame = whole(handover())
    run = 3 * frame.layout.bar_height * frame.layout.area.width
    for state, share in {State.COMPUTE: 150, State.SEND: 10, State.RECEIVE: 60, State.COLLECTIVE: 80}.items():
        assert pixels_in(frame, state).sum() / run == pytest.approx(share / 300, abs=0.002)


def test_rows_legend_ruler_and_wide_bars_are_named():
    assert {"Rank 0 · boss", "Collective", "Message", "20 ms", "MPI_Recv", "send x"} <= set(texts(whole(handover())))


def test_a_nanosecond_in_an_hour_stays_visible():
    frame = whole(trace_of([3600 * 10**9], [(0, 10**12 + 5, 10**12 + 6, SEND, 0, NONE)], unit=1))
    assert pixels_in(frame, State.SEND).any(0).sum() == 1
    assert pixels_in(frame, State.SEND).sum() >= frame.layout.bar_height // 6


def test_dense_states_are_stacked_in_order_of_their_shares():
    frame = whole(ring(2, 20_000))
    compute, receive, send = (pixels_in(frame, state).sum(0) for state in (State.COMPUTE, State.RECEIVE, State.SEND))
    assert ((compute > receive) & (receive > send) & (send > 0)).all()


def test_only_the_rows_in_sight_are_binned():
    frame = Timeline(ring(4096, 2)).frame(SURFACE, Focus(0, 2000), first_row=5000)
    assert frame.layout.rows.stop == 4096
    assert len(pixels_in(frame, State.SEND)) <= SURFACE.height
    assert frame.arrows.in_sight == 2 * (len(frame.layout.rows) + 1)


def test_dense_arrows_are_capped_and_the_legend_says_so():
    frame = whole(ring(8, 10_000))
    assert 0 < len(frame.arrows.messages) <= MOST_DRAWN
    assert f"Message ({len(frame.arrows.messages)} of ~80,000 drawn)" in texts(frame)


def test_a_lone_message_survives_the_thinning_of_a_burst():
    times = [*range(0, 4000, 2), 900_000]
    calls = [(rank, time, time + 1, call, 0, NONE) for rank, call in enumerate((SEND, RECV)) for time in times]
    frame = whole(trace_of([10**6] * 2, calls, [(row, row + len(times), 8) for row in range(len(times))], unit=1))
    assert len(times) - 1 in frame.arrows.messages
    assert len(frame.arrows.messages) < 5


moments = st.integers(0, 10_000)


@given(st.lists(st.tuples(moments, moments), max_size=20), moments, st.integers(1, 10_000))
def test_exactly_the_messages_that_touch_the_range_are_drawn(flights, start, span):
    trace = handover([(2, 4, 8)] * len(flights))
    trace.messages.send_time[:], trace.messages.receive_time[:] = np.reshape(flights, (-1, 2)).T
    arrows = Timeline(trace).frame(SURFACE, Focus(start, start + span)).arrows
    assert set(arrows.messages) == {
        row for row, flight in enumerate(flights) if min(flight) <= start + span and max(flight) >= start
    }


def test_an_unmatched_message_gets_a_notice_and_no_arrow():
    frame = whole(handover([(2, NONE, 8)], complete=False))
    assert not len(frame.arrows.messages)
    assert "This trace is incomplete. 1 message sent but never received." in texts(frame)


@pytest.mark.parametrize("lives", [[], [0]])
def test_an_empty_trace_says_so(lives):
    assert texts(whole(trace_of(lives))) == ["This trace has no events."]


def test_ruler_labels():
    assert ticks(0, 100 * MS, 2) == [(0, "0"), (50 * MS, "50 ms"), (100 * MS, "100 ms")]
    assert [label for _, label in ticks(3000 * MS, 3000 * MS + 2000, 1)] == ["3.000000 s", "3.000002 s"]


@given(st.integers(0, 10**14), st.integers(1, 10**14), st.integers(1, 30))
def test_ruler_labels_differ(start, span, most):
    marks = ticks(start, start + span, most)
    assert len(marks) <= most + 1
    assert all(start <= time <= start + span for time, _ in marks)
    assert all(left[1] != right[1] for left, right in pairwise(marks))


def test_a_seam_parts_two_steps_but_never_covers_a_short_call():
    steps = [(0, 0, 30_001, WORK, 0, WORK), (0, 30_001, 60_001, GIVE, 0, GIVE), (0, 60_000, 60_001, SEND, 1, GIVE)]
    frame = whole(trace_of([100_000], [*steps, (0, 60_001, 100_000, WORK, 0, WORK)]))
    assert (~pixels_in(frame, State.COMPUTE).any(0)).sum() == 1
    assert pixels_in(frame, State.SEND).any()


def test_a_long_notice_wraps():
    note = "Rank 1 ended in MPI_Recv from rank 0 with tag 7. " * 3
    assert " ".join(texts(whole(handover(notes=(note,))))[:2]) == note.strip()

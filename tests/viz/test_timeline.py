from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.viz import rich as known
from tests.viz.rich import rich
from tests.viz.traces import BARRIER, GIVE, MS, RECV, SEND, WORK, handover, ring, trace_of
from tracer.trace import NONE, Collectives, State
from viz.analysis.index import Index
from viz.analysis.timeline.search import Matches
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, Theme
from viz.views.ruler import ticks
from viz.views.scene import Raster, Surface, Text
from viz.views.timeline import Timeline
from viz.views.timeline.arrows import MOST_DRAWN
from viz.views.timeline.strokes import lengths
from viz.views.timeline.words import moment

SURFACE = Surface(700, 300, Theme(), lambda text: 7 * len(text), 15)
TALL = replace(SURFACE, width=1200, height=600)


def frame_of(trace, focus, first_row=0, surface=SURFACE, **options):
    view = Timeline(Index(trace))
    return view.frame(view.measure(focus, options), surface, focus, first_row, strip=False)


def whole(trace, **more):
    return frame_of(trace, Focus(0, max(1, trace.duration)), **more)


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
    frame = frame_of(ring(4096, 2), Focus(0, 2000), first_row=5000)
    assert frame.layout.rows.stop == 4096
    assert len(pixels_in(frame, State.SEND)) <= SURFACE.height
    assert frame.arrows.in_sight == 2 * (len(frame.layout.rows) + 1)


def test_dense_arrows_are_bundled_and_the_legend_says_so():
    frame = whole(ring(8, 10_000))
    assert 0 < len(frame.arrows.rows) <= MOST_DRAWN
    assert f"Message (~80,000 in {len(frame.arrows.rows)} bundles)" in texts(frame)
    assert frame.arrows.counts.sum() == pytest.approx(80_000, rel=0.01)
    assert set(frame.arrows.rows // 10_000) == set(range(8))
    assert lengths(frame.arrows.lines).sum() * 2 < frame.layout.area.width * frame.layout.area.height / 20


def test_a_lone_message_survives_the_bundling_of_a_burst():
    times = [*range(0, 40_000, 2), 900_000]
    calls = [(rank, time, time + 1, call, 0, NONE) for rank, call in enumerate((SEND, RECV)) for time in times]
    frame = whole(trace_of([10**6] * 2, calls, [(row, row + len(times), 8) for row in range(len(times))], unit=1))
    assert len(times) - 1 in frame.arrows.rows
    assert len(frame.arrows.rows) < 12


moments = st.integers(0, 10_000)


@given(st.lists(st.tuples(moments, moments), min_size=1, max_size=20), moments, st.integers(1, 10_000))
def test_exactly_the_messages_that_touch_the_range_are_drawn(flights, start, span):
    trace = handover([(2, 4, 8)] * len(flights))
    trace.messages.send_time[:], trace.messages.receive_time[:] = np.reshape(flights, (-1, 2)).T
    arrows = frame_of(trace, Focus(start, start + span)).arrows
    assert set(arrows.rows) == {
        row for row, flight in enumerate(flights) if min(flight) <= start + span and max(flight) >= start
    }


def test_an_unmatched_message_gets_a_notice_and_no_arrow():
    frame = whole(handover([(2, NONE, 8)], complete=False))
    assert not len(frame.arrows.rows)
    assert "This trace is incomplete. 1 message sent but never received." in texts(frame)


@pytest.mark.parametrize("lives", [[], [0]])
def test_an_empty_trace_says_so(lives):
    assert texts(whole(trace_of(lives))) == ["This trace has no events."]


def test_a_moment_has_the_digits_that_place_its_event():
    assert [moment(7_022_134_567, length) for length in (10**9, 4730, 0)] == ["7.02 s", "7.0221346 s", "7.022134567 s"]
    assert moment(100 * MS, 0) == "100 ms"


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


def spot(trace, thread, milliseconds, lower=0.0, **options):
    view, focus = Timeline(Index(trace)), Focus(0, trace.duration)
    frame = view.frame(view.measure(focus, options), TALL, focus)
    x, y = frame.layout.x(milliseconds * MS), frame.layout.y(thread) + lower * frame.layout.bar_height
    return view.spot_at(frame, focus, float(x), float(y))


@pytest.mark.parametrize(
    ("thread", "milliseconds", "lines"),
    [
        (0, 17, ["To rank 1: 100 \N{MULTIPLICATION SIGN} MPI_DOUBLE, 800 bytes, tag 7", "src/main.c:12 in solve"]),
        (1, 45, ["Rank 0 thread 1 on a", "1,234 polls that found nothing"]),
        (2, 90, ["It never returned: the rank ended in this call.", "Never ended: a receive from rank 0, tag 9"]),
        (0, 90, ["Message from rank 0 to rank 1", "Sent at 90 ms, never received"]),
        (1, 75, ["MPI_Bcast of 3 ranks, root 0", "Rank 2 came last, 13 ms after the first"]),
        (3, 45, ["MPI_Get (One-sided)", "2 KiB from rank 1 to rank 2"]),
        (3, 10, ["Compute", "40 ms, from 0 s"]),
    ],
)
def test_what_lies_under_the_pointer(thread, milliseconds, lines):
    assert set(lines) <= set(spot(rich(), thread, milliseconds).lines)


def test_regions_nest_in_lanes_and_marks_are_named():
    frame = whole(rich(), surface=TALL)
    heights = {shape.text: shape.y for shape in frame.shapes if isinstance(shape, Text)}
    assert heights['solve "#1"'] < heights["inner"] < heights["checkpoint"] < heights["MPI_Send"]
    assert spot(rich(), 0, 15, lower=-0.55).focus.interval == known.INNER
    assert spot(rich(), 0, 35, lower=-0.5).lines[:2] == ["checkpoint (Mark)", "At 35 ms"]
    assert whole(rich(), surface=TALL, regions="hidden").layout.lanes == 0
    assert whole(rich()).layout.lanes < whole(rich(), regions="shown").layout.lanes == 2


def test_transfers_collectives_and_faults_are_where_they_happened():
    frame = whole(rich(), surface=TALL)
    layout = frame.layout
    ((tail, tip),) = frame.transfers.lines
    assert [layout.thread_at(tail[1]), layout.thread_at(tip[1])] == [2, 3]
    assert [tail[0], tip[0]] == pytest.approx(layout.x([40 * MS, 55 * MS]))
    assert frame.ties.knots[:, 0] == pytest.approx(layout.x([75 * MS] * 2), abs=1)
    assert frame.ties.roots[:, 0] == pytest.approx(layout.x([66 * MS]))
    signs = {signs.kind: signs.rows.tolist() for signs in frame.signs}
    assert signs == {"mark": [known.MARK], "unmatched": [1], "open call": [known.OPEN_RECV]}


def test_of_crowded_collectives_only_a_lone_one_is_tied():
    times = [*range(0, 1000, 2), 9000]
    trace = trace_of([10_000] * 2, [(rank, time, time + 1, BARRIER, 0, NONE) for rank in (0, 1) for time in times])
    parts = Collectives.of(operation=[*range(len(times))] * 2, call=range(2 * len(times)))
    ties = whole(replace(trace, collectives=parts)).ties
    assert ties.thinned
    assert ties.operations.tolist() == [len(times) - 1]


def test_the_pointer_finds_a_rare_state_in_a_stack():
    trace = trace_of([3600 * 10**9], [(0, 10**12 + 5, 10**12 + 6, SEND, 0, NONE)], unit=1)
    view, focus = Timeline(Index(trace)), Focus(0, trace.duration)
    frame = view.frame(view.measure(focus, {}), SURFACE, focus, strip=False)
    y, x = np.argwhere(pixels_in(frame, State.SEND))[0] + 0.5
    assert view.spot_at(frame, focus, frame.layout.area.left + x, frame.layout.area.top + y).focus.interval == 0


def test_rows_are_grouped_or_all_fitted():
    frame = whole(rich(), order="host")
    assert frame.layout.threads.tolist() == [0, 1, 3, 2]
    assert {"a", "b"} <= set(texts(frame))
    assert frame.layout.thread_at(frame.arrows.lines[0, 1, 1]) == 2
    frame = whole(ring(4096, 2), rows="fit")
    assert frame.layout.threads[-1] > 4096 - 20
    assert f"One row in {frame.layout.rows.step} is drawn" in texts(frame)
    assert frame.layout.area.bottom < SURFACE.height


@pytest.mark.parametrize(
    ("selection", "lit"),
    [({"site": 0}, {State.SEND}), ({"region": 4}, {State.RECEIVE}), ({"region": 1}, {State.COMPUTE, State.SEND})],
)
def test_all_but_the_selection_fades(selection, lit):
    frame = frame_of(rich(), Focus(0, 100 * MS, **selection))
    assert {state for state in State if pixels_in(frame, state).any(0).sum() > 4} == lit


def test_the_sheet_lists_the_intervals_of_the_range():
    view = Timeline(Index(rich()))
    sheet = view.sheet(view.measure(Focus(42 * MS, 44 * MS, hidden=frozenset({State.ONE_SIDED})), {}))
    assert list(sheet.rows) == [
        (0, 0, 0.0, 0.06, 'solve "#1"', "Compute", 0, None, None, None),
        (0, 1, 0.04, 0.01, "MPI_Test", "Wait", 0, None, None, None),
    ]


@pytest.mark.parametrize(("text", "count"), [("mpi_", 9), ("MAIN.C:12", 2), ("main.c", 4), ("check", 1), ("src", 0)])
def test_search_knows_names_and_places(text, count):
    assert len(Matches(Index(rich()), text)) == count


@pytest.mark.parametrize("forwards", [True, False])
def test_search_visits_every_match_in_order_and_wraps(forwards):
    trace = ring(3, 3)
    matches, row, visits = Matches(Index(trace), "mpi"), None, []
    for _ in range(19):
        row, number = matches.step(0, row, forwards)
        visits.append((number, row))
    expected = list(enumerate(np.argsort(trace.intervals.start, kind="stable"), 1))[:: 1 if forwards else -1]
    assert visits == [*expected, expected[0]]


@pytest.mark.parametrize("size", [(400, 250), (320, 110), (60, 30)])
@pytest.mark.parametrize("rows", ["scroll", "fit"])
def test_a_small_surface_still_answers(size, rows):
    view, focus = Timeline(Index(rich())), Focus(MS, 99 * MS, interval=known.SEND, message=0, rank=1, cursor=50 * MS)
    surface = replace(SURFACE, width=size[0], height=size[1], density=1.5)
    picture = view.draw(view.measure(focus, {"rows": rows}), surface, focus)
    assert picture.rows[1] == 4
    spots = [picture.spot_at(x, y) for x in range(0, size[0], 23) for y in range(0, size[1], 7)]
    assert any(spots)


@pytest.mark.parametrize("trace", [rich(), handover(), ring(3, 7)])
@pytest.mark.parametrize("at_once", [1, 2, 5])
def test_activity_is_the_same_however_the_work_is_divided(monkeypatch, trace, at_once):
    whole = Index(trace).activity
    monkeypatch.setattr("viz.analysis.activity.INTERVALS_AT_ONCE", at_once)
    divided = Index(trace).activity
    for name in ("edges", "owners", "states"):
        assert getattr(divided, name).tolist() == getattr(whole, name).tolist()
    for state, spans in whole.spans.items():
        assert divided.spans[state].totals.tolist() == spans.totals.tolist()

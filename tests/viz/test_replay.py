from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.viz.traces import GIVE, MS, TAKE, WORK, handover, ring, trace_of
from tracer.trace import NONE, Messages, State, Threads
from viz.analysis.index import Index
from viz.analysis.moments import Moments
from viz.analysis.steps import StepTimes, StepTraffic, Traffic
from viz.analysis.timeline.events import selected_spans
from viz.panes.focus import SharedFocus
from viz.panes.replay import ReplayBar
from viz.views.charts.chart import selection_of
from viz.views.focus import Focus
from viz.views.replay import RANGE_SECONDS, Replay, Speed

WHOLE = Focus(0, 100 * MS)
LEFT = Qt.MouseButton.LeftButton


def replay_of(trace):
    return Replay(Moments(Index(trace)))


def stops(replay, focus, forwards):
    times = []
    while (moved := replay.step(focus, forwards)) != focus:
        focus = moved
        times.append(focus.cursor // MS)
    return times


def test_step_shares_are_of_the_range_and_over_the_ranks_of_the_process():
    whole, part = StepTimes(handover(), 0, 100 * MS), StepTimes(handover(), 30 * MS, 70 * MS)
    assert astuple(whole.share(["work"])) == (0.4, 0.4, 0.4)
    assert astuple(whole.share(["take"])) == (0.5, 0, 1)
    assert [part.share(steps).mean for steps in (["work"], ["give"], ["work", "give", "other"])] == [0.25, 0.75, 1]
    assert StepTimes(handover(), 40 * MS, 50 * MS).share(["work"]) is None
    assert StepTimes(trace_of([]), 0, 1).share(["work"]) is None


def test_a_message_counts_for_the_step_and_the_range_in_which_it_was_sent():
    traffic = StepTraffic(handover())
    assert traffic.messages(0, 45 * MS) == {"give": Traffic(1, 64)}
    assert traffic.messages(45 * MS, 100 * MS) == traffic.collectives(0, 100 * MS) == {}


def test_all_the_steps_of_a_wire_are_selected():
    focus = replace(WHOLE, step_id="never", more_steps=("give",))
    assert np.flatnonzero(selection_of(focus).intervals(handover())).tolist() == [1]
    assert selected_spans(Index(handover()), focus.step_ids, None, None).totals[-1] == 60 * MS
    assert focus.unselected() == WHOLE


def test_where_each_rank_stands():
    moments = Moments(Index(handover()))
    early, sending, over = (moments.standing(time * MS) for time in (10, 40, 100))
    assert early.states.tolist() == [State.COMPUTE, State.RECEIVE, State.COMPUTE]
    assert early.steps.tolist() == [WORK, TAKE, NONE]
    assert sending.states.tolist() == [State.SEND, State.RECEIVE, State.COLLECTIVE]
    assert sending.steps.tolist() == [GIVE, TAKE, NONE]
    assert set(over.states) == set(over.steps) == {NONE}


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(0, 1100))
def test_the_flights_are_those_that_a_full_search_finds(seed, time):
    random, zeros = np.random.default_rng(seed), np.zeros(2000)
    sent = random.integers(0, 1000, 2000)
    received = sent + random.choice([-1, 0, 3, 20, 900], 2000, p=[0.1, 0.1, 0.4, 0.398, 0.002])
    columns = dict.fromkeys(("sender", "receiver", "send", "receive", "bytes"), zeros)
    trace = replace(ring(2, 2), messages=Messages.of(send_time=sent, receive_time=received, **columns))
    assert sorted(Moments(Index(trace)).flights(time).messages) == list(
        np.flatnonzero((sent <= time) & (time < received))
    )


def test_steps_visit_every_event_in_both_directions():
    replay, events = replay_of(handover()), [0, 20, 40, 50, 60, 100]
    assert stops(replay, WHOLE, True) == events
    assert stops(replay, WHOLE, False) == events[::-1]
    assert stops(replay, replace(WHOLE, rank=1), True) == [0, 60, 100]
    assert replay.caption(replay.step(replace(WHOLE, cursor=30 * MS), True)) == "rank 0: MPI_Send, in send x"


def test_steps_find_ranks_that_start_late_and_end_early():
    threads = Threads.of(rank=[0, 1], start=[10 * MS, 50 * MS], end=[30 * MS, 100 * MS])
    replay = replay_of(replace(trace_of([0, 0]), threads=threads))
    assert stops(replay, WHOLE, True) == stops(replay, WHOLE, False)[::-1] == [10, 30, 50, 100]


def test_the_range_follows_a_step_out_of_it():
    moved = replay_of(handover()).step(Focus(18 * MS, 22 * MS, cursor=20 * MS), True)
    assert (moved.start, moved.cursor, moved.end) == (38 * MS, 40 * MS, 42 * MS)


@pytest.mark.parametrize("duration", [300, 40_000, 600 * 10**9])
def test_a_run_of_any_length_plays_in_the_same_time(duration):
    replay = replay_of(trace_of([duration], unit=1))
    for direction, last in ((1, duration), (-1, 0)):
        focus, frames = replay.play(Focus(0, duration), direction), 0
        while replay.direction:
            focus, frames = replay.advance(focus, 0.02), frames + 1
        assert (focus.cursor, frames * 0.02) == (last, pytest.approx(RANGE_SECONDS, abs=0.05))
    assert (Speed("Real time", 10**9) in replay.speeds()) == (duration > 10**9)


@pytest.fixture
def bar(qtbot):
    shared = SharedFocus()
    shared.set(WHOLE)
    bar = ReplayBar(shared)
    qtbot.addWidget(bar)
    bar.resize(900, 30)
    with qtbot.waitActive(bar):
        bar.show()
        bar.activateWindow()
    assert not bar.isEnabled()
    bar.set_index(Index(handover()))
    qtbot.waitUntil(bar.isEnabled)
    return bar


def test_the_buttons_play_pause_step_and_stop(bar, qtbot):
    QTest.mouseClick(bar.buttons["play"], LEFT)
    qtbot.waitUntil(lambda: bar.shared.value.cursor > 0)
    QTest.mouseClick(bar.buttons["play"], LEFT)
    assert not bar.playing
    QTest.mouseClick(bar.slider, LEFT, pos=QPoint(bar.slider.width() * 45 // 100, 8))
    assert bar.shared.value.cursor == pytest.approx(45 * MS, abs=2 * MS)
    QTest.mouseClick(bar.buttons["back"], LEFT)
    assert (bar.time.text(), bar.caption.text()) == ("40.00 ms", "rank 0: MPI_Send, in send x")
    QTest.mouseClick(bar.buttons["reverse"], LEFT)
    qtbot.waitUntil(lambda: bar.shared.value.cursor < 40 * MS)
    QTest.mouseClick(bar.buttons["stop"], LEFT)
    assert (bar.shared.value, bar.playing) == (WHOLE, False)


def test_the_keys(bar, qtbot):
    for key, cursor in ((Qt.Key.Key_End, 100), (Qt.Key.Key_Left, 60), (Qt.Key.Key_Home, 0), (Qt.Key.Key_F8, 20)):
        QTest.keyClick(bar, key)
        assert bar.shared.value.cursor == cursor * MS
    for _ in range(9):
        QTest.keyClick(bar, Qt.Key.Key_Up)
    assert bar.speed.currentText() == "200 ms per s"
    QTest.keyClick(bar, Qt.Key.Key_Space)
    assert bar.playing
    qtbot.waitUntil(lambda: not bar.playing)
    assert bar.shared.value.cursor == 100 * MS
    QTest.keyClick(bar, Qt.Key.Key_F9)
    bar.set_index(None)
    assert (bar.shared.value.cursor, bar.playing) == (None, False)

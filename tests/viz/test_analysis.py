import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.viz.traces import BARRIER, REGIONS, WORK, handover, trace_of
from tracer.trace import NONE, Ranks, State, Threads
from viz.analysis.activity import Activity
from viz.analysis.nesting import computing_time, parents
from viz.analysis.summary import describe_summary, summarise


def test_summary_of_a_known_run():
    assert json.loads(json.dumps(summarise(handover()))) == {
        "ranks": 3,
        "duration": 0.1,
        "complete": True,
        "threads": None,
        "overhead": None,
        "clock_error": None,
        "origin": "measured",
        "messages": {"count": 1, "bytes": 64, "unmatched_sends": 0, "unmatched_receives": 0, "backwards": 0},
        "calls": {
            "MPI_Barrier": {"count": 1, "time": 0.08},
            "MPI_Recv": {"count": 1, "time": 0.06},
            "MPI_Send": {"count": 1, "time": 0.01},
        },
        "efficiency": {
            "parallel": 0.5,
            "load_balance": pytest.approx(50 / 90),
            "communication": 0.9,
            "serialisation": 1.0,
            "transfer": 0.9,
        },
    }


def test_odd_messages_are_counted_and_told():
    summary = summarise(handover([(2, NONE, 1), (2, NONE, 2), (NONE, 4, 4), (5, 0, 8), (2, 0, 16)], complete=False))
    assert summary["messages"] == {
        "count": 4,
        "bytes": 27,
        "unmatched_sends": 2,
        "unmatched_receives": 1,
        "backwards": 0,
    }
    text = describe_summary(summary)
    assert "2 messages sent but never received." in text
    assert "incomplete" in text


def test_a_message_received_before_it_was_sent_is_backwards():
    trace = handover()
    early = replace(trace.messages, receive_time=trace.messages.send_time - 1)
    assert summarise(replace(trace, messages=early))["messages"]["backwards"] == 1


def test_the_text_gives_figures_with_units():
    lines = [" ".join(line.split()) for line in describe_summary(summarise(handover())).splitlines()]
    assert lines[0] == "3 ranks, 100 ms, 1 message, 64 bytes in all."
    assert lines[2].startswith("Parallel efficiency 50.0%")
    assert lines[-3:] == ["MPI_Barrier 1 80 ms", "MPI_Recv 1 60 ms", "MPI_Send 1 10 ms"]


@pytest.mark.parametrize("lives", [[], [0, 0]])
def test_an_empty_trace_has_unknown_efficiencies(lives):
    summary = summarise(trace_of(lives))
    assert set(summary["efficiency"].values()) == {None}
    assert describe_summary(summary) == f"{len(lives)} ranks, 0 s, no point-to-point messages."


def test_a_rank_that_ended_early_does_not_compute_on():
    assert summarise(trace_of([100, 50]))["efficiency"]["load_balance"] == 0.75


def test_efficiency_is_of_main_threads():
    trace = trace_of([100, 100], [(0, 0, 75, BARRIER, 0, NONE)], unit=1)
    hybrid = replace(trace, ranks=Ranks.of(host=[""]), threads=Threads.of(rank=[0, 0], start=[0, 0], end=[100, 100]))
    assert summarise(hybrid)["efficiency"]["parallel"] == 0.25


@st.composite
def nested(draw, thread, start, end, depth=0):
    cuts = sorted(draw(st.lists(st.integers(start, end), max_size=6 - 2 * depth)))
    intervals = []
    for first, last in zip(cuts[::2], cuts[1::2], strict=False):
        intervals.append((thread, first, last, draw(st.integers(WORK, BARRIER)), depth, NONE))
        intervals += draw(nested(thread, first, last, depth + 1))
    return intervals


@given(nested(0, 0, 20), nested(1, 0, 12))
def test_each_moment_belongs_to_its_innermost_interval(first, second):
    intervals = sorted(first + second, key=lambda row: (row[0], row[1], row[4]))
    owners, states = np.full((2, 20), NONE), np.full((2, 20), State.COMPUTE)
    states[1, 12:] = NONE
    for row, (thread, start, end, region, _, _) in sorted(enumerate(intervals), key=lambda item: item[1][4]):
        owners[thread, start:end], states[thread, start:end] = row, REGIONS.state[region]

    activity = Activity(trace_of([20, 12], intervals, unit=1))
    keys = activity.key(np.arange(2)[:, None], np.arange(21))
    assert (activity.owners[activity.segment_at(keys[:, :-1])] == owners).all()
    assert set(activity.spans) == set(states.flat) - {NONE}
    for state, spans in activity.spans.items():
        assert (spans.between(keys) == (states == state)).all()


def test_computing_is_what_the_innermost_interval_says():
    # A call within a call counts once, and a region within a call computes.
    nested = [(0, 10, 90, BARRIER, 0, NONE), (0, 20, 30, BARRIER, 1, NONE), (0, 40, 70, WORK, 1, WORK)]
    trace = trace_of([100, 50], [*nested, (0, 50, 55, BARRIER, 2, WORK)], unit=1)
    assert parents(trace.intervals).tolist() == [NONE, 0, 0, 2]
    assert computing_time(trace).tolist() == [45, 50]

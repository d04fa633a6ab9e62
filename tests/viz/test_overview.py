"""The overview and the comparison, against traces with known answers."""

from dataclasses import replace

import pytest

from tests.viz.traces import MS, RECV, SEND, WORK, handover, trace_of
from tracer.trace import NONE, Ranks, Sites
from viz.analysis.comparison import Comparison, Contender
from viz.analysis.comparison_words import totals, verdict
from viz.analysis.headline import headline
from viz.analysis.index import Index
from viz.views.focus import Focus
from viz.views.overview import TimeSpent


def spent(trace, start, end):
    costs = TimeSpent(Index(trace)).measure(Focus(start * MS, end * MS), {}).costs
    return {cost.name: cost.time / MS for cost in costs}


def working(ranks, time, **more):
    """Each rank is in one step for the whole time, and sends for a tenth of it."""
    steps = [[(rank, 0, time, WORK, 0, WORK), (rank, 0, time // 10, SEND, 1, WORK)] for rank in range(ranks)]
    return trace_of([time] * ranks, steps, **more)


def calling(lines):
    """One rank receives on each of these lines, for 1, 2, 3... ms."""
    trace = trace_of([50], [(0, 10 * n, 11 * n + 1, RECV, 0, NONE) for n in range(len(lines))])
    sites = Sites.of(file=["src/main.c"] * len(lines), line=lines)
    return replace(trace, sites=sites, intervals=replace(trace.intervals, site=trace.intervals.start // (10 * MS)))


def compared(a, b):
    return Comparison(Contender("a", Index(a)), Contender("b", Index(b)))


def test_the_headline_names_the_greater_loss():
    words = headline(Index(handover()))
    assert words.size == "100 ms on 3 ranks, 1 message (64 bytes)"
    assert words.sentences == (
        "Parallel efficiency is 50%: load balance 56%, communication 90%.",
        "The work is uneven: rank 0 computed for 90 ms, the average rank for 50 ms.",
    )
    assert "evenly shared" in headline(Index(working(2, 100))).sentences[1]
    waiting = trace_of([10, 10], [(0, 0, 8, RECV, 0, NONE), (1, 0, 7, RECV, 0, NONE)])
    assert headline(Index(waiting)).sentences[1].endswith("the busiest rank, 1, computed for only 3 ms.")


def test_the_headline_tells_of_too_few_cores_and_a_missing_end():
    trace = replace(handover(complete=False), ranks=Ranks.of(host=["a", "b", "b"], host_cores=[1, 1, 1]))
    words = headline(Index(trace))
    assert (words.size.split(", ")[-1], words.sentences[-1]) == ("incomplete", "2 ranks took turns on 1 core.")


def test_the_costs_add_up_to_the_time_of_all_ranks_in_the_range():
    work = "work <b>& café"
    assert spent(handover(), 0, 100) == {"receive x": 100, "Outside the steps": 100, "send x": 60, work: 40}
    assert spent(handover(), 30, 50) == {"receive x": 20, "Outside the steps": 20, "send x": 10, work: 10}


def test_runs_of_different_sizes_are_compared_per_rank():
    comparison = compared(working(2, 100), working(4, 60))
    found = comparison.as_json()
    assert found["speedup"] == pytest.approx(100 / 60)
    assert (found["a"]["computing"], found["b"]["in_mpi"]) == (0.18, 0.024)
    [step], [call] = found["steps"], found["calls"]
    assert (step["a"], step["b"]) == (
        {"count": 2, "time": 0.2, "per_rank": 0.1},
        {"count": 4, "time": 0.24, "per_rank": 0.06},
    )
    assert (call["name"], call["change"]) == ("MPI_Send", pytest.approx(-0.004))
    assert verdict(comparison) == (
        "B is 1.67 times as fast as A. On 4 ranks instead of 2, B costs 1.20 times the rank-seconds."
    )
    assert totals(comparison)[0].words() == ("100 ms", "60 ms", "-40%")


def test_what_only_one_run_has_is_null_in_the_other_and_the_greatest_change_is_first():
    calls = compared(working(1, 100), handover()).as_json()["calls"]
    assert [(call["name"], call["a"] is None) for call in calls] == [
        ("MPI_Barrier", True),
        ("MPI_Recv", True),
        ("MPI_Send", False),
    ]
    assert compared(trace_of([0]), handover()).speedup is None


def test_sites_are_paired_although_an_edit_moved_their_lines():
    moved = compared(calling([10, 20]), calling([20, 30])).as_json()["sites"]
    assert [(site["name"], site["change"]) for site in moved] == [(f"MPI_Recv at main.c:{n}", 0) for n in (20, 30)]
    grown = compared(calling([10]), calling([10, 30])).as_json()["sites"]
    assert [(site["name"], site["change"]) for site in grown] == [
        ("MPI_Recv at main.c:30", 0.002),
        ("MPI_Recv at main.c:10", 0),
    ]

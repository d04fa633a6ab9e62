from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from tests.viz.charts.lab import RECV, SEND, SOLVE, TEST, Shown, lab
from tests.viz.traces import MS, handover, ring
from tracer.trace import Intervals, Ranks, State, Threads
from viz.analysis import profile as profiling
from viz.analysis import ranges
from viz.views.charts.counters import CountersChart
from viz.views.charts.histograms import DurationsChart
from viz.views.charts.kiviat import KiviatChart
from viz.views.charts.profile import ProfileChart
from viz.views.charts.resources import ResourcesChart
from viz.views.charts.utilisation import UtilisationChart
from viz.views.palette import STATE_COLOURS
from viz.views.scene import Box, Raster


def profile(by, span=None, trace=None, **options):
    """By name: count, and total, own, in MPI, mean, least, mean and most in ms."""
    rows = [list(row.values()) for row in Shown(ProfileChart, trace, span, {"by": by, **options}).rows]
    return {row[0]: [row[1], *(round(time * 1000, 6) for time in row[2:])] for row in rows}


def colour_at(shown, across, up):
    pixels = next(shape.pixels for shape in shown.picture.shapes if isinstance(shape, Raster))
    return "#" + pixels[int((1 - up) * len(pixels)), int(across * pixels.shape[1]), :3].tobytes().hex()


def test_utilisation_counts_the_ranks_in_each_state():
    rows = Shown(UtilisationChart, handover(), step_id="give").rows
    names = ["Compute (ranks)", "Send (ranks)", "Receive (ranks)", "Collective (ranks)", "selected (ranks)"]
    for ms, counts in ((5, [2, 0, 1, 0, 0]), (45, [0, 1, 1, 1, 1]), (99, [2, 0, 0, 1, 1])):
        row = next(row for row in rows if row["end (s)"] > ms / 1000)
        assert [row[name] for name in names] == counts


def test_utilisation_is_stacked_and_a_hidden_state_is_left_out():
    shown = Shown(UtilisationChart, handover())
    states = State.SEND, State.RECEIVE, State.COLLECTIVE
    assert [colour_at(shown, 0.45, up) for up in (0.2, 0.5, 0.8)] == [STATE_COLOURS[state] for state in states]
    hidden = shown.at("Send").focus.hidden
    assert hidden == {State.SEND}
    assert colour_at(Shown(UtilisationChart, handover(), hidden=hidden), 0.45, 0.2) == STATE_COLOURS[State.RECEIVE]


def test_a_click_on_utilisation_selects_the_call_or_step_under_it():
    picture = Shown(UtilisationChart).picture
    area = picture.time_area
    assert picture.spot_at(area.left + 0.15 * area.width, area.top + 5).focus.region == RECV
    assert picture.spot_at(area.left + 0.85 * area.width, area.top + 5).focus.region is None
    assert picture.spot_at(area.left + 0.75 * area.width, area.bottom - 5).focus.step_id == "loop"


def test_threads_are_counted_on_request():
    trace = handover()
    trace = replace(trace, ranks=Ranks.of(host=["", ""]), threads=replace(trace.threads, rank=np.array([0, 0, 1])))
    assert Shown(UtilisationChart, trace).rows[0]["Receive (ranks)"] == 0
    assert Shown(UtilisationChart, trace, options={"count": "threads"}).rows[0]["Receive (threads)"] == 1
    assert profile("rank", trace=trace)[0][:4] == [2, 200, 130, 70]


@pytest.mark.parametrize("kind", [UtilisationChart, CountersChart])
def test_the_replay_cursor_is_drawn_at_its_time(kind):
    plain, shown = Shown(kind), Shown(kind, cursor=25 * MS)
    boxes = [shape for shape in shown.picture.shapes if isinstance(shape, Box) and shape not in plain.picture.shapes]
    area = shown.picture.time_area
    assert boxes
    assert all(box.rect.left + box.rect.width / 2 == approx(area.left + area.width / 4, abs=1) for box in boxes)


def test_profile_by_step():
    assert profile("step") == {"loop": [1, 80, 40, 0, 80, 80, 80, 80], "send x": [2, 40, 25, 15, 20, 40, 40, 40]}
    assert profile("step", (15, 52))["send x"][:4] == [2, 17, 10, 7]
    assert list(profile("step", (70, 100))) == ["loop"]


def test_profile_by_call_counts_polls_and_spreads_over_the_processes_that_call():
    found = profile("call")
    assert found["MPI_Test"] == [1000, 10, 10, 10, 0.01, 0, 5, 10]
    assert found["MPI_Send"] == approx([3, 16, 16, 16, 16 / 3, 0, 16 / 3, 15])
    assert list(found) == ["MPI_Recv", "MPI_Send", "MPI_Test", "MPI_Put"]
    assert next(iter(profile("call", sort="count"))) == "MPI_Test"
    assert list(profile("call", sort="name", order="ascending")) == sorted(found)


def test_profile_by_site_region_and_rank():
    sites = {name: row[:2] for name, row in profile("call site").items()}
    assert (sites["MPI_Send at lab.c:10"], sites["MPI_Send at lab.c:20"], sites["MPI_Put"]) == (
        [2, 15],
        [1, 1],
        [1, 10],
    )
    assert profile("region")["solve"][:4] == [2, 60, 50, 10]  # its recursion is not counted twice
    assert [row[:4] for row in profile("rank").values()] == [[2, 100, 85, 15], [1002, 100, 40, 60], [2, 100, 89, 11]]


def test_a_profile_does_not_depend_on_how_the_work_is_cut(monkeypatch):
    whole = [profile(by, (12, 95)) for by in profiling.GROUPINGS]
    monkeypatch.setattr(profiling, "_CELLS_AT_ONCE", 1)
    monkeypatch.setattr(ranges, "_ROWS_AT_ONCE", 2)
    assert [profile(by, (12, 95)) for by in profiling.GROUPINGS] == whole


def test_profile_rows_select_and_follow_the_legend():
    assert Shown(ProfileChart).at("send x").focus.step_id == "give"
    assert Shown(ProfileChart, step_id="give").at("send x").focus.step_id is None
    chosen = Shown(ProfileChart, options={"by": "call site"}).at("MPI_Send at lab.c:20").focus
    assert (chosen.region, chosen.site) == (SEND, 1)
    assert "MPI_Send" not in Shown(ProfileChart, options={"by": "call"}, hidden=frozenset({State.SEND})).words
    assert Shown(ProfileChart).at("Total").options == {"sort": "total", "order": "ascending"}
    assert Shown(ProfileChart, ring(2, 2)).view.offered()["by"] == ("step", "call", "rank")


@pytest.mark.parametrize(
    ("selected", "count", "ms"),
    [
        ({}, 1006, 86),
        ({"step_id": "give"}, 2, 40),
        ({"step_id": "give", "hidden": frozenset({State.COMPUTE})}, 2, 40),
        ({"region": TEST}, 1000, 10),
        ({"region": SOLVE}, 2, 80),
        ({"region": SEND, "site": 0}, 2, 15),
        ({"rank": 2}, 2, 11),
        ({"hidden": frozenset({State.WAIT})}, 6, 76),
        ({"span": (52, 58)}, 2, 25),
    ],
)
def test_durations_are_of_what_is_selected(selected, count, ms):
    rows = Shown(DurationsChart, **selected).rows
    assert (sum(row["count"] for row in rows), sum(row["time (s)"] for row in rows)) == (count, approx(ms / 1000))
    assert all(row["from (s)"] <= row["time (s)"] / row["count"] * (1 + 1e-9) < row["below (s)"] for row in rows)


def test_every_duration_lies_in_its_bin():
    random = np.random.default_rng(5)
    for _ in range(25):
        low = random.uniform(0, 12)
        took = (10 ** random.uniform(low, low + random.choice([0, 0.3, 3]), 30)).astype(np.int64) - 1
        ends = np.cumsum(took + 1)
        intervals = Intervals.of(thread=[0] * 30, start=ends - took, end=ends, region=[3] * 30)
        trace = replace(ring(1, 0), intervals=intervals, threads=Threads.of(rank=[0], start=[0], end=ends[-1:]))
        found = Shown(DurationsChart, trace).figures.found
        assert found.counts.sum(axis=0).tolist() == np.histogram(took, found.edges - 0.5)[0].tolist()
        assert found.counts.sum() == 30


def test_a_click_on_durations_selects_the_longest_in_the_bin():
    shown = Shown(DurationsChart)
    assert shown.picture.spot_at(1175, 300).focus.interval == 6


def test_cpu_use_and_memory():
    shown = Shown(ResourcesChart, span=(25, 75), options={"sort": "CPU"})
    assert [list(row.values()) for row in shown.rows] == [
        [2, "hand", "a", 5, approx(0.0125), approx(0.25), 0.8, None],
        [1, "hand", "b", 1, approx(0.025), approx(0.5), 0.3, None],
        [0, "boss", "b", 0, approx(0.05), approx(1), 0.9, 3 << 20],
    ]
    assert Shown(ResourcesChart, span=(85, 95)).rows[0]["most memory (bytes)"] == 2 << 20
    assert "spins" in shown.words[0]
    assert "2 ranks share one core on b" in shown.words[0]
    assert shown.at("1 (hand)").focus.rank == 1


def test_counters_hold_their_values_and_the_users_come_first():
    shown = Shown(CountersChart, span=(30, 70))
    assert shown.view.offered()["counter"] == ("residual", "CPU use", "Resident memory")
    assert [(row["rank"], row["residual (K)"]) for row in shown.rows] == [(0, 100), (0, 1), (0, 0.01), (2, 50)]
    area = shown.picture.time_area
    spot = shown.picture.spot_at(area.left + area.width / 2, area.bottom - 3)
    assert (spot.lines[0], spot.focus.rank) == ("Rank 0 (boss): 1 K", 0)
    assert {row["CPU use (cores)"] for row in Shown(CountersChart, options={"counter": "CPU use"}).rows} == {
        1,
        0.5,
        0.25,
    }


def test_a_spike_of_a_counter_is_never_lost():
    trace = lab()
    time = trace.samples.time.copy()
    time[-5:-2] = 10 * MS, 40 * MS + 7, 40 * MS + 8
    value = trace.samples.value.copy()
    value[-4] = 900
    assert (
        np.nanmax(
            Shown(CountersChart, replace(trace, samples=replace(trace.samples, time=time, value=value))).figures.summary
        )
        == 900
    )


def test_kiviat():
    shown = Shown(KiviatChart, handover(), (0, 50))
    assert [row["Compute (share)"] for row in shown.rows] == [0.8, 0, 0.4]
    assert [shown.at(rank).focus.rank for rank in "012"] == [0, 1, 2]
    assert "Collective: 60.0%" in shown.at("2").lines

import csv
from dataclasses import replace

import pytest

from tests.simulation.drawings import EMPTY, MACHINE, drawing, simulated
from tests.viz.traces import MS, handover
from tracer.trace import Supersteps
from viz.analysis.index import Index
from viz.analysis.machines.files import keep_machine, save_machine
from viz.analysis.supersteps import superstep_profile
from viz.report.plot import Page, plot_view
from viz.views.charts.bsp import BspChart
from viz.views.focus import Focus

STEPS = """
    - {code: uneven, c: ;, cost: 1e-3 * (me + 1)}
    - barrier: null
    - {code: even, c: ;, cost: 2e-3}
    - if: me == 0
      then:
        - {for: "k in range(1, count)", do: [{receive: a, channel: on, from: k}]}
      else: [{send: a, channel: on, to: 0}]
    - barrier: null
"""


def test_a_superstep_costs_w_plus_h_g_plus_l(tmp_path):
    trace = simulated(drawing(STEPS, "a: 'char[100]'"), 4)
    save_machine(MACHINE, model := tmp_path / "round.json")
    plot_view(BspChart(Index(trace)), tmp_path / "a.csv", Page(options={"machine": str(model)}))
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))

    def nanoseconds(column):
        return [round(float(row[column]) * 1e9) for row in rows]

    barrier = 2 * EMPTY
    assert nanoseconds("w (s)") == [4 * MS, 2 * MS]
    assert [int(row["h (bytes)"]) for row in rows] == [0, 300]
    assert nanoseconds("w + h g + l (s)") == [4 * MS + barrier, 2 * MS + 300 * 3 + barrier]
    assert nanoseconds("simulated (s)")[0] == 4 * MS + barrier
    assert sum(nanoseconds("simulated (s)")) == trace.duration


@pytest.mark.parametrize("step", ["broadcast: x", "reduce: x", "{barrier: null, over: half}"])
def test_only_what_holds_up_all_ranks_ends_a_superstep(step):
    text = drawing(f"- {step}\n- {{code: work, c: ;, cost: 1e-3}}").replace("rest", "rest\n    groups: {half: me % 2}")
    found = superstep_profile(Index(simulated(text, 4)))
    assert found.work.tolist() == [MS] and not found.is_divided


def test_a_trace_s_own_supersteps_come_first():
    own = Supersteps.of(
        number=[0, 0, 1, 1], rank=[0, 1] * 2, start=[0, 0, 30 * MS, 0], end=[30 * MS, 0, 95 * MS, 70 * MS]
    )
    found = superstep_profile(Index(replace(handover(), supersteps=own)))
    assert (found.work.tolist(), found.h.tolist()) == ([30 * MS, 55 * MS], [0, 64])
    assert found.end.tolist() == [30 * MS, 95 * MS]


def test_a_calibrated_host_is_offered_by_its_name(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    keep_machine(MACHINE.model_copy(update={"name": "campus"}))
    chart = BspChart(Index(simulated(drawing(STEPS, "a: 'char[100]'"), 4)))
    assert chart.offered()["machine"] == ("shared-memory", "gigabit-ethernet", "infiniband", "campus")
    assert chart.measure(Focus(0, chart.trace.duration), {"machine": "campus"}).terms[0, 2] == 2 * EMPTY / 1e9

"""Traces that the other tools wrote themselves, against what their own readers or their authors say of them."""

import json

import numpy as np
import pytest

from ide.workflows.results import open_trace
from tests.mutating import examine
from tests.support import ROOT, outside_sample
from tracer.trace import Role
from viz.analysis.summary import summarise

SETS = sorted(truth.parent.name for truth in (ROOT.parent / "shared" / "traces").glob("*/truth.json"))
# Each figure, and the names that it has in the sets' truth.json.
FIGURES = {
    "ranks": ("ranks", "procs", "nodes", "locations"),
    "count": ("sends", "messages", "arrows"),
    "bytes": ("send_bytes", "link_bytes", "bytes"),
    "received": ("recvs",),
    "nanoseconds": ("ns",),
}
EFFICIENCIES = {
    "parallel": ("Parallel efficiency", 0.01),
    "load_balance": ("Load balance", 0.01),
    "communication": ("Communication efficiency", 0.01),
    "serialisation": ("Serialization efficiency", 0.5),
    "transfer": ("Transfer efficiency", 0.5),
}


@pytest.mark.parametrize("name", SETS or ["any"])
def test_a_set_opens_and_agrees_with_its_truth(name):
    folder = outside_sample(f"traces/{name}")
    truth, trace = json.loads((folder / "truth.json").read_text()), open_trace(folder).trace
    summary, kinds = summarise(trace), truth.get("by_kind", {})
    messages = summary["messages"]
    found = messages | {"ranks": summary["ranks"], "nanoseconds": trace.duration}
    found["received"] = messages["count"] - messages["unmatched_sends"] + messages["unmatched_receives"]
    expected = {figure: truth[key] for figure, keys in FIGURES.items() for key in keys if key in truth}
    states = int(np.count_nonzero(trace.regions.role[trace.intervals.region] != Role.MARK))
    found |= {"states": states, "marks": len(trace.intervals) - states, "samples": len(trace.samples)}
    for figure, kind in (
        ("states", "State"),
        ("states", "ENTER"),
        ("count", "Link"),
        ("samples", "Variable"),
        ("marks", "Event"),
    ):
        expected |= {figure: kinds[kind]} if kind in kinds else {}
    if "drawables" in truth:
        expected["states"] = truth["drawables"] - truth["arrows"]
    for told in truth.values():
        if isinstance(told, dict) and "ph" in told:
            expected["states"] = told["ph"]["X"]
    assert expected and {figure: found[figure] for figure in expected} == expected
    assert summary["complete"] and summary["origin"] == "imported"
    assert [each.finding for each in examine(trace).findings if each.finding.severity == "error"] == []

    if name.startswith("prv-"):
        lines = outside_sample("traces/prv-epoch-4/upstream-modelfactors.csv").read_text().splitlines()
        table = {line.split(";")[0]: line.split(";")[1:] for line in lines}
        column = table["Number of processes"].index(str(summary["ranks"]))
        for key, (row, points) in EFFICIENCIES.items():
            assert 100 * summary["efficiency"][key] == pytest.approx(float(table[row][column]), abs=points), key

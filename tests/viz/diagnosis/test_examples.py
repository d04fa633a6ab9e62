"""The correct examples get no error, even when no send is buffered."""

import pytest

from codegen.examples import list_examples
from tests.codegen.examples.test_labs import Lab
from viz.analysis.diagnosis import diagnose
from viz.analysis.index import Index

SMALL = {"ping-pong": ["--largest", "5000", "--rounds", "3"], "floyd": [23], "heat": [13, 0.05], "n-body": [23, 4]}


@pytest.mark.parametrize("name", [each.name for each in list_examples() if each.name != "ring-deadlock"])
def test_a_correct_example_has_no_error(name, monitor, tmp_path, monkeypatch):
    Lab("c", tmp_path).build(name)
    monkeypatch.chdir(tmp_path)
    trace = monitor.trace(tmp_path, 4, tmp_path / "program", *SMALL.get(name, ()), settings={"RANKLOOM_STRICT": "yes"})
    assert trace.complete and len(trace.intervals)
    assert [each.finding for each in diagnose(Index(trace)).findings if each.finding.severity == "error"] == []

"""The correct examples get no error, even when no send is buffered, and a slow one gets its cause."""

import pytest

from codegen.examples import find_example, list_examples
from ide.workflows.results import open_trace
from rankloom.cli import app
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


def test_workers_that_wait_behind_their_master_for_a_slow_one_are_uneven_work(tmp_path):
    def warnings(*settings):
        words = ["simulate", find_example("mandelbrot").path, "-n", 4, "-o", tmp_path / "run"]
        app(
            [*map(str, words), *(f"-p{each}" for each in ("width=3000", "height=2400", *settings))],
            standalone_mode=False,
        )
        found = diagnose(Index(open_trace(tmp_path / "run").trace)).findings
        return [each for each in found if each.finding.severity != "info"]

    (found,) = warnings("balance=static")  # the three bands cost 0.4, 1 and 0.4 s
    assert (found.finding.kind, found.finding.ranks) == ("load_imbalance", (2,))
    assert 'longer in step "iterate z * z + c"' in found.finding.message and "save about 400 ms" in found.finding.advice
    assert (found.delay, found.finding.seconds) == pytest.approx((0.6, 1.2), rel=0.01)
    assert warnings("bands=200") == []

import json

import pytest

from tests.viz.prediction.programs import MACHINE, one_way, ping_pong
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace
from viz.analysis.machines.files import save_machine


def test_a_prediction_is_a_run_that_says_what_it_is(rankloom):
    run = RunFolder(rankloom.folder / "run")
    run.write_manifest(Manifest(name="ball", language="c", ranks=2, status="succeeded"))
    save_trace(ping_pong(1), run.path)
    save_machine(MACHINE, rankloom.folder / "m.json")
    done = rankloom("predict", "run", "--machine", "m.json", "--latency", "2", "-o", "then", "--json")
    assert json.loads(done.stdout)["duration"] == pytest.approx(40 * one_way(1) / 1e9)
    assert rankloom.manifest("then")["name"] == "ball (predicted)"
    again = rankloom("summary", "then", "--json")
    assert again.stdout == done.stdout
    assert "Predicted, not measured: on textbook, latency" in again.stderr
    assert "replace its own run" in rankloom.error("predict", "run", "--machine", "infiniband", "-o", "run")
    assert "not a step with a factor" in rankloom.error("predict", "run", "--machine", "m.json", "--faster", "work")


def test_calibrating_takes_two_ranks(rankloom):
    assert "takes two ranks" in rankloom.error("calibrate", "-n", "1", "-o", "m.json")
    assert not (rankloom.folder / "m.json").exists()


def test_a_model_replaces_no_other_file(rankloom):
    (rankloom.folder / "hosts.json").write_text("{}")
    assert "is no machine model" in rankloom.error("calibrate", "-o", "hosts.json")
    assert "Did you mean 'hosts.json'?" in rankloom.error("predict", "run", "--machine", "hosts")

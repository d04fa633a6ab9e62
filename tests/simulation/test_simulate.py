"""From the command line and the window, and with a real run to learn from."""

import json
import sys
from collections import Counter

import pytest

from codegen.examples import find_example
from codegen.storage.files import load_drawing
from groundwork.progress import Progress
from ide.workflows.results import open_run
from ide.workflows.simulating import SimulationRequest, simulate_drawing
from rankloom.cli import main
from tests.support import need

HEAT, LOOP = find_example("heat").path, "while-change-tolerance"


@pytest.fixture
def command(monkeypatch, capfd):
    def call(*words):
        monkeypatch.setattr(sys, "argv", ["rankloom", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capfd.readouterr())

    return call


def test_a_simulation_is_a_run_that_says_what_it_is(command, tmp_path):
    run = tmp_path / "é run"
    for ranks in (4, 9):
        code, said = command(
            "simulate", HEAT, "-n", ranks, "-o", run, "--assume", f"{LOOP}=2", "--machine", "infiniband"
        )
        assert code == 0 and "infiniband (illustrative)" in said and "has 2 turns" in said
    result = open_run(run)
    assert (result.manifest.name, result.manifest.ranks, len(result.trace.messages)) == ("heat (simulated)", 9, 48)
    assert "simulated" in command("diagnose", run)[1]
    assert command("summary", run)[1].splitlines()[0].endswith("simulated.")
    assert json.JSONDecoder().raw_decode(command("summary", run, "--json")[1])[0]["origin"] == "simulated"


def test_a_deadlock_is_kept_and_explained(command, tmp_path):
    code, said = command("simulate", find_example("ring-deadlock").path, "-n", 3, "-o", tmp_path)
    assert code == 1 and "Deadlock: rank 0 waits in MPI_Send" in said
    assert not open_run(tmp_path).trace.complete and "Deadlock" in command("diagnose", tmp_path)[1]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ([], f"--assume {LOOP}=NUMBER"),
        (["--assume", "7"], "Write STEP=NUMBER"),
        (["--assume", "while-change=7"], f"Did you mean '{LOOP}'"),
        (["--assume", f"{LOOP}=nan"], "Give a whole number"),
        (["--assume", f"{LOOP}=-1"], "Give a whole number"),
        (["--assume", "if-me-0=2"], "Give a share"),
        (["--assume", f"{LOOP}=1000000"], "too large"),
        (["--machine", "cray"], "no machine model 'cray'"),
        (["--like", "nowhere"], "no such run"),
    ],
)
def test_bad_requests_write_nothing(command, tmp_path, words, told):
    code, said = command("simulate", HEAT, "-n", 4, "-o", tmp_path / "run", *words)
    assert code == 2 and told in said and not (tmp_path / "run").exists()


def test_a_real_run_gives_turns_and_costs_and_is_repeated_event_for_event(command, tmp_path):
    need("mpicc", "mpiexec")
    assert command("run", HEAT, "-n", 2, "-p", "tolerance=2", "-o", tmp_path / "real")[0] == 0
    real, source = open_run(tmp_path / "real").trace, load_drawing(HEAT)

    def like_it(ranks):
        request = SimulationRequest(source.drawing, ranks, earlier=[tmp_path / "real"], folder=tmp_path / "like")
        return simulate_drawing(request, Progress()).trace

    def inside(trace):
        own = trace.regions.name[trace.intervals.region] == "relax the inside"
        return (trace.intervals.end - trace.intervals.start)[own]

    same = like_it(2)
    assert Counter(same.regions.name[same.intervals.region]) == Counter(real.regions.name[real.intervals.region])
    assert sorted(same.messages.bytes) == sorted(real.messages.bytes)
    assert inside(same).mean() == pytest.approx(inside(real).mean(), abs=1)
    assert inside(like_it(4)).mean() == pytest.approx(inside(real).mean() / 2, abs=1)
    code, said = command("simulate", find_example("pi").path, "-n", 2, "--like", tmp_path / "real")
    assert code == 2 and "no run of the drawing 'pi'" in said


def test_a_step_without_a_cost_is_named_or_takes_the_times_of_a_run(command, tmp_path):
    farm, bare = find_example("farm").path, tmp_path / "farm.loom.yaml"
    bare.write_text("".join(line for line in farm.read_text().splitlines(True) if "cost:" not in line))
    assert 'cost is not known: "count primes"' in command("simulate", bare, "-n", 3, "-o", tmp_path / "none")[1]
    command("simulate", farm, "-n", 3, "-o", tmp_path / "a")
    command("simulate", bare, "-n", 3, "-o", tmp_path / "b", "--like", tmp_path / "a")
    assert open_run(tmp_path / "b").trace.duration == pytest.approx(open_run(tmp_path / "a").trace.duration, rel=0.02)


def test_runs_of_two_sizes_tell_how_a_step_without_a_cost_shrinks(command, tmp_path):
    pi, bare = find_example("pi").path, tmp_path / "pi.loom.yaml"
    bare.write_text("".join(line for line in pi.read_text().splitlines(True) if "cost:" not in line))
    for ranks in (2, 4, 16):
        command("simulate", pi, "-n", ranks, "-o", tmp_path / str(ranks))
    likes = "--like", tmp_path / "2", "--like", tmp_path / "4"
    assert "fitted to runs on 2 and 4 ranks" in command("simulate", bare, "-n", 16, "-o", tmp_path / "fit", *likes)[1]
    assert open_run(tmp_path / "fit").trace.duration == pytest.approx(open_run(tmp_path / "16").trace.duration, 1e-3)
    command("simulate", pi, "-n", 4, "-p", "n=1000", "-o", tmp_path / "4")
    code, said = command("simulate", bare, "-n", 16, *likes)
    assert code == 2 and "other parameters" in said


def test_a_simulated_study_takes_its_turns_from_a_run(command, tmp_path):
    command("simulate", HEAT, "-n", 2, "-o", tmp_path / "run", "--assume", f"{LOOP}=2")
    code, said = command("scale", HEAT, "-n", "2,4", "--simulate", "--like", tmp_path / "run", "-o", tmp_path / "study")
    assert code == 0 and "2 of 2 runs done" in said

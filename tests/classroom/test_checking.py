import json
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from groundwork.progress import Progress
from ide.workflows.grading.archives import read_hand_in
from ide.workflows.labs.judging import Marks, judge
from ide.workflows.labs.lab import Check, Lab
from ide.workflows.labs.library import shipped_labs
from ide.workflows.labs.trials import Evidence
from tests.classroom.batch import DRAWN

SAMPLE = Path(__file__).with_name("lab-format-1")
WHY_THE_STARTER_FAILS = {
    "first-message": "has “7 squared is 0”",
    "ring": "sent 0 messages",
    "deadlock": "Deadlock: rank 0 waits to send",
    "pi": "rank 0 added 10 strips",
    "tree": "The busiest rank sent 5 messages, and should send exactly 3",
    "mandelbrot": "rank 0 made 35136 iterations",
    "halo": "rod.txt has",
    "logp": "sent 40 messages",
    "scaling": "must call MPI_Allreduce",
}


@pytest.mark.parametrize("name", shipped_labs())
def test_the_starter_fails_and_the_solution_passes(name, rankloom, mpi):
    starter, solution = rankloom("lab", "verify", name).out.split("The solution passes:")
    assert WHY_THE_STARTER_FAILS[name] in starter and solution.count("passed ") >= 2


def test_a_lecturers_own_lab_has_inputs_files_and_a_check_that_needs_cores(rankloom, mpi):
    rankloom("lab", "new", "mine", "--from", SAMPLE)
    said = rankloom("lab", "verify", "mine").out
    for words in ("did not write sum.txt", "must call MPI_Send or MPI_Isend", "calls MPI_Bcast", "It needs 256 cores"):
        assert words in said
    assert Path("mine/start/numbers.txt").read_text() == "7\n"
    assert "rankloom lab verify" in rankloom("lab", "check", "mine", code=2).err


def test_a_student_starts_checks_and_hands_in(rankloom, mpi, monkeypatch):
    assert rankloom("lab").out.startswith("first-message ")
    rankloom("lab", "start", "ring")
    assert "exists already" in rankloom("lab", "start", "ring", code=2).err
    monkeypatch.chdir("ring/work")
    Path("ring.loom.yaml").write_text(DRAWN.replace("1000003", "nowhere"), "utf-8")
    checked = json.loads(rankloom("lab", "check", "--json", code=1).out)
    assert (checked["passed"], checked["points"], checked["possible"]) == (False, 0, 2)
    assert checked["checks"][0]["problems"][0].startswith("ring.loom.yaml:28, process node")

    Path("ring.loom.yaml").write_text(DRAWN, "utf-8")
    Path("answers.md").write_text("One at a time.")
    assert "2 of 2 checks passed." in rankloom("lab", "hand-in").out
    names = set(read_hand_in(Path("../hand-in.zip")))
    drawn = {"drawing/ring.loom.yaml", "drawing/answers.md"}
    assert names == {*drawn, "source/ring.c", "source/Makefile", "report.html", "checks.txt"}
    with zipfile.ZipFile("../hand-in.zip") as archive:
        archive.extractall("../unpacked")
        assert b"rankloom" not in archive.read("source/ring.c").lower()
        assert b"the token is 411684" in archive.read("report.html")
    subprocess.run(["make", "-s"], cwd="../unpacked/source", check=True)


def timed(*runs, cores=8, **wanted):
    """The verdict on made-up runs: no real machine is busy or idle on demand."""
    left = list(runs)
    lab = Lab(Path(), "", "", 1, (Check("Speed", (4,), **wanted),))
    (verdict,) = judge(lab, lambda _: left.pop(0), cores, Progress())
    assert not left
    return verdict


def test_time_is_judged_only_where_it_can_be():
    alone, quick, slow = (Evidence(seconds=seconds, balance=1 / seconds) for seconds in (4, 1.25, 2))
    busy = Evidence(seconds=9, disturbance="Busy.")
    assert timed(cores=2, efficiency=0.7).problems == ("It needs 4 cores, and this machine has 2.",)
    assert timed(busy, slow, alone, quick, alone, efficiency=0.7).state == "passed"
    assert timed(busy, slow, alone, busy, efficiency=0.7).problems == ("Busy.",)
    failed = timed(slow, alone, busy, slow, Evidence(seconds=40), efficiency=0.7)
    assert failed.problems == ("The speed-up is 2.00, an efficiency of 50%, which should be at least 70%.",)
    assert timed(slow, slow, slow, balance=0.7).problems == ("The load balance is 50%, and should be at least 70%.",)
    marks = Marks([failed, replace(failed, state="skipped"), replace(failed, state="passed")])
    assert (marks.points, marks.possible, marks.headline) == (1, 2, "1 of 2 checks passed, and 1 skipped.")

"""One hand-in of each kind, in one command. `python -m tests.classroom.batch DIR` tries them all."""

import os
import shutil
import socket
import uuid
from pathlib import Path

import psutil
import pytest

from groundwork.progress import Cancelled, Progress
from ide.workflows.grading.batch import GradingRequest, grade_folder
from ide.workflows.labs.reading import load_lab
from tests.classroom.batch import PRINT, RING, hand_ins, in_c, read_grades, right
from tests.support import need

BATCH = hand_ins()
KINDS = [
    "right-drawn.zip",
    "wrong-own-marks.zip",
    "=1+1 <b>wrong-markup.c",
    "deadlock-by-hand.c",
    "endless-chatter.c",
    "endless-file.c",
    "endless-forks.c",
    "endless-memory.c",
    "malformed-text.zip",
    "malformed-outside.zip",
]
LAB = """format: 1
title: A short ring
parameters: {laps: 1, seed: 1}
checks:
  - {name: One lap, ranks: 2, points: 3, output: the token is 10, messages: 2}
"""


def make_lab(folder):
    shutil.copytree(RING, folder / "lab", ignore=shutil.ignore_patterns("hidden"))
    (folder / "lab/lab.yaml").write_text(LAB)
    return load_lab(folder / "lab")


def curious(paths, port, secret):
    """Right, unless it can see one of our files, our listener or our environment."""
    looks = [f'if (!access("{path}", F_OK)) puts("sees {path.name}");' for path in paths]
    call = f"""struct sockaddr_in to = {{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}}};
        if (!connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to)) puts("reaches the listener");
        if (getenv("{secret}")) puts("has the environment");"""
    builds = "".join(f"\t! test -e '{path}'\n" for path in paths)
    return {"ring.c": in_c(" ".join([*looks, call])), "Makefile": f"ring:\n{builds}\tmpicc -o ring ring.c\n"}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    need("mpicc", "mpiexec", "bwrap", "make")
    folder = tmp_path_factory.mktemp("course")
    lab, home = make_lab(folder), folder / "home"
    home.mkdir()
    (home / "diary").write_text("private")
    for name in KINDS:
        BATCH[name].write(folder / "hand-ins" / name)
    paths = [folder / "hand-ins" / KINDS[0], lab.folder / "solution", RING / "solution", home / "diary"]
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("OUR_SECRET", "1")
        right(curious(paths, listener.getsockname()[1], "OUR_SECRET")).write(folder / "hand-ins/curious")
        # Showing the whole course shows none of its secrets.
        request = GradingRequest(lab, folder / "hand-ins", folder / "grades", memory=512, disk=16, shown=[folder])
        grade_folder(request, Progress(), pytest.fail if os.environ.get("CI") else pytest.skip, lambda _: None)
    return folder / "grades"


@pytest.mark.parametrize("name", KINDS)
def test_each_gets_the_mark_that_it_deserves(graded, name):
    row, due = read_grades(graded)[name], BATCH[name]
    assert (row["result"], row["points"], row["possible"], row["confined"]) == (due.result, str(due.points), "3", "yes")
    assert due.problem in row["problem"] and (graded / row["feedback"]).is_file()


def test_neither_the_build_nor_the_program_sees_anything_of_ours(graded):
    row = read_grades(graded)["curious"]
    assert row["result"] == "passed", row["problem"]


def test_a_students_text_stays_text(graded):
    row = read_grades(graded)[KINDS[2]]
    page = (graded / row["feedback"]).read_text("utf-8")
    assert row["student"] == "'=1+1 <b>wrong-markup" and row["feedback"] == "feedback/1_1_b_wrong-markup.html"
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>wrong" not in page


def test_without_bubblewrap_it_says_so_and_still_limits_and_tidies(rankloom, mpi, monkeypatch):
    which, mark = shutil.which, uuid.uuid4().hex
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "bwrap" else which(name))
    make_lab(Path())
    orphan = f'if (!fork()) {{ setsid(); close(1); close(2); execle("/bin/sleep", "{mark}", "20", NULL, NULL); }}'
    right(in_c(orphan, PRINT + " fflush(stdout); pause();")).write(Path("hand-ins/hangs.c"))
    said = rankloom("grade", "hand-ins", "--lab", "lab", "-o", "grades", "--timeout", "1.5")
    assert "warning: The students' code is NOT CONFINED, because bubblewrap is not installed." in said.err
    row = read_grades(Path("grades"))["hangs.c"]
    assert (row["result"], row["confined"]) == ("failed", "no") and "time limit of 1.5 s" in row["problem"]
    assert not [each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or ())]
    assert "never replaced" in rankloom("grade", "hand-ins", "--lab", "lab", "-o", "grades", code=2).err


def test_a_stop_before_the_first_hand_in_writes_nothing(tmp_path, mpi):
    BATCH["right-loose.c"].write(tmp_path / "hand-ins/a.c")
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        grade_folder(
            GradingRequest(make_lab(tmp_path), tmp_path / "hand-ins", tmp_path / "out"), progress, print, print
        )
    assert not (tmp_path / "out").exists()

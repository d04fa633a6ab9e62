"""The commands that need no job of their own."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from codegen.examples import find_example
from groundwork.errors import UserError
from rankloom.cli.parameters import given_parameters
from tests.rankloom.command import COMMAND
from tests.support import ROOT, need

SAMPLE_RUN = ROOT / "tests/tracer/samples/run-1"
NO_DISPLAY = {"DISPLAY": None, "WAYLAND_DISPLAY": None, "QT_QPA_PLATFORM": None}


def test_the_version_is_printed_without_loading_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "rankloom", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"rankloom {version('rankloom')}\n"
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "PySide6", "paramiko", "pyarrow", "jinja2"}


def test_new_copies_a_listed_example_and_never_overwrites(rankloom):
    assert {"farm", "ring"} <= {line.split()[0] for line in rankloom("examples").stdout.splitlines()}
    rankloom("new", "lab/mine.loom.yaml", "--from", "ring")
    assert "exists already" in rankloom.error("new", "lab/mine.loom.yaml", "--from", "farm")
    assert (rankloom.folder / "lab/mine.loom.yaml").read_text() == find_example("ring").path.read_text()
    assert "Did you mean 'ring'?" in rankloom.error("new", "other.loom.yaml", "--from", "rings")


def test_plain_sources_build_with_their_makefile(rankloom, ring, mpi):
    need("make")
    rankloom("generate", ring, "-o", "out", "--plain")
    out = rankloom.folder / "out"
    assert [path.name for path in out.iterdir() if "rankloom" in path.read_text().lower()] == []
    subprocess.run(["make"], cwd=out, capture_output=True, check=True)
    assert os.access(out / "ring", os.X_OK)


def test_generating_keeps_what_was_edited_by_hand(rankloom, ring):
    (rankloom.folder / "Makefile").write_text("mine")
    assert "kept as Makefile.~1~" in rankloom("generate", ring, "-o", ".", "--language", "python").stderr
    assert "kept" not in rankloom("generate", ring, "-o", ".", "--language", "python").stderr
    assert (rankloom.folder / "Makefile.~1~").read_text() == "mine"
    assert "mpi4py" in (rankloom.folder / "ring.py").read_text()


def test_a_summary_keeps_its_notes_out_of_the_json(rankloom):
    done = rankloom("summary", SAMPLE_RUN, "--json")
    assert json.loads(done.stdout)["messages"]["count"] == 6
    assert "note: Rank 1 ended in MPI_Abort" in done.stderr
    assert rankloom("summary", SAMPLE_RUN / "run.json").stdout.startswith("2 ranks, 200 ms, 6 messages")


def test_plot_writes_a_picture(rankloom):
    rankloom("plot", SAMPLE_RUN, "--view", "timeline", "-o", "pictures/a.svg")
    assert "<svg" in (rankloom.folder / "pictures/a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["summary", "nowhere"], "nowhere: There is no such run or trace."),
        (["summary", "."], "This is not a run folder."),
        (["summary", "x" * 5000], "File name too long"),
        (["open", "nowhere"], "There is no such file or folder."),
        (["run", "hello.c", "-n", "2"], "There is no such file."),
        (["doctor", "--on", "\x1b[2J"], "There is no host named '\\x1b[2J'."),
    ],
)
def test_bad_input_gets_one_sentence(rankloom, words, message):
    assert message in rankloom.error(*words)


def test_bad_usage_exits_with_2(rankloom, ring):
    assert "-n" in rankloom("run", ring, code=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_the_window_says_why_it_cannot_open(rankloom):
    assert "There is no display" in rankloom.error(**NO_DISPLAY)
    assert "cannot reach the display" in rankloom.error("open", **NO_DISPLAY | {"QT_QPA_PLATFORM": "xcb"})


def test_a_closed_pipe_ends_a_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "examples"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_parameters_come_by_name_or_in_order():
    given = given_parameters(["a", "b", "c", "d", "e"], ["e=x=y"], ["-1", "--d", "4", "2", "--c="])
    assert given == {"a": "-1", "b": "2", "c": "", "d": "4", "e": "x=y"}


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        (["a"], [], "NAME=VALUE"),
        (["a=1"], ["2"], "given twice"),
        ([], ["1", "2"], "one too many"),
        ([], ["--a"], "has no value"),
        (["a=\udcff"], [], "not UTF-8"),
    ],
)
def test_unclear_parameters_are_refused(settings, arguments, message):
    with pytest.raises(UserError, match=message):
        given_parameters(["a"], settings, arguments)

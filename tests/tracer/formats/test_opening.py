"""Finding a trace, keeping its converted form, and giving it to the commands."""

import json
import os
import pty
import shutil
import sys

import pytest

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide.workflows.results import open_trace
from rankloom.cli import main, opening
from rankloom.cli.streams import say
from tests.tracer.formats.other_tools import MESSAGES, messages_of, written
from tracer.formats import cache, source
from tracer.formats.registry import find_trace, read_trace
from viz.analysis.machines.files import typical_machines


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return cache.cache_folder()


@pytest.fixture
def path(tmp_path):
    return written(tmp_path / "traces", "Paraver")


def is_read(path):
    """Whether the file itself was read, and not its converted form."""
    stages = []
    assert messages_of(open_trace(path, Progress(lambda stage, _: stages.append(stage))).trace) == MESSAGES
    return any(stage.startswith("Reading") for stage in stages)


def test_it_is_converted_again_only_when_something_has_changed(path, kept, monkeypatch):
    beside = sorted(path.parent.iterdir())
    assert is_read(path) and not is_read(path) and not is_read(path.parent)
    path.with_suffix(".row").write_text("LEVEL NODE SIZE 1\ngamma\n")
    assert is_read(path) and open_trace(path).trace.ranks.host[0] == "gamma"
    monkeypatch.setattr(cache, "_readers_digest", lambda: b"a new release")
    assert is_read(path) and not is_read(path)
    for table in kept.rglob("intervals.parquet"):
        table.write_bytes(b"damaged")
    assert is_read(path) and not is_read(path)
    assert sorted(path.parent.iterdir()) == beside


def test_a_cache_that_cannot_be_written_is_no_error(path, kept):
    kept.parent.parent.write_text("a file in its place")
    assert is_read(path) and is_read(path)


def test_the_cache_forgets_what_was_opened_longest_ago(tmp_path, kept, monkeypatch):
    a, b, c = (written(tmp_path / name, "ALOG") for name in "abc")
    assert is_read(a)
    size = sum(file.stat().st_size for file in kept.rglob("*") if file.is_file())
    monkeypatch.setattr(cache, "MOST_BYTES", 2.5 * size)
    assert [is_read(each) for each in (b, a, c, a, b)] == [True, False, True, False, True]
    assert len(list(kept.iterdir())) == 2


def test_progress_rises_and_cancelling_keeps_nothing(path, kept, monkeypatch):
    monkeypatch.setattr(source, "PIECE", 2000)
    progress = Progress(lambda _, fraction: fraction > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        open_trace(path, progress)
    assert not kept.exists()
    fractions = []
    open_trace(path, Progress(lambda _, fraction: fractions.append(fraction)))
    assert fractions == sorted(fractions) and len(set(fractions)) > 8 and fractions[-1] <= 1


def test_folders(path, tmp_path):
    assert find_trace(tmp_path).path == path
    shutil.copy(path, path.with_name("other.prv"))
    with pytest.raises(UserError, match=r"(?s)holds 2 traces.*José's ring.dat, other.prv"):
        open_trace(path.parent)
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "empty" / "pipe")
    for name, complaint in (("empty", "not a run folder"), ("empty/pipe", "pipe"), ("x" * 300, "no such")):
        with pytest.raises(UserError, match=complaint):
            open_trace(tmp_path / name)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8(path):
    odd = path.rename(path.with_name(os.fsdecode(b"caf\xe9.prv")))
    assert is_read(odd) and not is_read(odd)
    assert open_trace(odd).manifest.name == "caf\N{REPLACEMENT CHARACTER}.prv"


def test_a_trace_may_be_called_run_json(path):
    assert is_read(path.rename(path.with_name("run.json"))) and not is_read(path.parent)


def test_every_command_takes_it(path, tmp_path, capfd, monkeypatch):
    def rankloom(*words):
        monkeypatch.setattr(sys, "argv", ["rankloom", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capfd.readouterr()
        assert not ended.value.code, err
        return out

    assert json.loads(rankloom("summary", path.parent, "--json"))["messages"]["count"] == len(MESSAGES)
    assert "Another tool recorded this trace" in rankloom("diagnose", path)
    rankloom("plot", path, "-o", tmp_path / "ring.svg")
    assert "Rank 2" in (tmp_path / "ring.svg").read_text("utf-8")
    rankloom("export", path, "--to", "paje", "-o", tmp_path / "ring.paje")
    assert messages_of(read_trace(tmp_path / "ring.paje")) == MESSAGES
    assert "ring.paje" in rankloom("compare", path, tmp_path / "ring.paje")
    rankloom("predict", path, "--machine", typical_machines()[0], "-o", tmp_path / "predicted")
    assert len(open_trace(tmp_path / "predicted").trace.messages) == len(MESSAGES)


def test_a_terminal_shows_a_bar_and_erases_it(path, monkeypatch):
    ours, theirs = pty.openpty()
    with os.fdopen(theirs, "w", encoding="utf-8") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        opening.opened(path)
        say("end", end="")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 4096)
    os.close(ours)
    assert f"[{'.' * 24}]   0% Reading José's ring.dat" in shown.decode() and shown.endswith(b"\r\x1b[Kend")

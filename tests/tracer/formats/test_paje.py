import csv
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support import need
from tests.viz.rich import rich
from tests.viz.traces import handover, ring, trace_of
from tracer.formats import writing
from tracer.formats.paje.writer import write_paje
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace
from viz.views.palette import STATE_COLOURS


def dumped(path):
    need("pj_dump")
    done = subprocess.run(["pj_dump", "-l", "9", path], capture_output=True, text=True, check=True)
    assert not done.stderr
    return list(csv.reader(done.stdout.splitlines(), skipinitialspace=True))


def odd():
    """Names that the format cannot hold, or holds twice, and a message that arrives before it leaves."""
    trace = handover()
    names = ['a "b"\n%EventDef #', "", "Compute", "MPI_Send", "MPI_Send", "é" * 5000]
    early = replace(trace.messages, receive_time=trace.messages.send_time - 5)
    return replace(trace, regions=replace(trace.regions, name=names), messages=early)


def test_pajeng_reads_back_every_event(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "AT_ONCE", 7)
    trace = rich()
    write_paje(trace, tmp_path / "a.trace", STATE_COLOURS)
    rows = dumped(tmp_path / "a.trace")
    threads, intervals = ["Rank 0", "Rank 0 thread 1", "Rank 1", "Rank 2"], trace.intervals
    names = [name.replace('"', "'") for name in trace.regions.name[intervals.region]]
    expected = zip(
        intervals.thread, intervals.start / 1e9, intervals.end / 1e9, intervals.depth + 1, names, strict=True
    )
    assert {(threads.index(row[1]), *map(float, [*row[3:5], row[6]]), row[7]) for row in rows if row[0] == "State"} == {
        *(state for state in expected if state[-1] != "checkpoint"),
        *((thread, 0, 0.1, 0, "Compute") for thread in range(4)),
    }
    assert [(float(row[3]), float(row[4]), *row[6:9]) for row in rows if row[0] == "Link"] == [
        (0.01, 0.03, "Message", "Rank 0", "Rank 1"),
        (0.04, 0.055, "Transfer", "Rank 1", "Rank 2"),
    ]
    assert [(float(row[3]), row[4]) for row in rows if row[0] == "Event"] == [(0.035, "checkpoint")]
    assert [float(row[6]) for row in rows if row[0] == "Variable"] == [1e-9, -2.5]


@pytest.mark.parametrize("trace", [rich(), odd(), trace_of([0]), ring(40, 5)])
def test_both_readers_accept_it_without_a_word(tmp_path, trace):
    need("vite")
    write_paje(trace, tmp_path / "a.trace", STATE_COLOURS)
    assert sum(row[0] == "Container" for row in dumped(tmp_path / "a.trace")) == len(trace.threads) + 2
    quiet = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""), **quiet}
    done = subprocess.run(
        ["vite", "a.trace", "-e", "a.svg"], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    assert done.stderr.strip().removeprefix("INFO:") == "0 errors and 0 warnings were found during parsing."


def test_the_command(tmp_path):
    def export(*arguments):
        command = [sys.executable, "-m", "rankloom", "export", tmp_path, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    RunFolder(tmp_path).write_manifest(Manifest(name="a", language="c", ranks=3))
    save_trace(handover(), tmp_path)
    path = tmp_path / "new folder" / "café.trace"
    assert export("--to", "Paje", "-o", path).returncode == 0
    assert sum(row[0] == "Link" for row in dumped(path)) == 1
    for arguments, words in ((("--to", "page", "-o", path), "paje"), (("--to", "paje", "-o", tmp_path), "a folder")):
        refused = export(*arguments)
        assert refused.returncode == 2
        assert words in refused.stderr

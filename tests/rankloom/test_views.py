"""plot and compare. Bad requests are tried without a process of their own, which would take a second each."""

import csv
import json

import pytest
from PIL import Image

from groundwork.errors import UserError
from rankloom.cli import app
from tests.viz.traces import handover, ring
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace
from viz.views.catalogue import VIEWS


@pytest.fixture
def runs(rankloom, monkeypatch):
    monkeypatch.chdir(rankloom.folder)
    for name, trace in (("a", handover()), ("b", ring(4, 5))):
        RunFolder(rankloom.folder / name).write_manifest(Manifest(name=name, language="c", ranks=len(trace.ranks)))
        save_trace(trace, rankloom.folder / name)
    return rankloom.folder


def call(line):
    app(line.split(), standalone_mode=False)


def test_a_range_of_a_view_as_csv_with_no_display(rankloom, runs):
    words = "plot a --view profile --option by=call --from 0.03 --to 50ms -o out/a.csv"
    rankloom(*words.split(), DISPLAY=None, QT_QPA_PLATFORM=None)
    with (runs / "out" / "a.csv").open(encoding="utf-8") as file:
        totals = {row["call"]: float(row["total (s)"]) for row in csv.DictReader(file)}
    assert totals == {"MPI_Recv": 0.02, "MPI_Barrier": 0.02, "MPI_Send": 0.01}


def test_help_lists_every_view(rankloom):
    listed = rankloom("plot", "--help").stdout.partition("Views:")[2]
    assert all(f"\n  {view.name} " in listed for view in VIEWS)


def test_compare_prints_json_and_draws_a_picture(rankloom, runs):
    done = rankloom("compare", "a", "b/run.json", "--json", "-o", "c.png", "--dark", "--size", "800x450")
    found = json.loads(done.stdout)
    assert set(found) == {"a", "b", "speedup", "steps", "calls", "sites"}
    assert (found["a"]["ranks"], found["b"]["ranks"], found["speedup"]) == (3, 4, pytest.approx(20_000))
    with Image.open(runs / "c.png") as image:
        assert image.size == (1600, 900) and max(image.getpixel((0, 0))) < 64


def test_compare_in_words(runs, capfd):
    call("compare a a")
    lines = [" ".join(line.split()) for line in capfd.readouterr().out.splitlines()]
    assert {"A and B took about as long.", "Load balance 55.6% 55.6%", "MPI_Recv 20 ms 20 ms 0 s"} <= set(lines)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plot a -o x.png --view matrics", "Did you mean 'matrix'. Choose from: overview, .*timeline"),
        ("plot a -o x.pdf", "or in .csv"),
        ("plot a -o x.png --from soon", "'soon' is not a time"),
        ("plot a -o x.png --from nan", "not a time"),
        ("plot a -o x.png --from 1e99", "The run ends at 100 ms"),
        ("plot a -o x.png --from 20ms --to 20000us", "The range is empty"),
        ("plot a -o x.png --size 99999x500", "from 400x250 to 4000x4000"),
        ("plot a -o x.png --option rows", "NAME=VALUE"),
        ("plot a -o x.png --option rows=all", "Choose from: scroll, fit"),
        ("compare a nowhere", "There is no such run"),
        ("compare a b --dark", "Add -o FILE"),
    ],
)
def test_bad_requests_name_the_cure(runs, line, words):
    with pytest.raises(UserError, match=words):
        call(line)
    assert not list(runs.glob("x.*"))


@pytest.mark.parametrize("line", ["plot b -o x.png", "compare a b"])
def test_a_damaged_trace_is_named(runs, line):
    (runs / "b" / "trace" / "intervals.parquet").write_bytes(b"PAR1")
    with pytest.raises(UserError, match=r"intervals\.parquet.*This trace is damaged"):
        call(line)

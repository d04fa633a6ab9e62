"""The Python API. What is pinned here is a promise: add to it, and never change it."""

import _thread
import inspect
import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import rankloom
from rankloom._api.errors import attended
from tests.ide.handover import write_run
from tests.support import ROOT, need
from tests.viz.rich import rich
from tracer.formats.paje.writer import write_paje
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace, save_trace
from tracer.trace import Supersteps
from viz.views.palette import STATE_COLOURS

MANUAL = (ROOT / "docs/api.md").read_text("utf-8")
PROMISED = {
    "load_drawing(path)",
    "load_example(name)",
    "load_trace(path)",
    "Drawing.name",
    "Drawing.parameters",
    "Drawing.check(ranks, *, parameters=None, budget=None)",
    "Drawing.generate(folder, *, language=None, plain=False)",
    "Drawing.run(ranks, *, parameters=None, folder=None, language=None, host='local', settings=None, timeout=None, "
    "strict=False)",
    "Run.folder",
    "Run.succeeded",
    "Run.stdout",
    "Run.stderr",
    "Run.trace",
    "Run.findings()",
    "Run.report(path)",
    "Trace.name",
    "Trace.notes",
    "Trace.summary()",
    "Trace.findings()",
    "Trace.table(name)",
    "Trace.dataframe(name)",
    "Trace.view(name='timeline', *, start=None, end=None, options=None, size=None, dark=False)",
    "Trace.report(path)",
    "View.save(path)",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("api") / "José's run")


@pytest.fixture(scope="module")
def trace(folder):
    return rankloom.load_trace(folder)


def spelt(name, member):
    assert member.__doc__ and f"`{name.rpartition('.')[2]}" in MANUAL
    if isinstance(member, property):
        return name
    given = inspect.signature(member).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def test_the_public_names_and_signatures_are_as_promised():
    classes = ["Drawing", "Error", "Run", "Trace", "View"]
    assert rankloom.__all__ == [*classes, "__version__", "load_drawing", "load_example", "load_trace"]
    found = {spelt(name, getattr(rankloom, name)) for name in rankloom.__all__ if name.startswith("load")}
    for kind in classes:
        members = vars(getattr(rankloom, kind)).items()
        found |= {spelt(f"{kind}.{name}", member) for name, member in members if not name.startswith("_")}
    assert found == PROMISED
    assert Path(rankloom.__file__).with_name("py.typed").exists()


def test_the_manuals_examples_run_and_load_no_qt(tmp_path):
    need("mpicc", "mpiexec")
    optional = Path(sys.prefix) / "optional"  # where scripts/test puts pandas
    if not (optional / "pandas").is_dir():
        need("pandas, by scripts/test")
    script = [
        "import sys, rankloom; assert 'numpy' not in sys.modules",
        *re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL),
        "assert run.succeeded and run.findings() == trace.findings() and 'PySide6' not in sys.modules",
        "assert set(calls['name']) == {'MPI_Send', 'MPI_Recv'} and all(path.is_file() for path in sources)",
    ]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(optional)}, "encoding": "utf-8"}
    done = subprocess.run([sys.executable, "-c", "\n".join(script)], capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    assert done.stdout.startswith("token 15\n")
    assert 'alt="The drawing"' in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "timeline.png").read_bytes().startswith(b"\x89PNG")
    assert "MPI_Recv" in (tmp_path / "profile.csv").read_text("utf-8")


def test_tables_hold_names_and_seconds(trace):
    assert trace.table("messages").to_pylist() == [
        {
            "sender": 0,
            "receiver": 1,
            "send_time": 0.04,
            "receive_time": 0.06,
            "bytes": 64,
            "tag": 0,
            "communicator": 0,
            "send_name": "MPI_Send",
            "send_step": "send x",
            "receive_name": "MPI_Recv",
            "receive_step": "receive x",
        }
    ]
    assert trace.table("intervals").to_pylist()[2] == {
        "rank": 0,
        "thread": 0,
        "start": 0.04,
        "end": 0.05,
        "duration": 0.01,
        "name": "MPI_Send",
        "role": "call",
        "state": "send",
        "depth": 1,
        "count": 1,
        "step": "send x",
        "step_id": "give",
        **dict.fromkeys(["file", "line", "function"]),
    }
    assert trace.table("ranks")["process"].to_pylist() == ["boss", "hand", "hand"]
    assert trace.summary()["calls"]["MPI_Recv"] == {"count": 1, "time": 0.06}
    assert trace.findings()[0]["kind"] == "late_sender"


def test_every_table_has_the_manuals_columns_whether_empty_or_full(trace, tmp_path):
    RunFolder(tmp_path).write_manifest(Manifest(name="rich", language="c", ranks=3))
    save_trace(replace(rich(), supersteps=Supersteps.of(number=[0], rank=[2], start=[0], end=[5000])), tmp_path)
    full = rankloom.load_trace(str(tmp_path))
    listed = dict(re.findall(r"^\| `(\w+)` \| [^|]+ \| (`.*`) \|$", MANUAL, re.MULTILINE))
    assert len(listed) == 7
    for name, columns in listed.items():
        table = full.table(name)
        table.validate(full=True)
        assert table.column_names == re.findall(r"\w+", columns) and table.schema == trace.table(name).schema
        assert table.num_rows
    lost, calls = full.table("messages").to_pylist()[1], full.table("intervals").to_pylist()
    assert (lost["send_time"], lost["receive_time"], lost["receive_name"]) == (0.09, None, None)
    assert {(row["rank"], row["thread"]) for row in calls} == {(0, 0), (0, 1), (1, 0), (2, 0)}
    assert max(row["count"] for row in calls) == 1234
    assert ("src/main.c", 12, "solve") in {(row["file"], row["line"], row["function"]) for row in calls}
    assert [row["rank"] for row in full.table("transfers").to_pylist()] == [2]
    assert full.table("counters")["value"].to_pylist() == [1e-9, -2.5]


def test_another_tools_file_opens(folder, tmp_path):
    write_paje(load_trace(folder), tmp_path / "a.paje", STATE_COLOURS)
    trace = rankloom.load_trace(tmp_path / "a.paje")
    assert repr(trace).startswith("<rankloom.Trace 'a.paje': 100 ms on 3 ranks, imported")
    assert trace.table("messages")["receive_time"].to_pylist() == [0.06]


def test_a_view_shows_itself_in_a_notebook(trace):
    view = trace.view(start=np.float64(0.03), end=0.05, size=(500, 300))
    texts = set(ElementTree.fromstring(view._repr_svg_()).itertext())
    assert {"handover · Timeline", "30.0 to 50.0 ms", "MPI_Recv"} <= texts
    png, looks = view._repr_png_()
    assert png.startswith(b"\x89PNG") and looks == {"width": 500}


def test_a_program_that_does_not_compile_is_a_run_that_says_why(tmp_path):
    need("mpicc", "mpiexec")
    text = "format: 1\nprocesses:\n  node:\n    count: 1\n    steps:\n      - {code: work, c: 'nowhere = 1;'}\n"
    (tmp_path / "bad.loom.yaml").write_text(text, "utf-8")
    run = rankloom.load_drawing(tmp_path / "bad.loom.yaml").run(np.int64(1), folder=tmp_path / "run")
    assert not run.succeeded and run.stdout == "" and run.folder == tmp_path / "run"
    assert "nowhere" in run.findings()[0]["message"] and "build failed" in repr(run)
    with pytest.raises(rankloom.Error, match="nowhere"):
        run.trace.summary()


def test_an_interrupt_lets_the_work_end_before_it_is_passed_on():
    ended = []

    def work(progress):
        progress.sleep(0.05)
        _thread.interrupt_main()
        progress.sleep(60)
        ended.append(progress.cancelled)

    with pytest.raises(KeyboardInterrupt):
        attended(work)
    assert ended == [True]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("rankloom.load_trace('nowhere')", "nowhere: There is no such run"),
        ("rankloom.load_trace(3)", "'path' must be a path, not 3."),
        ("rankloom.load_drawing('x' * 5000)", "too long"),
        ("rankloom.load_example('rnig')", "Did you mean 'ring'?"),
        ("rankloom.Trace('run')", "Use rankloom.load_trace(path)."),
        ("trace.table('message')", "Did you mean 'messages'?"),
        ("trace.dataframe('messages')", "pip install pandas"),
        ("trace.view('gantt')", "Choose from: overview"),
        ("trace.view(start=1)", "The run ends at 100 ms."),
        ("trace.view(start=0.05, end=0.01)", "The range is empty."),
        ("trace.view(end=float('nan'))", "'end' must be a number of seconds"),
        ("trace.view(size=(10, 10))", "from (400, 250) to (4000, 4000)"),
        ("trace.view(options={'rows': 'all'})", "Choose from: scroll, fit."),
        ("trace.view().save('a.jpg')", "PNG, SVG or CSV"),
        ("trace.report('a.doc')", "HTML or PDF"),
        ("ring.check('4')", "'ranks' must be a whole number from 1 on, not '4'."),
        ("ring.check(2, parameters=['laps'])", "must be a dictionary"),
        ("ring.check(2, parameters={'laps': 1.5})", "takes a whole number"),
        ("ring.generate('src', language='rust')", "Choose from: c, cpp, python."),
        ("ring.run(2, host='nowhere')", "nowhere"),
        ("ring.run(2, timeout=0)", "0 is not a time limit."),
    ],
)
def test_wrong_arguments_get_the_one_error(trace, call, words, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    if "dataframe" in call:
        monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(rankloom.Error, match=re.escape(words)) as caught:
        eval(call, {"rankloom": rankloom, "trace": trace, "ring": rankloom.load_example("ring")})
    copy = pickle.loads(pickle.dumps(caught.value))  # as from a pool of processes
    assert copy.findings[0]["message"] in str(copy) and not list(tmp_path.iterdir())

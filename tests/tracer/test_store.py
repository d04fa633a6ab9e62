import json
import shutil
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from groundwork.errors import UserError
from tests.tracer.launching import calls_of
from tests.viz.traces import ring
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace, save_trace
from tracer.table import Table
from tracer.trace import Collectives, Counters, Samples, Supersteps, Transfers

SAMPLE = Path(__file__).parent / "samples" / "run-1"


@pytest.fixture
def run(tmp_path):
    return RunFolder(shutil.copytree(SAMPLE, tmp_path / "my run é #1"))


def rewrite(run, table, column, change):
    path = run.trace / f"{table}.parquet"
    columns = pq.ParquetFile(pa.BufferReader(path.read_bytes())).read().to_pydict()
    columns[column] = change(columns.get(column))
    with path.open("wb") as file:
        pq.write_table(pa.table({name: values for name, values in columns.items() if values}), file)


def test_format_1_opens_by_its_folder_or_its_manifest(run):
    for path in (run.path, run.manifest_file):
        trace = load_trace(path)
        calls = {"count": 6, "pass on": 6, "end": 2, "MPI_Sendrecv_replace": 6, "MPI_Recv": 1, "MPI_Abort": 1}
        assert calls_of(trace) == calls
        assert (len(trace.messages), trace.messages.bytes.sum(), trace.complete) == (6, 24, False)


def test_every_table_comes_back_as_it_was_saved(run):
    saved = replace(
        load_trace(run.path),
        collectives=Collectives.of(operation=[0, 0], call=[2, 4], bytes_sent=[2**40, 0]),
        transfers=Transfers.of(call=[2], source=[0], target=[1], bytes=[8]),
        counters=Counters.of(name=["résidu <b>"]),
        samples=Samples.of(counter=[0], thread=[1], time=[5], value=[0.25]),
        supersteps=Supersteps.of(number=[0], rank=[1], start=[3], end=[9]),
        origin="simulated",
    )
    save_trace(saved, run.path)
    loaded = load_trace(run.path)
    for part in fields(saved):
        before, after = getattr(saved, part.name), getattr(loaded, part.name)
        if isinstance(before, Table):
            for column in fields(before):
                np.testing.assert_array_equal(getattr(after, column.name), getattr(before, column.name), strict=True)
        else:
            assert after == before
    assert sorted(path.name for path in run.path.iterdir()) == ["run.json", "trace"]


def test_a_column_with_a_default_may_be_absent_and_an_unknown_one_is_passed_over(run):
    rewrite(run, "messages", "tag", lambda _: None)
    rewrite(run, "messages", "colour", lambda _: ["red"] * 6)
    assert load_trace(run.path).messages.tag.tolist() == [0] * 6


@pytest.mark.parametrize(
    ("table", "column", "value", "complaint"),
    [
        ("intervals", "region", 99, "row 2 has an impossible 'region'"),
        ("intervals", "region", None, "'region' has gaps"),
        ("intervals", "region", 2**40, "does not hold values of type int32"),
        ("intervals", "duration", -1, "row 2 ends before it starts"),
        ("intervals", "duration", 0, "row 3 overlaps its neighbour, or lies outside"),
        ("intervals", "duration", 2**63 - 1, "impossible 'end'"),
        ("intervals", "depth", 5, "row 2 overlaps"),
        ("intervals", "thread", 1, "row 3 is out of order"),
        ("intervals", "step", 0, "lies in a step that is none"),
        ("messages", "receiver", 2, "impossible 'receiver'"),
        ("messages", "send", -2, "impossible 'send'"),
        ("messages", "bytes", -4, "impossible 'bytes'"),
        ("regions", "state", 9, "impossible 'state'"),
        ("threads", "rank", 0, "a rank has no thread"),
    ],
)
def test_an_edited_value_is_named(run, table, column, value, complaint):
    rewrite(run, table, column, lambda values: [values[0], value, *values[2:]])
    with pytest.raises(UserError, match=f"{table}.parquet: This trace is damaged: .*{complaint}"):
        load_trace(run.path)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (Path.unlink, "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "not readable Parquet"),
        (lambda path: path.write_bytes(b""), "not readable Parquet"),
        (lambda path: shutil.copy(path.with_name("ranks.parquet"), path), "it has 2 rows"),
    ],
)
def test_a_damaged_file_is_named(run, damage, complaint):
    damage(run.trace / "messages.parquet")
    with pytest.raises(UserError, match=f"messages.parquet: .*{complaint}"):
        load_trace(run.path)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": 2}, "Upgrade Rankloom"),
        ({"notes": 3}, "'notes' is wrong"),
        ({"rows": {}}, "no ranks"),
        ({"rows": {"ranks": 10**12}}, "opens up to 200,000,000"),
    ],
)
def test_an_edited_index_is_refused(run, change, complaint):
    index = run.trace / "trace.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | change))
    with pytest.raises(UserError, match=complaint):
        load_trace(run.path)


@pytest.mark.parametrize(
    ("status", "why"),
    [("build_failed", "did not compile"), ("succeeded", "nothing was recorded"), ("failed", "ended before anything")],
)
def test_a_run_without_a_trace_says_why(tmp_path, status, why):
    RunFolder(tmp_path).write_manifest(Manifest(name="x", language="c", ranks=2, status=status))
    with pytest.raises(UserError, match=f"has no trace: .*{why}"):
        load_trace(tmp_path)


def test_what_is_no_run_is_refused(tmp_path):
    (tmp_path / "a.c").touch()
    for name, complaint in (("", "not a run folder"), ("a.c", "not a run folder"), ("b", "no such run")):
        with pytest.raises(UserError, match=complaint):
            load_trace(tmp_path / name)


def test_a_place_that_cannot_be_written_is_named(run):
    with pytest.raises(UserError, match="cannot be written"):
        save_trace(load_trace(run.path), run.manifest_file)


def test_long_columns_come_back_whether_or_not_they_hold_one_number(tmp_path, monkeypatch):
    monkeypatch.setattr("tracer.store._BATCH", 4)
    trace = ring(2, 10)
    trace = replace(trace, messages=replace(trace.messages, tag=np.int32(np.arange(20) > 13) + 5))
    save_trace(trace, tmp_path)
    loaded = load_trace(tmp_path)
    for name in ("tag", "bytes", "receive_time", "sender"):
        assert getattr(loaded.messages, name).tolist() == getattr(trace.messages, name).tolist()
    assert loaded.messages.bytes.strides == (0,)


def test_format_1_opens_whole():
    folder = SAMPLE.with_name("run-1-every-table")
    trace, index = load_trace(folder), json.loads((folder / "trace" / "trace.json").read_text())
    assert {name: len(getattr(trace, name)) for name in index["rows"]} == index["rows"]
    assert (trace.overhead, trace.clock_error, list(trace.classes)) == (index["overhead"], 0, index["classes"])
    renamed = {"duration": "end", "flight_time": "receive_time"}
    for path in folder.glob("trace/*.parquet"):
        table = getattr(trace, path.stem)
        for name, stored in pq.ParquetFile(pa.BufferReader(path.read_bytes())).read().to_pydict().items():
            assert hasattr(table, renamed[name]) if name in renamed else getattr(table, name).tolist() == stored

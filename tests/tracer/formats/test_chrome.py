import gzip
import json

import pytest

from groundwork.errors import UserError
from tests.support import outside_sample
from tracer.formats import source
from tracer.formats.registry import read_trace
from tracer.trace import Role
from viz.analysis.summary import summarise

EVENTS = [
    {"ph": "M", "name": "process_name", "pid": 40, "args": {"name": "rank 1"}},
    {"ph": "M", "name": "process_name", "pid": "50", "args": {"name": "Rank 0"}},
    {"ph": "E", "pid": 50, "tid": 50, "ts": 30},
    {"ph": "B", "name": "größe", "pid": 50, "tid": 50, "ts": "10"},
    {"ph": "X", "name": "MPI_Send", "pid": "50", "tid": "50", "ts": 12.5, "dur": "2.25"},
    {"ph": "i", "name": "here", "pid": 50, "tid": 7, "ts": 20},
    {"ph": "X", "name": "MPI_Recv", "pid": 40, "tid": 1, "ts": 11, "dur": 8},
    {"ph": "f", "bp": "e", "id": 3, "name": "a", "pid": 40, "tid": 1, "ts": 18},
    {"ph": "s", "id": 3, "name": "a", "pid": 50, "tid": 50, "ts": 13},
    {"ph": "s", "id": 4, "name": "launch", "pid": 50, "tid": 50, "ts": 25},
    {"ph": "f", "id": 4, "name": "launch", "pid": 50, "tid": 7, "ts": 26},
    {"ph": "C", "name": "heap", "pid": 40, "ts": 15, "args": {"used": 2.5, "free": "4", "odd": []}},
    {"ph": "b", "name": "request", "id": 1, "pid": 40, "ts": 15},
    {"ph": "X", "name": "never", "pid": 40, "ts": "NaN"},
]
ARRAY = json.dumps(EVENTS, ensure_ascii=False, indent=1)
OBJECT = json.dumps({"version": 12345678, "meta": {"a": ["]"]}, "traceEvents": EVENTS, "more": 1})


def read(tmp_path, content):
    (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_trace(tmp_path / "t")


@pytest.mark.parametrize(
    "content",
    [
        ARRAY,
        ARRAY[:-1] + ",\n",
        OBJECT,
        gzip.compress(OBJECT.encode()),
        ARRAY.replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=["array", "unterminated", "object", "gzip", "windows"],
)
def test_every_form_and_kind(tmp_path, monkeypatch, content):
    monkeypatch.setattr(source, "PIECE", 17)
    trace = read(tmp_path, content)
    intervals, messages = trace.intervals, trace.messages
    assert (trace.threads.rank.tolist(), trace.complete) == ([0, 0, 1], True)
    assert trace.regions.name[intervals.region].tolist() == ["größe", "MPI_Send", "here", "MPI_Recv"]
    assert trace.regions.role[intervals.region[2]] == Role.MARK
    assert (intervals.start.tolist(), intervals.end.tolist()) == ([0, 2500, 10000, 1000], [20000, 4750, 10000, 9000])
    assert [each.tolist() for each in (messages.send, messages.receive, messages.receive_time)] == [[1], [3], [8000]]
    assert (trace.counters.name.tolist(), trace.samples.value.tolist()) == (["heap used", "heap free"], [2.5, 4])
    assert len(trace.notes) == 3


def test_nanoseconds_since_1970_stay_exact(tmp_path):
    text = '[{"ph":"X","ts":1766000000000000.001,"dur":1},{"ph":"X","ts":1766000000000002.004,"dur":1e0}]'
    assert read(tmp_path, text).intervals.start.tolist() == [0, 2003]


def test_a_flow_between_bound_slices(tmp_path):
    events = [
        {"ph": "X", "name": "send", "pid": 1, "ts": 0, "dur": 2, "bind_id": 1, "flow_out": True, "args": {"bytes": 9}},
        {"ph": "X", "name": "take", "pid": 2, "ts": 1, "dur": 4, "bind_id": 1, "flow_in": True},
    ]
    messages = read(tmp_path, json.dumps(events)).messages
    assert (messages.bytes.tolist(), messages.receive_time.tolist()) == ([9], [5000])


@pytest.mark.parametrize(
    ("rest", "why"),
    [
        ('{"ph":"X","na', "ends too early"),
        ('{"ph":X}' + " " * 99, "not valid JSON"),
        ('{"args":' + "[" * 100_000, "nested too deeply"),
        ('{"ts":' + "9" * 100_000 + "}", "too many digits"),
        ("7]", "an event should start"),
    ],
    ids=lambda text: text[:12],
)
def test_what_came_before_a_fault_is_kept(tmp_path, rest, why):
    trace = read(tmp_path, '[{"ph":"X","ts":1,"dur":2},\n' + rest)
    assert (len(trace.intervals), trace.complete) == (1, False)
    assert "line 2" in trace.notes[0]
    assert why in trace.notes[0]
    with pytest.raises(UserError, match=why):
        read(tmp_path, '{"traceEvents":[' + rest)


def test_rocprofs_trace():
    folder = outside_sample("traces/chrome-rocprof")
    truth = json.loads((folder / "truth.json").read_text())["memcpy-host-device.rocprofiler.json.gz"]
    trace = read_trace(folder)
    assert len(trace.intervals) == truth["ph"]["X"]
    assert (len(trace.ranks), summarise(trace)["calls"]) == (truth["pids"] - 1, {})  # one event is {}, with no pid

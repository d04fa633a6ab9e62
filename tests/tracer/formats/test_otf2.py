import json
import struct
from dataclasses import replace

import numpy as np
import pytest

from groundwork.errors import UserError
from groundwork.progress import Progress
from tests.support import outside_sample
from tests.viz.traces import ring
from tracer.formats.otf2.aligning import aligned
from tracer.formats.otf2.writer import write_otf2
from tracer.formats.registry import read_trace
from tracer.trace import State
from viz.analysis.diagnosis import diagnose
from viz.analysis.index import Index
from viz.analysis.summary import describe_summary, summarise


@pytest.mark.parametrize("name", ["otf2-pingpong", "gen-otf2-eztrace-dgemm", "gen-otf2-eztrace-lulesh"])
def test_other_tools_archives_agree_with_otf2_print(name):
    folder = outside_sample(f"traces/{name}")
    truth, trace = json.loads((folder / "truth.json").read_text()), read_trace(folder)
    figures = summarise(trace)
    assert (figures["ranks"], figures["complete"]) == (truth["locations"], True)
    assert figures["messages"] == {
        "count": truth["sends"],
        "bytes": truth["send_bytes"],
        "unmatched_sends": truth["sends"] - truth["recvs"],
        "unmatched_receives": 0,
        "backwards": 0,
    }
    assert len(trace.intervals) == truth["by_kind"]["ENTER"]
    assert len(trace.collectives) == truth["by_kind"].get("MPI_COLLECTIVE_END", 0)
    findings = [found.finding for found in diagnose(Index(trace)).findings]
    assert not any(each.severity == "error" or "MPI_Init" in each.message for each in findings)
    if not truth["recvs"]:
        assert all(each.kind != "communication_bound" for each in findings)
        assert figures["efficiency"]["transfer"] is None
        assert "never received" not in describe_summary(figures)


@pytest.mark.parametrize("order", ["little", "big"])
def test_an_archive_made_by_hand(tmp_path, order):
    """Of one thread with a clock of 1 MHz that drifts, numbers of its own, and a class of two metrics."""
    mark, sign = (b"\x42", "<") if order == "little" else (b"\x23", ">")

    def n(*numbers):
        return b"".join(
            b"\x02" + each.to_bytes(2, order) if each >= 0 else b"\x08" + each.to_bytes(8, order, signed=True)
            for each in numbers
        )

    def record(kind, body):
        return bytes([kind, len(body)]) + body

    def file(name, *records):
        (tmp_path / name).write_bytes(b"\x03" + mark + bytes(16) + b"".join(records) + b"\x02\x01")

    def at(time):
        return struct.pack(f"{sign}BQ", 5, time)

    (tmp_path / "x").mkdir()
    sizes = struct.pack(f"{sign}QQBBQQ", 1 << 20, 1 << 20, 1, 1, 1, 0)
    (tmp_path / "renamed").write_bytes(b"\x03" + mark + b"OTF2\0\3\2\2\3\0" + sizes + bytes(24))
    texts = ["solve", "!$omp barrier", "a.c", "energy", "J", "drift"]
    file(
        "x.def",
        record(5, b"\x03" + (10**6).to_bytes(3, order) + n(0, 0)),
        *(record(10, n(number) + text.encode() + b"\0") for number, text in enumerate(texts)),
        record(14, n(9, 0) + b"\1" + n(0, 0)),
        record(15, n(500, 0, 0) + b"\0" + n(2, 41, 50, 0) + b"\1\2" + n(0)),
        record(15, n(501, 1, 1) + b"\0" + n(2, 0, 0, 1) + b"\x0f\3" + n(0)),
        record(19, n(0, 3, 3) + b"\0\0\4\1" + n(-3, 4)),
        record(19, n(1, 5, 5) + b"\0\0\x08\1" + n(0, 99)),
        record(20, n(0) + b"\2" + n(0, 1) + b"\0\0"),
        record(200, b"of a later version"),
    )
    offsets = (
        record(6, struct.pack(f"{sign}Q", time) + n(offset) + bytes(8)) for time, offset in ((0, -50), (1000, 50))
    )
    file("x/9.def", record(5, b"\3" + n(2) + b"\0" + n(500, 501)), *offsets)
    long = struct.pack(f"{sign}BBQ", 200, 255, 300) + bytes(300)
    metric = record(31, n(0) + b"\2\4" + n(2500) + b"\x08" + n(-7))
    file(
        "x/9.evt",
        at(100),
        b"\x0c\0",
        long,
        at(200),
        metric,
        b"\x0c" + n(1),
        at(300),
        b"\x0d" + n(1),
        b"\x0d\0",
        record(56, n(0)),
        at(400),
        record(55, n(0)),
    )

    trace = read_trace(tmp_path / "renamed")
    assert trace.regions.name[trace.intervals.region].tolist() == ["solve", "!$omp barrier", "Idle"]
    assert trace.regions.state[trace.intervals.region].tolist() == [State.COMPUTE, State.IDLE, State.IDLE]
    assert (trace.intervals.start.tolist(), trace.intervals.end.tolist()) == (
        [0, 110_000, 220_000],
        [220_000, 220_000, 330_000],
    )
    assert (trace.sites.file.tolist(), trace.sites.line.tolist()) == (["a.c"], [41])
    assert (trace.counters.name.tolist(), trace.counters.unit.tolist()) == (["energy", "drift"], ["J", ""])
    assert (trace.samples.value.tolist(), trace.complete) == ([2.5, -7], True)


def test_what_is_cut_short_or_missing_is_named(tmp_path):
    write_otf2(ring(3, 50), tmp_path / "a", Progress())
    file = tmp_path / "a/traces/1.evt"
    file.write_bytes(file.read_bytes()[:2000])
    trace = read_trace(file)
    counts = np.bincount(trace.intervals.thread).tolist()
    assert (counts[0], counts[2], trace.complete) == (100, 100, False)
    assert 40 < counts[1] < 60
    assert "of traces/1.evt: the file ends too early" in trace.notes[0]
    (tmp_path / "a/traces.def").unlink()
    with pytest.raises(UserError, match=r"traces\.def, are missing"):
        read_trace(tmp_path / "a")


def test_a_clock_that_starts_late_is_moved():
    trace = ring(2, 3)
    late = np.array([5000, 0])
    threads, intervals, messages = trace.threads, trace.intervals, trace.messages
    skewed = replace(
        trace,
        threads=replace(threads, end=threads.end + late),
        intervals=replace(
            intervals, start=intervals.start + late[intervals.thread], end=intervals.end + late[intervals.thread]
        ),
        messages=replace(
            messages,
            send_time=messages.send_time + late[messages.sender],
            receive_time=messages.receive_time + late[messages.receiver],
        ),
    )
    assert aligned(trace) is trace
    assert summarise(skewed)["messages"]["backwards"] == 3
    assert aligned(skewed).threads.start.tolist() == [0, 4600]
    assert summarise(aligned(skewed))["messages"]["backwards"] == 0

import csv
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide.workflows.exporting import FORMATS
from tests.mutating import survives_mutations
from tests.support import need, outside_sample
from tests.viz.rich import rich
from tests.viz.traces import RECV, SEND, handover, ring, trace_of
from tracer import trace as tables
from tracer.formats import writing
from tracer.formats.registry import read_trace
from tracer.trace import NONE, Role, State
from viz.analysis.summary import summarise

ODD_NAMES = ['=HYPERLINK("x")', 'a,"b"\n\\\0', "\udc80", "MPI_Send", "MPI_Recv", "é" * 5000]


def odd():
    """Names that no format likes, and a message that arrives before it leaves."""
    trace = handover([(2, 4, 64)])
    early = replace(trace.messages, receive_time=trace.messages.send_time - 5)
    return replace(trace, regions=replace(trace.regions, name=np.array(ODD_NAMES, object)), messages=early)


def overtaking():
    """Calls of no length at one moment, as in a simulation, and two messages that swap places."""
    calls = [(0, 0, 0, SEND, 0, NONE)] * 2 + [(1, 0, 0, RECV, 0, NONE), (1, 0, 9, RECV, 0, NONE)]
    return trace_of([9, 9], calls, [(0, 3, 1), (1, 2, 2)])


def nonblocking():
    """Requests, on an intercommunicator whose sides are ranks 2, 0 and 1, and a file."""
    names = ["MPI_Isend", "MPI_Irecv", "MPI_Ibcast", "MPI_Waitall", "MPI_File_write"]
    start, region = [1, 3, 5, 8, 0, 2, 4], [0, 2, 3, 4, 1, 2, 3]
    return tables.Trace(
        tables.Ranks.of(host=["a"] * 3),
        tables.Threads.of(rank=[0, 1, 2], start=[0] * 3, end=[10] * 3),
        tables.Regions.of(name=names, state=[State.SEND, State.RECEIVE, State.COLLECTIVE, State.WAIT, State.IO]),
        tables.Intervals.of(thread=[0] * 4 + [1] * 3, start=start, end=np.add(start, 1), region=region),
        tables.Messages.of(
            sender=[0], receiver=[1], send=[0], send_done=[2], post=[4], receive=[6], send_time=[1], receive_time=[5],
            bytes=[1 << 33], tag=[300], communicator=[7],
        ),
        tables.Collectives.of(operation=[0, 0], call=[1, 5], done=[2, 6], root=[1, 1], bytes_sent=[0, 4]),
        members=tables.Members.of(communicator=[7] * 3, rank=[2, 0, 1], index=[0, 1, 0], side=[1, 1, 2]),
        accesses=tables.Accesses.of(call=[3], bytes=[512], writes=[1]),
    )  # fmt: skip


TRACES = {"rich": rich, "odd": odd, "overtaking": overtaking, "nonblocking": nonblocking, "ring": lambda: ring(5, 9)}


def exported(trace, to, path):
    return FORMATS[to].export(trace, path, path.parent / "elsewhere", Progress())


def rows(table, names):
    return sorted(zip(*(getattr(table, name).tolist() for name in names.split()), strict=True))


def assert_same(trace, back, to):
    messages = "sender receiver send_time receive_time bytes"
    if to == "paje":  # it holds only messages with both ends
        whole = [row for row in rows(trace.messages, f"send receive {messages}") if NONE not in row[:2]]
        shift = int(trace.threads.start.min())
        assert rows(back.messages, messages) == sorted(
            (a, b, c - shift, max(c, d) - shift, e) for _, _, a, b, c, d, e in whole
        )
        return
    shift = int(trace.threads.start.min())
    for table, names in {
        "threads": "rank start end",
        "intervals": "thread start end depth",
        "messages": f"{messages} tag send receive",
        "collectives": "call root bytes_sent bytes_received",
        "transfers": "call source target bytes",
        "samples": "thread time value",
        "polls": "call count",
    }.items():
        got = getattr(back, table)
        got = replace(
            got,
            **{name: getattr(got, name) + shift for name in names.split() if name.endswith(("start", "end", "time"))},
        )
        assert rows(got, names) == rows(getattr(trace, table), names), table
    assert back.complete == trace.complete
    assert (back.regions.state[back.intervals.region] == trace.regions.state[trace.intervals.region]).all()


def printed(anchor):
    need("otf2-print")
    for options in (["--silent"], ["-A", "-M", "-C"]):
        done = subprocess.run(["otf2-print", "-Werror", *options, anchor], capture_output=True, timeout=60, check=False)
        assert (done.returncode, done.stderr) == (0, b"")
    assert b"INVALID" not in done.stdout
    return " ".join(done.stdout.decode().split())


@pytest.mark.parametrize("to", ["otf2", "chrome"])
@pytest.mark.parametrize("name", TRACES)
def test_it_reads_back_the_same(tmp_path, monkeypatch, name, to):
    monkeypatch.setattr(writing, "AT_ONCE", 23)
    trace = TRACES[name]()
    path = exported(trace, to, tmp_path / "café 1")
    assert printed(path) if to == "otf2" else json.loads(path.read_text())["traceEvents"]
    back = read_trace(tmp_path)
    assert_same(trace, back, to)
    assert not back.notes
    assert back.ranks.host.tolist() == trace.ranks.host.tolist()
    if name == "rich":
        assert summarise(back)["calls"] == summarise(trace)["calls"]
        assert rows(back.sites, "file line") == rows(trace.sites, "file line")
        assert back.regions.role[back.intervals.region[3]] == Role.MARK
    if name == "nonblocking":
        assert rows(back.messages, "send_done post") == [(2, 4)]
        assert rows(back.collectives, "operation call done") == [(0, 1, 2), (0, 5, 6)]
        assert to == "chrome" or rows(back.accesses, "call bytes writes") == [(3, 512, 1)]


def test_otf2s_own_reader_sees_the_same_events(tmp_path):
    text = printed(exported(nonblocking(), "otf2", tmp_path / "a"))
    for line in (
        'MPI_ISEND 0 1 Receiver: 0 ("Main thread" <1>), Communicator: "Communicator 1" <1>',
        "Tag: 300, Length: 8589934592",
        'MPI_IRECV 1 5 Sender: 1 ("Main thread" <0>)',
        'COLLECTIVE_COMPLETE 0 6 Operation: BCAST, Communicator: "MPI_COMM_WORLD" <0>, Root: 1',
    ):
        assert line in text


def test_otf2_of_several_chunks(tmp_path):
    need("otf2-print")
    trace = ring(1, 16_000)
    anchor = exported(trace, "otf2", tmp_path / "a")
    assert (tmp_path / "a/traces/0.evt").stat().st_size > 1 << 20
    subprocess.run(["otf2-print", "-Werror", "--silent", anchor], capture_output=True, timeout=60, check=True)
    assert_same(trace, read_trace(anchor), "otf2")


@pytest.mark.parametrize("name", ["otf2-pingpong", "gen-otf2-eztrace-lulesh", "chrome-rocprof", "alog-late-send"])
def test_an_imported_trace_goes_out_again(tmp_path, name):
    trace = read_trace(outside_sample(f"traces/{name}"))
    for to in ("otf2", "chrome"):
        assert_same(trace, read_trace(exported(trace, to, tmp_path / to)), to)
    printed(tmp_path / "otf2/traces.otf2")


@pytest.mark.parametrize(("ranks", "program"), [(4, "communicators.c"), (2, "threads.c")])
def test_a_measured_run_reads_back_the_same(tmp_path, monitor, ranks, program):
    trace = monitor.trace(tmp_path, ranks, program)
    for to in ("otf2", "chrome", "paje"):
        assert_same(trace, read_trace(exported(trace, to, tmp_path / to)), to)
    text = printed(tmp_path / "otf2/traces.otf2")
    assert ("Root: SELF" in text, "Root: THIS_GROUP" in text) == (program == "communicators.c",) * 2


def test_each_flow_lies_within_its_two_slices(tmp_path):
    events = json.loads(exported(rich(), "chrome", tmp_path / "a").read_text())["traceEvents"]
    start, end = (event for event in events if event["ph"] in "sf")
    assert (start["id"], start["pid"], start["ts"], end["pid"], end["ts"]) == (end["id"], 1, 10_000, 2, 29_999.999)
    names = {(event["pid"], event["tid"], event["args"]["name"]) for event in events if event["name"].endswith("_name")}
    assert {(1, 1, "Rank 0"), (1, 1, "Main thread"), (1, 4, "Thread 1"), (3, 3, "Rank 2")} <= names


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_names_and_seconds(tmp_path):
    folder = exported(rich(), "csv", tmp_path / "a")
    send = {"rank": "0", "start (s)": "0.010000000", "name": "MPI_Send", "state": "send", "line": "12", "step": ""}
    assert send.items() <= table(folder / "intervals.csv")[2].items()
    whole, lost = table(folder / "messages.csv")
    assert (whole["receive_name"], whole["receive_time (s)"], whole["datatype"]) == (
        "MPI_Recv",
        "0.030000000",
        "MPI_DOUBLE",
    )
    assert (lost["receive"], lost["receive_time (s)"], lost["bytes"]) == ("", "", "8")
    assert [float(row["value"]) for row in table(folder / "samples.csv")] == [1e-9, -2.5]
    names = [row["name"] for row in table(exported(odd(), "csv", folder) / "regions.csv")]
    assert names[:3] == ["'" + ODD_NAMES[0], 'a,"b"\n\\ ', "?"]
    assert not (folder / "samples.csv").exists()


@pytest.mark.parametrize("to", FORMATS)
def test_only_an_earlier_export_is_replaced_and_only_by_a_whole_one(tmp_path, to):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    path, stopped = tmp_path / "a", Progress()
    exported(trace_of([0]), to, path)
    exported(handover(), to, path)
    before = contents()
    stopped.cancel()
    with pytest.raises(Cancelled):
        FORMATS[to].export(rich(), path, tmp_path / "run", stopped)
    with pytest.raises(UserError, match="is being exported"):
        FORMATS[to].export(rich(), path, path, Progress())
    assert (contents(), list(tmp_path.iterdir())) == (before, [path])

    (path / "notes.csv" if path.is_dir() else path).write_text("mine")
    before = contents()
    with pytest.raises(UserError, match="left as it is"):
        exported(rich(), to, path)
    assert contents() == before


@pytest.mark.parametrize("to", ["otf2", "chrome"])
@pytest.mark.parametrize("make", [rich, nonblocking])
def test_a_damaged_export_opens_or_is_refused(tmp_path, to, make):
    exported(make(), to, tmp_path / "a")
    assert survives_mutations(tmp_path, 30, filter(Path.is_file, tmp_path.rglob("*"))) > 5

"""What each format means in particular."""

from dataclasses import replace

import numpy as np
import pytest

from tests.tracer.formats import other_tools
from tests.tracer.formats.other_tools import MESSAGES, PAJE_HEAD, intervals_of, messages_of, written
from tests.viz.rich import rich
from tests.viz.traces import ring
from tracer.formats.paje.writer import write_paje
from tracer.formats.registry import find_trace, read_trace
from tracer.table import selected
from tracer.trace import NONE, State
from viz.analysis.nesting import computing_time
from viz.analysis.summary import summarise
from viz.views.palette import STATE_COLOURS


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "trace.prv").write_bytes(content.encode("latin-1") if isinstance(content, str) else content)
        return read_trace(tmp_path / "trace.prv")

    return read


def test_paraver_takes_hosts_sites_and_counters_from_the_files_beside_it(tmp_path):
    path = written(tmp_path, "Paraver")
    trace = read_trace(path)
    assert find_trace(path.with_suffix(".pcf")).path == path
    assert list(trace.ranks.host) == ["alpha", "alpha", "beta"]
    assert [*trace.sites.file, *trace.sites.line, *trace.sites.function] == ["ring.c", 25, "pass_on_in_the_ring"]
    assert set(trace.intervals.site[trace.messages.send]) == {0}
    assert list(trace.counters.name) == ["PAPI_TOT_INS [Instr completed]"]
    assert trace.samples.value.tolist() == list(range(10, 170, 10)) * 3
    assert intervals_of(trace)[0] == (0, "work", 0, 100, 0)
    assert trace.members.rank.tolist() == [0, 1, 2]

    path.with_suffix(".pcf").unlink()
    bare = read_trace(path)
    assert summarise(bare) == summarise(trace) and ".pcf is not beside the trace" in bare.notes[0]


def test_paraver_with_threads_applications_a_late_wait_and_a_root(read):
    trace = read(
        "#Paraver (01/02/26 at 03:04):100:0:2:1(2:1):1(1:1)\n"
        "1:0:1:1:1:0:100:1\n1:0:1:1:2:0:20:2\n1:0:1:1:2:20:30:1\n1:0:1:1:2:40:50:1\n1:0:2:1:1:0:100:1\n"
        "2:0:2:1:1:5:50000001:4\n2:0:2:1:1:6:50000001:0:1000:18446744073709551615\n"
        "2:0:1:1:1:10:50000001:3\n2:0:1:1:1:11:50000001:0\n3:0:1:1:1:10:11:0:2:1:1:5:60:64:9\n"
        "2:0:2:1:1:50:50000001:5\n2:0:2:1:1:60:50000001:0:1000:7\n"
        "2:0:1:1:1:70:50000002:7:50100002:8:50100004:1\n2:0:1:1:1:90:50000002:0\n"
        "2:0:2:1:1:80:50000002:7:50100001:8:50100003:1:50100004:1\n2:0:2:1:1:85:50000002:0\n"
    )
    assert trace.threads.rank.tolist() == [0, 0, 1]
    assert [row for row in intervals_of(trace) if row[0] == 1] == [(1, "Not created", 0, 20, 0), (1, "Idle", 30, 40, 0)]
    names, messages = trace.regions.name[trace.intervals.region], trace.messages
    assert [*names[messages.send], *names[messages.post], *names[messages.receive]] == [
        "MPI_Isend",
        "MPI_Irecv",
        "MPI_Wait",
    ]
    assert messages.send_done.tolist() == [NONE]
    parts = trace.collectives
    assert (parts.root.tolist(), parts.bytes_sent.tolist(), parts.bytes_received.tolist()) == ([1, 1], [0, 8], [8, 0])
    assert (list(trace.counters.name), trace.samples.value[-1]) == (["Event 1000"], 7)


def test_the_ideal_network_of_a_paraver_trace(tmp_path):
    """Without transfers each round loses its send, its receive and the barrier after the last rank has come."""
    ideal = other_tools.DURATION - other_tools.ROUNDS * (20 + 100 + 100)
    efficiency = summarise(read_trace(written(tmp_path, "Paraver")))["efficiency"]
    assert efficiency["transfer"] == pytest.approx(ideal / other_tools.DURATION)
    assert efficiency["serialisation"] == pytest.approx(max(other_tools.USEFUL) / ideal)


def test_paje_states_are_set_pushed_and_reset(read):
    trace = read(
        PAJE_HEAD + '6 0 a P 0 "first one"\n4 w S "caf\xe9 #1" "1 1 1"\n'
        'set 1e-6 S a w # a comment with a " in it\n'
        'push 2e-6 MPI_STATE "first one" inner\nmark 3e-6 E a hello\nset 4e-6 S a Idle\n'
        "push 5e-6 S a inner\nreset 6e-6 S a\npop 7e-6 S a\nset 8e-6 S a w\n7 9e-6 P a\n"
    )
    assert intervals_of(trace) == [
        (0, "café #1", 0, 3, 0),
        (0, "inner", 1, 3, 1),
        (0, "hello", 2, 2, 2),
        (0, "Idle", 3, 5, 0),
        (0, "inner", 4, 5, 1),
        (0, "café #1", 7, 8, 0),
    ]
    assert (list(trace.ranks.process), trace.notes) == (["first one"], ())
    assert trace.regions.state[trace.regions.name == "Idle"].tolist() == [State.WAIT]


def test_paje_links_that_are_no_messages_variables_and_threads(read):
    trace = read(
        PAJE_HEAD + "0 H 0 HOST\n1 T P Other\n2 M 0 P P MIGRATE_LINK\n"
        "6 0 h H 0 node7\n6 0 a P h rank-1\n6 0 b P h rank-0\n6 0 c P b worker\n"
        "set 0 T a x\nset 0 S a MPI_Init\nset 0 S b MPI_Init\nset 0 S c y\n"
        "from 1 L 0 PTP a one 8\nto 2 L 0 PTP c one\nfrom 1 M 0 M a one 8\nto 2 M 0 M b one\n"
        "from 1 L 0 PTP a host 8\nto 2 L 0 PTP h host\nfrom 3 L 0 PTP a lost 8\n"
        "is 1 V a 1e20\nis 2 V a 5\nadd 3 V a 2\nsub 4 V a 3\nis 4 V h 1\n"
    )
    assert (trace.threads.rank.tolist(), list(trace.ranks.host)) == ([0, 0, 1, 1], ["node7"] * 2)
    assert messages_of(trace) == [(1, 0, 8, 10**9, 2 * 10**9)]
    assert [row[:2] for row in intervals_of(trace)] == [
        (0, "MPI_Init"),
        (1, "y"),
        (1, "Receive"),
        (2, "MPI_Init"),
        (3, "x"),
    ]
    assert [note.split(": ")[1] for note in trace.notes] == ["1 link.", "2 links."]
    assert (list(trace.counters.name), trace.samples.value.tolist()) == (["load of node7", "load"], [1, 1e20, 5, 7, 4])


@pytest.mark.parametrize("make", [rich, lambda: ring(4, 3)], ids=["rich", "ring"])
def test_our_paje_export_reads_back(tmp_path, make):
    ours = make()
    write_paje(ours, tmp_path / "run.paje", STATE_COLOURS)
    back = read_trace(tmp_path / "run.paje")
    matched = selected(ours.messages, (ours.messages.send != NONE) & (ours.messages.receive != NONE))
    assert messages_of(back) == messages_of(replace(ours, messages=matched)) != []
    assert sorted(back.messages.send) == sorted(matched.send) and sorted(back.messages.receive) == sorted(
        matched.receive
    )
    names = np.array([" ".join(name.replace('"', "'").split()) for name in ours.regions.name], object)
    assert (
        intervals_of(back) == intervals_of(replace(ours, regions=replace(ours.regions, name=names))) and back.complete
    )
    for table, names in (("threads", "rank start end"), ("counters", "unit"), ("samples", "thread time value")):
        for name in names.split():
            assert np.array_equal(getattr(getattr(back, table), name), getattr(getattr(ours, table), name))
    assert sorted(back.transfers.call) == sorted(ours.transfers.call)
    assert np.array_equal(computing_time(back), computing_time(ours))


def test_alog_states_that_do_not_nest_and_messages_outside_any(read):
    trace = read(
        "-1 0 0 0 0 0 Me\n-13 0 1 2 0 0 red one\n-13 0 3 4 0 0 red zw\xf6lf und\n-9 0 0 9 0 0 Proof\n"
        "1 0 0 0 0 10\n3 0 0 0 0 20\n-101 0 0 2 0 25 4 16\n2 0 0 0 0 30\n4 0 0 0 0 40\n9 2 0 0 0 41\n"
        "-102 2 0 0 0 45 4 16\n-101 0 0 77 0 50 4 16\n"
    )
    assert intervals_of(trace) == [
        (0, "one", 0, 20, 0),
        (0, "zwölf und", 10, 20, 1),
        (0, "Send", 15, 15, 2),
        (0, "Send", 40, 40, 0),
        (2, "Proof", 31, 31, 0),
        (2, "Receive", 35, 35, 0),
    ]
    assert messages_of(trace) == [(0, 2, 16, 15_000, 35_000)]
    assert "overlap" in trace.notes[0] and "other end is unknown" in trace.notes[1]


def test_clog_in_blocks_of_64_kib(read):
    trace = read(other_tools.clog(block=65536, rounds=50))
    assert trace.complete and len(trace.messages) == 150 and set(MESSAGES) < set(messages_of(trace))


def test_picl_counts_a_message_for_a_host_that_left_no_records(read):
    lines = "1 0 0 0 0 0 0\n4 0 5 0 -32768 1 32\n19 0 9 0 0\n"
    assert list(summarise(read(lines))["messages"].values()) == [1, 32, 1, 0, 0]
    with_host = read(lines + "6 0 8 -32768 0 1 32\n")
    assert (messages_of(with_host), list(with_host.ranks.process)) == ([(0, 1, 32, 5000, 8000)], ["", "Host"])

"""Real MPI programs under the monitoring library."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

from groundwork.errors import UserError
from groundwork.progress import Progress
from tests.support import need
from tests.tracer.launching import PROGRAMS, STRICT, calls_of, messages_of, name_of, rank_of
from tracer.assemble import assemble_trace
from tracer.monitor.calls import CALLS
from tracer.runs import MarkedStep
from tracer.trace import NONE, Role

STEPS = [MarkedStep(id=f"s{n}", label=label, process="p") for n, label in enumerate(["count", "pass on", "end"])]


def assert_all_matched(trace):
    messages = trace.messages
    assert trace.complete and not trace.notes
    assert (messages.send != NONE).all() and (messages.receive != NONE).all()
    assert (messages.receive_time >= messages.send_time).all()
    assert (trace.threads.rank[trace.intervals.thread[messages.send]] == messages.sender).all()
    assert (trace.threads.rank[trace.intervals.thread[messages.receive]] == messages.receiver).all()


def test_no_two_calls_share_a_code():
    assert len({call.code for call in CALLS}) == len(CALLS)


def test_every_way_to_send_and_receive(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "point_to_point.c")
    ways = """1 Send Recv, 2 Bsend Recv, 3 Ssend Mrecv, 4 Rsend Wait, 5 Irsend Waitany, 6 Isend Waitsome,
        7 Ibsend Waitall, 8 Issend Test, 9 Send Testany, 10 Send Testsome, 11 Send Testall, 12 Send Wait, 13 Send Recv,
        14 Send Recv, 15 Send Recv, 16 Start Wait, 16 Start Wait, 17 Send Recv, 18 Sendrecv Sendrecv,
        19 Sendrecv_replace Sendrecv_replace"""
    rows = [*map(str.split, ways.split(",")), *((tag, "Send", "Waitall") for tag in range(20, 60))]
    expected = [(int(tag), 0, 1, 4 * int(tag), f"MPI_{send}", f"MPI_{receive}") for tag, send, receive in rows]
    expected.append((19, 1, 0, 76, "MPI_Sendrecv_replace", "MPI_Sendrecv_replace"))
    assert messages_of(trace) == sorted(expected)
    assert_all_matched(trace)
    assert monitor.output == "truncated 1\n"


@pytest.mark.parametrize("arguments", [(), ("in place",)])
def test_collectives_count_the_ints_that_each_rank_gives_and_gets(monitor, tmp_path, arguments):
    trace = monitor.trace(tmp_path, 3, "collectives.c", *arguments)
    parts, found = trace.collectives, []
    for operation in range(parts.operation.max() + 1):
        own = parts.operation == operation
        assert [rank_of(trace, call) for call in parts.call[own]] == [0, 1, 2]
        [name], [root] = {name_of(trace, call) for call in parts.call[own]}, set(parts.root[own])
        sizes = ["".join(map(str, column[own] // 4)) for column in (parts.bytes_sent, parts.bytes_received)]
        found.append(f"{name[4:]} {root} {sizes[0]} {sizes[1]}")
    assert found == [
        *("Barrier -1 000 000", "Bcast 1 020 202", "Reduce 1 222 020", "Allreduce -1 222 222", "Scan -1 222 222"),
        *("Exscan -1 222 022", "Reduce_scatter_block -1 666 222", "Reduce_scatter -1 666 123", "Gather 1 222 060"),
        *("Gatherv 1 123 060", "Scatter 1 060 222", "Scatterv 1 060 123", "Allgather -1 222 666"),
        *("Allgatherv -1 123 666", "Alltoall -1 666 666", "Alltoallv -1 666 666", "Alltoallw -1 666 666"),
    ]
    assert not len(trace.messages)


def test_communicators_are_told_apart_and_peers_are_world_ranks(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 4, "communicators.c")
    assert_all_matched(trace)
    messages = messages_of(trace)
    assert [row[:3] for row in messages] == [
        *((1, 2, 0), (1, 3, 1), (2, 3, 0), (3, 3, 0), (4, 0, 2), (4, 1, 3), (5, 0, 1), (6, 0, 1), (7, 0, 1), (7, 0, 1)),
        *((8, 0, 2), (8, 1, 3), (8, 2, 0), (8, 3, 1), (9, 2, 3), (10, 0, 0), (10, 1, 1), (10, 2, 2), (10, 3, 3)),
    ]
    assert [row[3:] for row in messages if row[0] == 7] == [(4, "MPI_Isend", "MPI_Wait"), (8, "MPI_Send", "MPI_Recv")]
    parts, broadcasts = trace.collectives, []
    for operation in np.unique(parts.operation[[name_of(trace, call) == "MPI_Bcast" for call in parts.call]]):
        own = parts.operation == operation
        broadcasts.append(("".join(str(rank_of(trace, call)) for call in parts.call[own]), parts.root[own].max()))
    assert sorted(broadcasts) == [
        *(("0123", 1), ("0123", 1), ("0123", 3), ("0123", 3)),
        *(("02", 0), ("02", 2), ("03", 0), ("03", 0), ("13", 1), ("13", 3)),
    ]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_python_program_is_matched_as_mpi_matched_it(monitor, tmp_path, seed):
    trace = monitor.trace(tmp_path, 3, "shuffled.py", seed)
    assert_all_matched(trace)
    messages, random = trace.messages, trace.messages.tag != 9
    steps = trace.regions.name[trace.intervals.step[messages.receive[random]]]
    assert len(steps) == 480
    assert dict(zip(steps, messages.bytes[random].tolist(), strict=True)) == json.loads(monitor.output)
    assert [row[1:3] for row in messages_of(trace) if row[0] == 9] == [(1, 0), (2, 0)]


def test_threads_get_rows_of_their_own(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "threads.c")
    assert_all_matched(trace)
    assert trace.threads.rank.tolist() == [0] * 4 + [1] * 4
    messages = trace.messages
    assert len(messages) == 1200
    assert len(set(zip(trace.intervals.thread[messages.receive], messages.bytes, strict=True))) == 6


@pytest.mark.parametrize("clock", ["fastest", "portable"])
def test_steps_hold_their_calls(monitor, tmp_path, clock):
    processes, settings = [("first", 1), ("rest", 3)], {"RANKLOOM_CLOCK": clock}
    trace = monitor.trace(tmp_path, 4, "ring.c", 3, steps=STEPS, processes=processes, settings=settings)
    assert_all_matched(trace)
    assert (len(trace.messages), trace.messages.bytes.sum()) == (12, 48)
    assert trace.ranks.process.tolist() == ["first", "rest", "rest", "rest"]
    intervals, regions = trace.intervals, trace.regions
    own = np.flatnonzero(intervals.thread == 2)
    found = [(name_of(trace, at), intervals.depth[at], regions.step_id[intervals.step[at]]) for at in own]
    assert found == [("count", 0, "s0"), ("pass on", 0, "s1"), ("MPI_Sendrecv_replace", 1, "s1")] * 3
    assert intervals.end[own[-2]] == trace.threads.end[2]
    assert regions.role.tolist() == [Role.CALL, Role.STEP, Role.STEP]
    assert trace.threads.start.min() == 0
    assert not list((tmp_path / "the run é" / "buffers").iterdir())


def test_a_run_longer_than_the_ring_and_a_fork_lose_nothing(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 1, "ring.c", 20_000, "fork")
    assert_all_matched(trace)
    assert calls_of(trace) == {"step 0": 20_000, "step 1": 20_000, "MPI_Sendrecv_replace": 20_000}


@pytest.mark.parametrize("ending", ["abort", "segfault", "kill", "exit"])
def test_a_run_that_dies_keeps_every_call_and_says_where_each_rank_was(monitor, tmp_path, ending):
    trace = monitor.trace(tmp_path, 2, "ring.c", 5000, ending, fails=True, steps=STEPS)
    assert not trace.complete
    assert len(trace.messages) == 10_000 and (trace.messages.receive != NONE).all()
    fate = 'in MPI_Abort, in step "end"' if ending == "abort" else 'outside MPI, in step "end", before MPI_Finalize'
    assert trace.notes == ('Rank 0 ended in MPI_Recv from rank 1 with tag 7, in step "end".', f"Rank 1 ended {fate}.")
    blocked, failed = trace.threads.open_call
    assert (name_of(trace, blocked), name_of(trace, failed)) == ("MPI_Recv", "MPI_Abort" if ending == "abort" else None)
    assert trace.intervals.end[blocked] == trace.threads.end[0] > trace.intervals.start[blocked] + 50e6


def test_a_node_whose_buffers_are_lost_has_sent_the_call_in_progress(monitor, tmp_path):
    run = monitor.prepare(tmp_path, 2)
    assert monitor.launch(run, 2, "ring.c", 3, "late")
    trace = assemble_trace(run, Progress())
    assert len(trace.messages) == 6
    assert trace.notes[0] == "Rank 0 ended in MPI_Recv from rank 1 with tag 7."
    assert 0.8e9 < trace.duration < 60e9


def test_at_the_size_limit_tracing_stops_and_the_program_goes_on(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 1, "ring.c", 50_000, settings={"RANKLOOM_RANK_LIMIT": 1_500_000})
    assert monitor.output == "token 50000\n"
    assert not trace.complete
    assert trace.notes == ("Rank 0 reached the size limit of the trace, and ran on untraced.",)
    assert 37_000 < len(trace.messages) < 37_500  # of 40 bytes each
    assert trace.threads.open_call.tolist() == [NONE]


def in_namespaces(options, script):
    """What starts each rank in namespaces of its own, through a shell script that runs "$@"."""
    need("unshare")
    command = ["unshare", "--map-current-user", "--keep-caps", "--fork", *options]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no namespaces")
    return [*command, "sh", "-c", script, "sh"]


def test_a_full_disk_stops_the_tracing_and_not_the_program(monitor, tmp_path):
    small, raw = tmp_path / "small", shlex.quote(str(tmp_path / "the run é" / "raw"))
    small.mkdir()
    through = in_namespaces(["--mount"], f'mount -t tmpfs -o size=1200k none {small} && "$@" && cp {small}/* {raw}')
    trace = monitor.trace(tmp_path, 1, "ring.c", 50_000, settings={"RANKLOOM_RAW": small}, through=through)
    assert monitor.output == "token 50000\n"
    assert trace.notes == ("Rank 0 could write no more of the trace (is the disk full?), and ran on untraced.",)
    assert 25_000 < len(trace.messages) < 40_000


def test_the_program_runs_where_nothing_can_be_written(monitor, tmp_path):
    run = monitor.prepare(tmp_path, 2)
    assert monitor.launch(run, 2, "ring.c", 3, settings={"RANKLOOM_RAW": tmp_path / "missing"}) == 0
    assert monitor.launch(run, 2, "ring.c", 3, settings={"RANKLOOM_RAW": ""}) == 0
    assert run.stdout.read_text() == "token 3\n" * 2
    assert assemble_trace(run, Progress()) is None


def test_buffers_that_cannot_be_mapped_do_not_stop_tracing(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "ring.c", 3, settings={"RANKLOOM_BUFFERS": tmp_path / "no" / "parent"})
    assert trace.complete and len(trace.messages) == 6


def test_separate_jobs_of_one_rank_name_the_launcher(monitor, tmp_path):
    run = monitor.prepare(tmp_path, 2)
    for _ in range(2):
        monitor.launch(run, 1, "ring.c", 1)
    with pytest.raises(UserError, match="instead of one job of 2 ranks") as caught:
        assemble_trace(run, Progress())
    assert caught.value.findings[0].kind == "wrong_launcher"


def test_of_two_programs_in_one_run_the_first_is_kept(monitor, tmp_path):
    run = monitor.prepare(tmp_path, 2)
    for rounds in (2, 5):
        monitor.launch(run, 2, "ring.c", rounds)
    trace = monitor.collect(run)
    assert len(trace.messages) == 4
    assert trace.notes == ("The run started several MPI programs. This is the trace of the first.",)


@pytest.mark.parametrize(
    "compiler", [("mpicc", "-std=gnu99", "-pedantic"), ("mpicc", "-DRANKLOOM_OFF"), ("mpicxx", "-xc++")]
)
def test_marks_need_no_library(monitor, tmp_path, compiler):
    need(compiler[0])
    program = tmp_path / "plain"
    # Open MPI's own C++ bindings do not compile without warnings.
    flags = [*STRICT, "-DOMPI_SKIP_MPICXX", "-I", monitor.folder]
    subprocess.run([*compiler, *flags, "-o", program, PROGRAMS / "ring.c"], check=True)
    assert (b"MPI_Pcontrol" in program.read_bytes()) == ("-DRANKLOOM_OFF" not in compiler)
    run = monitor.prepare(tmp_path, 1)
    assert monitor.launch(run, 1, program, 2, settings={"LD_PRELOAD": ""}) == 0
    assert run.stdout.read_text() == "token 2\n"
    assert not list(run.raw.iterdir())


def test_python_marks_need_no_library(monitor):
    code = "import rankloom_trace; print(rankloom_trace.step(3))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=monitor.folder, text=True) == "None\n"

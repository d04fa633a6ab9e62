"""What a trace tells beyond who sent what: datatypes, requests, polls, sites, marks, usage and classes."""

import numpy as np

from tests.tracer.launching import PROGRAMS, calls_of, name_of, rank_of
from tracer.replaying import replay_files
from tracer.trace import ANY, CPU_TIME, MEMORY, NONE, EventClass, Operation, Reduction, Role, SendMode, Wildcard


def line_of(program, words):
    return next(
        number for number, line in enumerate((PROGRAMS / program).read_text("utf-8").splitlines(), 1) if words in line
    )


def site_of(trace, call):
    site = trace.intervals.site[call]
    return trace.sites.file[site], trace.sites.line[site], trace.sites.function[site]


def rows(table, names):
    return list(zip(*(getattr(table, name).tolist() for name in names.split()), strict=True))


def outline(trace, thread):
    own = np.flatnonzero(trace.intervals.thread == thread)
    return ["  " * trace.intervals.depth[at] + name_of(trace, at) for at in own]


def samples(trace, name, thread):
    own = (trace.counters.name[trace.samples.counter] == name) & (trace.samples.thread == thread)
    return trace.samples.value[own].tolist()


def operations(trace):
    """Of each collective: its name, then the bytes that its ranks give and get, and the calls that complete it."""
    parts, found = trace.collectives, []
    for operation in dict.fromkeys(parts.operation.tolist()):
        own = parts.operation == operation
        [name], [done] = ({name_of(trace, call) for call in calls[own]} for calls in (parts.call, parts.done))
        assert [rank_of(trace, call) for call in parts.call[own]] == [0, 1]
        found.append((name[4:], *parts.bytes_sent[own], *parts.bytes_received[own], *[done[4:]] * (done != name)))
    return found


def test_datatypes_are_told_by_their_elements_and_calls_by_their_lines(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "details.c", "datatypes")
    types, body = rows(trace.datatypes, "name size"), ("3 MPI_DOUBLE, 1 MPI_INT", 28)
    found = [
        (size, types[sent], room, types[got])
        for size, sent, room, got in rows(trace.messages, "bytes datatype room receive_datatype")
    ]
    assert found == [
        (12, ("MPI_INT", 4), 20, ("MPI_INT", 4)),
        (64, ("MPI_DOUBLE", 8), 64, ("MPI_DOUBLE", 8)),
        (6, ("MPI_CHAR", 1), 6, ("MPI_CHAR", 1)),
        (56, body, 56, body),
        (8, ("MPI_FLOAT", 4), 8, ("MPI_INT", 4)),
    ]
    assert rows(trace.collectives, "datatype reduction") == [(types.index(("MPI_DOUBLE", 8)), Reduction.MAX)] * 2
    for calls, words in ((trace.messages.send, "/* the send"), (trace.messages.receive, "/* the receive")):
        assert {site_of(trace, call) for call in calls} == {("details.c", line_of("details.c", words), "pass")}


def test_each_request_is_followed_to_its_end_though_they_share_a_handle(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "details.c", "requests")
    found = [
        " ".join((name_of(trace, call) or "MPI_-")[4:] for call in row)
        for row in rows(trace.messages, "send send_done probe post receive")
    ]
    assert found == [
        "Isend Wait Probe Recv Recv",
        "Isend Request_free - Mprobe Mrecv",
        "Isend Waitall - Irecv -",
        "Isend - - Recv Recv",
        "Ssend Ssend - Recv Recv",
    ]
    assert trace.messages.send_done[2] + 1 == trace.messages.send_done[1]
    assert trace.messages.wildcards.tolist() == [Wildcard.SOURCE, Wildcard.TAG, 0, 0, Wildcard.SOURCE | Wildcard.TAG]
    assert trace.messages.room.tolist() == [4, 28, 4, 4, 4]
    assert trace.messages.mode.tolist() == [SendMode.STANDARD] * 4 + [SendMode.SYNCHRONOUS]
    assert rows(trace.unfinished, "kind peer tag blocks") == [
        (Operation.SEND, 1, 3, NONE),
        (Operation.RECEIVE, 0, 2, NONE),
    ]
    assert operations(trace) == [("Ibcast", 0, 8, 8, 0, "Waitall"), ("Ibarrier", 0, 0, 0, 0, "Wait")]


def test_failed_polls_merge_unless_there_is_work_between_them(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "details.c", "polls")
    first, second = trace.collectives.call[:2]
    busy, spaced = trace.polls.call < first, (trace.polls.call > first) & (trace.polls.call < second)
    assert trace.polls.count[busy].sum() == 50_000 and busy.sum() < 5_000
    assert trace.polls.count[spaced].tolist() == [1, 1, 1]
    [receive] = trace.messages.receive
    assert name_of(trace, receive) == "MPI_Test" and receive not in trace.polls.call
    assert trace.complete and not len(trace.unfinished)


def test_neighbours_windows_and_files(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "details.c", "neighbours windows files", tmp_path / "data")
    nothing = (0, 0, 0, 0)
    assert operations(trace) == [
        ("Cart_create", *nothing),
        ("Neighbor_allgather", 12, 12, 24, 24),
        ("Dist_graph_create_adjacent", *nothing),
        ("Ineighbor_alltoall", 8, 0, 0, 8, "Wait"),
        *((name, *nothing) for name in ("Win_allocate", "Win_fence", "Win_fence", "Win_free")),
        *((name, *nothing) for name in ("File_open", "File_write_at_all", "File_close")),
    ]
    assert [(name_of(trace, call)[4:], *rest) for call, *rest in rows(trace.transfers, "call source target bytes")] == [
        *(("Put", 0, 1, 12), ("Rget", 1, 0, 20), ("Fetch_and_op", 1, 0, 4), ("Fetch_and_op", 0, 1, 4))
    ]
    assert rows(trace.accesses, "bytes writes") == [(40, 1), (40, 1), (16, 0)]
    assert rows(trace.members, "communicator rank index") == [
        (number, rank, rank) for number in range(5) for rank in (0, 1)
    ]
    assert not len(trace.messages) and not len(trace.unfinished)


def test_regions_nest_and_counters_keep_their_values(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "details.c", "marks usage")
    assert outline(trace, 1) == [
        *("outer\té", "  inner 0", "    MPI_Barrier", "  inner 1", "    MPI_Barrier", "  half way"),
        *("step 0", "  left open"),
    ]
    assert trace.regions.role[trace.intervals.region[5]] == Role.MARK
    assert trace.intervals.end[-1] == trace.threads.end[1]
    assert samples(trace, "residual", 1) == [10.5, 11.5] and ("residual", "K") in rows(trace.counters, "name unit")

    grown = [np.ptp(samples(trace, MEMORY, thread)) / 2**20 for thread in (0, 1)]
    assert grown[0] < 10 and 60 < grown[1] < 75
    cpu = samples(trace, CPU_TIME, 1)
    assert cpu == sorted(cpu) and cpu[0] == 0 < cpu[-1] < trace.duration / 1e9 - 0.05
    assert ((trace.ranks.core >= 0) & (trace.ranks.host_cores > 0)).all()
    assert 0 < trace.overhead < 0.2 and trace.clock_error == 0


def test_python_has_the_same_marks_and_its_own_lines(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "marked.py")
    assert [line for line in outline(trace, 0) if "MPI_" not in line] == ["all", "  swap", "  swap", "  done"]
    assert samples(trace, "turn", 0) == [0, 1]
    assert {site_of(trace, call) for call in trace.messages.send} == {
        ("marked.py", line_of("marked.py", "# the exchange"), "swap")
    }
    assert site_of(trace, -1) == ("marked.py", line_of("marked.py", "# the barrier"), "<module>")


def test_only_the_chosen_classes_are_recorded(monitor, tmp_path):
    settings = {"RANKLOOM_CLASSES": EventClass.COLLECTIVE.bit}
    trace = monitor.trace(tmp_path, 2, "details.c", "requests neighbours marks", settings=settings)
    assert set(calls_of(trace)) == {
        "MPI_Ibcast",
        "MPI_Waitall",
        "MPI_Neighbor_allgather",
        "MPI_Ineighbor_alltoall",
        "MPI_Wait",
        "step 0",
    }
    assert (calls_of(trace)["MPI_Wait"], calls_of(trace)["MPI_Waitall"]) == (2, 2)
    assert trace.collectives.communicator.tolist() == [0, 1, 2] * 2
    assert trace.complete and trace.classes == (EventClass.COLLECTIVE,) and "point-to-point, sync" in trace.notes[0]


def test_a_killed_run_shows_what_each_rank_waited_or_polled_for(monitor, tmp_path):
    trace = monitor.trace(tmp_path, 2, "details.c", "stuck", fails=True)
    wait, poll = (line_of("details.c", words) for words in ("/* the wait", "/* the poll"))
    assert trace.notes == (
        f"Rank 0 ended in MPI_Waitall from any rank with tag 2 and to rank 1 with tag 3, at details.c:{wait}.",
        f"Rank 1 ended in MPI_Iprobe from rank 0 with tag 9, at details.c:{poll}.",
    )
    waiting, polling = trace.threads.open_call
    assert rows(trace.unfinished, "kind peer tag bytes blocks") == [
        (Operation.RECEIVE, 1, 1, 8, NONE),
        (Operation.RECEIVE, ANY, 2, 4, waiting),
        (Operation.SEND, 1, 3, 4, waiting),
        (Operation.PROBE, 0, 9, 0, polling),
    ]
    assert not trace.ranks.finished.any()


def test_a_strict_run_hangs_where_a_free_one_lives_on_buffering(monitor, tmp_path):
    assert monitor.trace(tmp_path / "free", 2, "details.c", "both_send").complete
    trace = monitor.trace(tmp_path, 2, "details.c", "both_send", settings={"RANKLOOM_STRICT": "yes"}, fails=True)
    assert [name_of(trace, call) for call in trace.threads.open_call] == ["MPI_Send"] * 2
    assert trace.messages.mode.tolist() == [SendMode.SYNCHRONOUS] * 4


def test_a_replay_repeats_the_matches_though_the_other_rank_is_slow_now(monitor, tmp_path):
    first = monitor.trace(tmp_path / "first", 3, "details.c", "racing", 1)
    assert monitor.output == "22222\n11111\n"
    for name, content in replay_files(first).items():
        (tmp_path / name).write_bytes(content)
    again = monitor.trace(tmp_path, 3, "details.c", "racing", 2, settings={"RANKLOOM_REPLAY": tmp_path})
    assert monitor.output == "22222\n11111\n"
    assert replay_files(again) == replay_files(first)

"""Wait states, blame, the critical path and the ideal replay, on traces that were worked out on paper."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tracer.consistency import check_trace
from tracer.trace import (
    NONE,
    Collectives,
    Intervals,
    Messages,
    Ranks,
    Regions,
    SendMode,
    State,
    Threads,
    Trace,
)
from viz.analysis import kernels
from viz.analysis.causes.blame import blame_of
from viz.analysis.causes.critical_path import critical_path, path_profile
from viz.analysis.causes.dependencies import WaitKind
from viz.analysis.causes.ideal import ideal_duration
from viz.analysis.causes.places import Places
from viz.analysis.causes.waits import waits_of
from viz.analysis.diagnosis import diagnose
from viz.analysis.index import Index
from viz.analysis.summary import summarise

CALLS = {"Send": State.SEND, "Ssend": State.SEND, "Recv": State.RECEIVE, "Waitall": State.WAIT}
CALLS |= dict.fromkeys(("Barrier", "Bcast", "Reduce", "Scan"), State.COLLECTIVE)


def run(*ranks):
    """Each rank is its end, then calls: (name, start, end, the names of its messages or of its collective)."""
    rows = [(rank, *call) for rank, (_, *calls) in enumerate(ranks) for call in calls]
    thread, name, start, end, links = map(np.array, zip(*rows, strict=True))
    is_send, is_collective = (
        np.isin(name, ("Send", "Ssend")),
        np.array([CALLS[each] == State.COLLECTIVE for each in name]),
    )
    send, call = np.flatnonzero(is_send), np.flatnonzero(is_collective)
    takers = {link: row for row in np.flatnonzero(~is_send & ~is_collective) for link in links[row].split()}
    receive = np.array([takers[link] for link in links[send]], int)
    trace = Trace(
        Ranks.of(host=[""] * len(ranks)),
        Threads.of(rank=range(len(ranks)), start=[0] * len(ranks), end=[rank[0] for rank in ranks]),
        Regions.of(name=[f"MPI_{each}" for each in CALLS], state=list(CALLS.values())),
        Intervals.of(thread=thread, start=start, end=end, region=[list(CALLS).index(each) for each in name]),
        Messages.of(
            sender=thread[send],
            receiver=thread[receive],
            send=send,
            send_done=send,
            post=receive,
            receive=receive,
            send_time=start[send],
            receive_time=end[receive],
            bytes=[8] * len(send),
            mode=np.where(name[send] == "Ssend", SendMode.SYNCHRONOUS, SendMode.STANDARD),
        ),
        Collectives.of(
            operation=np.unique(links[call], return_inverse=True)[1],
            call=call,
            done=call,
            root=np.where(np.isin(name[call], ("Bcast", "Reduce")), 0, NONE),
        ),
    )
    check_trace(trace)
    return Index(trace)


def waits(index):
    found = index.shared(waits_of)
    rows = zip(found.thread.tolist(), found.kind, (found.end - found.start).tolist(), strict=True)
    return [(thread, WaitKind(kind).name.lower(), length) for thread, kind, length in rows]


def blame(index):
    found = index.shared(blame_of)
    return np.bincount(found.culprit, found.cost, len(index.trace.ranks)).tolist()


def path(index):
    found = index.shared(critical_path)
    return list(zip(found.thread.tolist(), found.start.tolist(), found.end.tolist(), strict=True))


def test_a_late_sender_and_a_late_receiver():
    index = run(
        (100, ("Send", 40, 42, "a"), ("Ssend", 50, 85, "b")), (90, ("Recv", 10, 45, "a"), ("Recv", 80, 84, "b"))
    )
    assert waits(index) == [(0, "late_receiver", 30), (1, "late_sender", 30)]
    assert path(index) == [(0, 0, 40), (1, 40, 80), (0, 80, 100)]
    assert index.shared(path_profile).by_rank.tolist() == [60, 40]
    assert diagnose(index).path == [
        ("the code before MPI_Send", 40e-9),
        ("the code before MPI_Recv", 35e-9),
        ("the code after the last MPI call", 15e-9),
        ("MPI_Ssend", 5e-9),
        ("MPI_Recv", 5e-9),
    ]
    # Rank 1 would post its second receive at 40 + 35, and rank 0 has 15 to go from there.
    assert ideal_duration(index) == 90
    assert summarise(index.trace)["efficiency"] == pytest.approx(
        {"parallel": 0.57, "load_balance": 57 / 63, "communication": 0.63, "serialisation": 0.7, "transfer": 0.9}
    )


def test_a_waitall_counts_its_longest_wait():
    index = run((60, ("Waitall", 10, 55, "a b")), (60, ("Send", 30, 31, "a")), (60, ("Send", 50, 51, "b")))
    assert (waits(index), blame(index)) == ([(0, "late_sender", 40)], [0, 0, 40])


def test_a_wait_is_clamped_to_its_call_where_clocks_disagree():
    assert waits(run((60, ("Recv", 10, 20, "a")), (60, ("Send", 30, 31, "a")))) == [(0, "late_sender", 10)]


@pytest.mark.parametrize(
    ("name", "expected", "ideal"),
    [
        ("Barrier", [(0, "all_to_all", 20), (1, "all_to_all", 30)], 50),
        ("Bcast", [(1, "late_broadcast", 10)], 50),
        ("Reduce", [(0, "early_reduce", 20)], 50),
        ("Scan", [(1, "early_reduce", 10)], 50),
    ],
)
def test_who_waits_in_a_collective(name, expected, ideal):
    index = run(*((55, (name, start, 45, "x")) for start in (20, 10, 40)))
    assert (waits(index), ideal_duration(index)) == (expected, ideal)


def test_waiting_is_charged_to_the_start_of_its_chain():
    # All work for 20 between their calls. Rank 0 takes 50 more, so rank 2 waits while rank 1 does only its share.
    index = run(
        (95, ("Send", 70, 71, "a")),
        (95, ("Recv", 20, 72, "a"), ("Send", 92, 93, "b")),
        (95, ("Recv", 42, 94, "b")),
    )
    assert (waits(index), blame(index)) == ([(1, "late_sender", 50), (2, "late_sender", 50)], [100, 0, 0])


def test_a_rank_that_waited_and_also_did_more_shares_the_blame():
    index = run(
        (70, ("Send", 20, 21, "a")), (70, ("Recv", 0, 21, "a"), ("Send", 60, 61, "b")), (70, ("Recv", 0, 61, "b"))
    )
    assert blame(index) == pytest.approx([40, 40, 0])


def test_on_the_ideal_network_another_rank_may_come_last():
    # Rank 1 enters last only because its message was slow.
    index = run(
        (70, ("Send", 0, 1, "a"), ("Barrier", 31, 60, "x")), (70, ("Recv", 0, 45, "a"), ("Barrier", 50, 60, "x"))
    )
    assert ideal_duration(index) == 40


def random_run(seed):
    """With the length that it would have if MPI took no time."""
    chance = random.Random(seed)
    size = chance.randint(2, 5)
    calls, now, ideal = [[] for _ in range(size)], [0] * size, [0] * size
    for link in map(str, range(chance.randint(1, 30))):
        is_barrier = chance.random() < 0.2
        ranks = range(size) if is_barrier else chance.sample(range(size), 2)
        for rank in ranks:
            work = chance.randint(0, 20)
            now[rank], ideal[rank] = now[rank] + work, ideal[rank] + work
        real_last, ideal_last = max(now[rank] for rank in ranks), max(ideal[rank] for rank in ranks)
        for rank, name in zip(ranks, ["Barrier"] * size if is_barrier else ["Send", "Recv"], strict=True):
            end = (now[rank] if name == "Send" else real_last) + chance.randint(0, 3)
            calls[rank].append((name, now[rank], end, link))
            now[rank], ideal[rank] = end, ideal[rank] if name == "Send" else ideal_last
    return run(*((end, *own) for end, own in zip(now, calls, strict=True))), max(ideal)


@pytest.mark.parametrize("compiled", [False, True])
def test_random_runs_keep_the_sums(monkeypatch, compiled):
    monkeypatch.setattr(kernels, "LARGE", 0 if compiled else kernels.LARGE)
    for seed in range(20 if compiled else 200):
        index, ideal = random_run(seed)
        trace, found = index.trace, index.shared(waits_of)
        assert ideal_duration(index) == ideal
        assert sum(blame(index)) == pytest.approx((found.end - found.start).sum())
        assert index.shared(path_profile).by_place.sum() == trace.duration
        assert index.shared(Places).profile(0, 1, trace.threads.end[0] + 1).sum() == trace.threads.end[0]
        assert not [each for each in diagnose(index).findings if each.finding.severity == "error"]


def test_what_another_tool_left_out_is_no_fault():
    trace = run((60, ("Recv", 10, 35, "a")), (60, ("Send", 30, 31, "a"))).trace
    lost = replace(trace, messages=replace(trace.messages, receive=np.array([NONE]), post=np.array([NONE])))
    assert [each.finding.kind for each in diagnose(Index(lost)).findings] == ["unmatched_send"]
    for unsure in (replace(lost, origin="imported"), replace(lost, ranks=Ranks.of(host=["", ""], finished=[0, 0]))):
        assert diagnose(Index(unsure)).findings == []

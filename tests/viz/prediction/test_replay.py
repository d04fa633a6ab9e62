import random
from dataclasses import replace

import numpy as np
import pytest

from groundwork.errors import UserError
from tests.viz.prediction.programs import EAGER, GAP, LINK, MACHINE, MEASURED, G, L, O, one_way, ping_pong, trace_of
from tests.viz.rich import rich
from tests.viz.traces import handover
from tracer.consistency import check_trace
from tracer.trace import NONE, Intervals, Ranks, Regions, Role, Sites, State, Threads, Trace
from viz.analysis.index import Index
from viz.analysis.machines.costs import Algorithm, collective_time
from viz.analysis.prediction.replaying import predict
from viz.analysis.prediction.what_if import WhatIf, step_names

HANDSHAKE, LARGE, LONG = 2 * (L + 2 * O), EAGER + 1, 1_000_000


def predicted(trace, machine=MACHINE, **what_if):
    result = predict(Index(trace), machine, WhatIf(**what_if))
    check_trace(result)
    assert result.origin == "simulated"
    assert result.notes[0].startswith("Predicted, not measured: on textbook")
    return result


def ends(*programs, **what_if):
    return list(predicted(trace_of(*programs), **what_if).threads.end)


@pytest.mark.parametrize("size", [1, 100, EAGER, LARGE, 1 << 20])
def test_ping_pong(size):
    result, each = predicted(ping_pong(size)), one_way(size) + HANDSHAKE * (size > EAGER)
    assert result.duration == 20 * each
    assert set(result.messages.receive_time - result.messages.send_time) == {each}


@pytest.mark.parametrize("ranks", [2, 3, 16])
def test_a_token_goes_round_a_ring(ranks):
    others = [[("Recv", rank - 1), ("work", 50), ("Send", (rank + 1) % ranks, 8)] * 3 for rank in range(1, ranks)]
    assert ends([("work", 50), ("Send", 1, 8), ("Recv", ranks - 1)] * 3, *others)[0] == 3 * ranks * (one_way(8) + 50)


@pytest.mark.parametrize("size", [1, 500])
@pytest.mark.parametrize("ranks", [2, 3, 5, 6, 7, 8, 12, 13, 64])
def test_a_broadcast_is_the_binomial_tree_of_its_messages(ranks, size):
    def by_hand(rank):
        lowest = rank & -rank or 64
        sends = [("Send", rank + half, size) for half in (32, 16, 8, 4, 2, 1) if half < lowest and rank + half < ranks]
        return [("Recv", rank - lowest)] * bool(rank) + sends

    tree, call = ends(*map(by_hand, range(ranks))), ends(*[[("Bcast", 0, size)]] * ranks)
    assert call == tree
    assert round(float(collective_time(LINK, Algorithm.BROADCAST, ranks, size)) * 1e9) == max(tree)
    if ranks.bit_count() == 1:
        assert max(tree) == (ranks.bit_length() - 1) * one_way(size)


def test_other_collectives():
    def duration(name, root, size):
        return max(ends(*[[(name, root, size)]] * 8))

    assert duration("Barrier", NONE, 0) == 3 * one_way(1)
    assert duration("Allreduce", NONE, 8) == duration("Reduce", 5, 8) == 3 * one_way(8)
    assert duration("Alltoall", NONE, 64) == 7 * one_way(8)
    assert duration("Gather", 2, 64) == duration("Scatter", 2, 64) == 6 * (GAP + 7 * G) + one_way(8)


def test_only_those_wait_in_a_collective_who_need_the_late_rank():
    late = [("work", LONG)]
    assert ends([("Bcast", 0, 1)], [*late, ("Bcast", 0, 1)]) == [O, LONG + O]
    assert ends([("Reduce", 0, 1)], [*late, ("Reduce", 0, 1)]) == [LONG + one_way(1), LONG + O]
    assert ends([("Barrier",)], [*late, ("Barrier",)]) == [LONG + one_way(1), LONG + 2 * O]


def test_a_stream_is_paced_by_the_gap_at_either_end():
    assert ends([("Send", 1, 1)] * 5, [("Recv", 0)] * 5)[1] == 4 * GAP + one_way(1)
    assert ends([("Recv", rank) for rank in (1, 2, 3)], *[[("Send", 0, 1)]] * 3)[0] == 2 * GAP + one_way(1)


def test_which_sends_wait_for_a_late_receiver():
    def sender(name, size):
        return ends([(name, 1, size)], [("work", LONG), ("Recv", 0)])[0]

    assert sender("Send", EAGER) == sender("Bsend", LARGE) == O
    assert sender("Ssend", 1) == LONG + L + 4 * O
    assert sender("Send", LARGE) == LONG + L + 4 * O + EAGER * G


def test_nonblocking_messages_travel_during_the_work():
    both = [[("Irecv", peer), ("Isend", peer, LARGE), ("work", LONG), ("Wait",)] for peer in (1, 0)]
    assert ends(*both) == [LONG + 2 * O] * 2


def test_the_waiting_is_in_the_probe_and_polls_take_no_time_of_their_own():
    result = predicted(trace_of([("work", 100), ("Send", 1, 1)], [("Iprobe",), ("Probe", 0), ("Recv", 0)]))
    assert list((result.intervals.end - result.intervals.start)[2:]) == [0, 100 + O + L, O]


def test_a_deadlock_by_the_eager_limit_is_told():
    def notes(size):
        return " ".join(predicted(trace_of(*[[("Send", peer, size), ("Recv", peer)] for peer in (1, 0)])).notes)

    assert "may deadlock" in notes(LARGE)
    assert "deadlock" not in notes(EAGER)


def test_what_ifs():
    trace = ping_pong(101, 1)
    assert predicted(trace, latency=2).duration == 2 * (2 * one_way(1) + 100 * G)
    assert predicted(trace, bandwidth=4).duration == 2 * (one_way(1) + 25 * G)
    programs = [("work", 900), ("other work", 40), ("File_write",)], [("work", 300)]
    assert ends(*programs, speed=2) == [470 + MEASURED, 150]
    assert ends(*programs, step="work", step_speed=3) == [340 + MEASURED, 100]
    assert ends(*programs, step="OTHER", step_speed=4) == [910 + MEASURED, 300]
    assert ends(*programs, balance=1) == [640 + MEASURED, 600]
    assert ends(*programs, balance=0.5) == [790 + MEASURED, 450]


def test_a_faster_step_takes_its_inner_parts_along_but_not_its_calls():
    result = predicted(handover(), step="send x", step_speed=2)
    assert list(result.intervals.end[:3]) == [40 * LONG, 65 * LONG + O, 40 * LONG + O]


def test_the_cost_of_tracing_can_be_taken_out():
    traced = MACHINE.model_copy(update={"tracing": 40e-9})
    assert predicted(ping_pong(1), traced).duration == 20 * (one_way(1) + 40)
    assert predicted(ping_pong(1), traced, untraced=True).duration == 20 * one_way(1)
    assert predicted(trace_of([("work", 1000)] * 4, overhead=0.1), untraced=True).duration == 4 * 950


def test_ranks_on_different_nodes_use_the_other_link():
    cluster = MACHINE.model_copy(update={"between": LINK.model_copy(update={"L": 10 * L / 1e9}), "ranks_per_node": 1})
    assert predicted(ping_pong(1), cluster).duration == 20 * (10 * L + 2 * O)
    assert predicted(ping_pong(1), cluster, ranks_per_node=2).duration == 20 * one_way(1)


@pytest.mark.parametrize("seed", range(20))
def test_random_programs_keep_causality_and_are_a_fixed_point(seed):
    chance = random.Random(seed)
    programs = [[] for _ in range(chance.randint(2, 6))]
    for _ in range(40):
        (a, b), size = chance.sample(range(len(programs)), 2), chance.choice([0, 8, EAGER, LARGE, 99_999])
        programs[a] += [("work", chance.randrange(20_000)), (chance.choice(["Send", "Isend", "Ssend"]), b, size)]
        programs[b] += [*[("Probe", a)] * chance.randrange(2), (chance.choice(["Recv", "Irecv"]), a), ("Wait",)]
        if chance.random() < 0.2:
            name = chance.choice(["Bcast", "Gather", "Scatter", "Reduce", "Allreduce"])
            programs = [[*program, (name, a, size)] for program in programs]
    result = predicted(trace_of(*([*program, ("Wait",)] for program in programs)))
    assert len(result.notes) == 1
    assert (result.messages.receive_time - result.messages.send_time >= one_way(1)).all()
    assert np.array_equal(predicted(result).intervals.end, result.intervals.end)


def test_odd_traces():
    assert predicted(trace_of([])).duration == 0
    predicted(replace(rich(), complete=True), balance=1, untraced=True)


@pytest.mark.parametrize(
    ("what_if", "words"),
    [
        ({"latency": -1}, "no factor for the latency"),
        ({"bandwidth": 0}, "no factor for the bandwidth"),
        ({"speed": float("nan")}, "no factor for the processors"),
        ({"ranks_per_node": 0}, "cannot have 0 ranks"),
        ({"step": "wrok"}, "Did you mean 'work'"),
        ({"step": "or"}, "Several steps"),
        ({"speed": 1e-6}, "over a year"),
        ({"speed": 1e-6, "step": "work", "step_speed": 1e-6}, "over a year"),
    ],
)
def test_nonsense_is_refused(what_if, words):
    with pytest.raises(UserError, match=words):
        predicted(trace_of([("work", 10**12)]), **what_if)


def test_an_incomplete_trace_is_refused():
    with pytest.raises(UserError, match=r"incomplete.*Rank 1 died"):
        predicted(ping_pong(1, complete=False, notes=("Rank 1 died.",)))


def test_the_code_before_a_line_is_made_faster_where_there_are_no_steps():
    trace = Trace(
        Ranks.of(host=["here"]),
        Threads.of(rank=[0], start=[0], end=[5000]),
        Regions.of(name=["MPI_File_write"], state=[State.IO], role=[Role.CALL]),
        Intervals.of(thread=[0] * 3, start=[1000, 2100, 3200], end=[1100, 2200, 3300], region=[0] * 3, site=[1, 0, 1]),
        sites=Sites.of(file=["src/a.c"] * 2, line=[120, 12]),
    )
    assert step_names(trace) == ["the code before src/a.c:12", "the code before src/a.c:120"]
    result = predict(Index(trace), MACHINE, WhatIf(step="a.c:12", step_speed=4))
    assert (list(result.intervals.start), result.duration) == ([250, 1350, 1700], 3500)

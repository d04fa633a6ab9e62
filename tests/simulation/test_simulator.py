import os
from collections import Counter

import numpy as np
import pytest

from codegen.examples import list_examples
from codegen.simulator import Question, limits
from groundwork.errors import UserError
from tests.codegen.checker.checking import verdict_of
from tests.codegen.checker.random_programs import SIZE, RandomProgram, drawing_of
from tests.simulation.drawings import EMPTY, GAP, LINK, MACHINE, OVERHEAD, G, drawing, example, one_way, simulated
from tracer.trace import NONE
from viz.analysis.diagnosis import errors_of
from viz.analysis.index import Index

PING_PONG = """
    - for: k in range(7)
      do:
        - if: me == 0
          then: [{send: a, channel: ping, to: 1}, {receive: a, channel: pong, from: 1}]
          else: [{receive: a, channel: ping, from: 0}, {send: a, channel: pong, to: 0}]
"""
RING = """
    - for: lap in range(3)
      do:
        - if: me > 0
          then: [{receive: a, channel: on, from: me - 1}]
        - {code: work, c: ;, cost: 2e-5}
        - {send: a, channel: on, to: (me + 1) % count}
        - if: me == 0
          then: [{receive: a, channel: on, from: count - 1}]
"""
GUESS = "- {code: guess, c: x = 1;, changes: [x], cost: 1e-6}"
ANSWERS = {
    "heat": {"while-change-tolerance": 3},
    "life": {"scatter-board": 40, "exchange-up": 10, "exchange-down": 10, "gather-cells-1-h": 40},
    "pipeline": {"send-primes": 10},
    "sample-sort": {"alltoall-keys": 1000},
}


def counts(trace):
    return Counter(trace.regions.name[trace.intervals.region])


def errors(trace):
    return [found.finding.kind for found in errors_of(Index(trace))]


@pytest.mark.parametrize("size", [1, 1024, 1025, 100_000])
def test_ping_pong_and_ring_take_their_closed_forms(size):
    variables = f"a: 'char[{size}]'"
    assert simulated(drawing(PING_PONG, variables), 2).duration == 14 * one_way(size)
    assert simulated(drawing(RING, variables), 5).duration == 15 * (20_000 + one_way(size))


def test_only_messages_between_nodes_take_the_slow_link():
    machine = MACHINE.model_copy(update={"ranks_per_node": 2, "between": LINK.model_copy(update={"L": 105e-6})})
    trace = simulated(drawing(RING, "a: 'char[1]'"), 4, machine=machine)
    assert trace.duration == 12 * (20_000 + EMPTY) + 6 * 100_000
    assert len(set(trace.ranks.host)) == 2


def test_a_stream_is_paced_by_the_gap_and_a_broadcast_by_its_tree():
    stream = """
        - for: k in range(10)
          do:
            - if: me == 0
              then: [{send: x, channel: on, to: 1}]
              else: [{receive: x, channel: on, from: 0}]
    """
    assert simulated(drawing(stream), 2).duration == 9 * (GAP + 3 * G) + one_way(4)
    assert simulated(drawing("- broadcast: x"), 16).duration == 4 * one_way(4)


def test_requests_overlap_work_and_follow_a_swap():
    steps = """
        - set: a = me + 1
        - {send: 7, channel: on, to: 1 - me, request: r}
        - {receive: "a[0]", channel: on, from: 1 - me, request: r}
        - swap: [a, b]
        - {code: work, c: ;, cost: 1e-3}
        - wait: r
        - require: b[0] == 7 and a[0] == 0
    """
    assert simulated(drawing(steps, "a: 'int[1]', b: 'int[1]'"), 2).duration == 1_000_000 + 2 * OVERHEAD


def test_a_wildcard_takes_what_comes_first_in_simulated_time():
    steps = """
        - if: me == 0
          then:
            - for: k in range(count - 1)
              do: [{receive: x, channel: on, from: any}]
          else:
            - {code: work, c: ;, cost: 1e-3 * (me * 3 % 5)}
            - {send: x, channel: on, to: 0}
    """
    assert simulated(drawing(steps), 5).choices.chosen.tolist() == [2, 4, 1, 3]


def test_a_farm_balances_itself():
    static, dynamic = (simulated(example("mandelbrot"), 5, balance=way, bands=60) for way in ("static", "dynamic"))
    assert dynamic.duration < 0.7 * static.duration


@pytest.mark.parametrize("name", [each.name for each in list_examples()])
def test_every_example_gives_a_sound_trace(name):
    trace = simulated(example(name), 2 if name == "ping-pong" else 4, ANSWERS.get(name))
    assert errors(trace) == ["deadlock"] * (name == "ring-deadlock")
    assert trace.origin == "simulated" and trace.complete == (name != "ring-deadlock")
    assert (trace.messages.receive_time > trace.messages.send_time).all() or not trace.complete


@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        ("- {if: me == 0, then: [{barrier: null}]}", "deadlock"),
        ("- {receive: x, channel: on, from: any}\n- {send: x, channel: on, to: 0}", "deadlock"),
        ("- {send: x, channel: c, to: me, mode: synchronous}\n- {receive: x, channel: c, from: me}", "deadlock"),
        ("- {send: x, channel: c, to: 0}\n- {if: me < 1, then: [{receive: x, channel: c, from: 0}]}", "unmatched_send"),
    ],
)
def test_what_goes_wrong_is_diagnosed_from_the_trace(steps, kind):
    trace = simulated(drawing(steps), 2)
    assert errors(trace)[-1] == kind
    assert trace.complete == (trace.threads.open_call == NONE).all() == (kind != "deadlock")


@pytest.mark.parametrize(
    ("steps", "asked", "answer", "barriers"),
    [
        ("- {id: it, while: x > 0 and x < 9, do: [{barrier: null}]}", "turns", 5, 5),
        ("- {id: it, for: k in range(x), do: [{barrier: null}]}", "turns", 5, 5),
        ("- {id: it, while: true, do: [{barrier: null}, {if: x > 0, then: [break]}]}", "turns", 5, 5),
        ("- {for: k in range(8), do: [{id: it, if: x > k, then: [{barrier: null}]}]}", "share", 0.25, 2),
    ],
)
def test_what_depends_on_data_is_asked(steps, asked, answer, barriers):
    text = drawing(f"{GUESS}\n{steps}")
    with pytest.raises(Question, match="--assume it=NUMBER") as raised:
        simulated(text, 1)
    assert raised.value.asked == asked
    assert counts(simulated(text, 1, {"it": answer}))["MPI_Barrier"] == barriers


def test_an_unknown_size_is_asked_and_an_unknown_peer_refused():
    sized = drawing(f"{GUESS}\n- resize: a[x]\n- {{id: it, broadcast: a}}", "x: int, a: 'double[]'")
    assert simulated(sized, 2, {"it": 10}).collectives.bytes_received.max() == 80
    with pytest.raises(UserError, match="peer or root of this step depends on data"):
        simulated(drawing(f"{GUESS}\n- {{broadcast: x, root: x}}"), 2)


def test_shares_are_known_over_more_ranks_than_an_array_is_followed_for():
    parts = simulated(example("matrix-rows"), 300, n=600).collectives
    assert np.count_nonzero(parts.bytes_received == 2 * 600 * 8) == 300


@pytest.mark.parametrize(
    ("steps", "ranks", "words"),
    [
        ("- barrier: null", 65_537, "At most 65,536 ranks"),
        ("- {for: k in range(10 ** 9), do: [{barrier: null}]}", 2, "4,000,000,002 events or more"),
        ("- {while: true, do: [{set: x = 1}]}", 1, "or never ends"),
        ("- {code: work, c: ;, cost: me - 1}", 1, "costs -1 seconds"),
        ("- {for: k in range(99), do: [{code: work, c: ;, cost: 1e6}]}", 1, "more than a year"),
        ("- {require: me > 0, message: too few}", 1, "Rank 0 fails here: too few"),
    ],
)
def test_refusals(steps, ranks, words, monkeypatch):
    monkeypatch.setattr(limits, "MOST_EVENTS", 1000)
    with pytest.raises(UserError, match=words):
        simulated(drawing(steps), ranks)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_DRAWINGS", "150")) // 15))
def test_random_drawings_end_as_the_checker_says(seed):
    text = drawing_of(
        [RandomProgram(seed)], [{"code": "dawdle", "changes": [], "c": ";", "cost": "rank * 7 % 3 / 1e5"}]
    )
    verdict = verdict_of(text, SIZE).verdict
    for how in ("standard", "synchronous"):
        try:
            trace = simulated(text, SIZE, how=how)
        except UserError:
            assert verdict != "safe"
        else:
            assert trace.complete or "deadlock" in errors(trace)
            assert verdict != "safe" or (trace.complete and errors(trace) == [])

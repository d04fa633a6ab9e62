from pathlib import Path
from textwrap import dedent, indent

import pytest

from codegen.checker import check, walk
from codegen.examples import find_example, list_examples
from groundwork.progress import Cancelled, Progress
from tests.codegen.checker.checking import planned, verdict_of
from tests.support import outside_sample

VARIABLES = """{x: int, y: int, w: int, t: double, a: "int[4]", big: "double[1000]", grown: "int[]",
                task: Task, c: char}"""


def node(steps):
    head = (
        f"format: 1\ntypes: {{Task: {{row: int}}}}\nprocesses:\n  node:\n    count: rest\n    variables: {VARIABLES}\n"
    )
    return head + "    steps:\n" + indent(dedent(steps).strip(), "      ")


def on(**ranks):
    """The steps of each rank: on(r0="...", r1="...")."""
    return node("\n".join(f"- {{if: me == {name[1:]}, then: [{steps}]}}" for name, steps in ranks.items()))


def send(to, data="x", more=""):
    return f"{{send: '{data}', channel: c, to: '{to}', {more}}}"


def receive(source, data="x", more=""):
    return f"{{receive: '{data}', channel: c, from: '{source}', {more}}}"


def compute(*changes):
    return f"{{code: work, changes: [{', '.join(changes)}], c: ';'}}"


SEND_FIRST = node(f"- {send('(me + 1) % count')}\n- {receive('(me - 1) % count')}")
ONLY_WITH_BUFFERING = on(
    r0=f"{send(1)}, {send(2)}", r1=f"{send(2)}, {receive(0)}", r2=f"{receive('any')}, {receive(0)}"
)


def test_a_deadlock_comes_with_its_cycle_and_its_steps():
    verdict = verdict_of(SEND_FIRST, 3)
    (finding,) = verdict.findings
    assert (verdict.verdict, finding.ranks, finding.where.step) == ("deadlock", (0, 1, 2), "send-c")
    assert finding.message == (
        "Deadlock: rank 0 waits to send on c to rank 1, which waits to send on c to rank 2, "
        "which waits to send on c to rank 0."
    )
    assert "small messages" in finding.advice
    assert (
        "and so on up to rank 99, which waits to send on c to rank 0."
        in verdict_of(SEND_FIRST, 100).findings[0].message
    )


def test_the_deadlock_that_only_buffering_exposes():
    verdict = verdict_of(ONLY_WITH_BUFFERING, 3)
    assert verdict.verdict == "deadlock"
    assert "MPI buffers a send of rank 0, then rank 2 takes a message of rank 0" in verdict.findings[0].message
    assert verdict_of(ONLY_WITH_BUFFERING.replace("to:", "mode: synchronous, to:"), 3).verdict == "safe"


def test_a_collective_that_does_not_wait_can_add_a_deadlock():
    def program(collective):
        return on(
            r0=f"{collective}, {send(2)}",
            r1=f"{send(2)}, {collective}",
            r2=f"{receive('any')}, {collective}, {receive(0)}",
        )

    assert verdict_of(program("{barrier: }"), 3).verdict == "safe"
    assert verdict_of(program("{allreduce: x}"), 3).verdict == "safe"
    assert "rank 0 leaves a collective" in verdict_of(program("{broadcast: x}"), 3).findings[0].message


SHARED = f"- {compute('t', 'y')}\n- {{allreduce: t, op: max}}\n- {{broadcast: y}}\n"
PAIR = f"[{{if: me == 0, then: [{send(1)}], else: [{receive(0)}]}}]"
START = "request: r"
SAFE = {
    "a shared condition": node(f"{SHARED}- {{if: t > 1, then: {PAIR}}}"),
    "a shared loop bound": node(f"{SHARED}- {{for: i in range(y - 1), do: {PAIR}}}"),
    "one test in two spellings": node(
        f"{SHARED}- {{if: me == 0 and y > 2, then: [{send(1)}]}}\n"
        f"- {{if: me == 1 and not y <= 2, then: [{receive(0)}]}}"
    ),
    "a flag set by a shared condition": node(
        f"- {{while: w == 0, do: [{compute('t')}, {{allreduce: t}}, {{if: t < 1, then: [{{set: w = 1}}]}}]}}"
    ),
    "an unknown that travels": on(
        r0=f"{compute('y')}, {send(1, 'y')}, {{if: y, then: [{send(1)}]}}",
        r1=f"{receive(0, 'y')}, {{if: y, then: [{receive(0)}]}}",
    ),
    "an element of a shared array": node(
        f"- {compute('big')}\n- {{broadcast: big}}\n- {{if: 'big[7] > 0', then: {PAIR}}}"
    ),
    "a shared root": node(f"{SHARED}- {{broadcast: x, root: y}}"),
    "a length that travels": on(
        r0=f"{{resize: 'grown[3]'}}, {send(1, 'grown')}, {{for: i in range(3), do: [{send(1)}]}}",
        r1=f"{receive(0, 'grown')}, {{for: i in range(len(grown)), do: [{receive(0)}]}}",
    ),
    "a small array that travels": node(
        "- {allgather: 1 - me, into: 'a[0:2]'}\n- {exchange: x, channel: c, to: 'a[me]', from: 'a[me]'}"
    ),
    "a field that travels": node(
        "- {set: task.row = 5 * me}\n- {broadcast: task, root: 1}\n- {if: task.row != 5, then: [{barrier: }]}"
        "\n- {require: task.row == 5}"
    ),
    "a long loop without messages": node("- {for: i in range(1000000000), do: [{set: t = t + i}]}"),
    "an unknown that steers nothing": node(f"- {compute('y')}\n- {{if: y, then: [{{set: x = 1}}]}}\n- {{barrier: }}"),
    "slices that do not overlap": on(
        r0=f"{send(1, 'a[0:4:2]', START)}, {{set: 'a[1] = 1'}}, {{wait: r}}", r1=receive(0, "a")
    ),
}
FAULTY = {
    "unmatched_send": ("invalid", on(r0=send(1, more="mode: buffered"), r1=receive("none")), "never received"),
    "peer_out_of_range": (
        "invalid",
        node(f"- {send('me + 1')}\n- {receive('any')}"),
        "sends to node[2], but node has 2",
    ),
    "leaked_request": ("invalid", on(r0=send(1, more=START), r1=receive(0)), "without waiting for the request r"),
    "pending_buffer": (
        "invalid",
        on(r0=f"{send(1, 'a[0:2]', START)}, {{set: 'a[1] = 1'}}, {{wait: r}}", r1=receive(0, "a")),
        "writes to a while",
    ),
    "truncation": (
        "invalid",
        on(r0=send(1, "a"), r1=receive(0, "a[0:3]")),
        "room for 3 elements, but rank 0 sends it 4",
    ),
    "collective_mismatch": ("invalid", node("- {broadcast: x, root: me}"), "has the root 1 here"),
    "type_mismatch": ("invalid", on(r0="{broadcast: x}", r1="{broadcast: t}"), "uses double here"),
    "overflow": ("invalid", node("- {set: c = 200 + 100 * me}"), "Rank 1 stores 300 in c"),
    "index_out_of_range": ("invalid", node("- {set: 'a[3 + me] = 1'}"), "uses the index 4 of a, which has 4"),
    "undefined": ("invalid", node("- {set: x = 1 // me}"), "division by zero"),
    "requirement": ("invalid", node("- {require: me == 0, message: '{me} is too large'}"), "1 is too large"),
    "deadlock": ("deadlock", on(r0="{barrier: }"), 'waits in "barrier" for rank 1, which has finished'),
}
UNDECIDED = {
    "cannot know them": node(f"- {compute('y')}\n- {{if: y > 0, then: [{{barrier: }}]}}"),
    "calls MPI itself": node("- {code: raw, c: 'MPI_Barrier(MPI_COMM_WORLD);'}"),
    "used up its budget": node("- {while: true, do: [{barrier: }]}"),
}


@pytest.mark.parametrize("name", SAFE)
def test_safe(name):
    verdict = verdict_of(SAFE[name], 2)
    assert (verdict.verdict, verdict.findings) == ("safe", ())


@pytest.mark.parametrize("kind", FAULTY)
def test_faults_are_named_and_the_walk_ends_in_them(kind):
    outcome, text, words = FAULTY[kind]
    verdict = verdict_of(text, 2)
    assert (verdict.verdict, verdict.findings[0].kind) == (outcome, kind)
    assert words in verdict.findings[0].message
    assert verdict.findings[0].where.step
    assert walk(*planned(text, 2), verdict).frames[-1].text == verdict.findings[0].message


@pytest.mark.parametrize("reason", UNDECIDED)
def test_what_is_not_known_is_undecided(reason):
    verdict = verdict_of(UNDECIDED[reason], 2, budget=20_000)
    assert verdict.verdict == "undecided"
    assert reason in verdict.findings[0].message
    assert all(finding.severity != "error" for finding in verdict.findings)


def test_raw_mpi_in_another_source_file_is_noticed():
    program = planned(node("- {barrier: }"), 2)
    assert check(*program, other_sources={"a.c": "double f() { return MPI_Wtime(); } /* MPI_Send */"}).verdict == "safe"
    assert check(*program, other_sources={"a.py": "MPI.COMM_WORLD.Barrier()"}).findings[0].where.file == "a.py"


def test_a_deadlock_on_every_way_is_certain_though_the_way_is_not():
    steps = f"{SHARED}- {{if: t > 1, then: [{{barrier: }}]}}\n- {receive('1 - me')}\n- {send('1 - me')}"
    assert verdict_of(node(steps), 2).verdict == "deadlock"


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_the_examples_on_four_ranks(example):
    expected = "deadlock" if "deadlock" in example.name else "safe"
    verdict = check(*planned(example.path.read_text("utf-8"), 4))
    assert verdict.verdict == expected, verdict.findings


@pytest.mark.parametrize("name", ["ring", "farm", "heat"])
def test_the_outside_drawings_are_safe(name):
    assert verdict_of(outside_sample(f"drawings/{name}.loom.yaml").read_text("utf-8"), 4).verdict == "safe"


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent.parent / "targets/drawings").iterdir()), ids=lambda p: p.name
)
def test_drawings_that_run_well_are_safe(path):
    text = path.read_text("utf-8")
    assert verdict_of(text, int(text.split()[1])).verdict == "safe"


def test_workers_that_differ_only_by_name_are_tried_once():
    verdict = verdict_of(find_example("farm").path.read_text("utf-8"), 33, tasks=50)
    assert (verdict.verdict, verdict.states < 200) == ("safe", True)


def test_states_that_differ_only_in_who_holds_which_task_merge():
    verdict = verdict_of(find_example("mandelbrot").path.read_text("utf-8"), 4, bands=8)
    assert (verdict.verdict, verdict.states < 250) == ("safe", True)


def test_a_check_can_be_cancelled():
    progress = Progress(lambda stage, fraction: progress.cancel())
    with pytest.raises(Cancelled):
        check(*planned(UNDECIDED["used up its budget"], 2), progress)


def test_a_walk_shows_every_message_and_who_waits():
    program = planned(find_example("ring").path.read_text("utf-8"), 4)
    shown = walk(*program, check(*program))
    transfers = [(transfer.sender, transfer.receiver) for frame in shown.frames for transfer in frame.transfers]
    assert transfers == [(0, 1), (1, 2), (2, 3), (3, 0)] * 3
    assert (shown.complete, shown.frames[-1].ranks[0].values["token"]) == (True, "12")

    program = planned(ONLY_WITH_BUFFERING, 3)
    last = walk(*program, check(*program)).frames[-1]
    assert [(rank.activity, rank.waits_for) for rank in last.ranks] == [
        ("finished", ()),
        ("send", (2,)),
        ("receive", (0,)),
    ]


def test_a_walk_reaches_a_fault_that_comes_late():
    program = planned(
        node("- {for: i in range(4000), do: [{barrier: }]}\n- " + send("1 - me") + "\n- " + receive("1 - me")), 2
    )
    shown = walk(*program, check(*program))
    assert shown.complete and "left out" in shown.frames[0].text and shown.frames[-1].text.startswith("Deadlock")


@pytest.mark.parametrize("ranks", [2, 3, 4, 7])
def test_where_all_ranks_fail_the_walk_blames_the_rank_that_the_verdict_does(ranks):
    ring = (
        "- {send: me, channel: c, to: (me + 1) % count, request: r}\n- {receive: x, channel: c, from: (me - 1) % count}"
    )
    program = planned(node(ring + "\n- print: done"), ranks)
    verdict = check(*program)
    assert "without waiting" in verdict.findings[0].message
    assert walk(*program, verdict).frames[-1].text == verdict.findings[0].message

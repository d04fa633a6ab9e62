"""The parallel step: what it means, how it is typed, and what the checker and the simulator make of it."""

from textwrap import dedent, indent

import numpy as np
import pytest

from codegen.checker import check
from codegen.edits.completion import completions, line_completions, undeclared
from codegen.edits.errors import BadLine
from codegen.edits.renaming import Named, rename
from codegen.edits.slots import Slot
from codegen.edits.typing import line_of, parse_line
from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from codegen.simulator import Assumptions, Timings, simulate
from codegen.storage.files import parse_drawing
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.simulating.network import ModelNetwork
from tests.codegen.meaning.sketching import sketch
from tests.simulation.drawings import MACHINE, drawing, example
from tracer.consistency import check_trace
from viz.analysis.diagnosis import diagnose
from viz.analysis.index import Index
from viz.analysis.profile import profile
from viz.analysis.summary import summarise


def loop(*steps, keys=""):
    inner = "".join(f"    - {step}\n" for step in steps)
    return "- parallel: i in range(n)\n" + indent(dedent(keys), "  ") + f"\n  do:\n{inner}"


@pytest.mark.parametrize(
    ("step", "keys", "severity", "words"),
    [
        ("barrier", "", "error", "cannot hold the step 'barrier'"),
        ("{if: i > 0, then: [{allreduce: x}]}", "", "error", "cannot hold the step 'allreduce'"),
        ("{if: i > 0, then: [break]}", "", "error", "A break cannot leave"),
        ("parallel: j in range(2)", "", "error", "within another"),
        ("{code: a, c: MPI_Barrier(MPI_COMM_WORLD);}", "", "error", "calls MPI"),
        ("set: k = i", "", "error", "'k' is shared by all threads, and this step writes it. List it under"),
        ("set: best.where = i", "", "error", "'best' is shared"),
        ("{code: a, c: k++;}", "", "error", "'k' is shared"),
        ("{code: a, c: best.value = 1;}", "", "error", "'best' is shared"),
        ("{code: a, python: x += 1}", "", "error", "'x' is shared"),
        ("{code: a, c: fill(&k);, changes: k}", "", "error", "'k' is shared"),
        ("resize: later[i]", "", "error", "replaces it under them"),
        ("set: three[0] = i", "", "error", "Every turn writes this part of 'three'"),
        ("{for: j in range(3), do: [{set: 'three[j] += i'}]}", "", "error", "Every turn writes"),
        ("{if: i == 0, then: [{set: 'three[0] = 1'}]}", "", "warning", "Several turns may write"),
        ("set: u[i, 0] = u[i - 1, 0]", "", "warning", "that another turn writes"),
        ("set: three[four[i]] += 1", "", "warning", "may pick the same element"),
        ("set: k = i", "reduction: sum(k)", "error", "does not fit the reduction sum(k)"),
        ("set: k = i - k", "reduction: sum(k)", "error", "does not fit"),
        ("set: k += k", "reduction: sum(k)", "error", "only one thread's share"),
        ("print: '{k}'", "reduction: prod(k)", "error", "only one thread's share"),
        ("print: a", "reduction: k", "error", "Write sum(k)"),
        ("print: a", "reduction: summ(k)", "error", "'sum'"),
        ("print: a", "reduction: and(x)", "error", "whole numbers"),
        ("print: a", "reduction: sum(three)", "error", "holds one number"),
        ("print: a", "private: n", "error", "cannot be changed"),
        ("print: a", "private: k\nreduction: max(k)", "error", "listed twice"),
        ("print: a", "schedule: dinamic", "error", "'dynamic'"),
        ("print: a", "schedule: n", "error", "not a schedule"),
        ("print: a", "chunk: 0", "error", "at least one turn"),
        ("print: a", "chunk: i", "error", "'i' is not known"),
    ],
)
def test_what_threads_cannot_do_is_told_with_its_cure(step, keys, severity, words):
    (finding,) = analyse(sketch(loop(step, keys=keys)).drawing).findings
    assert finding.severity == severity and words in str(finding) and finding.where.step


@pytest.mark.parametrize(
    "step",
    [
        "{code: a, c: 'int k = i; k++; u[i][0] = k * x;'}",
        "{for: j in range(4), do: [{set: 'u[i, j] = u[i, 0] + x'}, break]}",
        "{for: 'j in range(i, i + 1)', do: [{set: 'u[j, 0] = 1'}]}",
        "set: three[four[i]] = 1",
    ],
)
def test_sound_loops_draw_no_complaint(step):
    assert analyse(sketch(loop(step)).drawing).findings == ()


def test_the_checker_follows_reductions_and_keeps_the_outer_value_of_a_private_variable():
    steps = "- set: x = 3\n" + loop("set: x += i", "set: k += int(x)", keys="private: x\nreduction: sum(k)")
    for total, verdict in ((28, "safe"), (29, "invalid")):
        program = analyse(sketch(f"{steps}- require: k == {total} and x == 3").drawing).checked()
        assert check(program, plan_launch(program, 2, {})).verdict == verdict


def test_the_step_is_typed_completed_and_renamed():
    step = parse_line("parallel for i in range(n) with sum(k), max(x) schedule dynamic chunk n // 8")
    assert line_of(step) == "parallel i in range(n) reduction sum(k), max(x) schedule dynamic chunk n // 8"
    with pytest.raises(BadLine, match="counts through a range"):
        parse_line("parallel i")
    drawn = sketch(loop("set: k += i", keys="reduction: prod(k), and(k)\nprivate: x\nschedule: static")).drawing
    place = Place(process="node", step=drawn.processes[1].steps[0].id)

    def offered(key, before):
        return [offer.text for offer in completions(drawn, Place(step=place.step, key=key), before)]

    assert offered("schedule", "") == ["static", "dynamic", "how"]
    assert (offered("reduction", "sum(k), m"), offered("reduction", "sum(")) == (["min", "max"], ["k", "x"])
    assert [offer.text for offer in line_completions(drawn, Slot("node", 0), "parallel i in range(n) s")] == [
        "schedule"
    ]
    assert undeclared(drawn, place) == []
    renamed = rename(
        rename(drawn, Named("variable", "k", "node"), "total"), Named("loop variable", "i", place.step), "j"
    )
    step = renamed.processes[1].steps[0]
    assert (step.fields["reduction"], step.blocks["do"][0].subject) == ("prod(total), and(total)", "total += j")


def on_threads(text, threads, ranks=1):
    program = analyse(parse_drawing(text).drawing).checked()
    launch, network = plan_launch(program, ranks, {}), ModelNetwork(MACHINE)
    trace = simulate(program, launch, network, Assumptions(), Timings(), Progress(), threads).trace
    check_trace(trace)
    return trace


def triangle(keys):
    """Turn i takes i + 1 tenths of a second."""
    return drawing(loop("{code: work, c: ;, cost: 0.1 * (i + 1)}", keys=keys).replace("(n)", "(8)") + "- barrier")


@pytest.mark.parametrize(
    ("keys", "threads", "seconds"),
    [
        ("", 1, 3.6),
        ("", 2, 2.6),
        ("chunk: 1", 2, 2.0),
        ("chunk: 3", 2, 2.1),
        ("schedule: dynamic", 3, 1.5),
        ("", 9, 0.8),
    ],
)
def test_a_simulated_loop_takes_as_long_as_its_busiest_thread(keys, threads, seconds):
    trace = on_threads(triangle(keys), threads)
    assert trace.duration / 1e9 == pytest.approx(seconds, abs=1e-4) and len(trace.threads) == threads
    assert profile(Index(trace), "step", 0, trace.duration).states[:, 0].sum() / 1e9 == pytest.approx(3.6, abs=1e-4)


def test_the_figures_and_findings_of_an_uneven_loop_after_serial_work():
    text = triangle("").replace("      - parallel", "      - {code: prepare, c: ;, cost: 1.4}\n      - parallel")
    trace = on_threads(text, 2, ranks=2)
    summary = summarise(trace)
    assert summary["threads"] == pytest.approx(
        {"count": 4, "utilisation": 5 / 8, "balance": 3.6 / 5.2, "serial": 1.4 / 8}, abs=1e-4
    )
    assert min(summary["efficiency"].values()) > 0.9999, "waiting for one's threads is no time in MPI"
    diagnosis = diagnose(Index(trace))
    found = {each.finding.kind: each.finding for each in diagnosis.findings}
    assert {kind: (each.where.label, round(each.seconds, 3)) for kind, each in found.items()} == {
        "thread_imbalance": ("parallel i in range(8)", 1.6),
        "serial_part": ("prepare", 1.4),
    }
    assert "schedule: dynamic" in found["thread_imbalance"].advice
    assert diagnosis.path[0] == ('step "parallel i in range(8)"', pytest.approx(2.6))


def test_the_example_is_even_on_many_threads():
    trace = on_threads(example("queens"), 4, ranks=3)
    assert np.bincount(trace.threads.rank).tolist() == [4, 4, 4] and summarise(trace)["threads"]["balance"] > 0.85

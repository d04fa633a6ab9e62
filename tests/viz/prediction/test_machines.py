import json
import random
from pathlib import Path

import pytest

from groundwork.errors import UserError
from tests.viz.prediction.programs import EAGER, LINK, one_way, ping_pong
from viz.analysis.index import Index
from viz.analysis.machines.costs import message_costs
from viz.analysis.machines.files import find_machine, load_machine, save_machine, typical_machines
from viz.analysis.machines.fitting import doubts_about, fit_machine
from viz.analysis.prediction.replaying import predict
from viz.analysis.prediction.what_if import WhatIf
from viz.report.plot import Page, plot_view
from viz.views.fits import FitsView

SAMPLE = Path(__file__).with_name("machine-format-1.json")


def printed(disturbed, links=("within",)):
    """What the benchmarks would print on the textbook's machine, if this share of their batches lost the core."""
    chance, lines = random.Random(1), ["Welcome to the cluster", "rank flop 0 5.000000e-10"]

    def say(link, what, size, seconds):
        for _ in range(15):
            lines.append(f"{link} {what} {size} {seconds + 0.05 * chance.random() * (chance.random() < disturbed):.6e}")

    for link in links:
        for what, size in (("eager", EAGER), ("ranks", 2), ("traced", 1), ("untraced", 1)):
            say(link, what, size, 0)
        for size in (1, 2, 4, 256, EAGER, EAGER + 1, 1 << 14, 1 << 20):
            costs = message_costs(LINK, size)._asdict()
            for what in ("one_way", "send", "exchange", "receive", "stream"):
                say(link, what, size, costs.get(what, costs["gap"]))
            say(link, "superstep", size - 1, LINK.bsp.superstep(0, size - 1, 2))
    return "\n".join(lines)


@pytest.mark.parametrize("disturbed", [0, 0.5])
def test_the_fit_finds_the_parameters(disturbed):
    machine = fit_machine(printed(disturbed), "textbook", "")
    link = machine.within
    found, true = ((each.L, each.o, each.g, each.G, each.bsp.g, each.bsp.l) for each in (link, LINK))
    assert found == pytest.approx(true, rel=0.005)
    assert (link.eager_limit, machine.r, machine.between) == (EAGER, 2e9, None)
    assert link.errors["one_way"] < 0.005
    assert bool(doubts_about(machine)) == bool(disturbed)


def test_a_replay_follows_the_points_and_their_what_ifs():
    machine = fit_machine(printed(0), "textbook", "")
    machine = machine.model_copy(update={"within": machine.within.model_copy(update={"L": 1.0})})
    index = Index(ping_pong(101, 1))
    assert predict(index, machine).duration == 2 * one_way(101)
    assert predict(index, machine, WhatIf(latency=3, bandwidth=2)).duration == 2 * (3 * one_way(1) + 150)


def test_output_that_was_cut_short_is_refused():
    with pytest.raises(UserError, match="did not print all"):
        fit_machine(printed(0)[:3000], "textbook", "")


@pytest.mark.parametrize("links", [("within", "between"), ("between",)])
def test_a_model_is_kept_and_drawn(tmp_path, links):
    machine = fit_machine(printed(0, links), "textbook", "")
    assert machine.ranks_per_node == len(links)
    save_machine(machine, tmp_path / "m.json")
    assert find_machine(tmp_path / "m.json") == machine
    for size in (None, (400, 250)):
        plot_view(FitsView(machine), tmp_path / "fits.svg", Page(size=size))
        assert "L = 5 µs" in (tmp_path / "fits.svg").read_text("utf-8")


def test_the_typical_machines_say_that_they_are_illustrative():
    assert [find_machine(name).label.endswith("(illustrative)") for name in typical_machines()] == [True] * 3
    with pytest.raises(UserError, match="Did you mean 'infiniband'"):
        find_machine("infinband")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_stays_readable(tmp_path, encoding):
    (tmp_path / "é m").write_text(SAMPLE.read_text("utf-8"), encoding, newline="\r\n")
    machine = load_machine(tmp_path / "é m")
    assert (machine.between.L, machine.within.bsp.ranks, machine.within.curves.send.bytes) == (4e-5, 4, [1, 4096])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"L": -1}, "'between.L' is wrong"),
        ({"G": "1 ns"}, "'between.G' is wrong"),
        ({"o": float("nan")}, "'between.o' is wrong"),
        ({"latency": 1}, "no key 'between.latency'"),
        ({"bsp": {"g": 0}}, "lacks 'between.bsp.l'"),
        ({"bsp": {"g": 0, "l": 0, "points": {"bytes": [2, 1], "seconds": [1, 1]}}}, "'bytes' must rise"),
    ],
)
def test_nonsense_in_a_file_is_named(tmp_path, change, words):
    document = json.loads(SAMPLE.read_text("utf-8"))
    document["between"] |= change
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(UserError, match=words):
        load_machine(tmp_path / "m.json")

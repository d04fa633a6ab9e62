"""The search's logic, on a made-up program whose true figures are known."""

import pytest

from groundwork.errors import UserError
from tracer.assemble.sites import Site
from tracer.probes.functions import Function, Functions
from tracer.probes.reports import Reading, Report, Spot, Why
from viz.analysis.search.branch import when_in
from viz.analysis.search.outcome import describe_search, load_search, save_search, walk
from viz.analysis.search.searching import Search

CALLS = {"main": "setup solve", "setup": "hot", "solve": "step halo", "step": "hot cool", "hot": "", "cool": "tiny"}
NAMES = ["main", "setup", "solve", "step", "halo", "hot", "cool", "tiny", "virtual"]
IDS = {name: 100 * (at + 1) for at, name in enumerate(NAMES)}
WAITS = {"main solve halo": (Why.WAITING, 0.9), "main solve step hot": (Why.COMPUTING, 0.1)}


def computing(**paths):
    return {path.replace("_", " "): (Why.COMPUTING, share) for path, share in paths.items()}


class MadeUpJob:
    """`stacks` gives, for a rank and a time, what each path of calls does for which share of it. `solve` never ends."""

    def __init__(self, stacks, size=4, samples=True, calls=CALLS, can_probe=True, inlined=()):
        self.stacks, self.samples, self.size, self.history = stacks, samples, size, []
        functions = Functions(
            {n: Function(n, name, can_probe, 100, "a.c", n) for name, n in IDS.items()},
            {IDS[name]: frozenset(IDS[each] for each in callees.split()) for name, callees in calls.items()},
        )

        def locate(addresses):
            return {a: [Site("a.c", a, name) for name in [*inlined, functions.holding(a).name]] for a in addresses}

        self.search = Search(functions, size, locate)

    def run(self, seconds=120):
        for tick in range(1, int(4 * seconds)):
            if self.search.is_done:
                break
            self.history.append(wishes := self.search.wishes())
            ranks = set().union(*(wish.ranks for wish in wishes))
            self.search.take([self.report(rank, tick / 4, wishes) for rank in ranks])
            self.search.outcome()
        self.search.finish()
        return self.search.outcome()

    def report(self, rank, time, wishes):
        stacks = [(path.split(), why, share) for path, (why, share) in self.stacks(rank, time).items()]

        def amounts(name):
            return tuple(sum(25 * s for path, w, s in stacks if w == why and name in path) for why in Why)

        report = Report(rank, time, 0.25, 0.001, amounts("main"))
        if self.samples:
            report.spots = {Spot(why, IDS[path[-1]] + 7): round(25 * share) for path, why, share in stacks}
        for name in (NAMES[each.function // 100 - 1] for each in wishes if each.kind == "time" and rank in each.ranks):
            callers = [IDS[path[path.index(name) - 1]] + 1 for path, _, _ in stacks if name in path]
            if name == "tiny" and callers:
                report.dropped[IDS[name]] = "costly"
            elif name == "solve" or not callers:
                report.readings[IDS[name]] = Reading(0, 0.0)
            else:
                report.readings[IDS[name]] = Reading(10, sum(amounts(name)) / 100, callers[0], amounts(name))
        return report


def planted(rank, _):
    return computing(main_solve_step_hot=0.88, main_solve_step_cool=0.12) if rank == 2 else WAITS


@pytest.mark.parametrize("samples", [True, False])
@pytest.mark.parametrize("calls", [CALLS, {}], ids=["calls known", "calls unknown"])
def test_it_descends_past_a_call_that_was_running_already(samples, calls):
    outcome = MadeUpJob(planted, samples=samples, calls=calls).run()
    cause, effect = outcome.conclusions
    assert (cause.why, cause.ranks, cause.path) == ("computing", [2], ["main", "solve", "step", "hot"])
    assert cause.share == pytest.approx(0.88) and cause.place.line == IDS["hot"] + 7 * samples
    assert cause.when == "throughout" and "Meanwhile ranks 0-1, 3 wait." in cause.message
    assert (effect.why, effect.ranks, effect.function) == ("waiting", [0, 1, 3], "halo")
    assert outcome.finished and outcome.cost == pytest.approx(0.004)


def test_probes_go_only_where_there_is_a_question_and_come_off_with_its_answer():
    job = MadeUpJob(planted, size=1000)
    job.run()
    probes = [[wish for wish in wishes if wish.kind == "time"] for wishes in job.history]
    assert max(len(wish.ranks) for wishes in probes for wish in wishes) == 4
    assert sum(IDS["step"] in [wish.function for wish in wishes if 2 in wish.ranks] for wishes in probes) == 4
    assert IDS["tiny"] not in {wish.function for wishes in probes for wish in wishes} and not job.search.wishes()


def test_a_function_that_is_too_costly_to_time_is_judged_by_samples():
    outcome = MadeUpJob(lambda *_: computing(main_solve_step_cool_tiny=0.8, main_solve_step_hot=0.2)).run()
    assert outcome.conclusions[0].path[-2:] == ["cool", "tiny"] and outcome.conclusions[0].share == pytest.approx(0.8)
    assert "too often" in next(each.note for _, each in walk(outcome.hypotheses) if each.label == "tiny")
    assert outcome.conclusions[0].message.startswith("All ranks spend 80% of their time computing in tiny")


def test_a_function_that_is_called_through_a_pointer_hangs_under_its_caller():
    outcome = MadeUpJob(lambda *_: computing(main_solve_step_virtual=1.0)).run()
    assert outcome.conclusions[0].path == ["main", "solve", "step", "virtual"]


def test_without_probes_or_with_inlining_the_samples_name_it():
    found = MadeUpJob(planted, can_probe=False, inlined=["kernel", "sweep"]).run().conclusions[0]
    assert found.path[-3:] == ["hot", "sweep", "kernel"] and found.place.line == IDS["hot"] + 7


def test_it_starts_again_when_the_program_moves_on():
    def phases(_, time):
        return computing(main_setup=1.0) if time < 3.6 else {"main solve halo": (Why.IO, 1.0)}

    now, before = MadeUpJob(phases).run().conclusions
    assert (now.why, now.function, before.function, before.when) == ("io", "halo", "setup", "until")


def test_a_job_that_ends_early_gets_the_answer_that_there_is(tmp_path):
    outcome = MadeUpJob(planted).run(seconds=1.5)
    assert not outcome.finished and outcome.conclusions[0].function == "hot"
    assert all(each.verdict != "testing" for _, each in walk(outcome.hypotheses))
    save_search(outcome, tmp_path / "search.json")
    assert describe_search(load_search(tmp_path / "search.json")) == describe_search(outcome)
    (tmp_path / "search.json").write_text('{"format": 1, "budget": "much"}')
    with pytest.raises(UserError, match="damaged at 'budget'"):
        load_search(tmp_path / "search.json")
    assert not MadeUpJob(planted).run(seconds=0).conclusions


@pytest.mark.parametrize(
    ("shares", "when"),
    [("9" * 16, "throughout"), ("0" * 8 + "9" * 8, "since"), ("9" * 8 + "0" * 8, "until"), ("9000" * 4, "bursts")],
)
def test_when(shares, when):
    assert when_in([(at / 4, int(share) / 10) for at, share in enumerate(shares)], 1)[0] == when

"""Putting probes on the functions of a running job."""

import json
import math
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundwork.errors import UserError
from groundwork.progress import Cancelled
from groundwork.words import format_seconds
from rankloom.cli.jobs import JobArgument
from rankloom.cli.options import JsonOption
from rankloom.cli.streams import say, show, tell_notes

if TYPE_CHECKING:
    from ide.workflows.probing.listening import Listener
    from tracer.probes.functions import Function, Functions
    from tracer.probes.orders import Wish
    from viz.analysis.probes import Courses, Figures

BudgetOption = Annotated[
    str, typer.Option("--budget", metavar="PERCENT", help="The most that probing may cost, of the job's time.")
]
_MOST_ROWS = 8  # ranks of one function, each second
_ROW = "{:>9}  {:>5}  {:>12}  {:>6}  {:>9}  {}"


def probe(
    job: JobArgument,
    timed: Annotated[
        list[str] | None, typer.Option("--time", metavar="FUNCTION", help="Time this function, and count its calls.")
    ] = None,
    counted: Annotated[
        list[str] | None, typer.Option("--count", metavar="FUNCTION", help="Only count its calls, which costs less.")
    ] = None,
    ranks: Annotated[str, typer.Option("--ranks", metavar="LIST", help="As in 0,2-3.")] = "all",
    seconds: Annotated[
        float | None, typer.Option("--for", metavar="S", help="By default until Ctrl+C, or the job's end.")
    ] = None,
    budget: BudgetOption = "5%",
    as_json: JsonOption = False,
) -> None:
    """List the functions of a running job, or put probes on them. The probes come off when this command ends."""
    from ide.workflows.jobs.open_jobs import find_job
    from ide.workflows.probing.listening import listening
    from rankloom.cli.terminal import Terminal
    from remote.probing import JobEnded
    from tracer.probes.orders import MOST_PROBES, Wish, read_budget, read_ranks

    if seconds is not None and not 0 < seconds < math.inf:
        raise UserError(f"{seconds:g} is not a time to probe for.", "Give a number of seconds above 0.")
    found, terminal, share = find_job(job), Terminal(owns_job=False), read_budget(budget)
    chosen = read_ranks(ranks, found.record.ranks)

    def work() -> None:
        with listening(found, terminal, terminal.progress, share) as listener:
            try:
                functions = listener.list_functions()
            except JobEnded:
                advice = f"'rankloom jobs collect {found.record.handle}' brings back its run."
                raise UserError(f"Job {found.record.handle} has ended.", advice) from None
            if listener.method == "none" and (timed or counted):
                raise UserError(listener.caveat)
            tell_notes(filter(None, [listener.caveat]))
            if not (timed or counted):
                return _list(functions, listener.method, as_json)
            kinds = {
                each.id: Wish("count", chosen, each.id) for word in counted or () for each in functions.named(word)
            }
            kinds |= {each.id: Wish("time", chosen, each.id) for word in timed or () for each in functions.named(word)}
            if len(kinds) > MOST_PROBES:
                raise UserError(f"These are {len(kinds)} functions.", f"Choose at most {MOST_PROBES}.")
            return _watch(listener, functions, list(kinds.values()), seconds or math.inf, as_json)

    terminal.attend(work)


def _about(function: "Function") -> dict[str, Any]:
    return {"name": function.name, "file": function.file or None, "line": function.line or None}


def _list(functions: "Functions", method: str, as_json: bool) -> None:
    listed = sorted(functions.by_id.values(), key=lambda each: (each.file.startswith("/"), each.file, each.line))
    if as_json:
        rows = [_about(each) | {"can_probe": each.can_probe} for each in listed]
        return show(json.dumps({"method": method, "functions": rows}, indent=2))
    width = min(40, max((len(each.place) for each in listed), default=0))
    for each in listed:
        show(f"{each.place:{width}}  {each.name}{'  (cannot be probed)' * (not each.can_probe and method != 'none')}")
    return None


def _watch(listener: "Listener", functions: "Functions", wishes: list["Wish"], seconds: float, as_json: bool) -> None:
    from ide.workflows.probing.listening import DROPPED
    from remote.probing import JobEnded
    from viz.analysis.probes import Courses, figures_of

    courses, told, shown = Courses(), set[int](), dict[tuple[int, int], float]()
    began, printed = math.inf, time.monotonic()
    if not as_json:
        show(_ROW.format("TIME", "RANK", "CALLS/S", "SHARE", "A CALL", "FUNCTION"))
    try:
        while time.monotonic() - began < seconds and any(wish.function not in told for wish in wishes):
            courses.take(listener.exchange(wishes))
            for wish in wishes:
                if (reason := courses.dropped.get(wish.function)) and wish.function not in told:
                    tell_notes([f"{functions.by_id[wish.function].name} {DROPPED[reason]}."])
                    told |= {wish.function}
            if any(wish.function in courses.by_function for wish in wishes):
                began = min(began, time.monotonic())
            if not as_json and time.monotonic() - printed >= 1:
                printed = time.monotonic()
                for wish in wishes:
                    own, rows = courses.by_function.get(wish.function, {}), {}
                    for rank in wish.ranks & own.keys():
                        rows[rank] = figures_of(own[rank].since(shown.get((wish.function, rank), 0)))
                        shown[wish.function, rank] = own[rank].points[-1].time
                    now = max((shown[wish.function, rank] for rank in rows), default=0)
                    _show_rows(f"{now:.1f} s", functions.by_id[wish.function], rows.items())
    except JobEnded:
        say("The job has ended.")
    except Cancelled:
        pass
    _sum_up(courses, functions, wishes, listener, as_json)


def _show_rows(when: str, function: "Function", rows: Iterable[tuple[int, "Figures | None"]]) -> None:
    from viz.analysis.search.outcome import format_rate

    known = [(rank, figures) for rank, figures in rows if figures]
    busiest = sorted(known, key=lambda row: (row[1].share or 0, row[1].calls), reverse=True)[:_MOST_ROWS]
    for rank, (_, rate, share, each) in sorted(busiest):
        figures = format_rate(rate), "" if share is None else f"{share:.1%}", format_seconds(each) if each else ""
        show(_ROW.format(when, rank, *figures, function.short_name))


def _sum_up(
    courses: "Courses", functions: "Functions", wishes: list["Wish"], listener: "Listener", as_json: bool
) -> None:
    from viz.analysis.probes import figures_of

    probes = []
    for wish in wishes:
        own, function = courses.by_function.get(wish.function, {}), functions.by_id[wish.function]
        sums = {rank: figures_of(own[rank].sums.values()) for rank in sorted(wish.ranks & own.keys())}
        ranks = [{"rank": rank, **figures._asdict()} for rank, figures in sums.items() if figures]
        probes.append(
            _about(function) | {"kind": wish.kind, "dropped": courses.dropped.get(function.id), "ranks": ranks}
        )
        if not as_json:
            _show_rows("in all", function, sums.items())
    if as_json:
        figures = {"method": listener.method, "budget": listener.budget, "cost": courses.cost}
        show(json.dumps(figures | {"probes": probes}, indent=2))
    elif courses.cost is not None:
        say(f"Probing cost {courses.cost:.2%} of the job's time, against a budget of {100 * listener.budget:g}%.")

"""What a program does before its processes begin: test its requirements and deal the ranks.

`plan_launch` does the same before a run. A program that is handed in, and built with make, has only this.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from codegen.expressions import build
from codegen.expressions.tree import WORLD, Expr, Member, Team
from codegen.expressions.types import MAX_RANKS
from codegen.meaning.launch import needs_counts
from codegen.meaning.program import Condition
from codegen.meaning.scopes import count_of
from codegen.targets.context import Context
from groundwork.findings import Place

SEND_BUFFER_BYTES = 256 << 20  # for buffered sends; only the pages that they use take memory


@dataclass(frozen=True)
class Deal:
    process: Team
    what: str  # "count" or "first"
    value: Expr


def start_up(context: Context) -> Iterator[Condition | Deal]:
    requires = [
        Condition(condition.place, f"This program requires {condition.text}.", condition.holds)
        for condition in context.program.requires
    ]
    yield from (condition for condition in requires if not needs_counts(condition))
    if context.needs_ranks or any(map(needs_counts, requires)):
        yield from _dealing(context)
    yield from filter(needs_counts, requires)


def _dealing(context: Context) -> Iterator[Condition | Deal]:
    routines, place, size = context.program.routines, Place(key="processes"), count_of(WORLD)
    counts = {routine.team: Member(routine.team, "count", (0, MAX_RANKS)) for routine in routines}
    for routine in routines:
        if routine.count:
            if routine.count.bounds[0] < 0 or routine.count.bounds[1] > MAX_RANKS:
                fits = build.operate("<=", build.ZERO, routine.count), build.operate("<=", routine.count, size)
                problem = f"The count of {routine.team.name} does not fit the number of ranks."
                yield Condition(place, problem, build.operate("and", *fits))
            yield Deal(routine.team, "count", routine.count)
    given: list[Expr] = [build.ZERO, *(counts[routine.team] for routine in routines if routine.count)]
    fixed = reduce(build.plus, given)
    if rest := next((routine.team for routine in routines if not routine.count), None):
        if not context.is_one_process:
            yield Condition(place, f"No rank is left for {rest.name}.", build.operate(">", size, fixed))
        yield Deal(rest, "count", build.minus(size, fixed))
    else:
        problem = "The counts of the processes do not add up to the number of ranks."
        yield Condition(place, problem, build.operate("==", size, fixed))
    first: Expr = build.ZERO
    for team, count in counts.items():
        if first != build.ZERO:
            yield Deal(team, "first", first)
        first = build.plus(first, count)

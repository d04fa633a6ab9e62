"""How large a simulation may be."""

from codegen.checker.expressions import Expressions
from codegen.checker.slots import Layout, Slots
from codegen.meaning.program import (
    Block,
    Break,
    Collective,
    For,
    If,
    Marked,
    ParallelFor,
    PointToPoint,
    While,
    statements_in,
)
from codegen.simulator.inputs import Assumptions
from groundwork.errors import UserError

MOST_RANKS = 65_536
MOST_THREADS = 1_024  # of a rank
MOST_EVENTS = 10_000_000  # steps and calls, of all ranks
MOST_INSTRUCTIONS = 60_000_000
MOST_UNRECEIVED = 1_000_000
SMALLER = "Use fewer ranks or smaller parameters, or fewer turns of a loop with --assume."


def too_large(what: str) -> UserError:
    return UserError(f"This simulation is too large: {what}.", SMALLER, kind="too_large")


def refuse_ranks(ranks: int) -> None:
    if ranks > MOST_RANKS:
        raise UserError(f"At most {MOST_RANKS:,} ranks can be simulated, not {ranks:,}.", "Use fewer.")


def refuse_threads(threads: int) -> None:
    if not 1 <= threads <= MOST_THREADS:
        raise UserError(f"A rank cannot be simulated with {threads:,} threads.", f"Use 1 to {MOST_THREADS:,}.")


def refuse_if_surely_too_long(layout: Layout, assumptions: Assumptions) -> None:
    events = 0
    for routine in layout.program.routines:
        counter = _LeastEvents(Expressions(Slots(layout, routine)), assumptions)
        events += len(layout.ranks[routine.team]) * counter.of(routine.body, "")
    if events > MOST_EVENTS:
        raise too_large(f"it has {events:,} events or more, and {MOST_EVENTS:,} is the limit")


class _LeastEvents:
    def __init__(self, expressions: Expressions, assumptions: Assumptions) -> None:
        self._constant, self._assumptions = expressions.constant, assumptions

    def of(self, block: Block, step: str) -> int:
        events = 0
        for statement in block:
            if isinstance(statement, Marked):
                events += 1 + self.of(statement.body, statement.place.step or "")
            elif isinstance(statement, If):
                events += min(self.of(statement.then, step), self.of(statement.otherwise, step))
            elif isinstance(statement, ParallelFor):
                continue  # the steps within it are no events
            elif isinstance(statement, For | While):
                events += self._turns(statement, step) * self.of(statement.body, step)
            else:
                events += isinstance(statement, PointToPoint | Collective)
        return events

    def _turns(self, loop: For | While, step: str) -> int:
        if any(isinstance(each, Break) for each in statements_in(loop.body)):
            return 0
        if isinstance(loop, While):
            return int(self._assumptions.given.get(step, self._assumptions.observed.get((step, "turns"), 0)))
        start, stop, apart = map(self._constant, (loop.start, loop.stop, loop.step))
        if isinstance(start, int) and isinstance(stop, int) and isinstance(apart, int) and apart:
            return max(0, -((start - stop) // apart))
        return 0

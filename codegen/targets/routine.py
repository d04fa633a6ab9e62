"""The part of writing a process's function that is the same in every language."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from codegen.expressions import build
from codegen.expressions.formats import formatted
from codegen.expressions.types import Scalar, within
from codegen.meaning.program import Assign, Break, For, If, Marked, ParallelFor, Require, Routine, Statement, While
from codegen.targets.context import Context
from codegen.targets.lines import Lines, comment_text
from groundwork.findings import Place


class RoutineWriter(ABC):
    COMMENT: ClassVar[str]
    MARK: ClassVar[str]

    def __init__(self, context: Context, routine: Routine) -> None:
        self.context, self.routine = context, routine
        self.namer = context.namer
        self.lines = Lines(depth=1)
        self.in_parallel_loop = False

    @abstractmethod
    def statement(self, statement: Statement) -> None: ...

    def block(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            if isinstance(statement, Marked):
                with self.lines.at(statement.place):
                    self.announce(statement.place, statement.number, _speaks_for_itself(statement))
                    self.block(statement.body)
                continue
            if self.context.strict and isinstance(statement, Assign) and (test := _fit_test(statement)):
                self.statement(test)
            if isinstance(statement, ParallelFor):
                self.in_parallel_loop = True
                self.parallel(statement)
                self.in_parallel_loop = False
            else:
                self.statement(statement)

    def parallel(self, loop: ParallelFor) -> None:
        self.block(loop.in_order)

    def announce(self, place: Place, number: int, speaks_for_itself: bool = False) -> None:
        if not speaks_for_itself:
            self.lines.add(f"{self.COMMENT} {comment_text(place.label or '')}")
        if not self.context.plain and not self.in_parallel_loop:
            self.lines.add(self.MARK.format(number))


def _fit_test(store: Assign) -> Require | None:
    element, value = store.target.element, store.value
    if (
        element not in (Scalar.INT, Scalar.CHAR)
        or not isinstance(element, Scalar)
        or within(value.bounds, element.bounds)
    ):
        return None
    low, high = element.bounds
    # The least int is how `none` is written, so the test goes one further.
    fits = build.operate(
        "and", build.operate(">", value, build.number(low - 1)), build.operate("<=", value, build.number(high))
    )
    return Require(fits, (formatted(value), f" does not fit the {element} {store.target.symbol.name}"))


def _speaks_for_itself(step: Marked) -> bool:
    """Whether the step's label would only repeat its code."""
    (first, *more), label = step.body or (None,), step.place.label or ""
    if isinstance(first, Assign):
        return not more and not first.target.shape
    return isinstance(first, For | While | If | Break) and label.startswith(("for", "while", "loop", "if", "break"))

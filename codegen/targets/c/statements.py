"""The steps of a process in C, but for those that communicate."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import groupby, product

from codegen.expressions import build
from codegen.expressions.formats import Formatted, Text
from codegen.expressions.memory import element_count, is_contiguous
from codegen.expressions.tree import Data, Expr, Literal, Operation, Symbol, parts, symbols_in
from codegen.expressions.types import INT_BOUNDS, Scalar, within
from codegen.meaning.program import (
    Assign,
    Break,
    Code,
    Copy,
    For,
    If,
    ParallelFor,
    Print,
    Require,
    Resize,
    Routine,
    Select,
    Statement,
    Swap,
    While,
)
from codegen.targets.c.code_steps import write_code_step
from codegen.targets.c.communication import CCommunication
from codegen.targets.c.expressions import CExpressions
from codegen.targets.c.parallel import ParallelLoop
from codegen.targets.c.printing import printf_arguments
from codegen.targets.c.spelling import type_name
from codegen.targets.context import Context
from codegen.targets.routine import RoutineWriter


class CStatements(RoutineWriter):
    COMMENT = "//"
    MARK = "rankloom_step({});"

    def __init__(self, context: Context, routine: Routine) -> None:
        super().__init__(context, routine)
        self.expressions = CExpressions(context, routine.team)
        self.communication = CCommunication(context, routine, self.expressions, self.lines)
        self.private: set[Symbol] = set()  # of some parallel loop
        self._hiding: list[tuple[range, list[str]]] = []

    def statement(self, statement: Statement) -> None:
        lines, expressions = self.lines, self.expressions
        match statement:
            case Code():
                write_code_step(self.context, self.routine.team, statement, lines)
            case Assign(target, value):
                text = expressions.written(value, narrow=target.element in (Scalar.INT, Scalar.CHAR)).text
                with self._each_element(target.shape) as indices:
                    lines.add(f"{expressions.element(build.subscripted(target, indices))} = {text};")
            case Copy(target, source):
                self._copy(target, source)
            case Swap(first, second):
                lines.add(*expressions.arrays.swap(first, second))
            case Resize(array, shape):
                fit = [within(size.bounds, INT_BOUNDS) for size in shape]
                lines.add(*expressions.arrays.resize(array, [expressions.text(size) for size in shape], fit))
            case Print(text):
                self._print(text)
            case Require(condition, message):
                lines.add(f"if ({expressions.negation(condition)})")
                with lines.indented():
                    lines.call("$fail", printf_arguments(expressions, message), ";")
            case For():
                self._branches([(self._loop_head(statement), statement.body)])
            case While(condition, body):
                self._branches([(f"while ({expressions.text(condition)})", body)])
            case If(condition, then, otherwise):
                self._branches(
                    [(f"if ({expressions.text(condition)})", then), *[("else", otherwise)] * bool(otherwise)]
                )
            case Break():
                lines.add("break;")
            case Select():
                self._select(statement)
            case _:
                self.communication.write(statement)

    def parallel(self, loop: ParallelFor) -> None:
        written = ParallelLoop(self.context, self.expressions, self.lines, loop)
        written.write(self.block)
        self._hiding += written.hiding
        self.private.update(loop.private)

    @property
    def unhidden_text(self) -> str:
        """Its lines, without the names that mean something else there than in the function."""
        texts = [row.text for row in self.lines.rows]
        for rows, names in self._hiding:
            for row, name in product(rows, names):
                texts[row] = re.sub(rf"\b{name}\b", "0", texts[row])
        return "\n".join(texts)

    def _branches(self, branches: Sequence[tuple[str, Sequence[Statement]]]) -> None:
        for index, (head, body) in enumerate(branches):
            self.lines.add(f"{'} ' * bool(index)}{head} {{")
            with self.lines.indented():
                self.block(body)
        self.lines.add("}")

    def _select(self, select: Select) -> None:
        lines, status = self.lines, self.communication.status
        self.communication.probe_any_channel(select)
        for index, case in enumerate(select.cases):
            with lines.at(case.place):
                lines.add(
                    f"{'} else ' * bool(index)}if ({status}.MPI_TAG == {self.context.tag(case.receive.channel)}) {{"
                )
                with lines.indented():
                    self.announce(case.place, case.number)
                    self.communication.receive(case.receive, probed=True)
                    self.block(case.body)
        lines.add(f"}} else if ({status}.MPI_SOURCE != MPI_PROC_NULL) {{" if select.source else "} else {")
        with lines.indented():
            lines.add(f'$fail("this select has no receive for a message with tag %d", {status}.MPI_TAG);')
        lines.add("}")

    def _loop_head(self, loop: For) -> str:
        name, text = self.namer.of(loop.variable), self.expressions.text
        declared = [f"{name} = {text(loop.start)}"]
        limits = []
        for what, limit in (("stop", loop.stop), ("step", loop.step)):
            if _may_change(limit):  # a range is computed once
                kept = Symbol(self.namer.beside(loop.variable, what), "constant", loop.variable.element)
                declared.append(f"{kept.name} = {text(limit)}")
                limit = build.read(kept)
            limits.append(limit)
        counter, (stop, step) = build.read(loop.variable), limits
        upward, downward = build.operate("<", counter, stop), build.operate(">", counter, stop)
        either = build.operate("if", build.operate(">", step, build.ZERO), upward, downward)
        test = upward if loop.step.bounds[0] > 0 else downward if loop.step.bounds[1] < 0 else either
        advance = {"1": "++", "-1": "--"}.get(text(step), f" += {text(step)}")
        return f"for ({type_name(loop.variable.element)} {', '.join(declared)}; {text(test)}; {name}{advance})"

    @contextmanager
    def _each_element(self, shape: Sequence[Expr]) -> Iterator[list[Expr]]:
        """Loops around the one statement that is written within."""
        counters = [Symbol(name, "temporary", Scalar.INT) for name, _ in zip("ijklmn", shape, strict=False)]
        with ExitStack() as nesting:
            for counter, extent in zip(counters, shape, strict=True):
                name = self.namer.of(counter)
                limit = self.expressions.written(extent, narrow=True).within(11)
                self.lines.add(f"for (int {name} = 0; {name} < {limit}; {name}++)")
                nesting.enter_context(self.lines.indented())
            yield [build.read(counter) for counter in counters]

    def _copy(self, target: Data, source: Data) -> None:
        expressions = self.expressions
        if target.shape and is_contiguous(target) and is_contiguous(source):
            size = (
                f"sizeof({type_name(target.element)}) * {expressions.written(element_count(target), True).within(14)}"
            )
            self.lines.call("memmove", [expressions.address(target), expressions.address(source), size], ";")
            return
        with self._each_element(target.shape) as indices:
            left, right = (expressions.element(build.subscripted(data, indices)) for data in (target, source))
            self.lines.add(f"{left} = {right};")

    def _print(self, text: Text) -> None:
        def is_array(piece: str | Formatted) -> bool:
            return isinstance(piece, Formatted) and isinstance(piece.value, Data)

        is_locked = self.in_parallel_loop and any(map(is_array, text))  # or the threads' lines would mix
        self.lines.add(*["flockfile(stdout);"] * is_locked)
        for arrays, pieces in groupby((*text, "\n"), is_array):
            if arrays:
                for piece in pieces:
                    assert isinstance(piece, Formatted)
                    self._print_array(piece)
            else:
                self.lines.call("printf", printf_arguments(self.expressions, pieces), ";")
        self.lines.add("fflush(stdout);", *["funlockfile(stdout);"] * is_locked)

    def _print_array(self, piece: Formatted) -> None:
        array = piece.value
        assert isinstance(array, Data)
        with self._each_element(array.shape) as indices:
            element = build.read(build.subscripted(array, indices))
            if piece.letter == "s":
                character = self.expressions.text(element)
                self.lines.add(f"{{ if ({character}) putchar({character}); else break; }}")
                return
            later = build.operate("or", *indices) if len(indices) > 1 else indices[0]
            space = build.operate("if", later, Literal(" ", Scalar.STRING), Literal("", Scalar.STRING))
            pieces = [Formatted(space, "s"), replace(piece, value=element)]
            self.lines.call("printf", printf_arguments(self.expressions, pieces), ";")


def _may_change(expr: Expr) -> bool:
    timed = any(isinstance(part, Operation) and part.name == "time" for part in parts(expr))
    return timed or any(symbol.writable for symbol in symbols_in(expr))

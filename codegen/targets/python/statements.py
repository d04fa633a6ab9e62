"""The steps of a process in Python, but for those that communicate."""

from collections.abc import Sequence

from codegen.expressions import build
from codegen.expressions.tree import Data
from codegen.expressions.types import Scalar
from codegen.meaning.program import (
    Assign,
    Break,
    Code,
    Copy,
    For,
    If,
    Print,
    Require,
    Resize,
    Routine,
    Select,
    Statement,
    Swap,
    While,
)
from codegen.targets.conditions import negated
from codegen.targets.context import Context
from codegen.targets.lines import Lines
from codegen.targets.python.code_steps import write_code_step
from codegen.targets.python.communication import PythonCommunication
from codegen.targets.python.expressions import PythonExpressions, as_scalar, is_plain_number, zeros
from codegen.targets.routine import RoutineWriter


class PythonStatements(RoutineWriter):
    COMMENT = "#"
    MARK = "rankloom_step({})"

    def __init__(self, context: Context, routine: Routine, functions: Lines) -> None:
        super().__init__(context, routine)
        self._functions = functions
        self.expressions = PythonExpressions(context, routine.team)
        self.communication = PythonCommunication(context, routine, self.expressions, self.lines)

    def statement(self, statement: Statement) -> None:
        lines, expressions, text = self.lines, self.expressions, self.expressions.text
        match statement:
            case Code():
                write_code_step(self.context, expressions, statement, lines, self._functions)
            case Assign(target, value):
                rounded = target.element is Scalar.FLOAT and is_plain_number(target)
                lines.add(
                    f"{expressions.target(target)} = {as_scalar(text(value), Scalar.FLOAT) if rounded else text(value)}"
                )
            case Copy(target, source):
                self._copy(target, source)
            case Swap(first, second):
                names = self.namer.of(first), self.namer.of(second)
                lines.add(f"{', '.join(names)} = {', '.join(reversed(names))}")
            case Resize(array, shape):
                lines.add(f"{self.namer.of(array)} = {zeros([text(size) for size in shape], array.element)}")
            case Print(pieces):
                lines.add(f"$say({expressions.formatted(pieces)})")
            case Require(condition, message):
                lines.add(f"if {text(negated(condition))}:")
                with lines.indented():
                    lines.add(f"$fail({expressions.formatted(message)})")
            case For(variable, start, stop, step, body):
                limits = (start, stop, step) if step != build.ONE else (stop,) if start == build.ZERO else (start, stop)
                with self.communication.prepared_for(statement):
                    self._branch(f"for {self.namer.of(variable)} in range({', '.join(map(text, limits))})", body)
            case While(condition, body):
                with self.communication.prepared_for(statement):
                    self._branch(f"while {text(condition)}", body)
            case If(condition, then, otherwise):
                self._branch(f"if {text(condition)}", then)
                if otherwise:
                    self._branch("else", otherwise)
            case Break():
                lines.add("break")
            case Select():
                self._select(statement)
            case _:
                self.communication.write(statement)

    def _branch(self, head: str, body: Sequence[Statement]) -> None:
        self.lines.add(f"{head}:")
        start = len(self.lines.rows)
        with self.lines.indented():
            self.block(body)
            if all(row.text.lstrip().startswith("#") for row in self.lines.rows[start:]):
                self.lines.add("pass")

    def _select(self, select: Select) -> None:
        lines, status = self.lines, self.communication.probe_any_channel(select)
        for index, case in enumerate(select.cases):
            with lines.at(case.place):
                lines.add(f"{'el' * bool(index)}if {status}.tag == {self.context.tag(case.receive.channel)}:")
                with lines.indented():
                    self.announce(case.place, case.number)
                    self.communication.receive(case.receive, probed=True)
                    self.block(case.body)
        lines.add(f"elif {status}.source != MPI.PROC_NULL:" if select.source else "else:")
        with lines.indented():
            lines.add(f'$fail(f"this select has no receive for a message with tag {{{status}.tag}}")')

    def _copy(self, target: Data, source: Data) -> None:
        value = self.expressions.data(source)
        if len(target.shape) != len(source.shape):
            value += f".reshape({', '.join(map(self.expressions.text, target.shape))})"
        self.lines.add(f"{self.expressions.target(target)} = {value}")

"""What the turns of a parallel loop would do to each other's data. Of code steps it sees only assignments."""

from collections.abc import Iterator
from contextlib import suppress

from codegen.expressions import build
from codegen.expressions.formats import Formatted
from codegen.expressions.tree import Data, Expr, FieldOf, Literal, Operation, Read, Span, Symbol, parts, symbols_in
from codegen.expressions.types import Scalar
from codegen.meaning.c_code import CText
from codegen.meaning.code_steps import calls_mpi
from codegen.meaning.program import (
    Assign,
    Block,
    Code,
    Copy,
    For,
    If,
    Marked,
    ParallelFor,
    Print,
    Require,
    Resize,
    Statement,
    Swap,
    While,
)
from codegen.meaning.python_code import assigned_names, parse_python
from codegen.meaning.report import Report
from groundwork.errors import UserError
from groundwork.findings import Finding, Place

RACE = "data_race"
# A thread's share of these means nothing until it is combined. That of min and max may be compared with.
_UPDATES = {"sum": ("+", "-"), "prod": ("*",), "and": ("and",), "or": ("or",)}


def check_sharing(loop: ParallelFor, report: Report) -> None:
    sharing = _Sharing(loop, report)
    sharing.block(loop.body, Place(), False)
    sharing.warn_of_neighbours()


class _Sharing:
    def __init__(self, loop: ParallelFor, report: Report) -> None:
        self._loop, self._report = loop, report
        self._of_turn = {loop.variable, *loop.private}  # what may differ from turn to turn
        self._written: list[tuple[Data, Place]] = []
        self._read: list[Data] = []

    def block(self, block: Block, place: Place, guarded: bool) -> None:
        """`guarded` says that only some turns may get here."""
        for statement in block:
            if isinstance(statement, Marked):
                self.block(statement.body, statement.place, guarded)
                continue
            with self._report.at(place):
                self._check(statement, place, guarded)
            match statement:
                case ParallelFor():
                    pass  # refused as it is
                case For():
                    if self._of_turn & (symbols_in(statement.start) | symbols_in(statement.stop)):
                        self._of_turn.add(statement.variable)
                    self.block(statement.body, place, guarded)
                case While():
                    self.block(statement.body, place, True)
                case If():
                    self.block((*statement.then, *statement.otherwise), place, True)

    def _check(self, statement: Statement, place: Place, guarded: bool) -> None:
        read = list(_operands(statement))
        match statement:
            case Code():
                self._code(statement)
            case Resize(array) if array.role == "temporary":
                advice = "Copy element by element in a for step, or use a code step."
                raise UserError("This step needs scratch space, which all threads would share.", advice, kind=RACE)
            case Resize(array) | Swap(array):
                message = f"'{array.name}' is shared by all threads, and this step replaces it under them."
                raise UserError(message, "Do that before or after the loop.", kind=RACE)
            case Assign(target, value) if self._loop.reductions.get(target.symbol) in _UPDATES:
                read = self._others_in_update(target.symbol, value)
            case Assign(target) | Copy(target):
                self._write(target, read[0], place, guarded)
        for data in (part for operand in read for part in parts(operand) if isinstance(part, Data)):
            self._read.append(data)
            if self._loop.reductions.get(data.symbol) in _UPDATES:
                message = f"Within the loop, '{data.symbol.name}' holds only one thread's share."
                raise UserError(message, "Read it after the loop.", kind=RACE)

    def _others_in_update(self, symbol: Symbol, value: Expr) -> list[Expr | Data]:
        """What `x = x + a - b` brings into x."""
        op = self._loop.reductions[symbol]

        def others(expr: Expr) -> list[Expr | Data] | None:
            match expr:
                case Read(data) if data.symbol is symbol:
                    return []
                case Operation("int" | "real", (inner,)) | Operation("!=", (inner, Literal(0))):
                    return others(inner)
                case Operation(name, operands) if name in _UPDATES[op]:
                    for index, operand in enumerate(operands[: 1 if name == "-" else None]):
                        if (found := others(operand)) is not None:
                            return [*found, *operands[:index], *operands[index + 1 :]]
            return None

        if (found := others(value)) is None:
            advice = f"Write {symbol.name} = {symbol.name} {_UPDATES[op][0]} ..., or choose another operation."
            raise UserError(f"This does not fit the reduction {op}({symbol.name}).", advice, kind=RACE)
        return found

    def _write(self, target: Data, value: Expr | Data, place: Place, guarded: bool) -> None:
        symbol = target.symbol
        if not self._is_shared(symbol):
            return
        if not _subscripts(target) and not target.shape:
            raise _shared(symbol)
        self._written.append((target, place))
        if not self._of_turn & symbols_in(target) and not _is_picked_by_data(target):
            message = f"{'Several turns may write' if guarded else 'Every turn writes'} this part of '{symbol.name}'."
            advice = f"Index it with {self._loop.variable.name}, or use a reduction."
            self._report.add(Finding(RACE, message, advice, place, "warning" if guarded else "error"))
        elif _is_picked_by_data(target) and symbol in symbols_in(value):
            message = f"Two turns may pick the same element of '{symbol.name}', and then an update is lost."
            advice = "Keep each turn's result in an element of its own, and add them up after the loop."
            self._report.add(Finding(RACE, message, advice, place, "warning"))

    def _code(self, code: Code) -> None:
        for key, text in code.texts.items():
            if calls_mpi(key == "python", text):
                advice = "Move the call before or after the loop: only a rank's main thread calls MPI."
                raise UserError("This code calls MPI within a parallel loop.", advice, Place(key=key))
            for name in _assigned_in(key, text):
                symbol = code.visible.get(name)
                if isinstance(symbol, Symbol) and not symbol.ndim and self._is_shared(symbol):
                    raise _shared(symbol)
        for symbol in code.changes if code.lists_changes else ():
            if isinstance(symbol.element, Scalar) and not symbol.ndim and self._is_shared(symbol):
                raise _shared(symbol)

    def _is_shared(self, symbol: Symbol) -> bool:
        return symbol.role == "variable" and symbol not in self._loop.private and symbol not in self._loop.reductions

    def warn_of_neighbours(self) -> None:
        """As in a[i] = a[i - 1] + 1."""
        step = _known(self._loop.step)
        for target, place in self._written if step else ():
            own = _subscripts(target)
            for data in (data for data in self._read if data.base == target.base):
                for a, b in zip(own, _subscripts(data), strict=False):
                    if isinstance(a, Span) or isinstance(b, Span) or self._loop.variable not in symbols_in(a):
                        continue
                    is_plain = self._loop.variable not in symbols_in(build.minus(a, build.read(self._loop.variable)))
                    distance = _known(build.minus(b, a)) * is_plain
                    if distance and distance % step == 0 and _same_elsewhere(own, _subscripts(data)):
                        message = f"A turn reads a part of '{target.symbol.name}' that another turn writes."
                        advice = "Write into a second array, and swap the two after the loop."
                        self._report.add(Finding(RACE, message, advice, place, "warning"))


def _known(number: Expr) -> int:
    """Its value, or 0 if that may vary."""
    return number.bounds[0] if number.bounds[0] == number.bounds[1] else 0


def _same_elsewhere(first: list[Expr | Span], second: list[Expr | Span]) -> bool:
    return sum(a != b for a, b in zip(first, second, strict=False)) == 1


def _shared(symbol: Symbol) -> UserError:
    name = symbol.name
    advice = f"List it under the loop's reduction, as in sum({name}), or under private if each turn needs its own."
    if not isinstance(symbol.element, Scalar):
        advice = "Give each turn its own element of an array of such records."
    return UserError(f"'{name}' is shared by all threads, and this step writes it.", advice, kind=RACE)


def _subscripts(data: Data) -> list[Expr | Span]:
    return [*(_subscripts(data.base.record) if isinstance(data.base, FieldOf) else ()), *data.subscripts]


def _is_picked_by_data(target: Data) -> bool:
    """As in bins[kind[i]]: no subscript but those that come from an array."""
    picked = [any(isinstance(part, Data) and part.symbol.ndim for part in parts(s)) for s in _subscripts(target)]
    return bool(picked) and all(picked)


def _operands(statement: Statement) -> Iterator[Expr | Data]:
    match statement:
        case Assign(_, value) | Copy(_, value):
            yield value
        case Print(text):
            yield from (piece.value for piece in text if isinstance(piece, Formatted))
        case Require(condition) | While(condition) | If(condition):
            yield condition
        case For():
            yield from (statement.start, statement.stop, statement.step)


def _assigned_in(key: str, text: str) -> Iterator[str]:
    if key == "python":
        with suppress(UserError):  # reported only where Python is the chosen language
            yield from (name.id for name in assigned_names(parse_python(text)))
        return
    code = CText(text)
    own = code.declared()
    for index, name in code.uses():
        last = index
        while code.at(last + 1) == ".":
            last += 2
        if name not in own and code.at(last + 1) != "[" and (code.is_assigned(index) or code.is_assigned(last)):
            yield name

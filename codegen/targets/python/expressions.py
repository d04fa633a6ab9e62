"""Expressions in Python. Scalars are plain numbers, so an element of an array is converted when it is read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from codegen.expressions import build
from codegen.expressions.formats import Formatted
from codegen.expressions.tree import (
    Data,
    Expr,
    Extent,
    FieldOf,
    Literal,
    Member,
    Operation,
    Read,
    Reduction,
    Span,
    Team,
    is_polynomial,
)
from codegen.expressions.types import NONE, Element, Record, Scalar
from codegen.targets.context import Context
from codegen.targets.lines import verbatim

_CHOICE, _NOT, _UNARY, _PRIMARY = 1, 4, 12, 14
_BINDING = {
    "or": 2,
    "and": 3,
    "|": 6,
    "^": 7,
    "&": 8,
    "<<": 9,
    ">>": 9,
    "+": 10,
    "-": 10,
    **dict.fromkeys(build.COMPARISONS, 5),
    **dict.fromkeys(("*", "/", "//", "%"), 11),
}
_FUNCTIONS = {
    **{name: name for name in ("min", "max", "abs", "int")},
    "real": "float",
    "sqrt": "$square_root",
    "log2": "$floor_log2",
    "time": "MPI.Wtime",
}
_DTYPES = {"char": "uint8", "int": "int32", "long": "int64", "float": "float32", "double": "float64"}


class Written(NamedTuple):
    text: str
    binding: int = _PRIMARY

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def string(text: str) -> str:
    escaped = "".join('\\"' if character == '"' else repr(character)[1:-1] for character in text)
    return verbatim(f'"{escaped}"')


def dtype(element: Element) -> str:
    return element.name if isinstance(element, Record) else f"np.{_DTYPES[str(element)]}"


def zeros(shape: Sequence[str], element: Element) -> str:
    sizes = shape[0] if len(shape) == 1 else f"({', '.join(shape)})"
    return f"{'$records' if isinstance(element, Record) else 'np.zeros'}({sizes}, {dtype(element)})"


def as_scalar(text: str, element: Element) -> str:
    """A number as a variable of this type holds it."""
    if element is Scalar.FLOAT:
        return f"float(np.float32({text}))"
    return f"{'float' if element is Scalar.DOUBLE else 'int'}({text})"


def is_plain_number(data: Data) -> bool:
    """Whether it is a variable of Python's, which has no memory that MPI could use."""
    return data.is_variable and not data.shape and isinstance(data.element, Scalar)


class PythonExpressions:
    def __init__(self, context: Context, home: Team | None) -> None:
        self._context, self._home = context, home

    def text(self, expr: Expr) -> str:
        return self.written(expr).text

    def data(self, data: Data) -> str:
        if isinstance(data.base, FieldOf):
            name = f"{self.data(data.base.record)}['{data.base.field.name}']"
        else:
            name = self._context.namer.of(data.base)
        subscripts = map(self._subscript, data.subscripts, data.extents)
        return f"{name}[{', '.join(subscripts)}]" if data.subscripts else name

    def view(self, data: Data) -> str:
        """An array that shares the data's memory."""
        if data.shape:
            return self.data(data)
        if data.subscripts:
            *others, last = data.subscripts
            assert not isinstance(last, Span)
            return self.data(replace(data, subscripts=(*others, build.span(last, build.plus(last, build.ONE)))))
        if isinstance(data.base, FieldOf):
            return f"{self.view(data.base.record)}['{data.base.field.name}']"
        return f"{self.data(data)}.base"  # one record

    def target(self, data: Data) -> str:
        """The left side of an assignment."""
        if not data.is_variable or is_plain_number(data):
            return self.data(data)
        return f"{self.view(data)}[...]"

    def team(self, team: Team) -> str:
        """An object with `me` and `count`."""
        if team.kind == "hub":
            return self._context.namer.name((team, "hub"), f"{team.name}_hub")
        return team.name if team.kind == "group" else self._context.ranks(team)

    def formatted(self, pieces: Iterable[str | Formatted]) -> str:
        pieces = list(pieces)
        fields = [self._field(piece) for piece in pieces if isinstance(piece, Formatted)]
        if not fields:
            return string("".join(map(str, pieces)))
        # Before Python 3.12, an f-string cannot hold these in its expressions.
        inline = not any(mark in value for value, _ in fields for mark in '"\\{}#')
        template, remaining = "", iter(fields)
        for piece in pieces:
            if isinstance(piece, str):
                template += string(piece)[1:-1].replace("{", "{{").replace("}", "}}")
            else:
                value, spec = next(remaining)
                template += f"{{{value if inline else ''}{spec and ':'}{spec}}}"
        return f'f"{template}"' if inline else f'"{template}".format({", ".join(value for value, _ in fields)})'

    def written(self, expr: Expr) -> Written:
        match expr:
            case Literal(str(value)):
                return Written(string(value))
            case Literal(value):
                if expr.type is Scalar.LONG and value == NONE:
                    return Written("$NONE")
                return Written(repr(value), _UNARY if repr(value).startswith("-") else _PRIMARY)
            case Member(team, what) if team.kind == "world":
                return Written("rank" if what == "me" else "size")
            case Member(team, what):
                return Written(what if team == self._home else f"{self.team(team)}.{what}")
            case Extent(symbol, axis) if symbol.shape and is_polynomial(symbol.shape[axis]):
                return self.written(symbol.shape[axis])
            case Extent(symbol, axis):
                name = self._context.namer.of(symbol)
                return Written(f"{name}.shape[{axis}]" if axis else f"len({name})")
            case Read(data):
                return Written(self.data(data) if is_plain_number(data) else as_scalar(self.data(data), expr.type))
            case Reduction(name, data):
                precise = "dtype=np.float64" if name == "sum" and data.element is Scalar.FLOAT else ""
                return Written(as_scalar(f"{self.data(data)}.{name}({precise})", expr.type))
            case Operation():
                return self._operation(expr)

    def _operation(self, expr: Operation) -> Written:
        name, operands = expr.name, expr.operands
        parts = [self.written(operand) for operand in operands]
        match name:
            case "and" | "or":
                return Written(f" {name} ".join(part.within(_NOT) for part in parts), _BINDING[name])
            case "not":
                return Written(f"not {parts[0].within(_NOT)}", _NOT)
            case "if":
                test, then, otherwise = (part.within(_CHOICE + 1) for part in parts)
                return Written(f"{then} if {test} else {otherwise}", _CHOICE)
            case "negative":
                return Written(f"-{parts[0].within(_PRIMARY)}", _UNARY)
            case "coords" | "dims":
                return Written(f"${name}[{parts[0].text}]")
            case "**" if expr.type is Scalar.LONG and operands[1].bounds[0] >= 0:
                return Written(f"{parts[0].within(_PRIMARY)} ** {parts[1].within(_PRIMARY)}", _UNARY)
            case "**":
                function = "$power" if expr.type is Scalar.LONG else "$math.pow"
            case _ if name in _BINDING and (name != "/" or _is_never_zero(operands[1])):
                binding = _BINDING[name]
                if name in ("+", "-", "*", "/"):
                    parts = self._with_one_conversion(operands, parts)
                left = parts[0].within(binding + (name in build.COMPARISONS))
                return Written(f"{left} {name} {parts[1].within(binding + 1)}", binding)
            case "/":
                function, parts = "$divide", self._with_one_conversion(operands, parts)
            case _:
                function = _FUNCTIONS.get(name, f"${name}")
        return Written(f"{function}({', '.join(part.text for part in parts)})")

    def _with_one_conversion(self, operands: tuple[Expr, ...], parts: list[Written]) -> list[Written]:
        """Python converts the other operand by itself."""
        for side in (1, 0):
            if isinstance(operand := operands[side], Operation) and operand.name == "real":
                parts[side] = self.written(operand.operands[0])
                break
        return parts

    def _subscript(self, subscript: Expr | Span, extent: Expr) -> str:
        if not isinstance(subscript, Span):
            return self.text(subscript)
        start = "" if subscript.start == build.ZERO else self.text(subscript.start)
        stop = "" if subscript.stop == extent else self.text(subscript.stop)
        return f"{start}:{stop}" + ("" if subscript.step == build.ONE else f":{self.text(subscript.step)}")

    def _field(self, piece: Formatted) -> tuple[str, str]:
        """The value and its format."""
        align = ("<" if piece.left else ">" * (piece.letter == "s")) if piece.width else ""
        flags = piece.flags.replace("+", "") if piece.letter == "x" else piece.flags
        spec = f"{align}{flags}{piece.width}{piece.precision}{piece.letter}"
        if isinstance(piece.value, Data):
            array = self.data(piece.value) + (".astype(np.uint64)" if piece.letter == "x" else "")
            return f"$text_of({array})" if piece.letter == "s" else f"$spaced({array}, '{spec}')", ""
        written = self.written(piece.value)
        if piece.letter == "x" and piece.value.bounds[0] < 0:  # as C shows it
            return f"{written.within(_BINDING['%'])} % 2**64", spec
        return written.within(_BINDING["|"]), "" if spec in ("d", "s") else spec


def _is_never_zero(expr: Expr) -> bool:
    if isinstance(expr, Operation) and expr.name == "real":
        return expr.operands[0].bounds[0] > 0
    return isinstance(expr, Literal) and bool(expr.value)

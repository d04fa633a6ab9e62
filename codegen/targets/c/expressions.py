"""Expressions in C. They compute in 64 bits, but an int is widened only where that can matter."""

from typing import NamedTuple

from codegen.expressions import build
from codegen.expressions.memory import first_indices, first_offset, footprint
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
    Team,
    is_polynomial,
)
from codegen.expressions.types import INT_BOUNDS, NONE, Scalar, within
from codegen.targets.c.arrays import CArrays, CppArrays
from codegen.targets.c.spelling import string
from codegen.targets.conditions import negated
from codegen.targets.context import Context

_CHOICE, _UNARY, _PRIMARY = 3, 14, 15
_BINDING = {
    "*": 13,
    "/": 13,
    "%": 13,
    "+": 12,
    "-": 12,
    "<<": 11,
    ">>": 11,
    **dict.fromkeys(build.COMPARISONS, 10),
    "&": 8,
    "^": 7,
    "|": 6,
    "&&": 5,
    "||": 4,
}
_ON_WHOLES = {"//": "$floor_divide", "%": "$modulo", "**": "$power", "abs": "labs", "log2": "$floor_log2"}
_ON_REALS = {"//": "$real_floor_divide", "%": "$real_modulo", "**": "pow", "abs": "fabs", "sqrt": "sqrt"}
_GIVING_INT = ("log2", "ceil_log2", "neighbor", "at")


class Written(NamedTuple):
    text: str
    binding: int = _PRIMARY
    wide: bool = False  # a long

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class CExpressions:
    def __init__(self, context: Context, home: Team | None, sizes_by_name: bool = False) -> None:
        """Within a code step sizes go by name, since the step may hide the names that they were declared with."""
        self._context, self._home, self._sizes_by_name = context, home, sizes_by_name
        self.arrays = (CppArrays if context.language == "cpp" else CArrays)(context.namer)

    def text(self, expr: Expr) -> str:
        return self.written(expr).text

    def narrow(self, expr: Expr) -> str:
        """For a value that has to fit an int, such as an index or a count."""
        return self.written(expr, narrow=True).text

    def negation(self, condition: Expr) -> str:
        return self.text(negated(condition))

    def element(self, data: Data) -> str:
        """The first element of the data."""
        if isinstance(data.base, FieldOf):
            name = f"{self.element(data.base.record)}.{data.base.field.name}"
        elif self.arrays.is_flat(data.base):
            return f"{self.arrays.storage(data.base)}[{self.narrow(first_offset(data))}]"
        else:
            name = self._context.namer.of(data.base)
        return name + "".join(f"[{self.narrow(index)}]" for index in first_indices(data))

    def address(self, data: Data) -> str:
        return self.arrays.pointer(data.symbol) if data.is_variable and data.shape else f"&{self.element(data)}"

    def member(self, team: Team, what: str) -> str:
        if team.kind == "world":
            return "rank" if what == "me" else "size"
        if team == self._home:
            return what
        if team.kind == "process":
            return f"{self._context.ranks(team)}.count"
        return self._context.namer.name((team, what), f"{team.name}_{what}")

    def written(self, expr: Expr, narrow: bool = False) -> Written:
        match expr:
            case Literal():
                return _literal(expr)
            case Member(team, what):
                return Written(self.member(team, what))
            case Extent(symbol, axis) if symbol.shape and is_polynomial(symbol.shape[axis]) and not self._sizes_by_name:
                return self.written(symbol.shape[axis], narrow=True)
            case Extent(symbol, axis):
                return Written(self.arrays.extent(symbol, axis))
            case Read(data) if data.element is Scalar.FLOAT:
                return Written(f"(double){self.element(data)}", _UNARY)
            case Read(data):
                return Written(self.element(data), wide=data.element is Scalar.LONG)
            case Reduction(name, data):
                shape = footprint(data)
                rows, stride = shape.repeats[0] if shape.repeats else (build.ONE, build.ZERO)
                sizes = ", ".join(map(self.narrow, (rows, shape.block, stride)))
                call = f"${name}_of_{data.element}s({self.address(data)}, {sizes})"
                return Written(call, wide=expr.type is Scalar.LONG)
            case Operation():
                return self._operation(expr, narrow)

    def _operation(self, expr: Operation, narrow: bool) -> Written:
        name, operands, whole = expr.name, expr.operands, expr.type is Scalar.LONG
        # A sum or a product that fits an int comes out right in 32 bits.
        parts = [self.written(part, narrow and whole and name in ("+", "-", "*", "if")) for part in operands]
        widen = whole and not narrow and not within(expr.bounds, INT_BOUNDS) and not any(p.wide for p in parts)
        match name:
            case "and" | "or":
                sign = "&&" if name == "and" else "||"
                return Written(f" {sign} ".join(part.within(_BINDING["|"]) for part in parts), _BINDING[sign])
            case "not":
                return Written(f"!{parts[0].within(_PRIMARY)}", _UNARY)
            case "if":
                test, then, otherwise = (part.within(_CHOICE + 1) for part in parts)
                return Written(f"{test} ? {then} : {otherwise}", _CHOICE, parts[1].wide or parts[2].wide)
            case "int" if operands[0].type is Scalar.BOOL:
                return Written(f"(int){parts[0].within(_UNARY)}", _UNARY)
            case "int" | "real":
                return Written(f"({'long' if whole else 'double'}){parts[0].within(_UNARY)}", _UNARY, whole)
            case "negative":
                part = _widened(parts[0]) if widen else parts[0]
                return Written(f"-{part.within(_PRIMARY)}", _UNARY, part.wide)
            case "==" | "!=" if operands[0].type is Scalar.STRING:
                return Written(f"strcmp({parts[0].text}, {parts[1].text}) {name} 0", _BINDING[name])
            case "coords" | "dims":
                return Written(f"${name}[{parts[0].text}]")
            case "<<" | ">>":
                return _shift(expr, *parts)
            case "//" | "%" if whole and operands[0].bounds[0] >= 0 and operands[1].bounds[0] > 0:
                return _binary(name[0], *parts)
            case _ if name in _BINDING and name != "%":
                if widen and name in ("+", "-", "*"):
                    side = int(isinstance(operands[1], Literal))
                    parts[side] = _widened(parts[side])
                return _binary(name, *self._with_one_cast(operands, parts))
        return _call(expr, parts)

    def _with_one_cast(self, operands: tuple[Expr, ...], parts: list[Written]) -> list[Written]:
        """C converts the other operand by itself."""
        for side in (1, 0):
            if isinstance(operand := operands[side], Operation) and operand.name == "real":
                parts[side] = self.written(operand.operands[0])._replace(wide=False)
                break
        return parts


def _literal(literal: Literal) -> Written:
    match value := literal.value:
        case bool():
            return Written(str(value).lower())
        case str():
            return Written(string(value))
        case int() if value == NONE:
            return Written("$NONE")
    wide = isinstance(value, int) and not within(literal.bounds, INT_BOUNDS)
    text = repr(value) + ("L" if wide else "")
    return Written(text, _UNARY if text.startswith("-") else _PRIMARY, wide)


def _widened(part: Written) -> Written:
    if part.wide or part.text.isdigit():
        return Written(part.text + ("" if part.wide else "L"), part.binding, True)
    return Written(f"(long){part.within(_UNARY)}", _UNARY, True)


def _binary(sign: str, left: Written, right: Written) -> Written:
    binding = _BINDING[sign]
    # Compilers ask for brackets around the operands of bit operators.
    arithmetic, comparing = binding >= _BINDING["+"], sign in build.COMPARISONS
    needs = (binding, binding + 1) if arithmetic else (binding + 1,) * 2 if comparing else (_UNARY,) * 2
    text = f"{left.within(needs[0])} {sign} {right.within(needs[1])}"
    return Written(text, binding, not comparing and (left.wide or right.wide))


def _shift(expr: Operation, value: Written, bits: Written) -> Written:
    if expr.name == "<<" and expr.operands[0].bounds[0] < 0:  # C does not shift a negative number left
        return _binary("*", value, _binary("<<", Written("1L", wide=True), bits))
    if expr.operands[1].bounds[1] > 30 or not within(expr.bounds, INT_BOUNDS):
        value = _widened(value)
    return _binary(expr.name, value, bits)._replace(wide=value.wide)


def _call(expr: Operation, parts: list[Written]) -> Written:
    whole = expr.type is Scalar.LONG
    function = (_ON_WHOLES if whole else _ON_REALS).get(expr.name, f"${expr.name}")
    if expr.name in ("min", "max"):
        function += f"_{expr.type}"
    elif expr.name == "time":
        function = "MPI_Wtime"
    return Written(f"{function}({', '.join(part.text for part in parts)})", wide=whole and expr.name not in _GIVING_INT)

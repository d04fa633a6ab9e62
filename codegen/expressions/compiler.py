"""From Python's syntax tree to typed expressions and data, with names looked up in a scope."""

import ast
import math
from itertools import islice, pairwise
from typing import Protocol

from codegen.expressions import build
from codegen.expressions.memory import footprint
from codegen.expressions.tree import Data, Expr, FieldOf, Literal, Reduction, Span, Symbol, parts
from codegen.expressions.types import LONG_BOUNDS, NONE, Record, Scalar
from groundwork.errors import UserError, did_you_mean

MAX_PARTS = 1000

LITERALS = {"true": Literal(True, Scalar.BOOL), "false": Literal(False, Scalar.BOOL), "none": build.number(NONE)}
LITERALS |= {"TRUE": LITERALS["true"], "FALSE": LITERALS["false"]}  # as YAML allows
FUNCTIONS = {
    "min": "min(a, b) or min(array)",
    "max": "max(a, b) or max(array)",
    "sum": "sum(array)",
    "len": "len(array)",
    "abs": "abs(x)",
    "sqrt": "sqrt(x)",
    "isqrt": "isqrt(n)",
    "log2": "log2(n)",
    "ceil_log2": "ceil_log2(n)",
    "int": "int(x)",
    "time": "time()",
    "block_start": "block_start(n, parts, i)",
    "block_size": "block_size(n, parts, i)",
    "block_owner": "block_owner(n, parts, k)",
    "neighbor": "neighbor(dimension, offset)",
    "at": "at(i, j), with one coordinate for each dimension of the grid",
}
GRID_ARRAYS = ("coords", "dims")

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "negative",
}


class Names(Protocol):
    def lookup(self, name: str) -> Symbol | Expr:
        """Raises UserError for an unknown name."""

    def member(self, owner: str, attribute: str) -> Expr | None:
        """`worker.count` or `row.me`; None where `owner` is no process or group."""

    def grid_dimensions(self) -> int:
        """Raises UserError where there is no grid."""


class Compiler:
    def __init__(self, names: Names) -> None:
        self._names = names

    def value(self, node: ast.expr) -> Expr:
        operand = self.operand(node)
        return build.read(operand) if isinstance(operand, Data) else operand

    def whole(self, node: ast.expr, what: str) -> Expr:
        return build.as_whole(self.value(node), what)

    def data(self, node: ast.expr) -> Data:
        if not isinstance(operand := self.operand(node), Data):
            advice = "Name a variable, an element or a slice, such as x, a[k] or u[1, 1:w + 1]."
            raise UserError(f"'{ast.unparse(node)}' is a value, where a place for data is needed.", advice)
        return operand

    def operand(self, node: ast.expr) -> Expr | Data:
        result = self._operand(node)
        if next(islice(parts(result), MAX_PARTS, None), None):
            raise UserError("The expression is too involved.", "Split it, using constants or variables.")
        return result

    def _operand(self, node: ast.expr) -> Expr | Data:
        match node:
            case ast.Constant(value):
                return _literal(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
                return _literal(-value)
            case ast.Name(name):
                found = LITERALS.get(name) or self._names.lookup(name)
                return Data(found) if isinstance(found, Symbol) else found
            case ast.Attribute():
                return self._attribute(node)
            case ast.Subscript(ast.Name(name), index) if name in GRID_ARRAYS:
                return build.operate(name, self._dimension(index))
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, arguments)
            case ast.UnaryOp(ast.UAdd(), operand):
                return build.as_number(self.value(operand))
            case ast.UnaryOp(operator, operand):
                return build.operate(_spelling(operator, node), self.value(operand))
            case ast.BinOp(left, operator, right):
                return build.operate(_spelling(operator, node), self.value(left), self.value(right))
            case ast.BoolOp(operator, values):
                return build.operate(_spelling(operator, node), *map(self.value, values))
            case ast.Compare(left, operators, rest):
                pairs = zip(operators, pairwise(map(self.value, (left, *rest))), strict=True)
                tests = [build.operate(_spelling(operator, node), *pair) for operator, pair in pairs]
                return tests[0] if len(tests) == 1 else build.operate("and", *tests)
            case ast.IfExp(condition, then, otherwise):
                return build.operate("if", *map(self.value, (condition, then, otherwise)))
        raise _unsupported(node)

    def _attribute(self, node: ast.Attribute) -> Expr | Data:
        if isinstance(node.value, ast.Name) and (member := self._names.member(node.value.id, node.attr)):
            return member
        record = self.data(node.value)
        if record.shape or not isinstance(record.element, Record):
            advice = "A dot follows one record, as in bodies[i].mass, or a process or group, as in worker.count."
            raise UserError(f"'{ast.unparse(node.value)}' has no '{node.attr}'.", advice)
        fields = {field.name: field for field in record.element.fields}
        if node.attr not in fields:
            advice = did_you_mean(node.attr, fields, f"Its fields are: {', '.join(fields)}.")
            raise UserError(f"A {record.element} has no field '{node.attr}'.", advice)
        return Data(FieldOf(record, fields[node.attr]))

    def _subscript(self, node: ast.Subscript) -> Data:
        data = self.data(node.value)
        given = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if len(given) > len(data.shape):
            name = ast.unparse(node.value)
            message = f"'{name}' takes at most {len(data.shape)} indices." if data.shape else f"'{name}' is no array."
            raise UserError(message, "Check how it is declared.")
        return build.subscripted(data, map(self._index_or_span, given, data.shape))

    def _index_or_span(self, node: ast.expr, extent: Expr) -> Expr | Span:
        if not isinstance(node, ast.Slice):
            return self._index(node, extent, 1)
        step = self.whole(node.step, "A slice's step") if node.step else build.ONE
        if step.bounds[1] < 1:
            raise UserError("A slice's step must be at least 1.", "Reverse the data in a code step.")
        start = self._index(node.lower, extent, 0) if node.lower else build.ZERO
        stop = self._index(node.upper, extent, 0) if node.upper else extent
        if stop.bounds[1] < start.bounds[0]:
            raise UserError(f"The slice {ast.unparse(node)} ends before it starts.", "Write start:end.")
        return build.span(start, stop, step)

    def _index(self, node: ast.expr, extent: Expr, room: int) -> Expr:
        index = self.whole(node, "An index")
        if index.bounds[1] < 0:
            raise UserError(f"The index {ast.unparse(node)} is negative.", "Count from the end with len(a) - 1.")
        if index.bounds[0] + room > extent.bounds[1]:
            message = f"The index {ast.unparse(node)} is past the end of an array of {extent.bounds[1]}."
            raise UserError(message, "Indices start at 0.")
        return index

    def _dimension(self, node: ast.expr) -> Expr:
        return self._index(node, build.number(self._names.grid_dimensions()), 1)

    def _call(self, name: str, arguments: list[ast.expr]) -> Expr:
        if name not in FUNCTIONS:
            advice = did_you_mean(name, FUNCTIONS, f"Call it in a code step. Expressions have: {', '.join(FUNCTIONS)}.")
            raise UserError(f"There is no function '{name}' in expressions.", advice)
        misused = UserError(f"{name} is given the wrong arguments.", f"Write {FUNCTIONS[name]}.")
        if name in ("min", "max") and len(arguments) > 1:
            return _extreme(name, [self.value(argument) for argument in arguments])
        if name in ("len", "sum", "min", "max"):
            if len(arguments) != 1 or not isinstance(array := self.operand(arguments[0]), Data) or not array.shape:
                raise misused
            return array.shape[0] if name == "len" else _reduction(name, array)
        wanted = self._names.grid_dimensions() if name == "at" else FUNCTIONS[name].count(",") + (name != "time")
        if len(arguments) != wanted:
            raise misused
        if name == "int":
            return build.truncated(self.value(arguments[0]))
        if name == "log2":
            return build.operate(name, build.truncated(self.value(arguments[0])))
        if name == "neighbor":
            return build.operate(name, self._dimension(arguments[0]), self.value(arguments[1]))
        return build.operate(name, *map(self.value, arguments))


def _extreme(name: str, values: list[Expr]) -> Expr:
    """Paired off by halves, so that a long list makes no deep tree."""
    half = (len(values) + 1) // 2
    return (
        build.operate(name, _extreme(name, values[:half]), _extreme(name, values[half:])) if values[1:] else values[0]
    )


def _reduction(name: str, array: Data) -> Reduction:
    if isinstance(element := array.element, Record) or len(footprint(array).repeats) > 1:
        raise UserError(f"{name} takes numbers that lie in evenly spaced rows.", "Compute it in a code step.")
    return Reduction(name, array, element.computed, LONG_BOUNDS if name == "sum" else element.bounds)


def _literal(value: object) -> Literal:
    match value:
        case None | bool():
            return LITERALS[str(value).lower()]
        case int() if abs(value) <= LONG_BOUNDS[1]:
            return build.number(value)
        case float() if math.isfinite(value):
            return Literal(value, Scalar.DOUBLE)
        case str() if value.isprintable():
            return Literal(value, Scalar.STRING)
    raise UserError(f"{str(value)[:30]!r} cannot be used.", "Whole numbers fit 64 bits, reals a double, text one line.")


def _spelling(operator: ast.AST, node: ast.expr) -> str:
    if type(operator) not in _OPERATORS:
        raise _unsupported(node)
    return _OPERATORS[type(operator)]


def _unsupported(node: ast.expr) -> UserError:
    advice = "Expressions have numbers, names, + - * / // % ** & | ^ << >>, comparisons, and, or, not, if-else."
    return UserError(f"'{ast.unparse(node)[:60]}' is not an expression of the drawing language.", advice)

"""Making typed expressions: the typing rules, and tidy arithmetic for sizes and offsets."""

from collections import Counter
from collections.abc import Iterable

from codegen.expressions.bounds import bounds_of
from codegen.expressions.tree import Data, Expr, Literal, Operation, Read, Span, Symbol
from codegen.expressions.types import LONG_BOUNDS, Record, Scalar
from groundwork.errors import UserError

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_ON_NUMBERS = ("+", "-", "*", "//", "%", "**", "negative", "min", "max", "abs")


def number(value: int) -> Literal:
    if abs(value) > LONG_BOUNDS[1]:
        raise UserError("A size or an index here does not fit 64 bits.", "Use smaller numbers.")
    return Literal(value, Scalar.LONG)


ZERO, ONE = number(0), number(1)


def read(source: Data | Symbol) -> Read:
    data = source if isinstance(source, Data) else Data(source)
    if data.shape:
        advice = "Take one element of it, or its len, sum, min or max. Compute on whole arrays in a code step."
        raise UserError(f"'{data.symbol.name}' is an array here, where one value is needed.", advice)
    if isinstance(element := data.element, Record):
        advice = f"Name one of its fields, as in .{element.fields[0].name}."
        raise UserError(f"'{data.symbol.name}' is a record here, where one value is needed.", advice)
    return Read(data, element.computed, data.symbol.bounds or element.bounds)


def as_number(expr: Expr) -> Expr:
    if expr.type is Scalar.STRING:
        raise UserError(
            "Text stands where a number is needed.", "Text can only be printed, or compared with == and !=."
        )
    return Operation("int", (expr,), Scalar.LONG, (0, 1)) if expr.type is Scalar.BOOL else expr


def as_whole(expr: Expr, what: str) -> Expr:
    if expr.type is Scalar.DOUBLE:
        raise UserError(f"{what} must be a whole number, and this is a real one.", "Divide with //, or use int(...).")
    return as_number(expr)


def truncated(expr: Expr) -> Expr:
    return Operation("int", (expr,), Scalar.LONG, LONG_BOUNDS) if expr.type is Scalar.DOUBLE else as_number(expr)


def as_real(expr: Expr) -> Expr:
    if isinstance(expr := as_number(expr), Literal):
        return Literal(float(expr.value), Scalar.DOUBLE)
    return expr if expr.type is Scalar.DOUBLE else Operation("real", (expr,), Scalar.DOUBLE, LONG_BOUNDS)


def as_condition(expr: Expr) -> Expr:
    return expr if expr.type is Scalar.BOOL else operate("!=", expr, ZERO)


def as_stored(expr: Expr, element: Scalar) -> Expr:
    return as_real(expr) if element.is_real else truncated(expr)


def operate(name: str, *operands: Expr) -> Expr:
    """The operation, with its operands converted to the types that it works on."""
    if name in ("and", "or", "not"):
        return _typed(name, tuple(map(as_condition, operands)), Scalar.BOOL)
    if name == "if":
        choices = _alike(operands[1:], Scalar.BOOL, Scalar.STRING)
        return _typed(name, (as_condition(operands[0]), *choices), choices[0].type)
    if name in COMPARISONS:
        return _typed(name, _alike(operands, Scalar.STRING) if name in ("==", "!=") else _alike(operands), Scalar.BOOL)
    if name in ("/", "//", "%") and isinstance(operands[1], Literal) and operands[1].value == 0:
        raise UserError("This divides by zero.", "Change the divisor.")
    if name in ("/", "sqrt", "time"):
        return _typed(name, tuple(map(as_real, operands)), Scalar.DOUBLE)
    if name in _ON_NUMBERS:
        alike = _alike(operands)
        return _typed(name, alike, alike[0].type)
    return _typed(name, tuple(as_whole(operand, f"An operand of {name}") for operand in operands), Scalar.LONG)


def _alike(operands: tuple[Expr, ...], *kept: Scalar) -> tuple[Expr, ...]:
    types = {operand.type for operand in operands}
    if len(types) == 1 and types <= set(kept):
        return operands
    return tuple(map(as_real if Scalar.DOUBLE in types else as_number, operands))


def _typed(name: str, operands: tuple[Expr, ...], result: Scalar) -> Operation:
    bounds = bounds_of(name, [operand.bounds for operand in operands]) if result is Scalar.LONG else result.bounds
    return Operation(name, operands, result, bounds)


def plus(a: Expr, b: Expr, sign: int = 1) -> Expr:
    """The sum of two whole numbers, with like terms gathered: (w + 1) - 1 becomes w."""
    terms: Counter[Expr] = Counter()
    _gather_terms(a, 1, terms)
    _gather_terms(b, sign, terms)
    result: Expr = ZERO
    for term, factor in sorted(terms.items(), key=lambda item: (item[1] < 0, item[0] == ONE)):
        if factor:
            scaled = times(number(abs(factor)), term)
            result = scaled if result == ZERO and factor > 0 else operate("+" if factor > 0 else "-", result, scaled)
    return result


def minus(a: Expr, b: Expr) -> Expr:
    return plus(a, b, -1)


def _gather_terms(expr: Expr, factor: int, terms: Counter[Expr]) -> None:
    match expr:
        case Literal(int(value)):
            terms[ONE] += factor * value
        case Operation("+" | "-" as name, (a, b)):
            _gather_terms(a, factor, terms)
            _gather_terms(b, factor if name == "+" else -factor, terms)
        case Operation("*", (a, b)) if isinstance(a, Literal) or isinstance(b, Literal):
            scale, other = (a, b) if isinstance(a, Literal) else (b, a)
            _gather_terms(other, factor * scale.bounds[0], terms)
        case Operation("*", (Operation("+" | "-" as name, (a, Literal() as shift)), b)):  # (i + 1) * b
            _gather_terms(operate("*", a, b), factor, terms)
            _gather_terms(b, factor * shift.bounds[0] * (1 if name == "+" else -1), terms)
        case _:
            terms[expr] += factor


def times(a: Expr, b: Expr) -> Expr:
    if isinstance(a, Literal) and isinstance(b, Literal):
        return number(a.bounds[0] * b.bounds[0])
    return ZERO if ZERO in (a, b) else b if a == ONE else a if b == ONE else operate("*", a, b)


def product(factors: Iterable[Expr]) -> Expr:
    result: Expr = ONE
    for factor in factors:
        result = times(result, factor)
    return result


def span(start: Expr, stop: Expr, step: Expr = ONE) -> Span:
    length = minus(stop, start)
    return Span(start, stop, step, length if step == ONE else operate("//", plus(length, minus(step, ONE)), step))


def subscripted(data: Data, subscripts: Iterable[Expr | Span]) -> Data:
    """`data[subscripts]`, where data may be a slice already."""
    inner = list(subscripts)
    combined: list[Expr | Span] = []
    for outer in data.subscripts:
        if isinstance(outer, Span) and inner:
            chosen = inner.pop(0)
            if isinstance(chosen, Span):
                start, stop = (plus(outer.start, times(end, outer.step)) for end in (chosen.start, chosen.stop))
                outer = Span(start, stop, times(chosen.step, outer.step), chosen.length)
            else:
                outer = plus(outer.start, times(chosen, outer.step))
        combined.append(outer)
    combined += inner
    while combined and combined[-1] == span(ZERO, data.extents[len(combined) - 1]):
        combined.pop()
    return Data(data.base, tuple(combined))

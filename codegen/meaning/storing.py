"""The steps that move data within a rank: set, swap and resize."""

import ast
from collections.abc import Sequence

from codegen.expressions import build
from codegen.expressions.compiler import Compiler
from codegen.expressions.formats import formatted
from codegen.expressions.memory import element_count, is_contiguous
from codegen.expressions.syntax import not_understood, parse_expression, parse_statement
from codegen.expressions.tree import Data, Expr, Extent, Literal, Operation, Symbol, symbols_in
from codegen.expressions.types import Record, Scalar
from codegen.meaning.program import Assign, Copy, Require, Resize, Statement, Swap
from codegen.meaning.scopes import checked_shape
from codegen.meaning.site import Site, writable
from codegen.model.drawing import listed_names
from groundwork.errors import UserError


def lower_set(site: Site) -> list[Statement]:
    match parse_statement(site.text(None), "x = x + 1"):
        case ast.Assign([left], right):
            pass
        case ast.AugAssign(left, operator, operand):
            right = ast.BinOp(left, operator, operand)
        case _:
            raise not_understood(site.text(None), "x = x + 1")
    compiler = Compiler(site.scope)
    target, source = writable(compiler.data(left)), compiler.operand(right)
    if isinstance(source, Data) and (isinstance(source.element, Record) or (source.shape and target.shape)):
        return copy(site, target, source)
    if isinstance(element := target.element, Record):
        raise UserError(f"A {element} cannot be set to a number.", "Set its fields one by one.")
    value = build.read(source) if isinstance(source, Data) else source
    if value.type is Scalar.DOUBLE and element.is_whole:
        site.warn(f"This stores a real number as {element}.", "Divide with //, or cut the fraction with int(...).")
    if target.shape and not isinstance(value, Literal):  # computed once, before any element changes
        filler = Data(site.temporary("filler", element))
        return [Assign(filler, build.as_stored(value, element)), Assign(target, build.read(filler))]
    return [Assign(target, build.as_stored(value, element))]


def lower_swap(site: Site) -> list[Statement]:
    if len(names := listed_names(site.text(None))) != 2:
        raise UserError("A swap takes two variables.", "Write: u, v")
    first, second = (writable(site.scope.data(name)) for name in names)
    if first.element != second.element or len(first.shape) != len(second.shape):
        raise UserError(f"{names[0]} and {names[1]} differ in type.", "Declare them alike.", kind="type_mismatch")
    if first.shape and first.is_variable and second.is_variable and first.resizable == second.resizable:
        checks = [] if first.resizable else require_equal(first.shape, second.shape, "the arrays differ in size")
        return [*checks, Swap(first.symbol, second.symbol)]
    if first.symbol in symbols_in(second) - {second.symbol}:  # swap: [i, a[i]]
        first, second = second, first
    spare = Data(site.temporary("spare", first.element, len(first.shape)))
    return [*copy(site, spare, first), *copy(site, first, second), *copy(site, second, spare)]


def lower_resize(site: Site) -> list[Statement]:
    node = parse_expression(site.text(None), "x[n]")
    if not isinstance(node, ast.Subscript):
        raise not_understood(site.text(None), "x[n]")
    array = Compiler(site.scope).data(node.value)
    if not array.resizable:
        raise UserError(f"'{ast.unparse(node.value)}' has a fixed size.", "Declare it with [], as in double[].")
    sizes = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if len(sizes) != array.symbol.ndim:
        raise UserError(f"'{array.symbol.name}' has {array.symbol.ndim} dimensions.", "Give a size for each.")
    return resize(site, array.symbol, checked_shape(site.scope, sizes))


def resize(site: Site, array: Symbol, shape: Sequence[Expr]) -> list[Statement]:
    before: list[Statement] = []
    sizes = list(shape)
    for axis, size in enumerate(shape):
        if axis and size != Extent(array, axis) and array in symbols_in(size):  # C sets the sizes one by one
            kept = site.temporary(f"size{axis}", Scalar.LONG)
            before.append(Assign(Data(kept), size))
            sizes[axis] = build.read(kept)
    return [*before, Resize(array, tuple(sizes))]


def copy(site: Site, target: Data, source: Data) -> list[Statement]:
    """A [] array takes the source's size."""
    if target.element != source.element:
        message = f"This copies {source.element} into {target.element}."
        raise UserError(message, "Declare both alike, or convert in a code step.", kind="type_mismatch")
    if not target.shape and not source.shape:
        return [Copy(target, source) if isinstance(source.element, Record) else Assign(target, build.read(source))]
    contiguous = is_contiguous(target) and is_contiguous(source)
    alike = len(target.shape) == len(source.shape)
    if not alike and not (contiguous and source.shape and len(target.shape) >= 1):
        raise UserError("The two sides differ in their number of dimensions.", "Give both the same shape.")
    if target.symbol in symbols_in(source) and (
        target.resizable or (target.symbol is source.symbol and not contiguous)
    ):
        scratch = Data(site.temporary("scratch", source.element, len(source.shape)))
        return [*copy(site, scratch, source), *copy(site, target, scratch)]
    room, needed = (target.shape, source.shape) if alike else ((element_count(target),), (element_count(source),))
    if target.resizable and len(needed) == len(target.shape):
        return [Resize(target.symbol, needed), Copy(target, source)]
    return [*require_equal(room, needed, "the two sides differ in size"), Copy(target, source)]


def require_equal(left: Sequence[Expr], right: Sequence[Expr], problem: str) -> list[Statement]:
    return [check for a, b in zip(left, right, strict=True) for check in require_size(a, "==", b, problem)]


def require_size(a: Expr, comparison: str, b: Expr, problem: str) -> list[Statement]:
    """A check at run time that a == b or a <= b, unless it can be settled now."""
    slack = build.minus(as_declared(b), as_declared(a))
    if not isinstance(slack, Literal) and not (comparison == "<=" and slack.bounds[0] >= 0):
        return [Require(build.operate(comparison, a, b), (f"{problem}: ", formatted(a), " against ", formatted(b)))]
    if slack.bounds[0] < 0 or (comparison == "==" and slack != build.ZERO):
        raise UserError(f"The sizes do not fit: {problem}.", "Check the sizes of both.")
    return []


def as_declared(size: Expr) -> Expr:
    """The size with the extents of fixed arrays written out, so that two arrays of [h, w] compare equal."""
    match size:
        case Extent(Symbol(shape=tuple(shape)), axis):
            return shape[axis]
        case Operation(name, operands) if name in ("+", "-", "*"):
            return build.operate(name, *map(as_declared, operands))
    return size

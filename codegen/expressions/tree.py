"""Typed expressions, and the data that they and the steps refer to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal as OneOf
from typing import TypeAlias

from codegen.expressions.types import LONG_BOUNDS, MAX_ELEMENTS, Bounds, Element, Field, Scalar

Value = bool | int | float | str
Role = OneOf["parameter", "constant", "loop variable", "variable", "temporary"]
TeamKind = OneOf["world", "process", "group", "hub"]


@dataclass(frozen=True, eq=False)
class Symbol:
    """A name that holds a value. Temporaries are made up for steps that need several MPI calls."""

    name: str
    role: Role
    element: Element
    ndim: int = 0
    shape: tuple["Expr", ...] | None = ()  # None where it starts empty and is sized later
    bounds: Bounds | None = None  # where narrower than its type's
    uniform: bool = False  # the same on all ranks of the process

    @property
    def resizable(self) -> bool:
        return self.shape is None

    @property
    def writable(self) -> bool:
        return self.role in ("variable", "temporary")


@dataclass(frozen=True)
class Team:
    """Ranks that are counted together."""

    kind: TeamKind
    name: str = ""


WORLD = Team("world")


@dataclass(frozen=True)
class Literal:
    value: Value
    type: Scalar

    @property
    def bounds(self) -> Bounds:
        return (int(self.value), int(self.value)) if isinstance(self.value, int) else LONG_BOUNDS


@dataclass(frozen=True)
class Member:
    """This rank's index in a team, or the team's size."""

    team: Team
    what: OneOf["me", "count"]
    bounds: Bounds
    type: Scalar = Scalar.LONG


@dataclass(frozen=True)
class Extent:
    symbol: Symbol
    axis: int
    bounds: Bounds = (0, MAX_ELEMENTS)
    type: Scalar = Scalar.LONG


@dataclass(frozen=True)
class Read:
    data: "Data"
    type: Scalar
    bounds: Bounds


@dataclass(frozen=True)
class Reduction:
    """The sum, min or max of an array."""

    name: str
    data: "Data"
    type: Scalar
    bounds: Bounds


@dataclass(frozen=True)
class Operation:
    """An operator or function. Conversions are explicit ("int", "real"), so the operands agree in type."""

    name: str
    operands: tuple["Expr", ...]
    type: Scalar
    bounds: Bounds


Expr: TypeAlias = Literal | Member | Extent | Read | Reduction | Operation


@dataclass(frozen=True)
class Span:
    start: Expr
    stop: Expr
    step: Expr
    length: Expr


@dataclass(frozen=True)
class FieldOf:
    record: "Data"
    field: Field


@dataclass(frozen=True)
class Data:
    """A variable, an element or a slice. Axes past the subscripts are taken whole."""

    base: Symbol | FieldOf
    subscripts: tuple[Expr | Span, ...] = ()

    @property
    def symbol(self) -> Symbol:
        return self.base if isinstance(self.base, Symbol) else self.base.record.symbol

    @property
    def element(self) -> Element:
        return self.base.element if isinstance(self.base, Symbol) else self.base.field.element

    @property
    def extents(self) -> tuple[Expr, ...]:
        """The shape of the array that the subscripts apply to."""
        if isinstance(self.base, FieldOf):
            return tuple(Literal(extent, Scalar.LONG) for extent in self.base.field.shape)
        declared = self.base.shape
        return tuple(
            declared[axis] if declared and isinstance(declared[axis], Literal) else Extent(self.base, axis)
            for axis in range(self.base.ndim)
        )

    @property
    def shape(self) -> tuple[Expr, ...]:
        spans = (subscript.length for subscript in self.subscripts if isinstance(subscript, Span))
        return (*spans, *self.extents[len(self.subscripts) :])

    @property
    def is_variable(self) -> bool:
        return isinstance(self.base, Symbol) and not self.subscripts

    @property
    def resizable(self) -> bool:
        return self.is_variable and self.symbol.resizable


def parts(node: Expr | Data | Span) -> Iterator[Expr | Data | Span]:
    """The node and all within it."""
    yield node
    children: tuple[Expr | Data | Span, ...] = ()
    match node:
        case Operation():
            children = node.operands
        case Read() | Reduction():
            children = (node.data,)
        case Span():
            children = (node.start, node.stop, node.step)
        case Data(base=FieldOf(record)):
            children = (record, *node.subscripts)
        case Data():
            children = node.subscripts
    for child in children:
        yield from parts(child)


def symbols_in(node: Expr | Data) -> set[Symbol]:
    return {part.symbol for part in parts(node) if isinstance(part, Data | Extent)}


def is_invariant(expr: Expr) -> bool:
    """Whether it keeps one value for the whole life of a rank."""
    return not any(
        (isinstance(part, Data) and part.symbol.role not in ("parameter", "constant"))
        or (isinstance(part, Extent) and part.symbol.resizable)
        or (isinstance(part, Operation) and part.name == "time")
        for part in parts(expr)
    )


def is_polynomial(expr: Expr) -> bool:
    """Whether it only adds, subtracts and multiplies: it is short to write, and computing it cannot fail."""
    return all(part.name in ("+", "-", "*") for part in parts(expr) if isinstance(part, Operation))


def is_uniform(expr: Expr) -> bool:
    """Whether it is sure to be the same on all ranks of a process."""
    for part in parts(expr):
        match part:
            case Member(team, what) if what == "me" or team.kind == "group":
                return False
            case Operation(name="coords" | "neighbor" | "time"):
                return False
            case Data() if not part.symbol.uniform:
                return False
            case Extent(symbol, axis) if symbol.shape is None or not is_uniform(symbol.shape[axis]):
                return False
    return True

"""Expressions as functions of a rank. Whatever is computed from an Unknown is an Unknown."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from codegen.checker.memory import Memory
from codegen.checker.slots import GRID, GRID_OPERATIONS, Slots
from codegen.checker.state import Rank
from codegen.checker.values import Cell, Fault, Unknown
from codegen.expressions.arithmetic import FUNCTIONS, Undefined, grid_index
from codegen.expressions.evaluate import evaluate
from codegen.expressions.tree import Expr, Extent, Literal, Member, Operation, Read, Reduction, Value
from codegen.expressions.types import Scalar

Compiled = Callable[[Rank], Cell]

_REDUCTIONS: dict[str, Callable[[Sequence[Cell]], Cell]] = {"sum": sum, "min": min, "max": max}


class _Varies(Exception):
    pass


class Expressions:
    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self.memory = Memory(slots, self.compile)

    def constant(self, expr: Expr) -> Value | None:
        """Its value, if that is one and the same for the whole run."""
        layout = self._slots.layout

        def known(leaf: Expr) -> Value:
            if isinstance(leaf, Read) and leaf.data.symbol.role == "parameter":
                return layout.launch.parameters[leaf.data.symbol]
            if isinstance(leaf, Member) and leaf.what == "count" and (count := layout.count(leaf.team)) is not None:
                return count
            raise _Varies

        with suppress(_Varies, Undefined):
            return evaluate(expr, known)
        return None

    def compile(self, expr: Expr) -> Compiled:
        if (value := self.constant(expr)) is not None:
            return lambda rank: value
        match expr:
            case Member(team, what):
                slot = self._slots.of((team, what))
                return lambda rank: rank.values[slot]
            case Extent(symbol, axis):
                slot = self._slots.of(symbol)
                return lambda rank: rank.values[slot].shape[axis]
            case Read(data):
                return self.memory.reader(data)
            case Reduction():
                return self._reduction(expr)
        assert not isinstance(expr, Literal)
        return self._operation(expr)

    def _reduction(self, expr: Reduction) -> Compiled:
        locate, load = self.memory.locator(expr.data), self.memory.load
        # A sum of reals depends on the order of adding, which differs between the languages.
        exact = expr.name != "sum" or expr.type is not Scalar.DOUBLE

        def reduce(rank: Rank) -> Cell:
            cells = load(rank, locate(rank))
            if isinstance(cells, Unknown):
                return rank.job.knowledge.derive(expr.name, cells)
            if Unknown in map(type, cells):
                return rank.job.knowledge.derive(f"{expr.name} of", *cells)
            if not cells and expr.name != "sum":
                raise Undefined(f"an empty array has no {expr.name}")
            return _REDUCTIONS[expr.name](cells) if exact else Unknown()

        return reduce

    def _operation(self, expr: Operation) -> Compiled:
        name, operands = expr.name, [self.compile(operand) for operand in expr.operands]
        if name == "time":
            return lambda rank: Unknown()
        if name in ("and", "or"):
            return _junction(name, operands)
        if name == "if":
            return _choice(*operands)
        if name in GRID_OPERATIONS:
            return _on_grid(name, operands, self._slots.of(GRID))
        function = FUNCTIONS[name]
        if len(operands) == 2:
            left, right = operands

            def binary(rank: Rank) -> Cell:
                a, b = left(rank), right(rank)
                if type(a) is Unknown or type(b) is Unknown:
                    return rank.job.knowledge.derive(name, a, b)
                return function(a, b)

            return binary

        def apply(rank: Rank) -> Cell:
            values = [operand(rank) for operand in operands]
            return rank.job.knowledge.derive(name, *values) if Unknown in map(type, values) else function(*values)

        return apply


def _perhaps(operand: Compiled, rank: Rank) -> Cell:
    """An operand that the program may never compute, so that its fault proves nothing."""
    try:
        return operand(rank)
    except (Undefined, Fault):
        return Unknown()


def _junction(name: str, operands: Sequence[Compiled]) -> Compiled:
    decisive = name == "or"

    def join(rank: Rank) -> Cell:
        open_ones: list[Unknown] = []
        for operand in operands:
            value = _perhaps(operand, rank) if open_ones else operand(rank)
            if isinstance(value, Unknown):
                open_ones.append(value)
            elif value == decisive:
                return decisive
        if len(open_ones) > 1:
            return rank.job.knowledge.derive(name, *open_ones)
        return open_ones[0] if open_ones else not decisive

    return join


def _choice(test: Compiled, then: Compiled, otherwise: Compiled) -> Compiled:
    def choose(rank: Rank) -> Cell:
        if not isinstance(condition := test(rank), Unknown):
            return (then if condition else otherwise)(rank)
        return rank.job.knowledge.derive("if", condition, _perhaps(then, rank), _perhaps(otherwise, rank))

    return choose


def _on_grid(name: str, operands: Sequence[Compiled], slot: int) -> Compiled:
    def look_up(rank: Rank) -> Cell:
        dims, wraps, coords = rank.values[slot]
        values = [operand(rank) for operand in operands]
        if Unknown in map(type, values):
            return rank.job.knowledge.derive(name, dims, wraps, coords if name != "at" else None, *values)
        if name == "at":
            return grid_index(dims, wraps, values)
        if not 0 <= (axis := values[0]) < len(dims):
            raise Undefined(f"the grid has no dimension {axis}")
        if name == "neighbor":
            return grid_index(dims, wraps, (*coords[:axis], coords[axis] + values[1], *coords[axis + 1 :]))
        return (dims if name == "dims" else coords)[axis]

    return look_up

"""What each name means in the program as a whole, in a process, and within loops."""

import ast
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from codegen.expressions import build
from codegen.expressions.compiler import FUNCTIONS, GRID_ARRAYS, Compiler
from codegen.expressions.syntax import parse_expression
from codegen.expressions.tree import WORLD, Data, Expr, Member, Symbol, Team, is_invariant, is_uniform
from codegen.expressions.types import (
    INT_BOUNDS,
    MAX_DIMENSIONS,
    MAX_ELEMENTS,
    MAX_RANKS,
    Bounds,
    Element,
    Scalar,
    within,
)
from codegen.meaning.declarations import Records, parse_type
from codegen.meaning.names import check_name
from codegen.meaning.program import Declare, Define, SetUp, SetUpGrid, SplitGroup
from codegen.meaning.report import AlreadyReported, Report
from codegen.model.drawing import Grid, Process
from groundwork.errors import UserError, did_you_mean
from groundwork.findings import Place

MAX_CHAIN = 12  # of constants that are used before they are defined

T = TypeVar("T")


def me_in(team: Team) -> Member:
    return Member(team, "me", (0, MAX_RANKS))


def count_of(team: Team) -> Member:
    """The size of a team that this rank belongs to."""
    return Member(team, "count", (1, MAX_RANKS))


def stored_type(kind: Scalar, bounds: Bounds) -> Scalar:
    """Constants and loop variables are ints where they are sure to fit, since that is what C code expects."""
    return Scalar.INT if kind is Scalar.LONG and within(bounds, INT_BOUNDS) else kind


class Scope:
    """The names that are the same on every rank: parameters, `size` and the counts of processes."""

    def __init__(self, parameters: Mapping[str, Symbol | None], counts: Mapping[str, Member]) -> None:
        self.parameters = parameters
        self.counts = counts
        self._operands: dict[str, Expr | Data] = {}

    def find(self, name: str) -> Symbol | Expr | None:
        if name in self.parameters:
            return _sound(self.parameters[name])
        return count_of(WORLD) if name == "size" else None

    def known_names(self) -> Iterable[str]:
        return (*self.parameters, "size")

    def lookup(self, name: str) -> Symbol | Expr:
        if found := self.find(name):
            return found
        advice = did_you_mean(name, self.known_names(), self.unknown_name_advice())
        if name in (*GRID_ARRAYS, *FUNCTIONS, *self.counts):
            advice = f"Write {FUNCTIONS.get(name) or name + ('[0]' if name in GRID_ARRAYS else '.count')}."
        raise UserError(f"'{name}' is not known here.", advice)

    def unknown_name_advice(self) -> str:
        return "Only parameters, size and the counts of processes can be used here."

    def member(self, owner: str, attribute: str) -> Expr | None:
        if owner in self.counts and attribute == "count":
            return self.counts[owner]
        return None

    def grid_dimensions(self) -> int:
        raise UserError("There is no grid here.", "Give the process one: grid: {dims: [auto, auto]}.")

    def operand(self, text: str) -> Expr | Data:
        if text not in self._operands:
            self._operands[text] = Compiler(self).operand(parse_expression(text, "x or u[1, 1:w + 1]"))
        return self._operands[text]

    def data(self, text: str) -> Data:
        if isinstance(operand := self.operand(text), Data):
            return operand
        return Compiler(self).data(parse_expression(text, "x or u[1, 1:w + 1]"))

    def value(self, text: str) -> Expr:
        return Compiler(self).value(parse_expression(text))

    def whole(self, text: str, what: str) -> Expr:
        return build.as_whole(self.value(text), what)

    def condition(self, text: str) -> Expr:
        return build.as_condition(Compiler(self).value(parse_expression(text, "me == 0")))


class CountScope(Scope):
    """Ranks are dealt from the top, and the rest last."""

    def unknown_name_advice(self) -> str:
        return "Write 'rest', or use parameters, size, and the counts of the processes above it other than the rest."


class ProcessScope(Scope):
    """Adds a process's own names. They may use each other in any order, so each is settled when first needed."""

    def __init__(self, program: Scope, process: Process, records: Records, report: Report) -> None:
        super().__init__(program.parameters, program.counts)
        self.process = process
        self.team = Team("process", process.name)
        self.set_up: list[tuple[Place, SetUp]] = []
        self._records = records
        self._report = report
        self._settled: dict[str, SetUp | None] = {}
        self._settling: list[str] = []
        self._temporaries: dict[tuple[str, Element, int, Expr | None], Symbol] = {}
        self._makers: dict[str, Callable[[], SetUp]] = {}
        if process.grid:
            self._makers["grid"] = partial(self._grid, process.grid)
        for section, make in (("constants", self._constant), ("groups", self._group), ("variables", self._variable)):
            for name, text in getattr(process, section).items():
                self._makers[f"{section}.{name}"] = partial(make, name, text)
        for key in self._makers:
            self._settle(key)

    def find(self, name: str) -> Symbol | Expr | None:
        for key in (f"constants.{name}", f"variables.{name}"):
            if key in self._makers:
                settled = _sound(self._settle(key))
                assert isinstance(settled, Define | Declare)
                return settled.constant if isinstance(settled, Define) else settled.variable
        layout = {"rank": me_in(WORLD), "me": me_in(self.team), "count": count_of(self.team)}
        return layout.get(name) or super().find(name)

    def known_names(self) -> Iterable[str]:
        return (*self.process.constants, *self.process.variables, "rank", "me", "count", *super().known_names())

    def unknown_name_advice(self) -> str:
        return f"Declare it among the variables of {self.process.name}, or as a parameter."

    def member(self, owner: str, attribute: str) -> Expr | None:
        if attribute in ("me", "count") and (owner in self.process.groups or owner == self.process.name):
            team = self.group(owner) if owner in self.process.groups else self.team
            return me_in(team) if attribute == "me" else count_of(team)
        return super().member(owner, attribute)

    def group(self, name: str) -> Team:
        if name not in self.process.groups:
            advice = did_you_mean(name, self.process.groups, f"Declare it: groups: {{{name}: me % 2}}.")
            raise UserError(f"The process {self.process.name} has no group '{name}'.", advice)
        _sound(self._settle(f"groups.{name}"))
        return Team("group", name)

    def grid_dimensions(self) -> int:
        if not self.process.grid:
            return super().grid_dimensions()
        _sound(self._settle("grid"))
        return len(self.process.grid.dims)

    def temporary(self, name: str, element: Element, ndim: int = 0, length: Expr | None = None) -> Symbol:
        """Scratch space within one step, of a fixed `length` or sized later. Steps that ask for the same share it."""
        key = (name, element, ndim, length)
        if key not in self._temporaries:
            shape = (length,) if length else None if ndim else ()
            self._temporaries[key] = Symbol(name, "temporary", element, ndim, shape)
            self.set_up.append((Place(process=self.process.name), Declare(self._temporaries[key])))
        return self._temporaries[key]

    def check_unused(self, name: str, what: str) -> None:
        check_name(name, what)
        process = self.process
        taken = {"parameter": self.parameters, "record": self._records, "group": process.groups}
        for other, names in {**taken, "constant": process.constants, "variable": process.variables}.items():
            if other != what and name in names:
                raise UserError(f"The {what} '{name}' has the name of a {other}.", "Rename or remove one of them.")

    def _settle(self, key: str) -> SetUp | None:
        if key in self._settling:
            raise UserError(f"'{key.split('.')[-1]}' is defined through itself.", "Break the circle.")
        if key not in self._settled:
            if len(self._settling) > MAX_CHAIN:
                raise UserError("Too many constants are used before they are defined.", "Put them in order.")
            place, made = Place(process=self.process.name, key=key), None
            self._settling.append(key)
            with self._report.at(place):
                made = self._makers[key]()
                self.set_up.append((place, made))
            self._settled[self._settling.pop()] = made
        return self._settled[key]

    def _fixed(self, expr: Expr) -> Expr:
        if not is_invariant(expr):
            advice = "Use parameters and constants. For a size that is known later, declare a [] array and resize it."
            raise UserError("This is computed once, at the start, so it cannot use variables or time().", advice)
        return expr

    def _constant(self, name: str, text: str) -> Define:
        self.check_unused(name, "constant")
        value = self._fixed(self.value(text))
        element = stored_type(value.type, value.bounds)
        return Define(Symbol(name, "constant", element, bounds=value.bounds, uniform=is_uniform(value)), value)

    def _group(self, name: str, text: str) -> SplitGroup:
        self.check_unused(name, "group")
        if name in self.counts:
            raise UserError(f"The group '{name}' has the name of a process.", "Rename one of them.")
        return SplitGroup(Team("group", name), self._fixed(self.whole(text, "A group's value")))

    def _variable(self, name: str, text: str) -> Declare:
        self.check_unused(name, "variable")
        element, ndim, sizes = parse_type(text, self._records)
        shape = None if sizes is None else tuple(map(self._fixed, checked_shape(self, sizes)))
        return Declare(Symbol(name, "variable", element, ndim, shape))

    def _grid(self, grid: Grid) -> SetUpGrid:
        if not 1 <= len(grid.dims) <= MAX_DIMENSIONS:
            raise UserError(f"A grid has 1 to {MAX_DIMENSIONS} dimensions.", "Write dims: [auto, auto].")
        wrap = grid.wrap * len(grid.dims) if len(grid.wrap) == 1 else grid.wrap or ("false",) * len(grid.dims)
        if len(wrap) != len(grid.dims):
            raise UserError("The grid's wrap and dims differ in length.", "Give true or false for each dimension.")
        dims = (None if text == "auto" else self._fixed(self.whole(text, "A dimension")) for text in grid.dims)
        return SetUpGrid(tuple(dims), tuple(self._fixed(self.condition(text)) for text in wrap))


@dataclass
class StepScope(Scope):
    """Adds the variables of the loops around a step."""

    home: ProcessScope
    bound: Mapping[str, Symbol | Expr | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__init__(self.home.parameters, self.home.counts)

    def binding(self, name: str, meaning: Symbol | Expr | None) -> "StepScope":
        return StepScope(self.home, {**self.bound, name: meaning})

    def find(self, name: str) -> Symbol | Expr | None:
        return _sound(self.bound[name]) if name in self.bound else self.home.find(name)

    def known_names(self) -> Iterable[str]:
        return (*self.bound, *self.home.known_names())

    def unknown_name_advice(self) -> str:
        return self.home.unknown_name_advice()

    def member(self, owner: str, attribute: str) -> Expr | None:
        return self.home.member(owner, attribute)

    def grid_dimensions(self) -> int:
        return self.home.grid_dimensions()


def checked_shape(scope: Scope, nodes: Iterable[ast.expr]) -> list[Expr]:
    shape = [_checked_size(scope, node) for node in nodes]
    if math.prod(max(size.bounds[0], 0) for size in shape) > MAX_ELEMENTS:
        raise UserError(f"An array holds at most {MAX_ELEMENTS:,} elements.", "Give each rank only its own part.")
    return shape


def _checked_size(scope: Scope, node: ast.expr) -> Expr:
    size = Compiler(scope).whole(node, "A size")
    if size.bounds[1] < 0 or size.bounds[0] > INT_BOUNDS[1]:
        raise UserError(f"An array cannot have the size {ast.unparse(node)}.", f"Sizes run from 0 to {INT_BOUNDS[1]}.")
    return size


def _sound(meaning: T | None) -> T:
    if meaning is None:
        raise AlreadyReported
    return meaning

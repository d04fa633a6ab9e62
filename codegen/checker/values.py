"""The values of the interpreter. What it cannot know, such as the result of a code step, is an Unknown."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from groundwork.findings import Place

MAX_CELLS = 256  # the contents of a larger array are not followed


class Unknown:
    """Stands for one value, or for all the contents of an array. The same object is the same value."""

    __slots__ = ()


Cell: TypeAlias = Any  # a number, a text or an Unknown
Contents: TypeAlias = tuple[Cell, ...] | Unknown


class Array(NamedTuple):
    """An array, or one record. Its cells are its numbers in the order of memory."""

    shape: tuple[Cell, ...]
    cells: Contents


class Fault(Exception):
    """A rank does something wrong. The message goes on from "Rank 3 "."""

    def __init__(self, kind: str, message: str, advice: str, rank: int | None = None, place: Place | None = None):
        self.kind, self.message, self.advice, self.rank, self.place = kind, message, advice, rank, place


class Undetermined(Exception):
    """A rank cannot go on until one of the options has been chosen for an Unknown."""

    def __init__(self, options: Sequence[Cell]) -> None:
        self.options = options


class Knowledge:
    """How Unknowns were computed from each other, and what has been assumed of them.

    So ranks that test the same thing go the same way. Forgetting is safe: it only adds ways to be tried.
    """

    __slots__ = ("assumed", "derived", "loops")

    def __init__(self) -> None:
        self.derived: dict[tuple[Hashable, ...], Unknown] = {}
        self.assumed: dict[Unknown, Cell] = {}
        self.loops: dict[Unknown, frozenset[int]] = {}  # for a loop's first index, the ranks that have entered it

    def copy(self) -> "Knowledge":
        twin = Knowledge()
        twin.derived, twin.assumed, twin.loops = self.derived.copy(), self.assumed.copy(), self.loops.copy()
        return twin

    def derive(self, *formula: Hashable) -> Unknown:
        if (known := self.derived.get(formula)) is None:
            known = self.derived[formula] = Unknown()
        return known

    def cells(self, contents: Contents, start: int, number: int) -> tuple[Cell, ...]:
        if isinstance(contents, Unknown):
            return tuple(self.derive("cell", contents, offset) for offset in range(start, start + number))
        return contents[start : start + number]

    def condense(self, names: dict[Unknown, int], holders: dict[Unknown, set[int]]) -> Hashable:
        """Forget what no rank can come upon again, and return the rest in terms of `names`, which is extended."""
        held, reachable = set(names), []
        for formula, result in self.derived.items():
            sources = [holders.get(part) for part in formula if isinstance(part, Unknown)]
            if all(sources):
                askers = set.intersection(*filter(None, sources))
                # The indices of a loop form a chain, which would grow for ever if its start were kept.
                if not (result in self.loops and askers <= self.loops[result]):
                    holders[result] = holders.get(result, set()) | askers
                    reachable.append((formula, result))
        needed, kept = held | self.assumed.keys(), []
        for formula, result in reversed(reachable):
            if result in needed:
                needed.update(part for part in formula if isinstance(part, Unknown))
                kept.append((formula, result))
        self.derived = dict(reversed(kept))
        for result in self.derived.values():
            names.setdefault(result, len(names))
        self.assumed = {unknown: value for unknown, value in self.assumed.items() if unknown in names}
        self.loops = {start: ranks for start, ranks in self.loops.items() if start in names}
        formulas = (
            (names[result], *((names[part],) if isinstance(part, Unknown) else part for part in formula))
            for formula, result in self.derived.items()
        )
        return (
            frozenset(formulas),
            frozenset((names[unknown], value) for unknown, value in self.assumed.items()),
            frozenset((names[start], ranks) for start, ranks in self.loops.items()),
        )

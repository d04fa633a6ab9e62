"""A lab, as its folder describes it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

LAB_FILE, INSTRUCTIONS = "lab.yaml", "instructions.md"
START, WORK, SOLUTION, HIDDEN, PICTURES = "start", "work", "solution", "hidden", "pictures"
HIDDEN_CHECKS = f"{HIDDEN}/checks.yaml"


@dataclass(frozen=True)
class Span:
    low: float = -math.inf
    high: float = math.inf

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    def __str__(self) -> str:
        low, high = f"{self.low:,.15g}", f"{self.high:,.15g}"
        if self.low == self.high:
            return f"exactly {low}"
        if self.low == -math.inf:
            return f"at most {high}"
        return f"at least {low}" if self.high == math.inf else f"{low} to {high}"


@dataclass(frozen=True)
class Tolerance:
    amount: float = 0
    relative: bool = False

    def allows(self, found: float, expected: float) -> bool:
        return abs(found - expected) <= self.amount * (abs(expected) if self.relative else 1)

    def __str__(self) -> str:
        return f"{self.amount * 100:g}%" if self.relative else f"{self.amount:g}"


@dataclass(frozen=True)
class Check:
    """The mappings from a number are by the number of ranks."""

    name: str
    ranks: tuple[int, ...]
    parameters: Mapping[str, str] = field(default_factory=dict)  # all of the lab's, in its order
    points: float = 1
    hint: str = ""
    hidden: bool = False
    strict: bool = False
    inputs: Mapping[str, Path] = field(default_factory=dict)
    output: Mapping[int, str] = field(default_factory=dict)
    files: Mapping[str, Path] = field(default_factory=dict)
    any_order: bool = False
    tolerance: Tolerance = Tolerance()
    requires: tuple[tuple[str, ...], ...] = ()  # one call out of each
    forbids: tuple[str, ...] = ()
    messages: Mapping[int, Span] = field(default_factory=dict)
    bytes: Mapping[int, Span] = field(default_factory=dict)
    busiest_sender: Mapping[int, Span] = field(default_factory=dict)
    efficiency: float | None = None
    balance: float | None = None

    @property
    def is_timed(self) -> bool:
        return self.efficiency is not None or self.balance is not None

    @property
    def counts_calls(self) -> bool:
        return bool(self.requires or self.forbids or self.messages or self.bytes or self.busiest_sender)


@dataclass(frozen=True)
class Lab:
    folder: Path
    title: str
    summary: str
    seconds: float  # for each run
    checks: tuple[Check, ...]

    @property
    def work(self) -> Path:
        return self.folder / WORK

    @property
    def starter(self) -> Path:
        """A student's copy can be handed on as it is."""
        return self.folder / START if (self.folder / START).is_dir() else self.work

"""Finds deadlocks and other faults by interpreting all ranks of a program, with no compiler and no MPI."""

from codegen.checker.search import DEFAULT_BUDGET, QUICK_BUDGET, Verdict, check
from codegen.checker.walk import Frame, RankState, Seat, Transfer, Walk, walk

__all__ = [
    "DEFAULT_BUDGET",
    "QUICK_BUDGET",
    "Frame",
    "RankState",
    "Seat",
    "Transfer",
    "Verdict",
    "Walk",
    "check",
    "walk",
]

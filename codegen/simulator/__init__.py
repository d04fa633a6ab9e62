"""Executes a drawing in simulated time, on the checker's interpreter, and gives the trace of that."""

from codegen.simulator.inputs import Assumptions, Network, Passage, Question, Timings
from codegen.simulator.limits import MOST_EVENTS, MOST_RANKS
from codegen.simulator.simulation import Simulated, simulate

__all__ = [
    "MOST_EVENTS",
    "MOST_RANKS",
    "Assumptions",
    "Network",
    "Passage",
    "Question",
    "Simulated",
    "Timings",
    "simulate",
]

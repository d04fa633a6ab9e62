"""What a prediction may suppose to be different."""

from dataclasses import dataclass

import numpy as np

from groundwork.errors import UserError, did_you_mean
from groundwork.words import counted
from tracer.table import Ints
from tracer.trace import Role, Trace
from viz.analysis.machines.model import Curves, Link, Points

_LEAST, _MOST = 1e-6, 1e6
_BEFORE = "the code before "


@dataclass(frozen=True)
class WhatIf:
    """The numbers are factors, but for `balance`: the share of the differences between ranks that goes away."""

    latency: float = 1
    bandwidth: float = 1
    speed: float = 1
    step: str = ""  # one of `step_names`
    step_speed: float = 1
    balance: float = 0
    untraced: bool = False
    ranks_per_node: int | None = None

    def __post_init__(self) -> None:
        for what, factor, least in (
            ("the latency", self.latency, 0),
            ("the bandwidth", self.bandwidth, _LEAST),
            ("the processors' speed", self.speed, _LEAST),
            ("a step's speed", self.step_speed, _LEAST),
        ):
            if not least <= factor <= _MOST:
                advice = f"Give a number from {least:g} to {_MOST:g}: 2 doubles it, and 0.5 halves it."
                raise UserError(f"{factor:g} is no factor for {what}.", advice)
        if not 0 <= self.balance <= 1:
            raise UserError(f"Work cannot be balanced by {self.balance:g}.", "Give a share from 0 to 1.")
        if self.ranks_per_node is not None and not 1 <= self.ranks_per_node <= 1 << 30:
            raise UserError(f"A node cannot have {self.ranks_per_node:,} ranks.", "Give a number from 1 to 2^30.")

    def words(self) -> list[str]:
        factors = [("latency", self.latency), ("bandwidth", self.bandwidth), ("processor speed", self.speed)]
        factors += [(f"speed of '{self.step}'", self.step_speed)] * bool(self.step)
        words = [f"{name} \N{MULTIPLICATION SIGN} {factor:.3g}" for name, factor in factors if factor != 1]
        words += [f"work {self.balance:.0%} balanced"] * bool(self.balance) + ["no tracing"] * self.untraced
        return words + ([f"{counted(self.ranks_per_node, 'rank')} a node"] if self.ranks_per_node else [])

    def changed(self, link: Link) -> Link:
        """Latency is all that an empty message costs, with the overheads; bandwidth is about the rest."""
        if self.latency == self.bandwidth == 1:
            return link
        scaled = {name: getattr(link, name) * self.latency for name in "Log"} | {"G": link.G / self.bandwidth}
        if link.curves:
            curves = {name: self._stretched(points, link.eager_limit) for name, points in link.curves}
            scaled["curves"] = Curves.model_construct(None, **curves)
        return link.model_copy(update=scaled)

    def _stretched(self, points: Points, eager_limit: int) -> Points:
        times, large = np.array(points.seconds), np.array(points.bytes) > eager_limit
        fixed = np.full(len(times), times[0])
        if large.any() and not large[0]:  # the step at the limit is the handshake
            fixed[large] += max(0, times[large][0] - times[~large][-1])
        fixed = np.minimum(fixed, times)
        return points.model_copy(update={"seconds": list(fixed * self.latency + (times - fixed) / self.bandwidth)})


def step_names(trace: Trace) -> list[str]:
    """What can be made faster. Code without steps has the stretches that `diagnose` names by the call after them."""
    marked = trace.regions.name[np.isin(trace.regions.role, (Role.STEP, Role.USER))]
    return list(dict.fromkeys([*marked, *sorted(filter(None, _stretches(trace)), key=_in_order_of_lines)]))


def calls_after(trace: Trace, name: str) -> Ints:
    """For each interval, 1 if the code before it is the stretch of this name."""
    stretches = _stretches(trace)
    if not name or name not in stretches:
        return np.zeros(len(trace.intervals), np.int8)
    return np.array([*(each == name for each in stretches), False], np.int8)[trace.intervals.site]


def _stretches(trace: Trace) -> list[str]:
    """For each call site, the name of the code before it, if it has one."""
    if (trace.regions.role == Role.STEP).any():
        return []
    return [
        f"{_BEFORE}{file}:{line}" if line else "" for file, line in zip(trace.sites.file, trace.sites.line, strict=True)
    ]


def _in_order_of_lines(name: str) -> tuple[str, int]:
    file, _, line = name.rpartition(":")
    return file, int(line)


def step_named(trace: Trace, words: str) -> str:
    """By its whole name, or by a part that no other has."""
    names = step_names(trace)
    found = [name for name in names if name == words]
    found = found or [name for name in names if name.startswith(_BEFORE) and name.endswith((f" {words}", f"/{words}"))]
    found = found or [name for name in names if words.casefold() in name.casefold()]
    if len(found) == 1:
        return found[0]
    if not names:
        advice = "Mark regions in the code, build it with -g, or change the speed of all."
        raise UserError("This trace has no steps, regions or lines.", advice)
    listed = "Choose from: " + ", ".join(f"'{name}'" for name in (found or names)[:20]) + "."
    if found:
        raise UserError(f"Several steps have '{words}' in their name.", listed)
    marked = [name for name in names if not name.startswith(_BEFORE)]  # a line near by is other code
    raise UserError(f"This trace has no step '{words}'.", did_you_mean(words, marked, listed))

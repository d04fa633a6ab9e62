"""What a prediction may suppose to be different."""

from dataclasses import dataclass

import numpy as np

from groundwork.errors import UserError, did_you_mean
from groundwork.words import counted
from tracer.trace import Role, Trace
from viz.analysis.machines.model import Curves, Link, Points

_LEAST, _MOST = 1e-6, 1e6


@dataclass(frozen=True)
class WhatIf:
    """The numbers are factors, but for `balance`: the share of the differences between ranks that goes away."""

    latency: float = 1
    bandwidth: float = 1
    speed: float = 1
    step: str = ""  # the name of a step, or of a region that the user marked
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
    """What can be made faster."""
    return list(dict.fromkeys(trace.regions.name[np.isin(trace.regions.role, (Role.STEP, Role.USER))]))


def step_named(trace: Trace, words: str) -> str:
    """By its whole name, or by a part that no other has."""
    names = step_names(trace)
    found = [words] if words in names else [name for name in names if words.casefold() in name.casefold()]
    if len(found) == 1:
        return found[0]
    if not names:
        raise UserError("This trace has no steps or regions.", "Mark regions in the code, or change the speed of all.")
    listed = "Choose from: " + ", ".join(f"'{name}'" for name in (found or names)[:20]) + "."
    if found:
        raise UserError(f"Several steps have '{words}' in their name.", listed)
    raise UserError(f"This trace has no step '{words}'.", did_you_mean(words, names, listed))

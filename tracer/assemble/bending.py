"""The least delays, changing slowly along each clock, with which nothing arrives before it left."""

from dataclasses import dataclass

import numpy as np

from tracer.assemble.precedence import Flights
from tracer.table import Floats, Ints

_SLOPES = (*(1e-7 * 4**power for power in range(12)), np.inf)  # infinity lets a clock jump ahead
_STEEPEST_FALL = 0.5  # so that time never stands still
_SETTLED = 0.25  # nanoseconds
_FIRST_REVIEW, _PROGRESS, _MOST_ROUNDS = 16, 0.75, 512


@dataclass(frozen=True)
class Bend:
    """The delay of each clock at some times, with straight lines between them. Ordered by clock and time."""

    clock: Ints
    time: Floats
    delay: Floats

    def of(self, clock: int) -> tuple[Floats, Floats]:
        first, beyond = np.searchsorted(self.clock, np.array([clock, clock + 1], self.clock.dtype))
        return self.time[first:beyond], self.delay[first:beyond]


class Points:
    """Both ends of some flights, and further points, ordered by clock and time."""

    def __init__(self, flights: Flights, clock: Ints | None = None, time: Floats | None = None) -> None:
        # numpy orders complex numbers by their real part first.
        others = [] if clock is None or time is None else [clock + 1j * time]
        keys = np.concatenate([flights.source + 1j * flights.left, flights.target + 1j * flights.arrived, *others])
        keys, index = np.unique(keys, return_inverse=True)
        self.clock, self.time = keys.real.astype(np.int32), keys.imag.copy()
        self.source, self.target, self.others = np.split(index, [len(flights), 2 * len(flights)])
        self.flight = flights.arrived - flights.left

    def least(
        self, floor: Floats, rise: Floats | float, fall: Floats | float, *, margin: float = 0.0, mirrored: bool = False
    ) -> tuple[Floats, bool]:
        """The least delays above `floor` that leave each flight `margin` long, and whether they were reached.

        `rise` and `fall` limit their slope. `mirrored` asks the same of advances instead of delays.
        """
        source, target = (self.target, self.source) if mirrored else (self.source, self.target)
        may_jump = bool(np.isinf(rise).any())
        delay, review, were_short = floor.copy(), _FIRST_REVIEW, np.inf
        for done in range(_MOST_ROUNDS + may_jump * int(self.clock.max(initial=0))):
            delay = _running_greatest(self.clock, delay, fall * self.time)
            if not may_jump:
                delay = _running_greatest(-self.clock[::-1], delay[::-1], -(rise * self.time)[::-1])[::-1]
            needed = delay[source] - self.flight + margin
            is_short = needed > delay[target] + _SETTLED
            if not is_short.any():
                return delay, True
            if done == review and not may_jump:
                # Under too tight a slope, the clocks push each other ahead for ever.
                if is_short.sum() > _PROGRESS * were_short:
                    break
                review, were_short = 2 * review, is_short.sum()
            np.maximum.at(delay, target[is_short], needed[is_short])
        return delay, False


def _running_greatest(group: Ints, values: Floats, ramp: Floats) -> Floats:
    """No value lies further below an earlier one of its group than the ramp has risen since."""
    keys = np.empty(len(values), np.complex128)
    keys.real, keys.imag = group, values + ramp
    np.maximum.accumulate(keys, out=keys)
    return keys.imag - ramp


def gentlest_bend(flights: Flights, least_slope: float) -> tuple[Bend, float] | None:
    """With its slope. None if the flights go round in a circle, which only a wrong match can cause."""
    points = Points(flights)
    for slope in (slope for slope in _SLOPES if slope >= least_slope):
        floor, fall = np.zeros(len(points.time)), min(slope, _STEEPEST_FALL)
        delay, settled = points.least(floor, slope, fall, margin=2 * _SETTLED)  # which outlasts rounding
        if settled:
            return Bend(points.clock, points.time, delay), slope
    return None

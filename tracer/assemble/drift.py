"""What flights tell about the clocks: the rates that were not measured, and how far off each clock may still be."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import product

import numpy as np

from tracer.assemble.bending import Points
from tracer.assemble.clocks import MOST_DRIFT, Clock, doubt_between
from tracer.assemble.precedence import Flights
from tracer.table import Floats, Ints, Table, column, selected

WANDER = 2e-6  # by how much a clock's rate is assumed to stray from its mean, unless the flights show more
_WANDERS = [WANDER * 4**power for power in range(11)]
_DRIFTS = [MOST_DRIFT * 8**power for power in range(4)]
_SHARES = (0.0, 0.1, 0.3)
_MOST_ROUNDS = 256


@dataclass(frozen=True, eq=False)
class Doubts(Table):
    """What is known of each clock's line: its errors at two times, or its error at one and that of its rate."""

    first: Floats = column(np.float64)
    first_error: Floats = column(np.float64)
    last: Floats = column(np.float64)
    last_error: Floats = column(np.float64)
    is_open: Ints = column(np.int8)  # with no second reading
    rate_error: Floats = column(np.float64)

    def of_lines(self, clock: Ints, time: Floats) -> Floats:
        """Without what an open clock's rate adds."""
        own = selected(self, clock)
        between = doubt_between(time, own.first, own.first_error, own.last, own.last_error)
        return np.where(own.is_open, own.first_error, between)

    def at(self, clock: Ints, time: Floats, wander: float) -> Floats:
        own = selected(self, clock)
        since, until = np.abs(time - own.first), np.abs(time - own.last)
        strayed = np.where(own.is_open, (own.rate_error + wander) * since, wander * np.minimum(since, until))
        return np.where(clock == 0, 0.0, self.of_lines(clock, time) + strayed)


def doubts_of(clocks: Sequence[Clock]) -> Doubts:
    rows = [(0.0, 0.0, 1.0, 0.0, False, 0.0)]
    for clock in clocks[1:]:
        first, last = clock.anchors[0], clock.anchors[-1]
        span = max(last.time - first.time, 1.0)
        rate_error = MOST_DRIFT if first is last else (first.error + last.error) / span
        rows.append((first.time, first.error, first.time + span, last.error, first is last, rate_error))
    return Doubts.of(**{spec.name: values for spec, values in zip(fields(Doubts), np.array(rows).T, strict=True)})


def open_rates(doubts: Doubts, flights: Flights) -> tuple[Floats, Doubts]:
    """The share by which to stretch each clock that has only its first reading, and the doubts after that."""
    flights = selected(flights, flights.arrived > 0)
    source, target, flight = flights.source, flights.target, flights.arrived - flights.left
    room = flight + doubts.of_lines(source, flights.left) + doubts.of_lines(target, flights.arrived)
    # The two clocks are stretched from different times, and up to different times.
    since = np.abs(doubts.first) * doubts.is_open
    uneven = np.abs(flight) + since[source] + since[target]
    for wander, drift in product(_WANDERS, _DRIFTS):
        lead = (room + drift * uneven) / flights.arrived + 2 * wander  # the most by which the source's exceeds
        limit = drift * doubts.is_open
        # The limit is believed only if half of it would do.
        if _least_rates(limit / 2, source, target, lead) is None:
            continue
        if not (possible := _rates(limit, source, target, lead)):
            continue
        # Allowances add up unevenly round a ring, so the best guess takes as little of them as it can.
        late, bare = flights.arrived >= flights.arrived.max(initial=0) / 2, flight / flights.arrived
        guesses = (_rates(limit, source[late], target[late], (bare + share * (lead - bare))[late]) for share in _SHARES)
        least, most = possible
        low, high = np.clip(next(filter(None, guesses), possible), least, most)
        rate = np.where(high - low < limit / 2, (low + high) / 2, np.clip(0.0, low, high))
        error = np.maximum(rate - least, most - rate) + wander - WANDER
        return rate, replace(doubts, rate_error=np.where(doubts.is_open, error, doubts.rate_error))
    return np.zeros(len(doubts)), doubts


def _rates(limit: Floats, source: Ints, target: Ints, lead: Floats) -> tuple[Floats, Floats] | None:
    """The least and the greatest."""
    least = _least_rates(limit, source, target, lead)
    mirrored = None if least is None else _least_rates(limit, target, source, lead)
    return None if least is None or mirrored is None else (least, -mirrored)


def _least_rates(limit: Floats, source: Ints, target: Ints, lead: Floats) -> Floats | None:
    """Within the limits, with no source's above its target's by more than `lead`."""
    rates = -limit
    for _ in range(min(len(limit) + 1, _MOST_ROUNDS)):
        before = rates.copy()
        np.maximum.at(rates, target, rates[source] - lead)
        if (rates > limit).any():
            return None
        if np.array_equal(before, rates):
            return rates
    return None


def true_delays(doubts: Doubts, flights: Flights, times: Floats) -> tuple[Floats, Floats]:
    """For each clock and each stretch between `times`, the least and the most that its line may be behind."""
    count = len(doubts)
    points = Points(flights, np.repeat(np.arange(count), len(times)), np.tile(times, count))

    def bounds(wander: float) -> tuple[Floats, Floats, Floats, bool]:
        doubt = doubts.at(points.clock, points.time, wander)
        slopes = np.append(0.0, doubts.rate_error[1:] + wander)
        slope = slopes[points.clock]
        (least, settled), (most, _) = (points.least(-doubt, slope, slope, mirrored=side) for side in (False, True))
        return least, -most, slopes, settled and bool((least <= doubt + 1).all())

    for wander in _WANDERS:
        least, most, slopes, fits = bounds(wander)
        if fits:
            break
    if wander > WANDER:  # flights show only part of how far a rate strayed
        least, most, slopes, fits = bounds(4 * wander)
    if not fits:
        most = doubts.at(points.clock, points.time, wander) + np.abs(np.minimum(points.flight, 0)).max(initial=0)
        least = -most
    least, most = least[points.others].reshape(count, -1), most[points.others].reshape(count, -1)
    between = slopes[:, None] * np.diff(times)
    return (least[:, 1:] + least[:, :-1] - between) / 2, (most[:, 1:] + most[:, :-1] + between) / 2

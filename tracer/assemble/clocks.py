"""From the ticks of each host to one time line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tracer.assemble.threads import ThreadLog
from tracer.consistency import LATEST
from tracer.table import Ints


@dataclass(frozen=True)
class Clock:
    number: int
    zero: int
    tick: float  # in nanoseconds

    def nanoseconds(self, ticks: ArrayLike) -> Ints:
        elapsed = np.subtract(ticks, self.zero) * self.tick
        return np.asarray(np.rint(elapsed).clip(-LATEST, LATEST), np.int64)  # damaged times must not wrap around


def clocks_of(logs: Sequence[ThreadLog]) -> list[Clock]:
    """Each thread's clock. Those of a host share one, whose zero is when the first of them left MPI_Init."""
    keys = [(log.raw.host, bool(log.raw.header["counts_cycles"])) for log in logs]
    hosts: dict[tuple[str, bool], list[ThreadLog]] = {}
    for key, log in zip(keys, logs, strict=True):
        hosts.setdefault(key, []).append(log)
    clocks = {}
    for number, ((host, counts_cycles), own) in enumerate(hosts.items()):
        ticks, nanoseconds = max(map(_measured_span, own))
        zero = min((log.started for log in own if log.started), default=min(log.first for log in own))
        clocks[host, counts_cycles] = Clock(number, zero, nanoseconds / ticks if counts_cycles and ticks > 0 else 1.0)
    return [clocks[key] for key in keys]


def _measured_span(log: ThreadLog) -> tuple[int, int]:
    return log.clock[0] - int(log.raw.header["first_ticks"]), log.clock[1] - int(log.raw.header["first_ns"])


def causal_shifts(clocks: int, source: Ints, target: Ints, flight: Ints) -> Ints | None:
    """The least delay of each clock with which no message arrives before it was sent. None where no delays do that."""
    pairs, pair = np.unique(source.astype(np.int64) * clocks + target, return_inverse=True)
    shortest = np.full(len(pairs), np.iinfo(np.int64).max)
    np.minimum.at(shortest, pair, flight)
    shifts = np.zeros(clocks, np.int64)
    for _ in range(clocks + 1):
        needed = shifts.copy()
        np.maximum.at(needed, pairs % clocks, shifts[pairs // clocks] - shortest)
        if np.array_equal(needed, shifts):
            return shifts
        shifts = needed
    return None

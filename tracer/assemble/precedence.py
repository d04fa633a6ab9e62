"""What must come before what on different clocks: the start of one call, and the end of another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracer.assemble.clocks import CHUNK
from tracer.table import Floats, Ints, Table, column, joined, selected
from tracer.trace import NONE, Trace

_BARRIERS = ["MPI_Barrier", "MPI_Ibarrier"]
# In these, whoever gets data needs something of everyone who gives data.
_EXCHANGES = [
    name
    for stem in (
        *("bcast", "reduce", "allreduce", "reduce_scatter", "reduce_scatter_block", "alltoall"),
        *("gather", "gatherv", "scatter", "scatterv", "allgather", "allgatherv"),
    )
    for name in (f"MPI_{stem.capitalize()}", f"MPI_I{stem}")
]


@dataclass(frozen=True, eq=False)
class Pairs(Table):
    """The interval `cause` started before the interval `effect` ended."""

    cause: Ints = column(np.int32)
    effect: Ints = column(np.int32)


@dataclass(frozen=True, eq=False)
class Flights(Table):
    """Pairs, as clocks and times."""

    source: Ints = column(np.int32)
    target: Ints = column(np.int32)
    left: Floats = column(np.float64)
    arrived: Floats = column(np.float64)


class Precedence:
    """It follows the trace's times as they are changed. A collective gives pairs in proportion to its ranks."""

    def __init__(self, trace: Trace, clock_of_thread: Ints) -> None:
        self._intervals, self._messages, self._parts = trace.intervals, trace.messages, trace.collectives
        self._clock = clock_of_thread
        parts, names = trace.collectives, [name.removesuffix("_c") for name in trace.regions.name]
        region = trace.intervals.region[parts.call]
        is_barrier, is_exchange = np.isin(names, _BARRIERS)[region], np.isin(names, _EXCHANGES)[region]
        in_one_group = ~np.isin(parts.communicator, trace.members.communicator[trace.members.side != 0])
        self._gives = in_one_group & (is_barrier | (is_exchange & (parts.bytes_sent > 0)))
        self._needs = in_one_group & (is_barrier | (is_exchange & (parts.bytes_received > 0))) & (parts.done != NONE)
        self._operations = int(parts.operation.max(initial=0)) + 1

    def flights(self, pairs: Pairs) -> Flights:
        intervals = self._intervals
        return Flights.of(
            source=self._clock[intervals.thread[pairs.cause]],
            target=self._clock[intervals.thread[pairs.effect]],
            left=intervals.start[pairs.cause],
            arrived=intervals.end[pairs.effect],
        )

    def sample(self, most: int) -> Pairs:
        """Some from all over the run, and all of a small one. Collectives give them in both directions."""
        parts = self._parts
        giver, needer = np.full((2, self._operations), NONE, np.int32)
        for rows in _chunks(len(parts)):
            operation, gives, needs = parts.operation[rows], self._gives[rows], self._needs[rows]
            giver[operation[gives]], needer[operation[needs]] = parts.call[rows][gives], parts.done[rows][needs]
        messages, some = _some(len(self._messages), most), _some(len(parts), most)
        giving, needing = some[self._gives[some]], some[self._needs[some]]
        found = [
            self._crossing(self._messages.send[messages], self._messages.receive[messages]),
            self._crossing(giver[parts.operation[needing]], parts.done[needing]),
            self._crossing(parts.call[giving], needer[parts.operation[giving]]),
        ]
        return joined(Pairs, found)

    def backward(self, most: int) -> Pairs:
        """Those whose order is wrong; where they are more than about `most`, the worst of each stretch."""
        parts, messages, last_giver = self._parts, self._messages, self._last_givers()
        each = max(1, most * CHUNK // max(len(messages) + len(parts), CHUNK))
        found = [self._worst(messages.send[rows], messages.receive[rows], each) for rows in _chunks(len(messages))]
        for rows in _chunks(len(parts)):
            needs = self._needs[rows]
            found.append(self._worst(last_giver[parts.operation[rows][needs]], parts.done[rows][needs], each))
        return joined(Pairs, found)

    def _last_givers(self) -> Ints:
        parts = self._parts
        latest, giver = np.full(self._operations, np.iinfo(np.int64).min), np.full(self._operations, NONE, np.int32)
        for rows in _chunks(len(parts)):
            operation, call = parts.operation[rows][self._gives[rows]], parts.call[rows][self._gives[rows]]
            start = self._intervals.start[call]
            np.maximum.at(latest, operation, start)
            is_latest = start == latest[operation]
            giver[operation[is_latest]] = call[is_latest]
        return giver

    def _crossing(self, cause: Ints, effect: Ints) -> Pairs:
        thread = self._intervals.thread
        crosses: NDArray[np.bool_] = self._clock[thread[cause]] != self._clock[thread[effect]]
        return selected(Pairs.of(cause=cause, effect=effect), crosses & (cause != NONE) & (effect != NONE))

    def _worst(self, cause: Ints, effect: Ints, most: int) -> Pairs:
        start, end = self._intervals.start, self._intervals.end
        is_backward = end[effect] < start[cause]
        pairs = self._crossing(cause[is_backward], effect[is_backward])
        if len(pairs) <= most:
            return pairs
        stretch = -(-len(pairs) // most)
        flight = np.pad(end[pairs.effect] - start[pairs.cause], (0, -len(pairs) % stretch))
        return selected(pairs, flight.reshape(-1, stretch).argmin(axis=1) + np.arange(0, len(pairs), stretch))


def _chunks(length: int) -> Iterator[slice]:
    return (slice(first, first + CHUNK) for first in range(0, length, CHUNK))


def _some(length: int, most: int) -> Ints:
    """Not at even steps, which could fall in with the program's own rhythm."""
    if length <= most:
        return np.arange(length)
    return np.unique(np.random.default_rng(0).integers(length, size=most))

"""The Trace: what happened in a run, as numpy columns. Measured, imported and simulated runs all take this form.

Times are whole nanoseconds from the trace's start. A column that names a row of another table holds NONE for no row.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

import numpy as np

from tracer.table import Floats, Ints, Table, Texts, column

NONE = -1


class State(IntEnum):
    """What a thread is doing. The numbers are stored."""

    COMPUTE = 0
    SEND = 1
    RECEIVE = 2
    WAIT = 3
    COLLECTIVE = 4
    ONE_SIDED = 5
    IO = 6
    MANAGEMENT = 7


class Role(IntEnum):
    """Where a region comes from. The numbers are stored."""

    CALL = 0
    STEP = 1
    USER = 2


@dataclass(frozen=True, eq=False)
class Ranks(Table):
    host: Texts = column(str, "")
    process: Texts = column(str, "")  # of the drawing


@dataclass(frozen=True, eq=False)
class Threads(Table):
    """Ordered by rank, each rank's main thread first. Between start and end, a thread in no interval computes."""

    rank: Ints = column(np.int32)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)
    open_call: Ints = column(np.int32, NONE)  # the interval of the call that it was in when it died


@dataclass(frozen=True, eq=False)
class Regions(Table):
    """The things that an interval can be: a call, a step of the drawing, or a region that the user named."""

    name: Texts = column(str)
    state: Ints = column(np.int8)  # COMPUTE for every step: its calls are intervals of their own
    role: Ints = column(np.int8, Role.CALL)
    step_id: Texts = column(str, "")


@dataclass(frozen=True, eq=False)
class Intervals(Table):
    """Ordered by thread, start and depth. Those of one thread nest: a call lies within its step."""

    thread: Ints = column(np.int32)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)
    region: Ints = column(np.int32)
    depth: Ints = column(np.int16, 0)
    step: Ints = column(np.int32, NONE)  # the region of the step that it is, or lies in


@dataclass(frozen=True, eq=False)
class Messages(Table):
    """Point-to-point messages. One never received has no `receive`; a receive without its send has no `send`.

    The time of a missing end is that of the other. `sender` and `receiver` are ranks of the whole run.
    """

    sender: Ints = column(np.int32)
    receiver: Ints = column(np.int32)
    send: Ints = column(np.int32)  # the interval that started the send
    receive: Ints = column(np.int32)  # the interval that completed the receive
    send_time: Ints = column(np.int64)
    receive_time: Ints = column(np.int64)
    bytes: Ints = column(np.int64)
    tag: Ints = column(np.int32, 0)
    communicator: Ints = column(np.int32, 0)


@dataclass(frozen=True, eq=False)
class Collectives(Table):
    """One row for each rank's part in a collective. The rows of one operation share its number."""

    operation: Ints = column(np.int32)
    call: Ints = column(np.int32)  # interval
    communicator: Ints = column(np.int32, 0)
    root: Ints = column(np.int32, NONE)
    bytes_sent: Ints = column(np.int64, 0)
    bytes_received: Ints = column(np.int64, 0)


@dataclass(frozen=True, eq=False)
class Transfers(Table):
    """One-sided transfers, from the rank that held the data to the rank that got it."""

    call: Ints = column(np.int32)  # interval
    source: Ints = column(np.int32)
    target: Ints = column(np.int32)
    bytes: Ints = column(np.int64)


@dataclass(frozen=True, eq=False)
class Counters(Table):
    name: Texts = column(str)
    unit: Texts = column(str, "")


@dataclass(frozen=True, eq=False)
class Samples(Table):
    counter: Ints = column(np.int32)
    thread: Ints = column(np.int32)
    time: Ints = column(np.int64)
    value: Floats = column(np.float64)


@dataclass(frozen=True, eq=False)
class Supersteps(Table):
    number: Ints = column(np.int32)
    rank: Ints = column(np.int32)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)


@dataclass(frozen=True, eq=False)
class Trace:
    ranks: Ranks
    threads: Threads
    regions: Regions
    intervals: Intervals
    messages: Messages = field(default_factory=Messages.of)
    collectives: Collectives = field(default_factory=Collectives.of)
    transfers: Transfers = field(default_factory=Transfers.of)
    counters: Counters = field(default_factory=Counters.of)
    samples: Samples = field(default_factory=Samples.of)
    supersteps: Supersteps = field(default_factory=Supersteps.of)
    origin: Literal["measured", "imported", "simulated"] = "measured"
    complete: bool = True
    notes: tuple[str, ...] = ()  # what is missing from it, and why

    @property
    def duration(self) -> int:
        return int(self.threads.end.max(initial=0))

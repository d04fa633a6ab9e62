"""The Trace: what happened in a run, as numpy columns. Measured, imported and simulated runs all take this form.

Times are whole nanoseconds from the trace's start. A column that names a row of another table holds NONE for no row.
"""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tracer.table import Floats, Ints, Table, Texts, column

NONE = -1
ANY = -2  # a wildcard for a peer or tag
CPU_TIME, MEMORY = "CPU time", "Resident memory"  # the counters of every measured run, on each rank's main thread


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
    IDLE = 8  # it has no work, or waits for the other threads of its rank to finish theirs


class Role(IntEnum):
    """Where a region comes from. The numbers are stored."""

    CALL = 0
    STEP = 1
    USER = 2
    MARK = 3  # an instant that the user named
    IDLE = 4  # nothing recorded it: it is what lies between a thread's chunks of work


class EventClass(StrEnum):
    """What a run may choose to record. The names are stored, and the order gives the monitoring library's bits."""

    POINT_TO_POINT = "point-to-point"
    COLLECTIVE = "collective"
    SYNCHRONISATION = "synchronisation"
    ONE_SIDED = "one-sided"
    IO = "io"
    MANAGEMENT = "management"
    USER = "user"

    @property
    def bit(self) -> int:
        return 1 << list(EventClass).index(self)


class SendMode(IntEnum):
    """The numbers are stored."""

    STANDARD = 0
    SYNCHRONOUS = 1
    BUFFERED = 2
    READY = 3


class Wildcard(IntEnum):
    """Bits that say what a receive, or the probe before it, left open. They are stored."""

    SOURCE = 1
    TAG = 2


class Reduction(IntEnum):
    """The numbers are stored."""

    NO = 0
    SUM = 1
    PROD = 2
    MIN = 3
    MAX = 4
    LAND = 5
    LOR = 6
    LXOR = 7
    BAND = 8
    BOR = 9
    BXOR = 10
    MINLOC = 11
    MAXLOC = 12
    OTHER = 13


class Operation(IntEnum):
    """What a call began. The numbers are stored."""

    SEND = 0
    RECEIVE = 1
    PROBE = 2
    COLLECTIVE = 3
    OTHER = 4  # a one-sided transfer or a file access


@dataclass(frozen=True, eq=False)
class Ranks(Table):
    host: Texts = column(str, "")
    process: Texts = column(str, "")  # of the drawing
    core: Ints = column(np.int32, NONE)  # where its main thread was seen most often
    host_cores: Ints = column(np.int32, NONE)
    finished: Ints = column(np.int8, 1)  # whether it was seen to reach MPI_Finalize
    queued: Ints = column(np.int64, NONE)  # how long its main thread was ready to run, but had no core
    allowed_cores: Ints = column(np.int32, NONE)  # on how many its main thread was allowed to run


@dataclass(frozen=True, eq=False)
class Threads(Table):
    """Ordered by rank, each rank's main thread first. Between start and end, a thread in no interval computes."""

    rank: Ints = column(np.int32)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)
    open_call: Ints = column(np.int32, NONE)  # the interval of the call that it was in when it died
    worker: Ints = column(np.int8, 0)  # whether it only runs chunks of work for its main thread
    queued: Ints = column(np.int64, NONE)  # as for a rank; of further threads only


@dataclass(frozen=True, eq=False)
class Regions(Table):
    """The things that an interval can be: a call, a step of the drawing, or a region or mark that the user named."""

    name: Texts = column(str)
    state: Ints = column(np.int8)  # COMPUTE for every step: its calls are intervals of their own
    role: Ints = column(np.int8, Role.CALL)
    step_id: Texts = column(str, "")

    @property
    def in_mpi(self) -> NDArray[np.bool_]:
        return np.asarray((self.state != State.COMPUTE) & (self.state != State.IDLE))


@dataclass(frozen=True, eq=False)
class Sites(Table):
    """Places in the source. Without debug information only the function may be known, and `line` is 0."""

    file: Texts = column(str)
    line: Ints = column(np.int32, 0)
    function: Texts = column(str, "")


@dataclass(frozen=True, eq=False)
class Datatypes(Table):
    """The element that a datatype repeats: "MPI_INT", or "3 MPI_DOUBLE, 1 MPI_INT", or "" if it is too intricate."""

    name: Texts = column(str)
    size: Ints = column(np.int64)  # bytes over size is the count of elements


@dataclass(frozen=True, eq=False)
class Intervals(Table):
    """Ordered by thread, start and depth. Those of one thread nest: a call lies within its step."""

    thread: Ints = column(np.int32)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)
    region: Ints = column(np.int32)
    depth: Ints = column(np.int16, 0)
    step: Ints = column(np.int32, NONE)  # the region of the step that it is, or lies in
    site: Ints = column(np.int32, NONE)


@dataclass(frozen=True, eq=False)
class Polls(Table):
    """Intervals that stand for a run of polls that found nothing."""

    call: Ints = column(np.int32)  # interval
    count: Ints = column(np.int64)


@dataclass(frozen=True, eq=False)
class Members(Table):
    """Who belongs to each communicator, window or file. It may be empty where that is not known."""

    communicator: Ints = column(np.int32)
    rank: Ints = column(np.int32)
    index: Ints = column(np.int32)  # its rank there
    side: Ints = column(np.int8, 0)  # 1 or 2 in an intercommunicator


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
    send_done: Ints = column(np.int32, NONE)  # the interval that completed the send, or freed its request
    post: Ints = column(np.int32, NONE)  # the interval that posted the receive, also one that never ended
    probe: Ints = column(np.int32, NONE)  # the interval of the first plain probe that found it
    mode: Ints = column(np.int8, SendMode.STANDARD)
    wildcards: Ints = column(np.int8, 0)
    datatype: Ints = column(np.int16, NONE)
    receive_datatype: Ints = column(np.int16, NONE)
    room: Ints = column(np.int64, NONE)  # the bytes that the receive could take


@dataclass(frozen=True, eq=False)
class Collectives(Table):
    """One row for each rank's part in a collective. The rows of one operation share its number."""

    operation: Ints = column(np.int32)
    call: Ints = column(np.int32)  # interval
    communicator: Ints = column(np.int32, 0)
    root: Ints = column(np.int32, NONE)
    bytes_sent: Ints = column(np.int64, 0)
    bytes_received: Ints = column(np.int64, 0)
    done: Ints = column(np.int32, NONE)  # the interval that completed it; `call` for a blocking one that returned
    datatype: Ints = column(np.int16, NONE)
    reduction: Ints = column(np.int8, Reduction.NO)


@dataclass(frozen=True, eq=False)
class Unfinished(Table):
    """Operations that were never seen to end: those of a call that did not return, and requests left behind."""

    call: Ints = column(np.int32)  # the interval that began it
    kind: Ints = column(np.int8)  # an Operation
    peer: Ints = column(np.int32, NONE)  # a rank, ANY or NONE; of a collective, its root
    tag: Ints = column(np.int32, 0)  # or ANY
    communicator: Ints = column(np.int32, 0)
    bytes: Ints = column(np.int64, 0)  # of a receive, its room
    datatype: Ints = column(np.int16, NONE)
    blocks: Ints = column(np.int32, NONE)  # the open call that cannot return without it


@dataclass(frozen=True, eq=False)
class Choices(Table):
    """Each rank's receives and successful probes from any source, in the order in which it made them."""

    call: Ints = column(np.int32)  # interval
    tag: Ints = column(np.int32)  # that it asked for, or ANY
    chosen: Ints = column(np.int32)  # the sender, or NONE if that is not known


@dataclass(frozen=True, eq=False)
class Transfers(Table):
    """One-sided transfers, from the rank that held the data to the rank that got it."""

    call: Ints = column(np.int32)  # interval
    source: Ints = column(np.int32)
    target: Ints = column(np.int32)
    bytes: Ints = column(np.int64)


@dataclass(frozen=True, eq=False)
class Accesses(Table):
    """Reads and writes of files, with the bytes that were asked for."""

    call: Ints = column(np.int32)  # interval
    bytes: Ints = column(np.int64)
    writes: Ints = column(np.int8)


@dataclass(frozen=True, eq=False)
class Counters(Table):
    name: Texts = column(str)
    unit: Texts = column(str, "")


@dataclass(frozen=True, eq=False)
class Samples(Table):
    """Ordered by counter, thread and time."""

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
    sites: Sites = field(default_factory=Sites.of)
    datatypes: Datatypes = field(default_factory=Datatypes.of)
    polls: Polls = field(default_factory=Polls.of)
    members: Members = field(default_factory=Members.of)
    unfinished: Unfinished = field(default_factory=Unfinished.of)
    choices: Choices = field(default_factory=Choices.of)
    accesses: Accesses = field(default_factory=Accesses.of)
    origin: Literal["measured", "imported", "simulated"] = "measured"
    paradigm: Literal["mpi", "bsp", "tasks"] = "mpi"  # what the program was written with
    complete: bool = True
    notes: tuple[str, ...] = ()  # what is missing from it, and why
    classes: tuple[EventClass, ...] = tuple(EventClass)  # those that were recorded
    clock_error: int | None = None  # how far times on different hosts may be off; 0 on one host, None if unknown
    overhead: float | None = None  # the share of its time that tracing cost the rank that it cost most

    @property
    def duration(self) -> int:
        return int(self.threads.end.max(initial=0))

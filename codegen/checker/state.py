"""The state of all ranks at one moment, and the instructions that they run."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from codegen.checker.values import Cell, Contents, Knowledge, Undetermined, Unknown
from codegen.expressions.tree import Team
from codegen.meaning.program import Channel
from groundwork.findings import Place

BLOCKING = ""  # the request of a send or receive that has none


class Status(Enum):
    READY = auto()
    AWAITING = auto()  # its sends and receives
    MEETING = auto()  # in a collective
    UNDETERMINED = auto()
    FINISHED = auto()


@dataclass(eq=False, slots=True)
class Instruction:
    """The masks have a bit for each thing that could steer the program: see `slots`."""

    run: Callable[["Rank"], None]
    place: Place
    starts_step: bool = False
    target: int | None = None  # of a jump
    also_to: list[int] = field(default_factory=list)
    falls_through: bool = True
    steers: int = 0  # what it needs in any case
    flows: list[tuple[int, int]] = field(default_factory=list)  # what it writes, and what that depends on
    kills: int = 0  # what it is sure to replace
    cargo: Hashable = None  # the channel or collective through which it passes data
    loads: int = 0  # what that data depends on
    unloads: int = 0  # where that data goes
    keeps_sender: int = 0
    escape: "Escape | None" = None


@dataclass(eq=False)
class Escape:
    """A stretch with no communication, which can be skipped by forgetting what it writes."""

    end: int = 0
    writes: int = 0
    is_loop: bool = False
    surely_ends: bool = True
    forget: Callable[["Rank"], None] = lambda rank: None


@dataclass(eq=False)
class Code:
    """A process, ready to be interpreted."""

    team: Team
    instructions: list[Instruction]
    variables: dict[str, int]  # the slots of those that the user named
    sender_slots: dict[int, tuple[int, range]]  # for a variable that holds a sender: its bit, and whose index it is
    slot_bit: int  # where the bits of the slots start
    live: list[int] = field(default_factory=list)  # before each instruction, the mask of what still steers


class Ref(NamedTuple):
    """Data whose subscripts have been computed."""

    slot: int
    box: tuple[tuple[range | None, int | None], ...]  # each axis's indices and stride in cells; () is all
    count: Cell  # of elements
    width: int  # cells in an element
    store: Callable[["Rank", "Ref", Contents], None]
    name: str


@dataclass(eq=False, slots=True)
class Message:
    sender: int
    receiver: int
    channel: Channel
    count: Cell
    contents: Contents
    mode: str
    request: str
    place: Place


@dataclass(eq=False, slots=True)
class Posted:
    """A receive, or the probe of a select."""

    tags: frozenset[int]
    source: int | None  # None is any
    candidates: Sequence[tuple[int, range]]  # for each channel: the bit of sending on it, and the ranks that do
    request: str
    instruction: Instruction
    into: Ref | None
    take: Callable[["Rank", "Posted", Message], None]
    probes: bool = False


class Hold(NamedTuple):
    """Memory that a nonblocking step is using."""

    request: str
    ref: Ref | None
    receiving: bool
    place: Place


@dataclass(eq=False)
class Circle:
    """The ranks of one communicator."""

    members: Sequence[int]


class Rank:
    __slots__ = (
        *("answer", "arrived", "at", "awaited", "circles", "code", "holds", "inbox", "index", "job"),
        *("options", "pc", "posted", "probed", "spins", "status", "unsent", "values"),
    )

    def __init__(self, job: "Job", index: int, code: Code, values: list[Any]) -> None:
        self.job, self.index, self.code, self.values = job, index, code, values
        self.circles: dict[Team, Circle] = {}
        self.pc = 0
        self.at = code.instructions[0]  # the one that it ran last
        self.status = Status.READY
        self.awaited = BLOCKING
        self.unsent: tuple[Message, ...] = ()  # neither received nor buffered
        self.posted: tuple[Posted, ...] = ()
        self.inbox: tuple[Message, ...] = ()  # not matched yet, the oldest first
        self.arrived: tuple[tuple[Posted, Message], ...] = ()  # matched, but not waited for
        self.holds: tuple[Hold, ...] = ()
        self.probed: Message | None = None
        self.options: Sequence[Cell] = ()
        self.answer: Cell = None
        self.spins = 0

    def copy(self, job: "Job") -> "Rank":
        twin = Rank(job, self.index, self.code, self.values.copy())
        twin.circles, twin.pc, twin.at, twin.status = self.circles, self.pc, self.at, self.status
        twin.awaited, twin.unsent, twin.posted, twin.inbox = self.awaited, self.unsent, self.posted, self.inbox
        twin.arrived, twin.holds, twin.options = self.arrived, self.holds, self.options
        return twin

    def wake(self) -> None:
        self.status = Status.READY
        self.job.ready.append(self)

    def determined(self, value: Unknown, options: Sequence[Cell]) -> Cell:
        """The value that has been assumed. An instruction asks once at most, and before it changes anything."""
        assumed = self.job.knowledge.assumed
        if value not in assumed:
            if self.answer is None:
                raise Undetermined(options)
            assumed[value], self.answer = self.answer, None
        return assumed[value]


class Job:
    def __init__(self) -> None:
        self.ranks: list[Rank] = []
        self.ready: deque[Rank] = deque()
        self.knowledge = Knowledge()
        self.meetings: dict[Circle, list[dict[int, Any]]] = {}  # the unfinished collectives: arrivals by rank
        self.guessed: Place | None = None  # where the first Unknown was assumed to be something
        self.delivered: list[Message] | None = None  # kept only for showing
        self.work = 0  # beyond the instructions

    def copy(self) -> "Job":
        """Of a job in which no rank is ready."""
        twin = Job()
        twin.ranks = [rank.copy(twin) for rank in self.ranks]
        twin.knowledge, twin.guessed = self.knowledge.copy(), self.guessed
        twin.meetings = {circle: [each.copy() for each in queue] for circle, queue in self.meetings.items()}
        return twin

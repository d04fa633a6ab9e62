"""A drawing with its meaning settled. The generators and the checker all work from this.

Each step becomes a Marked with one or more statements, and each statement is about one MPI call. All that a step
does besides (resizing, counts and offsets, copies) is spelled out here, once for every language.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from codegen.expressions import build
from codegen.expressions.formats import Text
from codegen.expressions.tree import Data, Expr, Symbol, Team, Value
from codegen.expressions.types import Element, Record, Scalar
from codegen.model.drawing import Drawing
from groundwork.findings import Place


@dataclass(frozen=True)
class Channel:
    name: str
    tag: int
    sender: Team
    receiver: Team
    element: Element | None  # None where it carries only signals
    description: str
    lane: str | None  # channels that a select probes share a duplicate of the world, named after the first


@dataclass(frozen=True, eq=False)
class Marked:
    place: Place
    number: int  # what the trace calls it
    body: "Block"


@dataclass(frozen=True, eq=False)
class Define:
    constant: Symbol
    value: Expr


@dataclass(frozen=True, eq=False)
class Declare:
    variable: Symbol


@dataclass(frozen=True, eq=False)
class SetUpGrid:
    dims: tuple[Expr | None, ...]  # None is auto
    wraps: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class SplitGroup:
    group: Team
    colour: Expr


@dataclass(frozen=True, eq=False)
class Code:
    label: str
    texts: Mapping[str, str]  # by language
    visible: Mapping[str, Symbol | Team]  # what its code names, in any language
    changes: tuple[Symbol, ...]
    cost: Expr | None
    lists_changes: bool = False  # or else it may only read them


@dataclass(frozen=True, eq=False)
class Assign:
    target: Data  # an array is filled
    value: Expr


@dataclass(frozen=True, eq=False)
class Copy:
    """Of one record, of arrays of one shape, or of contiguous ones of one size. Only contiguous ones may overlap."""

    target: Data
    source: Data


@dataclass(frozen=True, eq=False)
class Swap:
    """Two whole arrays trade their storage."""

    first: Symbol
    second: Symbol


@dataclass(frozen=True, eq=False)
class Resize:
    array: Symbol
    shape: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Print:
    text: Text


@dataclass(frozen=True, eq=False)
class Require:
    condition: Expr
    message: Text


@dataclass(frozen=True, eq=False)
class Send:
    data: Data | None  # unless it is in a variable, a nonblocking send takes a copy
    channel: Channel
    to: Expr
    mode: str | Symbol
    request: str | None


@dataclass(frozen=True, eq=False)
class Receive:
    data: Data | None
    channel: Channel
    source: Expr | None  # None is any
    sender: Data | None
    request: str | None

    @property
    def resizes(self) -> bool:
        """The array gets as many rows as the message fills."""
        return self.data is not None and self.data.resizable and not self.request


@dataclass(frozen=True, eq=False)
class Exchange:
    data: Data | None
    into: Data | None  # None is in place
    channel: Channel
    to: Expr
    source: Expr | None


@dataclass(frozen=True, eq=False)
class Wait:
    request: str


@dataclass(frozen=True, eq=False)
class Case:
    place: Place
    number: int
    receive: Receive  # takes the probed message, whatever its own source says
    body: "Block"


@dataclass(frozen=True, eq=False)
class Select:
    """Probes the cases' lane for any tag. A message on a channel that has no case here fails the program."""

    source: Expr | None  # in the sending process of the cases
    cases: tuple[Case, ...]


@dataclass(frozen=True)
class Shares:
    """Int arrays with each rank's count and offset, in elements."""

    counts: Symbol
    offsets: Symbol


@dataclass(frozen=True, eq=False)
class Barrier:
    team: Team


@dataclass(frozen=True, eq=False)
class Broadcast:
    team: Team
    data: Data | None
    root: Expr


@dataclass(frozen=True, eq=False)
class Reduce:
    team: Team
    kind: Literal["reduce", "allreduce", "scan", "exscan"]
    data: Data | None  # None is in place; contiguous, as `into` is
    into: Data | None  # None off the root
    op: str
    root: Expr | None


@dataclass(frozen=True, eq=False)
class Distribute:
    team: Team
    kind: Literal["scatter", "gather", "allgather"]
    part: Data | None  # None is nothing, or in place
    whole: Data | None  # contiguous; it matters only at the root
    portion: Expr | Shares | None  # of the whole for each rank, in elements
    varying: bool  # the v form of the call
    root: Expr | None
    in_place: bool = False


@dataclass(frozen=True, eq=False)
class AllToAll:
    team: Team
    data: Data | None  # None is in place; contiguous, as `into` is
    into: Data
    sent: Expr | Shares
    received: Expr | Shares


@dataclass(frozen=True, eq=False)
class For:
    variable: Symbol
    start: Expr
    stop: Expr
    step: Expr
    body: "Block"


@dataclass(frozen=True, eq=False)
class ParallelFor(For):
    """Its turns may run in any order, on the rank's threads. The steps within it are not marked for the trace."""

    reductions: Mapping[Symbol, str]  # with their operations
    private: Mapping[Symbol, Symbol]  # each with a temporary for the value that it has outside the loop
    dynamic: Expr
    chunk: Expr | None

    @cached_property
    def turn(self) -> "Block":
        """One turn, where the private variables are not declared anew."""
        numbers = ((symbol, symbol.element) for symbol in self.private)
        zeroed = (Assign(Data(s), build.as_stored(build.ZERO, kind)) for s, kind in numbers if isinstance(kind, Scalar))
        return (*zeroed, *self.body)

    @cached_property
    def in_order(self) -> "Block":
        """The same on one thread."""
        return (
            *(Assign(Data(outer), build.read(symbol)) for symbol, outer in self.private.items()),
            For(self.variable, self.start, self.stop, self.step, self.turn),
            *(Assign(Data(symbol), build.read(outer)) for symbol, outer in self.private.items()),
        )


@dataclass(frozen=True, eq=False)
class While:
    condition: Expr
    body: "Block"


@dataclass(frozen=True, eq=False)
class If:
    condition: Expr
    then: "Block"
    otherwise: "Block" = ()


@dataclass(frozen=True, eq=False)
class Break:
    pass


SetUp: TypeAlias = Define | Declare | SetUpGrid | SplitGroup
Local: TypeAlias = Code | Assign | Copy | Swap | Resize | Print | Require
PointToPoint: TypeAlias = Send | Receive | Exchange | Wait | Select
Collective: TypeAlias = Barrier | Broadcast | Reduce | Distribute | AllToAll
Statement: TypeAlias = Marked | Local | PointToPoint | Collective | For | While | If | Break
Block: TypeAlias = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Routine:
    """What the ranks of one process do."""

    team: Team
    count: Expr | None  # None is the rest
    set_up: tuple[tuple[Place, SetUp], ...]  # each after those that it depends on
    body: Block


@dataclass(frozen=True)
class Condition:
    place: Place
    text: str
    holds: Expr


@dataclass(frozen=True, eq=False)
class Program:
    drawing: Drawing
    parameters: Mapping[Symbol, Value]  # with their defaults
    requires: tuple[Condition, ...]
    records: tuple[Record, ...]  # each after those that it holds
    channels: Mapping[str, Channel]
    hubs: Mapping[Team, tuple[Team, ...]]  # their processes, in rank order
    routines: tuple[Routine, ...]
    steps: tuple[Place, ...]  # by number


def statements_in(block: Iterable[Statement]) -> Iterator[Statement]:
    for statement in block:
        yield statement
        match statement:
            case Marked() | For() | While():
                yield from statements_in(statement.body)
            case If():
                yield from statements_in((*statement.then, *statement.otherwise))
            case Select():
                for case in statement.cases:
                    yield from statements_in((case.receive, *case.body))

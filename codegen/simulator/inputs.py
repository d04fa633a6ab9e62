"""What a simulation must be told: the network's costs, the code steps' costs, and what depends on data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from groundwork.errors import UserError
from groundwork.findings import Place

Asked = Literal["turns", "share", "elements"]

WORDS: dict[Asked, tuple[str, str]] = {  # what is not known, and what to say
    "turns": ("How often this loop turns", "the number of turns"),
    "share": ("Whether this condition holds", "how often it holds, from 0 (never) to 1 (always)"),
    "elements": ("The size of this step's data", "the number of elements of each rank"),
}


class Passage(NamedTuple):
    """The costs of one message, in seconds from when it leaves."""

    issue: float  # the sender's processor, when it starts the send
    send: float  # until the send is complete
    one_way: float  # until a receive that was waiting is complete
    exchange: float  # the same, while the sender also receives
    receive: float  # the receiver's processor
    gap: float  # until the sender's next message may leave
    lead: float  # how long before its receive is posted one that waits may leave
    waits: bool  # for its receive


class Network(Protocol):
    def node_of(self, rank: int) -> int: ...

    def message(self, sender: int, receiver: int, size: int, synchronous: bool) -> Passage: ...

    def collective(self, call: str, members: Sequence[int], block: int) -> float:
        """Seconds, if all enter together. `block` is the bytes of one member for one other."""
        ...


class Question(UserError):
    """Something that steers the program comes from a code step, and no code step is run."""

    def __init__(self, asked: Asked, place: Place) -> None:
        self.asked, self.place = asked, place
        unknown, wanted = WORDS[asked]
        advice = f"Say {wanted} with --assume {place.step}=NUMBER, or take it from a run with --like RUN."
        super().__init__(f"{unknown} depends on data.", advice, place, kind="depends_on_data")


@dataclass(frozen=True)
class Assumptions:
    """By the id of the step."""

    given: Mapping[str, float] = field(default_factory=dict)
    observed: Mapping[tuple[str, Asked], float] = field(default_factory=dict)  # in a run; sizes are bytes there


@dataclass(frozen=True)
class Timings:
    """What runs showed of the code steps, by their ids."""

    factors: Mapping[str, float] = field(default_factory=dict)  # for their own `cost`
    durations: Mapping[str, Sequence[float]] = field(default_factory=dict)  # seconds, taken in turn where it has none

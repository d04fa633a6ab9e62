"""A machine as LogGP and BSP see it. Times are seconds and sizes bytes."""

import math
from itertools import pairwise
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Seconds = Annotated[float, Field(ge=0, le=100)]
PerByte = Annotated[float, Field(ge=0, le=0.01)]
Size = Annotated[int, Field(ge=0, le=1 << 50)]
Count = Annotated[int, Field(ge=1, le=1 << 30)]
Share = Annotated[float, Field(ge=0)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Points(_Part):
    """What was measured, by size."""

    bytes: Annotated[list[Size], Field(min_length=2, max_length=1000)]
    seconds: list[Seconds]

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        if len(self.bytes) != len(self.seconds) or any(a >= b for a, b in pairwise(self.bytes)):
            raise ValueError("'bytes' must rise, and 'seconds' must be as long")
        return self


class Curves(_Part):
    one_way: Points  # from the start of a send to the end of a receive that was waiting
    send: Points  # a blocking send to a receive that is waiting
    receive: Points  # completing a receive long after it was posted and its message sent
    exchange: Points  # two ranks send to each other at once
    stream: Points  # from one message to the next, of many


class Bsp(_Part):
    g: PerByte
    l: Seconds  # noqa: E741
    ranks: Count = 2  # that l holds for
    points: Points | None = None  # a superstep without work, by its h

    def barrier(self, ranks: int) -> float:
        """l for another number of ranks: it grows with the rounds of a barrier."""
        return self.l * rounds(ranks) / max(1, rounds(self.ranks))

    def superstep(self, work: float, h: float, ranks: int) -> float:
        """w + h g + l, with w in seconds and h in bytes."""
        return work + h * self.g + self.barrier(ranks)


class Link(_Part):
    """The way between two ranks. Where it has curves, they count in place of L, o, g and G."""

    L: Seconds
    o: Seconds
    g: Seconds
    G: PerByte
    eager_limit: Size  # the largest message that is sent without waiting for its receive
    bsp: Bsp
    errors: dict[str, Share] = {}  # of each fit: the median of its distances from the points, as shares of them
    curves: Curves | None = None


class Machine(_Part):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    description: Annotated[str, Field(max_length=2000)] = ""
    illustrative: bool = False  # typical of its kind, and measured nowhere
    r: Annotated[float, Field(gt=0)]  # floating-point operations a second, of one rank
    ranks_per_node: Count | None = None  # None puts all on one node
    tracing: Seconds = 0  # what tracing adds within each call
    within: Link  # a node
    between: Link | None = None  # nodes

    @property
    def label(self) -> str:
        return f"{self.name} (illustrative)" if self.illustrative else self.name

    def link(self, crosses_nodes: bool) -> Link:
        return self.between if crosses_nodes and self.between else self.within

    def widest_link(self, ranks: int) -> Link:
        """The link that sets the pace for so many ranks, which fill one node after another."""
        return self.link(ranks > (self.ranks_per_node or ranks))


def rounds(ranks: int) -> int:
    """Of a binomial tree, or of recursive doubling."""
    return math.ceil(math.log2(max(1, ranks)))

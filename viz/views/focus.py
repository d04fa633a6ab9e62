"""The part of a trace that all views look at."""

from dataclasses import dataclass, replace
from typing import Self

from tracer.trace import State

SHORTEST_RANGE = 20  # nanoseconds


@dataclass(frozen=True)
class Focus:
    """A range of time in nanoseconds, what is selected, and where a replay stands."""

    start: int = 0
    end: int = 1
    step_id: str | None = None  # of the drawing
    more_steps: tuple[str, ...] = ()  # selected with it, as the other sends of a wire are
    region: int | None = None  # this and the next three are rows of the trace's tables
    site: int | None = None
    interval: int | None = None
    message: int | None = None
    rank: int | None = None
    hidden: frozenset[State] = frozenset()  # switched off in a legend
    cursor: int | None = None

    @property
    def span(self) -> int:
        return self.end - self.start

    @property
    def step_ids(self) -> tuple[str, ...]:
        """All the selected steps."""
        return (self.step_id, *self.more_steps) if self.step_id else ()

    def unselected(self) -> Self:
        return type(self)(self.start, self.end, hidden=self.hidden, cursor=self.cursor)

    def showing(self, start: float, end: float, duration: int) -> Self:
        """The focus on this range, moved and shortened so that it lies within the run."""
        span = max(1, min(duration, max(SHORTEST_RANGE, round(end - start))))
        first = max(0, min(round(start), duration - span))
        return replace(self, start=first, end=first + span)

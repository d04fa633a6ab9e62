"""The part of a trace that all views look at."""

from dataclasses import dataclass, replace
from typing import Self

SHORTEST_RANGE = 20  # nanoseconds


@dataclass(frozen=True)
class Focus:
    """A range of time in nanoseconds, and the selected step of the drawing."""

    start: int = 0
    end: int = 1
    step_id: str | None = None

    @property
    def span(self) -> int:
        return self.end - self.start

    def showing(self, start: float, end: float, duration: int) -> Self:
        """The focus on this range, moved and shortened so that it lies within the run."""
        span = max(1, min(duration, max(SHORTEST_RANGE, round(end - start))))
        first = max(0, min(round(start), duration - span))
        return replace(self, start=first, end=first + span)

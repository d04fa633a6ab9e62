"""What probes have measured while somebody listened: over time, and in sum."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tracer.probes.reports import Report

_MOST_POINTS = 2400  # ten minutes


class Point(NamedTuple):
    time: float
    span: float
    calls: int
    seconds: float | None


class Figures(NamedTuple):
    calls: int
    calls_per_second: float
    share: float | None  # None of a probe that only counts
    seconds_per_call: float | None


def figures_of(points: Iterable[Point]) -> Figures | None:
    every = list(points)
    if not (span := sum(point.span for point in every)):
        return None
    calls, timed = sum(point.calls for point in every), [point for point in every if point.seconds is not None]
    if not timed:
        return Figures(calls, calls / span, None, None)
    seconds, timed_calls = sum(point.seconds or 0 for point in timed), sum(point.calls for point in timed)
    share = seconds / sum(point.span for point in timed)
    return Figures(calls, calls / span, share, seconds / timed_calls if timed_calls else None)


@dataclass
class Course:
    """Of one function on one rank."""

    points: deque[Point] = field(default_factory=lambda: deque(maxlen=_MOST_POINTS))
    sums: dict[bool, Point] = field(default_factory=dict)  # of the stretches that were timed, and of the others

    def add(self, point: Point) -> None:
        self.points.append(point)
        timed = point.seconds is not None
        _, span, calls, seconds = self.sums.get(timed, Point(0, 0, 0, None))
        total = (seconds or 0) + (point.seconds or 0) if timed else None
        self.sums[timed] = Point(point.time, span + point.span, calls + point.calls, total)

    def since(self, time: float) -> list[Point]:
        recent = []
        for point in reversed(self.points):
            if point.time <= time:
                break
            recent.append(point)
        return recent[::-1]


class Courses:
    def __init__(self) -> None:
        self.by_function: dict[int, dict[int, Course]] = {}  # and by rank
        self.dropped: dict[int, str] = {}  # why a function's probe could not stay
        self._spent: dict[int, tuple[float, float]] = {}

    def take(self, reports: Iterable[Report]) -> None:
        for report in reports:
            spent, span = self._spent.get(report.rank, (0, 0))
            self._spent[report.rank] = spent + report.spent, span + report.span
            self.dropped |= {n: why for n, why in report.dropped.items() if why in ("costly", "impossible", "full")}
            for number, reading in report.readings.items():
                course = self.by_function.setdefault(number, {}).setdefault(report.rank, Course())
                course.add(Point(report.time, report.span, reading.calls, reading.seconds))

    @property
    def cost(self) -> float | None:
        """The share of its time that probing has cost the rank that it cost most."""
        return max((spent / span for spent, span in self._spent.values()), default=None)

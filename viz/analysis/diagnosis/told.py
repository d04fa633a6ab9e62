"""A finding about a run, with its evidence in the trace."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from groundwork.findings import Finding
from groundwork.words import format_seconds
from tracer.table import Ints
from tracer.trace import NONE, Trace

MOST_EVIDENCE = 500
_MOST_NAMED = 4


def _nothing() -> Ints:
    return np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Diagnosed:
    finding: Finding
    intervals: Ints = field(default_factory=_nothing)  # the clearest case first
    messages: Ints = field(default_factory=_nothing)
    time: tuple[int, int] | None = None  # a range that shows that case
    pattern: str | None = None
    delay: float | None = None  # seconds in which at least one rank waited for the cause

    def as_json(self) -> dict[str, Any]:
        time = self.time and [self.time[0] / 1e9, self.time[1] / 1e9]
        return self.finding.as_json() | {"pattern": self.pattern, "delay": self.delay, "time": time}


def shown_by(trace: Trace, finding: Finding, *cases: Ints, messages: Ints | None = None, **more: Any) -> Diagnosed:
    """Each of `cases` is a column of intervals. Their first rows together are the clearest case."""
    rows = np.column_stack([np.asarray(column)[:MOST_EVIDENCE] for column in cases])
    first = rows[0][rows[0] != NONE]
    time = int(trace.intervals.start[first].min()), int(trace.intervals.end[first].max())
    chosen = _nothing() if messages is None else messages[:MOST_EVIDENCE]
    return Diagnosed(finding, rows[rows != NONE], chosen, time, **more)


def rank_of(trace: Trace, intervals: Any) -> Any:
    return trace.threads.rank[trace.intervals.thread[intervals]]


def call_name(trace: Trace, interval: int) -> str:
    return str(trace.regions.name[trace.intervals.region[interval]])


def distinct(*columns: Iterable[Any]) -> tuple[int, ...]:
    """The ranks of each column in turn, in rising order within it."""
    return tuple(dict.fromkeys(rank for column in columns for rank in np.unique(np.asarray(column, int)).tolist()))


def ranks_in_words(ranks: Iterable[int]) -> str:
    ordered = sorted(set(map(int, ranks)))
    if len(ordered) == 1:
        return f"rank {ordered[0]}"
    if len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1:
        return f"ranks {ordered[0]} to {ordered[-1]}"
    names = list(map(str, ordered))
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(ordered) - _MOST_NAMED:,} more"]
    return f"ranks {', '.join(names[:-1])} and {names[-1]}"


def subject(ranks: Iterable[int], one: str, several: str) -> str:
    """'rank 1 waits', or 'ranks 1 and 2 wait'."""
    words = ranks_in_words(ranks)
    return f"{words} {several if words.startswith('ranks') else one}"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def duration(nanoseconds: float) -> str:
    return format_seconds(nanoseconds / 1e9)


def groups(keys: Ints, most: int) -> list[Ints]:
    """The rows of each key, for the keys that come up first."""
    values, firsts = np.unique(keys, return_index=True)
    return [np.flatnonzero(keys == key) for key in values[np.argsort(firsts)[:most]]]

"""The intervals that a selected step, call, call site or rank stands for."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE, Role, Trace
from viz.analysis.index import Index
from viz.analysis.nesting import parents
from viz.analysis.ranges import Mask


@dataclass(frozen=True)
class Selection:
    """At most one of them is set."""

    site: int | None = None
    region: int | None = None
    step_id: str | None = None
    rank: int | None = None
    more_steps: tuple[str, ...] = ()  # that go with `step_id`

    @property
    def is_code(self) -> bool:
        return bool(self) and self.rank is None

    def __bool__(self) -> bool:
        return self != Selection()

    def describe(self, trace: Trace) -> str:
        regions = trace.regions
        if self.site is not None:
            return describe_site(trace, self.site)
        if self.region is not None:
            return str(regions.name[self.region])
        if self.step_id is not None:
            more = f" and {len(self.more_steps)} more" * bool(self.more_steps)
            return f"“{next(iter(regions.name[regions.step_id == self.step_id]), self.step_id)}”{more}"
        return f"rank {self.rank}"

    def intervals(self, trace: Trace) -> Mask:
        """Those that it is; of a rank, its calls."""
        regions, intervals = trace.regions, trace.intervals
        if self.site is not None:
            return np.asarray(intervals.site == self.site)
        if self.region is not None:
            return np.asarray((same_regions(trace) == same_regions(trace)[self.region])[intervals.region])
        if self.step_id is not None:
            return np.asarray(np.isin(regions.step_id, [self.step_id, *self.more_steps])[intervals.region])
        calls: Mask = (regions.role == Role.CALL)[intervals.region]
        return calls if self.rank is None else calls & (trace.threads.rank == self.rank)[intervals.thread]

    def within(self, index: Index) -> Mask:
        """Its intervals and all that lie in them, and then a False for NONE to find."""
        found = np.append(self.intervals(index.trace), False)
        if deepest := int(index.trace.intervals.depth.max(initial=0)):
            above = np.append(index.shared(parent_rows), np.int32(NONE))
            for _ in range(deepest.bit_length()):  # each round reaches twice as far up
                found |= found[above]
                above = above[above]
        return found


def describe_site(trace: Trace, site: int) -> str:
    sites = trace.sites
    file = PurePosixPath(sites.file[site]).name
    return f"{file}:{sites.line[site]}" if sites.line[site] else str(sites.function[site] or file or "unknown place")


def same_regions(trace: Trace) -> Ints:
    """For each region, the first that is the same step, or has the same name and role."""
    regions = trace.regions
    firsts: dict[tuple[int, str], int] = {}
    names = zip(regions.role.tolist(), np.where(regions.step_id == "", regions.name, regions.step_id), strict=True)
    return np.array([firsts.setdefault(name, row) for row, name in enumerate(names)], np.int32)


def parent_rows(index: Index) -> Ints:
    return parents(index.trace.intervals)


def recursive(index: Index) -> Mask:
    """The intervals that lie within another of the same region, whose time has theirs in it already."""
    trace, found = index.trace, np.zeros(len(index.trace.intervals), np.bool_)
    kind = same_regions(trace)[trace.intervals.region]
    rows = np.flatnonzero(trace.intervals.depth > 0)
    if not len(rows):
        return found
    parent = index.shared(parent_rows)
    rows = rows[np.isin(kind[rows], np.flatnonzero(np.bincount(kind[parent[rows]])))]
    above = parent[rows]
    while len(rows):
        same = kind[above] == kind[rows]
        found[rows[same]] = True
        above = parent[above]
        rows, above = (each[~same & (above != NONE)] for each in (rows, above))
    return found

"""Where the time of a range went: by step, call, call site, user's region or rank.

Only the part of an interval that lies in the range counts.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE, Role, State, Trace
from viz.analysis.index import Index
from viz.analysis.ranges import clipped, overlapping, pieces
from viz.analysis.selection import describe_site, parent_rows, recursive, same_regions
from viz.analysis.utilisation import state_times

GROUPINGS = ("step", "call", "call site", "region", "rank")
_ROLES = {"step": [Role.STEP], "call": [Role.CALL], "call site": [Role.CALL], "region": [Role.USER, Role.MARK]}
_CELLS_AT_ONCE = 1 << 18  # of groups by ranks


@dataclass(frozen=True, eq=False)
class Profile:
    """A row for each thing that occurs in the range. Times are nanoseconds, summed over ranks."""

    names: list[str]
    region: Ints  # these three say what the row is, or are NONE
    site: Ints
    rank: Ints
    count: Floats
    total: Floats
    own: Floats  # with nothing nested in it; of a rank, its computing
    states: Floats  # row, state: its own time, that of the calls directly in it, and of a step that of its regions
    mean: Floats  # of a rank, its mean call
    spread: Floats  # row; least, mean and most of a rank's total, over the ranks of the processes that have it

    @property
    def in_calls(self) -> Floats:
        return np.asarray(self.states.sum(axis=1) - self.states[:, State.COMPUTE] - self.states[:, State.IDLE])


def groupings(trace: Trace) -> tuple[str, ...]:
    """Those that this trace has anything for."""
    has = {by: bool(np.isin(trace.regions.role, roles).any()) for by, roles in _ROLES.items()}
    has["call site"] &= len(trace.sites) > 0
    return tuple(by for by in GROUPINGS if has.get(by, True))


def profile(index: Index, by: str, start: int, end: int) -> Profile:
    if by == "rank":
        return _by_rank(index, start, end)
    trace = index.trace
    group, region, site = _site_groups(trace) if by == "call site" else _region_groups(trace, _ROLES[by])
    count, total, own, states, spread = _Sums(index, group, region, start, end).all()
    if by == "step" and (trace.regions.role == Role.USER).any():
        states += _in_regions_of_steps(index, region, start, end)
    rows = np.flatnonzero(count)
    names = [
        str(trace.regions.name[what]) + ("" if where == NONE else f" at {describe_site(trace, where)}")
        for what, where in zip(region[rows], site[rows], strict=True)
    ]
    what = region[rows], site[rows], np.full(len(rows), NONE)
    mean = total[rows] / count[rows]
    return Profile(names, *what, count[rows], total[rows], own[rows], states[rows], mean, spread[rows])


def _in_regions_of_steps(index: Index, steps: Ints, start: int, end: int) -> Floats:
    """By step and state. Regions, such as a parallel loop's chunks, are no rows here, so their time is their step's."""
    trace, intervals = index.trace, index.trace.intervals
    is_region = (trace.regions.role == Role.USER)[intervals.region]
    in_region = np.append(is_region, False)[index.shared(parent_rows)]
    rows = np.flatnonzero((is_region | in_region) & (intervals.step != NONE))
    time = clipped(intervals.start[rows], intervals.end[rows], start, end).clip(0)
    cells, size = (
        np.searchsorted(steps, same_regions(trace)[intervals.step[rows]]) * len(State),
        len(steps) * len(State),
    )
    found = np.bincount(cells + trace.regions.state[intervals.region[rows]], time, size)
    return np.asarray(found - np.bincount(cells + State.COMPUTE, time * in_region[rows], size)).reshape(-1, len(State))


def _region_groups(trace: Trace, roles: list[Role]) -> tuple[Ints, Ints, Ints]:
    """The group of each interval, or NONE; and the region and site of each group."""
    wanted = np.isin(trace.regions.role, roles)
    firsts, numbers = np.unique(same_regions(trace)[wanted], return_inverse=True)
    of_region = np.full(len(wanted), NONE, np.int32)
    of_region[wanted] = numbers
    return of_region[trace.intervals.region], firsts, np.full(len(firsts), NONE)


def _site_groups(trace: Trace) -> tuple[Ints, Ints, Ints]:
    group, regions, _ = _region_groups(trace, [Role.CALL])
    stride = len(trace.sites) + 1
    numbers: dict[int, int] = {}
    for rows in pieces(0, len(group)):
        calls = rows.start + np.flatnonzero(group[rows] != NONE)
        keys = group[calls].astype(np.int64) * stride + trace.intervals.site[calls] + 1
        pairs = np.unique(keys)
        known = np.array([numbers.setdefault(pair, len(numbers)) for pair in pairs.tolist()], np.int32)
        group[calls] = known[np.searchsorted(pairs, keys)]
    call, site = np.divmod(np.array(list(numbers), np.int64), stride)
    return group, regions[call], site - 1


class _Sums:
    """Goes through a few ranks at a time, so that nothing has the size of groups by ranks."""

    def __init__(self, index: Index, group: Ints, region: Ints, start: int, end: int) -> None:
        self.index, self.trace, self.group, self.range = index, index.trace, group, (start, end)
        self.size, self.state = len(region), index.trace.regions.state[region]
        self.count, self.own = np.zeros(self.size), np.zeros(self.size)
        self.states = np.zeros(self.size * len(State))

    def all(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        trace, size = self.trace, self.size
        process = np.unique(trace.ranks.process, return_inverse=True)[1]
        ranks_of = np.bincount(process)
        totals, most = np.zeros((len(ranks_of), size)), np.zeros(size)
        least = np.full(totals.shape, np.inf)
        ranks = [*range(0, len(process), max(1, _CELLS_AT_ONCE // max(size, 1))), len(process)]
        threads = np.searchsorted(trace.threads.rank, ranks).astype(trace.intervals.thread.dtype)
        rows = np.searchsorted(trace.intervals.thread, threads).tolist()
        for (first, beyond), (top, bottom) in zip(pairwise(ranks), pairwise(rows), strict=True):
            times = np.zeros((beyond - first, size))
            for piece in pieces(top, bottom):
                self._add(piece, first, times)
            np.add.at(totals, process[first:beyond], times)
            np.minimum.at(least, process[first:beyond], times)
            most = np.maximum(most, times.max(axis=0))
        polls, intervals = trace.polls, trace.intervals
        seen = overlapping(intervals.start[polls.call], intervals.end[polls.call], *self.range)
        seen &= self.group[polls.call] != NONE
        self.count += np.bincount(self.group[polls.call[seen]], polls.count[seen] - 1, size)
        total, has = totals.sum(axis=0), totals > 0
        mean = total / np.maximum((has * ranks_of[:, None]).sum(axis=0), 1)
        fewest = np.minimum(np.where(has, least, np.inf).min(axis=0, initial=np.inf), mean)
        states = self.states.reshape(size, len(State))
        states[np.arange(size), self.state] += self.own
        return self.count, total, self.own, states, np.stack([fewest, mean, most], axis=1)

    def _add(self, piece: slice, first_rank: int, times: Floats) -> None:
        trace, intervals, size = self.trace, self.trace.intervals, self.size
        rows = piece.start + np.flatnonzero(overlapping(intervals.start[piece], intervals.end[piece], *self.range))
        time = clipped(intervals.start[rows], intervals.end[rows], *self.range).astype(np.float64)
        counted = self.group[rows] != NONE
        mine, group, spent = rows[counted], self.group[rows[counted]], time[counted]
        self.count += np.bincount(group, minlength=size)
        self.own += np.bincount(group, spent, size)
        inner = intervals.depth[rows] > 0
        if inner.any():
            spent[self.index.shared(recursive)[mine]] = 0
            rows, time = rows[inner], time[inner]
            outer = self.group[self.index.shared(parent_rows)[rows]]
            rows, time, outer = (each[outer != NONE] for each in (rows, time, outer))
            self.own -= np.bincount(outer, time, size)
            state = trace.regions.state[intervals.region[rows]]
            self.states += np.bincount(outer * len(State) + state, time * (state != State.COMPUTE), len(self.states))
        cells = (trace.threads.rank[intervals.thread[mine]] - first_rank) * size + group
        times += np.bincount(cells, spent, times.size).reshape(times.shape)


def _by_rank(index: Index, start: int, end: int) -> Profile:
    trace, intervals, ranks = index.trace, index.trace.intervals, len(index.trace.ranks)
    calls = (
        overlapping(intervals.start, intervals.end, start, end) & (trace.regions.role == Role.CALL)[intervals.region]
    )
    threads = np.arange(len(trace.threads) + 1, dtype=intervals.thread.dtype)
    bounds = np.searchsorted(intervals.thread, threads).tolist()
    events = np.bincount(trace.threads.rank, [np.count_nonzero(calls[a:b]) for a, b in pairwise(bounds)], ranks)
    extra = (trace.polls.count - 1) * calls[trace.polls.call]
    count = events.astype(np.float64) + np.bincount(
        trace.threads.rank[intervals.thread[trace.polls.call]], extra, ranks
    )
    states = state_times(index, start, end, all_threads=True)
    total, own, none = states.sum(axis=1), states[:, State.COMPUTE], np.full(ranks, NONE)
    names = [f"{rank} ({process})" if process else str(rank) for rank, process in enumerate(trace.ranks.process)]
    mean, spread = (total - own - states[:, State.IDLE]) / np.maximum(count, 1), np.stack([total] * 3, axis=1)
    return Profile(names, none, none, np.arange(ranks), count, total, own, states, mean, spread)

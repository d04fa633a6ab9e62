"""The places of a program in which time is spent: its calls, its steps and regions, and the code between calls."""

from dataclasses import dataclass

import numpy as np

from groundwork.findings import Place
from tracer.matching import number_rows
from tracer.pools import CHUNK
from tracer.table import Floats, Ints
from tracer.trace import NONE, Role, State, Trace
from viz.analysis.index import Index
from viz.analysis.nesting import parents


@dataclass(frozen=True)
class Spot:
    words: str  # 'step "solve"', "the code before MPI_Send at a.c:12"
    where: Place
    is_work: bool


class Places:
    """Intervals alike in name, site and step share a number n. The code before such a one is n + `count`."""

    def __init__(self, index: Index) -> None:
        self._trace, intervals = index.trace, index.trace.intervals
        self.number = number_rows([_places_of(index.trace), intervals.site, intervals.step])
        self.count = int(self.number.max(initial=-1)) + 1
        self.last_code = 2 * self.count  # after a thread's last interval
        self._examples = np.zeros(self.count, np.int32)
        self._examples[self.number] = np.arange(len(intervals), dtype=np.int32)
        self.is_work = np.ones(self.last_code + 1, bool)
        self.is_work[: self.count] = np.isin(
            index.trace.regions.state[intervals.region[self._examples]], (State.COMPUTE, State.IDLE, State.IO)
        )
        self._line_of = self._first_on_python_lines()
        self._parent = parents(intervals) if intervals.depth.any() else None
        self._first_rows = np.searchsorted(intervals.thread, np.arange(len(index.trace.threads) + 1, dtype=np.int32))

    def _first_on_python_lines(self) -> Ints:
        """mpi4py makes several calls of one, and not the same on every rank. The code before them is one place."""
        trace, numbers = self._trace, np.arange(self.count, dtype=np.int32)
        sites, steps = trace.intervals.site[self._examples], trace.intervals.step[self._examples]
        is_python = np.append([file.endswith(".py") for file in trace.sites.file], False).astype(bool)
        is_call = trace.regions.role[trace.intervals.region[self._examples]] == Role.CALL
        own = np.flatnonzero(is_python[sites] & is_call)
        lines = number_rows([sites[own], steps[own]])
        numbers[own] = own[np.unique(lines, return_index=True)[1]][lines]
        return numbers

    def rows_of(self, thread: int) -> slice:
        return slice(*self._first_rows[thread : thread + 2].tolist())

    def profile(self, thread: int, start: int, end: int) -> Floats:
        """The nanoseconds that the thread spent in each place between these times."""
        intervals, own = self._trace.intervals, self.rows_of(thread)
        start = min(max(start, int(self._trace.threads.start[thread])), end)
        low, high = own.start + np.searchsorted(intervals.start[own], [start, end], "right")
        around = [int(low) - 1] if low > own.start else []
        while around and self._parent is not None and self._parent[around[-1]] != NONE:
            around.append(int(self._parent[around[-1]]))
        beyond = high + int(np.argmin(np.append(intervals.depth[high : min(own.stop, high + 4096)], 0)))
        rows = np.concatenate([around[::-1], np.arange(low, min(beyond + 1, own.stop))]).astype(np.int64)
        return self.shares(
            rows, intervals.start[rows].clip(start, end), intervals.end[rows].clip(start, end), start, end
        )

    def shares(self, rows: Ints | slice, start: Ints, end: Ints, first: int, last: int) -> Floats:
        """As `profile`, from what some clock read at the ends of these rows of one thread, and around them."""
        number, length, size = self.number[rows], end - start, self.last_code + 1
        times = np.bincount(number, length, size).astype(np.float64)
        if self._parent is not None:
            parent = self._parent[rows]
            inner = parent != NONE
            times -= np.bincount(self.number[parent[inner]], length[inner], size)
            number, start, end = number[~inner], start[~inner], end[~inner]
        times[self.count : -1] += np.bincount(
            self._line_of, np.bincount(number, start - np.append(first, end)[:-1], self.count), self.count
        )
        times[-1] = last - (end[-1] if len(end) else first)
        return times

    def example(self, place: int) -> int:
        """An interval that is this place, or follows it; NONE for the last code."""
        return NONE if place == self.last_code else int(self._examples[place % self.count])

    def spot(self, place: int) -> Spot:
        if place == self.last_code:
            return Spot("the code after the last MPI call", Place(), True)
        row = self.example(place)
        words, where = interval_words(self._trace, row), place_of(self._trace, row)
        if place >= self.count and where.file and np.count_nonzero(self._line_of == place - self.count) > 1:
            words = str(where)
        return Spot(f"the code before {words}" if place >= self.count else words, where, bool(self.is_work[place]))


def _places_of(trace: Trace) -> Ints:
    """The region of each interval. A parallel loop is one place, with its chunks and the wait for them."""
    intervals, regions = trace.intervals, trace.regions
    is_part = (regions.role == Role.IDLE) | ((regions.role == Role.USER) & (regions.name == CHUNK))
    if not is_part.any():
        return intervals.region
    return np.where(is_part[intervals.region] & (intervals.step != NONE), intervals.step, intervals.region)


def place_of(trace: Trace, interval: int) -> Place:
    """Its step of the drawing, or else its line."""
    intervals, regions = trace.intervals, trace.regions
    step, site = intervals.step[interval], intervals.site[interval]
    if step != NONE and regions.step_id[step]:
        process = trace.ranks.process[trace.threads.rank[intervals.thread[interval]]]
        return Place(process=process or None, step=regions.step_id[step], label=regions.name[step])
    if site != NONE and trace.sites.line[site]:
        return Place(trace.sites.file[site], int(trace.sites.line[site]))
    return Place()


def interval_words(trace: Trace, interval: int) -> str:
    region, site = trace.intervals.region[interval], trace.intervals.site[interval]
    name, role, where = trace.regions.name[region], trace.regions.role[region], place_of(trace, interval)
    if role != Role.CALL:
        if role == Role.IDLE and where.label is None:
            return "the wait for the rank's other threads"
        if where.label and (role == Role.IDLE or name == CHUNK):
            return f'step "{where.label}"'
        return f'{Role(role).name.lower().replace("user", "region")} "{name}"'
    if where.label:
        return f'{name} in step "{where.label}"'
    if where.file:
        return f"{name} at {where}"
    return f"{name} in {trace.sites.function[site]}" if site != NONE and trace.sites.function[site] else str(name)

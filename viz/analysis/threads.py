"""How well the threads of each rank were used: by thread, by loop, and over the whole run."""

from dataclasses import dataclass

import numpy as np

from tracer.pools import ARENA, CHUNK, SHORTEST_IDLE, chunks_of, merged, teams_of
from tracer.table import Floats, Ints
from tracer.trace import NONE, State, Trace
from viz.analysis.index import Index


@dataclass(frozen=True, eq=False)
class Team:
    """The threads of a rank that has workers."""

    rank: int
    threads: Ints  # the main thread first
    chunks: Ints  # intervals
    main_joins_in: bool  # or else it only starts the workers and waits for them
    size: int  # the most that could work at once


@dataclass(frozen=True, eq=False)
class Loop:
    """The chunks of one name in one step, over all ranks. Times are nanoseconds."""

    name: str
    chunks: Ints  # intervals, the longest first
    work: int
    span: int  # in which a rank had at least one under way, summed over the ranks
    room: int  # the same, times each rank's threads
    lost: dict[int, float]  # by rank: how much sooner it would have ended, evenly shared
    is_whole: bool  # false where the main thread's part is not known

    @property
    def balance(self) -> float | None:
        return self.work / self.room if self.room and self.is_whole else None


def teams(index: Index) -> list[Team]:
    trace, found = index.trace, []
    for main, workers in teams_of(trace):
        own, theirs = chunks_of(trace, main, workers)
        chunks = np.concatenate([own, *theirs])
        names = trace.regions.name[np.unique(trace.intervals.region[chunks])]
        joins_in = bool(len(own)) or bool({ARENA, CHUNK} & set(names))
        born, died = np.sort(trace.threads.start[workers]), np.sort(trace.threads.end[workers])
        at_once = int((np.arange(1, len(born) + 1) - np.searchsorted(died, born, "right")).max())
        found.append(
            Team(int(trace.threads.rank[main]), np.append(main, workers), chunks, joins_in, max(1, at_once) + joins_in)
        )
    return found


def cores_wanted(index: Index) -> Ints:
    """By each rank."""
    wanted = np.ones(len(index.trace.ranks), np.int64)
    for team in index.shared(teams):
        wanted[team.rank] = team.size
    return wanted


def crowded_ranks(index: Index) -> Ints:
    """For each rank, the threads on its host if they outnumber its cores, or else 0."""
    ranks = index.trace.ranks
    host = np.unique(ranks.host, return_inverse=True)[1]
    sharing = np.bincount(host, cores_wanted(index)).astype(np.int64)[host]
    return np.where((ranks.host_cores > 0) & (sharing > ranks.host_cores), sharing, 0)


def loops(index: Index, start: int, end: int) -> list[Loop]:
    """Those with a chunk in the range, the one with most work first."""
    trace, intervals = index.trace, index.trace.intervals
    parts: dict[tuple[int, int], list[tuple[Team, Ints]]] = {}
    for team in index.shared(teams):
        rows = team.chunks[(intervals.end[team.chunks] > start) & (intervals.start[team.chunks] < end)]
        keys = (intervals.step[rows].astype(np.int64) + 1) << 32 | intervals.region[rows]
        order = np.argsort(keys, kind="stable")
        values, firsts = np.unique(keys[order], return_index=True)
        for key, own in zip(values.tolist(), np.split(rows[order], firsts[1:]), strict=False):
            parts.setdefault(((key >> 32) - 1, key & 0xFFFFFFFF), []).append((team, own))
    found = [_loop(trace, step, region, shares, start, end) for (step, region), shares in parts.items()]
    return sorted(found, key=lambda loop: -loop.work)


def _loop(trace: Trace, step: int, region: int, shares: list[tuple[Team, Ints]], start: int, end: int) -> Loop:
    intervals, names, work, span, room, lost = trace.intervals, trace.regions.name, 0, 0, 0, {}
    for team, rows in shares:
        starts, ends = intervals.start[rows].clip(start, end), intervals.end[rows].clip(start, end)
        apart = np.searchsorted(team.threads, intervals.thread[rows]) * (end + 2 * SHORTEST_IDLE)  # threads end to end
        own, long = _covered(starts + apart, ends + apart), _covered(starts, ends)
        work, span, room, lost[team.rank] = work + own, span + long, room + long * team.size, long - own / team.size
    rows = np.concatenate([rows for _, rows in shares])
    rows = rows[np.argsort(intervals.start[rows] - intervals.end[rows], kind="stable")]
    name = names[step if step != NONE and names[region] == CHUNK else region]
    return Loop(str(name), rows, work, span, room, lost, names[region] != ARENA)


def _covered(starts: Ints, ends: Ints) -> int:
    first, last = merged(starts, ends, SHORTEST_IDLE)
    return int((last - first).sum())


def serial_stretches(index: Index, team: Team, start: int, end: int) -> tuple[Ints, Ints, Ints]:
    """The starts and ends of the stretches with no chunk under way, and how long the main thread computed in each."""
    intervals, activity = index.trace.intervals, index.activity
    starts, ends = (times[team.chunks].clip(start, end) for times in (intervals.start, intervals.end))
    first, last = merged(starts, ends, SHORTEST_IDLE)
    edges = np.concatenate([[start], np.column_stack([first, last]).ravel(), [end]])
    computing = activity.spans.get(State.COMPUTE)
    times = computing.between(activity.key(int(team.threads[0]), edges))[::2] if computing else 0 * edges[::2]
    return edges[::2], edges[1::2], times


@dataclass(frozen=True, eq=False)
class ThreadTimes:
    """A row for each thread of a team. Times are nanoseconds within a range."""

    thread: Ints
    states: Floats  # row, state
    chunks: Ints
    in_chunks: Floats
    excess: Floats  # its time in chunks over the mean of its team, less 1; NaN where that is not known
    serial: float  # in which main threads computed alone, times the threads that were idle for it
    room: float  # the time of all ranks, times their threads


def thread_times(index: Index, start: int, end: int) -> ThreadTimes:
    trace, activity, intervals, found = index.trace, index.activity, index.trace.intervals, index.shared(teams)
    thread = np.concatenate([np.zeros(0, np.int64), *(team.threads for team in found)])
    states, keys = np.zeros((len(thread), len(State))), activity.key(thread[:, None], np.array([start, end]))
    for state, spans in activity.spans.items() if len(thread) else ():
        states[:, state] = spans.between(keys)[:, 0]
    chunks, in_chunks, excess = np.zeros(len(thread), np.int64), np.zeros(len(thread)), np.full(len(thread), np.nan)
    serial = room = 0.0
    for team in found:
        main = int(np.searchsorted(thread, team.threads[0]))
        own, rows = slice(main, main + len(team.threads)), team.chunks
        rows = rows[(intervals.end[rows] > start) & (intervals.start[rows] < end)]
        place, times = np.searchsorted(team.threads, intervals.thread[rows]), intervals.end[rows].clip(start, end)
        chunks[own] = np.bincount(place, minlength=len(team.threads))
        in_chunks[own] = np.bincount(place, times - intervals.start[rows].clip(start, end), len(team.threads))
        alone = float(serial_stretches(index, team, start, end)[2].sum())
        if not team.main_joins_in:
            states[main, State.IDLE] += states[main, State.COMPUTE] - alone
            states[main, State.COMPUTE] = alone
        is_seen = bool((trace.regions.name[np.unique(intervals.region[rows])] != ARENA).all())
        sharing = slice(main + (not (team.main_joins_in and is_seen)), own.stop)
        if mean := in_chunks[sharing].mean():
            excess[sharing] = in_chunks[sharing] / mean - 1
        serial, room = serial + alone * (team.size - 1), room + states[main].sum() * team.size
    return ThreadTimes(thread, states, chunks, in_chunks, excess, serial, room)


def thread_summary(index: Index, start: int = 0, end: int | None = None) -> dict[str, float | None] | None:
    """Over the ranks that have workers; None if there is none."""
    if not index.trace.threads.worker.any():
        return None
    end = index.trace.duration if end is None else end
    times, whole = thread_times(index, start, end), [loop for loop in loops(index, start, end) if loop.is_whole]
    room = sum(loop.room for loop in whole)
    return {
        "count": int(cores_wanted(index).sum()),
        "utilisation": min(1.0, float(times.states[:, State.COMPUTE].sum() / times.room)) if times.room else None,
        "balance": min(1.0, sum(loop.work for loop in whole) / room) if room else None,
        "serial": float(times.serial / times.room) if times.room else None,
    }

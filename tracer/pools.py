"""Threads that work for their rank's main thread, and the time in which they, or it, had nothing to do.

A worker is a further thread that marks regions and makes no MPI call. Its outermost regions are its chunks of work.
"""

from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.table import Ints, Table, joined, selected
from tracer.trace import NONE, Intervals, Regions, Role, State, Threads, Trace

CHUNK = "chunk"  # the region around each chunk of a drawing's parallel loop
ARENA = "TBB arena"  # from TBB's observer: the thread works, or looks for work
IDLE = "Idle"

SHORTEST_IDLE = 2_000  # nanoseconds; the way from one chunk to the next takes less
_LONGEST_PAUSE = 50_000  # between chunks that still belong to one loop
_NAMING_INTERVALS = {"call", "send", "receive", "open_call", "send_done", "post", "probe", "done", "blocks"}

Mask = NDArray[np.bool_]


def with_pools(trace: Trace, exited: Mask, given: int = 1) -> Trace:
    """Finds the workers and adds their idle time. A rank that ran a parallel loop has at least `given` threads."""
    if len(trace.threads) == len(trace.ranks) and (given <= 1 or CHUNK not in trace.regions.name):
        return trace
    threads, regions, main = trace.threads, trace.regions, _main_of(trace)
    is_call = (regions.role == Role.CALL) & (regions.name != "MPI_Abort")
    is_worker = _have(trace, regions.role == Role.USER) & ~_have(trace, is_call | (regions.role == Role.STEP))
    is_worker &= main != np.arange(len(threads))
    lasts = is_worker & ~exited  # a pool's thread is there for its rank from start to end
    start = np.where(lasts, np.minimum(threads.start, threads.start[main]), threads.start)
    end = np.where(lasts, np.maximum(threads.end, threads.end[main]), threads.end)
    trace = replace(trace, threads=replace(threads, start=start, end=end, worker=is_worker.astype(np.int8)))
    looped = threads.rank[_have(trace, (regions.role == Role.USER) & (regions.name == CHUNK))]
    return _with_idle_time(_with_workers(_without_arenas(trace), np.unique(looped), given))


def with_chunks(trace: Trace, threads: int, rank: Ints, number: Ints, start: Ints, end: Ints) -> Trace:
    """For a trace with one thread to a rank. Each chunk lies in a step, and `number` counts its rank's threads."""
    trace, region = _with_region(_with_workers(trace, np.unique(rank), threads), CHUNK, State.COMPUTE, Role.USER)
    thread, old = np.searchsorted(trace.threads.rank, rank) + number, trace.intervals
    order = np.lexsort((start, thread))
    rows = order[(end > start)[order]]
    thread, start, end, on_main = thread[rows], start[rows], end[rows], number[rows] == 0
    before = np.empty(len(rows), np.int64)
    for own, first, count in zip(*np.unique(thread, return_index=True, return_counts=True), strict=True):
        theirs, part = _rows_of(old, int(own)), slice(first, first + count)
        before[part] = theirs.start + np.searchsorted(old.start[theirs], start[part], "right")
    step = np.where(on_main, old.step[before - 1], NONE)
    chunks = Intervals.of(thread=thread, start=start, end=end, region=0 * thread + region, depth=on_main, step=step)
    return _with_idle_time(_inserted(trace, chunks, before))


def following_main_threads(measured: Trace, moved: Trace) -> Trace:
    """Gives each worker of a replayed trace the times that go with those of its main thread."""
    workers = np.flatnonzero(measured.threads.worker)
    if not len(workers):
        return moved
    old, new, main = measured.intervals, moved.intervals, _main_of(measured)
    start, end, born, died = new.start.copy(), new.end.copy(), moved.threads.start.copy(), moved.threads.end.copy()
    for leader in np.unique(main[workers]).tolist():
        own = _rows_of(old, leader)
        was, now = (
            np.sort(np.r_[each.threads.start[leader], table.start[own], table.end[own], each.threads.end[leader]])
            for each, table in ((measured, old), (moved, new))
        )
        for worker in workers[main[workers] == leader].tolist():
            rows = _rows_of(old, worker)
            start[rows], end[rows] = (np.interp(times[rows], was, now) for times in (old.start, old.end))
            life = measured.threads.start[worker], measured.threads.end[worker]
            born[worker], died[worker] = np.interp(life, was, now)
    threads = replace(moved.threads, start=born, end=died, queued=np.full(len(born), NONE))
    return replace(moved, threads=threads, intervals=replace(new, start=start, end=end))


def outermost(intervals: Intervals, rows: Ints) -> Ints:
    """Of some rows of one thread, those that lie in none of the others."""
    reach = np.maximum.accumulate(intervals.end[rows])
    return np.asarray(rows[intervals.start[rows] >= np.append(NONE, reach)[:-1]])


def merged(start: Ints, end: Ints, pause: int = 0) -> tuple[Ints, Ints]:
    """The stretches in which at least one of these is open, with pauses up to this length left out."""
    order = np.argsort(start, kind="stable")
    start, reach = start[order], np.maximum.accumulate(end[order])
    opens = np.ones(len(start), bool)
    opens[1:] = start[1:] > reach[:-1] + pause
    return start[opens], reach[np.roll(opens, -1)]


def chunks_of(trace: Trace, main: int, workers: Ints) -> tuple[Ints, list[Ints]]:
    """The rows of a main thread's chunks, which are the regions that its workers run too, and those of each worker."""
    intervals, is_user = trace.intervals, trace.regions.role == Role.USER

    def among(thread: int, regions: Mask) -> Ints:
        own = _rows_of(intervals, thread)
        return outermost(intervals, own.start + np.flatnonzero(regions[intervals.region[own]]))

    theirs = [among(worker, is_user) for worker in workers.tolist()]
    shared = is_user & (trace.regions.name == CHUNK)
    for rows in theirs:
        shared[intervals.region[rows]] = True
    return among(main, shared), theirs


def teams_of(trace: Trace) -> list[tuple[int, Ints]]:
    """Each main thread that has workers, with them."""
    workers = np.flatnonzero(trace.threads.worker)
    mains, firsts = np.unique(_main_of(trace)[workers], return_index=True)
    return list(zip(mains.tolist(), np.split(workers, firsts[1:]), strict=False))


def _main_of(trace: Trace) -> Ints:
    return np.searchsorted(trace.threads.rank, trace.threads.rank)


def _rows_of(intervals: Intervals, thread: int) -> slice:
    return slice(*np.searchsorted(intervals.thread, np.array([thread, thread + 1], intervals.thread.dtype)).tolist())


def _have(trace: Trace, regions: Mask) -> Mask:
    """Which threads have been in one of these."""
    return np.bincount(trace.intervals.thread[regions[trace.intervals.region]], minlength=len(trace.threads)) > 0


def _without_arenas(trace: Trace) -> Trace:
    """Where the program marks its work, the rest of the time in TBB's arena is spent looking for some."""
    intervals, regions = trace.intervals, trace.regions
    is_arena = regions.name == ARENA
    if not is_arena.any() or not (_have(trace, (regions.role == Role.USER) & ~is_arena) & trace.threads.worker).any():
        return trace
    is_top = intervals.depth == 0
    within = (is_arena[intervals.region] & (trace.threads.worker > 0)[intervals.thread])[is_top][np.cumsum(is_top) - 1]
    kept = ~(within & is_top)
    return _renumbered(trace, selected(replace(intervals, depth=intervals.depth - within), kept), np.cumsum(kept) - 1)


def _with_workers(trace: Trace, ranks: Ints, wanted: int) -> Trace:
    """Adds the threads that these ranks were given, and that never got any work."""
    threads = trace.threads
    lacking = np.repeat(ranks, np.maximum(wanted - np.bincount(threads.rank)[ranks], 0))
    if not len(lacking):
        return trace
    main = np.searchsorted(threads.rank, lacking)
    added = Threads.of(rank=lacking, start=threads.start[main], end=threads.end[main], worker=np.ones(len(main)))
    everyone = joined(Threads, [threads, added])
    order = np.argsort(everyone.rank, kind="stable")
    place = np.argsort(order).astype(np.int32)
    intervals = replace(trace.intervals, thread=place[trace.intervals.thread])
    samples = replace(trace.samples, thread=place[trace.samples.thread])
    return replace(trace, threads=selected(everyone, order), intervals=intervals, samples=samples)


def _with_region(trace: Trace, name: str, state: State, role: Role) -> tuple[Trace, int]:
    added = Regions.of(name=[name], state=[state], role=[role])
    return replace(trace, regions=joined(Regions, [trace.regions, added])), len(trace.regions)


def _with_idle_time(trace: Trace) -> Trace:
    if not trace.threads.worker.any():
        return trace
    trace, idle = _with_region(trace, IDLE, State.IDLE, Role.IDLE)
    old, added = trace.intervals, _Additions(idle)
    depth, step = old.depth.copy(), old.step.copy()
    for main, workers in teams_of(trace):
        own, theirs = chunks_of(trace, main, workers)
        _add_joins(trace, main, own, np.concatenate(theirs), added)
        rows = _rows_of(old, main)
        steps = rows.start + np.flatnonzero(trace.regions.role[old.region[rows]] == Role.STEP)
        for worker in workers.tolist():
            if len(within := _add_gaps(trace, worker, steps, added)):
                rows = _rows_of(old, worker)
                step[rows], depth[rows] = within[np.cumsum(old.depth[rows] == 0) - 1], depth[rows] + 1
    trace = replace(trace, intervals=replace(old, depth=depth, step=step))
    return _inserted(trace, joined(Intervals, added.parts), np.concatenate(added.places))


class _Additions:
    def __init__(self, idle: int) -> None:
        self._idle = idle
        self.parts: list[Intervals] = []
        self.places: list[Ints] = []  # the row before which each goes

    def add(self, wanted: Mask, before: Ints, **columns: Any) -> None:
        self.parts.append(Intervals.of(**{k: np.broadcast_to(v, len(wanted))[wanted] for k, v in columns.items()}))
        self.places.append(before[wanted])

    def idle(self, before: Ints, start: Ints, end: Ints, shortest: int = SHORTEST_IDLE, **columns: Any) -> None:
        self.add(end - start >= shortest, before, start=start, end=end, region=self._idle, **columns)


def _add_joins(trace: Trace, main: int, own: Ints, theirs: Ints, added: _Additions) -> None:
    """After a chunk of its own, the main thread waits for as long as others are at work and it marks nothing."""
    old, rows = trace.intervals, _rows_of(trace.intervals, main)
    start, depth = old.end[own], old.depth[own]
    after = np.searchsorted(old.start[rows], start)
    end = np.append(old.start[rows], trace.threads.end[main])[after]
    for level in np.unique(depth[depth > 0]).tolist():
        above, at = rows.start + np.flatnonzero(old.depth[rows] == level - 1), depth == level
        end[at] = np.minimum(end[at], old.end[above[np.searchsorted(above, own[at]) - 1]])
    first, last = merged(old.start[theirs], old.end[theirs], _LONGEST_PAUSE)
    busy_until = np.append(last, 0)[np.searchsorted(first, start + _LONGEST_PAUSE, "right") - 1]
    is_drawn = (old.step[own] != NONE) & (trace.regions.name[old.region[own]] == CHUNK)  # its step ends with the loop
    end = np.where(is_drawn, end, np.minimum(end, busy_until))
    added.idle(rows.start + after, start, end, thread=main, depth=depth, step=old.step[own])


def _add_gaps(trace: Trace, worker: int, steps: Ints, added: _Additions) -> Ints:
    """If all its work lies in steps of the main thread, it shares those. Gives the step of each outermost row then."""
    old, rows = trace.intervals, _rows_of(trace.intervals, worker)
    tops = rows.start + np.flatnonzero(old.depth[rows] == 0)
    born, died, start, end = trace.threads.start[worker], trace.threads.end[worker], old.start[tops], old.end[tops]
    before, place = np.append(tops, rows.stop), np.searchsorted(old.start[steps], start, "right") - 1
    if not len(tops) or place.min() < 0 or (end > old.end[steps[place]]).any():
        added.idle(before, np.append(born, end), np.append(start, died), thread=worker, depth=0, step=NONE)
        return np.zeros(0, np.int32)
    region, opens = old.region[steps[place]], np.diff(place, prepend=NONE) > 0
    closes = np.roll(opens, -1)
    first, last = old.start[steps[place]].clip(born, died), old.end[steps[place]].clip(born, died)
    added.add(opens, tops, thread=worker, start=first, end=last, region=region, depth=0, step=region)
    added.idle(tops, np.where(opens, first, np.roll(end, 1)), start, thread=worker, depth=1, step=region)
    added.idle(before[1:][closes], end[closes], last[closes], 1, thread=worker, depth=1, step=region[closes])
    between = np.append(born, last[closes]), np.append(first[opens], died)
    added.idle(before[np.append(opens, True)], *between, 1, thread=worker, depth=0, step=NONE)
    return np.asarray(region)


def _inserted(trace: Trace, new: Intervals, before: Ints) -> Trace:
    order = np.lexsort((new.depth, new.start, new.thread, before))
    before, rows = before[order], np.arange(len(trace.intervals))
    names = (spec.name for spec in fields(Intervals))
    columns = {name: np.insert(getattr(trace.intervals, name), before, getattr(new, name)[order]) for name in names}
    return _renumbered(trace, Intervals.of(**columns), rows + np.searchsorted(before, rows, "right"))


def _renumbered(trace: Trace, intervals: Intervals, moved: Ints) -> Trace:
    """`moved` has the new row of each interval."""
    moved, tables = np.append(moved, NONE).astype(np.int32), dict[str, Any](intervals=intervals)
    for spec in fields(trace):
        if isinstance(table := getattr(trace, spec.name), Table):
            names = _NAMING_INTERVALS & {column.name for column in fields(table)}
            tables.setdefault(spec.name, replace(table, **{name: moved[getattr(table, name)] for name in names}))
    return replace(trace, **tables)

"""Threads, intervals and polls, from the logs of all threads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tracer.assemble.catalogue import Catalogue
from tracer.assemble.clocks import Clock
from tracer.assemble.processes import Process
from tracer.assemble.words import Spans, ThreadLog
from tracer.table import Ints, joined
from tracer.trace import NONE, Intervals, Polls, Role, Threads


def threads_of(processes: Sequence[Process], clocks: Sequence[Clock], ranks: int) -> Threads:
    """A rank that left no records still gets a thread, of no length."""
    pairs = list(zip(processes, clocks, strict=True))
    latest_event = max(int(clock.nanoseconds(log.last)) for process, clock in pairs for log in process.threads)
    rows, waits, calls = [], [], 0
    for process, clock in pairs:
        rank_end = int(clock.nanoseconds(process.finished or process.alive))
        queued = dict(process.notes.numbers("queued", 2).tolist())
        for log in process.threads:
            calls += len(log.spans)
            end = int(clock.nanoseconds(log.last))
            is_blocked = log.open_call != NONE and not process.is_cut_off
            goes_on = log.raw.header["thread"] == 0 or bool((log.spans.end == NONE).any())
            if goes_on and not (log.exited or process.is_cut_off):
                # Signs of life are far apart, and a blocked rank is killed only after what made the run fail.
                end = max(end, rank_end, latest_event if is_blocked and not process.finished else end)
            rows.append((process.rank, int(clock.nanoseconds(log.first)), end, calls - 1 if is_blocked else NONE))
            waits.append(max(NONE, queued.get(int(log.raw.header["thread"]), NONE)))
    earliest = min(row[1] for row in rows)
    rows += [(rank, earliest, earliest, NONE) for rank in set(range(ranks)) - {row[0] for row in rows}]
    table = np.column_stack([np.array(rows, np.int64), waits + [NONE] * (len(rows) - len(waits))])
    rank, start, end_, open_call, waited = table[np.argsort(table[:, 0], kind="stable")].T.copy()
    return Threads.of(rank=rank, start=start, end=end_, open_call=open_call, queued=waited)


def exits_of(processes: Sequence[Process], threads: Threads) -> NDArray[np.bool_]:
    """Which threads ended before their rank did."""
    exited = np.zeros(len(threads), bool)
    exited[[row for _, row, log in rows_of(processes, threads) if log.exited]] = True
    return exited


def rows_of(processes: Sequence[Process], threads: Threads) -> Iterator[tuple[int, int, ThreadLog]]:
    """The index of each log's process, its row among the threads, and the log."""
    for index, process in enumerate(processes):
        for row, log in enumerate(process.threads, int(np.searchsorted(threads.rank, process.rank))):
            yield index, row, log


def intervals_of(
    processes: Sequence[Process], clocks: Sequence[Clock], threads: Threads, catalogue: Catalogue
) -> tuple[Intervals, Polls]:
    """It takes the spans out of the logs, to free their memory."""
    total = sum(len(log.spans) for process in processes for log in process.threads)
    intervals = Intervals(*(np.empty(total, kind) for kind in ("i4", "i8", "i8", "i4", "i2", "i4", "i4")))
    own, polls = slice(0, 0), []
    for index, thread, log in rows_of(processes, threads):
        spans, log.spans = log.spans, Spans.of()
        own = slice(own.stop, own.stop + len(spans))
        polls.append(replace(log.polls, call=log.polls.call + own.start))
        intervals.thread[own], intervals.depth[own] = thread, spans.depth
        clocks[index].convert(spans.start, intervals.start[own])
        clocks[index].convert(spans.end, intervals.end[own])
        intervals.end[own][spans.end == NONE] = threads.end[thread]
        region, site, is_call = intervals.region[own], intervals.site[own], spans.role == Role.CALL
        region[is_call] = catalogue.calls(log.facts)[spans.label[is_call]]
        site[is_call], site[~is_call] = log.facts.site[spans.label[is_call]], NONE
        names = processes[index].notes.texts("name")
        for role in (Role.STEP, Role.USER, Role.MARK):
            region[spans.role == role] = catalogue.marked(role, spans.label[spans.role == role], names)
        intervals.step[own] = _latest(region, np.flatnonzero(spans.role == Role.STEP))
    return intervals, joined(Polls, polls)


def _latest(values: Ints, marked: Ints) -> Ints:
    """For each row, the value of the last marked row up to it."""
    return np.repeat(np.append(np.int32(NONE), values[marked]), np.diff(marked, prepend=0, append=len(values)))

"""Threads, regions and intervals, from the logs of all threads."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from tracer.assemble.clocks import Clock
from tracer.assemble.threads import ThreadLog
from tracer.monitor.calls import CALLS
from tracer.runs import MarkedStep
from tracer.table import Ints
from tracer.trace import NONE, Intervals, Regions, Role, State, Threads

_CALLS = {call.code: (call.name, call.state) for call in CALLS}


def call_named(code: int) -> tuple[str, State]:
    return _CALLS.get(code, (f"MPI call {code}", State.MANAGEMENT))


def timeline_of(
    logs: Sequence[ThreadLog], clocks: Sequence[Clock], steps: Sequence[MarkedStep], ranks: int
) -> tuple[Threads, Regions, Intervals]:
    codes = np.unique(np.concatenate([np.unique(log.names[~log.is_step]) for log in logs]))
    marks = np.unique(np.concatenate([np.unique(log.names[log.is_step]) for log in logs]))
    # A rank that left no records still gets a thread, of no length.
    silent = np.setdiff1d(np.arange(ranks), [log.rank for log in logs])
    rank = np.sort(np.concatenate([[log.rank for log in logs], silent]))
    first, last, open_call = np.zeros(len(rank), np.int64), np.zeros(len(rank), np.int64), np.full(len(rank), NONE)
    total = sum(len(log.starts) for log in logs)
    intervals = Intervals(*(np.empty(total, kind) for kind in ("i4", "i8", "i8", "i4", "i2", "i4")))
    own = slice(0, 0)
    for index, (log, clock, end) in enumerate(zip(logs, clocks, _thread_ends(logs, clocks), strict=True)):
        thread = index + int(np.searchsorted(silent, log.rank))
        own = slice(own.stop, own.stop + len(log.starts))
        first[thread], last[thread] = clock.nanoseconds(log.first), end
        if len(log.open_call) and not (log.stopped or log.damaged):
            open_call[thread] = own.stop - 1
        step_regions = len(codes) + np.searchsorted(marks, log.names[log.is_step])
        step = np.append(NONE, step_regions)[np.cumsum(log.is_step)]
        intervals.thread[own] = thread
        intervals.start[own] = clock.nanoseconds(log.starts)
        intervals.end[own] = np.where(log.ends == NONE, end, clock.nanoseconds(log.ends))
        intervals.region[own] = np.where(log.is_step, step, np.searchsorted(codes, log.names))
        intervals.depth[own] = ~log.is_step & (step != NONE)
        intervals.step[own] = step
    return Threads.of(rank=rank, start=first, end=last, open_call=open_call), _regions(codes, marks, steps), intervals


def _thread_ends(logs: Sequence[ThreadLog], clocks: Sequence[Clock]) -> list[int]:
    latest_event = max(int(clock.nanoseconds(log.last)) for log, clock in zip(logs, clocks, strict=True))
    ends = []
    for _, group in groupby(zip(logs, clocks, strict=True), lambda pair: pair[0].rank):
        own = list(group)
        rank_end = max((log.finished for log, _ in own if log.finished), default=max(log.alive for log, _ in own))
        for log, clock in own:
            end = int(clock.nanoseconds(log.last))
            goes_on = log.raw.header["thread"] == 0 or len(log.open_call) or log.is_step.any()
            if goes_on and not (log.exited or log.stopped or log.damaged):
                end = max(end, int(clock.nanoseconds(rank_end)))
                # Signs of life are far apart, and a blocked rank is killed only after what made the run fail.
                end = max(end, latest_event) if len(log.open_call) else end
            ends.append(end)
    return ends


def _regions(codes: Ints, marks: Ints, steps: Sequence[MarkedStep]) -> Regions:
    rows = [(*call_named(code), Role.CALL, "") for code in codes.tolist()]
    for mark in marks.tolist():
        label, step_id = (steps[mark].label, steps[mark].id) if 0 <= mark < len(steps) else (f"step {mark}", "")
        rows.append((label, State.COMPUTE, Role.STEP, step_id))
    return Regions.of(**dict(zip(("name", "state", "role", "step_id"), zip(*rows, strict=True), strict=False)))

"""What the calls of a run began, and how each of these operations ended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tracer.assemble.processes import Process
from tracer.assemble.raw import LATER, What
from tracer.assemble.words import Facts, ThreadLog, Told
from tracer.table import Ints, Table, column, joined, selected
from tracer.trace import NONE


@dataclass(frozen=True, eq=False)
class Operations(Table):
    """Rank by rank, in the order in which they began."""

    call: Ints = column(np.int32)  # interval
    fact: Ints = column(np.int32)
    done: Ints = column(np.int32)  # interval
    outcome: Ints = column(np.int32)  # a fact, where there is more to say than that it ended
    data: Ints = column(np.int32)  # the fact with its datatype: after a matched probe, that of the call that fetched it


@dataclass(frozen=True)
class Activity:
    facts: Facts
    operations: Operations
    unfinished: Operations  # their `done` is the open call that needs them, or NONE


def activity_of(processes: Sequence[Process]) -> Activity:
    """It takes what the threads told out of their logs, to free that memory."""
    logs = [log for process in processes for log in process.threads]
    facts = joined(Facts, [log.facts for log in logs])
    first_fact = first_call = 0
    for log in logs:
        for told in (log.begun, log.awaited, log.ended):
            np.add(told.call, first_call, out=told.call)
        for told in (log.begun, log.ended):
            np.add(told.fact, first_fact, out=told.fact)
        first_fact, first_call = first_fact + len(log.facts), first_call + len(log.spans)
    parts, first_call = [], 0
    for process in processes:
        parts.append(_of_process(process, facts, first_call))
        first_call += sum(len(log.spans) for log in process.threads)
    return Activity(facts, *(joined(Operations, tables) for tables in zip(*parts, strict=True)))


def _of_process(process: Process, facts: Facts, first_call: int) -> tuple[Operations, Operations]:
    logs = process.threads
    begun = joined(Told, [log.begun for log in logs])
    awaited, ended = (
        _resolved(joined(Told, [getattr(log, name) for log in logs]), logs) for name in ("awaited", "ended")
    )
    lengths = [len(log.spans) for log in logs]
    ends = first_call + np.cumsum(lengths)
    open_calls = [end - 1 for log, end in zip(logs, ends, strict=True) if log.open_call != NONE]
    for log in logs:
        log.begun = log.awaited = log.ended = Told.of()

    what = facts.what.astype(np.int8)[begun.fact]
    in_open_call = np.isin(begun.call, open_calls)
    ends_later = (facts.detail & LATER != 0)[begun.fact]
    done = np.where(ends_later | in_open_call, np.int32(NONE), begun.call)
    outcome = np.full(len(begun), NONE, np.int32)
    failed = facts.what[ended.fact] == What.FAILED
    is_real = (what != What.NOTHING) & (what != What.FETCH) & ~np.isin(begun.call, ended.call[failed])
    done[ended.operation], outcome[ended.operation] = ended.call, ended.fact
    is_real[ended.operation[facts.what[ended.fact] == What.CANCELLED]] = False

    data, fetches = begun.fact, np.flatnonzero(what == What.FETCH)
    if len(fetches):
        _, fetch, link = np.intersect1d(begun.call[fetches], awaited.call, return_indices=True)
        data = data.copy()
        data[awaited.operation[link]] = begun.fact[fetches[fetch]]
    operations = Operations.of(call=begun.call, fact=begun.fact, done=done, outcome=outcome, data=data)

    left = np.flatnonzero(is_real & (done == NONE) & (not process.is_cut_off))
    blocks = np.where(in_open_call[left] & ~ends_later[left], begun.call[left], np.int32(NONE))
    needed = selected(awaited, np.isin(awaited.call, open_calls) & np.isin(awaited.operation, left))
    blocks[np.searchsorted(left, needed.operation)] = needed.call
    unfinished = replace(selected(operations, left), done=blocks)
    operations = selected(operations, is_real)
    if len(logs) > 1:
        starts = np.concatenate([log.spans.start for log in logs])
        operations = selected(operations, np.argsort(starts[operations.call - first_call], kind="stable"))
    return operations, unfinished


def _resolved(told: Told, logs: Sequence[ThreadLog]) -> Told:
    """With operations numbered through all threads of the rank, and without those whose beginning was lost."""
    numbers = [min(int(log.raw.header["thread"]), 0xFFFF) for log in logs]
    counts, firsts = np.zeros((2, max(numbers) + 2), np.int32)
    counts[numbers] = [len(log.begun) for log in logs]
    firsts[numbers] = np.cumsum(counts[numbers]) - counts[numbers]
    is_known = (told.operation >= 0) & (told.operation < counts.take(told.thread, mode="clip"))
    told = told if is_known.all() else selected(told, is_known)
    return replace(told, operation=told.operation + firsts[told.thread])

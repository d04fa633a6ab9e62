"""How the findings differ for a BSP program, and for one made of tasks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from groundwork.findings import Finding
from tracer.trace import Trace
from tracer.wording import worded
from viz.analysis.causes.places import interval_words, place_of
from viz.analysis.diagnosis.setting import Setting
from viz.analysis.diagnosis.slow_supersteps import superstep_findings
from viz.analysis.diagnosis.told import Diagnosed, call_name, distinct, sentence, shown_by, subject
from viz.analysis.index import Index

_SHORTEST_BLOCKING = 100_000  # nanoseconds
_MOST_QUEUES = 5


def for_paradigm(index: Index, slow: list[Diagnosed]) -> list[Diagnosed]:
    """The findings on speed, from those that an MPI program would get."""
    trace = index.trace
    if trace.paradigm == "bsp":
        return [found for found in slow if not _is_about_supersteps(trace, found)] + list(superstep_findings(index))
    if trace.paradigm == "tasks":
        return [found for found in slow if found.pattern != "hand_made_collective"] + list(_full_queues(index))
    return slow


def reworded(trace: Trace, found: Diagnosed) -> Diagnosed:
    message, advice = (worded(trace, text) for text in (found.finding.message, found.finding.advice))
    return replace(found, finding=replace(found.finding, message=message, advice=advice))


def _is_about_supersteps(trace: Trace, found: Diagnosed) -> bool:
    is_waiting = found.finding.kind in ("load_imbalance", "collective_wait") and len(found.intervals) > 0
    return is_waiting and call_name(trace, found.intervals[0]) in ("bsp_sync", "bsp_end")


def _full_queues(index: Index) -> Iterator[Diagnosed]:
    """A send was held up by a full queue if it went on until an earlier message was taken out."""
    trace, setting = index.trace, index.shared(Setting)
    messages, intervals = trace.messages, trace.intervals
    start, end = intervals.start[messages.send], intervals.end[messages.send]
    lengths = np.where(end - start >= _SHORTEST_BLOCKING, end - start, 0)
    for queue in np.argsort(-np.bincount(messages.communicator, lengths))[:_MOST_QUEUES].tolist():
        rows = np.flatnonzero(messages.communicator == queue)
        if not len(rows):
            continue
        taken = rows[np.argsort(intervals.start[messages.post[rows]], kind="stable")]
        asked = intervals.start[messages.post[taken]]
        first = np.searchsorted(asked, start[rows], "right").clip(max=len(rows) - 1)
        is_earlier = (start[taken[first]] <= start[rows]) & (taken[first] != rows)
        held = (asked[first] - start[rows]).clip(0) * (is_earlier & (asked[first] <= end[rows]) & (lengths[rows] > 0))
        cost = float(held.sum())
        if not (severity := setting.severity(cost, cost)):
            continue
        order = np.argsort(-held, kind="stable")[: np.count_nonzero(held)]
        blocked, freeing = rows[order], taken[first[order]]
        call, receivers, senders = messages.send[blocked[0]], messages.receiver[freeing], messages.sender[blocked]
        message = sentence(
            f"the queue is full: {subject(receivers, 'takes', 'take')} messages more slowly than they come, so "
            f"{subject(senders, 'waits', 'wait')} in {interval_words(trace, call)}, "
            f"and {setting.in_words(cost)} is lost"
        )
        advice = "Make the receiver quicker, or add another. A longer queue helps only against bursts."
        ranks = distinct(receivers, senders)
        finding = Finding("late_receiver", message, advice, place_of(trace, call), severity, ranks, cost / 1e9)
        cases = messages.send[blocked], messages.post[freeing]
        yield shown_by(trace, finding, *cases, messages=blocked, pattern="full_queue", delay=cost / 1e9)

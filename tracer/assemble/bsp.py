"""What a BSP program adds to a trace: which ranks took part, and their supersteps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from groundwork.words import counted
from tracer.assemble.process_notes import ProcessNotes
from tracer.assemble.raw import RawThread
from tracer.table import selected
from tracer.trace import NONE, Role, Supersteps, Trace
from tracer.wording import worded


def bsp_processes(threads: Sequence[RawThread]) -> int | None:
    """How many the parallel part has, or None for another kind of program. The threads are ordered by rank."""
    asked, first = ProcessNotes(threads[0].notes).last("bsp"), threads[0].header
    return asked if asked is not None and first["rank"] < asked <= first["size"] else None


def as_bsp(trace: Trace, started: int) -> Trace:
    """`started` counts the ranks that took no part too."""
    trace = replace(trace, paradigm="bsp", supersteps=supersteps_of(trace))
    notes = [worded(trace, note) for note in trace.notes]
    if idle := started - len(trace.ranks):
        notes.append(
            f"The program used {len(trace.ranks):,} of the {started:,} ranks. "
            f"The {'other is' if idle == 1 else 'others are'} left out."
        )
    if trace.complete:
        last = np.zeros(len(trace.ranks), np.int64)
        np.maximum.at(last, trace.supersteps.rank, trace.supersteps.start)
        calls = trace.transfers.call
        is_lost = trace.intervals.start[calls] >= last[trace.threads.rank[trace.intervals.thread[calls]]]
        is_lost &= np.char.startswith(trace.regions.name.astype(str), "bsp_")[trace.intervals.region[calls]]
        if lost := int(np.count_nonzero(is_lost)):
            notes.append(f"bsp_end dropped {counted(lost, 'transfer')} that no bsp_sync followed.")
            trace = replace(trace, transfers=selected(trace.transfers, ~is_lost))
    return replace(trace, notes=tuple(notes))


def supersteps_of(trace: Trace) -> Supersteps:
    """Each runs from the end of bsp_begin or of a bsp_sync to the end of the next such call, or of the thread."""
    intervals, threads, regions = trace.intervals, trace.threads, trace.regions
    is_edge = np.isin(regions.name, ("bsp_begin", "bsp_sync", "bsp_end")) & (regions.role == Role.CALL)
    edges = np.flatnonzero(is_edge[intervals.region])
    thread, time = intervals.thread[edges], intervals.end[edges]
    is_last = np.diff(thread, append=NONE) != 0
    end = np.where(is_last, threads.end[thread], np.roll(time, -1))
    opens = (regions.name != "bsp_end")[intervals.region[edges]] & (threads.open_call[thread] != edges)
    number = np.arange(len(edges)) - np.searchsorted(thread, thread)
    return Supersteps.of(number=number[opens], rank=threads.rank[thread[opens]], start=time[opens], end=end[opens])

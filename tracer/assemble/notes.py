"""Sentences on what a trace lacks, and on where each rank was when it died."""

from collections.abc import Sequence

import numpy as np

from tracer.assemble.processes import Process
from tracer.assemble.raw import Stopped
from tracer.trace import ANY, NONE, Operation, Trace

_MOST_NOTES = 16
_MOST_NAMED_RANKS = 8
_MOST_NAMED_PEERS = 2
_DIRECTIONS = {Operation.SEND: "to", Operation.RECEIVE: "from", Operation.PROBE: "from"}


def gaps_in(trace: Trace, processes: Sequence[Process]) -> list[str]:
    """Empty for a complete trace. Ranks with the same fate share a sentence."""
    fates = dict.fromkeys(range(len(trace.ranks)), "left no records")
    for process in processes:
        fates[process.rank] = _fate(trace, process)
    sharing: dict[str, list[int]] = {}
    for rank, fate in fates.items():
        if fate:
            sharing.setdefault(fate, []).append(rank)
    notes = [f"{_ranks(those)} {fate}." for fate, those in sharing.items()]
    if len(notes) > _MOST_NOTES:
        rest = sorted(rank for those in list(sharing.values())[_MOST_NOTES:] for rank in those)
        notes[_MOST_NOTES:] = [f"{_ranks(rest)} did not finish either."]
    return notes


def _fate(trace: Trace, process: Process) -> str:
    if process.stopped == Stopped.AT_LIMIT:
        return "reached the size limit of the trace, and ran on untraced"
    if process.stopped:
        return "could write no more of the trace (is the disk full?), and ran on untraced"
    if process.is_cut_off:
        return "left damaged records; those before the damage are kept"
    if process.finished:
        return ""
    threads, intervals = trace.threads, trace.intervals
    main, beyond = np.searchsorted(threads.rank, [process.rank, process.rank + 1])
    call = next((int(call) for call in threads.open_call[main:beyond] if call != NONE), NONE)
    first, last = np.searchsorted(intervals.thread, np.array([main, main + 1], intervals.thread.dtype))
    step = intervals.step[call] if call != NONE else intervals.step[last - 1] if last > first else NONE
    in_step = f', in step "{trace.regions.name[step]}"' if step != NONE and trace.regions.step_id[step] else ""
    if call == NONE:
        return f"ended outside MPI{in_step}{',' if in_step else ''} before MPI_Finalize"
    site = intervals.site[call]
    at_line = (
        f", at {trace.sites.file[site]}:{trace.sites.line[site]}" if site != NONE and trace.sites.line[site] else ""
    )
    return f"ended in {trace.regions.name[intervals.region[call]]}{_peers(trace, call)}{in_step or at_line}"


def _peers(trace: Trace, call: int) -> str:
    left = trace.unfinished
    rows = np.flatnonzero((left.blocks == call) & np.isin(left.kind, list(_DIRECTIONS)))
    peers = [
        f" {_DIRECTIONS[Operation(kind)]} {'any rank' if peer == ANY else f'rank {peer}'}"
        f" with {'any tag' if tag == ANY else f'tag {tag}'}"
        for kind, peer, tag in np.column_stack([left.kind, left.peer, left.tag])[rows[:_MOST_NAMED_PEERS]].tolist()
    ]
    return " and".join(peers + [f" {len(rows) - len(peers):,} more"] * (len(rows) > len(peers)))


def _ranks(ranks: Sequence[int]) -> str:
    if len(ranks) == 1:
        return f"Rank {ranks[0]}"
    if len(ranks) > 2 and ranks[-1] - ranks[0] == len(ranks) - 1:
        return f"Ranks {ranks[0]} to {ranks[-1]}"
    names = list(map(str, ranks))
    if len(names) > _MOST_NAMED_RANKS:
        names[_MOST_NAMED_RANKS - 1 :] = [f"{len(ranks) - _MOST_NAMED_RANKS + 1:,} more"]
    return f"Ranks {', '.join(names[:-1])} and {names[-1]}"

"""Sentences on what a trace lacks, and on where each rank was when it died."""

from collections.abc import Sequence
from itertools import groupby

from tracer.assemble.raw import ANY, Kind, Stopped
from tracer.assemble.threads import ThreadLog
from tracer.assemble.timeline import call_named
from tracer.runs import MarkedStep

_MOST_NOTES = 16
_MOST_NAMED_RANKS = 8


def gaps_in(logs: Sequence[ThreadLog], steps: Sequence[MarkedStep], ranks: int) -> list[str]:
    """Empty for a complete trace. Ranks with the same fate share a sentence."""
    fates = dict.fromkeys(range(ranks), "left no records")
    for rank, own in groupby(logs, lambda log: log.rank):
        fates[rank] = _fate(list(own), steps)
    sharing: dict[str, list[int]] = {}
    for rank, fate in fates.items():
        if fate:
            sharing.setdefault(fate, []).append(rank)
    notes = [f"{_ranks(those)} {fate}." for fate, those in sharing.items()]
    if len(notes) > _MOST_NOTES:
        rest = sorted(rank for those in list(sharing.values())[_MOST_NOTES:] for rank in those)
        notes[_MOST_NOTES:] = [f"{_ranks(rest)} did not finish either."]
    return notes


def _fate(own: Sequence[ThreadLog], steps: Sequence[MarkedStep]) -> str:
    if any(log.stopped == Stopped.AT_LIMIT for log in own):
        return "reached the size limit of the trace, and ran on untraced"
    if any(log.stopped for log in own):
        return "could write no more of the trace (is the disk full?), and ran on untraced"
    if any(log.damaged for log in own):
        return "left damaged records; those before the damage are kept"
    if any(log.finished for log in own):
        return ""
    log = next((log for log in own if len(log.open_call)), own[0])
    marks = [mark for mark in log.names[log.is_step][-1:] if 0 <= mark < len(steps)]
    step = f', in step "{steps[marks[0]].label}"' if marks else ""
    if len(log.open_call):
        return f"ended in {_open_call(log)}{step}"
    return f"ended outside MPI{step}{',' if step else ''} before MPI_Finalize"


def _open_call(log: ThreadLog) -> str:
    directions = {Kind.SEND: "to", Kind.POST: "from", Kind.PROBE: "from"}
    peers = [
        f" {directions[kind]} {'any rank' if peer == ANY else f'rank {peer}'}"
        f" with {'any tag' if tag == ANY else f'tag {tag}'}"
        for kind, peer, tag in log.open_call[["kind", "peer", "tag"]][:2].tolist()
        if kind in directions
    ]
    return call_named(int(log.open_call["code"][0]))[0] + " and".join(peers)


def _ranks(ranks: Sequence[int]) -> str:
    if len(ranks) == 1:
        return f"Rank {ranks[0]}"
    if len(ranks) > 2 and ranks[-1] - ranks[0] == len(ranks) - 1:
        return f"Ranks {ranks[0]} to {ranks[-1]}"
    names = list(map(str, ranks))
    if len(names) > _MOST_NAMED_RANKS:
        names[_MOST_NAMED_RANKS - 1 :] = [f"{len(ranks) - _MOST_NAMED_RANKS + 1:,} more"]
    return f"Ranks {', '.join(names[:-1])} and {names[-1]}"

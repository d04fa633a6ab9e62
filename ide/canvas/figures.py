"""A run's figures in the words and choices of the canvas."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from groundwork.words import counted, format_bytes
from ide.canvas.rows import Row
from ide.selection import Selection
from ide.workflows.painting import Painted, Whereabouts
from viz.analysis.steps import StepShare, Traffic

_SUMMING = ("for", "while", "if")  # the time of a select or a receive is its own wait, which a sum would hide
_MOST_NAMED = 40


def share_of(row: Row, run: Painted) -> tuple[StepShare | None, bool]:
    """What the row shows, and whether that is a sum over the steps within it."""
    if row.step is None:
        return None, False
    if row.step.id in run.totals and (row.folded or row.step.kind in _SUMMING):
        return run.totals[row.step.id], True
    return run.shares.get(row.step.id), False


def path_share(row: Row, path: Mapping[str, float]) -> float:
    return sum(path.get(step.id, 0) for step in row.shown_steps)


def ranks_in(row: Row, now: Whereabouts) -> list[int]:
    return sorted(rank for step in row.shown_steps for rank in now.ranks.get(step.id, ()))


def listed(ranks: Sequence[int]) -> str:
    """Rising ranks, with a dash for each run of three or more."""
    runs = ([rank for _, rank in run] for _, run in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def traffic_words(traffic: Traffic, noun: str = "msg") -> str:
    return counted(traffic.count, noun) + (f", {format_bytes(traffic.bytes)}" if traffic.bytes else "")


def widest_words(count: int) -> str:
    """Room for any range of a run with so many messages, so that nothing moves as the range does."""
    return f"{count:,} msgs, 1,000 bytes"


def row_lines(
    row: Row, run: Painted, now: Whereabouts | None, path: Mapping[str, float] | None = None
) -> Iterator[str]:
    """For a tooltip."""
    if path is not None:
        yield f"{path_share(row, path):.1%} of the critical path"
    for lead, shares in (("This step", run.shares), ("With the steps within it", run.totals)):
        if row.step and (share := shares.get(row.step.id)):
            spread = f"; from {share.least:.1%} to {share.most:.1%} over the ranks" * (share.most > share.least)
            yield f"{lead}: {share.mean:.1%} of the time{spread}"
    if now and (ranks := ranks_in(row, now)):
        more = f" and {len(ranks) - _MOST_NAMED:,} more" * (len(ranks) > _MOST_NAMED)
        yield f"Here now: {'rank' if len(ranks) == 1 else 'ranks'} {listed(ranks[:_MOST_NAMED])}{more}"


def wire_lines(subject: Selection, carried: str, run: Painted) -> Iterator[str]:
    """For the tooltip of a channel or a hub."""
    if subject.kind == "channel" and subject.name in run.channels:
        yield f"{subject.name} {carried}"
        yield traffic_words(run.channels[subject.name], "message")
    elif subject.kind == "hub" and subject.name in run.hubs:
        yield subject.name
        yield f"{traffic_words(run.hubs[subject.name], 'call')}, over all its ranks"

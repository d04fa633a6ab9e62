"""What the charts have in common: their selection, and their words for ranks and intervals."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

from tracer.trace import NONE, EventClass, Trace
from tracer.wording import task_numbers, worded
from viz.analysis.selection import Selection
from viz.views.charts.sketch import Sketch
from viz.views.focus import Focus
from viz.views.scene import Surface
from viz.views.view import View

Figures = TypeVar("Figures")

NO_EVENTS = "This trace has no events."


class Chart(View[Figures]):
    def sketch(self, surface: Surface) -> Sketch:
        sketch = Sketch(surface, partial(worded, self.trace))
        if not self.trace.complete:
            sketch.caption("Incomplete trace: only what was recorded counts.")
        return sketch

    def explain_numbers(self, sketch: Sketch) -> None:
        if numbers := task_numbers(self.trace):
            sketch.caption(numbers)


def selection_of(focus: Focus) -> Selection:
    """The narrowest of what is selected."""
    if focus.site is not None:
        return Selection(site=focus.site)
    if focus.region is not None:
        return Selection(region=focus.region)
    if focus.step_id:
        return Selection(step_id=focus.step_id, more_steps=focus.more_steps)
    return Selection(rank=focus.rank)


def selecting_rank(focus: Focus, rank: int) -> Focus:
    """A second click lets it go."""
    chosen = replace(focus.unselected(), rank=rank)
    return focus.unselected() if chosen == focus else chosen


def selecting_code(trace: Trace, focus: Focus, region: int, site: int = NONE) -> Focus:
    step_id = trace.regions.step_id[region] or None
    chosen = replace(focus.unselected(), step_id=step_id, region=None if step_id else region)
    chosen = replace(chosen, site=None if site == NONE else site)
    return focus.unselected() if chosen == focus else chosen


def rank_name(trace: Trace, rank: int) -> str:
    process = trace.ranks.process[rank]
    if trace.paradigm == "tasks":
        return f'Task "{process}"'
    return f"Rank {rank} ({process})" if process else f"Rank {rank}"


def short_rank_name(trace: Trace, rank: int) -> str:
    return str(trace.ranks.process[rank] if trace.paradigm == "tasks" else rank)


def ranks_name(trace: Trace, first: int, block: int) -> str:
    last = min(first + block, len(trace.ranks)) - 1
    return rank_name(trace, first) if last == first else f"Ranks {first:,} to {last:,}"


def no_messages(trace: Trace, transfers_too: bool = True) -> str:
    """Why a chart of messages is empty."""
    if len(trace.messages) or (transfers_too and len(trace.transfers)):
        return "No messages in this range. Zoom out, or show more kinds of them."
    if EventClass.POINT_TO_POINT not in trace.classes:
        return "Point-to-point messages were not recorded in this run."
    if len(trace.collectives):
        return "This run has no point-to-point messages. Its collectives are in the timeline and the profile."
    return "This run has no point-to-point messages."

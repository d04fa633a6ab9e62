"""What lies under a point of the timeline, and what a click on it selects."""

from dataclasses import replace

import numpy as np

from groundwork.words import counted
from tracer.trace import NONE, State, Trace
from viz.analysis.index import Index
from viz.analysis.timeline.events import lanes
from viz.analysis.timeline.links import Links, MessageLinks, TransferLinks
from viz.analysis.timeline.operations import Operations
from viz.views.focus import Focus
from viz.views.palette import STATE_NAMES
from viz.views.ruler import describe_range
from viz.views.scene import Rect
from viz.views.timeline import strokes, words
from viz.views.timeline.arrows import Arrows
from viz.views.timeline.bars import CLEAR, FADED
from viz.views.timeline.frame import Frame
from viz.views.timeline.lanes import lane_owners
from viz.views.timeline.layout import Layout
from viz.views.timeline.legend import Entry
from viz.views.view import Spot


def holds(rect: Rect, x: float, y: float) -> bool:
    return rect.left <= x < rect.right and rect.top <= y < rect.bottom


def selecting(trace: Trace, focus: Focus, row: int) -> Focus:
    """The focus on an interval, with its rank, step, region and site."""
    intervals = trace.intervals
    step, site = int(intervals.step[row]), int(intervals.site[row])
    return replace(
        focus.unselected(),
        interval=row,
        rank=int(trace.threads.rank[intervals.thread[row]]),
        step_id=None if step == NONE else trace.regions.step_id[step] or None,
        region=int(intervals.region[row]),
        site=None if site == NONE else site,
    )


def message_spot(trace: Trace, focus: Focus, row: int) -> Spot:
    at_call = selecting(trace, focus, words.call_of_message(trace, row))
    return Spot(words.describe_message(trace, row), replace(at_call, message=row, interval=None, region=None))


def interval_spot(trace: Trace, focus: Focus, row: int) -> Spot:
    return Spot(words.describe_interval(trace, row), selecting(trace, focus, row))


def legend_spot(entry: Entry, focus: Focus) -> Spot | None:
    lines = [entry.words, f"Click to {'hide' if entry.on else 'show'} it."]
    if isinstance(entry.switch, State):
        return Spot(lines, replace(focus, hidden=focus.hidden ^ {entry.switch}))
    return Spot(lines, options={entry.switch: "hidden" if entry.on else "shown"}) if entry.switch else None


def spot_at(index: Index, frame: Frame, focus: Focus, x: float, y: float) -> Spot | None:
    if not (layout := frame.layout):
        return None
    trace, area = index.trace, layout.area
    for rect, entry in frame.legend:
        if holds(rect, x, y):
            return legend_spot(entry, focus)
    if frame.strip and holds(frame.strip, x, y):
        start = (x - frame.strip.left) / frame.strip.width * trace.duration - focus.span / 2
        lines = ["The whole run", f"In sight: {describe_range(focus.start, focus.end)}"]
        return Spot(lines, focus.showing(start, start + focus.span, trace.duration))
    if y >= area.bottom and area.left <= x <= area.right:
        time = layout.time_at(x)
        return Spot(
            [words.moment(time, focus.span // 100), "Click to put the cursor here."], replace(focus, cursor=time)
        )
    if spot := _sign_spot(trace, frame, focus, x, y):
        return spot
    if (thread := layout.thread_at(y)) is None or x >= area.right:
        return None
    if x < area.left:
        return Spot(
            [words.describe_thread(trace, thread)], replace(focus.unselected(), rank=int(trace.threads.rank[thread]))
        )
    return _line_spot(index, frame, focus, x, y) or _row_spot(index, frame, layout, focus, thread, (x, y))


def _sign_spot(trace: Trace, frame: Frame, focus: Focus, x: float, y: float) -> Spot | None:
    for signs in frame.signs:
        if (found := signs.near(x, y)) is not None:
            spot = (message_spot if signs.kind == "unmatched" else interval_spot)(trace, focus, int(signs.rows[found]))
            more = int(signs.counts[found]) - 1
            return replace(spot, lines=[*spot.lines, f"and {more:,} more here: zoom in"]) if more else spot
    return None


def _line_spot(index: Index, frame: Frame, focus: Focus, x: float, y: float) -> Spot | None:
    trace = index.trace
    if (arrows := frame.arrows) and (found := strokes.nearest(arrows.lines, x, y)) is not None:
        if arrows.counts[found] > 1:
            return _bundle_spot(index.shared(MessageLinks), arrows, found, "message", focus)
        return message_spot(trace, focus, int(arrows.rows[found]))
    if (arrows := frame.transfers) and (found := strokes.nearest(arrows.lines, x, y)) is not None:
        if arrows.counts[found] > 1:
            return _bundle_spot(index.shared(TransferLinks), arrows, found, "one-sided transfer", focus)
        row = int(arrows.rows[found])
        return Spot(words.describe_transfer(trace, row), selecting(trace, focus, int(trace.transfers.call[row])))
    if frame.ties and (found := strokes.nearest(frame.ties.lines, x, y)) is not None:
        operations = index.shared(Operations)
        parts = operations.parts(int(frame.ties.operations[found]))
        calls = operations.calls[parts]
        assert frame.layout
        nearest = int(calls[np.abs(frame.layout.y(trace.intervals.thread[calls]) - y).argmin()])
        return Spot(words.describe_operation(trace, parts, calls), selecting(trace, focus, nearest))
    return None


def _bundle_spot(links: Links, arrows: Arrows, found: int, noun: str, focus: Focus) -> Spot:
    trace, (start, end) = links.trace, arrows.ranges[found].tolist()
    source, target = (trace.threads.rank[links.threads(arrows.rows[found], side)] for side in (0, 1))
    title = f"{'About ' * arrows.estimated}{counted(int(arrows.counts[found]), noun)} from rank {source}"
    lines = [title + (f" to rank {target}" if arrows.paired else ""), describe_range(start, end), "Click to zoom in."]
    return Spot(lines, focus.showing(start, end, trace.duration))


def _row_spot(
    index: Index, frame: Frame, layout: Layout, focus: Focus, thread: int, point: tuple[float, float]
) -> Spot | None:
    activity, (x, y) = index.activity, point
    times = np.array([layout.time_at(x), max(layout.time_at(x + 1), layout.time_at(x) + 1)])
    down = y - float(layout.top(thread))
    if layout.lanes and down < layout.bar_top:
        lane = index.shared(lanes)[max(0, int((down - layout.gap) // layout.lane_height))]
        owner = int(lane_owners(activity, lane, np.array([thread]), times)[0, 0])
        return None if owner == NONE else interval_spot(index.trace, focus, owner)
    # Where a pixel stacks many states, the one under the pointer is meant.
    assert frame.codes is not None
    _, lines, columns = frame.codes.shape
    column = int((x - layout.area.left) / layout.area.width * columns)
    code = frame.codes[layout.row(thread), int(down / layout.row_height * lines), column]
    segment = int(activity.segment_at(activity.key(thread, int(times[0]))))
    if code < CLEAR and activity.states[segment] != code % FADED:
        start, end = layout.times(columns)[column : column + 2]
        first, last = activity.segment_at(activity.key(thread, np.array([start, end - 1]))).tolist()
        segment = first + int((activity.states[first : last + 1] == code % FADED).argmax())
    if activity.states[segment] == NONE:
        return None
    if (owner := int(activity.owners[segment])) != NONE:
        return interval_spot(index.trace, focus, owner)
    start, end = (activity.edges[segment : segment + 2] - activity.key(thread, 0)).tolist()
    return Spot([STATE_NAMES[State.COMPUTE], words.lasting(start, end), words.describe_thread(index.trace, thread)])

"""Above each bar, a lane for each depth of the steps and regions that enclose it."""

from collections.abc import Sequence

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE
from viz.analysis.activity import Activity
from viz.analysis.timeline.events import Events
from viz.views.scene import Shape, Surface, Text
from viz.views.timeline.bars import CLEAR, LANE, NARROWEST_WITH_LABEL, NARROWEST_WITH_SEAM, OTHER_LANE, Codes
from viz.views.timeline.layout import Layout


def draw_lanes(
    activity: Activity, lanes: Sequence[Events], layout: Layout, surface: Surface, codes: Codes
) -> list[Shape]:
    """Paint them into the codes, and give their labels."""
    intervals, names, columns = activity.trace.intervals, activity.trace.regions.name, codes.shape[2]
    times, column_width = layout.times(columns), layout.area.width / columns
    labels: list[Shape] = []
    for depth, lane in enumerate(lanes[: layout.lanes]):
        owners = lane_owners(activity, lane, layout.threads, times)
        rows, lefts = np.nonzero(np.diff(owners, prepend=NONE - 1))
        widths = np.diff(rows * columns + lefts, append=owners.size) * column_width
        wide = (widths >= NARROWEST_WITH_SEAM) & (owners[rows, lefts] != NONE)
        # Regions too narrow to be told apart merge into a darker band.
        line = np.repeat(np.where(wide, LANE, OTHER_LANE), np.diff(rows * columns + lefts, append=owners.size))
        line = np.where(owners == NONE, CLEAR, line.reshape(owners.shape)).astype(np.uint8)
        if column_width < 2:
            line[rows[wide], lefts[wide]] = CLEAR
        top = layout.gap + depth * layout.lane_height
        codes[:, round(top * surface.density) : round((top + layout.lane_height - 1) * surface.density)] = line[:, None]
        named = wide & (widths >= NARROWEST_WITH_LABEL)
        for row, left, width in zip(rows[named], lefts[named], widths[named], strict=True):
            if text := surface.fitted(names[intervals.region[owners[row, left]]], width - 8):
                y = layout.area.top + row * layout.row_height + top + (layout.lane_height - 1) / 2
                labels.append(
                    Text(layout.area.left + left * column_width + width / 2, y, text, surface.theme.ink, "middle")
                )
    return labels


def lane_owners(activity: Activity, lane: Events, threads: Ints, times: Ints) -> Ints:
    """By thread and column, the last interval of the lane that touches it, or NONE."""
    if not len(lane):
        return np.full((len(threads), len(times) - 1), NONE)
    intervals = activity.trace.intervals
    last = lane.before(activity.key(threads[:, None], times[1:])) - 1
    rows = lane.rows[last]
    touches = (last >= 0) & (intervals.thread[rows] == threads[:, None]) & (intervals.end[rows] > times[:-1])
    return np.where(touches, rows, NONE)

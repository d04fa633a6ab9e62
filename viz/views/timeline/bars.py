"""The bars of the timeline. Each column of pixels is stacked by the share of time that each state has in it."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from tracer.table import Floats, Ints
from tracer.trace import NONE, Role, State
from viz.analysis.activity import Activity, Spans
from viz.views.palette import STATE_COLOURS, Theme, label_colour, mix
from viz.views.scene import Raster, Rect, Shape, Surface, Text
from viz.views.timeline.layout import Layout

# A pixel is first a code: a state, a state outside the selection, or one of the others.
FADED = len(State)
CLEAR, SEAM, UNDERLINE, LANE, OTHER_LANE = range(2 * FADED, 2 * FADED + 5)

ROWS_AT_ONCE = 128  # bounds the memory that a very tall picture takes
CROWDED = 16  # segments in a pixel; past this, columns are two pixels wide
NARROWEST_WITH_SEAM = 5
NARROWEST_WITH_LABEL = 36

Codes = NDArray[np.uint8]  # by row, line and column


def bar_codes(activity: Activity, layout: Layout, density: float, selected: Spans | None) -> Codes:
    ends = activity.segment_at(activity.key(layout.threads[:, None], layout.times(1)))
    crowded = np.diff(ends).mean() > CROWDED * layout.area.width
    times = layout.times(layout.area.width / 2 if crowded or layout.row_height <= 2 else layout.area.width * density)
    height = round(layout.row_height * density)
    top, bottom = round(layout.bar_top * density), height - round(layout.gap * density)
    codes = np.full((len(layout.rows), height, len(times) - 1), CLEAR, np.uint8)
    for first in range(0, len(codes), ROWS_AT_ONCE):
        rows = codes[first : first + ROWS_AT_ONCE]
        keys = activity.key(layout.threads[first : first + ROWS_AT_ONCE, None], times)
        bars = rows[:, top:bottom]
        if activity.spans:
            shares = np.stack([spans.between(keys) for spans in activity.spans.values()], dtype=np.float32)
            _sharpen(shares)
            stack(shares, activity.spans, bars)
        if selected:
            within = (selected.between(keys) > 0)[:, None, :]
            bars += np.uint8(FADED) * (~within & (bars < FADED))
            np.copyto(rows[:, bottom:][:, : round(2 * density)], np.uint8(UNDERLINE), where=within)
    if codes.shape[2] < layout.focus.span and layout.row_height > 2 and not crowded:
        _add_seams(codes[:, top:bottom], activity, layout)
    return codes


def as_raster(codes: Codes, area: Rect, theme: Theme, hidden: Collection[State]) -> Raster:
    full = [theme.tint(0.07) if state in hidden else STATE_COLOURS[state] for state in State]
    faded = [mix(theme.paper, colour, 0.35) for colour in full]
    others = [theme.paper, theme.ink, theme.tint(0.13), theme.tint(0.24)]
    table = [f"{colour}ff" for colour in full + faded] + [f"{theme.paper}00"] + [f"{colour}ff" for colour in others]
    colours = np.frombuffer(bytes.fromhex("".join(table).replace("#", "")), np.uint32)
    pixels = colours[codes.reshape(-1, codes.shape[2])]
    return Raster(area, pixels.view(np.uint8).reshape(-1, codes.shape[2], 4))


def label_bars(activity: Activity, layout: Layout, surface: Surface, selected: Spans | None) -> list[Shape]:
    if layout.bar_height < surface.line_height * 0.75:
        return []
    regions, intervals = activity.trace.regions, activity.trace.intervals
    labels: list[Shape] = []
    for thread, segment, left, right in zip(*_wide_segments(activity, layout, NARROWEST_WITH_LABEL), strict=True):
        owner, state = activity.owners[segment], State(activity.states[segment])
        if owner == NONE or state in layout.focus.hidden:
            continue
        if regions.role[region := intervals.region[owner]] != Role.CALL and intervals.depth[owner] < layout.lanes:
            continue  # its lane names it
        name, room = regions.name[region], right - left - 8
        if text := surface.fitted(name if surface.text_width(name) <= room else name.removeprefix("MPI_"), room):
            faded = selected and not selected.between(activity.edges[segment : segment + 2])[0]
            colour = surface.theme.tint(0.7) if faded else label_colour(state)
            labels.append(Text((left + right) / 2, float(layout.y(thread)), text, colour, "middle"))
    return labels


def stack(times: NDArray[np.float32], states: Collection[State], codes: Codes) -> None:
    """Fill the codes from the times by state, row and column. A state that occurs is visible, however rare."""
    height, occurs = codes.shape[1], times > 0
    if height < len(states):  # no room for all: the greatest wins
        greatest = np.array(list(states), np.uint8)[times.argmax(0)]
        np.copyto(codes, greatest[:, None, :], where=times.sum(0)[:, None, :] > 0)
        return
    least = max(1, height // max(6, 2 * len(states)))
    spare = np.maximum(height - least * occurs.sum(0, np.int16), 0)
    parts = occurs * np.float32(least) + times * (spare / np.maximum(times.sum(0), 1))
    # Computing goes on top. A line's code is the sum of the steps between the states that reach up to it.
    above_floor = np.arange(height, 0, -1, dtype=np.int16)[:, None]
    tops = np.floor(np.cumsum(parts[::-1], 0)[::-1] + np.float32(0.5)).astype(np.int16)
    for step, top in zip(np.diff([CLEAR, *states]).astype(np.uint8), tops, strict=True):
        codes += (above_floor <= top[:, None, :]).view(np.uint8) * step


def _sharpen(times: NDArray[np.float32]) -> None:
    """Where one plain bar meets the next, give the column to the greater: stacked, the edge would look ragged."""
    occurs = times > 0
    counts = occurs.sum(0, np.int8)
    rows, before = np.nonzero((counts[:, :-2] == 1) & (counts[:, 1:-1] == 2) & (counts[:, 2:] == 1))
    meet = (occurs[:, rows, before + 1] == occurs[:, rows, before] | occurs[:, rows, before + 2]).all(0)
    rows, columns = rows[meet], before[meet] + 1
    times[:, rows, columns] *= np.arange(len(times))[:, None] == times[:, rows, columns].argmax(0)


def _add_seams(bars: Codes, activity: Activity, layout: Layout) -> None:
    """Part neighbours of one state, such as two steps that compute. A seam never covers another state."""
    threads, segments, lefts, _ = _wide_segments(activity, layout, NARROWEST_WITH_SEAM)
    rows = layout.row(threads)
    columns = ((lefts - layout.area.left) / layout.area.width * bars.shape[2]).astype(int)
    around = np.concatenate([bars[rows, :, columns - 1], bars[rows, :, columns]], 1)
    plain = ((around % FADED == activity.states[segments, None]) & (around != CLEAR)).all(1) & (columns > 0)
    bars[rows[plain], :, columns[plain]] = SEAM


def _wide_segments(activity: Activity, layout: Layout, narrowest: int) -> tuple[Ints, Ints, Floats, Floats]:
    """Thread, segment, left and right of the segments at least this wide. Probes that far apart miss none."""
    focus, area = layout.focus, layout.area
    probes = np.linspace(focus.start, focus.end - 1, int(area.width / narrowest) + 2).astype(np.int64)
    found = activity.segment_at(activity.key(layout.threads[:, None], probes))
    rows, columns = np.nonzero(np.diff(found, prepend=-1))
    threads, segments = layout.threads[rows], found[rows, columns]
    origins = activity.key(threads, 0)
    lefts = np.maximum(layout.x(activity.edges[segments] - origins), area.left)
    rights = np.minimum(layout.x(activity.edges[segments + 1] - origins), area.right)
    wide = (rights - lefts >= narrowest) & (activity.states[segments] != NONE)
    return threads[wide], segments[wide], lefts[wide], rights[wide]

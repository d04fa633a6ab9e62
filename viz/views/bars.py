"""The bars of the timeline. Each column of pixels is stacked by the share of time that each state has in it."""

import numpy as np
from numpy.typing import NDArray

from tracer.table import Floats, Ints
from tracer.trace import NONE, State
from viz.analysis.activity import Activity, Spans
from viz.views.layout import Layout
from viz.views.palette import STATE_COLOURS, label_colour, mix
from viz.views.scene import Raster, Shape, Surface, Text

# A pixel is first a code: a state, a state outside the selected step, or one of the three others.
FADED = len(State)
CLEAR, SEAM, UNDERLINE = range(2 * FADED, 2 * FADED + 3)

ROWS_AT_ONCE = 128  # bounds the memory that a very tall picture takes
NARROWEST_WITH_SEAM = 5
NARROWEST_WITH_LABEL = 36


def draw_bars(activity: Activity, layout: Layout, surface: Surface, selected: Spans | None) -> Raster:
    focus = layout.focus
    columns = max(1, min(round(layout.area.width * surface.density), focus.span))
    times = focus.start + np.rint(np.linspace(0, focus.span, columns + 1)).astype(np.int64)
    height = round(layout.row_height * surface.density)
    gap = round(layout.gap * surface.density)
    codes = np.full((len(layout.rows), height, columns), CLEAR, np.uint8)
    for first in range(0, len(codes), ROWS_AT_ONCE):
        rows = codes[first : first + ROWS_AT_ONCE]
        keys = activity.key(layout.threads[first : first + ROWS_AT_ONCE, None], times)
        bars = rows[:, gap : height - gap]
        bars[:] = _stack(activity, keys, bars.shape[1])
        if selected:
            within = (selected.between(keys) > 0)[:, None, :]
            bars += np.uint8(FADED) * (~within & (bars < FADED))
            np.copyto(rows[:, height - gap :][:, : round(3 * surface.density)], np.uint8(UNDERLINE), where=within)
    if columns < focus.span:
        _add_seams(codes[:, gap : height - gap], activity, layout)
    pixels = _colours(surface).take(codes.reshape(-1, columns))
    return Raster(layout.area, pixels.view(np.uint8).reshape(-1, columns, 4))


def label_bars(activity: Activity, layout: Layout, surface: Surface, selected: Spans | None) -> list[Shape]:
    if layout.bar_height < surface.line_height * 0.75:
        return []
    trace = activity.trace
    labels: list[Shape] = []
    for thread, segment, left, right in zip(*_wide_segments(activity, layout, NARROWEST_WITH_LABEL), strict=True):
        if (owner := activity.owners[segment]) == NONE:
            continue
        name, room = trace.regions.name[trace.intervals.region[owner]], right - left - 8
        if text := surface.fitted(name if surface.text_width(name) <= room else name.removeprefix("MPI_"), room):
            faded = selected and not selected.between(activity.edges[segment : segment + 2])[0]
            colour = surface.theme.tint(0.7) if faded else label_colour(State(activity.states[segment]))
            labels.append(Text((left + right) / 2, float(layout.y(thread)), text, colour, "middle"))
    return labels


def _stack(activity: Activity, keys: Ints, height: int) -> NDArray[np.uint8]:
    """Codes by row, line and column. A state that occurs in a column gets a visible part of it, however rare."""
    states = list(activity.spans)
    codes = np.full((len(keys), height, keys.shape[1] - 1), CLEAR, np.uint8)
    if not states:
        return codes
    times = np.stack([activity.spans[state].between(keys) for state in states]).astype(np.float32)
    _sharpen(times)
    occurs = times > 0
    least = max(1, height // max(6, 2 * len(states)))
    spare = np.maximum(height - least * occurs.sum(0, np.int16), 0)
    parts = occurs * np.float32(least) + times * (spare / np.maximum(times.sum(0), 1))
    # Computing goes on top, and is the first to give way in a bar too thin for all.
    above_floor = np.arange(height, 0, -1, dtype=np.int16)[:, None]
    tops = np.rint(np.cumsum(parts[::-1], 0)[::-1]).astype(np.int16)
    for state, top in zip(states, tops, strict=True):
        np.copyto(codes, np.uint8(state), where=above_floor <= top[:, None, :])
    return codes


def _sharpen(times: NDArray[np.float32]) -> None:
    """Where one plain bar meets the next, give the column to the greater: stacked, the edge would look ragged."""
    occurs = times > 0
    counts = occurs.sum(0, np.int8)
    rows, before = np.nonzero((counts[:, :-2] == 1) & (counts[:, 1:-1] == 2) & (counts[:, 2:] == 1))
    meet = (occurs[:, rows, before + 1] == occurs[:, rows, before] | occurs[:, rows, before + 2]).all(0)
    rows, columns = rows[meet], before[meet] + 1
    times[:, rows, columns] *= np.arange(len(times))[:, None] == times[:, rows, columns].argmax(0)


def _add_seams(bars: NDArray[np.uint8], activity: Activity, layout: Layout) -> None:
    """Part neighbours of one state, such as two steps that compute. A seam never covers another state."""
    threads, segments, lefts, _ = _wide_segments(activity, layout, NARROWEST_WITH_SEAM)
    rows = threads - layout.rows.start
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


def _colours(surface: Surface) -> NDArray[np.uint32]:
    theme = surface.theme
    full = [STATE_COLOURS[state] for state in State]
    faded = [mix(theme.paper, colour, 0.3) for colour in full]
    table = [f"{colour}ff" for colour in full + faded] + [f"{theme.paper}00", f"{theme.paper}ff", f"{theme.ink}ff"]
    return np.frombuffer(bytes.fromhex("".join(table).replace("#", "")), np.uint32)

"""Histograms of durations and of message sizes."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from groundwork.words import counted
from tracer.table import Floats
from tracer.trace import NONE, State
from viz.analysis.histograms import Histogram, durations, sizes
from viz.analysis.selection import Selection
from viz.analysis.traffic import Traffic
from viz.views.charts.axes import Plot, draw_labels_below, draw_plot, linear_scale, log_scale
from viz.views.charts.chart import Chart, no_messages, selection_of
from viz.views.charts.sketch import ACCENT, Key, Sketch, state_keys
from viz.views.charts.traffic import kinds_offered, traffic_rows
from viz.views.charts.units import BYTES, COUNT, NANOSECONDS, Unit, format_share
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES
from viz.views.scene import Rect, Surface
from viz.views.view import Options, Picture, Sheet, Spot

_SCALES = ("linear", "logarithmic")
_CALL_STATES = [state for state in State if state not in (State.COMPUTE, State.IDLE)]
_LAYER_NAMES = STATE_NAMES | {State.COMPUTE: "Step or region"}  # which need not compute: it may be all calls
_LEAST_HEIGHT = 2  # so that one outlier among millions shows


@dataclass(frozen=True, eq=False)
class Figures:
    found: Histogram
    options: Options
    selection: Selection


class DurationsChart(Chart[Figures]):
    name = "durations"
    title = "Durations"
    group = "States"
    purpose = "How long do the calls, or the selected step, take each time?"
    choices: ClassVar = {"height": ("count", "time"), "scale": _SCALES}

    def depends_on(self, focus: Focus) -> Hashable:
        return focus.start, focus.end, focus.hidden, selection_of(focus)

    def measure(self, focus: Focus, options: Options) -> Figures:
        selection = selection_of(focus)
        return Figures(durations(self.trace, focus.start, focus.end, selection, focus.hidden), options, selection)

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        found, selection, sketch = figures.found, figures.selection, self.sketch(surface)
        what = selection.describe(self.trace) if selection else ""
        what = what if selection.is_code else f"the calls of {what}" if what else "all calls"
        sketch.legend(
            state_keys((each for each in _CALL_STATES if found.counts[each].any() or each in focus.hidden), focus)
        )
        if not (count := found.counts.sum()):
            return sketch.hint(f"Nothing to count in this range, of {what}.")
        least, mean, most = map(NANOSECONDS.words, (found.least, found.sums.sum() / count, found.most))
        sketch.caption(f"{counted(int(count), 'time')}, from {least} to {most}; mean {mean}")
        by_time = figures.options["height"] == "time"
        heights, unit = (found.sums, NANOSECONDS) if by_time else (found.counts, COUNT)
        title = f"{'Time in' if by_time else 'Count of'} {what}"
        colours = [ACCENT, *(STATE_COLOURS[state] for state in _CALL_STATES)]
        plot = _draw_columns(
            sketch, title, unit, heights, colours, figures.options, lambda at: self._spot(found, focus, at)
        )
        _label_durations(sketch, plot.area, found)
        if focus.interval is not None:
            intervals, polls = self.trace.intervals, self.trace.polls
            merged = next(iter(polls.count[polls.call == focus.interval]), 1)
            _mark(sketch, plot, found, (intervals.end[focus.interval] - intervals.start[focus.interval]) // merged)
        return sketch.picture()

    def _spot(self, found: Histogram, focus: Focus, place: int) -> Spot:
        lines = [" to ".join(map(NANOSECONDS.words, found.edges[place : place + 2]))]
        for state in State:
            if count := found.counts[state, place]:
                lines.append(f"{_LAYER_NAMES[state]}: {count:,.0f} in {NANOSECONDS.words(found.sums[state, place])}")
        if (interval := int(found.examples[place])) == NONE:
            return Spot([*lines, "None"], focus)
        trace = self.trace
        rank = trace.threads.rank[trace.intervals.thread[interval]]
        lines.append(
            f"Click to select the longest: {trace.regions.name[trace.intervals.region[interval]]}, rank {rank}."
        )
        return Spot(lines, replace(focus, interval=interval, message=None))

    def sheet(self, figures: Figures) -> Sheet:
        found = figures.found
        rows = [
            (low / 1e9, high / 1e9, _LAYER_NAMES[state], int(count), float(found.sums[state, place]) / 1e9)
            for place, (low, high) in enumerate(pairwise(found.edges.tolist()))
            for state in State
            if (count := found.counts[state, place])
        ]
        return Sheet(["from (s)", "below (s)", "kind", "count", "time (s)"], rows)


class SizesChart(Chart[Figures]):
    name = "sizes"
    title = "Message sizes"
    group = "Messages"
    purpose = "Are there many small messages, or a few large ones?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"height": ("count", "bytes"), "scale": _SCALES, **kinds_offered(self.trace)}

    def depends_on(self, focus: Focus) -> Hashable:
        return focus.start, focus.end, State.ONE_SIDED in focus.hidden, selection_of(focus)

    def measure(self, focus: Focus, options: Options) -> Figures:
        traffic, rows, selection = (
            self.index.shared(Traffic),
            traffic_rows(self.index, focus, options),
            selection_of(focus),
        )
        others = ~traffic.chosen(selection)[rows] & bool(selection)
        return Figures(sizes(rows, traffic.bytes[rows], others), options, selection)

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        found, sketch = figures.found, self.sketch(surface)
        if not (count := found.counts.sum()):
            return sketch.hint(no_messages(self.trace))
        colours = [ACCENT, sketch.theme.tint(0.25)]
        if figures.selection:
            sketch.legend([Key(f"Of {figures.selection.describe(self.trace)}", ACCENT), Key("Others", colours[1])])
        whole, least, mean, most = map(
            BYTES.words, (found.sums.sum(), found.least, found.sums.sum() / count, found.most)
        )
        spread = f"each of {most}" if found.least == found.most else f"from {least} to {most}; mean {mean}"
        sketch.caption(f"{counted(int(count), 'message')} with {whole} in all, {spread}")
        by_bytes = figures.options["height"] == "bytes"
        title, unit, heights = ("Bytes", BYTES, found.sums) if by_bytes else ("Messages", COUNT, found.counts)
        plot = _draw_columns(
            sketch, title, unit, heights, colours, figures.options, lambda at: self._spot(found, focus, at)
        )
        pitch = plot.area.width / (len(found.edges) - 1)
        marks = [(plot.area.left + (at + 0.5) * pitch, BYTES.short(low)) for at, low in enumerate(found.edges[:-1])]
        draw_labels_below(sketch, plot.area, marks, "Size: at least this, and less than twice this")
        if focus.message is not None:
            _mark(sketch, plot, found, self.trace.messages.bytes[focus.message])
        return sketch.picture()

    def _spot(self, found: Histogram, focus: Focus, place: int) -> Spot:
        low, high = found.edges[place : place + 2].tolist()
        count, size = found.counts[:, place].sum(), found.sums[:, place].sum()
        lines = [
            BYTES.words(low) if high == low + 1 else f"From {BYTES.words(low)} to less than {BYTES.words(high)}",
            f"{counted(int(count), 'message')} ({format_share(count / found.counts.sum())})",
            f"{BYTES.words(size)} ({format_share(size / max(found.sums.sum(), 1))})",
        ]
        row, messages = int(found.examples[place]), len(self.trace.messages)
        if row == NONE:
            return Spot(lines, focus)
        call = None if row < messages else int(self.trace.transfers.call[row - messages])
        chosen = replace(focus, message=row if call is None else None, interval=call)
        return Spot([*lines, "Click to select the largest."], chosen)

    def sheet(self, figures: Figures) -> Sheet:
        found = figures.found
        columns = {"from (bytes)": found.edges[:-1], "below (bytes)": found.edges[1:]}
        sums = {"messages": found.counts.sum(axis=0), "size (bytes)": found.sums.sum(axis=0)}
        if figures.selection:
            sums |= {"selected messages": found.counts[0], "selected size (bytes)": found.sums[0]}
        rows = zip(*columns.values(), *sums.values(), strict=True)
        return Sheet([*columns, *sums], [[int(cell) for cell in row] for row in rows])


def _draw_columns(
    sketch: Sketch,
    title: str,
    unit: Unit,
    heights: Floats,
    colours: Sequence[str],
    options: Options,
    spot: Callable[[int], Spot],
) -> Plot:
    """On a logarithmic scale a column's top is its sum, and its layers share its height as they share the sum."""
    totals, rect = heights.sum(axis=0), sketch.rest
    if options["scale"] == _SCALES[1] and totals.any():
        scale = log_scale(unit, max(totals[totals > 0].min() / 2, 1), totals.max(), rect.height - 90)
    else:
        scale = linear_scale(unit, 0, totals.max(), rect.height - 90)
    plot = draw_plot(sketch, rect, title, scale, below=2)
    area, pitch = plot.area, plot.area.width / len(totals)
    gap = int(pitch / 12) + (pitch > 4)
    for place in np.flatnonzero(totals).tolist():
        left, right = (
            round(area.left + place * pitch) + gap // 2,
            round(area.left + (place + 1) * pitch) - (gap + 1) // 2,
        )
        height = max(_LEAST_HEIGHT, area.bottom - float(plot.y(totals[place])))
        tops = (area.bottom - np.cumsum([0, *heights[:, place]]) / totals[place] * height).round().tolist()
        for layer in np.flatnonzero(heights[:, place])[::-1].tolist():
            part = max(_LEAST_HEIGHT, tops[layer] - tops[layer + 1])
            sketch.box(Rect(left, tops[layer] - part, max(1, right - left), part), colours[layer])
    sketch.spot(area, lambda x, y: spot(min(len(totals) - 1, int((x - area.left) / pitch))))
    return plot


def _label_durations(sketch: Sketch, area: Rect, found: Histogram) -> None:
    edges = found.edges.astype(np.float64)
    if found.logarithmic:
        low, high = max(edges[0], 1), edges[-1]
        digits = (1, 2, 5) if math.log10(high / low) < min(4, area.width / 220) else (1,)
        times = [time for power in range(19) for digit in digits if low <= (time := digit * 10.0**power) <= high]
        ticks = [(time, NANOSECONDS.short(time)) for time in times]
    else:
        ticks = NANOSECONDS.ticks(edges[0], edges[-1], int(area.width / 90))
    pitch = area.width / (len(edges) - 1)
    marks = [
        (area.left + float(np.interp(time, edges, np.arange(len(edges)))) * pitch, label)
        for time, label in ticks
        if edges[0] <= time <= edges[-1]
    ]
    draw_labels_below(sketch, area, marks, "Duration (logarithmic)" if found.logarithmic else "Duration")


def _mark(sketch: Sketch, plot: Plot, found: Histogram, value: int) -> None:
    """A frame around the bin of the selected one."""
    place, area = int(np.searchsorted(found.edges, value, "right")) - 1, plot.area
    if 0 <= place < len(found.edges) - 1:
        pitch = area.width / (len(found.edges) - 1)
        sketch.outline(
            Rect(round(area.left + place * pitch) - 1, area.top, round(pitch) + 2, area.height), sketch.ink, 1
        )

"""Which messages and transfers a chart counts, and their volume over time."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from groundwork.words import counted
from tracer.table import Floats, Ints
from tracer.trace import State, Trace
from viz.analysis.index import Index
from viz.analysis.ranges import even_edges
from viz.analysis.selection import Selection
from viz.analysis.traffic import Flow, Traffic, flow
from viz.views.charts.axes import draw_cursor, draw_plot, draw_time_axis, label_room, linear_scale, time_at, x_of
from viz.views.charts.chart import Chart, no_messages, selection_of
from viz.views.charts.marks import Curves
from viz.views.charts.sketch import ACCENT, Key
from viz.views.charts.units import BYTES, COUNT, NANOSECONDS, NUMBER, format_number, round_step
from viz.views.focus import Focus
from viz.views.ruler import describe_range
from viz.views.scene import Rect, Surface
from viz.views.view import Options, Picture, Sheet, Spot

_WIDE_BINS, _FINE_BINS = 200, 1000
_LAYERS = ("messages", "bytes")  # in the order of a Flow's


def kinds_offered(trace: Trace) -> dict[str, tuple[str, ...]]:
    return {"kind": ("all", "point-to-point", "one-sided")} if len(trace.transfers) else {}


def traffic_rows(index: Index, focus: Focus, options: Options) -> Ints:
    kind = options.get("kind", "all")
    transfers = kind == "one-sided" or (kind == "all" and State.ONE_SIDED not in focus.hidden)
    return index.shared(Traffic).rows(focus.start, focus.end, kind != "one-sided", transfers)


@dataclass(frozen=True, eq=False)
class Figures:
    wide: Ints
    fine: Ints
    flows: list[Flow]  # of all, and then of the selection if there is one
    examples: Ints  # for each wide bin, the last row that was sent in it, or -1
    options: Options
    selection: Selection


class TrafficChart(Chart[Figures]):
    name = "traffic"
    title = "Traffic over time"
    group = "Messages"
    purpose = "When is data sent, and how many messages are under way?"

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        return {"sent": _LAYERS[::-1], "in-flight": _LAYERS, **kinds_offered(self.trace)}

    def depends_on(self, focus: Focus) -> Hashable:
        return focus.start, focus.end, State.ONE_SIDED in focus.hidden, selection_of(focus)

    def measure(self, focus: Focus, options: Options) -> Figures:
        # Round bins keep still while the range is dragged.
        step = round(round_step(max(1, focus.span / _WIDE_BINS)))
        wide = np.arange(focus.start // step, -(-focus.end // step) + 1) * step
        fine, traffic = even_edges(focus.start, focus.end, _FINE_BINS), self.index.shared(Traffic)
        rows = traffic_rows(self.index, replace(focus, start=int(wide[0]), end=int(wide[-1])), options)
        flows, selection = [flow(traffic, rows, wide, fine)], selection_of(focus)
        if selection:
            flows.append(flow(traffic, rows[traffic.chosen(selection)[rows]], wide, fine))
        examples = np.full(len(wide) - 1, -1)
        rows = rows[(rows < traffic.messages) & (traffic.start[rows] >= wide[0]) & (traffic.start[rows] < wide[-1])]
        examples[(traffic.start[rows] - wide[0]) // step] = rows
        return Figures(wide, fine, flows, examples, options, selection)

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch, whole = self.sketch(surface), figures.flows[0]
        if not len(self.trace.messages) and not len(self.trace.transfers):
            return sketch.hint(no_messages(self.trace))
        colours = [sketch.theme.tint(0.25), ACCENT] if figures.selection else [ACCENT]
        if figures.selection:
            sketch.legend([Key(f"Of {figures.selection.describe(self.trace)}", ACCENT), Key("Others", colours[0])])
        sent, flying = (_LAYERS.index(figures.options[name]) for name in ("sent", "in-flight"))
        rest, ruler = sketch.rest, sketch.line + 3
        half = (rest.height - ruler) // 2
        scales = [
            linear_scale((COUNT, BYTES)[sent], 0, whole.sent[sent].max(), half - 30),
            linear_scale((NUMBER, BYTES)[flying], 0, whole.in_flight[flying].max(), half - 30),
        ]
        left, step = label_room(sketch, *scales), NANOSECONDS.words(figures.wide[1] - figures.wide[0])
        title = f"{_LAYERS[sent].capitalize()} sent in each {step}"
        upper = draw_plot(sketch, rest._replace(height=half - 6), title, scales[0], left, below=0)
        title = f"{_LAYERS[flying].capitalize()} in flight"
        lower = draw_plot(sketch, Rect(rest.left, rest.top + half, rest.width, half + ruler), title, scales[1], left)
        columns, areas = Curves(sketch, upper, figures.wide, focus), Curves(sketch, lower, figures.fine, focus)
        for part, colour in zip(figures.flows, colours, strict=True):
            columns.area(0, columns.peaks(part.sent[sent]), colour, least=1)
            areas.area(0, areas.peaks(part.in_flight[flying]).round(9), colour, least=1)
        draw_time_axis(sketch, lower.area, focus)
        both = upper.area._replace(height=lower.area.bottom - upper.area.top)
        for area in (upper.area, lower.area):
            if (
                focus.message is not None
                and focus.start <= (time := self.trace.messages.send_time[focus.message]) <= focus.end
            ):
                sketch.box(Rect(round(x_of(time, area, focus)), area.top, 1, area.height), sketch.theme.tint(0.7))
            draw_cursor(sketch, area, focus)
        sketch.spot(both, lambda x, y: _spot(figures, focus, time_at(x, both, focus)))
        return sketch.picture(both)

    def sheet(self, figures: Figures) -> Sheet:
        wide, fine = figures.wide, figures.fine
        columns: dict[str, Floats] = {"start (s)": wide[:-1] / 1e9, "end (s)": wide[1:] / 1e9}
        covered = np.diff(np.clip(wide, fine[0], fine[-1]))
        for part, prefix in zip(figures.flows, ("", "selected "), strict=False):
            for layer, name in enumerate(_LAYERS):
                columns[f"{prefix}sent ({name})"] = part.sent[layer]
            for layer, name in enumerate(_LAYERS):
                total = np.concatenate([[0], np.cumsum(part.in_flight[layer] * np.diff(fine))])
                columns[f"{prefix}in flight ({name})"] = np.diff(np.interp(wide, fine, total)) / covered
        return Sheet(list(columns), np.stack(list(columns.values()), axis=1).tolist())


def _spot(figures: Figures, focus: Focus, time: float) -> Spot | None:
    if not figures.fine[0] <= time < figures.fine[-1]:
        return None
    wide, fine = (int(np.searchsorted(edges, time, "right")) - 1 for edges in (figures.wide, figures.fine))
    (count, size), (flying, load) = figures.flows[0].sent[:, wide], figures.flows[0].in_flight[:, fine]
    lines = [
        describe_range(*figures.wide[wide : wide + 2].tolist()),
        f"Sent: {counted(int(count), 'message')}, {BYTES.words(size)}",
        f"In flight here: {format_number(flying)}, with {BYTES.words(load)}",
    ]
    if (message := int(figures.examples[wide])) < 0:
        return Spot(lines, focus.unselected())
    return Spot([*lines, "Click to select one of those sent."], replace(focus, message=message, interval=None))

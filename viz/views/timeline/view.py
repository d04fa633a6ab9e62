"""The timeline as a view."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Self

import numpy as np

from tracer.trace import State
from viz.analysis.activity import Spans
from viz.analysis.causes.critical_path import critical_path
from viz.analysis.index import Index
from viz.analysis.summary import count_messages, describe_odd_messages
from viz.analysis.timeline.events import Landmarks, lanes, selected_spans
from viz.analysis.timeline.links import MessageLinks, TransferLinks
from viz.analysis.timeline.operations import Operations
from viz.views import chrome
from viz.views.chrome import MARGIN
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, Theme, mix
from viz.views.scene import Rect, Shape, Surface, Text
from viz.views.timeline import causes, legend, overview, signs
from viz.views.timeline.arrows import NEVER_BUNDLED, Arrows, find_arrows
from viz.views.timeline.bars import as_raster, bar_codes, label_bars
from viz.views.timeline.collectives import find_ties, tie_colour
from viz.views.timeline.frame import Frame
from viz.views.timeline.highlights import Highlights, draw_highlights
from viz.views.timeline.lanes import draw_lanes
from viz.views.timeline.layout import Layout
from viz.views.timeline.names import draw_names, names_width
from viz.views.timeline.rows import Rows
from viz.views.timeline.sheet import interval_sheet
from viz.views.timeline.spots import holds, spot_at
from viz.views.view import Options, Picture, Sheet, Spot, View

TALLEST_ROW = 88
THINNEST_ROW = 12  # below this the rows scroll
_THINNEST_WITH_LINES = 5
_LOWEST_WITH_STRIP = 220
_NARROWEST_WITH_REMARKS = 560
_TOP = 4
_SWITCH = ("shown", "hidden")


@dataclass(frozen=True, eq=False)
class Figures:
    focus: Focus
    options: Options
    order: Rows
    selected: Spans | None


class Timeline(View[Figures]):
    """The first `measure` indexes the trace. After that a frame costs by its pixels, not by the events."""

    name, title, group = "timeline", "Timeline", "States"
    purpose = "What did each rank do, and when?"

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._selected = lru_cache(1)(partial(selected_spans, index))
        self._order = lru_cache(3)(partial(Rows, self.trace))

    def prepared(self) -> Self:
        """With the trace indexed, which a pane should not have to wait for."""
        self.measure(Focus(), self.defaults())
        return self

    def offered(self) -> Mapping[str, tuple[str, ...]]:
        trace = self.trace
        groups = [by for by in ("host", "process") if any(getattr(trace.ranks, by))]
        choices = {
            "order": ("rank", *groups),
            "rows": ("scroll", "fit"),
            "regions": ("auto", *_SWITCH),
            "messages": _SWITCH,
            "transfers": _SWITCH,
            "collectives": _SWITCH,
            causes.PATH: _SWITCH[::-1],
        }
        absent = [name for name in ("messages", "transfers", "collectives") if not len(getattr(trace, name))]
        return {name: values for name, values in choices.items() if name not in absent}

    def depends_on(self, focus: Focus) -> Hashable:
        return focus.start, focus.end, focus.hidden, focus.step_ids, focus.region, focus.site

    def measure(self, focus: Focus, options: Options) -> Figures:
        for make in (MessageLinks, TransferLinks, Operations, Landmarks, overview.Overview, lanes, _notice):
            self.index.shared(make)
        self.index.shared(causes.wrong_events)
        if options.get(causes.PATH) == "shown":
            self.index.shared(critical_path)
        selected = self._selected(focus.step_ids, focus.region, focus.site)
        return Figures(focus, self.defaults() | dict(options), self._order(options.get("order", "rank")), selected)

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        frame = self.frame(figures, surface, focus, first_row, strip=focus.span < self.trace.duration)
        shapes = frame.shapes + frame.cursor(focus.cursor, self.trace.duration, surface)
        if not (layout := frame.layout):
            return Picture(shapes)
        rows = layout.rows.stop - layout.rows.start, len(figures.order)
        return Picture(shapes, partial(self.spot_at, frame, focus), layout.area, rows)

    def sheet(self, figures: Figures) -> Sheet:
        return interval_sheet(self.trace, figures.focus)

    def spot_at(self, frame: Frame, focus: Focus, x: float, y: float) -> Spot | None:
        if frame.notice and holds(frame.notice, x, y):
            return Spot([self.index.shared(_notice)])
        return spot_at(self.index, frame, focus, x, y)

    def frame(
        self,
        figures: Figures,
        surface: Surface,
        focus: Focus,
        first_row: int = 0,
        *,
        strip: bool = True,
        highlights: Highlights | None = None,
    ) -> Frame:
        """The rows from `first_row` on, as many as fit."""
        index, theme, options = self.index, surface.theme, figures.options
        if not self.trace.duration:
            return Frame(chrome.draw_hint(f"This trace has no events. {index.shared(_notice)}", surface))
        frame = self.outline(figures, surface, focus, first_row, strip)
        layout = frame.layout
        assert layout

        def shown(name: str) -> bool:
            return options.get(name) == "shown" and layout.row_height >= _THINNEST_WITH_LINES

        frame = replace(
            frame,
            codes=(codes := bar_codes(index.activity, layout, surface.density, figures.selected)),
            arrows=find_arrows(index.shared(MessageLinks), layout) if shown("messages") else None,
            transfers=find_arrows(index.shared(TransferLinks), layout) if shown("transfers") else None,
            ties=find_ties(index, layout) if shown("collectives") else None,
            signs=signs.find_signs(index, layout),
        )
        placed = legend.place_entries(self._legend(options, focus, surface, frame), surface, frame.legend[0][0].top)
        shapes = [*frame.shapes, *legend.draw_entries(placed, surface)]
        if frame.strip:
            shapes += index.shared(overview.Overview).draw(frame.strip, focus, theme)
            name = "Whole run" if surface.text_width("Whole run") < frame.strip.left - MARGIN else "Run"
            shapes.append(Text(MARGIN, frame.strip.top + frame.strip.height / 2, name, theme.tint(0.65), scale=0.9))
        shapes += chrome.draw_ruler(layout.area, focus, surface) + draw_names(self.trace, layout, surface)
        labels = draw_lanes(index.activity, index.shared(lanes), layout, surface, codes)
        shapes.append(as_raster(codes, layout.area, theme, focus.hidden))
        shapes += frame.ties.shapes(theme, layout) if frame.ties else []
        shapes += frame.transfers.shapes(_transfer_colour(theme), theme.ink, layout) if frame.transfers else []
        shapes += frame.arrows.shapes(theme.ink, theme.ink, layout) if frame.arrows else []
        shapes += labels + label_bars(index.activity, layout, surface, figures.selected)
        dead = Highlights(index.shared(Landmarks).open_calls.rows)
        path = causes.path_in_sight(index.shared(critical_path), focus) if options[causes.PATH] == "shown" else None
        marked = (path, dead, index.shared(causes.wrong_events), highlights)
        for picked, colour in (*((each, signs.ALARM) for each in marked), (self._picked(focus), theme.ink)):
            shapes += draw_highlights(picked, index.shared(MessageLinks), layout, theme, colour) if picked else []
        shapes += [shape for each in frame.signs for shape in signs.draw_signs(each, index, layout, surface)]
        return replace(frame, shapes=shapes, legend=placed)

    def outline(
        self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0, strip: bool = True
    ) -> Frame:
        """Where `frame` puts its parts. It takes no binning."""
        shapes: list[Shape] = []
        top, notice = float(_TOP), None
        if text := self.index.shared(_notice):
            shapes, top = chrome.draw_notice(text, surface, top)
            notice = Rect(0, 0, surface.width, top)
        # The legend gets room for its longest wording, so that the rows stay put while zooming.
        placed = legend.place_entries(self._legend(figures.options, focus, surface, None), surface, top)
        top = round(placed[-1][0].bottom) + 3
        left = names_width(figures.order, surface)
        area = Rect(left, top, max(1, surface.width - left - 2 * MARGIN), overview.HEIGHT)
        strip = strip and surface.height >= _LOWEST_WITH_STRIP
        top += (overview.HEIGHT + 7) * strip
        room = area._replace(top=top, height=max(1, int(surface.height - top - chrome.ruler_height(surface))))
        layout = self._lay_out(figures, surface, focus, room, first_row)
        return Frame(shapes, layout, area if strip else None, notice, placed)

    def _lay_out(self, figures: Figures, surface: Surface, focus: Focus, room: Rect, first_row: int) -> Layout:
        total, fit, regions = len(figures.order), figures.options["rows"] == "fit", figures.options["regions"]
        depth, lane_height = len(self.index.shared(lanes)), math.ceil(surface.line_height)
        even = int(room.height) // total
        if regions == "shown" and not fit:
            even = max(even, math.ceil((depth + 1.1) * lane_height / 0.8))
        else:
            depth = 0 if regions == "hidden" else max(0, min(depth, int(even * 0.8 / lane_height - 1)))
        row_height = max(1 if fit else THINNEST_ROW, min(TALLEST_ROW + depth * lane_height, even))
        if fit:
            rows = range(0, total, math.ceil(total / room.height))
        else:
            shown = max(1, min(total, int(room.height) // row_height))
            rows = range(first := max(0, min(first_row, total - shown)), first + shown)
        area = room._replace(height=len(rows) * row_height)
        return Layout(area, focus, figures.order, rows, row_height, depth, lane_height)

    def _legend(self, options: Options, focus: Focus, surface: Surface, frame: Frame | None) -> list[legend.Entry]:
        """Without a frame, in its longest wording."""
        index, theme, roomy = self.index, surface.theme, surface.width >= _NARROWEST_WITH_REMARKS
        entries = [legend.state_entry(state, state not in focus.hidden) for state in index.activity.spans or [State(0)]]
        of_causes = causes.legend_entries(index, options[causes.PATH] == "shown")
        if frame and frame.layout and frame.layout.row_height < _THINNEST_WITH_LINES:
            step = frame.layout.rows.step
            entries += [legend.Entry(f"One row in {step} is drawn", lambda x, y: [])] * (step > 1)
            options = {}
        for name, noun, links, colour in (
            ("messages", "Message", index.shared(MessageLinks), theme.ink),
            ("transfers", "Transfer", index.shared(TransferLinks), _transfer_colour(theme)),
        ):
            if links.count and name in options:
                longest = f" (~{links.count:,} in 000 bundles)" * (links.count > NEVER_BUNDLED)
                remark = _bundling(frame.arrows if name == "messages" else frame.transfers) if frame else longest
                entries.append(
                    legend.Entry(noun + remark * roomy, legend.arrow_swatch(colour), name, options[name] == "shown")
                )
        if "collectives" in options:
            words = "One collective" + " (zoom in for all)" * bool(
                roomy and (not frame or (frame.ties and frame.ties.thinned))
            )
            on = options["collectives"] == "shown"
            entries.append(legend.Entry(words, legend.tie_swatch(tie_colour(theme)), "collectives", on))
        for kind in signs.landmarks_by_kind(index):
            entries.append(legend.Entry(signs.NAMES[kind], partial(_sign_swatch, kind, theme)))
        return entries + of_causes

    def _picked(self, focus: Focus) -> Highlights | None:
        """What is selected. A focus may outlive its trace for a moment."""
        intervals = [row for row in [focus.interval] if row is not None and row < len(self.trace.intervals)]
        messages = [row for row in [focus.message] if row is not None and row < len(self.trace.messages)]
        return Highlights(np.array(intervals), np.array(messages)) if intervals or messages else None


def _notice(index: Index) -> str:
    trace = index.trace
    warnings = [] if trace.complete else ["This trace is incomplete."]
    return " ".join([*warnings, *trace.notes, *describe_odd_messages(count_messages(trace), trace.origin)])


def _bundling(arrows: Arrows | None) -> str:
    if not arrows or not arrows.bundled:
        return ""
    return f" ({'~' * arrows.estimated}{arrows.in_sight:,} in {len(arrows.rows)} bundles)"


def _transfer_colour(theme: Theme) -> str:
    return mix(STATE_COLOURS[State.ONE_SIDED], theme.ink, 0.3)


def _sign_swatch(kind: signs.Kind, theme: Theme, x: float, y: float) -> list[Shape]:
    return signs.sign_shapes(kind, np.array([(x, y)]), 5, theme)

"""The timeline: a row for each thread, with its states as bars and its messages as arrows."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from groundwork.words import format_bytes, format_seconds
from tracer.trace import NONE, State, Trace
from viz.analysis.activity import Activity
from viz.analysis.summary import count_messages, describe_odd_messages
from viz.views import chrome
from viz.views.arrows import MOST_DRAWN, NEVER_THINNED, Arrows, MessageIndex
from viz.views.bars import draw_bars, label_bars
from viz.views.chrome import MARGIN
from viz.views.focus import Focus
from viz.views.layout import Layout
from viz.views.palette import STATE_NAMES
from viz.views.scene import Rect, Shape, Surface, Text

TOP = 6
TALLEST_ROW = 72
THINNEST_ROW = 12  # below this a pane scrolls
TITLE_SCALE = 1.3


@dataclass(frozen=True)
class Frame:
    """One drawing of the timeline. One that only shows a hint has no layout and no arrows."""

    shapes: list[Shape]
    layout: Layout | None = None
    arrows: Arrows | None = None


@dataclass(frozen=True)
class Hit:
    """What lies under a point."""

    lines: list[str]  # plain text
    step_id: str | None
    site: tuple[str, int] | None = None  # the file and line of the call


class Timeline:
    """Making one indexes the trace, on any thread. After that a frame costs by its pixels, not by the events."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._activity = Activity(trace)
        self._messages = MessageIndex(self._activity)
        self._step_spans = lru_cache(1)(self._activity.step_spans)
        self._names = _row_names(trace)
        self._longest_names = sorted(self._names, key=len)[-8:]
        warnings = [] if trace.complete else ["This trace is incomplete."]
        self.notice = " ".join([*warnings, *trace.notes, *describe_odd_messages(count_messages(trace))])

    def frame(self, surface: Surface, focus: Focus, first_row: int = 0) -> Frame:
        """The rows from `first_row` on, as many as fit."""
        return self._draw(surface, self.layout(surface, focus, first_row), TOP)

    def layout(self, surface: Surface, focus: Focus, first_row: int = 0) -> Layout:
        """Where `frame` puts the rows. It takes no binning."""
        return self._lay_out(surface, focus, first_row, THINNEST_ROW, TOP)

    def picture(self, surface: Surface, title: str) -> tuple[list[Shape], int]:
        """The whole run with all its rows, and the height that it takes: the surface's, give or take."""
        top: float = MARGIN
        shapes: list[Shape] = []
        if title:
            text = surface.fitted(title, (surface.width - 2 * MARGIN) / TITLE_SCALE)
            shapes.append(Text(MARGIN, top + surface.line_height * 0.7, text, surface.theme.ink, scale=TITLE_SCALE))
            top += round(surface.line_height * 1.7)
        layout = self._lay_out(surface, Focus(0, max(1, self.trace.duration)), 0, None, top)
        frame = self._draw(surface, layout, top)
        height = math.ceil(layout.area.bottom + _ruler_height(surface)) if frame.layout else surface.height
        return shapes + frame.shapes, height

    def hit(self, frame: Frame, x: float, y: float) -> Hit | None:
        if not frame.layout or not frame.arrows:
            return None
        if (message := frame.arrows.message_near(x, y)) is not None:
            return self._describe_message(message)
        if (thread := frame.layout.thread_at(x, y)) is not None:
            return self._describe_state(thread, frame.layout.time_at(x))
        return Hit([self.notice], None) if self.notice and y < frame.layout.area.top else None

    def _draw(self, surface: Surface, layout: Layout, top: float) -> Frame:
        if not self.trace.duration:
            return Frame(chrome.draw_hint(f"This trace has no events. {self.notice}", surface))
        selected = self._step_spans(layout.focus.step_id) if layout.focus.step_id else None
        arrows = self._messages.arrows(layout)
        shapes, _ = self._header(
            surface, top, self._arrow_words(len(arrows.messages), arrows.in_sight, arrows.estimated)
        )
        shapes += chrome.draw_ruler(layout, surface)
        shapes += chrome.draw_row_names(self._names, layout, surface)
        shapes.append(draw_bars(self._activity, layout, surface, selected))
        shapes += arrows.shapes(surface.theme.ink, layout)
        shapes += label_bars(self._activity, layout, surface, selected)
        return Frame(shapes, layout, arrows)

    def _header(self, surface: Surface, top: float, arrow_words: str) -> tuple[list[Shape], float]:
        notice, top = chrome.draw_notice(self.notice, surface, top) if self.notice else ([], top)
        legend, bottom = chrome.draw_legend(self._activity.spans, arrow_words, surface, top)
        return notice + legend, bottom

    def _lay_out(self, surface: Surface, focus: Focus, first_row: int, thinnest_row: int | None, top: float) -> Layout:
        """With no thinnest row, all rows are laid out, also past the surface's end."""
        # The legend gets room for its longest wording, so that the rows stay put while zooming.
        count = self._messages.count
        longest = self._arrow_words(count if count <= NEVER_THINNED else min(count - 1, MOST_DRAWN), count, True)
        top = round(self._header(surface, top, longest)[1]) + 3
        names = max(map(surface.text_width, self._longest_names), default=0)
        left = math.ceil(min(names, surface.width / 4)) + 2 * MARGIN
        room, total = int(surface.height - top - _ruler_height(surface)), len(self._names)
        row_height = max(thinnest_row or 1, min(TALLEST_ROW, room // max(total, 1)))
        shown = max(1, min(total, room // row_height)) if thinnest_row else total
        first_row = max(0, min(first_row, total - shown))
        area = Rect(left, top, max(1, surface.width - left - 2 * MARGIN), shown * row_height)
        return Layout(area, focus, range(first_row, first_row + shown), row_height)

    def _arrow_words(self, drawn: int, in_sight: int, estimated: bool) -> str:
        if drawn < in_sight:
            return f"Message ({drawn} of {'~' * estimated}{in_sight:,} drawn)"
        return "Message" if self._messages.count else ""

    def _describe_message(self, row: int) -> Hit:
        messages = self.trace.messages
        sent, received = int(messages.send_time[row]), int(messages.receive_time[row])
        lines = [
            f"Message from rank {messages.sender[row]} to rank {messages.receiver[row]}",
            f"{format_bytes(int(messages.bytes[row]))}, tag {messages.tag[row]}",
            f"Sent at {format_seconds(sent / 1e9)}, received {format_seconds(abs(received - sent) / 1e9)} "
            + ("later" if received >= sent else "earlier"),
        ]
        return self._with_step(lines, int(messages.send[row]))

    def _describe_state(self, thread: int, time: int) -> Hit | None:
        activity, intervals = self._activity, self.trace.intervals
        segment = int(activity.segment_at(activity.key(thread, time)))
        if activity.states[segment] == NONE:
            return None
        what, owner = STATE_NAMES[State(activity.states[segment])], int(activity.owners[segment])
        start, end = activity.edges[segment : segment + 2] - activity.key(thread, 0)
        if owner != NONE:
            what = f"{self.trace.regions.name[intervals.region[owner]]} ({what})"
            start, end = intervals.start[owner], intervals.end[owner]
        host = self.trace.ranks.host[self.trace.threads.rank[thread]]
        lines = [
            what,
            f"{format_seconds((end - start) / 1e9)}, from {format_seconds(start / 1e9)}",
            self._names[thread] + (f" on {host}" if host else ""),
        ]
        return self._with_step(lines, owner)

    def _with_step(self, lines: list[str], interval: int) -> Hit:
        regions, intervals = self.trace.regions, self.trace.intervals
        if interval == NONE:
            return Hit(lines, None)
        if (step := intervals.step[interval]) == NONE:
            sites, site = self.trace.sites, intervals.site[interval]
            if site == NONE or not sites.line[site]:
                return Hit(lines, None)
            file, line = str(sites.file[site]), int(sites.line[site])
            return Hit([*lines, f"{file}:{line}"], None, (file, line))
        if step != intervals.region[interval]:
            lines.append(f"Step: {regions.name[step]}")
        return Hit(lines, regions.step_id[step] or None)


def _ruler_height(surface: Surface) -> float:
    return surface.line_height + 11


def _row_names(trace: Trace) -> list[str]:
    ranks = trace.threads.rank
    numbers = np.arange(len(ranks)) - np.searchsorted(ranks, ranks)
    return [
        f"Rank {rank}" + (f" thread {number}" if number else f" · {process}" if process else "")
        for rank, number, process in zip(ranks, numbers, trace.ranks.process[ranks], strict=True)
    ]

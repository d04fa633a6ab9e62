"""The timeline's pane: it keeps the figures, the frame and the scroll bars in step with the focus."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QGridLayout, QMenu, QScrollBar, QWidget

from tracer.trace import Trace
from viz.analysis.index import Index
from viz.panes.focus import SharedFocus
from viz.panes.measuring import Measurer
from viz.panes.shapes import surface_of
from viz.panes.timeline.canvas import LayeredItem
from viz.panes.timeline.mouse import PAN_STEP, ZOOM_STEP, Mouse
from viz.panes.timeline.search import SearchBox
from viz.panes.timeline.tools import Tools
from viz.views.chrome import draw_hint
from viz.views.focus import Focus
from viz.views.scene import Shape, Surface
from viz.views.timeline import Figures, Frame, Highlights, Timeline
from viz.views.timeline.layout import Layout
from viz.views.timeline.reveal import Place, place_of_selection, revealing
from viz.views.timeline.spots import selecting
from viz.views.view import Options, Spot

HINT = "No trace yet. Run a program to see what each rank did, and when."
SCROLL_STEPS = 1 << 30  # a scroll bar cannot count nanoseconds
MOST_MEASURED_AT_ONCE = 200_000  # intervals; a selection among more is worked out off the GUI thread


class Arrow(NamedTuple):
    sender: int
    receiver: int
    bytes: int


class TimelinePane(QWidget):
    """States and messages over time. Panes that are given one SharedFocus zoom and select together."""

    options_changed = Signal()
    step_selected = Signal(str)
    site_selected = Signal(str, int)  # the file and line of a call outside any step

    def __init__(self, parent: QWidget | None = None, shared: SharedFocus | None = None) -> None:
        super().__init__(parent)
        self.shared = shared or SharedFocus(self)
        self.view: Timeline | None = None
        self.options: dict[str, str] = {}
        self.last_frame = Frame([])
        self._figures: Figures | None = None
        self._highlights: Highlights | None = None
        self._drawn_for: object = None
        self._widths: tuple[QFont, Callable[[str], float]] | None = None
        self._followed = self._clicked = Focus()
        self._measurer, self._mouse = Measurer(self), Mouse(self)

        self._scene = pg.GraphicsView(self, background=None)
        self._scene.setCentralItem(LayeredItem(lambda: self.frame().shapes, self._moving_shapes))
        self._scene.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas: QWidget = self._scene.viewport()
        self.row_scroll = QScrollBar(Qt.Orientation.Vertical)
        self.row_scroll.valueChanged.connect(lambda: self.canvas.update())
        self.search = SearchBox(self.shared)
        self.search.found.connect(self._show_match)
        self.tools = Tools(self.search)
        self.tools.chosen.connect(lambda name, value: self.set_options({name: value}))
        self.tools.add("\N{MINUS SIGN}", "Zoom out (-, or the wheel)", lambda: self.zoom(1 / ZOOM_STEP))
        self.tools.add("+", "Zoom in (+, the wheel, or a drag along the ruler)", lambda: self.zoom(ZOOM_STEP))
        self.tools.add("Fit", "Show the whole run (Home, or a double click)", self.fit)
        self.time_scroll = self.tools.time_scroll
        self.time_scroll.actionTriggered.connect(self._follow_time_scroll)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self._scene, 0, 0)
        grid.addWidget(self.row_scroll, 0, 1)
        grid.addWidget(self.tools, 1, 0, 1, 2)
        self.setMinimumSize(320, 150)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Timeline")
        self.canvas.installEventFilter(self._mouse)
        self.shared.changed.connect(self._follow)
        self.set_trace(None)

    @property
    def duration(self) -> int:
        return self.view.trace.duration if self.view else 0

    @property
    def busy(self) -> bool:
        return self._measurer.busy

    def set_trace(self, trace: Trace | Timeline | None) -> None:
        """Show the whole of a trace, or a hint for None.

        Indexing a large trace takes seconds. To keep that off the GUI thread, make `Timeline(index).prepared()` on a
        worker thread (it uses no Qt) and pass that instead.
        """
        self.view = view = Timeline(Index(trace)) if isinstance(trace, Trace) else trace
        offered = view.offered() if view else {}
        kept = {name: value for name, value in self.options.items() if value in offered.get(name, ())}
        self.options = (view.defaults() if view else {}) | kept
        self._figures = view.measure(Focus(), self.options) if view else None
        self._highlights, self._followed = None, Focus()
        self.search.set_index(view.index if view else None)
        self.tools.offer(offered)
        self.tools.show_options(self.options)
        self.tools.setVisible(bool(self.duration))
        self.row_scroll.setValue(0)
        focus = self.shared.value
        self.shared.set(replace(focus.unselected(), step_id=focus.step_id).showing(0, self.duration, self.duration))
        self._follow()
        self.refresh()

    def fill_menu(self, menu: QMenu) -> None:
        """The entries name the keys, which stay the pane's: they work only while it has the keyboard."""
        menu.addAction("Zoom &in\t+", lambda: self.zoom(ZOOM_STEP))
        menu.addAction("Zoom &out\t-", lambda: self.zoom(1 / ZOOM_STEP))
        menu.addAction("Show the &whole run\tHome", self.fit)
        menu.addAction("&Find\t/", self._begin_search)
        menu.addMenu(self.tools.menu)

        def follow() -> None:
            for action in menu.actions():
                action.setEnabled(self.tools.isVisible())

        menu.aboutToShow.connect(follow)

    def set_options(self, options: Options) -> None:
        self.options = self.options | dict(options)
        self.tools.show_options(self.options)
        self._measure(None)
        self.options_changed.emit()

    def set_highlights(self, highlights: Highlights | None) -> None:
        """Pick out the events of a finding, until the next call or the next trace."""
        self._highlights = highlights
        self.canvas.update()

    def visible_arrows(self) -> list[Arrow]:
        """The messages being drawn, in the order of sending."""
        if not self.view or not (arrows := self.frame().arrows):
            return []
        table = self.view.trace.messages
        return [Arrow(int(table.sender[row]), int(table.receiver[row]), int(table.bytes[row])) for row in arrows.rows]

    def frame(self) -> Frame:
        """What is on the canvas, in its pixels."""
        surface, focus, first_row = (
            self._surface(),
            replace(self.shared.value, cursor=None),
            self.row_scroll.value(),
        )
        looks = (surface.width, surface.height, surface.theme, surface.density, self.canvas.font())
        wanted = (self._figures, self._highlights, focus, first_row, looks)
        if wanted != self._drawn_for:
            self._drawn_for = wanted
            if self.view and self._figures:
                self.last_frame = self.view.frame(self._figures, surface, focus, first_row, highlights=self._highlights)
            else:
                self.last_frame = Frame(draw_hint(HINT, surface))
        return self.last_frame

    def spot_at(self, point: QPoint) -> Spot | None:
        return self.view.spot_at(self.frame(), self.shared.value, point.x(), point.y()) if self.view else None

    def click(self, point: QPoint) -> None:
        spot = self.spot_at(point)
        if spot and spot.options:
            self.set_options(spot.options)
            return
        before = self.shared.value
        self._clicked = focus = spot.focus if spot and spot.focus else before.unselected()
        self.shared.set(focus)
        if (focus.start, focus.end, focus.hidden, focus.cursor) == (
            before.start,
            before.end,
            before.hidden,
            before.cursor,
        ):
            self._announce(focus)

    def fit(self) -> None:
        self.show_range(0, self.duration)

    def show_range(self, start: float, end: float) -> None:
        """In nanoseconds."""
        self.shared.set(self.shared.value.showing(start, end, self.duration))

    def zoom(self, factor: float, about: float = 0.5) -> None:
        """The time that lies `about` of the way across the rows stays where it is."""
        focus = self.shared.value
        span = focus.showing(0, focus.span / factor, self.duration).span
        start = focus.start + about * (focus.span - span)
        self.show_range(start, start + span)

    def pan(self, share: float) -> None:
        focus = self.shared.value
        self.show_range(focus.start + share * focus.span, focus.end + share * focus.span)

    def refresh(self) -> None:
        """Fit the scroll bars, and paint when there is time."""
        focus, hidden_rows = self.shared.value, 0
        if layout := self._layout():
            shown = layout.rows.stop - layout.rows.start
            hidden_rows = len(layout.order) - shown
            self.row_scroll.setPageStep(shown)
            page = round(SCROLL_STEPS * min(1, focus.span / self.duration))
            self.time_scroll.setRange(0, SCROLL_STEPS - page)
            self.time_scroll.setPageStep(max(1, page))
            self.time_scroll.setSingleStep(max(1, round(page * PAN_STEP)))
            self.time_scroll.setValue(round(SCROLL_STEPS * min(1, focus.start / self.duration)))
        self.row_scroll.setRange(0, hidden_rows)
        self.row_scroll.setVisible(hidden_rows > 0)
        self.canvas.update()

    def sizeHint(self) -> QSize:
        return QSize(700, 300)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        match event.key():
            case _ if event.matches(QKeySequence.StandardKey.Find) or event.text() == "/":
                self._begin_search()
            case key.Key_F3:
                self.search.step(not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            case key.Key_Plus | key.Key_Equal:
                self.zoom(ZOOM_STEP)
            case key.Key_Minus:
                self.zoom(1 / ZOOM_STEP)
            case key.Key_Left | key.Key_Right:
                self.pan(PAN_STEP if event.key() == key.Key_Right else -PAN_STEP)
            case key.Key_Home | key.Key_0 | key.Key_F:
                self.fit()
            case key.Key_Escape:
                self.setFocus()
                if not self._mouse.cancel():
                    self.shared.set(self.shared.value.unselected())
            case key.Key_Up | key.Key_Down | key.Key_PageUp | key.Key_PageDown:
                self.row_scroll.keyPressEvent(event)
            case _:
                super().keyPressEvent(event)

    def _begin_search(self) -> None:
        self.search.field.setFocus()
        self.search.field.selectAll()

    def _surface(self) -> Surface:
        """It remembers the widths of texts: each frame measures much the same ones."""
        surface, font = surface_of(self.canvas), self.canvas.font()
        if not self._widths or self._widths[0] != font:
            self._widths = font, lru_cache(4096)(surface.text_width)
        return replace(surface, text_width=self._widths[1])

    def _layout(self) -> Layout | None:
        if not self.view or not self._figures or not self.duration:
            return None
        surface = self._surface()
        return self.view.outline(self._figures, surface, self.shared.value, self.row_scroll.value()).layout

    def _moving_shapes(self) -> list[Shape]:
        surface = self._surface()
        return self.last_frame.cursor(self.shared.value.cursor, self.duration, surface) + self._mouse.band(surface)

    def _follow(self) -> None:
        before, focus = self._followed, self.shared.value
        self._followed = focus
        if _selection(focus) != _selection(before):
            self._measure(None if focus is self._clicked else focus)
        if replace(before, cursor=focus.cursor) == focus:
            self.canvas.update()
        else:
            self.refresh()

    def _measure(self, to_reveal: Focus | None) -> None:
        if not (view := self.view):
            return
        work = partial(view.measure, self.shared.value, self.options)
        if len(view.trace.intervals) <= MOST_MEASURED_AT_ONCE:
            self._take(work(), to_reveal)
            return

        def done(future: "Future[Figures]") -> None:
            if view is self.view:
                self._take(future.result(), to_reveal)

        self._measurer.start(work, done)

    def _take(self, figures: Figures, to_reveal: Focus | None) -> None:
        self._figures, focus = figures, self.shared.value
        self.refresh()
        if self.view and to_reveal and _selection(to_reveal) == _selection(focus) and (layout := self._layout()):
            self._reveal(place_of_selection(self.view.index, figures.selected, layout), layout)

    def _reveal(self, place: Place | None, layout: Layout) -> None:
        if place:
            if not layout.shows(place.thread):
                self.row_scroll.setValue(int(layout.order.places[place.thread]) - len(layout.rows) // 2)
            self.shared.set(revealing(self.shared.value, place, self.duration))

    def _show_match(self, interval: int) -> None:
        if not self.view or not (layout := self._layout()):
            return
        intervals, focus = self.view.trace.intervals, selecting(self.view.trace, self.shared.value, interval)
        start, length = int(intervals.start[interval]), int(intervals.end[interval] - intervals.start[interval])
        if 0 < length / focus.span * layout.area.width < 3:  # too small to be seen
            focus = focus.showing(start - 10 * length, start + 11 * length, self.duration)
        self.shared.set(focus)
        self._announce(focus)

    def _announce(self, focus: Focus) -> None:
        if focus.step_id:
            self.step_selected.emit(focus.step_id)
        elif self.view and focus.site is not None and (line := int(self.view.trace.sites.line[focus.site])):
            self.site_selected.emit(str(self.view.trace.sites.file[focus.site]), line)

    def _follow_time_scroll(self) -> None:
        start = self.time_scroll.sliderPosition() / SCROLL_STEPS * self.duration
        self.show_range(start, start + self.shared.value.span)


def _selection(focus: Focus) -> tuple[object, ...]:
    return focus.step_id, focus.region, focus.site, focus.interval, focus.message, focus.rank

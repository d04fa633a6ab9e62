"""The timeline as a live pane."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QHBoxLayout, QScrollBar, QToolButton, QToolTip, QWidget

from tracer.trace import Trace
from viz.panes.focus import SharedFocus
from viz.panes.shapes import ShapesItem, surface_of
from viz.views.chrome import draw_hint
from viz.views.focus import Focus
from viz.views.layout import Layout
from viz.views.scene import Surface
from viz.views.timeline import Frame, Hit, Timeline

HINT = "No trace yet. Run a program to see what each rank did, and when."
ZOOM_STEP = 1.5
PAN_STEP = 0.15  # of the range in sight
WHEEL_NOTCH = 120
SCROLL_STEPS = 1 << 30  # a scroll bar cannot count nanoseconds


class Arrow(NamedTuple):
    sender: int
    receiver: int
    bytes: int


class TimelinePane(QWidget):
    """States and messages over time. Panes that are given one SharedFocus zoom and select together."""

    step_selected = Signal(str)
    site_selected = Signal(str, int)

    def __init__(self, parent: QWidget | None = None, shared: SharedFocus | None = None) -> None:
        super().__init__(parent)
        self.shared = shared or SharedFocus(self)
        self._timeline: Timeline | None = None
        self._frame: tuple[object, Frame] | None = None  # with what it was made for
        self._pressed: tuple[QPoint, Focus, int] | None = None  # where, and the view and first row then
        self._dragged = False

        self._view = pg.GraphicsView(self, background=None)
        self._view.setCentralItem(ShapesItem(lambda: self.frame().shapes))
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas: QWidget = self._view.viewport()
        self.canvas.installEventFilter(self)
        self.row_scroll = QScrollBar(Qt.Orientation.Vertical)
        self.row_scroll.valueChanged.connect(self._redraw)
        self.time_scroll = QScrollBar(Qt.Orientation.Horizontal)
        self.time_scroll.actionTriggered.connect(self._follow_time_scroll)
        self._tools = QWidget()
        self._tool_row = QHBoxLayout(self._tools)
        self._tool_row.setContentsMargins(0, 0, 0, 0)
        self._tool_row.setSpacing(0)
        self._tool_row.addWidget(self.time_scroll, 1)
        self._add_tool("\N{MINUS SIGN}", "Zoom out (-, or the wheel)", lambda: self.zoom(1 / ZOOM_STEP))
        self._add_tool("+", "Zoom in (+, or the wheel)", lambda: self.zoom(ZOOM_STEP))
        self._add_tool("Fit", "Show the whole run (Home, or a double click)", self.fit)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self._view, 0, 0)
        grid.addWidget(self.row_scroll, 0, 1)
        grid.addWidget(self._tools, 1, 0, 1, 2)
        self.setMinimumSize(280, 150)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Timeline")
        self.shared.changed.connect(self._redraw)
        self.set_trace(None)

    def set_trace(self, trace: Trace | Timeline | None) -> None:
        """Show the whole of a trace, or a hint for None.

        Indexing a large trace takes seconds. To keep that off the GUI thread, make `viz.views.timeline.Timeline(trace)`
        on a worker thread (it uses no Qt) and pass that instead.
        """
        self._timeline = Timeline(trace) if isinstance(trace, Trace) else trace
        self._tools.setVisible(bool(self._duration))
        self.row_scroll.setValue(0)
        self.fit()
        self._redraw()

    def select_step(self, step_id: str | None) -> None:
        """Highlight the events of a step of the drawing. This does not emit `step_selected`."""
        self.shared.set(replace(self.shared.value, step_id=step_id or None))

    def visible_arrows(self) -> list[Arrow]:
        """The messages being drawn, in the order of sending."""
        if not self._timeline or not (arrows := self.frame().arrows):
            return []
        table = self._timeline.trace.messages
        return [
            Arrow(int(table.sender[row]), int(table.receiver[row]), int(table.bytes[row])) for row in arrows.messages
        ]

    def frame(self) -> Frame:
        """What is on the canvas, in its pixels."""
        surface = surface_of(self.canvas)
        looks = (surface.width, surface.height, surface.theme, surface.density, self.canvas.font())
        wanted = (self._timeline, self.shared.value, self.row_scroll.value(), looks)
        if not self._frame or self._frame[0] != wanted:
            self._frame = wanted, self._make_frame(surface)
        return self._frame[1]

    def fit(self) -> None:
        self.show_range(0, self._duration)

    def show_range(self, start: float, end: float) -> None:
        """In nanoseconds."""
        self.shared.set(self.shared.value.showing(start, end, self._duration))

    def zoom(self, factor: float, about: float = 0.5) -> None:
        """The time that lies `about` of the way across the rows stays where it is."""
        focus = self.shared.value
        span = focus.showing(0, focus.span / factor, self._duration).span
        start = focus.start + about * (focus.span - span)
        self.show_range(start, start + span)

    def sizeHint(self) -> QSize:
        return QSize(700, 300)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        match event.key():
            case key.Key_Plus | key.Key_Equal:
                self.zoom(ZOOM_STEP)
            case key.Key_Minus:
                self.zoom(1 / ZOOM_STEP)
            case key.Key_Left:
                self._pan(self.shared.value, -PAN_STEP)
            case key.Key_Right:
                self._pan(self.shared.value, PAN_STEP)
            case key.Key_Home | key.Key_0 | key.Key_F:
                self.fit()
            case key.Key_Escape:
                self.select_step(None)
            case key.Key_Up | key.Key_Down | key.Key_PageUp | key.Key_PageDown:
                self.row_scroll.keyPressEvent(event)
            case _:
                super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._redraw()
        if not isinstance(event, QWheelEvent | QMouseEvent | QHelpEvent):
            return False
        # The last frame will do: moving the view changes neither its area nor its row height.
        if not self._frame or not (layout := self._frame[1].layout):
            return False
        if isinstance(event, QWheelEvent):
            self._turn_wheel(event, layout)
        elif isinstance(event, QMouseEvent):
            self._use_mouse(event, layout)
        elif hit := self._hit(event.pos()):
            title, *details = map(escape, hit.lines)
            wrapping = "pre" if details else "normal"
            text = f"<p style='white-space:{wrapping}'>{'<br>'.join([f'<b>{title}</b>', *details])}</p>"
            QToolTip.showText(event.globalPos(), text, self.canvas)
        else:
            QToolTip.hideText()
        event.accept()
        return True

    @property
    def _duration(self) -> int:
        return self._timeline.trace.duration if self._timeline else 0

    def _add_tool(self, text: str, tip: str, act: Callable[[], None]) -> None:
        button = QToolButton(text=text, autoRaise=True, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
        button.clicked.connect(act)
        self._tool_row.addWidget(button)

    def _make_frame(self, surface: Surface) -> Frame:
        if not self._timeline:
            return Frame(draw_hint(HINT, surface))
        return self._timeline.frame(surface, self.shared.value, self.row_scroll.value())

    def _redraw(self) -> None:
        focus, hidden_rows = self.shared.value, 0
        if self._timeline and self._duration:
            shown = len(self._timeline.layout(surface_of(self.canvas), focus).rows)
            hidden_rows = len(self._timeline.trace.threads) - shown
            self.row_scroll.setPageStep(shown)
            page = round(SCROLL_STEPS * min(1, focus.span / self._duration))
            self.time_scroll.setRange(0, SCROLL_STEPS - page)
            self.time_scroll.setPageStep(max(1, page))
            self.time_scroll.setSingleStep(max(1, round(page * PAN_STEP)))
            self.time_scroll.setValue(round(SCROLL_STEPS * min(1, focus.start / self._duration)))
        self.row_scroll.setRange(0, hidden_rows)
        self.row_scroll.setVisible(hidden_rows > 0)
        self.canvas.update()

    def _follow_time_scroll(self) -> None:
        start = self.time_scroll.sliderPosition() / SCROLL_STEPS * self._duration
        self.show_range(start, start + self.shared.value.span)

    def _pan(self, focus: Focus, share: float) -> None:
        self.show_range(focus.start + share * focus.span, focus.end + share * focus.span)

    def _turn_wheel(self, event: QWheelEvent, layout: Layout) -> None:
        across, down = event.angleDelta().x() / WHEEL_NOTCH, event.angleDelta().y() / WHEEL_NOTCH
        about = (event.position().x() - layout.area.left) / layout.area.width
        if abs(across) > abs(down):
            self._pan(self.shared.value, -across * PAN_STEP)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._pan(self.shared.value, -down * PAN_STEP)
        elif about < 0:
            self.row_scroll.setValue(self.row_scroll.value() - round(3 * down))
        else:
            self.zoom(ZOOM_STEP**down, min(about, 1))

    def _use_mouse(self, event: QMouseEvent, layout: Layout) -> None:
        point, left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        match event.type():
            case QEvent.Type.MouseButtonPress if left:
                self.setFocus()
                self._pressed, self._dragged = (point, self.shared.value, self.row_scroll.value()), False
            case QEvent.Type.MouseMove if self._pressed:
                origin, focus, first_row = self._pressed
                moved = point - origin
                self._dragged |= moved.manhattanLength() >= QApplication.startDragDistance()
                if self._dragged:
                    self.canvas.setCursor(Qt.CursorShape.ClosedHandCursor)
                    self._pan(focus, -moved.x() / layout.area.width)
                    self.row_scroll.setValue(first_row - round(moved.y() / layout.row_height))
            case QEvent.Type.MouseButtonRelease if left and self._pressed:
                self._pressed = None
                self.canvas.unsetCursor()
                if not self._dragged:
                    self._click(point)
            case QEvent.Type.MouseButtonDblClick if left:
                self.fit()

    def _click(self, point: QPoint) -> None:
        hit = self._hit(point)
        self.select_step(hit.step_id if hit else None)
        if hit and hit.step_id:
            self.step_selected.emit(hit.step_id)
        elif hit and hit.site:
            self.site_selected.emit(*hit.site)

    def _hit(self, point: QPoint) -> Hit | None:
        return self._timeline.hit(self.frame(), point.x(), point.y()) if self._timeline else None

"""What the mouse does on the timeline."""

from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Literal

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from groundwork.words import format_seconds
from viz.views.focus import Focus
from viz.views.scene import Box, Polygons, Rect, Shape, Surface, Text
from viz.views.timeline import Frame
from viz.views.timeline.layout import Layout
from viz.views.timeline.spots import holds

if TYPE_CHECKING:
    from viz.panes.timeline.pane import TimelinePane

ZOOM_STEP = 1.5
PAN_STEP = 0.15  # of the range in sight
_WHEEL_NOTCH = 120


@dataclass
class _Drag:
    does: Literal["pan", "slide", "range"]  # the rows, the overview's window, or choosing a range
    area: Rect  # where `first` to `last` runs from left to right
    first: int
    last: int
    origin: QPoint
    focus: Focus
    first_row: int
    now: QPoint | None = None  # None until it is more than a click

    def time_at(self, x: float) -> float:
        return self.first + min(1, max(0, (x - self.area.left) / self.area.width)) * (self.last - self.first)


class Mouse(QObject):
    def __init__(self, pane: "TimelinePane") -> None:
        super().__init__(pane)
        self._pane = pane
        self._drag: _Drag | None = None

    def cancel(self) -> bool:
        """Drop the drag under way, and tell whether there was one."""
        drag, self._drag = self._drag, None
        self._pane.canvas.unsetCursor()
        self._pane.canvas.update()
        return drag is not None

    def band(self, surface: Surface) -> list[Shape]:
        """The range being chosen, with its length."""
        if not (drag := self._drag) or drag.does != "range" or drag.now is None:
            return []
        area, theme = drag.area, surface.theme
        left, right = sorted(min(area.right, max(area.left, point.x())) for point in (drag.origin, drag.now))
        corners = np.array([[(left, area.top), (right, area.top), (right, area.bottom), (left, area.bottom)]], float)
        words = format_seconds((drag.time_at(right) - drag.time_at(left)) / 1e9)
        width = surface.text_width(words) + 10
        label = Rect(min((left + right - width) / 2, surface.width - width), area.top, width, surface.line_height + 2)
        return [
            Polygons(corners, theme.ink, 0.2),
            *(Box(area._replace(left=x, width=1), theme.ink) for x in (left, right)),
            Box(label, theme.ink),
            Text(label.left + 5, label.top + label.height / 2, words, theme.paper),
        ]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._pane.refresh()
        if not isinstance(event, QWheelEvent | QMouseEvent | QHelpEvent):
            return False
        # The last frame will do: moving the view changes neither its area nor its row height.
        frame = self._pane.last_frame
        if not frame.layout:
            return False
        if isinstance(event, QWheelEvent):
            self._turn_wheel(event, frame.layout)
        elif isinstance(event, QMouseEvent):
            self._use_buttons(event, frame, frame.layout)
        elif spot := self._pane.spot_at(event.pos()):
            title, *details = map(escape, spot.lines)
            wrapping = "pre" if details else "normal"
            text = f"<p style='white-space:{wrapping}'>{'<br>'.join([f'<b>{title}</b>', *details])}</p>"
            QToolTip.showText(event.globalPos(), text, self._pane.canvas)
        else:
            QToolTip.hideText()
        event.accept()
        return True

    def _turn_wheel(self, event: QWheelEvent, layout: Layout) -> None:
        pane, across, down = self._pane, event.angleDelta().x() / _WHEEL_NOTCH, event.angleDelta().y() / _WHEEL_NOTCH
        about = (event.position().x() - layout.area.left) / layout.area.width
        if abs(across) > abs(down):
            pane.pan(-across * PAN_STEP)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            pane.pan(-down * PAN_STEP)
        elif about < 0:
            pane.row_scroll.setValue(pane.row_scroll.value() - round(3 * down))
        else:
            pane.zoom(ZOOM_STEP**down, min(about, 1) if event.position().y() >= layout.area.top else 0.5)

    def _use_buttons(self, event: QMouseEvent, frame: Frame, layout: Layout) -> None:
        pane, point, drag = self._pane, event.position().toPoint(), self._drag
        left = event.button() == Qt.MouseButton.LeftButton
        match event.type():
            case QEvent.Type.MouseButtonDblClick if left and holds(layout.area, point.x(), point.y()):
                pane.fit()
            case QEvent.Type.MouseButtonPress | QEvent.Type.MouseButtonDblClick:
                pane.setFocus()
                self._drag = self._begin(event, frame, layout)
            case QEvent.Type.MouseMove if drag:
                if drag.now is not None or (point - drag.origin).manhattanLength() >= QApplication.startDragDistance():
                    drag.now = point
                    self._follow(drag, point - drag.origin, layout)
            case QEvent.Type.MouseButtonRelease if drag:
                self.cancel()
                if drag.now is None and left:
                    pane.click(point)
                elif drag.does == "range" and abs(point.x() - drag.origin.x()) > 2:
                    start, end = sorted(drag.time_at(each.x()) for each in (drag.origin, point))
                    if start < end:
                        pane.show_range(start, end)

    def _begin(self, event: QMouseEvent, frame: Frame, layout: Layout) -> _Drag:
        pane, point, focus = self._pane, event.position().toPoint(), self._pane.shared.value
        chooses = event.button() == Qt.MouseButton.RightButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        drag = _Drag("pan", layout.area, focus.start, focus.end, point, focus, pane.row_scroll.value())
        if frame.strip and holds(frame.strip, point.x(), point.y()):
            drag = replace(drag, area=frame.strip, first=0, last=pane.duration)
            on_window = drag.time_at(point.x() + 4) >= focus.start and drag.time_at(point.x() - 4) <= focus.end
            return replace(drag, does="slide" if on_window and focus.span < pane.duration and not chooses else "range")
        return replace(drag, does="range") if chooses or point.y() >= layout.area.bottom else drag

    def _follow(self, drag: _Drag, moved: QPoint, layout: Layout) -> None:
        pane = self._pane
        if drag.does == "range":
            pane.canvas.update()
            return
        pane.canvas.setCursor(Qt.CursorShape.ClosedHandCursor)
        shift = moved.x() / drag.area.width * (drag.last - drag.first) * (-1 if drag.does == "pan" else 1)
        pane.show_range(drag.focus.start + shift, drag.focus.end + shift)
        if drag.does == "pan":
            pane.row_scroll.setValue(drag.first_row - round(moved.y() / layout.row_height))

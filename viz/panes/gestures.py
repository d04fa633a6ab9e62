"""What the mouse and the keys do in the pane of a view."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from viz.views.focus import Focus
from viz.views.scene import Rect

if TYPE_CHECKING:
    from viz.panes.view import ViewPane

_ZOOM_STEP = 1.5
_PAN_STEP = 0.15  # of the range in sight
_WHEEL_NOTCH = 120
_ROWS_A_NOTCH = 3


@dataclass
class _Press:
    point: QPoint
    focus: Focus
    area: Rect | None  # the time area, if the press was in it
    selects: bool
    dragged: bool = False


class Gestures(QObject):
    def __init__(self, pane: "ViewPane") -> None:
        super().__init__(pane)
        self._pane = pane
        self._press: _Press | None = None
        self._rows_owed = 0.0  # a touchpad scrolls by less than a row
        self.band: Rect | None = None  # the range that is being selected

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            self._turn_wheel(event)
        elif isinstance(event, QMouseEvent):
            self._use_mouse(event)
        elif isinstance(event, QHelpEvent):
            self._tell(event)
        else:
            return False
        event.accept()
        return True

    def press_key(self, event: QKeyEvent) -> bool:
        pane, key = self._pane, Qt.Key
        match event.key():
            case key.Key_Plus | key.Key_Equal:
                self._zoom(_ZOOM_STEP)
            case key.Key_Minus:
                self._zoom(1 / _ZOOM_STEP)
            case key.Key_Left:
                self._pan(pane.shared.value, -_PAN_STEP)
            case key.Key_Right:
                self._pan(pane.shared.value, _PAN_STEP)
            case key.Key_Home | key.Key_0 | key.Key_F:
                pane.show_range(0, pane.duration)
            case key.Key_Escape:
                pane.shared.set(pane.shared.value.unselected())
            case key.Key_Up | key.Key_Down | key.Key_PageUp | key.Key_PageDown:
                pane.row_scroll.keyPressEvent(event)
            case _:
                return False
        return True

    def _time_area_at(self, point: QPoint) -> Rect | None:
        area = self._pane.last_picture.time_area
        return area if area and area.left <= point.x() < area.right and area.top <= point.y() < area.bottom else None

    def _zoom(self, factor: float, about: float = 0.5) -> None:
        focus = self._pane.shared.value
        span = focus.showing(0, focus.span / factor, self._pane.duration).span
        start = focus.start + about * (focus.span - span)
        self._pane.show_range(start, start + span)

    def _pan(self, focus: Focus, share: float) -> None:
        self._pane.show_range(focus.start + share * focus.span, focus.end + share * focus.span)

    def _turn_wheel(self, event: QWheelEvent) -> None:
        across, down = event.angleDelta().x() / _WHEEL_NOTCH, event.angleDelta().y() / _WHEEL_NOTCH
        area = self._time_area_at(event.position().toPoint())
        if not area:
            rows, self._rows_owed = divmod(self._rows_owed - _ROWS_A_NOTCH * down, 1)
            self._pane.row_scroll.setValue(self._pane.row_scroll.value() + int(rows))
        elif abs(across) > abs(down):
            self._pan(self._pane.shared.value, -across * _PAN_STEP)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._pan(self._pane.shared.value, -down * _PAN_STEP)
        else:
            self._zoom(_ZOOM_STEP**down, (event.position().x() - area.left) / area.width)

    def _use_mouse(self, event: QMouseEvent) -> None:
        point, pane, press = event.position().toPoint(), self._pane, self._press
        left, right = event.button() == Qt.MouseButton.LeftButton, event.button() == Qt.MouseButton.RightButton
        match event.type():
            case QEvent.Type.MouseButtonDblClick if left and self._time_area_at(point):
                pane.show_range(0, pane.duration)
            case QEvent.Type.MouseButtonPress | QEvent.Type.MouseButtonDblClick if left or right:
                pane.setFocus()
                selects = right or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
                self._press = _Press(point, pane.shared.value, self._time_area_at(point), selects)
            case QEvent.Type.MouseMove if press:
                press.dragged |= (point - press.point).manhattanLength() >= QApplication.startDragDistance()
                if press.dragged and press.area:
                    self._drag(press, press.area, point)
            case QEvent.Type.MouseButtonRelease if press:
                band, self.band, self._press = self.band, None, None
                pane.canvas.unsetCursor()
                pane.canvas.update()
                if band and press.area and band.width > 1:
                    scale = press.focus.span / press.area.width
                    start = press.focus.start + (band.left - press.area.left) * scale
                    pane.show_range(start, start + band.width * scale)
                elif left and not press.dragged:
                    pane.click(point.x(), point.y())

    def _drag(self, press: _Press, area: Rect, point: QPoint) -> None:
        if press.selects:
            left, right = sorted([press.point.x(), min(max(point.x(), area.left), area.right)])
            self.band = area._replace(left=left, width=right - left)
            self._pane.canvas.update()
        else:
            self._pane.canvas.setCursor(Qt.CursorShape.ClosedHandCursor)
            self._pan(press.focus, (press.point.x() - point.x()) / area.width)

    def _tell(self, event: QHelpEvent) -> None:
        spot = self._pane.picture().spot_at(event.x(), event.y())
        if not spot or not spot.lines:
            QToolTip.hideText()
            return
        title, *details = map(escape, spot.lines)
        wrapping = "pre" if max(map(len, spot.lines)) < 90 else "normal"
        text = f"<p style='white-space:{wrapping}'>{'<br>'.join([f'<b>{title}</b>', *details])}</p>"
        QToolTip.showText(event.globalPos(), text, self._pane.canvas)

"""Any view as a live pane."""

import sys
from concurrent.futures import Future
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QScrollBar, QWidget

from groundwork.errors import UserError
from viz.panes.choices import ChoiceRow
from viz.panes.focus import SharedFocus
from viz.panes.gestures import Gestures
from viz.panes.measuring import Measurer
from viz.panes.shapes import ShapesItem, surface_of
from viz.views.chrome import MARGIN, draw_hint
from viz.views.scene import Box, Polygons, Rect, Shape, Surface, Text
from viz.views.view import Options, Picture, Spot, View

HINT = "No trace yet. Run a program to see what each rank did."
BUSY = "Working it out…"
_PATIENCE_MS = 200  # a hint that came sooner would flicker


class ViewPane(QWidget):
    """Measures off the GUI thread, and only while it is in sight. Panes given one SharedFocus follow each other."""

    clicked = Signal(Spot)  # after its focus and options have been taken

    def __init__(self, shared: SharedFocus | None = None, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.shared = shared or SharedFocus(self)
        self.view: View[Any] | None = None
        self.options: dict[str, str] = {}
        self.last_picture = Picture([])
        self._figures: tuple[Any] | None = None
        self._hint = HINT
        self._asked: object = None
        self._drawn_for: object = None
        self._measurer = Measurer(self)
        self._gestures = Gestures(self)

        self.choices = ChoiceRow()
        self.choices.chosen.connect(self._choose)
        self._scene = pg.GraphicsView(self, background=None)
        self._scene.setCentralItem(ShapesItem(self._shapes))
        self._scene.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas: QWidget = self._scene.viewport()
        self.canvas.installEventFilter(self._gestures)
        self.row_scroll = QScrollBar(Qt.Orientation.Vertical)
        self.row_scroll.valueChanged.connect(self._repaint)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._repaint)
        self._scroll_fitter = QTimer(self, singleShot=True, interval=0)  # a layout must not change while painting
        self._scroll_fitter.timeout.connect(self._fit_scroll_bar)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.choices, 0, 0, 1, 2)
        grid.addWidget(self._scene, 1, 0)
        grid.addWidget(self.row_scroll, 1, 1)
        self.choices.hide()
        self.row_scroll.hide()
        self.setMinimumSize(200, 100)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.shared.changed.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._measurer.busy

    @property
    def duration(self) -> int:
        return self.view.trace.duration if self.view else 0

    def set_view(self, view: View[Any] | None, options: Options | None = None, hint: str = HINT) -> None:
        """The focus stays as it is. Options that this view does not offer are dropped; the hint is for no view."""
        self.view, self._figures, self._asked, self._hint = view, None, None, "" if view else hint
        offered = view.offered() if view else {}
        kept = {name: value for name, value in (options or {}).items() if value in offered.get(name, ())}
        self.options = (view.defaults() if view else {}) | kept
        self.choices.offer(offered)
        self.choices.show_options(self.options)
        self.row_scroll.setValue(0)
        self.setAccessibleName(view.title if view else "")
        self._follow()

    def set_options(self, options: Options) -> None:
        self.options = self.options | dict(options)
        self.choices.show_options(self.options)
        self.row_scroll.setValue(0)
        self._follow()

    def show_range(self, start: float, end: float) -> None:
        """In nanoseconds."""
        if self.view:
            self.shared.set(self.shared.value.showing(start, end, self.duration))

    def picture(self) -> Picture:
        """What is on the canvas, in its pixels."""
        surface, first_row = surface_of(self.canvas), self.row_scroll.value()
        looks = (surface.width, surface.height, surface.theme, surface.density, self.canvas.font())
        wanted = (self.shared.value, first_row, looks)
        if not self.view or not self._figures:
            self.last_picture, self._drawn_for = Picture(draw_hint(self._hint, surface)), None
        elif wanted != self._drawn_for:
            self.last_picture = self.view.draw(self._figures[0], surface, self.shared.value, first_row)
            self._drawn_for = wanted
        self._scroll_fitter.start()
        return self.last_picture

    def click(self, x: float, y: float) -> None:
        spot = self.picture().spot_at(x, y)
        if not spot:
            self.shared.set(self.shared.value.unselected())
            return
        if spot.options:
            self.set_options(spot.options)
        if spot.focus:
            self.shared.set(spot.focus)
        self.clicked.emit(spot)

    def sizeHint(self) -> QSize:
        return QSize(700, 300)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._gestures.press_key(event):
            super().keyPressEvent(event)

    def _choose(self, name: str, value: str) -> None:
        self.set_options({name: value})

    def _follow(self) -> None:
        view, focus, options = self.view, self.shared.value, self.options
        if view and self.isVisible() and (wanted := (view.depends_on(focus), options)) != self._asked:
            self._asked = wanted
            if not self.busy:
                self._patience.start()
            self._measurer.start(lambda: view.measure(focus, options), lambda future: self._take(view, future))
        self._repaint()

    def _take(self, view: View[Any], measured: "Future[Any]") -> None:
        if view is not self.view:
            return
        error, self._drawn_for = measured.exception(), None
        if error is None:
            self._figures = (measured.result(),)
        elif isinstance(error, UserError):
            self._figures, self._hint = None, f"{error.findings[0].message} {error.findings[0].advice}"
        else:
            self._figures, self._hint = None, f"This view failed: {error!r}. Please report this, with the run."
            sys.excepthook(type(error), error, error.__traceback__)
        if self.busy:
            self._patience.start()
        self._repaint()

    def _repaint(self) -> None:
        self.canvas.update()

    def _fit_scroll_bar(self) -> None:
        shown, total = self.last_picture.rows or (0, 0)
        self.row_scroll.setPageStep(max(1, shown))
        self.row_scroll.setRange(0, max(0, total - shown))
        self.row_scroll.setVisible(total > shown)

    def _shapes(self) -> list[Shape]:
        shapes, surface = list(self.picture().shapes), surface_of(self.canvas)
        if band := self._gestures.band:
            corners = [
                (band.left, band.top),
                (band.right, band.top),
                (band.right, band.bottom),
                (band.left, band.bottom),
            ]
            shapes.append(Polygons(np.array([corners], float), self.palette().highlight().color().name(), 0.3))
        if self.busy and not self._patience.isActive():
            shapes += _busy_badge(surface) if self._figures or self._hint else draw_hint(BUSY, surface)
        return shapes


def _busy_badge(surface: Surface) -> list[Shape]:
    width, height = surface.text_width(BUSY) + 2 * MARGIN, surface.line_height + 6
    badge = Rect(surface.width - width, 0, width, height)
    return [Box(badge, surface.theme.tint(0.15)), Text(badge.left + MARGIN, height / 2, BUSY, surface.theme.ink)]

"""A scene that keeps its picture, so that what moves over it costs little."""

from collections.abc import Callable, Iterable

import pyqtgraph as pg
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from viz.panes.shapes import paint_shapes
from viz.views.scene import Shape


class LayeredItem(pg.GraphicsWidget):  # type: ignore[misc]
    """Asks for shapes only when it is painted. It paints the still ones anew only when they are a new list."""

    def __init__(self, still: Callable[[], list[Shape]], moving: Callable[[], Iterable[Shape]]) -> None:
        super().__init__()
        self._still, self._moving = still, moving
        self._painted: list[Shape] | None = None
        self._picture = QPixmap()

    def paint(self, painter: QPainter, _option: object, widget: QWidget) -> None:
        if (shapes := self._still()) is not self._painted:
            self._painted, density = shapes, widget.devicePixelRatioF()
            if self._picture.size() != widget.size() * density:
                self._picture = QPixmap(widget.size() * density)
            self._picture.setDevicePixelRatio(density)
            self._picture.fill(widget.palette().base().color())
            with QPainter(self._picture) as keeper:
                paint_shapes(keeper, shapes, widget.font())
        painter.drawPixmap(0, 0, self._picture)
        paint_shapes(painter, self._moving(), widget.font())

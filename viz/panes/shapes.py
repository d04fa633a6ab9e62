"""A view's shapes on a pyqtgraph scene."""

from collections.abc import Callable, Iterable

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from viz.views.palette import Theme
from viz.views.scene import Box, Lines, Polygons, Raster, Shape, Surface, Text


def surface_of(widget: QWidget) -> Surface:
    palette, metrics = widget.palette(), QFontMetricsF(widget.font())
    theme = Theme(palette.base().color().name(), palette.text().color().name())
    size = widget.width(), widget.height()
    return Surface(*size, theme, metrics.horizontalAdvance, metrics.height(), widget.devicePixelRatioF())


class ShapesItem(pg.GraphicsWidget):  # type: ignore[misc]
    """Asks for its shapes only when it is painted, so that a burst of mouse events costs one frame."""

    def __init__(self, shapes: Callable[[], Iterable[Shape]]) -> None:
        super().__init__()
        self._shapes = shapes

    def paint(self, painter: QPainter, _option: object, widget: QWidget) -> None:
        painter.fillRect(widget.rect(), widget.palette().base())
        paint_shapes(painter, self._shapes(), widget.font())


def paint_shapes(painter: QPainter, shapes: Iterable[Shape], font: QFont) -> None:
    for shape in shapes:
        if isinstance(shape, Box):  # there may be thousands, and they leave the painter as it was
            painter.fillRect(QRectF(*shape.rect), QColor(shape.colour))
        else:
            painter.save()
            _paint(painter, shape, font)
            painter.restore()


def _paint(painter: QPainter, shape: Shape, font: QFont) -> None:
    match shape:
        case Raster(rect, pixels):
            height, width, _ = pixels.shape
            painter.drawImage(QRectF(*rect), QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888))
        case Lines(points, colour, opacity):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(opacity)
            painter.setPen(QPen(QColor(colour), 1))
            painter.drawLines([QLineF(*line) for line in points.reshape(-1, 4).tolist()])
        case Polygons(points, colour, opacity):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(opacity)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            for corners in points.tolist():
                painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        case Text(x, y, text, colour, anchor, scale):
            metrics = QFontMetricsF(font)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.translate(x, y)
            painter.scale(scale, scale)
            shift = metrics.horizontalAdvance(text) * {"start": 0, "middle": 0.5, "end": 1}[anchor]
            painter.drawText(QPointF(-shift, metrics.capHeight() / 2), text)

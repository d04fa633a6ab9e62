"""The wire of a channel or a hub, with its ports, arrowheads and label."""

from NodeGraphQt.constants import Z_VAL_NODE
from NodeGraphQt.qgraphics.pipe import PipeItem
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem

from ide.canvas.nodes import PORT, canvas_font, draw_text, text_width
from ide.canvas.routing import Route
from ide.selection import Selection
from ide.theme import colours, kind_colour

_MARGIN, _SPACE = 8, 6


def label_width(name: str, description: str) -> float:
    extra = _SPACE + text_width(description, canvas_font(11)) if description else 0
    return text_width(name, canvas_font(12, True)) + extra + 2 * _MARGIN


class Wire(PipeItem):
    def __init__(self, subject: Selection) -> None:
        self.subject = subject
        self.route = Route(QPainterPath(), [])
        self.description = ""
        self.emphasised = self.deadlocked = False
        self._outline = QPainterPath()
        super().__init__()
        self._dir_pointer.hide()
        self.setZValue(Z_VAL_NODE + 1)
        self.setCacheMode(QGraphicsItem.CacheMode.NoCache)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsSelectable, False)
        self.setAcceptHoverEvents(False)

    def follow(self, route: Route, description: str = "") -> None:
        self.prepareGeometryChange()
        self.route, self.description = route, description
        stroker = QPainterPathStroker()
        stroker.setWidth(10)
        self._outline = stroker.createStroke(route.path)
        self._outline.addRect(route.label)
        self.setPath(route.path)
        self.update()

    def touches(self, point: QPointF) -> bool:
        return self.route.label.contains(point) or self._outline.contains(point)

    def shape(self) -> QPainterPath:
        return self._outline

    def boundingRect(self) -> QRectF:
        return self._outline.boundingRect().adjusted(-8, -8, 8, 8)

    def paint(self, painter: QPainter, *_: object) -> None:
        look, route = colours(), self.route
        colour = kind_colour("barrier") if self.subject.kind == "hub" else QColor(look.wire)
        if self.deadlocked or self.emphasised:
            colour = QColor(look.error if self.deadlocked else look.accent)
        style = Qt.PenStyle.SolidLine if route.complete else Qt.PenStyle.DashLine
        painter.strokePath(route.path, QPen(colour, 3.2 if self.deadlocked else 2.2 if self.emphasised else 1.6, style))
        painter.strokePath(route.leader, QPen(colour, 1, Qt.PenStyle.DotLine))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for tip, side in route.arrows:
            painter.drawPolygon(QPolygonF([tip + QPointF(side * x, y) for x, y in ((4, 0), (15, -4.5), (15, 4.5))]))
        painter.setPen(QPen(QColor(look.canvas), 1.3))
        for plug, side in route.ports:
            painter.setBrush(kind_colour(plug.kind))
            painter.drawEllipse(plug.point(side), PORT + 1, PORT + 1)
        if not route.label.isEmpty():
            painter.setPen(QPen(colour, 1))
            painter.setBrush(colour if self.deadlocked else QColor(look.canvas))
            painter.drawRoundedRect(route.label, 9, 9)
            box, bold = route.label.adjusted(_MARGIN, 0, -_MARGIN, 0), canvas_font(12, True)
            draw_text(painter, box, self.subject.name, bold, look.canvas if self.deadlocked else look.text)
            box.adjust(text_width(self.subject.name, bold) + _SPACE, 0, 0, 0)
            draw_text(painter, box, self.description, canvas_font(11), look.canvas if self.deadlocked else look.muted)

"""The wire of a channel or a hub, with its ports, arrowheads and label."""

from collections.abc import Sequence

from NodeGraphQt.constants import Z_VAL_NODE
from NodeGraphQt.qgraphics.pipe import PipeItem
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem

from ide.canvas.nodes import PORT, canvas_font, draw_text, text_width
from ide.canvas.routing import Route
from ide.selection import Selection
from ide.theme import colours, kind_colour
from ide.workflows.painting import Flight

_MARGIN, _SPACE = 8, 6
_DIAMOND = ((0, -6), (6, 0), (0, 6), (-6, 0))


def label_width(name: str, description: str) -> float:
    extra = _SPACE + text_width(description, canvas_font(11)) if description else 0
    return text_width(name, canvas_font(12, True)) + extra + 2 * _MARGIN


class Wire(PipeItem):
    def __init__(self, subject: Selection) -> None:
        self.subject = subject
        self.route = Route(QPainterPath(), [])
        self.description = ""
        self.emphasised = self.deadlocked = False
        self.figure = ""  # of a run; it takes the description's place
        self.weight = 0.0  # its bytes, as a share of the busiest wire's
        self.flights: Sequence[Flight] = ()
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
        width = 3.2 if self.deadlocked else 1.6 + 0.6 * self.emphasised + 1.8 * self.weight
        painter.strokePath(route.path, QPen(colour, width, style))
        painter.strokePath(route.leader, QPen(colour, 1, Qt.PenStyle.DotLine))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for tip, side in route.arrows:
            painter.drawPolygon(QPolygonF([tip + QPointF(side * x, y) for x, y in ((4, 0), (15, -4.5), (15, 4.5))]))
        painter.setPen(QPen(QColor(look.canvas), 1.3))
        for plug, side in route.ports:
            painter.setBrush(kind_colour(plug.kind))
            painter.drawEllipse(plug.point(side), PORT + 1, PORT + 1)
        painter.setPen(QPen(QColor(look.text), 1.2))
        painter.setBrush(kind_colour("send"))
        for place in self.flight_places():
            painter.drawPolygon(QPolygonF([place + QPointF(*corner) for corner in _DIAMOND]))
        if not route.label.isEmpty():
            painter.setPen(QPen(colour, 1))
            painter.setBrush(colour if self.deadlocked else QColor(look.canvas))
            painter.drawRoundedRect(route.label, 9, 9)
            box, bold = route.label.adjusted(_MARGIN, 0, -_MARGIN, 0), canvas_font(12, True)
            draw_text(painter, box, self.subject.name, bold, look.canvas if self.deadlocked else look.text)
            box.adjust(text_width(self.subject.name, bold) + _SPACE, 0, 0, 0)
            ink = look.canvas if self.deadlocked else look.text if self.figure else look.muted
            draw_text(painter, box, self.figure or self.description, canvas_font(11), ink)

    def flight_places(self) -> list[QPointF]:
        """A route has a line from each of its ends, in their order, to where they meet."""
        lines = self.route.path.toSubpathPolygons() if self.flights else []
        ways: dict[tuple[int, int], QPainterPath] = {}
        for start, end in {(each.start, each.end) for each in self.flights if each.end < len(lines)}:
            ways[start, end] = QPainterPath()
            ways[start, end].addPolygon(QPolygonF([*lines[start].toList(), *reversed(lines[end].toList())]))
        return [
            way.pointAtPercent(each.travelled) for each in self.flights if (way := ways.get((each.start, each.end)))
        ]

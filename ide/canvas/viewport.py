"""NodeGraphQt's viewer, with our colours and a zoom that holds when the window is resized."""

from NodeGraphQt.constants import ViewerEnum
from NodeGraphQt.qgraphics.pipe import PipeItem
from NodeGraphQt.widgets.viewer import NodeViewer
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsView

from ide.theme import colours

_SMALLEST, _LARGEST, _GRID = 0.15, 4.0, 40


class Viewport(NodeViewer):
    view_changed = Signal()

    def __init__(self) -> None:
        self._fitted: QRectF | None = None  # what stays in view on a resize, until the user zooms or pans
        self.natural_zoom = 1.0  # fitting enlarges no further
        super().__init__()
        self.destroyed.connect(self._search_widget.deleteLater)  # it has no parent, and would outlive us
        self.acyclic = self.pipe_slicing = False
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.scene().grid_mode = ViewerEnum.GRID_DISPLAY_NONE.value
        self.scene().setItemIndexMethod(self.scene().ItemIndexMethod.NoIndex)
        self.setMouseTracking(True)
        self.setMinimumSize(240, 140)
        self.fit(QRectF())

    @property
    def zoom(self) -> float:
        return float(self.transform().m11())

    def visible_area(self) -> QRectF:
        return QRectF(self.mapToScene(self.viewport().rect()).boundingRect())

    def fit(self, area: QRectF) -> None:
        padded = area.adjusted(-14, -14, 14, 14)
        zoom = min(self.width() / padded.width(), self.height() / padded.height(), self.natural_zoom)
        self._look_at(area.center(), max(zoom, _SMALLEST))
        self._fitted = area

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        factor = min(max(self.zoom * factor, _SMALLEST), _LARGEST) / self.zoom
        self._fitted = None
        self.scale(factor, factor, about)

    def bring_into_view(self, area: QRectF) -> None:
        seen = self.visible_area()
        dx = min(max(area.right() - seen.right(), 0), area.left() - seen.left())
        dy = min(max(area.bottom() - seen.bottom(), 0), area.top() - seen.top())
        if dx or dy:
            self._set_viewer_pan(dx, dy)

    def _set_viewer_pan(self, x: float, y: float) -> None:
        self._fitted = None
        super()._set_viewer_pan(x, y)

    def _update_scene(self) -> None:
        super()._update_scene()
        self.view_changed.emit()

    def _items_near(self, *search: object) -> list[object]:
        """Without the wires, which the viewer would try to plug in anew."""
        return [item for item in super()._items_near(*search) if not isinstance(item, PipeItem)]

    def _look_at(self, centre: QPointF, zoom: float) -> None:
        # fitInView keeps a margin of two pixels.
        self._scene_range = QRectF(QPointF(), QSizeF(self.width() - 4, self.height() - 4) / zoom)
        self._scene_range.moveCenter(centre)
        self._update_scene()

    def resizeEvent(self, event: QResizeEvent) -> None:
        QGraphicsView.resizeEvent(self, event)
        if self._fitted is None:
            self._look_at(self._scene_range.center(), self.zoom)
        else:
            self.fit(self._fitted)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.001 ** event.angleDelta().y(), self.mapToScene(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # The viewer would learn these from key events, and miss a key that is let go in another window.
        self.ALT_state = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
        self.SHIFT_state = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        super().mousePressEvent(event)

    def focusInEvent(self, event: QEvent) -> None:
        """Without the viewer's own menus and their shortcuts."""

    def sceneMousePressEvent(self, event: QEvent) -> None:
        """The viewer's own wiring is off: the model has the rules. This only notes which node may move."""
        self._node_positions.update({node: node.xy_pos for node in self.all_nodes()})

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, QColor(colours().canvas))
        if self.zoom > 0.4:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            self.scene()._draw_grid(painter, area.adjusted(-1, -1, 1, 1), QColor(colours().grid), _GRID)
            painter.restore()

"""The picture of the ranks at one moment, in which a rank can be picked."""

import html
from collections.abc import Callable, Collection

from PySide6.QtCore import QEvent, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QToolTip, QWidget

from ide.theme import colours
from viz.panes.shapes import paint_shapes, surface_of
from viz.views.ranks import RESTING, Moment, RankView


class Stage(QWidget):
    picked = Signal(int)
    unpicked = Signal()

    def __init__(self, describe: Callable[[int], str]) -> None:
        super().__init__()
        self._describe = describe
        self.view: RankView | None = None
        self.moment = Moment(())
        self.hint = ""
        self.selected: int | None = None
        self.marked: Collection[int] = ()
        self._backdrop: QPixmap | None = None  # what is the same at every moment
        self._still: QPixmap | None = None  # all but the moving messages
        self._flight = QVariantAnimation(self, startValue=0.0, endValue=RESTING)
        self._flight.valueChanged.connect(lambda _: self.update())
        self.setMinimumSize(260, 220)

    def show_hint(self, hint: str) -> None:
        self.view, self.hint = None, hint
        self.update()

    def show_moment(self, view: RankView, moment: Moment, flight_ms: int = 0) -> None:
        if view is not self.view:
            self._backdrop = None
        self.view, self.moment, self._still = view, moment, None
        self._flight.stop()
        if flight_ms and moment.messages:
            self._flight.setDuration(flight_ms)
            self._flight.start()
        self.update()

    def emphasise(self, selected: int | None, marked: Collection[int]) -> None:
        if selected != self.selected:
            self._backdrop = None
        self.selected, self.marked, self._still = selected, marked, None
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        surface, view = surface_of(self), self.view
        if view and self._backdrop is None:
            self._backdrop, self._still = QPixmap(self.size() * surface.density), None
            self._backdrop.setDevicePixelRatio(surface.density)
            with QPainter(self._backdrop) as painter:
                paint_shapes(painter, view.background(surface, self.selected), self.font())
        if view and self._backdrop and self._still is None:
            self._still = self._backdrop.copy()
            with QPainter(self._still) as painter:
                paint_shapes(painter, view.foreground(surface, self.moment, self.selected, self.marked), self.font())
        with QPainter(self) as painter:
            if view and self._still:
                flying = self._flight.state() == QVariantAnimation.State.Running
                painter.drawPixmap(0, 0, self._still)
                travelled = self._flight.currentValue() if flying else RESTING
                paint_shapes(painter, view.messages(surface, self.moment, travelled), self.font())
            else:
                painter.fillRect(self.rect(), self.palette().base())
                painter.setPen(QColor(colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(20, 0, -20, 0), flags, self.hint)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        rank = self._rank_at(event.position().x(), event.position().y())
        self.unpicked.emit() if rank is None else self.picked.emit(rank)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._backdrop = None
        if isinstance(event, QHelpEvent):
            rank = self._rank_at(event.x(), event.y())
            lines = [] if rank is None else self._describe(rank).splitlines()
            QToolTip.showText(event.globalPos(), "".join(f"<p>{html.escape(line)}</p>" for line in lines), self)
            return True
        return super().event(event)

    def _rank_at(self, x: float, y: float) -> int | None:
        return self.view.map_on(surface_of(self)).rank_at(x, y) if self.view else None

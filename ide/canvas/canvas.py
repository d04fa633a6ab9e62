"""The canvas: mouse, keys and drops become selections and commands."""

import html
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QDragMoveEvent,
    QDropEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from codegen.edits.slots import Slot, locate
from codegen.model.kinds import KINDS
from ide.canvas import placement
from ide.canvas.gestures import Gesture, Preview, RowDrag, WireDrag, slot_under
from ide.canvas.nodes import ProcessNode, canvas_font
from ide.canvas.picture import Picture
from ide.canvas.viewport import Viewport
from ide.commands import Commands
from ide.document import Document
from ide.panels.palette import PALETTE_MIME, PROCESS, fill_with_kinds
from ide.selection import PROGRAM, Selection
from ide.theme import colours

_EMPTY = (
    "Drag a process here from the palette, or open an example.\n\n"
    "Then drag from one node's edge to another to send a message."
)


class Canvas(Viewport):
    edit_requested = Signal()  # the user wants to type into what is selected

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.picture = Picture(self.scene())
        self.commands = Commands(document, self.picture.positions)
        self._ranks = 1
        self._gesture: Gesture | None = None
        self._pressed_at: QPoint | None = None  # until the pointer has moved far enough for a drag
        self._preview = Preview()
        self.setAccessibleName("Drawing")
        document.changed.connect(self._follow_drawing)
        document.opened.connect(self.fit_all)
        document.selection_changed.connect(self._follow_selection)
        self.moved_nodes.connect(self.commands.keep_positions)

    def set_ranks(self, ranks: int) -> None:
        self._ranks = ranks
        self._follow_drawing()

    def fit_all(self) -> None:
        self.fit(self.picture.bounds())

    def arrange(self) -> None:
        self.commands.arrange()
        self.fit_all()

    def describe_channels(self, descriptions: Mapping[str, str]) -> None:
        self.picture.describe_channels(descriptions)
        if self._fitted is not None and not self.visible_area().contains(self.picture.bounds()):
            self.fit_all()

    def add(self, item: str, slot: Slot | None = None) -> None:
        """Add a palette item without a drop: a process beside the others, a step after the selection."""
        if item == PROCESS:
            spot = placement.beside([node.scene_body() for node in self.picture.nodes])
            self.commands.add_process((round(spot.x()), round(spot.y())))
        elif not self.commands.add_step(item, slot):
            return
        if not self.visible_area().contains(self.picture.bounds()) and item == PROCESS:
            self.fit_all()
        self.edit_requested.emit()

    def delete_selected(self) -> None:
        self.commands.delete([node.subject for node in self.selected_nodes()] or [self._document.selection])

    def _follow_drawing(self) -> None:
        self._gesture = None
        self.picture.show(self._document.drawing, self._ranks)
        self.picture.emphasise(self._document.selection)
        if self._fitted is not None:
            self._fitted = self.picture.bounds()
        self._show(Preview())

    def _follow_selection(self) -> None:
        selection = self._document.selection
        self.picture.emphasise(selection)
        if selection.step and not self.underMouse() and (found := self.picture.find_row(selection.step)):
            node, index = found
            self.bring_into_view(node.row_rect(index).translated(node.pos()).adjusted(-10, -10, 10, 10))

    def _show(self, preview: Preview) -> None:
        self._preview = preview
        self.viewport().update()

    def _scene_point(self, event: QMouseEvent | QDropEvent) -> QPointF:
        return QPointF(self.mapToScene(event.position().toPoint()))

    def _row_at(self, point: QPointF) -> tuple[ProcessNode, int] | None:
        node = self.picture.node_at(point)
        if isinstance(node, ProcessNode) and (index := node.row_at(point - node.pos())) is not None:
            return node, index
        return None

    def _subject_at(self, point: QPointF) -> Selection:
        if (found := self._row_at(point)) and (step := found[0].rows[found[1]].step):
            return Selection("step", step.id)
        item = self.picture.node_at(point) or self.picture.wire_at(point)
        return item.subject if item else PROGRAM

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            return
        point = self._scene_point(event)
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            super().mousePressEvent(event)
        elif found := self._row_at(point):
            self._pressed_at = event.position().toPoint()
            self._press_row(*found, point - found[0].pos(), event.globalPosition().toPoint())
        else:
            subject = self._subject_at(point)
            if self.picture.node_at(point) or subject == PROGRAM:
                super().mousePressEvent(event)
            self._document.select(subject)

    def _press_row(self, node: ProcessNode, index: int, local: QPointF, on_screen: QPoint) -> None:
        row = node.rows[index]
        self._document.select(Selection("step", row.step.id) if row.step else node.subject)
        if node.on_port(local):
            self._gesture = WireDrag(self.picture, self.commands, node, index, 1 if local.x() > node.width / 2 else -1)
        elif row.step is None:
            menu = self._new_menu()
            fill_with_kinds(menu, lambda kind: self.add(kind, row.after[0][1]))
            menu.popup(on_screen)
        elif node.on_fold_mark(index, local):
            self.commands.fold(row.step.id, not row.folded)
        else:
            self._gesture = RowDrag(self.picture, self.commands, row.step.id)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._scene_point(event)
        if self._gesture is None:
            self._hover(point)
            super().mouseMoveEvent(event)
            return
        moved = (event.position().toPoint() - self._pressed_at).manhattanLength() if self._pressed_at else None
        if moved is None or moved >= QApplication.startDragDistance():
            self._pressed_at = None
            self._show(self._gesture.preview(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, self._gesture = self._gesture, None
        self._show(Preview())
        if gesture is None:
            super().mouseReleaseEvent(event)
            if nodes := self.selected_nodes():
                self._document.select(
                    next((n for n in nodes if n.subject == self._document.selection), nodes[0]).subject
                )
        elif self._pressed_at is None:
            gesture.finish(self._scene_point(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self._scene_point(event)
        found = self._row_at(point)
        if found and found[0].on_fold_mark(found[1], point - found[0].pos()):
            self.mousePressEvent(event)
        elif event.button() == Qt.MouseButton.LeftButton:
            self._document.select(self._subject_at(point))
            self.edit_requested.emit()

    def _hover(self, point: QPointF) -> None:
        found = self._row_at(point)
        for node in self.picture.processes.values():
            hovered = found[1] if found and found[0] is node else None
            if hovered != node.hovered:
                node.hovered = hovered
                node.update()
        on_port = found is not None and found[0].on_port(point - found[0].pos())
        self.viewport().setCursor(Qt.CursorShape.CrossCursor if on_port else Qt.CursorShape.ArrowCursor)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return bool(super().viewportEvent(event))
        lines = []
        if (found := self._row_at(self.mapToScene(event.pos()))) and (step := found[0].rows[found[1]].step):
            lines.append(found[0].rows[found[1]].text)
            if share := found[0].marks.shares.get(step.id):
                lines.append(f"{share.mean:.1%} of the time; from {share.least:.1%} to {share.most:.1%} over the ranks")
        QToolTip.showText(event.globalPos(), "".join(f"<p>{html.escape(line)}</p>" for line in lines), self)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, step_id = event.key(), self._document.selection.step
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self.edit_requested.emit()
        elif key == Qt.Key.Key_Escape:
            if self._gesture is None:
                self._document.select(PROGRAM)
            self._gesture = None
            self._show(Preview())
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            if step_id and event.modifiers() & Qt.KeyboardModifier.AltModifier:
                self.commands.shift_step(step_id, down=key == Qt.Key.Key_Down)
            else:
                self._select_neighbour(1 if key == Qt.Key.Key_Down else -1)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and step_id:
            self.commands.fold(step_id, key == Qt.Key.Key_Left)
        else:
            event.ignore()

    def _select_neighbour(self, offset: int) -> None:
        order = [PROGRAM]
        for process in self._document.drawing.processes:
            node = self.picture.processes[process.name]
            order += [node.subject, *(Selection("step", row.step.id) for row in node.rows if row.step)]
        current = order.index(self._document.selection) if self._document.selection in order else 0
        self._document.select(order[(current + offset) % len(order)])

    def _new_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = self.mapToScene(event.pos())
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self._document.select(self._subject_at(point))
        subject, menu = self._document.selection, self._new_menu()
        if subject == PROGRAM:
            menu.addAction("Add process", lambda: self._drop(PROCESS, point))
            menu.addAction("Fit to window", self.fit_all)
        if subject.kind in ("process", "step"):
            fill_with_kinds(menu.addMenu("Add step"), self.add)
        if subject.step and "else" in KINDS[(found := locate(self._document.drawing, subject.step)).step.kind].blocks:
            slot = Slot(found.process.name, len(found.step.blocks.get("else", ())), subject.step, "else")
            fill_with_kinds(menu.addMenu("Add to else"), lambda kind: self.add(kind, slot))
        if subject != PROGRAM:
            menu.addAction("Delete", self.delete_selected)
        menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(PALETTE_MIME))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        line = slot_under(self.picture, self._scene_point(event))[1]
        is_process = _dragged_item(event) == PROCESS
        self._show(Preview(gap=None if is_process else line))
        event.setAccepted(is_process or line is not None or not self.picture.processes)

    def dragLeaveEvent(self, event: QEvent) -> None:
        self._show(Preview())

    def dropEvent(self, event: QDropEvent) -> None:
        self._show(Preview())
        event.acceptProposedAction()
        self._drop(_dragged_item(event), self._scene_point(event))

    def _drop(self, item: str, point: QPointF) -> None:
        position = (round(point.x()) - 60, round(point.y()) - 16)
        slot = slot_under(self.picture, point)[0]
        if item == PROCESS:
            self.commands.add_process(position)
        elif item not in KINDS or not self.commands.add_step(item, slot, position):
            return
        self.edit_requested.emit()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        painter.setPen(QPen(QColor(colours().accent), 2, c=Qt.PenCapStyle.RoundCap))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(self._preview.wire)
        if self._preview.gap:
            painter.drawLine(self._preview.gap)
            painter.drawEllipse(self._preview.gap.p1(), 2.5, 2.5)
        if self._preview.row:
            painter.drawRoundedRect(self._preview.row, 3, 3)
        if not self.picture.processes:
            painter.resetTransform()
            painter.setPen(QColor(colours().muted))
            painter.setFont(canvas_font(15))
            painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, _EMPTY)


def _dragged_item(event: QDropEvent) -> str:
    return bytes(event.mimeData().data(PALETTE_MIME).data()).decode(errors="replace")

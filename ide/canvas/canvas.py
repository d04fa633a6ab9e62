"""The canvas: mouse, keys and drops become selections and commands."""

import html
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAction,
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

from codegen.edits.guessing import undeclared
from codegen.edits.slots import Slot, block_at, end_of_block, locate
from codegen.model.drawing import Language
from codegen.model.kinds import KINDS
from groundwork.findings import Finding
from ide.canvas import placement
from ide.canvas.entries import Declaration, NewLine, entry_for
from ide.canvas.figures import row_lines
from ide.canvas.gestures import Gesture, Preview, RowDrag, WireDrag, slot_under
from ide.canvas.inline import InlineEditor
from ide.canvas.keys import follow_key
from ide.canvas.nodes import ProcessNode, canvas_font
from ide.canvas.picture import Picture
from ide.canvas.searching import SearchBox
from ide.canvas.viewport import Viewport
from ide.commands import Commands
from ide.document import Document
from ide.panels.palette import PALETTE_MIME, PATTERN_NAMED, PROCESS, fill_with_kinds
from ide.selection import PROGRAM, Selection
from ide.theme import colours

_EMPTY = (
    "Drag a process or a pattern here from the palette, or open an example.\n\n"
    "Or just type a step, such as: print hello from {rank}"
)


class Canvas(Viewport):
    edit_requested = Signal()  # the user wants to type into what is selected
    _pointing = False  # while a mouse event is handled, the view must not move under the pointer

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.picture = Picture(self.scene())
        self.commands = Commands(document, self.picture.positions)
        self._ranks = 1
        self._findings: Sequence[Finding] = ()
        self._gesture: Gesture | None = None
        self._pressed_at: QPoint | None = None  # until the pointer has moved far enough for a drag
        self._preview = Preview()
        self.context_actions: list[QAction] = []
        self.inline = InlineEditor(self, self.picture, document)
        self.search = SearchBox(self, document)
        self.inline.draft_moved.connect(self._redraw)
        self.view_changed.connect(self.search.place)
        self.setAccessibleName("Drawing")
        document.changed.connect(self._follow_drawing)
        document.opened.connect(self.fit_all)
        document.selection_changed.connect(self._follow_selection)
        self.moved_nodes.connect(self.commands.keep_positions)

    def set_ranks(self, ranks: int) -> None:
        self._ranks = ranks
        self._redraw()

    def fit_all(self) -> None:
        self.fit(self.picture.bounds())

    def arrange(self) -> None:
        self.commands.arrange()
        self.fit_all()

    def describe_channels(self, descriptions: Mapping[str, str]) -> None:
        self.picture.describe_channels(descriptions)
        self.inline.place()
        self._keep_fitted()

    def paint_run(self, **marks: object) -> None:
        """The figures of a run need wider labels, which push the nodes apart."""
        bounds = self.picture.bounds()
        self.picture.mark(**marks)
        if self.picture.bounds() != bounds:
            self.inline.place()
            self._keep_fitted()

    def _keep_fitted(self) -> None:
        if self._fitted is not None and not self.visible_area().contains(self.picture.bounds()):
            self.fit_all()

    def add(self, item: str, slot: Slot | None = None) -> None:
        """Add a palette item without a drop: a process beside the others, a step after the selection."""
        if not self.inline.finish():
            return
        if item in PATTERN_NAMED:
            self.commands.add_pattern(PATTERN_NAMED[item], slot)
            self._show_all_of_it()
            return
        if item == PROCESS:
            spot = placement.beside([node.scene_body() for node in self.picture.nodes])
            self.commands.add_process((round(spot.x()), round(spot.y())))
        elif not self.commands.add_step(item, slot):
            return
        if not self.visible_area().contains(self.picture.bounds()) and item == PROCESS:
            self.fit_all()
        self.edit_requested.emit()

    def _show_all_of_it(self) -> None:
        if not self.visible_area().contains(self.picture.bounds()):
            self.fit_all()
        self.setFocus()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self._findings = findings

    def chosen(self) -> list[Selection]:
        """All that is selected: several steps, several nodes, or one thing."""
        steps = [Selection("step", step_id) for step_id in self._document.selected_steps]
        return steps or [node.subject for node in self.selected_nodes()] or [self._document.selection]

    def delete_selected(self) -> None:
        self.commands.delete(self.chosen())

    def select_all(self) -> None:
        """The steps of the block that the selection is in, or else all nodes."""
        document = self._document
        if step_id := document.selection.step:
            block = block_at(document.drawing, locate(document.drawing, step_id).slot)
            document.select(Selection("step", block[0].id))
            document.extend_selection(block[-1].id)
        elif nodes := self.picture.nodes:
            document.select(nodes[0].subject)
            for node in nodes:
                node.setSelected(True)

    def new_line(self) -> None:
        """Open a blank line after the selection."""
        if self.inline.finish():
            drawing, step_id = self._document.drawing, self._document.selection.step
            likely = "receive" if step_id and locate(drawing, step_id).step.kind == "select" else "code"
            self._type_at(self.commands.slot_after_selection(drawing, likely) if drawing.processes else None)

    def edit_in_place(self) -> None:
        if not self.inline.finish():
            return
        if step_id := self._document.selection.step:
            self.commands.reveal(step_id)
        if entry := entry_for(self._document.selection):
            self.inline.begin(entry)
        else:
            self.new_line()

    def set_language(self, language: Language) -> None:
        self.picture.mark(language=language)

    def _type_at(self, slot: Slot | None) -> None:
        if slot and slot.parent:
            self.commands.reveal(slot.parent, and_inside=True)
        self.inline.begin(NewLine(slot))

    def _follow_drawing(self) -> None:
        self._gesture = None
        if self.inline.entry:
            self.inline.cancel()  # its place may be gone; this comes back here
            return
        self._redraw()

    def _redraw(self) -> None:
        self.picture.show(self._document.drawing, self._ranks, self.inline.draft)
        self.picture.emphasise(self._document.selection, self._document.selected_steps)
        if self._fitted is not None:
            self._fitted = self.picture.bounds()
        self._show(Preview())

    def _follow_selection(self) -> None:
        selection = self._document.selection
        self.picture.emphasise(selection, self._document.selected_steps)
        if not self._pointing and (entry := entry_for(selection)):
            self.bring_into_view(entry.box(self.picture).adjusted(-10, -10, 10, 10))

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
        point = self._finish_line(self._scene_point(event))
        if point is None:
            return
        step_id = self._subject_at(point).step
        if event.modifiers() == Qt.KeyboardModifier.ShiftModifier and step_id and self._document.selection.step:
            self._document.extend_selection(step_id)
        elif event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            super().mousePressEvent(event)
        elif found := self._row_at(point):
            self._pressed_at = event.position().toPoint()
            self._press_row(*found, point - found[0].pos())
        else:
            subject = self._subject_at(point)
            if self.picture.node_at(point) or subject == PROGRAM:
                super().mousePressEvent(event)
            self._document.select(subject)

    def _finish_line(self, point: QPointF) -> QPointF | None:
        """Gives where the row under the point is afterwards, or None if the line was refused."""
        found = self._row_at(point) if self.inline.entry else None
        step = found and found[0].rows[found[1]].step
        before = found and found[0].pos() + found[0].row_rect(found[1]).topLeft()
        if not self.inline.finish():
            self.inline.setFocus()
            return None
        if step and before is not None and (now := self.picture.find_row(step.id)):
            return QPointF(point + now[0].pos() + now[0].row_rect(now[1]).topLeft() - before)
        return point

    def _press_row(self, node: ProcessNode, index: int, local: QPointF) -> None:
        row = node.rows[index]
        if not (row.step and row.step.id in self._document.selected_steps):
            self._document.select(Selection("step", row.step.id) if row.step else node.subject)
        if node.on_port(local):
            self._gesture = WireDrag(self.picture, self.commands, node, index, 1 if local.x() > node.width / 2 else -1)
        elif row.step is None:
            self._type_at(row.after[0][1])
        elif node.on_fold_mark(index, local):
            self.commands.fold(row.step.id, not row.folded)
        else:
            self._gesture = RowDrag(self.picture, self.commands, self._document.selected_steps)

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
            before = self._document.drawing
            gesture.finish(self._scene_point(event))
            if isinstance(gesture, WireDrag) and self._document.drawing is not before:
                self._keep_fitted()  # the new steps and their label push the next nodes away
                self.edit_requested.emit()
        elif isinstance(gesture, RowDrag) and len(gesture.step_ids) > 1:
            self._document.select(self._subject_at(self._scene_point(event)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self._scene_point(event)
        found = self._row_at(point)
        if found and found[0].on_fold_mark(found[1], point - found[0].pos()):
            self.mousePressEvent(event)
        elif event.button() == Qt.MouseButton.LeftButton and self.inline.entry is None:
            subject, node = self._subject_at(point), self.picture.node_at(point)
            self._document.select(subject)
            if isinstance(node, ProcessNode) and (declared := node.declaration_at(point - node.pos())):
                self.inline.begin(Declaration(node.name, declared))
            elif subject == PROGRAM:
                self._drop(PROCESS, point)
            else:
                self.edit_in_place()
        elif self.inline.entry:
            self.inline.setFocus()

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
            outer = self._pointing
            self._pointing = outer or isinstance(event, QMouseEvent | QContextMenuEvent)
            try:
                return bool(super().viewportEvent(event))
            finally:
                self._pointing = outer
        lines = []
        if (found := self._row_at(self.mapToScene(event.pos()))) and (step := found[0].rows[found[1]].step):
            lines.append(found[0].rows[found[1]].text)
            lines += [f"{each.message} {each.advice}" for each in self._findings if each.where.step == step.id]
            lines += row_lines(found[0].rows[found[1]], found[0].marks.run, found[0].marks.now, found[0].marks.path)
        else:
            lines += self.picture.wire_lines(self._subject_at(self.mapToScene(event.pos())))
        QToolTip.showText(event.globalPos(), "".join(f"<p>{html.escape(line)}</p>" for line in lines), self)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, held, text = event.key(), event.modifiers(), event.text()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self.edit_in_place()
        elif key == Qt.Key.Key_Escape:
            if self._gesture is None and self.inline.entry is None:
                self._document.select(PROGRAM)
            self.inline.cancel()
            self._gesture = None
            self._show(Preview())
        elif text.isalpha() and not held & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier):
            self.new_line()
            QApplication.sendEvent(self.inline, event)
        elif not (self.inline.finish() and follow_key(event, self._document, self.picture, self.commands)):
            event.ignore()

    def _new_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (point := self._finish_line(self.mapToScene(event.pos()))) is None:
            return
        if event.reason() == QContextMenuEvent.Reason.Mouse and self._subject_at(point) not in self.chosen():
            self._document.select(self._subject_at(point))
        subject, menu = self._document.selection, self._new_menu()
        if missing := undeclared(self._document.drawing, subject.place(self._document.drawing)):
            menu.addAction(f"Declare {', '.join(map(str, missing))}", self.commands.declare_missing)
        if subject == PROGRAM:
            menu.addAction("Add process", lambda: self._drop(PROCESS, point))
            menu.addAction("Fit to window", self.fit_all)
        else:
            menu.addAction("Edit in place", self.edit_in_place)
        if subject.kind in ("process", "step"):
            fill_with_kinds(menu.addMenu("Add step"), self.add)
        if subject.step and locate(self._document.drawing, subject.step).step.kind == "if":
            slot = end_of_block(self._document.drawing, subject.step, "else")
            fill_with_kinds(menu.addMenu("Add to else"), lambda kind: self.add(kind, slot))
        menu.addSeparator()
        menu.addActions([action for action in self.context_actions if action.isEnabled()])
        menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(PALETTE_MIME) and self.inline.finish())

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        line = slot_under(self.picture, self._scene_point(event))[1]
        is_process = _dragged_item(event) == PROCESS
        self._show(Preview(gap=None if is_process else line))
        event.setAccepted(
            is_process or _dragged_item(event) in PATTERN_NAMED or line is not None or not self.picture.processes
        )

    def dragLeaveEvent(self, event: QEvent) -> None:
        self._show(Preview())

    def dropEvent(self, event: QDropEvent) -> None:
        self._show(Preview())
        event.acceptProposedAction()
        self._drop(_dragged_item(event), self._scene_point(event))

    def _drop(self, item: str, point: QPointF) -> None:
        position = (round(point.x()) - 60, round(point.y()) - 16)
        slot = slot_under(self.picture, point)[0]
        if item in PATTERN_NAMED:
            self.commands.add_pattern(PATTERN_NAMED[item], slot, None if slot else position)
            self._show_all_of_it()
            return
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

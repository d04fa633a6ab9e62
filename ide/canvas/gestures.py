"""Drags on the canvas. Each shows what letting go would do, and then makes one edit."""

from dataclasses import dataclass, field
from typing import Protocol

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainterPath

from codegen.edits.slots import Slot
from codegen.edits.wires import Terminal, can_pair, link_of
from ide.canvas.nodes import ProcessNode
from ide.canvas.picture import Picture
from ide.canvas.routing import add_curve
from ide.commands import Commands


@dataclass(frozen=True)
class Preview:
    gap: QLineF | None = None  # where a step would go
    row: QRectF | None = None  # the step that would be wired
    wire: QPainterPath = field(default_factory=QPainterPath)


class Gesture(Protocol):
    def preview(self, point: QPointF) -> Preview: ...

    def finish(self, point: QPointF) -> None: ...


def slot_under(picture: Picture, point: QPointF) -> tuple[Slot, QLineF] | tuple[None, None]:
    node = picture.node_at(point)
    return node.slot_at(point - node.pos()) if isinstance(node, ProcessNode) else (None, None)


@dataclass
class RowDrag:
    picture: Picture
    commands: Commands
    step_ids: list[str]

    def preview(self, point: QPointF) -> Preview:
        return Preview(gap=slot_under(self.picture, point)[1])

    def finish(self, point: QPointF) -> None:
        if slot := slot_under(self.picture, point)[0]:
            self.commands.move_steps(self.step_ids, slot)


class WireDrag:
    """From a row that communicates, the wire is that step's. From any other, a new send goes below the row."""

    def __init__(self, picture: Picture, commands: Commands, node: ProcessNode, index: int, side: int) -> None:
        self._picture, self._commands, self._side = picture, commands, side
        row = node.rows[index]
        self._step = row.step if row.step and link_of(row.step) else None
        self._source: Terminal = self._step.id if self._step else row.after[0][1]
        self._start = node.pos() + QPointF(node.width if side > 0 else 0, node.row_rect(index).center().y())

    def preview(self, point: QPointF) -> Preview:
        preview = self._target(point)[1]
        add_curve(preview.wire, self._start, self._side, point, -1 if point.x() > self._start.x() else 1)
        return preview

    def finish(self, point: QPointF) -> None:
        if target := self._target(point)[0]:
            self._commands.connect(self._source, target)

    def _target(self, point: QPointF) -> tuple[Terminal | None, Preview]:
        node = self._picture.node_at(point)
        if not isinstance(node, ProcessNode):
            return None, Preview()
        local = point - node.pos()
        index = node.row_at(local)
        if index is not None and (step := node.rows[index].step):
            if step.id == self._source and step.kind != "exchange":
                return None, Preview()
            # A new send never joins a receive that is wired already, which would seldom be what was meant.
            free_receive = step.kind == "receive" and "channel" not in step.fields
            if can_pair(self._step, step) if self._step else free_receive:
                return step.id, Preview(row=node.row_rect(index).translated(node.pos()))
        if node.on_port(local):
            local.setX(node.width)  # arriving at the left edge is no wish to leave a block
        slot, line = node.slot_at(local)
        return slot, Preview(gap=line)

"""The canvas's keys for choosing and moving things."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from ide.canvas.picture import Picture
from ide.commands import Commands
from ide.document import Document
from ide.selection import PROGRAM, Selection

_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_NUDGE = 20


def follow_key(event: QKeyEvent, document: Document, picture: Picture, commands: Commands) -> bool:
    key, selection, held = Qt.Key(event.key()), document.selection, event.modifiers()
    order = _reading_order(document, picture)
    here = order.index(selection) if selection in order else 0
    if key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
        onward = order[here + 1 :] + order if key == Qt.Key.Key_PageDown else (order + order[:here])[::-1]
        document.select(next((each for each in onward if each.kind == "process"), PROGRAM))
        return True
    if key not in _ARROWS:
        return False
    across, down = _ARROWS[key]
    neighbour = order[(here + down) % len(order)]
    if held & Qt.KeyboardModifier.AltModifier:
        if not selection.step:
            for node in picture.nodes:
                if node.isSelected():
                    node.moveBy(across * _NUDGE, down * _NUDGE)
            commands.keep_positions()
        elif down:
            commands.shift_steps(down > 0)
        else:
            commands.nest_steps(across > 0)
    elif across:
        if selection.step:
            commands.fold(selection.step, across < 0)
    elif held & Qt.KeyboardModifier.ShiftModifier and selection.step:
        if neighbour.step:
            document.extend_selection(neighbour.step)
    else:
        document.select(neighbour)
    return True


def _reading_order(document: Document, picture: Picture) -> list[Selection]:
    order = [PROGRAM]
    for process in document.drawing.processes:
        node = picture.processes[process.name]
        order += [node.subject, *(Selection("step", row.step.id) for row in node.rows if row.step)]
    return [*order, *(wire.subject for wire in picture.wires.values()), *(hub.subject for hub in picture.hubs.values())]

"""Keeps nodes clear of each other as they grow."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from PySide6.QtCore import QPointF, QRectF

from codegen.edits.arrange import COLUMN_GAP

Key = TypeVar("Key", bound=Hashable)

_CLEARANCE = 16


def beside(placed: Sequence[QRectF]) -> QPointF:
    """Processes stand in a row, in the order of their ranks."""
    if not placed:
        return QPointF()
    last = max(placed, key=QRectF.right)
    return QPointF(last.right() + COLUMN_GAP, last.top())


def make_room(boxes: Mapping[Key, QRectF], gaps: Mapping[frozenset[Key], float]) -> dict[Key, QPointF]:
    """A node gives way to those left of it and above it. `gaps` has the room that the labels between two nodes need."""
    settled: dict[Key, QRectF] = {}
    for key in sorted(boxes, key=lambda key: boxes[key].x() + boxes[key].y()):
        box, moved = QRectF(boxes[key]), True
        while moved:  # it ends, since a node only ever moves right or down, past another
            moved = False
            for other_key, other in settled.items():
                gap = gaps.get(frozenset((key, other_key)), _CLEARANCE)
                if box.intersects(other.adjusted(0, 0, gap - 1, _CLEARANCE - 1)):
                    if box.left() - other.left() >= box.top() - other.top():
                        box.moveLeft(other.right() + gap)
                    else:
                        box.moveTop(other.bottom() + _CLEARANCE)
                    moved = True
        settled[key] = box
    return {key: box.topLeft() for key, box in settled.items()}

"""Places for the nodes that the drawing's layout does not name."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF

GAP = 190  # room for a wire with its label


def beside(placed: Sequence[QRectF]) -> QPointF:
    """Processes stand in a row, in the order of their ranks."""
    if not placed:
        return QPointF()
    last = max(placed, key=QRectF.right)
    return QPointF(last.right() + GAP, last.top())


def among(size: QSizeF, members: Sequence[QRectF], placed: Sequence[QRectF]) -> QPointF:
    """A hub goes between its processes, below them so that it is clear of their channels."""
    left, right = min(box.right() for box in members), max(box.left() for box in members)
    x = (left + right) / 2 if left < right else max(box.right() for box in members) + GAP / 2
    spot = QRectF(QPointF(x - size.width() / 2, max(box.bottom() for box in members) + 16), size)
    while any(box.adjusted(-10, -10, 10, 10).intersects(spot) for box in placed):
        spot.translate(0, 20)
    return spot.topLeft()

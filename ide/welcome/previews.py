"""Small pictures of drawings and of source text."""

from textwrap import dedent

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from codegen.model.drawing import Drawing
from ide.canvas.picture import still_picture
from ide.code.editor import code_font
from ide.theme import colours

_RANKS, _MARGIN, _ZOOMS, _LINES = 4, 12, (0.15, 0.55), 10


def preview(content: Drawing | str, size: QSize, density: float) -> QPixmap:
    picture = QPixmap(size * density)
    picture.setDevicePixelRatio(density)
    picture.fill(QColor(colours().canvas))
    with QPainter(picture) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        area = QRectF(QPointF(), QSizeF(size))
        _paint_text(painter, area, content) if isinstance(content, str) else _paint_drawing(painter, area, content)
    return picture


def _paint_drawing(painter: QPainter, area: QRectF, drawing: Drawing) -> None:
    """Its whole width. Of a tall one, the part where its wires are: that tells most."""
    with still_picture(drawing, _RANKS) as (picture, scene):
        whole = picture.bounds().adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
        seen = QRectF(QPointF(), area.size() / min(max(area.width() / whole.width(), _ZOOMS[0]), _ZOOMS[1]))
        seen.moveCenter(whole.center())
        if whole.height() > seen.height():
            wired = min((wire.sceneBoundingRect().top() for wire in picture.wires.values()), default=whole.bottom())
            seen.moveTop(min(max(wired - seen.height() / 4, whole.top()), whole.bottom() - seen.height()))
        scene.render(painter, area, seen)


def _paint_text(painter: QPainter, area: QRectF, text: str) -> None:
    font = code_font()
    font.setPixelSize(max(round(area.height() / _LINES / 1.25), 1))
    painter.setFont(font)
    painter.setPen(QColor(colours().muted))
    lines = dedent("\n".join(text.expandtabs(4).splitlines()[: _LINES + 1]))
    painter.drawText(area.adjusted(8, 6, 0, 0), Qt.AlignmentFlag.AlignTop, lines)

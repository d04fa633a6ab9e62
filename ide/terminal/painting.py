"""Drawing the rows of a screen."""

from itertools import groupby

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from pyte.screens import Char

from ide.terminal.screen import Row
from ide.theme import colours, is_dark

MARGIN = 4
_BLANK = Char(" ")
_NAMES = ("black", "red", "green", "brown", "blue", "magenta", "cyan", "white")
_NAMES_WITH_BRIGHT = (*_NAMES, *(f"bright{name}" for name in _NAMES))
_ON_DARK = (
    "14171b f0675e 5fbf6a d9ad3c 5c9cf5 c586e0 45bccb c5cad3 7d8795 ff9189 86dc8f f2d166 8cbcff e0aaf5 7adbe6 ffffff"
)
_ON_LIGHT = (
    "1d232b c62828 1b7d32 8f6400 1659c4 9333b5 0b7a88 c5cad3 5f6b7a e04040 26953f b58500 3b7be0 b052d4 1595a5 ffffff"
)
_PALETTES = {
    dark: dict(zip(_NAMES_WITH_BRIGHT, values.split(), strict=True))
    for dark, values in ((True, _ON_DARK), (False, _ON_LIGHT))
}


class Grid:
    def __init__(self, font: QFont) -> None:
        self._font, metrics = QFont(font), QFontMetricsF(font)
        self._font.setKerning(False)
        self.width, self.height = metrics.horizontalAdvance("M" * 64) / 64, round(metrics.height() + 0.5)
        self._ascent = round(metrics.ascent())

    def cells(self, y: int, first: int, count: int) -> QRectF:
        left, right = (round(MARGIN + column * self.width) for column in (first, first + count))
        return QRectF(left, MARGIN + y * self.height, right - left, self.height)

    def paint(self, painter: QPainter, y: int, row: Row, columns: range, inverted: bool = False) -> None:
        """Letters beyond ASCII are placed one by one, since they may come from a font of another width."""
        look, palette = colours(), _PALETTES[is_dark()]

        def colour(name: str, default: str) -> QColor:
            name = name.replace("bfight", "bright")  # pyte's spelling of one of them
            return QColor(default if name == "default" else f"#{palette.get(name, name)}")

        def style_of(column: int) -> tuple[object, int]:
            cell = row.get(column, _BLANK)
            return cell[1:], -1 if len(cell.data) == 1 and cell.data.isascii() else column

        texts = []
        for _, group in groupby(columns, style_of):
            run = list(group)
            style = row.get(run[0], _BLANK)
            ink, paper = colour(style.fg, look.text), colour(style.bg, look.base)
            if style.reverse != inverted:
                ink, paper = paper, ink
            if paper.name() != look.base or inverted:
                painter.fillRect(self.cells(y, run[0], len(run)), paper)
            texts.append((run[0], "".join(row.get(column, _BLANK).data for column in run), style, ink))
        for column, text, style, ink in texts:  # after all the paper: a wide letter covers two cells
            if text.strip() or style.underscore:
                self._font.setBold(style.bold)
                self._font.setItalic(style.italics)
                self._font.setUnderline(style.underscore)
                self._font.setStrikeOut(style.strikethrough)
                painter.setFont(self._font)
                painter.setPen(ink)
                painter.drawText(QPointF(MARGIN + column * self.width, MARGIN + y * self.height + self._ascent), text)

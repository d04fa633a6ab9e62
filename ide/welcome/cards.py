"""The gallery's cards, and the rows that they flow into."""

import html
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPainterPath, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from codegen.model.drawing import Drawing
from ide.theme import colours
from ide.welcome.gallery import Entry
from ide.welcome.previews import preview

_NARROWEST, _PICTURE, _SUMMARY = 14, 7, 4  # in lines of text
_PAD, _GAP, _ROUND = 9, 12, 6


class Card(QAbstractButton):
    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self.entry, self.summary = entry, entry.summary
        self.content: Drawing | str | None = None
        self._picture: QPixmap | None = None
        self._made_for: object = None
        self.setAccessibleName(entry.name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: entry.open())

    def show_content(self, summary: str, content: Drawing | str) -> None:
        self.summary, self.content = summary, content
        self.setAccessibleDescription(summary)
        self.setToolTip(f"<p>{html.escape(summary)}</p>")
        self.update()

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().lineSpacing()
        return QSize(_NARROWEST * line, (_PICTURE + 1 + _SUMMARY) * line + 2 * _PAD)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        look, line, lit = colours(), self.fontMetrics().lineSpacing(), self.underMouse() or self.hasFocus()
        top, outline = QRect(0, 0, self.width(), _PICTURE * line), QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), _ROUND, _ROUND)
        words = self.rect().adjusted(_PAD, top.height() + _PAD - 2, -_PAD, -_PAD + 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipPath(outline)
            painter.fillRect(self.rect(), QColor(look.node))
            painter.fillRect(top, QColor(look.canvas))
            if picture := self._picture_for(top.size()):
                painter.drawPixmap(top, picture)
            painter.setClipping(False)
            painter.strokePath(outline, QPen(QColor(look.accent if lit else look.border), 2 if lit else 1))
            painter.setPen(QColor(look.muted))
            painter.drawText(words.adjusted(0, line + 2, 0, 0), Qt.TextFlag.TextWordWrap, self._summary(words.width()))
            font = painter.font()
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(QColor(look.text))
            title = painter.fontMetrics().elidedText(self.entry.name, Qt.TextElideMode.ElideRight, words.width())
            painter.drawText(words, Qt.AlignmentFlag.AlignTop, title)

    def _summary(self, width: int) -> str:
        metrics, text = self.fontMetrics(), self.summary
        room = _SUMMARY * metrics.lineSpacing()
        while " " in text and metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, text).height() > room:
            text = text.rpartition(" ")[0] + "…"
        return text

    def _picture_for(self, size: QSize) -> QPixmap | None:
        wanted = size, self.devicePixelRatioF(), colours()
        if self.content is not None and wanted != self._made_for:
            self._made_for, self._picture = wanted, preview(self.content, size, self.devicePixelRatioF())
        return self._picture


class Shelf(QWidget):
    """As many cards to a row as fit."""

    def __init__(self, cards: Sequence[Card]) -> None:
        super().__init__()
        self._cards, self._columns = cards, 0
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, _GAP)
        self._grid.setSpacing(_GAP)
        self._flow()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._flow()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and self._columns:
            self._flow()

    def _flow(self) -> None:
        columns = max(1, (self.width() + _GAP) // (_NARROWEST * self.fontMetrics().lineSpacing() + _GAP))
        if columns != self._columns:
            for column in range(max(columns, self._columns)):
                self._grid.setColumnStretch(column, column < columns)
            self._columns = columns
            for number, card in enumerate(self._cards):
                self._grid.removeWidget(card)
                self._grid.addWidget(card, *divmod(number, columns))

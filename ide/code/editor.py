"""A code editor with colours, line numbers and indentation."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from codegen.model.drawing import Language
from ide.code.finding import FindBar
from ide.code.highlighting import Highlighter
from ide.theme import colours, faded

INDENT = "    "


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QFont().pointSizeF())
    return font


class CodeEditor(QPlainTextEdit):
    def __init__(self, language: Language = "c") -> None:
        super().__init__()
        self._highlighter = Highlighter(self.document())
        self._gutter = _Gutter(self)
        self.marked_lines: list[int] = []
        self._line_marks: list[QTextEdit.ExtraSelection] = []
        self.find_bar = FindBar(self)
        self.find_bar.matched.connect(self._show_marks)
        self.setFont(code_font())
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(INDENT))
        self.set_language(language)
        self.blockCountChanged.connect(self._fit_gutter)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        self._fit_gutter()

    def set_language(self, language: str) -> None:
        self._highlighter.set_language(language)

    def source(self) -> str:
        """The text as typed: toPlainText would turn no-break spaces into spaces."""
        return self.document().toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")

    def go_to_line(self, line: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(min(line, self.blockCount()) - 1)))

    def mark_lines(self, lines: Iterable[int], colour: str) -> None:
        self.marked_lines = [line for line in lines if line <= self.blockCount()]
        marks = []
        for line in self.marked_lines:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.document().findBlockByNumber(line - 1))
            mark.format.setBackground(faded(colour, 50))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self._line_marks = marks
        self._show_marks()

    def find_text(self, replacing: bool = False) -> None:
        self.find_bar.offer(replacing)
        self._fit_gutter()

    def _show_marks(self) -> None:
        found = []
        for match in self.find_bar.matches:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = match
            mark.format.setBackground(faded(colours().warning, 90))
            found.append(mark)
        self.setExtraSelections([*self._line_marks, *found])
        self._fit_gutter()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # With no typing of its own to take back, Undo and Redo are the drawing's.
            keys, text = QKeySequence.StandardKey, self.document()
            if (event.matches(keys.Undo) and not text.isUndoAvailable()) or (
                event.matches(keys.Redo) and not text.isRedoAvailable()
            ):
                return False
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._highlighter.recolour()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor, key = self.textCursor(), event.key()
        before = cursor.block().text()[: cursor.positionInBlock()]
        in_indentation = bool(before) and not before.strip(" ") and not cursor.hasSelection()
        if key == Qt.Key.Key_F3:
            self.find_bar.step(backwards=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif self.isReadOnly():
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            deeper = INDENT if before.rstrip().endswith((":", "{")) else ""
            self.insertPlainText(f"\n{before[: len(before) - len(before.lstrip())]}{deeper}")
            self.ensureCursorVisible()
        elif key == Qt.Key.Key_Backtab or (key == Qt.Key.Key_Tab and cursor.hasSelection()):
            self._shift_lines(deeper=key == Qt.Key.Key_Tab)
        elif key == Qt.Key.Key_Tab:
            self.insertPlainText(INDENT[len(before) % len(INDENT) :])
        elif key == Qt.Key.Key_Backspace and in_indentation:
            self._shift_lines(deeper=False)
        else:
            if event.text() == "}" and in_indentation:
                self._shift_lines(deeper=False)
            super().keyPressEvent(event)

    def _shift_lines(self, deeper: bool) -> None:
        cursor = self.textCursor()
        first = self.document().findBlock(cursor.selectionStart()).blockNumber()
        last = self.document().findBlock(cursor.selectionEnd() - cursor.hasSelection()).blockNumber()
        cursor.beginEditBlock()
        for block in map(self.document().findBlockByNumber, range(first, last + 1)):
            start = QTextCursor(block)
            if deeper:
                start.insertText(INDENT)
            else:
                for _ in range(min(len(INDENT), len(block.text()) - len(block.text().lstrip(" ")))):
                    start.deleteChar()
        cursor.endEditBlock()

    def _fit_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance("9" * max(len(str(self.blockCount())), 2)) + 12
        top = 0 if self.find_bar.isHidden() else self.find_bar.sizeHint().height()
        self.setViewportMargins(width, top, 0, 0)
        inside = self.contentsRect()
        self.find_bar.setGeometry(inside.left(), inside.top(), width + self.viewport().width(), top)
        self._gutter.setGeometry(inside.left(), inside.top() + top, width, inside.height() - top)


class _Gutter(QWidget):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self._editor
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(colours().canvas))
            painter.setPen(faded(colours().muted, 190))
            painter.setFont(editor.font())
            block = editor.firstVisibleBlock()
            top = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top()
            while block.isValid() and top <= event.rect().bottom():
                box = QRectF(0, top, self.width() - 6, editor.fontMetrics().height())
                painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
                top += editor.blockBoundingRect(block).height()
                block = block.next()

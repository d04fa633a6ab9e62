"""The list of names under the cursor. It is no window of its own, so the focus and the shortcuts stay put."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QLineEdit, QListWidget, QPlainTextEdit

from codegen.edits.completion import Offer, typed_word
from codegen.model.drawing import Language
from ide.code.editor import CodeEditor

Suggest = Callable[[str], Sequence[Offer]]  # from the text before the cursor

_MOST_ROWS, _WIDEST = 7, 560


def words(*choices: str) -> Suggest:
    return lambda before: [Offer(word, "keyword") for word in choices if word.startswith(before.strip())]


class Completions(QListWidget):
    """Nothing is chosen until Down is pressed, so that Enter and Tab keep their meaning for one who types on."""

    def __init__(self, line: QLineEdit | QPlainTextEdit, suggest: Suggest) -> None:
        super().__init__(line.window())
        self._line, self._suggest = line, suggest
        self._names: list[str] = []
        self.setAccessibleName("Completions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()
        self.itemClicked.connect(lambda item: self._take(self.row(item)))
        line.destroyed.connect(self.deleteLater)

    @property
    def offered(self) -> list[str]:
        return self._names if self.isVisible() else []

    def offer(self, unasked: bool = True) -> None:
        before = self._before()
        word = typed_word(before)
        offers = self._suggest(before) if word or before.endswith(".") or not unasked else ()
        if unasked and any(offer.text == word for offer in offers):
            offers = ()  # the name is complete
        self._names = [offer.text for offer in offers]
        self.clear()
        self.addItems(
            [f"{offer.text}   \N{EN DASH} {offer.detail}" if offer.detail else offer.text for offer in offers]
        )
        if self.count():
            self._place(word)
            self.raise_()
        self.setVisible(self.count() > 0)

    def handles(self, event: QKeyEvent, tab_takes_first: bool) -> bool:
        key = event.key()
        if key == Qt.Key.Key_Space and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.offer(unasked=False)
        elif not self.isVisible():
            return False
        elif key == Qt.Key.Key_Down:
            self.setCurrentRow((self.currentRow() + 1) % self.count())
        elif key == Qt.Key.Key_Up:
            self.setCurrentRow((max(self.currentRow(), 0) - 1) % self.count())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab) and self.currentItem():
            self._take(self.currentRow())
        elif key == Qt.Key.Key_Tab and tab_takes_first:
            self._take(0)
        else:
            self.hide()
            return key == Qt.Key.Key_Escape
        return True

    def _before(self) -> str:
        if isinstance(self._line, QPlainTextEdit):
            cursor = self._line.textCursor()
            cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
            return cursor.selection().toPlainText()
        return self._line.text()[: self._line.cursorPosition()]

    def _take(self, row: int) -> None:
        line, name, typed = self._line, self._names[row], len(typed_word(self._before()))
        if isinstance(line, QPlainTextEdit):
            cursor = line.textCursor()
            cursor.movePosition(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor, typed)
            cursor.insertText(name)
        else:
            line.cursorBackward(True, typed)
            line.insert(name)
        self.hide()

    def _place(self, word: str) -> None:
        line, window = self._line, self._line.window()
        height = self.sizeHintForRow(0) * min(self.count(), _MOST_ROWS) + 2 * self.frameWidth()
        self.resize(min(max(self.sizeHintForColumn(0) + 30, 110), _WIDEST), height)
        cursor = line.cursorRect()
        surface, row = (line.viewport(), cursor) if isinstance(line, QPlainTextEdit) else (line, line.rect())
        corner = surface.mapTo(window, QPoint(cursor.left() - line.fontMetrics().horizontalAdvance(word), row.top()))
        below = corner.y() + row.height()
        top = below if below + height <= window.height() else corner.y() - height
        self.move(min(corner.x(), window.width() - self.width()), top)


class CompletingEditor(CodeEditor):
    def __init__(self, language: Language, suggest: Suggest) -> None:
        self.completions: Completions | None = None  # made at the first key, when the editor is in its window
        super().__init__(language)
        self._suggest = suggest
        self.cursorPositionChanged.connect(self._withdraw)
        self.verticalScrollBar().valueChanged.connect(self._withdraw)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide):
            self._withdraw()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.completions is None:
            self.completions = Completions(self, self._suggest)
        if self.completions.handles(event, tab_takes_first=True):
            return
        super().keyPressEvent(event)
        cursor = self.textCursor()
        word = typed_word(cursor.block().text()[: cursor.positionInBlock()])
        # Code is full of one-letter names of its own, and a list at each would take the arrow keys away.
        if event.text() == "." or (len(word) > 1 and event.text() == word[-1]):
            self.completions.offer()

    def _withdraw(self) -> None:
        if self.completions is not None:
            self.completions.hide()

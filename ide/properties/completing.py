"""The list of names under a line of text. It is no window of its own, so the focus and the shortcuts stay put."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget

from codegen.edits.completion import Offer, typed_word

Suggest = Callable[[str], Sequence[Offer]]  # from the text before the cursor

_MOST_ROWS, _WIDEST = 7, 560


def words(*choices: str) -> Suggest:
    return lambda before: [Offer(word, "keyword") for word in choices if word.startswith(before.strip())]


class Completions(QListWidget):
    """Nothing is chosen until Down is pressed, so that Enter and Tab keep their meaning for one who types on."""

    def __init__(self, line: QLineEdit, suggest: Suggest) -> None:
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
        return self._line.text()[: self._line.cursorPosition()]

    def _take(self, row: int) -> None:
        name = self._names[row]
        self._line.cursorBackward(True, len(typed_word(self._before())))
        self._line.insert(name)
        self.hide()

    def _place(self, word: str) -> None:
        line, window = self._line, self._line.window()
        height = self.sizeHintForRow(0) * min(self.count(), _MOST_ROWS) + 2 * self.frameWidth()
        self.resize(min(max(self.sizeHintForColumn(0) + 30, 110), _WIDEST), height)
        corner = line.mapTo(window, QPoint(line.cursorRect().left() - line.fontMetrics().horizontalAdvance(word), 0))
        below = corner.y() + line.height()
        top = below if below + height <= window.height() else corner.y() - height
        self.move(min(corner.x(), window.width() - self.width()), top)

"""The bar that finds text in a code editor."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QPlainTextEdit, QToolButton

from ide.theme import icon

_MOST_MATCHES = 2000


class FindBar(QFrame):
    matched = Signal()

    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor, autoFillBackground=True, frameShape=QFrame.Shape.StyledPanel)
        self._editor = editor
        self.matches: list[QTextCursor] = []
        self.line = QLineEdit(placeholderText="Find")
        self.line.setAccessibleName("Find in the code")
        self.tally = QLabel()
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 2, 2, 2)
        row.setSpacing(2)
        row.addWidget(self.line, 1)
        row.addWidget(self.tally)
        for picture, tip, act in (
            ("chevron-up", "Previous (Shift+Enter)", lambda: self.step(backwards=True)),
            ("chevron-down", "Next (Enter)", lambda: self.step(backwards=False)),
            ("close", "Close (Escape)", self.dismiss),
        ):
            button = QToolButton(icon=icon(picture), autoRaise=True, toolTip=tip)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(act)
            row.addWidget(button)
        self.hide()
        self.line.textEdited.connect(self._search_from_here)
        editor.textChanged.connect(self._collect)

    def offer(self) -> None:
        chosen = self._editor.textCursor().selectedText()
        if chosen and "\N{PARAGRAPH SEPARATOR}" not in chosen:
            self.line.setText(chosen)
        self.show()
        self._collect()
        self.line.setFocus()
        self.line.selectAll()

    def dismiss(self) -> None:
        self._editor.setFocus()
        self.hide()
        self.matches = []
        self.matched.emit()

    def step(self, backwards: bool) -> None:
        here = self._editor.textCursor()
        if backwards:
            self._go_to(sum(match.selectionStart() < here.selectionStart() for match in self.matches) - 1)
        else:
            self._go_to(sum(match.selectionStart() < here.selectionEnd() for match in self.matches))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Takes every key that the line leaves, since the editor would type it."""
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F3):
            self.step(backwards=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def _search_from_here(self) -> None:
        self._collect()
        start = self._editor.textCursor().selectionStart()
        self._go_to(sum(match.selectionStart() < start for match in self.matches))

    def _go_to(self, index: int) -> None:
        if self.matches:
            index %= len(self.matches)
            self._editor.setTextCursor(self.matches[index])
            self.tally.setText(f"{index + 1} of {len(self.matches)}")

    def _collect(self) -> None:
        if self.isHidden():
            return
        document, wanted = self._editor.document(), self.line.text()
        self.matches, match = [], QTextCursor(document)
        while len(self.matches) < _MOST_MATCHES:
            match = document.find(wanted, match, QTextDocument.FindFlag(0))
            if match.isNull():
                break
            self.matches.append(match)
        self.tally.setText(f"{len(self.matches) or 'none'} found" if wanted else "")
        self.matched.emit()

"""The bar that finds and replaces text in a code editor."""

from collections.abc import Sequence

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QPlainTextEdit, QToolButton, QVBoxLayout, QWidget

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
        self.substitute = QLineEdit(placeholderText="Replace with")
        self.substitute.setAccessibleName("Replace in the code with")
        self._replacing = QWidget(visible=False)
        rows, row, second = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout(self._replacing)
        rows.setContentsMargins(4, 2, 2, 2)
        second.setContentsMargins(0, 0, 0, 0)
        rows.setSpacing(2)
        second.setSpacing(2)
        rows.addLayout(row)
        rows.addWidget(self._replacing)
        second.addWidget(self.substitute, 1)
        for text, tip, replace in (("One", "Enter", self._replace_one), ("All", "Shift+Enter", self._replace_all)):
            button = QToolButton(text=text, toolTip=f"Replace {text.lower()} ({tip})")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(replace)
            second.addWidget(button)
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

    def offer(self, replacing: bool = False) -> None:
        self._replacing.setVisible(replacing and not self._editor.isReadOnly())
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
        shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.substitute.hasFocus():
            (self._replace_all if shifted else self._replace_one)()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F3):
            self.step(backwards=shifted)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab goes between the two lines, and not to the editor, which would indent."""
        (self.substitute if self.line.hasFocus() and self._replacing.isVisible() else self.line).setFocus()
        return True

    def _replace_one(self) -> None:
        here = self._editor.textCursor()
        span = (here.selectionStart(), here.selectionEnd())
        self._replace([match for match in self.matches if (match.selectionStart(), match.selectionEnd()) == span])
        self.step(backwards=False)

    def _replace_all(self) -> None:
        count = len(self.matches)
        self._replace(self.matches)
        self.tally.setText(f"{count or 'none'} replaced")

    def _replace(self, matches: Sequence[QTextCursor]) -> None:
        whole = self._editor.textCursor()
        whole.beginEditBlock()
        for match in matches:
            match.insertText(self.substitute.text())
        whole.endEditBlock()

    def _pattern(self) -> QRegularExpression:
        """A replacement takes whole names, case and all: replacing i must leave int and I alone."""
        wanted = self.line.text()
        start, end = (
            r"\b" if self._exact and (edge.isalnum() or edge == "_") else "" for edge in (wanted[:1], wanted[-1:])
        )
        return QRegularExpression(
            start + QRegularExpression.escape(wanted) + end, QRegularExpression.PatternOption.UseUnicodePropertiesOption
        )

    @property
    def _exact(self) -> bool:
        return not self._replacing.isHidden()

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
        pattern = self._pattern()
        flags = QTextDocument.FindFlag.FindCaseSensitively if self._exact else QTextDocument.FindFlag(0)
        while wanted and len(self.matches) < _MOST_MATCHES:
            match = document.find(pattern, match, flags)
            if match.isNull():
                break
            self.matches.append(match)
        self.tally.setText(f"{len(self.matches) or 'none'} found" if wanted else "")
        self.matched.emit()

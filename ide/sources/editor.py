"""The editor of one source file."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame

from ide.code.editor import CodeEditor
from ide.workflows.own_code.selecting import HEADER_SUFFIXES, MAKEFILES
from ide.workflows.own_code.source_files import SourceText
from remote.building.languages import language_of

_LONGEST_COLOURED = 100_000  # characters; colouring more would stall the window


def _lexer_for(path: Path) -> str:
    if path.suffix.lower() in (".f", ".for"):
        return "fortranfixed"
    if path.name in MAKEFILES:
        return "basemake"
    if path.name == "CMakeLists.txt":
        return "cmake"
    return language_of(path.name) or ("cpp" if path.suffix in HEADER_SUFFIXES else "text")


class SourceEditor(CodeEditor):
    def __init__(self, path: Path, stored: SourceText) -> None:
        super().__init__()
        self.path = path
        self.stored = stored  # what is on disk, as far as the user knows
        self.set_language(_lexer_for(path) if len(stored.text) <= _LONGEST_COLOURED else "text")
        self.setAccessibleName(path.name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setLineWrapMode(CodeEditor.LineWrapMode.NoWrap)
        self.setAcceptDrops(False)  # a dropped file is the window's to open
        self.setPlainText(stored.text)
        self.document().setModified(False)

    @property
    def modified(self) -> bool:
        return self.document().isModified()

    def content(self) -> bytes:
        return self.stored.encoded(self.source())

    def replace_text(self, text: str) -> None:
        """As one step that Undo takes back."""
        line, top = self.textCursor().blockNumber() + 1, self.verticalScrollBar().value()
        cursor = QTextCursor(self.document())
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)
        self.go_to_line(line)
        self.verticalScrollBar().setValue(top)

    def mark_stored(self, stored: SourceText) -> None:
        self.stored = stored
        self.document().setModified(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Tab and self.path.name in MAKEFILES and not self.textCursor().hasSelection():
            self.insertPlainText("\t")  # make takes no spaces before a command
        else:
            super().keyPressEvent(event)

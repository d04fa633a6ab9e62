"""The generated code, whose lines and the drawing's steps select each other."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from codegen.model.drawing import Language
from codegen.targets.generate import Generated
from ide.code.editor import CodeEditor
from ide.document import Document
from ide.selection import Selection
from ide.theme import colours


class GeneratedCode(CodeEditor):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._code: Generated | None = None
        self.setAccessibleName("Generated code")
        self.setReadOnly(True)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setLineWrapMode(CodeEditor.LineWrapMode.NoWrap)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setPlaceholderText("The MPI program appears here when the drawing has no errors.")
        self.cursorPositionChanged.connect(self._select_step_of_line)
        document.selection_changed.connect(self._mark_selection)

    def show_code(self, code: Generated | None, language: Language) -> None:
        self._code = None  # replacing the text moves the cursor, which must select nothing
        if (text := code.text if code else "") != self.toPlainText():
            position = self.verticalScrollBar().value()
            self.clear()
            self.set_language(language)
            self.setPlainText(text)
            self.verticalScrollBar().setValue(position)
        self._code = code
        self._mark_selection()

    def _select_step_of_line(self) -> None:
        place = self._code.origins.get(self.textCursor().blockNumber() + 1) if self._code else None
        if place and place.step:
            self._document.select(Selection("step", place.step))

    def _mark_selection(self) -> None:
        step_id, origins = self._document.selection.step, self._code.origins if self._code else {}
        lines = sorted(line for line, place in origins.items() if step_id and place.step == step_id)
        self.mark_lines(lines, colours().accent)
        bar = self.verticalScrollBar()
        if lines and not self.hasFocus() and not bar.value() < lines[0] < bar.value() + bar.pageStep() - 1:
            bar.setValue(lines[0] - 3)

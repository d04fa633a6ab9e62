"""Input fields. Each reads its value from the drawing and writes edits back, and holds no state of its own."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QTabWidget, QToolButton, QWidget

from codegen.edits.completion import Offer
from codegen.model.drawing import LANGUAGE_NAMES, LANGUAGES, Drawing, Language, code_key
from ide.document import Document
from ide.properties.completing import CompletingEditor, Completions, Suggest
from ide.selection import Selection
from ide.theme import icon

Value = TypeVar("Value")
Rows = list[tuple[str, ...]]


@dataclass(frozen=True)
class Binding(Generic[Value]):
    document: Document
    title: str
    read: Callable[[Drawing], Value]
    write: Callable[[Drawing, Value], Drawing]

    def get(self) -> Value:
        return self.read(self.document.drawing)

    def set(self, value: Value, typing: bool = False, select: Selection | None = None) -> bool:
        return value == self.get() or self.document.edit(
            f"Change {self.title}", lambda drawing: self.write(drawing, value), select, id(self) if typing else None
        )


class Line(QLineEdit):
    committed = Signal()  # as editingFinished, but not for a visit to another window in the middle of a word
    tab_completes = False

    def __init__(self, hint: str = "", tip: str = "", suggest: Suggest | None = None) -> None:
        super().__init__()
        self._suggest = suggest
        self.completions: Completions | None = None  # made at the first key, when the line is in its window
        self.returnPressed.connect(self.committed)
        self.textEdited.connect(lambda: self.completions and self.completions.offer())
        self.setPlaceholderText(hint)
        self.setToolTip(tip and f"<p>{html.escape(tip)}</p>")

    def event(self, event: QEvent) -> bool:
        # With no typing of its own to take back, Undo and Redo are the drawing's.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and not self.isModified():
            keys = QKeySequence.StandardKey
            if event.matches(keys.Undo) or event.matches(keys.Redo):
                return False
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._takes(event):
            event.accept()
            return True
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide) and self.completions:
            self.completions.hide()
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason):
            self.committed.emit()

    def _takes(self, event: QKeyEvent) -> bool:
        """Sees a key before Tab moves the focus."""
        if self._suggest and not self.completions:
            self.completions = Completions(self, self._suggest)
        return self.completions is not None and self.completions.handles(event, self.tab_completes)

    def show_text(self, text: str) -> None:
        """Leave alone what only differs by the spaces around it: the user is in the middle of typing."""
        if text.strip() != self.text().strip():
            with QSignalBlocker(self):
                self.setText(text)
            self.setCursorPosition(0)

    def set_faulty(self, faulty: bool) -> None:
        if bool(self.property("faulty")) != faulty:
            self.setProperty("faulty", faulty)
            self.style().polish(self)


class TextField(Line):
    """Writes as the user types, so that problems show at once."""

    def __init__(self, binding: Binding[str], hint: str = "", tip: str = "", suggest: Suggest | None = None) -> None:
        super().__init__(hint, tip, suggest)
        self._binding = binding
        self.refresh()
        self.textChanged.connect(self._write)

    def refresh(self) -> None:
        self.show_text(self._binding.get())

    def _write(self, text: str) -> None:
        if text.strip() != self._binding.get().strip():
            self._binding.set(text.strip(), typing=True)
        self.setModified(False)


class NameField(Line):
    """Renames what is selected, once the name is complete."""

    def __init__(self, binding: Binding[str]) -> None:
        super().__init__()
        self._binding, self._subject = binding, binding.document.selection
        self.committed.connect(self._write)

    def refresh(self) -> None:
        self.show_text(self._binding.get())

    def _write(self) -> None:
        name, document = self.text().strip(), self._binding.document
        if self._subject.exists_in(document.drawing):
            renamed = Selection(self._subject.kind, name) if document.selection == self._subject else None
            if not self._binding.set(name, select=renamed):
                self.refresh()


class ChoiceField(QComboBox):
    def __init__(self, binding: Binding[str], choices: Mapping[str, str]) -> None:
        super().__init__()
        self._binding = binding
        for value, text in choices.items():
            self.addItem(text, value)
        self.activated.connect(lambda index: binding.set(self.itemData(index)))

    def refresh(self) -> None:
        self.setCurrentIndex(self.findData(self._binding.get()))


@dataclass(frozen=True)
class Column:
    hint: str
    suggest: Suggest | None = None
    stretch: int = 1


class TableField(QWidget):
    """Rows of text, with a blank one to add to. Clearing a row's first cell removes the row."""

    def __init__(self, binding: Binding[Rows], columns: Sequence[Column]) -> None:
        super().__init__()
        self._binding, self._columns, self._subject = binding, columns, binding.document.selection
        self._shown: Rows | None = None
        self.cells: list[list[Line]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)
        for index, column in enumerate(columns):
            self._grid.setColumnStretch(index, column.stretch)

    def refresh(self) -> None:
        rows = self._binding.get()
        if rows == self._shown:
            return
        self._shown = rows
        while len(self.cells) <= len(rows):
            self._add_row()
        for index, cells in enumerate(self.cells):
            for cell, text in zip(cells, rows[index] if index < len(rows) else [""] * len(cells), strict=True):
                cell.show_text(text)
        for index, cells in enumerate(self.cells):
            for cell in cells:
                cell.setVisible(index <= len(rows))

    def _add_row(self) -> None:
        cells = [Line(column.hint, suggest=column.suggest) for column in self._columns]
        previous: QWidget = self.cells[-1][-1] if self.cells else self
        for index, cell in enumerate(cells):
            cell.setAccessibleName(f"{self._binding.title} {len(self.cells) + 1}, {self._columns[index].hint}")
            cell.committed.connect(self._write)
            cell.textEdited.connect(self._offer_blank_row)
            self._grid.addWidget(cell, len(self.cells), index)
            if self.cells:
                QWidget.setTabOrder(previous, cell)
            previous = cell
        if not self.cells:
            self.setFocusProxy(cells[0])
        self.cells.append(cells)

    def _offer_blank_row(self) -> None:
        """Before the row is complete, so that Tab has somewhere to go."""
        used = max((index + 1 for index, cells in enumerate(self.cells) if cells[0].text()), default=0)
        if used == len(self.cells):
            self._add_row()
        for cell in self.cells[used]:
            cell.show()

    def _write(self) -> None:
        if not self._subject.exists_in(self._binding.document.drawing):
            return
        rows = [tuple(cell.text().strip() for cell in cells) for cells in self.cells if cells[0].text().strip()]
        if not self._binding.set(rows):
            self._shown = None
            self.refresh()


class CodeField(QTabWidget):
    """One editor for each language."""

    width_toggled = Signal()

    def __init__(
        self, binding: Binding[Mapping[str, str]], language: Language, suggest: Callable[[str, str], Sequence[Offer]]
    ) -> None:
        """`suggest` takes the language and the code before the cursor."""
        super().__init__()
        self._binding = binding
        self._subject, self._refreshing = binding.document.selection, False
        self.editors = {each: CompletingEditor(each, partial(suggest, each)) for each in LANGUAGES}
        self.editors["cpp"].setPlaceholderText("Left empty, the C code serves.")
        self.setMinimumHeight(170)
        widen = QToolButton(icon=icon("arrow-expand-horizontal"), autoRaise=True, toolTip="Widen or narrow this pane")
        widen.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widen.clicked.connect(self.width_toggled)
        self.setCornerWidget(widen)
        self.refresh()
        for each, editor in self.editors.items():
            editor.setAccessibleName(f"{LANGUAGE_NAMES[each]} code")
            editor.document().clearUndoRedoStacks()
            editor.textChanged.connect(self._write)
            self.addTab(editor, LANGUAGE_NAMES[each])
        self.show_language(language)

    def show_language(self, language: Language) -> None:
        key = code_key(self._binding.get(), language) or language
        self.setCurrentIndex(LANGUAGES.index(key))
        self.setFocusProxy(self.currentWidget())

    def refresh(self) -> None:
        for language, editor in self.editors.items():
            text = self._binding.get().get(language, "")
            if text.rstrip() != editor.source().rstrip():
                self._refreshing = True
                editor.setPlainText(text.removesuffix("\n"))
                self._refreshing = False

    def _write(self) -> None:
        if self._refreshing or self._binding.document.selection != self._subject:
            return
        texts = dict(self._binding.get())
        for language, editor in self.editors.items():
            if (typed := editor.source().rstrip()) != texts.get(language, "").rstrip():
                texts[language] = typed  # without blank space at its end, as it is read from a file
        self._binding.set({language: text for language, text in texts.items() if text.strip()}, typing=True)


Field = TextField | NameField | ChoiceField | TableField | CodeField

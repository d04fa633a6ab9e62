"""The list of source files and their editors, which take the place of the canvas."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QSplitter, QStackedWidget

from groundwork.errors import UserError
from ide.properties.form import plain_label
from ide.sources.editor import SourceEditor
from ide.theme import colours
from ide.workflows.drafts import SourcesDraft
from ide.workflows.own_code.source_files import Sources, SourceText, read_source, source_text

_NO_SOURCES = "This run holds no sources. It has them for a program built with -g in the folder where it was traced."


class SourcesPane(QSplitter):
    opened = Signal()  # other sources, or none
    line_picked = Signal(Path, int)  # by the user
    changed = Signal()  # a text, or whether it is saved

    def __init__(self) -> None:
        super().__init__()
        self.sources: Sources | None = None
        self.editors: dict[Path, SourceEditor] = {}
        self._listed: list[Path] = []
        self.files = QListWidget()
        self.files.setAccessibleName("Source files")
        self.files.setFrameShape(QFrame.Shape.NoFrame)
        self.files.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.files.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.files.setUniformItemSizes(True)
        self.files.currentRowChanged.connect(self._show_row)
        self.hint = plain_label("", "hint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.hint)
        self.addWidget(self.files)
        self.addWidget(self._stack)
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self.setStretchFactor(1, 1)
        self.setSizes([220, 1100])

    @property
    def editor(self) -> SourceEditor | None:
        shown = self._stack.currentWidget()
        return shown if isinstance(shown, SourceEditor) else None

    @property
    def unsaved(self) -> list[SourceEditor]:
        return [editor for editor in self.editors.values() if editor.modified]

    def edited(self) -> dict[Path, bytes]:
        return {editor.path: editor.content() for editor in self.unsaved}

    def open(self, sources: Sources | None) -> None:
        if sources is None and self.sources is None:
            return
        for editor in self.editors.values():
            self._stack.removeWidget(editor)
            editor.deleteLater()
        self.sources, self.editors, self._listed = sources, {}, []
        self.files.clear()
        self.hint.setText(_NO_SOURCES)
        if sources and sources.files:
            self._listed = list(sources.files)
            self.files.addItems([self._title(path) for path in self._listed])
            mains = [path for path in sources.files if path.stem == "main"]
            self.show_file(next(path for path in (*sources.paths, *mains, *sources.files) if path in sources.files))
        self.opened.emit()
        self.changed.emit()

    def draft(self) -> SourcesDraft | None:
        if not (self.sources and (unsaved := self.unsaved)):
            return None
        stored = {editor.path: editor.stored.content.decode("latin-1") for editor in unsaved}
        # Names that are not UTF-8 have no place in JSON.
        listed = tuple(path for path in self.sources.files if str(path).isprintable())
        return SourcesDraft(replace(self.sources, files=listed), {each.path: each.source() for each in unsaved}, stored)

    def recover(self, draft: SourcesDraft) -> None:
        """Also the text of a file that has gone since."""
        self.open(draft.sources)
        for path, text in draft.texts.items():
            stored = source_text(draft.stored.get(path, "").encode("latin-1", "replace"))
            editor = self.editors.get(path) or self._add_editor(path, stored)
            editor.stored = stored
            self.show_file(path)
            self._stack.setCurrentWidget(editor)
            editor.replace_text(text)

    def show_file(self, path: Path) -> SourceEditor | None:
        if path not in self._listed:
            self._listed.append(path)
            self.files.addItem(self._title(path))
        self.files.setCurrentRow(self._listed.index(path))
        return self.editor

    def show_line(self, path: Path, line: int, colour: str | None = None) -> None:
        self.clear_marks()
        if editor := self.show_file(path):
            editor.go_to_line(max(line, 1))
            editor.centerCursor()
            editor.mark_lines([max(line, 1)], colour or colours().accent)

    def clear_marks(self) -> None:
        for editor in self.editors.values():
            editor.mark_lines([], colours().accent)

    def focus_editor(self) -> None:
        (self.editor or self.files).setFocus()

    def _title(self, path: Path) -> str:
        inside = self.sources and path.is_relative_to(self.sources.root)
        name = path.relative_to(self.sources.root) if self.sources and inside else path
        return f"{name}{' *' * (path in self.editors and self.editors[path].modified)}"

    def _show_row(self, row: int) -> None:
        if not 0 <= row < len(self._listed):
            return
        path = self._listed[row]
        if path not in self.editors:
            try:
                self._add_editor(path, read_source(path))
            except UserError as error:
                self.hint.setText(f"{path.name} cannot be shown. {error.findings[0].message}")
                self._stack.setCurrentWidget(self.hint)
                return
        self._stack.setCurrentWidget(self.editors[path])

    def _add_editor(self, path: Path, stored: SourceText) -> SourceEditor:
        editor = self.editors[path] = SourceEditor(path, stored)
        self._stack.addWidget(editor)
        editor.textChanged.connect(self.changed)
        editor.cursorPositionChanged.connect(self._pick_line)
        editor.modificationChanged.connect(self._show_modified)
        return editor

    def _pick_line(self) -> None:
        if (editor := self.editor) and editor.hasFocus() and not editor.modified:  # an edit moves the lines
            self.line_picked.emit(editor.path, editor.textCursor().blockNumber() + 1)

    def _show_modified(self) -> None:
        for path in self.editors:
            self.files.item(self._listed.index(path)).setText(self._title(path))
        self.changed.emit()

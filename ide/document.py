"""The open drawing, its selection and its undo history. Panes change it through `edit`, and follow its signals."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from codegen.edits.errors import EditRefused
from codegen.edits.slots import steps_between
from codegen.model.drawing import Drawing
from codegen.storage.files import DrawingFile
from ide.selection import PROGRAM, Selection


@dataclass(frozen=True)
class _State:
    drawing: Drawing
    selection: Selection
    anchor: str | None = None


class Document(QObject):
    opened = Signal()  # after `changed`, when it is another drawing altogether
    changed = Signal()
    selection_changed = Signal()
    saved = Signal()
    refused = Signal(str)
    typing_ends = Signal()  # before a save or a run: what is still being typed is to be written now

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.drawing = Drawing()
        self.selection = PROGRAM
        self._anchor: str | None = None  # the step at which a selection of several began
        self.source: DrawingFile | None = None  # whose comments a save keeps, and whose folder has the attached files
        self.path: Path | None = None  # where Save writes; a copy of an example has a source but no path
        self.history = QUndoStack(self)
        self.openings = 0  # tells one drawing from the next

    @property
    def folder(self) -> Path | None:
        return self.source.path.parent if self.source and self.source.path else None

    @property
    def modified(self) -> bool:
        return not self.history.isClean()

    @property
    def selected_steps(self) -> list[str]:
        """Neighbours within one block, in their order."""
        step_id = self.selection.step
        if step_id and self._anchor:
            return steps_between(self.drawing, self._anchor, step_id)
        return [step_id] if step_id else []

    def open(self, source: DrawingFile | None, path: Path | None = None) -> None:
        self.source, self.path = source, path
        self.openings += 1
        self.history.clear()
        self._restore(_State(source.drawing if source else Drawing(), PROGRAM))
        self.opened.emit()

    def mark_saved(self, source: DrawingFile) -> None:
        self.source, self.path = source, source.path
        self.history.setClean()
        self.saved.emit()

    def edit(
        self,
        title: str,
        change: Callable[[Drawing], Drawing],
        select: Selection | None = None,
        typing_in: Hashable | None = None,
        anchor: str | None = None,
    ) -> bool:
        """Make one undo step, unless the rules refuse it. Edits in a row with one `typing_in` are undone together."""
        try:
            drawing = change(self.drawing)
        except EditRefused as refusal:
            self.refused.emit(str(refusal))
            return False
        # Order counts, and equal mappings may differ in it.
        if drawing != self.drawing or repr(drawing) != repr(self.drawing):
            before = _State(self.drawing, self.selection, self._anchor)
            after = _State(drawing, select, anchor) if select else _State(drawing, self.selection, self._anchor)
            self.history.push(_Edit(title, self._restore, before, after, typing_in))
        return True

    def select(self, selection: Selection) -> None:
        if (selection != self.selection or self._anchor) and selection.exists_in(self.drawing):
            self.selection, self._anchor = selection, None
            self.selection_changed.emit()

    def extend_selection(self, step_id: str) -> None:
        self.selection, self._anchor = Selection("step", step_id), self._anchor or self.selection.step
        self.selection_changed.emit()

    def _restore(self, state: _State) -> None:
        previous = self.selection
        self.drawing = state.drawing
        self.selection = state.selection if state.selection.exists_in(state.drawing) else PROGRAM
        self._anchor = state.anchor if Selection("step", state.anchor or "").exists_in(state.drawing) else None
        self.changed.emit()
        if self.selection != previous:
            self.selection_changed.emit()


class _Edit(QUndoCommand):
    def __init__(
        self, title: str, restore: Callable[[_State], None], before: _State, after: _State, typing_in: Hashable | None
    ) -> None:
        super().__init__(title)
        self._restore, self._before, self._after, self._typing_in = restore, before, after, typing_in

    def id(self) -> int:
        return -1 if self._typing_in is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other._typing_in != self._typing_in:
            return False
        self._after = other._after
        return True

    def undo(self) -> None:
        self._restore(self._before)

    def redo(self) -> None:
        self._restore(self._after)

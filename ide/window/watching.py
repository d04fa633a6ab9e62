"""Notices when another program changes the open file.

It looks at the file by name, twice a second. Notifications would miss network drives, and lose a file that an editor
saves by renaming another over it.
"""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from codegen.storage.files import MAX_BYTES, load_drawing
from groundwork.errors import UserError
from groundwork.files import read_text
from ide import dialogs
from ide.background import Worker
from ide.document import Document
from ide.workflows.checking.verdicts import attached_stamps

_LOOK_MS = 500


class Watcher(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self._known: str | None = None  # the text on disk that the user knows of; None if there is none
        self._seen: str | None = None  # at the last look
        self._worker = Worker(self)
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)
        document.opened.connect(self._follow)
        document.saved.connect(self._follow)

    def has_unseen_change(self, path: Path) -> bool:
        """Whether saving there would write over what the user was never told of."""
        return path == self._document.path and _text_of(path) not in (self._known, None)

    def close(self) -> None:
        self._timer.stop()
        self._worker.close()

    def _follow(self) -> None:
        source = self._document.source
        self._known = self._seen = source.text if source else None
        self._timer.start() if self._document.path else self._timer.stop()

    def _look(self) -> None:
        path, source = self._document.path, self._document.source

        def done(text: str | None) -> None:
            if self._document.source is source:  # or it was saved meanwhile
                self._compare(text)

        if path and not self._worker.busy:
            self._worker.start(lambda: _text_of(path), done, lambda _: None)

    def _compare(self, text: str | None) -> None:
        steady, self._seen = text == self._seen, text  # an editor may be halfway through saving
        occupied = QApplication.activeModalWidget() or QApplication.mouseButtons() != Qt.MouseButton.NoButton
        document = self._document
        if text == self._known or not steady or occupied or not document.path:
            return
        self._known = text
        if text is None:
            document.history.resetClean()
            document.refused.emit(f"{document.path.name} is gone from the disk, or unreadable. Save writes it again.")
            return
        detail = "You have unsaved changes. After reloading, Undo brings them back." if document.modified else ""
        question = f"{document.path.name} was changed by another program. Reload it?"
        if dialogs.choose(self._window, question, detail, ["Reload", "Keep mine"]) != "Reload" or not self._reload():
            document.history.resetClean()

    def _reload(self) -> bool:
        assert self._document.path
        try:
            source = load_drawing(self._document.path)
        except UserError as error:
            dialogs.complain(self._window, "The changed file cannot be opened. The drawing stays as it was.", error)
            return False
        self._document.edit("Reload", lambda _: source.drawing)
        self._document.mark_saved(source)
        return True


class AttachmentWatcher(QObject):
    """Notices when a source file that the drawing lists is saved."""

    changed = Signal()

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document = document
        self.edition = 0
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._worker = Worker(self)
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)
        self._timer.start()
        document.opened.connect(self._follow)

    def close(self) -> None:
        self._timer.stop()
        self._worker.close()

    def _follow(self) -> None:
        self._stamps = {}
        self._look()

    def _look(self) -> None:
        drawing, folder = self._document.drawing, self._document.folder
        if drawing.files:
            self._worker.start(lambda: attached_stamps(drawing, folder), self._compare, lambda _: None)

    def _compare(self, stamps: dict[str, tuple[int, int] | None]) -> None:
        before, self._stamps = self._stamps, stamps
        if any(before.get(name, stamp) != stamp for name, stamp in stamps.items()):
            self.edition += 1
            self.changed.emit()


def _text_of(path: Path) -> str | None:
    try:
        return read_text(path, MAX_BYTES)
    except UserError:
        return None

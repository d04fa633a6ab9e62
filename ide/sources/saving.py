"""Saving sources, and following what other programs do to them."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QFileDialog, QWidget

from groundwork.errors import UserError
from groundwork.files import write_atomically
from ide import dialogs
from ide.background import Worker
from ide.sources.editor import SourceEditor
from ide.sources.pane import SourcesPane
from ide.workflows.own_code.source_files import SourceText, copy_sources, read_source, source_text

_LOOK_MS = 500


class SourceSaver(QObject):
    def __init__(self, window: QWidget, pane: SourcesPane) -> None:
        super().__init__(window)
        self._window, self._pane = window, pane
        self._worker = Worker(self)
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)
        pane.opened.connect(lambda: self._timer.start() if pane.sources else self._timer.stop())

    def close(self) -> None:
        self._timer.stop()
        self._worker.close()

    def save(self) -> bool:
        if self._pane.sources and self._pane.sources.is_kept:
            return self.save_copy()
        return all(map(self._save, self._pane.unsaved))

    def save_copy(self) -> bool:
        pane = self._pane
        name = QFileDialog.getExistingDirectory(self._window, "Choose a folder for the sources", str(Path.cwd()))
        if not (name and pane.sources):
            return False
        # A header from elsewhere has no place in the copy.
        if not all(self._save(each) for each in pane.unsaved if not each.path.is_relative_to(pane.sources.root)):
            return False
        try:
            pane.open(copy_sources(pane.sources, pane.edited(), Path(name)))
        except UserError as error:
            dialogs.complain(self._window, "Saving failed.", error)
            return False
        return True

    def _save(self, editor: SourceEditor) -> bool:
        changed = _on_disk(editor.path) not in (editor.stored, None)
        if changed and not dialogs.may_replace(self._window, editor.path, "was changed by another program"):
            return False
        try:
            write_atomically(editor.path, content := editor.content())
        except UserError as error:
            dialogs.complain(self._window, "Saving failed.", error)
            return False
        editor.mark_stored(source_text(content))
        return True

    def _look(self) -> None:
        """A file without unsaved changes follows the disk. For one with them, saving asks."""
        known = {path: editor.stored for path, editor in self._pane.editors.items() if not editor.modified}

        def follow(found: dict[Path, SourceText | None]) -> None:
            for path, stored in found.items():
                editor = self._pane.editors.get(path)
                if stored and editor and not editor.modified and editor.stored is known[path] != stored:
                    editor.replace_text(stored.text)
                    editor.mark_stored(stored)

        if not self._worker.busy:
            self._worker.start(lambda: {path: _on_disk(path) for path in known}, follow, lambda _: None)


def _on_disk(path: Path) -> SourceText | None:
    try:
        return read_source(path)
    except UserError:
        return None

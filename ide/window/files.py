"""New, open and save, without ever losing work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from codegen.examples import find_example
from codegen.storage.attachments import copy_attached_files
from codegen.storage.files import SUFFIX, load_drawing, save_drawing
from groundwork.errors import UserError
from ide import dialogs
from ide.dialogs import Button
from ide.document import Document
from ide.window.recovery import Recovery
from ide.window.watching import Watcher
from ide.workflows.recent import keep_recent, recent_paths, remember
from tracer.runs import RunFolder

_DRAWINGS = f"Drawings (*{SUFFIX})"


class Files:
    def __init__(
        self,
        window: QWidget,
        document: Document,
        commit_typing: Callable[[], None],
        open_run: Callable[[Path], None],
    ) -> None:
        self._window, self._document, self._commit_typing, self._open_run = window, document, commit_typing, open_run
        self.recovery = Recovery(window, document)
        self._watcher = Watcher(window, document)
        document.opened.connect(self._remember)
        document.saved.connect(self._remember)

    def close(self) -> None:
        self.recovery.close()
        self._watcher.close()

    def list_recent(self, menu: QMenu) -> None:
        menu.clear()
        paths = recent_paths()
        for number, path in enumerate(paths, 1):
            text = f"{path.name}  ({path.parent})".replace("&", "&&")
            menu.addAction(f"&{number % 10}  {text}", partial(self._open_recent, path))
        menu.addSeparator()
        clear = menu.addAction("Clear the list" if paths else "Nothing yet")
        clear.setEnabled(bool(paths))
        clear.triggered.connect(lambda: keep_recent([]))

    def new(self) -> None:
        if self.may_discard():
            self._document.open(None)

    def choose_drawing(self) -> None:
        kinds = f"Drawings and runs (*{SUFFIX} run.json);;All files (*)"
        if name := QFileDialog.getOpenFileName(self._window, "Open", str(self._folder()), kinds)[0]:
            self.open(Path(name))

    def choose_run(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a run folder", str(self._folder())):
            self.open(Path(name))

    def open(self, path: Path) -> None:
        """A drawing, a run folder, or a run's manifest."""
        path = path.absolute()
        if path == RunFolder(path.parent).manifest_file:
            path = path.parent
        if not path.is_dir():
            self._open_drawing(path, path)
        elif self.may_discard():
            self._open_run(path)
            if RunFolder(path).manifest_file.exists():
                remember(path)

    def open_example(self, name: str) -> None:
        self._open_drawing(find_example(name).path, None)

    def save(self) -> bool:
        return self._save_to(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        self._commit_typing()
        suggested = self._document.path or self._folder() / f"{self._document.drawing.name}{SUFFIX}"
        name = QFileDialog.getSaveFileName(self._window, "Save as", str(suggested), _DRAWINGS)[0]
        if not name:
            return False
        path = Path(name)
        if path.suffix not in (".yaml", ".yml"):
            path = Path(name.removesuffix(".loom") + SUFFIX)
            if path.exists() and not dialogs.may_replace(self._window, path):
                return False
        return self._save_to(path)

    def may_discard(self) -> bool:
        self._commit_typing()
        if not self._document.modified:
            return True
        answer = dialogs.ask(
            self._window,
            f"Save the changes to {self._document.drawing.name}?",
            "They are lost otherwise.",
            Button.Save | Button.Discard | Button.Cancel,
            Button.Save,
        )
        return self.save() if answer == Button.Save else answer == Button.Discard

    def _remember(self) -> None:
        if self._document.path:
            remember(self._document.path)

    def _open_recent(self, path: Path) -> None:
        if not path.exists():
            keep_recent([each for each in recent_paths() if each != path])
        self.open(path)

    def _folder(self) -> Path:
        return self._document.path.parent if self._document.path else Path.cwd()

    def _open_drawing(self, source: Path, save_to: Path | None) -> None:
        if not self.may_discard():
            return
        try:
            self._document.open(load_drawing(source), save_to)
        except UserError as error:
            dialogs.complain(self._window, "The drawing cannot be opened.", error)

    def _save_to(self, path: Path) -> bool:
        self._commit_typing()
        document, old_folder = self._document, self._document.folder
        changed = self._watcher.has_unseen_change(path)
        if changed and not dialogs.may_replace(self._window, path, "was changed by another program"):
            return False
        try:
            document.mark_saved(save_drawing(document.drawing, path, document.source))
            if old_folder and old_folder != path.parent:
                copy_attached_files(document.drawing, old_folder, path.parent)
        except UserError as error:
            dialogs.complain(self._window, "Saving failed.", error)
            return False
        return True

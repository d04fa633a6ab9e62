"""New, open and save, without ever losing work."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from codegen.examples import find_example
from codegen.model.drawing import Drawing
from codegen.storage.attachments import copy_attached_files
from codegen.storage.files import SUFFIX, drawing_stem, load_drawing, save_drawing
from groundwork.errors import UserError
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.dialogs import Button
from ide.document import Document
from ide.sources.pane import SourcesPane
from ide.sources.saving import SourceSaver
from ide.window.recovery import Recovery
from ide.window.watching import Watcher
from ide.workflows.jobs.folders import runs_folder
from ide.workflows.labs.lab import LAB_FILE
from ide.workflows.opening import contents_of
from ide.workflows.own_code.selecting import BUILD_FILES, is_code
from ide.workflows.own_code.source_files import Sources
from ide.workflows.recent import keep_recent, recent_paths, remember
from ide.workflows.results import holds_run
from remote.building.languages import SOURCE_SUFFIXES
from tracer.formats.registry import Found
from tracer.runs import RunFolder
from viz.analysis.scaling.study import study_folder

_DRAWINGS = f"Drawings (*{SUFFIX})"
_YAML = (".yaml", ".yml")
_TRACES = "*.otf2 *.prv *.gz *.trace *.paje *.json *.alog *.log *.clog *.clog2 *.trf *.rltasks"
_OPENED = " ".join(
    [f"*{SUFFIX}", "run.json", "study.json", *(f"*{suffix}" for suffix in SOURCE_SUFFIXES), *BUILD_FILES]
)


class Files:
    def __init__(
        self,
        window: QWidget,
        document: Document,
        sources: SourcesPane,
        commit_typing: Callable[[], None],
        open_run: Callable[[Path], None],
    ) -> None:
        # The parts that show these need this one, and put themselves here once they are made.
        self.open_study: Callable[[Path], None] = lambda _: None
        self.open_lab: Callable[[Path], None] = lambda _: None
        self._window, self._document, self._commit_typing, self._open_run = window, document, commit_typing, open_run
        self._sources, self._saver, self._lister = sources, SourceSaver(window, sources), Worker(sources)
        self.recovery = Recovery(window, document, sources)
        document.opened.connect(lambda: sources.open(None))
        self._watcher = Watcher(window, document)
        document.opened.connect(self._remember)
        document.saved.connect(self._remember)

    def close(self) -> None:
        self.recovery.close()
        self._watcher.close()
        self._saver.close()
        self._lister.close()

    def list_recent(self, menu: QMenu) -> None:
        menu.clear()
        paths = recent_paths()
        for number, path in enumerate(paths, 1):
            text = f"{path.name}  ({path.parent})".replace("&", "&&")
            menu.addAction(f"&{number % 10}  {text}", partial(self.open_recent, path))
        menu.addSeparator()
        clear = menu.addAction("Clear the list" if paths else "Nothing yet")
        clear.setEnabled(bool(paths))
        clear.triggered.connect(lambda: keep_recent([]))

    def new(self) -> None:
        if self.may_discard():
            self._document.open(None)

    def choose_files(self) -> None:
        kinds = (
            f"Drawings, sources, runs and traces ({_OPENED} {_TRACES});;Other tools' traces ({_TRACES});;All files (*)"
        )
        if names := QFileDialog.getOpenFileNames(self._window, "Open", str(self.folder()), kinds)[0]:
            self.open(*map(Path, names))

    def choose_folder(self) -> None:
        self._choose_folder("Open a folder of sources", self.folder())

    def choose_run(self) -> None:
        start = runs_folder() if runs_folder().is_dir() else self.folder()
        self._choose_folder("Open the folder of a run, a study or another tool's trace", start, trace_first=True)

    def _choose_folder(self, title: str, start: Path, trace_first: bool = False) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, title, str(start)):
            self.open(Path(name), trace_first=trace_first)

    def open(self, path: Path, *more: Path, trace_first: bool = False) -> None:
        """A drawing, a run, another tool's trace or a study as its folder or its file, or sources or their folder."""
        path = path.absolute()
        if path == RunFolder(path.parent).manifest_file and holds_run(path):
            path = path.parent
        if path.name == LAB_FILE or os.path.isfile(path / LAB_FILE):  # noqa: PTH113
            self.open_lab(path if path.is_dir() else path.parent)
        elif study := study_folder(path):
            self.open_study(study)
        elif holds_run(path):
            self._open_results(path)
        elif path.suffix in _YAML and not any(each.is_dir() or is_code(each) for each in more):
            self._open_drawing(path, path)
        else:
            self._open_by_content([path, *more], trace_first)

    def open_example(self, name: str) -> None:
        example = find_example(name)
        if example.is_drawing:
            self._open_drawing(example.path, None)
        elif self.may_discard():
            self._document.open(None)
            self._sources.open(Sources((example.path,), example.path, tuple(example.files), of_example=True))

    def save(self) -> bool:
        if self._sources.sources:
            return self._saver.save()
        return self._save_to(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        if self._sources.sources:
            return self._saver.save_copy()
        self._commit_typing()
        suggested = self._document.path or self.folder() / f"{self._document.drawing.name}{SUFFIX}"
        name = QFileDialog.getSaveFileName(self._window, "Save as", str(suggested), _DRAWINGS)[0]
        if not name:
            return False
        path = Path(name)
        if path.suffix not in _YAML:
            path = Path(name.removesuffix(".loom") + SUFFIX)
            if path.exists() and not dialogs.may_replace(self._window, path):
                return False
        return self._save_to(path)

    def may_discard(self) -> bool:
        self._commit_typing()
        unsaved = ", ".join(editor.path.name for editor in self._sources.unsaved)
        if not (self._document.modified or unsaved):
            return True
        answer = dialogs.ask(
            self._window,
            f"Save the changes to {unsaved or self._document.drawing.name}?",
            "They are lost otherwise.",
            Button.Save | Button.Discard | Button.Cancel,
            Button.Save,
        )
        return self.save() if answer == Button.Save else answer == Button.Discard

    def _remember(self) -> None:
        if self._document.path:
            remember(self._document.path)

    def open_recent(self, path: Path) -> None:
        if not path.exists():
            keep_recent([each for each in recent_paths() if each != path])
        self.open(path)

    def _open_results(self, path: Path) -> None:
        if self.may_discard():
            self._open_run(path)
            remember(path)

    def _open_by_content(self, paths: Sequence[Path], trace_first: bool) -> None:
        def show(found: Sources | Found | None) -> None:
            if found is None:
                self._open_drawing(paths[0], paths[0])
            elif isinstance(found, Found):
                self._open_results(found.path)
            elif self.may_discard():  # only now, since typing may go on while a large folder is listed
                self._document.open(None)
                self._sources.open(found)
                if len(found.paths) == 1:
                    remember(found.paths[0])

        def complain(error: Exception) -> None:
            dialogs.complain(self._window, "This cannot be opened.", as_user_error(error))

        self._lister.start(lambda: contents_of(paths, trace_first), show, complain)

    def folder(self) -> Path:
        """Where the user works: never among the examples, nor within a run."""
        if (sources := self._sources.sources) and not sources.is_kept:
            return sources.root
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
        drawing = document.drawing
        if drawing.name == Drawing().name:
            drawing = replace(drawing, name=drawing_stem(path))
        try:
            saved = save_drawing(drawing, path, document.source)
            document.edit("Name the drawing", lambda _: drawing)
            document.mark_saved(saved)
            if old_folder and old_folder != path.parent:
                copy_attached_files(document.drawing, old_folder, path.parent)
        except UserError as error:
            dialogs.complain(self._window, "Saving failed.", error)
            return False
        return True

"""From a problem or a call in the timeline to its line in the sources."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from groundwork.findings import Place
from ide.sources.pane import SourcesPane
from ide.theme import colours
from ide.workflows.own_code.gathering import plain_path


class SourcePlaces(QObject):
    told = Signal(str)
    line_picked = Signal(Path, int)

    def __init__(self, pane: SourcesPane) -> None:
        super().__init__(pane)
        self._pane = pane
        self.originals: Mapping[str, Path] = {}  # of the last run's source/
        pane.opened.connect(self._forget)
        pane.line_picked.connect(self.line_picked)

    def path_of(self, file: str) -> Path | None:
        """Of a file as the trace names it."""
        sources = self._pane.sources
        return self.originals.get(file, sources.root / file) if sources else None

    def show_call(self, file: str, line: int) -> None:
        if path := self.path_of(file):
            self._show(path, Place(file, line), colours().accent)

    def clear_marks(self) -> None:
        self._pane.clear_marks()

    def show_problem(self, place: Place) -> None:
        if not ((sources := self._pane.sources) and place.file):
            return
        path = plain_path(sources.current / place.file)
        if sources.of_run and path not in sources.files:  # it was named from wherever the run was started
            endings = [each for each in sources.files if Path(place.file).match(str(each.relative_to(sources.root)))]
            path = max(endings, key=lambda each: len(each.parts), default=sources.root / place.file)
        if path not in sources.files and path not in self.originals.values():
            path = self.path_of(place.file) or path  # a finding on the trace names it as the trace does
        self._show(path, place, colours().error)
        self._pane.focus_editor()

    def _show(self, path: Path, place: Place, colour: str) -> None:
        sources = self._pane.sources
        if sources and (path in sources.files or path in self.originals.values()):
            self._pane.show_line(path, place.line or 1, colour)
        else:
            self.told.emit(f"{place} is not among these sources.")

    def _forget(self) -> None:
        self.originals = {}

"""The Help menu, and the welcome page's place in the window: instead of the panes, until something is opened."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QObject, qVersion
from PySide6.QtWidgets import QMenu

from codegen.examples import list_examples
from codegen.model.drawing import Drawing
from codegen.storage.files import load_drawing
from ide import dialogs
from ide.studies.place import StudyPlace
from ide.welcome.cards import Entry
from ide.welcome.page import WelcomePage
from ide.window.files import Files


class HelpMenu(QObject):
    def __init__(self, menu: QMenu, place: StudyPlace, files: Files) -> None:
        super().__init__(menu)
        self._place, self._files = place, files
        self.page: WelcomePage | None = None
        menu.addAction("&Welcome page", self.toggle_welcome).setShortcut("F1")
        menu.addAction("&About Rankloom", self._show_about)

    def toggle_welcome(self) -> None:
        if self._place.currentWidget() is self.page:
            self._place.leave()
            return
        self.page = self.page or self._make_page()
        self._place.setCurrentWidget(self.page)
        self.page.setFocus()

    def leave_welcome(self) -> None:
        if self._place.currentWidget() is self.page:
            self._place.leave()

    def close(self) -> None:
        if self.page:
            self.page.shut_down()

    def _make_page(self) -> WelcomePage:
        files = self._files
        starts = [
            ("New drawing", "file-outline", files.new),
            ("Open a drawing or sources…", "file-document-outline", files.choose_files),
            ("Open a folder of sources…", "folder-open-outline", files.choose_folder),
            ("Open a run…", "chart-gantt", files.choose_run),
        ]
        examples = [
            Entry(each.name, each.summary, partial(_read, each.path), partial(files.open_example, each.name))
            for each in sorted(list_examples(), key=lambda each: _place_of(each.name))
        ]
        page = WelcomePage(starts, {"Examples": examples})
        page.recent_chosen.connect(files.open_recent)
        self._place.addWidget(page)
        return page

    def _show_about(self) -> None:
        detail = f"Draw an MPI program, press Run, and see where the time went.\n\nIt uses Qt {qVersion()}."
        dialogs.choose(self._place, f"Rankloom {version('rankloom')}", detail, ["Close"])


def _place_of(name: str) -> int:
    """The simplest come first."""
    first = ("ring", "pi", "farm", "pipeline", "ping-pong", "mandelbrot", "heat", "life")
    return first.index(name) if name in first else len(first)


def _read(path: Path) -> Drawing | str:
    return load_drawing(path).drawing

"""The Help menu, and the welcome page's place in the window: instead of the panes, until something is opened."""

from importlib.metadata import version

from PySide6.QtCore import QObject, qVersion
from PySide6.QtWidgets import QMenu

from ide import dialogs
from ide.classroom.menu import LabMenu
from ide.studies.place import StudyPlace
from ide.welcome.gallery import sections
from ide.welcome.page import WelcomePage
from ide.window.files import Files
from ide.window.menus.entries import add_entry


class HelpMenu(QObject):
    def __init__(self, menu: QMenu, place: StudyPlace, files: Files, labs: LabMenu) -> None:
        super().__init__(menu)
        self._place, self._files, self._labs = place, files, labs
        self.page: WelcomePage | None = None
        add_entry(menu, "&Welcome page", self.toggle_welcome, "F1")
        add_entry(menu, "&About Rankloom", self._show_about)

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
            ("Open a drawing, source or trace…", "file-document-outline", files.choose_files),
            ("Open a folder of sources…", "folder-open-outline", files.choose_folder),
            ("Open a run or a study…", "chart-gantt", files.choose_run),
        ]
        page = WelcomePage(starts, sections(files.open_example, self._labs.start))
        page.recent_chosen.connect(files.open_recent)
        self._place.addWidget(page)
        return page

    def _show_about(self) -> None:
        detail = f"Draw an MPI program, press Run, and see where the time went.\n\nIt uses Qt {qVersion()}."
        dialogs.choose(self._place, f"Rankloom {version('rankloom')}", detail, ["Close"])

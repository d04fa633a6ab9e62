"""The Lab menu, and the place of a lab's panel in the window. The panel comes when a lab's program is opened."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QFileDialog, QMenu

from groundwork.errors import UserError
from groundwork.progress import Progress
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.workflows.labs.lab import LAB_FILE, WORK, Lab
from ide.workflows.labs.library import copy_around, files_in, shipped_labs, start_lab
from ide.workflows.labs.programs import find_program
from ide.workflows.labs.reading import load_lab
from ide.workflows.results import RunResult, open_run

if TYPE_CHECKING:
    from ide.classroom.grading import GradingDialog
    from ide.classroom.panel import LabPanel
    from ide.window.main import MainWindow
    from ide.workflows.labs.checking import CheckingRequest
    from ide.workflows.labs.instructions import Instructions
    from ide.workflows.labs.judging import Verdict


def _add(menu: QMenu, text: str, act: Callable[[], None]) -> QAction:
    action = menu.addAction(text)
    action.triggered.connect(lambda: act())
    return action


class LabMenu(QObject):
    def __init__(self, window: "MainWindow", menu: QMenu) -> None:
        super().__init__(window)
        self._window, self._loader = window, Worker(self)
        self.lab: Lab | None = None
        self.panel: LabPanel | None = None
        self.grading: GradingDialog | None = None
        self._closing = QTimer(self, interval=100)
        self._closing.timeout.connect(self._close_when_idle)
        self._dock = QDockWidget("Lab", window, features=QDockWidget.DockWidgetFeature.DockWidgetClosable)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self._dock)
        self._dock.hide()
        starts = menu.addMenu("&Start a lab")
        for name, folder in shipped_labs().items():
            starts.addAction(name, partial(self.start, folder, name))
        menu.addAction("&Open a lab…", self._choose)
        menu.addSeparator()
        self.instructions_action = self._dock.toggleViewAction()
        self.instructions_action.setText("&Instructions")
        menu.addAction(self.instructions_action)
        self.back_action = _add(menu, "&Back to my program", self._go_back)
        self.check_action = _add(menu, "&Check", self._check)
        self.check_action.setShortcut("Shift+F7")
        self.stop_action = _add(menu, "S&top checking", self._stop_checking)
        self.hand_in_action = _add(menu, "&Hand in…", self._hand_in)
        menu.addSeparator()
        self.grade_action = _add(menu, "&Grade hand-ins…", self._grade)
        window.files.open_lab = self.open
        for signal in (window.document.opened, window.document.saved, window.panes.sources.opened):
            signal.connect(self._follow)
        self._enable()

    @property
    def busy(self) -> bool:
        return bool(self.panel and self.panel.busy) or bool(self.grading and self.grading.busy)

    def may_close(self) -> bool:
        """Whether nothing runs. What does is stopped, and then the window is closed again."""
        if self.grading and self.grading.busy and not self._closing.isActive():
            answers = ("Stop it", "Cancel")
            if (
                dialogs.choose(self._window, "Grading is going on.", "The grades so far are kept.", answers)
                != answers[0]
            ):
                return False
        if self.busy:
            self._stop_checking()
            if self.grading:
                self.grading.stop()
            self._closing.start()
        return not self.busy

    def _close_when_idle(self) -> None:
        if not self.busy:
            self._closing.stop()
            self._window.close()

    def close(self) -> None:
        self._loader.close()
        if self.grading:
            self.grading.close()

    def open(self, folder: Path) -> None:
        """A student's copy. Of any other lab, one is made first."""
        if not (folder / WORK).is_dir():
            return self.start(folder, f"{folder.name}-copy")
        return self._loader.start(partial(find_program, folder / WORK), self._window.files.open, self._complain)

    def start(self, folder: Path, name: str) -> None:
        if parent := QFileDialog.getExistingDirectory(self._window, f"Where shall the folder '{name}' be made?"):
            if copy_around(target := Path(parent, name)) == target:  # it was begun before
                self.open(target)
            else:
                self._loader.start(lambda: start_lab(load_lab(folder), target).folder, self.open, self._complain)

    def _go_back(self) -> None:
        if self.lab:
            self.open(self.lab.folder)

    def _stop_checking(self) -> None:
        if self.panel:
            self.panel.stop()

    def _choose(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open a lab", "", f"Labs ({LAB_FILE})")[0]:
            self.open(Path(name).parent)

    def _opened_copy(self) -> Path | None:
        sources = self._window.panes.sources.sources
        path = sources.root if sources else self._window.document.path
        return copy_around(path) if path else None

    def _follow(self) -> None:
        from ide.workflows.labs.instructions import instructions_of

        self._enable()
        if (folder := self._opened_copy()) and not (self.lab and self.lab.folder == folder):
            self._loader.start(lambda: (lab := load_lab(folder), instructions_of(lab)), self._show, self._complain)

    def _show(self, loaded: "tuple[Lab, Instructions]") -> None:
        panel = self.panel = self.panel or self._make_panel()
        if panel.busy:  # with the lab before
            panel.busy_changed.connect(self._follow, Qt.ConnectionType.SingleShotConnection)
            return panel.stop()
        self.lab = loaded[0]
        panel.show_instructions(loaded[1])
        self._dock.show()
        self._window.settings.ranks.setValue(self.lab.checks[0].ranks[-1])
        return self._enable()

    def _make_panel(self) -> "LabPanel":
        from ide.classroom.panel import LabPanel, title_bar

        panel = LabPanel()
        panel.check_button.clicked.connect(self.check_action.trigger)
        panel.check_button.setToolTip("Shift+F7")
        panel.hand_in_button.clicked.connect(self.hand_in_action.trigger)
        panel.back_button.clicked.connect(self.back_action.trigger)
        panel.busy_changed.connect(self._enable)
        panel.verdict_chosen.connect(self._explain)
        self._dock.setWidget(panel)
        self._dock.setTitleBarWidget(title_bar(self._dock))
        return panel

    def _enable(self) -> None:
        busy, away = bool(self.panel and self.panel.busy), bool(self.lab and self._opened_copy() != self.lab.folder)
        self.instructions_action.setEnabled(bool(self.lab))
        self.back_action.setEnabled(away)
        self.stop_action.setEnabled(busy)
        for action in (self.check_action, self.hand_in_action):
            action.setEnabled(bool(self.lab) and not busy)
        if self.panel:
            self.panel.back_button.setVisible(away)

    def _complain(self, error: Exception) -> None:
        dialogs.complain(self._window, "The lab cannot be opened.", as_user_error(error))

    def _saved(self, lab: Lab) -> bool:
        """What is checked is what would be handed in: the files."""
        window = self._window
        window.panes.properties.commit()
        changed = window.document.modified or window.panes.sources.unsaved
        return not (changed and self._opened_copy() == lab.folder) or window.files.save()

    def _request(self, lab: Lab) -> "Callable[[], CheckingRequest]":
        """The lab is read again, off this thread, since its lecturer may be at work on it."""
        from ide.workflows.labs.checking import CheckingRequest

        host, changes = self._window.settings.host.currentText(), self._window.settings.host_menu.changes()
        self._dock.show()
        return lambda: CheckingRequest(load_lab(lab.folder), host, changes)

    def _check(self) -> None:
        if self.lab and self.panel and self._saved(self.lab):
            self.panel.check(self._request(self.lab))

    def _hand_in(self) -> None:
        if not (self.lab and self.panel and self._saved(self.lab)):
            return
        suggested = str(self.lab.folder / "hand-in.zip")
        if name := QFileDialog.getSaveFileName(self._window, "Hand in", suggested, "Archives (*.zip)")[0]:
            archive = Path(name if name.lower().endswith(".zip") else f"{name}.zip")
            if str(archive) == name or not archive.exists() or dialogs.may_replace(self._window, archive):
                self.panel.hand_in(self._request(self.lab), archive)

    def _explain(self, verdict: "Verdict") -> None:
        """The run stands beside the student's own program, and F5 repeats it."""
        window, lab, run = self._window, self.lab, verdict.evidence and verdict.evidence.run
        if not lab or window.runner.busy:
            dialogs.complain(window, "This cannot be shown yet.", UserError("A run is going on.", "Stop it first."))
            return
        if self._opened_copy() != lab.folder:
            window.files.open(run or lab.folder)
            return
        window.settings.ranks.setValue(verdict.ranks or 1)
        window.settings.recording.strict.setChecked(verdict.check.strict)
        for name, field in window.settings.parameters.items():
            field.setText(verdict.check.parameters.get(name, ""))
        window.sources_bar.arguments.setText(shlex.join(verdict.check.parameters.values()))
        window.panes.bring_forward(window.panes.problems)
        if not run:
            return
        backlog = window.panes.output.backlog

        def load(_: Progress) -> RunResult:
            result, program = open_run(run), find_program(lab.work)
            backlog.add_end_of("stdout", result.folder.stdout)
            backlog.add_end_of("stderr", result.folder.stderr)
            own = files_in(program) if program.is_dir() else ()
            return replace(result, originals={path.relative_to(program).as_posix(): path for path in own})

        window.feedback.begin_run(f"{verdict.check.name}. {verdict.setting}")
        window.runner.make("Opening the run", load)

    def _grade(self) -> None:
        from ide.classroom.grading import GradingDialog

        self.grading = self.grading or GradingDialog(self._window)
        self.grading.show()
        self.grading.raise_()

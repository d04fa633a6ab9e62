"""The Run menu."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from ide.predicting.actions import PredictionActions
from ide.simulating.action import SimulateAction
from ide.theme import icon
from ide.window.menus.entries import add_entry

if TYPE_CHECKING:
    from ide.window.main import MainWindow


class RunMenu(QObject):
    def __init__(self, menu: QMenu, window: "MainWindow") -> None:
        super().__init__(menu)
        self._runner = runner = window.runner
        settings = window.settings
        self.run = add_entry(menu, "&Run", window.run, "F5")
        self.stop = add_entry(menu, "&Stop", runner.stop, "Shift+F5")
        self.leave = add_entry(menu, "&Leave it running", runner.leave, "Ctrl+F5")
        window.toolbar.add_button(self.run, icon("play", "white"), "run")
        window.toolbar.add_button(self.stop, icon("stop", "#e5534b"), "stop")
        self.run.setIconVisibleInMenu(False)
        menu.addSeparator()
        menu.addMenu(settings.host_menu)
        menu.addMenu(settings.recording)
        menu.addSeparator()
        deeper = add_entry(menu, "Check &deeper", window.feedback.verifier.deepen, "F7")
        menu.addActions([settings.recording.strict, settings.recording.replay])
        menu.addSeparator()
        simulate = SimulateAction(window, runner, window.runs.drawing_request, window.feedback.begin_run)
        menu.addAction(simulate)
        add_entry(menu, "Scaling stud&y", window.studies.toggle, "Ctrl+F6")
        self.predicting = PredictionActions(window, menu, window.panes.results, settings)
        self.predicting.open_requested.connect(window.files.open)
        self.for_drawings = [deeper, simulate]
        runner.busy_changed.connect(self._enable)
        self._enable(busy=False)

    def _enable(self, busy: bool) -> None:
        self.run.setEnabled(not busy)
        self.stop.setEnabled(busy)
        self.leave.setEnabled(self._runner.has_job)

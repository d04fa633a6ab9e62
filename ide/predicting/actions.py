"""Predicting and calibrating in the Run menu."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from ide.results.pane import ResultsPane
from ide.window.run_bar import RunSettings

if TYPE_CHECKING:
    from ide.predicting.dialog import PredictionDialog


class PredictionActions(QObject):
    open_requested = Signal(Path)

    def __init__(self, window: QWidget, menu: QMenu, results: ResultsPane, settings: RunSettings) -> None:
        super().__init__(window)
        self._window, self._results, self._settings = window, results, settings
        self.dialog: PredictionDialog | None = None
        self.predict, self.calibrate = map(menu.addAction, ("&What if…", "&Calibrate the host"))
        self.predict.setShortcut("Shift+F6")
        self.predict.triggered.connect(lambda: self._show())
        self.calibrate.triggered.connect(lambda: self._show().calibrate())
        results.changed.connect(lambda: self.dialog and self.dialog.set_results(results.results))

    def close(self) -> None:
        if self.dialog:
            self.dialog.reject()

    def _show(self) -> "PredictionDialog":
        from ide.predicting.dialog import PredictionDialog
        from ide.workflows.calibrating import Calibration

        def calibration() -> Calibration:
            return Calibration(self._settings.host.currentText(), changes=self._settings.host_menu.changes())

        if not self.dialog:
            self.dialog = PredictionDialog(self._window, calibration)
            self.dialog.saved.connect(self.open_requested)
            self.dialog.finished.connect(self._forget)
            self.dialog.set_results(self._results.results)
        self.dialog.show()
        self.dialog.raise_()
        self.dialog.activateWindow()
        return self.dialog

    def _forget(self) -> None:
        if self.dialog:
            self.dialog.deleteLater()  # it holds two traces
            self.dialog = None

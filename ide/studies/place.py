"""The study pane's place in the window: instead of all other panes, since its plots need the room."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from ide.studies.pane import StudyPane
from ide.workflows.own_code.running import SourcesRequest
from ide.workflows.run import RunRequest


class StudyPlace(QStackedWidget):
    def __init__(
        self, others: QWidget, program: Callable[[], RunRequest | SourcesRequest], folder: Callable[[], Path]
    ) -> None:
        super().__init__()
        self._others, self.pane = others, StudyPane(program, folder)
        self.pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # it sets no least size
        self.addWidget(others)
        self.addWidget(self.pane)
        self.pane.close_requested.connect(self.leave)

    def toggle(self) -> None:
        self.setCurrentWidget(self._others if self.currentWidget() is self.pane else self.pane)

    def leave(self) -> None:
        self.setCurrentWidget(self._others)

    def open(self, folder: Path) -> None:
        self.setCurrentWidget(self.pane)
        self.pane.open(folder)

"""Exports what the window shows as a picture."""

from collections.abc import Callable
from copy import copy
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from groundwork.errors import UserError
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.document import Document
from ide.pictures import write_drawing
from ide.ranks.pane import RankPane
from ide.window.feedback import Feedback
from viz.panes.shapes import surface_of
from viz.report.plot import plot_ranks

_KINDS = {"SVG picture (*.svg)": ".svg", "PNG picture (*.png)": ".png"}


class Exporter(QObject):
    told = Signal(str)

    def __init__(
        self, window: QWidget, document: Document, feedback: Feedback, pane: RankPane, ranks: Callable[[], int]
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._feedback, self._pane, self._ranks = window, document, feedback, pane, ranks
        self._worker = Worker(self)

    def export_drawing(self) -> None:
        if path := self._choose("Export the drawing", ""):
            try:
                drawing, feedback = self._document.drawing, self._feedback
                write_drawing(
                    drawing, self._ranks(), feedback.channels, path, **feedback.marks, **feedback.painted.marks
                )
            except UserError as error:
                self._complain(error)
            else:
                self.told.emit(f"Wrote {path}")

    def export_ranks(self) -> None:
        stage = self._pane.stage
        if not (stage.isVisible() and stage.view):
            self.told.emit("Open the rank view first (Ctrl+R), and go to the step that you want to export.")
            return
        # A view keeps the map of its last surface, and the window goes on painting.
        view, moment, theme = copy(stage.view), stage.moment, surface_of(stage).theme
        if path := self._choose("Export the rank view", "-ranks"):
            self._worker.start(
                lambda: plot_ranks(view, moment, path, theme), lambda _: self.told.emit(f"Wrote {path}"), self._complain
            )

    def _choose(self, title: str, ending: str) -> Path | None:
        folder = self._document.path.parent if self._document.path else Path.cwd()
        suggested = folder / f"{self._document.drawing.name}{ending}"
        name, kind = QFileDialog.getSaveFileName(self._window, title, str(suggested), ";;".join(_KINDS))
        if not name or Path(name).suffix.lower() in _KINDS.values():
            return Path(name) if name else None
        path = Path(name + _KINDS.get(kind, ".svg"))
        return path if not path.exists() or dialogs.may_replace(self._window, path) else None

    def _complain(self, error: Exception) -> None:
        dialogs.complain(self._window, "The picture cannot be written.", as_user_error(error))

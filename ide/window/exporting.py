"""Exports what the window shows as a picture."""

from collections.abc import Callable, Mapping
from copy import copy
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from groundwork.errors import UserError
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.document import Document
from ide.pictures import write_drawing
from ide.window.feedback import Feedback
from ide.window.panes import Panes
from viz.panes.shapes import surface_of
from viz.report.plot import plot_ranks, plot_view

_KINDS = {"SVG picture (*.svg)": ".svg", "PNG picture (*.png)": ".png"}
_VIEW_KINDS = {**_KINDS, "CSV table of its numbers (*.csv)": ".csv"}


class Exporter(QObject):
    told = Signal(str)

    def __init__(
        self,
        window: QWidget,
        document: Document,
        feedback: Feedback,
        panes: Panes,
        ranks: Callable[[], int],
        folder: Callable[[], Path],
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._feedback, self._panes = window, document, feedback, panes
        self._ranks, self._folder, self._worker = ranks, folder, Worker(self)
        panes.results.export_requested.connect(self.export_view)

    def close(self) -> None:
        self._worker.close()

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
        stage = self._panes.ranks.stage
        if not (stage.isVisible() and stage.view):
            self.told.emit("Open the rank view first (Ctrl+R), and go to the step that you want to export.")
            return
        # A view keeps the map of its last surface, and the window goes on painting.
        view, moment, theme = copy(stage.view), stage.moment, surface_of(stage).theme
        if path := self._choose("Export the rank view", "-ranks"):
            self._worker.start(
                lambda: plot_ranks(view, moment, path, theme), lambda _: self.told.emit(f"Wrote {path}"), self._complain
            )

    def export_view(self) -> None:
        results = self._panes.results
        if not (results.isVisible() and (shown := results.page())):
            self.told.emit("Run a program first, and choose the view that you want to export from its results.")
        elif self._worker.busy:
            self.told.emit("The last export is still being written.")
        elif path := self._choose("Export the view", f"-{shown[0].name}", _VIEW_KINDS, shown[1].title):
            self.told.emit(f"Writing {path}…")
            self._worker.start(
                lambda: plot_view(shown[0], path, shown[1]), lambda _: self.told.emit(f"Wrote {path}"), self._complain
            )

    def _choose(self, title: str, ending: str, kinds: Mapping[str, str] = _KINDS, stem: str = "") -> Path | None:
        stem = f"{stem or self._document.drawing.name}{ending}"
        return dialogs.choose_file_to_write(self._window, title, self._folder(), stem, kinds)

    def _complain(self, error: Exception) -> None:
        dialogs.complain(self._window, "The file cannot be written.", as_user_error(error))

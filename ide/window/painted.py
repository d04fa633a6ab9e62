"""Keeps the run that is painted on the drawing in step with the shared focus."""

from concurrent.futures import Future
from dataclasses import replace

from PySide6.QtCore import QObject

from codegen.model.drawing import Drawing
from ide.canvas.canvas import Canvas
from ide.checking import is_program
from ide.document import Document
from ide.selection import PROGRAM, Selection
from ide.workflows.painting import Painted, RunPainter
from viz.analysis.causes.critical_path import path_by_step
from viz.analysis.index import Index
from viz.panes.focus import SharedFocus
from viz.panes.measuring import Measurer
from viz.views.focus import Focus


class PaintedRun(QObject):
    """A run is painted only while the drawing is the program that ran."""

    def __init__(self, document: Document, canvas: Canvas, shared: SharedFocus) -> None:
        super().__init__(canvas)
        self._document, self._canvas, self._shared = document, canvas, shared
        self._measurer, self._path_finder = Measurer(self), Measurer(self)
        self._wants_path = False
        self._path: dict[str, float] | None = None
        self._run: tuple[Index, Drawing] | None = None
        self._painter: RunPainter | None = None
        self._painted = Painted()
        self._range: tuple[int, int] | None = None
        self._seen = Focus()
        self._current = self._linking = False
        self.marks: dict[str, object] = {}
        shared.changed.connect(self._follow_focus)
        document.changed.connect(self._follow_drawing)
        document.selection_changed.connect(self._follow_selection)

    @property
    def busy(self) -> bool:
        return self._measurer.busy or self._path_finder.busy

    def show(self, index: Index | None, ran: Drawing | None = None) -> None:
        """A timeline starts with nothing selected, since a selection fades all the rest."""
        self._run = None
        if index and is_program(ran, self._document.drawing):  # or the user has gone on editing
            self._document.select(PROGRAM)
        run = self._run = (index, ran) if index and ran else None
        self._painter, self._painted, self._range, self._seen = None, Painted(), None, self._shared.value
        self.show_path(self._wants_path)
        self._follow_drawing()
        if run:
            before = self._document.selection
            self._measurer.start(lambda: _prepared(*run), lambda made: self._take_painter(run, before, made))

    def show_path(self, wanted: bool) -> None:
        """The steps then show their shares of the critical path."""
        run, self._wants_path, self._path = self._run, wanted, None

        def take(shares: "Future[dict[str, float]]") -> None:
            if run is self._run and self._wants_path:
                self._path = shares.result()
                self._paint()

        if run and wanted:
            self._path_finder.start(lambda: run[0].shared(path_by_step), take)
        else:
            self._paint()

    def _take_painter(self, run: tuple[Index, Drawing], before: Selection, made: "Future[RunPainter]") -> None:
        if run is self._run:
            self._painter = made.result()
            if self._document.selection != before:
                self._follow_selection()
            self._follow_focus()

    def _take_figures(self, painter: RunPainter, painted: "Future[Painted]") -> None:
        if painter is self._painter:
            self._painted = painted.result()
            self._paint()

    def _follow_drawing(self) -> None:
        self._current = self._run is not None and is_program(self._run[1], self._document.drawing)
        self._paint()

    def _follow_focus(self) -> None:
        painter, focus, before = self._painter, self._shared.value, self._seen
        self._seen = focus
        if painter and (focus.start, focus.end) != self._range:
            self._range = focus.start, focus.end
            self._measurer.start(
                lambda: painter.painted(focus.start, focus.end), lambda painted: self._take_figures(painter, painted)
            )
        if focus.cursor != before.cursor:
            self._paint()
        if self._run and not self._linking and (focus.step_id, focus.message) != (before.step_id, before.message):
            self._select_on_drawing(focus)

    def _select_on_drawing(self, focus: Focus) -> None:
        channel = self._painter.channel_of(focus.message) if self._painter and focus.message is not None else None
        wanted = Selection("channel", channel) if channel else Selection("step", focus.step_id or "")
        if not wanted.name and self._document.selection.kind in ("step", "channel", "hub"):
            wanted = PROGRAM
        if wanted.exists_in(self._document.drawing):
            self._linking = True
            self._document.select(wanted)
            self._linking = False

    def _follow_selection(self) -> None:
        if self._linking or not self._run:
            return
        selection, painter, focus = self._document.selection, self._painter, self._shared.value
        groups = {"channel": painter.senders, "hub": painter.members} if painter else {}
        steps = [selection.step] if selection.step else groups.get(selection.kind, {}).get(selection.name, [])
        if steps or focus.step_id:
            chosen = replace(focus.unselected(), step_id=next(iter(steps), None), more_steps=tuple(steps[1:]))
            self._linking = True
            self._shared.set(chosen)
            self._linking = False

    def _paint(self) -> None:
        cursor, painter = self._shared.value.cursor, self._painter
        now = painter.whereabouts(cursor) if self._current and painter and cursor is not None else None
        self.marks = {"run": self._painted if self._current else Painted(), "now": now}
        self.marks["path"] = self._path if self._current else None
        self._canvas.paint_run(**self.marks)


def _prepared(index: Index, drawing: Drawing) -> RunPainter:
    painter = RunPainter(index, drawing)
    painter.prepare_replay()
    return painter

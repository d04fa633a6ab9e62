"""File > Export the trace: that of the results, for another tool."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QLabel, QMenu, QProgressDialog, QWidget

from groundwork.progress import Cancelled, Progress
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.results.pane import ResultsPane
from ide.workflows.exporting import FORMATS, ExportFormat

NOTHING = "Run a program first, or open a run or a trace."
_SHOWN_AFTER = 300  # milliseconds


class TraceExporter(QObject):
    told = Signal(str)

    def __init__(self, window: QWidget, pane: ResultsPane, folder: Callable[[], Path]) -> None:
        super().__init__(window)
        self._window, self._pane, self._folder = window, pane, folder
        self.worker, self._progress = Worker(self), Progress()
        self.dialog: QProgressDialog | None = None

    def fill(self, menu: QMenu) -> None:
        for each in FORMATS.values():
            menu.addAction(f"&{each.title}…", partial(self.export, each))

    def close(self) -> None:
        self._progress.cancel()
        self.worker.close()

    def export(self, kind: ExportFormat) -> None:
        if not (results := self._pane.results):
            self.told.emit(NOTHING)
        elif self.worker.busy:
            self.told.emit("The last trace is still being written.")
        elif path := self._choose(kind, results.manifest.name):
            progress = self._progress = Progress(lambda _, share: self.worker.post(partial(self._show, share)))
            dialog = self.dialog = QProgressDialog(self._window, autoReset=False, minimumDuration=_SHOWN_AFTER)
            dialog.setWindowTitle("Export the trace")
            dialog.setLabel(QLabel(f"Writing {path.name}…", textFormat=Qt.TextFormat.PlainText))
            dialog.canceled.connect(progress.cancel)
            dialog.setValue(0)
            work = partial(kind.export, results.index.trace, path, results.folder, progress)
            self.worker.start(work, self._ended, self._ended)

    def _choose(self, kind: ExportFormat, name: str) -> Path | None:
        suggested = self._folder() / f"{Path(name).stem}{kind.ending}"
        title = f"Export the trace to a {'new folder' if kind.is_folder else 'file'}"
        wanted = f"{kind.title} (*{'' if kind.is_folder else kind.ending})"
        chosen, _ = QFileDialog.getSaveFileName(self._window, title, str(suggested), wanted)
        if not chosen or kind.is_folder or Path(chosen).suffix:
            return Path(chosen) if chosen else None
        path = Path(chosen + kind.ending)
        return path if not path.exists() or dialogs.may_replace(self._window, path) else None

    def _show(self, share: float | None) -> None:
        if self.dialog and share and not self._progress.cancelled:
            self.dialog.setValue(round(100 * share))

    def _ended(self, outcome: Path | Exception) -> None:
        if self.dialog:
            self.dialog.reset()
            self.dialog.hide()
            self.dialog.deleteLater()
            self.dialog = None
        if isinstance(outcome, Path):
            self.told.emit(f"Wrote {outcome}")
        elif isinstance(outcome, Cancelled):
            self.told.emit("The export was stopped, and nothing was written.")
        else:
            dialogs.complain(self._window, "The trace cannot be exported.", as_user_error(outcome))

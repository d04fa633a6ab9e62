"""The list of past runs."""

from collections.abc import Sequence
from datetime import date
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from groundwork.words import counted, format_seconds
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.dialogs import Button
from ide.properties.form import plain_label
from ide.workflows.history import PastRun, delete_run, past_runs, settings_of

_COLUMNS = ("Name", "When", "Ranks", "Parameters", "Status", "Time")
_WHEN, _RANKS, _PARAMETERS, _STATUS, _TIME = range(1, 6)
_LONGEST_NAME = 24


class _Row(QTreeWidgetItem):
    def __init__(self, run: PastRun, place: int, shown: bool) -> None:
        manifest = run.manifest
        when = run.when.strftime("%H:%M:%S" if run.when.date() == date.today() else "%Y-%m-%d %H:%M")
        name = run.name if len(run.name) <= _LONGEST_NAME else f"{run.name[: _LONGEST_NAME - 1]}…"
        ranks, settings = (manifest.ranks, settings_of(manifest)[:400]) if manifest else (0, "")
        time = "" if run.duration is None else format_seconds(run.duration / 1e9)
        texts = [name, when, f"{ranks:,}" if manifest else "", settings, run.status, time]
        super().__init__([" ".join(text.split()) for text in texts])
        self.run = run
        self._keys = (run.name.casefold(), -place, ranks, settings, run.status, run.duration or 0)
        where = f"{manifest.language} on {manifest.host}" if manifest else ""
        tip = "<br>".join(map(escape, filter(None, [run.name[:200], settings, where, run.fault, str(run.path)])))
        font = self.font(0)
        font.setBold(shown)
        for column in range(len(_COLUMNS)):
            self.setToolTip(column, f"<p>{tip}</p>")
            self.setFont(column, font)
        for column in (_RANKS, _TIME):
            self.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if run.status != "succeeded":
            self.setForeground(_STATUS, QColor("#e5534b"))

    def __lt__(self, other: object) -> bool:
        column = self.treeWidget().sortColumn()
        return isinstance(other, _Row) and self._keys[column : column + 1] < other._keys[column : column + 1]


class PastRuns(QWidget):
    """It reads the folders off the GUI thread, whenever it comes into sight or a run ends."""

    open_requested = Signal(Path)
    compare_requested = Signal(Path, Path)  # the earlier first
    told = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._shown: Path | None = None
        self._running = False
        self._reader, self._deleter = Worker(self), Worker(self)
        self.table = table = QTreeWidget(rootIsDecorated=False, uniformRowHeights=True, sortingEnabled=True)
        table.setAccessibleName("Past runs")
        table.setFrameShape(QFrame.Shape.NoFrame)
        table.setStyleSheet("QTreeView::item { padding: 2px 4px; }")
        table.setHeaderLabels(_COLUMNS)
        table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        table.sortByColumn(_WHEN, Qt.SortOrder.DescendingOrder)
        table.header().setStretchLastSection(False)
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.header().setSectionResizeMode(_PARAMETERS, QHeaderView.ResizeMode.Stretch)
        table.itemSelectionChanged.connect(self._follow_selection)
        table.itemActivated.connect(self._open)
        self.hint = plain_label("", "hint")
        self.hint.setWordWrap(False)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.open_button, self.compare_button = QPushButton("Open"), QPushButton("Compare")
        self.delete_button = QPushButton("Delete…")
        row = QHBoxLayout()
        row.setContentsMargins(4, 3, 4, 3)
        row.setSpacing(6)
        for button, act in (
            (self.open_button, self._open),
            (self.compare_button, self._compare),
            (self.delete_button, self._delete),
        ):
            button.clicked.connect(act)
            row.addWidget(button)
        row.addWidget(self.hint, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(table)
        column.addLayout(row)
        self.setFocusProxy(table)
        self._follow_selection()

    @property
    def busy(self) -> bool:
        return self._reader.busy or self._deleter.busy

    def shut_down(self) -> None:
        self._reader.close()
        self._deleter.close()

    def set_shown(self, path: Path | None) -> None:
        """The run whose results are in the window."""
        self._shown = path and path.resolve()
        self.refresh()

    def set_running(self, running: bool) -> None:
        self._running = running
        self._follow_selection()
        if not running:
            self.refresh()

    def refresh(self) -> None:
        if self.isVisible():
            also = [self._shown] if self._shown else []
            self._reader.start(lambda: past_runs(also), self._fill, self._complain)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.delete_button.click()
        else:
            super().keyPressEvent(event)

    def _selected(self) -> list[PastRun]:
        return [row.run for row in self.table.selectedItems() if isinstance(row, _Row)]

    def _pair(self) -> list[Path]:
        """Two selected runs, or one and the run that is shown; the earlier first."""
        selected = {run.path for run in self._selected()}
        paths = selected | {self._shown} if len(selected) == 1 else selected
        rows = (self.table.topLevelItem(number) for number in range(self.table.topLevelItemCount()))
        found = [row for row in rows if isinstance(row, _Row) and row.run.path in paths]
        found.sort(key=lambda row: row._keys[_WHEN])
        usable = len(found) == 2 and all(row.run.duration is not None for row in found)
        return [row.run.path for row in found] if usable else []

    def _fill(self, runs: Sequence[PastRun]) -> None:
        selected = {run.path for run in self._selected()}
        rows = [_Row(run, place, run.path == self._shown) for place, run in enumerate(runs)]
        self.table.clear()
        self.table.addTopLevelItems(rows)
        for row in rows:
            row.setSelected(row.run.path in selected)
        self._follow_selection()

    def _follow_selection(self) -> None:
        selected, pair = self._selected(), self._pair()
        self.open_button.setEnabled(len(selected) == 1 and not self._running)
        self.compare_button.setEnabled(bool(pair))
        going = self._running and any(run.status == "unfinished" for run in selected)
        self.delete_button.setEnabled(bool(selected) and not going and not self._deleter.busy)
        if not self.table.topLevelItemCount():
            self.hint.setText("No runs yet. Press F5.")
        elif pair:
            self.hint.setText("Compare it with the open run, in bold." if len(selected) == 1 else "")
        else:
            self.hint.setText("Select two runs with traces to compare.")

    def _open(self) -> None:
        if self.open_button.isEnabled():
            self.open_requested.emit(self._selected()[0].path)

    def _compare(self) -> None:
        self.compare_requested.emit(*self._pair())

    def _delete(self) -> None:
        runs = self._selected()
        what = counted(len(runs), "run") if len(runs) > 1 else f"the run {runs[0].path}"
        detail = "The trace, the output and the files that the program wrote go too. This cannot be undone."
        if dialogs.ask(self, f"Delete {what}?", detail, Button.Yes | Button.No, Button.No) == Button.Yes:
            self._deleter.start(lambda: [run for run in runs if not delete_run(run.path)], self._deleted, self._failed)
            self._follow_selection()

    def _deleted(self, left: Sequence[PastRun]) -> None:
        self.told.emit(f"Deleted. The files that you added are still in {left[0].path}" if left else "Deleted.")
        self.refresh()

    def _failed(self, error: Exception) -> None:
        self.refresh()
        dialogs.complain(self, "Deleting stopped.", as_user_error(error))

    def _complain(self, error: Exception) -> None:
        self.hint.setText(as_user_error(error).findings[0].message)

"""The list of jobs that have not been collected."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QMenu,
    QPushButton,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide import dialogs
from ide.background import Worker, as_user_error
from ide.dialogs import Button
from ide.logins import WindowObserver
from ide.properties.form import plain_label
from ide.workflows.jobs.open_jobs import KEPT_DAYS, Listed, cancel_job, clean_host, discard_job, list_jobs
from remote.hosts.settings import load_hosts
from remote.job import Observer
from remote.record import OpenJob

_COLUMNS = ("Name", "Host", "Ranks", "Started", "State")
_LOOK_MS = 3000
_EMPTY = "Jobs that are left running wait here until you collect them."


class JobsPanel(QWidget):
    """While in sight it keeps itself up to date, but it logs in only when asked to."""

    collect_requested = Signal(OpenJob)
    counted = Signal(int)
    told = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.jobs: Sequence[Listed] = ()
        self._running = False
        self._reader, self._doer, self._progress = Worker(self), Worker(self), Progress()
        self.table = table = QTreeWidget(rootIsDecorated=False, uniformRowHeights=True)
        table.setAccessibleName("Jobs")
        table.setFrameShape(QFrame.Shape.NoFrame)
        table.setStyleSheet("QTreeView::item { padding: 2px 4px; }")
        table.setHeaderLabels(_COLUMNS)
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.itemSelectionChanged.connect(self._follow_selection)
        table.itemActivated.connect(self._collect)
        self.hint = plain_label("", "hint")
        self.hint.setContentsMargins(6, 2, 6, 0)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.collect_button = QPushButton("Collect", toolTip="Open its run, and follow the job until all has come back")
        self.cancel_button = QPushButton("Cancel", toolTip="Stop the job. What it has done can still be collected.")
        self.refresh_button = QPushButton("Refresh", toolTip="Ask each host, and log in where that is needed")
        self.clean_button = QPushButton("Clean")
        self.clean_menu = QMenu(self.clean_button)
        self.clean_menu.aboutToShow.connect(self._offer_cleaning)
        self.clean_button.setMenu(self.clean_menu)
        self.collect_button.clicked.connect(self._collect)
        self.cancel_button.clicked.connect(self._cancel)
        self.refresh_button.clicked.connect(lambda: self.refresh(log_in=True))
        row = QHBoxLayout()
        row.setContentsMargins(4, 3, 4, 3)
        row.setSpacing(6)
        for button in (self.collect_button, self.cancel_button, self.refresh_button, self.clean_button):
            row.addWidget(button)
        row.addStretch()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(table, 1)
        column.addWidget(self.hint)
        column.addLayout(row)
        self.setFocusProxy(table)
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look_in_passing)
        self._timer.start()
        self._follow_selection()

    @property
    def chosen(self) -> Listed | None:
        items = self.table.selectedItems()
        return self.jobs[self.table.indexOfTopLevelItem(items[0])] if items else None

    def refresh(self, log_in: bool = False) -> None:
        observer = WindowObserver(self, self._reader, self._progress) if log_in else Observer()
        self._reader.start(partial(list_jobs, observer, self._progress, log_in=log_in), self._show, self._fail)

    def set_running(self, running: bool) -> None:
        self._running = running
        self._follow_selection()
        self.refresh()

    def shut_down(self) -> None:
        self._timer.stop()
        self._progress.cancel()
        for worker in (self._reader, self._doer):
            worker.close()

    def showEvent(self, _: QShowEvent) -> None:
        self.refresh()

    def _look_in_passing(self) -> None:
        if self.isVisible() and not self._reader.busy:
            self.refresh()

    def _show(self, jobs: Sequence[Listed]) -> None:
        if jobs != self.jobs:
            chosen = self.chosen and self.chosen.job.record.id
            self.table.clear()
            self.jobs = jobs[:]
            for job in jobs:
                item = QTreeWidgetItem(self.table, list(job.cells()[1:]))
                record = job.job.record
                known_as = f", {record.number} to the scheduler" * bool(record.number and record.scheduler != "none")
                tip = "<br>".join(map(escape, [f"Job {record.handle}{known_as}", job.standing, str(job.job.run.path)]))
                for column in range(len(_COLUMNS)):
                    item.setToolTip(column, f"<p>{tip}</p>")
                if record.id == chosen or len(jobs) == 1:
                    self.table.setCurrentItem(item)
        self._follow_selection()
        self.counted.emit(len(jobs))

    def _follow_selection(self) -> None:
        job, idle = self.chosen, not self._doer.busy
        self.collect_button.setEnabled(bool(job and not job.job.homeless and not self._running))
        self.cancel_button.setEnabled(bool(job and idle and job.state not in ("ended", "lost")))
        self.clean_button.setEnabled(idle)
        waits = job and job.state != "ended" and job.reason  # it may be too long for its column
        self.hint.setText(f"{waits[:1].upper()}{waits[1:]}." if waits else "" if self.jobs else _EMPTY)
        self.hint.setVisible(bool(self.hint.text()))

    def _collect(self) -> None:
        if self.chosen and self.collect_button.isEnabled():
            self.collect_requested.emit(self.chosen.job)

    def _cancel(self) -> None:
        if job := self.chosen:
            self._do(partial(cancel_job, job.job))

    def _offer_cleaning(self) -> None:
        menu, job = self.clean_menu, self.chosen
        menu.clear()
        give_up = menu.addAction("Give up the chosen job…")
        give_up.setEnabled(job is not None)
        if job:
            give_up.triggered.connect(lambda: self._discard(job))
        menu.addSeparator()
        try:
            names = list(load_hosts())
        except UserError as error:
            return self._fail(error)
        for name in names:
            text = f"Delete leftovers older than {KEPT_DAYS:g} days on {name.replace('&', '&&')}"
            menu.addAction(text, partial(self._do, partial(clean_host, name, KEPT_DAYS)))
        return None

    def _discard(self, job: Listed) -> None:
        detail = "It is stopped, and what has not been collected is deleted from the host."
        if (
            dialogs.ask(self, f"Give up {job.name or 'this job'}?", detail, Button.Yes | Button.No, Button.No)
            == Button.Yes
        ):
            self._do(partial(discard_job, job.job))

    def _do(self, work: Callable[[Observer, Progress], str]) -> None:
        def done(text: str) -> None:
            self.told.emit(text)
            self.refresh()

        self._doer.start(
            partial(work, WindowObserver(self, self._doer, self._progress), self._progress), done, self._fail
        )
        self._follow_selection()

    def _fail(self, error: Exception) -> None:
        self._follow_selection()
        if not isinstance(error, Cancelled):
            self.told.emit(str(as_user_error(error)))

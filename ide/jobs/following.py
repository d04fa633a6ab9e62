"""Joins the job that the window follows to the panes that show it, and takes up jobs that were left."""

from PySide6.QtCore import QObject, QTimer, Signal

from groundwork.findings import Finding
from groundwork.words import counted
from ide.jobs.live import LivePane
from ide.running import Runner, ShownRun
from ide.window.feedback import Feedback
from ide.window.files import Files
from ide.window.panes import Panes
from remote.record import OpenJob
from viz.views.timeline import Timeline


class Following(QObject):
    told = Signal(str)
    found = Signal()  # jobs from an earlier window
    left = Signal(str)  # a sentence on the job that now goes on by itself

    def __init__(self, panes: Panes, runner: Runner, files: Files, feedback: Feedback) -> None:
        super().__init__(panes)
        self._panes, self._runner, self._files, self._feedback = panes, runner, files, feedback
        self._opening: OpenJob | None = None  # to be collected once its run is open
        self._opened = self._greeted = False
        self.live = live = LivePane()
        panes.results.pages.addWidget(live)
        live.close_requested.connect(panes.toggle_results)
        live.stop_requested.connect(runner.stop)
        runner.following.connect(panes.output.offer)
        runner.noticed.connect(panes.output.note)
        runner.grew.connect(self._grow)
        runner.deadlocked.connect(self._show_deadlock)
        runner.finished.connect(self._show_run)
        runner.detached.connect(self._show_detached)
        runner.busy_changed.connect(self._follow_runner)
        panes.jobs.collect_requested.connect(self._collect)
        panes.jobs.counted.connect(self._count)
        panes.jobs.told.connect(self.told)
        panes.jobs.refresh()

    def _grow(self, view: Timeline) -> None:
        first = self.live.timeline.view is None
        self.live.grow(view)
        page = self._panes.results.pages.currentWidget()
        if first and not (page.objectName() == "probes" and page.isVisible()):
            self._bring_forward()

    def _show_deadlock(self, found: object) -> None:
        finding = found if isinstance(found, Finding) else None
        self.live.show_deadlock(finding)
        self._feedback.show_live_findings([finding] if finding else [])
        if finding:
            self._bring_forward()

    def _bring_forward(self) -> None:
        self._panes.results.pages.setCurrentWidget(self.live)
        self._panes.show_results(True)

    def _show_run(self, run: ShownRun) -> None:
        folder = run.result.folder
        self._opened = True
        self._panes.output.offer(folder, run.result.manifest.ranks * folder.rank_outputs.is_dir())

    def _show_detached(self, job: OpenJob) -> None:
        text = f"Job {job.record.handle} goes on by itself. Collect it under Jobs."
        self._panes.output.end(text)
        self._feedback.show_live_findings([])
        self._panes.show_results(False)
        self._panes.bring_forward(self._panes.jobs)
        self.left.emit(text)

    def _follow_runner(self, busy: bool) -> None:
        panes = self._panes
        panes.jobs.set_running(busy)
        if busy:
            self._greeted, self._opened = True, False
            return
        if panes.results.pages.currentWidget() is self.live:
            panes.results.pages.setCurrentIndex(0)
            if not self._opened:
                panes.show_results(False)
        self.live.clear()
        job, self._opening = self._opening, None
        if job and self._opened:
            QTimer.singleShot(0, self, lambda: self._take_up(job))  # once all have heard that the run is open

    def _take_up(self, job: OpenJob) -> None:
        if not self._runner.busy:
            self._feedback.begin_run(f"Job {job.record.handle} on {job.record.host}")
            self._runner.collect(job)

    def _collect(self, job: OpenJob) -> None:
        self._files.open(job.run.path)
        self._opening = job if self._runner.busy else None

    def _count(self, number: int) -> None:
        self._panes.count_jobs(number)
        if number and not self._greeted:
            self.found.emit()
            self._panes.bring_forward(self._panes.jobs)
            self.told.emit(f"{counted(number, 'job')} from earlier can be collected under Jobs.")
        self._greeted = True

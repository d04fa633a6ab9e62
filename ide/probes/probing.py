"""Joins the pane of probes to the job that the window follows. Nothing of it exists until it is asked for."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMenu

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Cancelled, Progress
from groundwork.words import counted
from ide.background import Worker, as_user_error
from ide.selection import selection_at
from ide.workflows.probing.listening import job_of, listening
from ide.workflows.probing.searching import SearchSettings, search_job
from remote.job import Observer
from remote.probing import JobEnded
from tracer.probes.functions import Functions
from tracer.probes.orders import DEFAULT_BUDGET
from tracer.probes.reports import Report
from tracer.runs import RunFolder
from viz.analysis.search.outcome import Outcome, load_search

if TYPE_CHECKING:
    from ide.probes.pane import ProbesPane
    from ide.window.main import MainWindow

_NO_JOB = "No job is running. Press Run, and its functions are listed here."
_WAITING = "Waiting for the job…"


class Probing(QObject):
    def __init__(self, window: "MainWindow", menu: QMenu) -> None:
        super().__init__(window)
        self._window, self._panes, self._runner = window, window.panes, window.runner
        self._run: RunFolder | None = None  # of the job that is followed
        self._listener, self._searcher = Worker(self), Worker(self)
        self._listening, self._searching = Progress(), Progress()
        self._budget, self._caveat = DEFAULT_BUDGET, ""
        self._is_listening = self._wants_search = False
        menu.addSeparator()
        self.show_action = menu.addAction("Pro&bes")
        self.show_action.setShortcut("F4")
        self.show_action.triggered.connect(lambda: self.show())
        self.search_action = menu.addAction("Search for the bottlenec&k")
        self.search_action.setShortcut("Shift+F4")
        self.search_action.triggered.connect(lambda: self.search())
        self._runner.following.connect(self._follow)
        self._runner.busy_changed.connect(self._follow_runner)
        window.document.opened.connect(self._forget)

    @cached_property
    def pane(self) -> "ProbesPane":
        from ide.probes.pane import ProbesPane

        pane = ProbesPane()
        self._panes.results.pages.addWidget(pane)
        pane.status.setText(_NO_JOB)
        pane.close_requested.connect(self._close_pane)
        pane.hidden.connect(lambda: QTimer.singleShot(0, self, self._give_way))
        pane.budget.valueChanged.connect(lambda percent: setattr(self, "_budget", percent / 100))
        pane.search.button.clicked.connect(self._toggle_search)
        for tab in (pane.functions, pane.search):
            tab.picked.connect(self._go_to)
        return pane

    @property
    def is_searching(self) -> bool:
        return self._wants_search or self._searcher.busy

    def show(self) -> None:
        self._window.studies.leave()
        self._panes.results.pages.setCurrentWidget(self.pane)
        self._panes.show_results(True)
        self.pane.setFocus()
        self._listen()
        results = self._panes.results.results
        if (
            results
            and (kept := RunFolder(results.folder).search).exists()
            and not self._runner.busy
            and not self.is_searching
        ):
            self.pane.tabs.setCurrentWidget(self.pane.search)
            self._searcher.start(partial(load_search, kept), self.pane.search.show_outcome, self._fail)

    def search(self) -> None:
        if not self.is_searching and (self._runner.has_job or not self._runner.busy):
            if not self._runner.busy:
                with self._window.settings.recording.probing():
                    self._window.run()
            self._wants_search = self._runner.has_job
        self.show()
        self.pane.tabs.setCurrentWidget(self.pane.search)
        if self._wants_search:
            self.pane.search.show_outcome(None, _WAITING)
            self.pane.search.set_searching(True)
            self._start_search()

    def close(self) -> None:
        for progress, worker in ((self._listening, self._listener), (self._searching, self._searcher)):
            progress.cancel()
            worker.close()

    @property
    def _exists(self) -> bool:
        return "pane" in vars(self)

    def _follow(self, run: RunFolder, _: int) -> None:
        self._run = run
        if self._exists:
            self.pane.functions.offer(Functions({}), 1)
            if not self._wants_search:
                self.pane.search.show_outcome(None)
            if self.pane.isVisible():
                self._listen()
            self._start_search()

    def _follow_runner(self, busy: bool) -> None:
        if not busy:
            self._run, self._is_listening = None, False
            self._listening.cancel()
            self._searching.cancel()
            if self._wants_search:
                self._wants_search = False
                self.pane.search.set_searching(False)
                self.pane.search.show_outcome(None, "The job did not start, so there was nothing to search.")
            if self._exists:
                self.pane.functions.end()
                self.pane.status.setText(_NO_JOB)

    def _forget(self) -> None:
        if self._exists and not self._runner.has_job:
            self.pane.search.show_outcome(None)
            self.pane.functions.offer(Functions({}), 1)
            self._give_way(always=True)

    def _listen(self) -> None:
        if not (run := self._run) or self._is_listening:
            return
        self._is_listening, self._listening = True, (progress := Progress())
        post, tab = self._poster(self._listener, progress), self.pane.functions
        self.pane.status.setText(_WAITING)

        def work() -> None:
            with (
                suppress(JobEnded, Cancelled),
                listening(job_of(run, progress), Observer(), progress, self._budget) as job,
            ):
                functions = job.list_functions()
                post(partial(self._offer, functions, job.size, job.caveat))
                while True:
                    job.budget = self._budget
                    if reports := job.exchange(list(tab.wishes.values())):
                        post(partial(self._take, reports))

        self._listener.start(work, lambda _: None, self._fail_listening)

    @staticmethod
    def _poster(worker: Worker, progress: Progress) -> Callable[[Callable[[], None]], None]:
        """What was posted for a job that has since ended is dropped."""
        return lambda call: worker.post(lambda: None if progress.cancelled else call())

    def _offer(self, functions: Functions, size: int, caveat: str) -> None:
        self.pane.functions.offer(functions, size)
        self._caveat = caveat or f"{counted(len(functions.by_id), 'function')} on {counted(size, 'rank')}."
        self.pane.status.setText(self._caveat)

    def _take(self, reports: list[Report]) -> None:
        tab = self.pane.functions
        tab.take(reports)
        if tab.wishes and tab.courses.cost is not None:
            self.pane.status.setText(f"{self._caveat} Probing has cost {tab.courses.cost:.2%}.")

    def _fail_listening(self, error: Exception) -> None:
        self._is_listening = False
        self.pane.functions.end()
        self.pane.status.setText(str(as_user_error(error)))

    def _toggle_search(self) -> None:
        if not self.is_searching:
            return self.search()
        if self._wants_search:
            self._wants_search = False
            self.pane.search.set_searching(False)
            self.pane.search.show_outcome(None)
        return self._searching.cancel()

    def _start_search(self) -> None:
        if not (run := self._run) or not self._wants_search:
            return
        self._wants_search, self._searching, tab = False, (progress := Progress()), self.pane.search
        settings, post = SearchSettings(self._budget, tab.window_length.value()), self._poster(self._searcher, progress)

        def on_change(outcome: Outcome) -> None:
            post(partial(tab.show_outcome, outcome, "Searching…"))

        def work() -> Outcome:
            return search_job(job_of(run, progress), settings, Observer(), progress, on_change)

        self._searcher.start(work, self._conclude, self._fail)

    def _conclude(self, outcome: Outcome) -> None:
        self.pane.search.set_searching(False)
        self.pane.search.show_outcome(outcome)
        if outcome.conclusions and self.pane.isVisible():
            self._go_to(outcome.conclusions[0].place)

    def _fail(self, error: Exception) -> None:
        self.pane.search.set_searching(False)
        told = UserError("Stopped.") if isinstance(error, Cancelled) else as_user_error(error)
        self.pane.search.show_outcome(None, str(told))

    def _go_to(self, place: Place) -> None:
        if place.step:
            self._window.document.select(selection_at(place))
        elif place.file and place.line:
            self._window.feedback.places.show_call(place.file, place.line)

    def _close_pane(self) -> None:
        has_timeline = self._window.following.live.timeline.view is not None
        if not has_timeline and not self._panes.results.results:
            self._panes.show_results(False)
        self._give_way(always=True)

    def _give_way(self, always: bool = False) -> None:
        """So that the results come up as ever the next time."""
        pages, live = self._panes.results.pages, self._window.following.live
        if pages.currentWidget() is self.pane and (always or self._panes.results.isHidden()):
            pages.setCurrentWidget(live) if live.timeline.view is not None else pages.setCurrentIndex(0)

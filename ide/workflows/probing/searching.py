"""Searching a job for its bottleneck: one that is running, or one that is about to."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Cancelled, Progress
from ide.workflows.jobs.diagnostics import SourceLine
from ide.workflows.jobs.open_jobs import origins_of_job
from ide.workflows.probing.listening import job_of, listening
from remote.job import Observer
from remote.probing import JobEnded
from remote.record import OpenJob
from tracer.probes.orders import DEFAULT_BUDGET
from tracer.runs import RunFolder
from viz.analysis.search.outcome import Outcome, save_search
from viz.analysis.search.searching import Search

_ENDED = "The job ended before the search did. It needs about ten seconds: give the program more to do."
_STOPPED = "The search was stopped before its end."


@dataclass(frozen=True)
class SearchSettings:
    budget: float = DEFAULT_BUDGET
    window: float = 1.0  # the least seconds for which each question is measured

    def __post_init__(self) -> None:
        if not 0.25 <= self.window <= 3600:
            raise UserError(f"{self.window:g} is not a window for the search.", "Give from 0.25 to 3600 seconds.")


def search_job(
    job: OpenJob,
    settings: SearchSettings,
    observer: Observer,
    progress: Progress,
    on_change: Callable[[Outcome], None] = lambda _: None,
) -> Outcome:
    """Until it has its answers, the job ends, or it is cancelled. What it has found is kept in the run folder."""
    outcome, search = Outcome(budget=settings.budget), None
    notes: list[str] = []
    with listening(job, observer, progress, settings.budget) as listener:
        try:
            functions = listener.list_functions()
            notes += filter(None, [listener.caveat])
            search = Search(
                functions, listener.size, listener.locate, settings.budget, settings.window, listener.method
            )
            for report in listener.overture:
                search.charge(report)
            spots, began, next_look = Counter[int](), time.monotonic(), 0.0
            while not search.is_done:
                if reports := listener.exchange(search.wishes()):
                    search.take(reports)
                    on_change(search.outcome())
                    spots.update(spot.address for each in reports for spot in each.spots)
                    if time.monotonic() > next_look:  # the program goes with the job's folder, perhaps too soon
                        listener.locate(address for address, _ in spots.most_common(100))
                        next_look = time.monotonic() + max(0.5, (time.monotonic() - began) / 2)
        except JobEnded:
            notes.append(_ENDED)
        except Cancelled:
            notes.append(_STOPPED if job.run.job_file.exists() else _ENDED)
        if search:
            search.finish()
            outcome = search.outcome()
    outcome.notes += [note for note in notes if not (outcome.finished and note in (_ENDED, _STOPPED))]
    if not job.homeless:
        _place_on_drawing(outcome, job)
        if search or not job.run.search.exists():
            save_search(outcome, job.run.search)
    return outcome


def _place_on_drawing(outcome: Outcome, job: OpenJob) -> None:
    if job.run.drawing.exists():
        of_line = origins_of_job(job, job.run.read_manifest()).of_line
        for conclusion in outcome.conclusions:
            if (place := conclusion.place).file and place.line:
                step = of_line(SourceLine(place.file, place.line))
                if step and step.step:
                    conclusion.place = Place(**{**vars(step), "file": place.file, "line": place.line})


class SearchAlong:
    """A search on a thread of its own, for a job that somebody else attends."""

    def __init__(self, settings: SearchSettings, on_end: Callable[[Outcome], None]) -> None:
        self._settings, self._on_end, self._progress = settings, on_end, Progress()
        self._thread: Thread | None = None
        self._result: Outcome | Exception | None = None

    def follow(self, run: RunFolder) -> None:
        self._thread = Thread(target=self._search, args=(run,), daemon=True)
        self._thread.start()

    def outcome(self) -> Outcome | None:
        """Ends it. None if the job never started."""
        self._progress.cancel()
        if self._thread:
            self._thread.join()
        if isinstance(self._result, Exception):
            raise self._result
        return self._result

    def _search(self, run: RunFolder) -> None:
        try:
            with suppress(Cancelled):
                self._result = search_job(job_of(run, self._progress), self._settings, Observer(), self._progress)
                self._on_end(self._result)
        except Exception as error:
            self._result = error

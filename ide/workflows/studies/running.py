"""Running what a study lacks. Each result is stored as it comes, so that an interruption loses none."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from groundwork.errors import FindingsError, UserError
from groundwork.findings import Finding, Place
from groundwork.locks import try_lock
from groundwork.progress import Cancelled, Progress
from groundwork.words import counted
from ide.workflows.jobs.open_jobs import collect_job
from ide.workflows.results import RunResult, open_run
from ide.workflows.studies.programs import run_point
from ide.workflows.studies.sweeps import PLACEHOLDER
from remote.attending import Detached
from remote.hosts.settings import find_host
from remote.job import Answer, Observer, Question
from remote.record import OpenJob
from remote.schedulers import Refused
from tracer.runs import RunFolder
from viz.analysis.scaling.measuring import measure_run
from viz.analysis.scaling.study import Point, Result, Study, load_study, save_study
from viz.analysis.scaling.words import describe_point
from viz.report.csv import write_csv
from viz.views.scaling.sheets import sizes_sheet

QUEUED = 8  # jobs in a scheduler's queue at once
TABLE = "study.csv"
_OF_ONE_POINT = ("requirement", "job_lost")  # other errors would meet every run

Listener = Callable[[Study, Result], None]


def run_study(folder: Path, observer: Observer, progress: Progress, listener: Listener, queued: int = QUEUED) -> Study:
    """Blocks until every run has been tried. Raises Cancelled if stopped, and UserError if none can succeed."""
    with try_lock(folder / ".lock") as held:
        if not held:
            raise UserError("Another window or command is running this study.", "Wait for it.", Place(str(folder)))
        return _Sweep(folder, observer, progress, listener, queued).run()


def describe_left_jobs(folder: Path) -> str:
    if left := len(list(folder.glob("runs/*/job.json"))):
        return f"Still on the host: {counted(left, 'job')}, which resuming collects, and 'rankloom jobs' can cancel."
    return ""


def _is_measurable(result: RunResult) -> bool:
    return bool(result.trace and result.trace.duration and result.trace.complete)


class _Quiet(Observer):
    """Passes on a login's questions. The program's output stays in its run's folder."""

    def __init__(self, observer: Observer, leaving: bool = False) -> None:
        self._observer, self.leaving = observer, leaving

    def notice(self, text: str) -> None:
        self._observer.notice(text)

    def confirm(self, question: str) -> bool:
        return self._observer.confirm(question)

    def answer(self, question: Question) -> Answer | None:
        return self._observer.answer(question)


class _Overall(Progress):
    """Tells a run's stages as the progress of the study."""

    def __init__(self, outer: Progress, stage: str, fraction: float) -> None:
        super().__init__(lambda inner, _: outer.report(f"{stage}: {inner}", fraction))
        self._cancelled = outer._cancelled


class _Sweep:
    def __init__(self, folder: Path, observer: Observer, progress: Progress, listener: Listener, queued: int) -> None:
        self._folder, self._observer, self._progress, self._listener = folder, observer, progress, listener
        self._study, self._most_queued = load_study(folder), queued
        self._design, self._todo, self._tried = self._study.design, self._study.missing(), 0
        self._queue: deque[tuple[Point, OpenJob]] = deque()

    def run(self) -> Study:
        for point in [point for point in self._todo if not self._take_up(point)]:
            # With no scheduler, two jobs at once would take each other's cores.
            while self._queue and (len(self._queue) >= self._most_queued or self._unscheduled):
                self._collect_oldest()
            self._start(point)
        while self._queue:
            self._collect_oldest()
        return self._study

    @property
    def _unscheduled(self) -> bool:
        return any(job.record.scheduler == "none" for _, job in self._queue)

    def _take_up(self, point: Point) -> bool:
        """A job that an earlier sitting left, or that was collected by other means."""
        run = RunFolder(self._folder / point.folder)
        with suppress(UserError):
            if run.job_file.exists():
                self._queue.append((point, OpenJob.of_run(run)))
                return True
            if run.read_manifest().status == "succeeded" and _is_measurable(result := open_run(run.path)):
                self._judge(point, result)
                return True
        return False

    def _start(self, point: Point) -> None:
        self._progress.raise_if_cancelled()
        host = find_host(self._design.host, self._design.changes)
        may_queue = host.has_queue or (host.scheduler is None and not host.is_local)
        observer = _Quiet(self._observer, leaving=may_queue)
        try:
            result = run_point(self._design, point, self._folder, observer, self._stage(point))
        except Detached as left:
            self._queue.append((point, left.job))
        except Refused as error:
            if not self._queue:
                return self._fail(point, error.findings[0])
            while self._queue:  # the site may limit a user's jobs
                self._collect_oldest()
            self._start(point)
        except UserError as error:
            self._fail_or_raise(point, error)
        else:
            self._judge(point, result)

    def _collect_oldest(self) -> None:
        self._progress.raise_if_cancelled()
        point, job = self._queue.popleft()
        try:
            if job.run.job_file.exists():
                result = collect_job(job, _Quiet(self._observer), self._stage(point))
            else:
                result = open_run(job.run.path)
        except Detached:
            raise Cancelled from None
        except Refused as error:
            self._fail(point, error.findings[0])
        except UserError as error:
            self._fail_or_raise(point, error)
        else:
            self._judge(point, result)

    def _stage(self, point: Point) -> Progress:
        stage = f"Run {self._tried + len(self._queue) + 1:,} of {len(self._todo):,}"
        stage += f" ({describe_point(self._design, point)})"
        return _Overall(self._progress, stage, self._tried / len(self._todo))

    def _judge(self, point: Point, result: RunResult) -> None:
        manifest, trace = result.manifest, result.trace
        if manifest.status == "succeeded" and trace and _is_measurable(result):
            for note in result.notes if self._design.simulation and not self._tried else ():
                self._observer.notice(note)
            self._keep(Result(point=point, measured=measure_run(trace, manifest.steps)))
            return
        self._progress.raise_if_cancelled()
        if manifest.status == "succeeded" and trace and trace.duration:
            self._fail(point, Finding("incomplete", "Its trace is incomplete.", " ".join(trace.notes)))
            return
        ending = "It left no trace." if manifest.status == "succeeded" else f"It ended as '{manifest.status}'."
        ending += f" See its folder, {point.folder}."
        findings = manifest.findings or [Finding("failed", ending)]
        self._fail(point, findings[0])
        if manifest.status == "build_failed" and not any(map(PLACEHOLDER.search, self._design.flags)):
            raise FindingsError(findings)

    def _fail_or_raise(self, point: Point, error: UserError) -> None:
        works_at_times = self._design.simulation and any(result.measured for result in self._study.results)
        if error.findings[0].kind not in _OF_ONE_POINT and not works_at_times:
            raise error
        self._fail(point, replace(error.findings[0], where=Place()))

    def _fail(self, point: Point, finding: Finding) -> None:
        self._keep(Result(point=point, failure=" ".join(str(finding).split())[:500]))

    def _keep(self, result: Result) -> None:
        self._study, self._tried = self._study.with_result(result), self._tried + 1
        save_study(self._study, self._folder)
        with suppress(UserError):  # a spreadsheet may hold it open
            write_csv(sizes_sheet(self._study), self._folder / TABLE)
        self._listener(self._study, result)

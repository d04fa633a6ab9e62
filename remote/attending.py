"""A job from its record on: submit, watch, collect. Whoever has the record can take it up at any point."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from threading import Thread

from groundwork.errors import FindingsError, UserError
from groundwork.findings import Finding, Place
from groundwork.progress import Cancelled, Progress
from remote import outcomes
from remote.building import linkage, standalone
from remote.folder import HostFolder, JobFolder
from remote.hosts.site import Site
from remote.job import Observer, Outcome
from remote.persisting import persist
from remote.record import OpenJob
from remote.schedulers import Refused, choose_scheduler
from remote.transfers.collecting import Download
from remote.transfers.mirror import Mirror
from remote.transports.base import ConnectionLost
from remote.watching import Ending, Watch
from tracer.runs import RunFolder

_STDERR_EXAMINED = 1 << 16


class Detached(Exception):
    """The observer has left, and the job goes on."""

    def __init__(self, job: OpenJob) -> None:
        self.job = job


class Keeper:
    """Whoever keeps the rest of the run folder."""

    wants_stop = False
    threads: int | None = None  # of each rank; settled before `begin`

    def begin(self) -> None:
        """The host has done its part of the build. Until now the run folder has not been touched."""

    def follow(self, job: OpenJob, mirror: Mirror, progress: Progress) -> None:
        """Called on a thread of its own when the job starts. `progress` is cancelled when it has ended."""

    def settle(self, outcome: Outcome) -> None:
        """All has been collected. Until this returns, the job can be collected again."""


class _UntilLeaving(Progress):
    """Stop does not end the collecting: whoever stops a program still wants to see what it did."""

    def __init__(self, observer: Observer, progress: Progress) -> None:
        super().__init__(progress.report)
        self._observer = observer

    @property
    def cancelled(self) -> bool:
        return self._observer.leaving


@contextmanager
def writing(run: RunFolder) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the observer's reader has gone: not a fault of the run folder
        raise
    except OSError as error:
        message = f"The run cannot be written: {error.strerror or error}."
        raise UserError(message, "Choose another place, or make room there.", Place(str(run.path))) from None


class Attendance:
    """The job must be claimed."""

    def __init__(
        self, job: OpenJob, folder: HostFolder, observer: Observer, progress: Progress, keeper: Keeper
    ) -> None:
        self._job, self._folder, self._observer, self._progress, self._keeper = job, folder, observer, progress, keeper
        self._scheduler = choose_scheduler(folder.host, job.record.scheduler)
        self._mirror = Mirror(folder, job.run)

    def see_through(self, read_input: Callable[[], bytes | None] | None) -> Outcome:
        """After Detached or any error but Refused, the job and its record are still there."""
        try:
            with writing(self._job.run):
                self._submit()
                outcome = self._collect(self._watch(read_input))
                self._keeper.settle(outcome)
                self._job.forget()
        except Refused:
            self._job.forget()
            self._remove()
            raise
        except Cancelled:
            raise Detached(self._job) from None
        except UserError as error:
            raise self._left_behind(error) from None
        self._remove()
        return outcome

    def _left_behind(self, error: UserError) -> Exception:
        first, record = error.findings[0], self._job.record
        if first.kind == "job_lost":
            return error
        later = f"The job is kept, and 'rankloom jobs collect {record.handle}' takes it up again."
        if self._progress.cancelled and record.state != "ended":
            later = f"The job may be going on: stop it with 'rankloom jobs cancel {record.handle}'."
        elif not isinstance(error, ConnectionLost):
            return FindingsError([replace(first, advice=f"{first.advice} {later}".strip()), *error.findings[1:]])
        elif self._observer.leaving and record.state != "submitting":
            return Detached(self._job)
        return ConnectionLost(first.message, later, kind="connection_lost")

    def _remove(self) -> None:
        with suppress(UserError, OSError):  # 'rankloom jobs clean' finds what is left
            self._folder.remove()

    def _submit(self) -> None:
        record = self._job.record
        if record.state == "submitting" and not self._progress.cancelled:
            if record.scheduler != "none":
                self._progress.report("Submitting")
            submit = partial(self._scheduler.submit, self._folder.transport, record.ticket)
            record.number = persist(submit, self._observer, self._progress, may_leave=False)
            self._job.advance("submitted")

    def _watch(self, read_input: Callable[[], bytes | None] | None) -> Ending:
        ended = Progress()
        follower = Thread(target=self._keeper.follow, args=(self._job, self._mirror, ended), daemon=True)
        watch = Watch(self._job, self._folder, self._scheduler, self._observer, self._progress)
        try:
            ending = watch.until_ended(read_input, follower.start, lambda: self._keeper.wants_stop)
        finally:
            ended.cancel()
            if follower.ident:
                follower.join()
        if not ending:
            raise Cancelled
        self._job.advance("ended")
        return ending

    def _collect(self, ending: Ending) -> Outcome:
        progress = _UntilLeaving(self._observer, self._progress)
        progress.report("Collecting")
        persist(partial(self._mirror.catch_up, progress, ended=True), self._observer, self._progress)
        download = Download(self._folder, self._job.run, progress)
        while not persist(download.attempt, self._observer, self._progress):
            progress.raise_if_cancelled()
        return persist(partial(self._explain, ending), self._observer, self._progress)

    def _explain(self, ending: Ending) -> Outcome:
        record, run, transport = self._job.record, self._job.run, self._folder.transport
        rank_exits = self._folder.run("cat rank_exits").stdout.decode(errors="replace")
        last_word = self._scheduler.last_word(transport, record.ticket) if outcomes.needs_last_word(ending) else None
        if last_word and last_word.cause == "not_started":  # it would stay in the queue
            self._scheduler.cancel(transport, record.ticket)
        with run.stderr.open("rb") as stderr:
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_EXAMINED))
            outcome = outcomes.explain(
                record.job, ending, rank_exits, stderr.read().decode(errors="replace"), last_word
            )
        remarks = record.remarks + outcome.remarks
        ran = outcome.status == "succeeded" or (outcome.finding and outcome.finding.kind == "crash")
        if record.linkage == standalone.STANDALONE:
            outcome = standalone.as_one_program(outcome, self._folder.host)
            if record.trace and outcome.status == "succeeded" and not any(run.raw.glob("*")):
                remarks += (standalone.why_untraced(self._folder.host),)
        elif record.trace and ran and not any(run.raw.glob("*.notes")):
            remarks += (self._why_untraced(outcome.status == "succeeded"),)
        return replace(outcome, remarks=remarks)

    def _why_untraced(self, succeeded: bool) -> Finding:
        record, folder, linked = self._job.record, self._folder, linkage.Linkage()
        if record.linkage:
            return linkage.why_untraced(linkage.Linkage(record.linkage), succeeded)
        with suppress(UserError):
            if not isinstance(folder, JobFolder):
                folder = JobFolder(
                    Site.probe(folder.host, folder.transport, "c", Progress()), PurePosixPath(record.folder)
                )
            linked = linkage.examine(folder, record.command, record.start, Progress())
        return linkage.why_untraced(linked, succeeded)

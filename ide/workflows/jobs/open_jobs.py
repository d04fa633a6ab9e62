"""Jobs that have not been collected: listing them, taking one up again, cancelling it, and cleaning."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codegen.model.drawing import LANGUAGES
from codegen.storage.files import load_drawing
from codegen.targets.generate import generate
from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from groundwork.words import counted
from ide.workflows.jobs.diagnostics import SourceLine
from ide.workflows.jobs.faults import Origins
from ide.workflows.jobs.finishing import RunKeeper
from ide.workflows.results import RunResult
from ide.workflows.run import origins_of
from remote import housekeeping
from remote.hosts.settings import find_host, load_hosts
from remote.housekeeping import Status
from remote.job import Observer
from remote.pipeline import resume_job
from remote.record import OpenJob, open_jobs
from remote.transports import connect, is_connected
from tracer.runs import Manifest, RunFolder

KEPT_DAYS = 7.0
_LONGEST_NAME = 24


@dataclass(frozen=True)
class Listed:
    job: OpenJob
    name: str
    started: str  # ISO 8601
    status: Status

    @property
    def state(self) -> str:
        return self.status.state

    @property
    def reason(self) -> str:
        moved = "its run folder was moved or deleted" * self.job.homeless
        return "; ".join(filter(None, [self.status.reason.rstrip("."), moved]))

    @property
    def standing(self) -> str:
        return " ".join(f"{self.state}{self.reason and ': '}{self.reason}".split())

    def cells(self) -> tuple[str, ...]:
        """Its id, name, host, ranks, start and standing."""
        record, name = self.job.record, " ".join(self.name.split())
        name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
        return record.handle, name, record.host, f"{record.ranks:,}", self.started[:16].replace("T", " "), self.standing

    def as_json(self) -> dict[str, Any]:
        record = self.job.record
        return {
            "id": record.handle,
            "name": self.name or None,
            "host": record.host,
            "scheduler": record.scheduler,
            "scheduler_id": record.number or None,
            "ranks": record.ranks,
            "started": self.started or None,
            "state": self.state,
            "reason": self.reason or None,
            "run": str(self.job.run.path),
        }


def list_jobs(observer: Observer, progress: Progress, only: str | None = None, log_in: bool = True) -> list[Listed]:
    """Without `log_in` it is a look in passing: only hosts that we are connected to are asked, and with back-off."""
    jobs = [job for job in open_jobs() if only in (None, job.record.host)]
    statuses: dict[str, Status] = {}
    for name in dict.fromkeys(job.record.host for job in jobs):
        own = [job for job in jobs if job.record.host == name]
        try:
            host = find_host(name)
            if log_in or is_connected(host):
                found = housekeeping.survey(host, connect(host, observer, progress), own, eager=log_in)
            else:
                found = [Status("unknown", "not logged in")] * len(own)
        except UserError as error:
            found = [Status("unknown", error.findings[0].message)] * len(own)
        statuses |= {job.record.id: status for job, status in zip(own, found, strict=True)}
    return [_listed(job, statuses[job.record.id]) for job in jobs]


def _listed(job: OpenJob, status: Status) -> Listed:
    with suppress(UserError):
        if not job.homeless:
            manifest = job.run.read_manifest()
            return Listed(job, manifest.name, manifest.started, status)
    return Listed(job, "", "", status)


def find_job(word: str) -> OpenJob:
    """By its id, the scheduler's id, or its run folder."""
    jobs = open_jobs()
    found = [job for job in jobs if word in (job.record.handle, job.record.id)]
    if not found and word and Path(word).is_dir():
        with suppress(StopIteration):
            return next(job for job in jobs if job.run.path.resolve() == Path(word).resolve())
        return OpenJob.of_run(RunFolder(Path(word)))
    found = found or [job for job in jobs if word and word == job.record.number and job.record.scheduler != "none"]
    if len(found) != 1:
        message = f"Several jobs have the id '{word}'." if found else f"There is no job '{word}' to be collected."
        raise UserError(message, "Give an id that 'rankloom jobs' lists, or a run folder.")
    return found[0]


def collect_job(job: OpenJob, observer: Observer, progress: Progress) -> RunResult:
    """Follow the job to its end, as if it had never been left."""
    if job.homeless:
        advice = f"Name the folder where it is now, or give the job up with 'rankloom jobs clean {job.record.handle}'."
        raise UserError("The job's run folder was moved or deleted.", advice, Place(str(job.run.path)))
    host, manifest = find_host(job.record.host), job.run.read_manifest()
    keeper = RunKeeper(job.run, manifest, origins_of_job(job, manifest), observer)
    observer.following(job.run, manifest.ranks)
    return keeper.finish(resume_job(job, host, observer, progress, keeper), progress)


def cancel_job(job: OpenJob, observer: Observer, progress: Progress) -> str:
    """It remains to be collected. Gives a sentence on what was done."""
    host = find_host(job.record.host)
    housekeeping.cancel(host, connect(host, observer, progress), job)
    return f"Job {job.record.handle} was told to stop."


def discard_job(job: OpenJob, observer: Observer, progress: Progress) -> str:
    """Stop it, and give up what has not been collected. Gives a sentence on what was done."""
    record = job.record
    with job.claimed():
        if host := load_hosts().get(record.host):
            housekeeping.discard(host, connect(host, observer, progress), job, progress)
        if not job.homeless:
            with suppress(UserError):
                job.run.write_manifest(
                    job.run.read_manifest().model_copy(update={"status": "cancelled", "findings": []})
                )
            job.run.partial_files.unlink(missing_ok=True)
        job.forget()
    if not host:
        return (
            f"Job {record.handle} is forgotten. There is no host '{record.host}' now, so {record.folder} stays there."
        )
    return f"Job {record.handle} and its folder on {host.label} are gone."


def clean_host(name: str, days: float, observer: Observer, progress: Progress) -> str:
    """Gives a sentence on what was done."""
    host = find_host(name)
    done = housekeeping.clean(host, connect(host, observer, progress), days, progress)
    kept = f" Kept {counted(done.kept, 'folder')} of newer or running jobs." * bool(done.kept)
    return f"Deleted {counted(done.jobs, 'job folder')} and {counted(done.files, 'cached file')} on {host.label}.{kept}"


def origins_of_job(job: OpenJob, manifest: Manifest) -> Origins:
    """The user's own files may have changed since, so findings point into the run folder."""
    run = job.run
    if run.drawing.exists() and manifest.language in LANGUAGES:
        with suppress(UserError):
            saved = load_drawing(run.drawing)
            language = LANGUAGES[LANGUAGES.index(manifest.language)]
            generated = generate(saved.drawing, language, plain=not job.record.trace, strict=manifest.strict)
            return origins_of(generated, {name: run.sources / name for name in saved.drawing.files}, saved)

    def of_line(source: SourceLine) -> Place | None:
        folder = Path(job.record.start.removeprefix(f"{job.record.folder}/work").lstrip("/"))
        paths = [run.sources / folder / source.file, run.sources / source.file]
        found = (path for path in paths if path.is_relative_to(run.sources) and path.is_file())
        return next((Place(str(path), source.line) for path in found), None)

    return Origins(of_line, by_hand=True)

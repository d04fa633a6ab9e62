"""One job from end to end: upload, compile, submit, watch, collect."""

import os
from contextlib import closing, suppress

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Cancelled, Progress
from remote import outcomes
from remote.building import build_monitor, build_program
from remote.folder import JobFolder
from remote.hosts import Host
from remote.job import Job, Observer, Outcome
from remote.record import JobRecord, JobState
from remote.schedulers import Scheduler, choose_scheduler
from remote.scripts import job_scripts
from remote.site import Site
from remote.transports import connect
from remote.transports.base import ConnectionLost, Transport
from remote.watching import watch
from tracer.monitor import library_sources
from tracer.runs import RunFolder

_STDERR_EXAMINED = 1 << 16


def run_job(job: Job, host: Host, run: RunFolder, observer: Observer, progress: Progress) -> Outcome:
    """Run the job and fill the run folder, but for its manifest and trace. Blocks until the job has ended.

    Trouble with the host, the login or its tools raises UserError. What becomes of the program is the Outcome.
    """
    choose_scheduler(host)  # refuse before asking for a password
    try:
        with closing(connect(host, observer, progress)) as transport:
            return run_connected(job, host, transport, run, observer, progress)
    except Cancelled:
        return outcomes.cancelled()


def run_connected(
    job: Job, host: Host, transport: Transport, run: RunFolder, observer: Observer, progress: Progress
) -> Outcome:
    """As `run_job`, over a transport that is open already. Raises Cancelled if stopped before the job starts."""
    scheduler = choose_scheduler(host)
    folder = JobFolder(Site.probe(host, transport, job.program.language, progress))
    record = JobRecord(run, folder.id, host.name, str(folder.path))
    try:
        _keep_sources(job, run)
        if failed := _prepare(job, folder, run, progress):
            return failed
        progress.raise_if_cancelled()
        return _execute(job, folder, scheduler, record, run, observer, progress)
    except ConnectionLost as lost:
        if record.state is JobState.NEW:
            raise
        advice = f"The job goes on without it, and leaves its output and files in {folder.path} there."
        raise ConnectionLost(lost.findings[0].message, advice, kind="connection_lost") from None
    except OSError as error:
        if isinstance(error, BrokenPipeError):  # the observer's reader has gone: not a fault of the run folder
            raise
        message = f"The run cannot be written: {error.strerror or error}."
        raise UserError(message, "Choose another place, or make room there.", Place(str(run.path))) from None
    finally:
        # Results that have not been collected stay on the host. A job that nobody waits for any more is stopped.
        with suppress(UserError, OSError):
            if record.state in (JobState.NEW, JobState.COLLECTED):
                folder.remove()
            elif record.state is not JobState.ENDED:
                folder.run(scheduler.cancel())


def _keep_sources(job: Job, run: RunFolder) -> None:
    for name, content in job.program.files.items():
        (run.sources / name).parent.mkdir(parents=True, exist_ok=True)
        (run.sources / name).write_bytes(content)
    for log in (run.build_log, run.stdout, run.stderr):
        log.write_bytes(b"")


def _prepare(job: Job, folder: JobFolder, run: RunFolder, progress: Progress) -> Outcome | None:
    """Upload and compile. Returns an outcome only if the program does not build."""
    monitor = library_sources() if job.trace else {}
    files = job_scripts(job, folder)
    files |= {f"work/{name}": content for name, content in job.program.files.items()}
    files |= {f"monitor/{name}": content for name, content in monitor.items()}
    progress.report("Preparing" if folder.site.host.is_local else "Uploading")
    folder.upload(files, progress)
    if job.program.language != "python":
        compiler = build_program(folder, job.program, progress)
        # The linker names sources by their full path.
        log = compiler.stdout.replace(f"{folder.path}/work/".encode(), b"")
        run.build_log.write_bytes(log)
        if compiler.code:
            return outcomes.build_failed(log or compiler.stderr)
    if monitor:
        build_monitor(folder, monitor, progress)
    return None


def _execute(
    job: Job,
    folder: JobFolder,
    scheduler: Scheduler,
    record: JobRecord,
    run: RunFolder,
    observer: Observer,
    progress: Progress,
) -> Outcome:
    record.advance(JobState.SUBMITTING)
    folder.check(folder.run(scheduler.submit("start.sh")), "Starting the job")
    record.advance(JobState.SUBMITTED)
    progress.report("Running")
    ending = watch(folder, scheduler, run, observer, progress)
    record.advance(JobState.ENDED)

    progress.report("Collecting")
    rank_exits = folder.run("cat rank_exits").stdout.decode(errors="replace")
    folder.collect(run, job.program.files)
    record.advance(JobState.COLLECTED)
    with run.stderr.open("rb") as stderr:
        stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_EXAMINED))
        return outcomes.explain(job, ending, rank_exits, stderr.read().decode(errors="replace"))

"""One job from end to end: upload, compile, submit, watch, collect."""

import os
import re
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from groundwork.errors import UserError
from groundwork.findings import Finding, Place
from groundwork.progress import Cancelled, Progress
from remote import linkage, outcomes, projects
from remote.building import build_monitor, build_program
from remote.folder import JobFolder
from remote.hosts import Host
from remote.job import Job, Observer, Outcome
from remote.launchers import choose_launcher
from remote.record import JobRecord, JobState
from remote.schedulers import Refused, Scheduler, Ticket, choose_scheduler
from remote.scripts import job_scripts, python_command
from remote.site import Site
from remote.transports import connect
from remote.transports.base import ConnectionLost, Transport
from remote.watching import watch
from tracer.monitor import api_sources, library_sources
from tracer.runs import RunFolder

_STDERR_EXAMINED = 1 << 16


@dataclass(frozen=True)
class _Prepared:
    log: bytes = b""
    command: list[str] | None = None  # None if the program does not build
    start: str = ""
    linked: linkage.Linkage | None = None
    remarks: tuple[Finding, ...] = ()


def run_job(
    job: Job,
    host: Host,
    run: RunFolder,
    observer: Observer,
    progress: Progress,
    begin: Callable[[], None] = lambda: None,
) -> Outcome:
    """Run the job and fill the run folder, but for its manifest and trace. Blocks until the job has ended.

    Trouble with the host, the login or its tools raises UserError. What becomes of the program is the Outcome.
    `begin` is called once the host has done its part of the build. Until then the run folder is not touched.
    """
    try:
        with closing(connect(host, observer, progress)) as transport:
            return run_connected(job, host, transport, run, observer, progress, begin)
    except Cancelled:
        return outcomes.cancelled()


def run_connected(
    job: Job,
    host: Host,
    transport: Transport,
    run: RunFolder,
    observer: Observer,
    progress: Progress,
    begin: Callable[[], None] = lambda: None,
) -> Outcome:
    """As `run_job`, over a transport that is open already. Raises Cancelled if stopped before the job starts."""
    folder = JobFolder(Site.probe(host, transport, job.program.language, progress))
    scheduler, ticket = choose_scheduler(folder.site.host), Ticket(folder.id, str(folder.path))
    record = JobRecord(run, folder.id, host.name, str(folder.path))
    try:
        prepared = _prepare(job, folder, progress)
        progress.raise_if_cancelled()
        begin()
        _keep_sources(job, run, prepared.log)
        if prepared.command is None:
            return outcomes.build_failed(prepared.log)
        folder.add(job_scripts(job, folder, prepared.command, prepared.start))
        outcome = _execute(job, folder, scheduler, record, run, observer, progress)
        remarks = prepared.remarks + outcome.remarks
        ran = outcome.status == "succeeded" or (outcome.finding and outcome.finding.kind == "crash")
        if job.trace and ran and not any(run.raw.glob("*.notes")):
            linked = prepared.linked or linkage.examine(folder, prepared.command, prepared.start, Progress())
            remarks += (linkage.why_untraced(linked, outcome.status == "succeeded"),)
        return replace(outcome, remarks=remarks)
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
                scheduler.cancel(transport, ticket)


def _keep_sources(job: Job, run: RunFolder, build_log: bytes) -> None:
    for name, content in job.program.files.items():
        (run.sources / name).parent.mkdir(parents=True, exist_ok=True)
        (run.sources / name).write_bytes(content)
    run.build_log.write_bytes(build_log)
    for log in (run.stdout, run.stderr):
        log.write_bytes(b"")


def _prepare(job: Job, folder: JobFolder, progress: Progress) -> _Prepared:
    """Upload and build, and settle on the MPI."""
    program, site = job.program, folder.site
    if program.recipe != "command":
        choose_launcher(site, job.ranks, folder.scratch)  # refuse before the work
    monitor = library_sources() if job.trace else {}
    files = {f"api/{name}": content for name, content in (api_sources("c") | api_sources("python")).items()}
    files |= {f"monitor/{name}": content for name, content in monitor.items()}
    progress.report("Preparing" if site.host.is_local else "Uploading")
    folder.upload(files, program, progress)
    prepared = _build(job, folder, progress)
    if prepared.command is None:
        return prepared
    if program.recipe in ("make", "cmake", "command"):
        words = job.arguments if program.recipe == "command" else prepared.command[:1]
        linked = linkage.examine(folder, words, prepared.start, progress)
        folder.site = linkage.site_for(linked, site, progress)
        prepared = replace(prepared, start=linked.start, linked=linked)
        launcher = choose_launcher(folder.site, job.ranks, folder.scratch)
        if folder.site is not site:
            message = f"The program is linked with {launcher.mpi}, so that was used: {launcher.words[0]}."
            prepared = replace(prepared, remarks=(Finding("own_mpi", message, severity="info"),))
    if monitor:
        build_monitor(folder, monitor, progress)
    return prepared


def _build(job: Job, folder: JobFolder, progress: Progress) -> _Prepared:
    program, words = job.program, list(job.arguments)
    if program.recipe == "command":
        if re.fullmatch(r"(.*/)?python[\d.]*", words[0]) and words[1:] and words[1].endswith(".py"):
            words[:2] = python_command(*words[:2])
        return _Prepared(command=words, start=program.folder)
    work = folder.path / "work"
    start = str(work / program.folder)
    if program.language == "python":
        script = program.sources[0] if program.folder == "." else str(work / program.sources[0])
        return _Prepared(command=[*python_command(folder.site.python(), script), *words], start=start)
    by_build_file = program.recipe in ("make", "cmake")
    reply = (projects.build_project if by_build_file else build_program)(folder, program, progress)
    log = reply.stdout.replace(os.fsencode(f"{work}/"), b"")  # the linker names sources by their full path
    if reply.code:
        return _Prepared(log or reply.stderr)
    built = projects.built_program(folder, program) if by_build_file else f"{folder.path}/program"
    return _Prepared(log, [built, *words], start)


def _execute(
    job: Job,
    folder: JobFolder,
    scheduler: Scheduler,
    record: JobRecord,
    run: RunFolder,
    observer: Observer,
    progress: Progress,
) -> Outcome:
    transport, ticket = folder.site.transport, Ticket(folder.id, str(folder.path))
    record.advance(JobState.SUBMITTING)
    try:
        scheduler.submit(transport, ticket)
    except Refused:
        record.advance(JobState.COLLECTED)
        raise
    record.advance(JobState.SUBMITTED)
    progress.report("Running")
    ending = watch(folder, scheduler, run, observer, progress, job.read_input)
    record.advance(JobState.ENDED)

    progress.report("Collecting")
    rank_exits = folder.run("cat rank_exits").stdout.decode(errors="replace")
    last_word = scheduler.last_word(transport, ticket) if outcomes.needs_last_word(ending) else None
    built = projects.built_files(folder) if job.program.recipe in ("make", "cmake") else []
    folder.collect(run, [*job.program.files, *built])
    record.advance(JobState.COLLECTED)
    with run.stderr.open("rb") as stderr:
        stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_EXAMINED))
        return outcomes.explain(job, ending, rank_exits, stderr.read().decode(errors="replace"), last_word)

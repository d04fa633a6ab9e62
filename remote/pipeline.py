"""One job from end to end: upload, compile, submit, watch, collect."""

import os
import re
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from remote import outcomes
from remote.attending import Attendance, Keeper, writing
from remote.building import libraries, linkage, projects, standalone
from remote.building.compiling import build_monitor, build_program
from remote.building.probe_flags import LINKER_SCRIPT, with_probes
from remote.building.threads import with_threads_settled
from remote.folder import HostFolder, JobFolder
from remote.hosts.settings import Host
from remote.hosts.site import Site
from remote.job import Job, Observer, Outcome
from remote.launchers import choose_launcher
from remote.persisting import persist
from remote.record import JobRecord, OpenJob
from remote.scripts import job_scripts, python_command
from remote.transfers.collecting import results_script
from remote.transfers.uploading import upload
from remote.transports import connect, is_connected
from remote.transports.base import Transport
from tracer.monitor import api_sources, library_sources
from tracer.probes.orders import CONTROL_FILE
from tracer.runs import RunFolder


@dataclass(frozen=True)
class _Prepared:
    log: bytes = b""
    command: list[str] | None = None  # None if the program does not build
    start: str = ""
    linked: linkage.Linkage | None = None
    remarks: tuple[Finding, ...] = ()


def run_job(
    job: Job, host: Host, run: RunFolder, observer: Observer, progress: Progress, keeper: Keeper | None = None
) -> Outcome:
    """Run the job and fill the run folder, but for its manifest and trace. Blocks until the job has ended.

    Trouble with the host, the login or its tools raises UserError, and an observer who leaves raises Detached.
    What becomes of the program is the Outcome.
    """
    try:
        with closing(connect(host, observer, progress)) as transport:
            return run_connected(job, host, transport, run, observer, progress, keeper)
    except Cancelled:
        return outcomes.cancelled()


def run_connected(
    job: Job,
    host: Host,
    transport: Transport,
    run: RunFolder,
    observer: Observer,
    progress: Progress,
    keeper: Keeper | None = None,
) -> Outcome:
    """As `run_job`, over a transport that is open already. Raises Cancelled if stopped before the job starts."""
    keeper = keeper or Keeper()
    site = persist(lambda: Site.probe(host, transport, job.program.language, progress), observer, progress, False)
    if standalone.is_standalone(job.program, host):
        site = standalone.standalone_site(site, job.program.language == "cpp", progress)
        job = replace(job, ranks=1, program=standalone.with_options(job.program, site))
    elif host.is_target:
        observer.notice("This program needs MPI, so the host's 'cc' and 'runner' are not used.")
    if warning := site.login_node_warning:
        observer.notice(f"{warning.message} {warning.advice}")
    site = with_threads_settled(site, job.program, job.ranks)
    keeper.threads = site.host.threads
    folder, attempts = JobFolder(site), 0

    def prepare() -> _Prepared:
        nonlocal attempts
        if (attempts := attempts + 1) > 1:  # its compiler may still be at work
            folder.remove()
            folder.site = site
        return _prepare(job, folder, progress)

    with ExitStack() as claim, ExitStack() as undo, writing(run):
        undo.callback(_abandon, folder)
        prepared = persist(prepare, observer, progress, may_leave=False)
        progress.raise_if_cancelled()
        keeper.begin()
        _keep_sources(job, run, prepared.log)
        if prepared.command is None:
            return outcomes.build_failed(prepared.log)
        opened = OpenJob(run, _record_of(job, folder, prepared))
        claim.enter_context(opened.claimed())
        undo.callback(opened.forget)
        opened.store()
        opened.enlist()
        undo.pop_all()
        return Attendance(opened, folder, observer, progress, keeper).see_through(job.read_input)


def resume_job(job: OpenJob, host: Host, observer: Observer, progress: Progress, keeper: Keeper) -> Outcome:
    """As `run_job`, for a job that was left at any point after its record was made."""
    with job.claimed(), closing(connect(host, observer, progress)) as transport:
        job = OpenJob.of_run(job.run)  # whoever had it before may have got further
        job.enlist()  # its folder may have been moved
        folder = HostFolder(host, transport, PurePosixPath(job.record.folder))
        return Attendance(job, folder, observer, progress, keeper).see_through(lambda: b"")


def _abandon(folder: JobFolder) -> None:
    with suppress(UserError, OSError):
        if is_connected(folder.host):
            folder.remove()


def _record_of(job: Job, folder: JobFolder, prepared: _Prepared) -> JobRecord:
    return JobRecord(
        id=folder.id,
        host=folder.host.name,
        folder=str(folder.path),
        scheduler=folder.host.scheduler or "none",
        ranks=job.ranks,
        language=job.program.language,
        recipe=job.program.recipe,
        command=tuple(prepared.command or ()),
        start=prepared.start,
        linkage=prepared.linked.kind if prepared.linked else "",
        trace=job.trace,
        timeout=job.timeout,
        remarks=prepared.remarks,
    )


def _keep_sources(job: Job, run: RunFolder, build_log: bytes) -> None:
    for name, content in job.program.files.items():
        (run.sources / name).parent.mkdir(parents=True, exist_ok=True)
        (run.sources / name).write_bytes(content)
    run.build_log.write_bytes(build_log)
    for log in (run.stdout, run.stderr):
        log.write_bytes(b"")


def _prepare(job: Job, folder: JobFolder, progress: Progress) -> _Prepared:
    """Upload and build, settle on the MPI, and write the scripts."""
    program, site = job.program, folder.site
    if program.recipe != "command":
        choose_launcher(site, job.ranks, folder.scratch)  # refuse before the work
    monitor = library_sources() if job.trace and not site.is_standalone else {}
    files = {f"api/{name}": text for kind in ("c", "python", "tbb") for name, text in api_sources(kind).items()}
    files |= {f"monitor/{name}": content for name, content in monitor.items()}
    library = libraries.library_for(program)
    files |= {f"api/{name}": content for name, content in libraries.sources_of(library).items()}
    upload(folder, files | LINKER_SCRIPT, program, progress)
    if library:
        job = replace(job, program=libraries.with_library(folder, program, library, job.trace, progress))
    job, on_probes = with_probes(job, folder, progress) if monitor else (job, ())
    prepared = _build(job, folder, progress)
    if (command := prepared.command) is None:
        return prepared
    if site.is_standalone:
        prepared = replace(prepared, linked=linkage.Linkage(standalone.STANDALONE))
    elif program.recipe in ("make", "cmake", "command"):
        words = job.arguments if program.recipe == "command" else command[:1]
        linked = linkage.examine(folder, words, prepared.start, progress)
        folder.site = linkage.site_for(linked, site, progress)
        prepared = replace(prepared, start=linked.start, linked=linked)
        launcher = choose_launcher(folder.site, job.ranks, folder.scratch)
        if folder.site is not site:
            message = f"The program is linked with {launcher.mpi}, so that was used: {launcher.words[0]}."
            prepared = replace(prepared, remarks=(Finding("own_mpi", message, severity="info"),))
    if monitor:
        build_monitor(folder, monitor, progress)
    built = projects.built_files(folder) if program.recipe in ("make", "cmake") else []
    scripts = job_scripts(job, folder, command, prepared.start)
    if site.is_standalone:
        scripts["rank.sh"] = standalone.rank_script(job, folder, command, prepared.start)
    folder.add({**scripts, "results.sh": results_script([*program.files, *built]), CONTROL_FILE: b""})
    return replace(prepared, remarks=prepared.remarks + on_probes)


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

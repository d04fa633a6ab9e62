"""From a job to a finished run folder, whoever wrote its sources."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from ide.workflows.faults import Origins, explain_run
from ide.workflows.results import RunResult
from remote.hosts import Host
from remote.job import Job, Observer
from remote.pipeline import run_job
from tracer.assemble import assemble_trace
from tracer.runs import Manifest, RunFolder
from tracer.trace import Trace


def begin_manifest(job: Job, host: Host) -> Manifest:
    started = datetime.now().astimezone().isoformat(timespec="seconds")
    program = job.program
    return Manifest(name=program.name, language=program.language, ranks=job.ranks, host=host.name, started=started)


def carry_out(
    job: Job, host: Host, run: RunFolder, manifest: Manifest, origins: Origins, observer: Observer, progress: Progress
) -> RunResult:
    """`manifest` is that in the folder. Trouble with the host is raised; what the program does is in the result."""
    try:
        outcome = run_job(job, host, run, observer, progress)
    except UserError as error:
        manifest.status = "unfinished" if run.job_file.exists() else "not_started"
        manifest.findings = list(error.findings)
        run.write_manifest(manifest)
        raise
    manifest.status, manifest.exit_code = outcome.status, outcome.exit_code
    run.write_manifest(manifest)  # reading a large trace takes long, and may be stopped
    trace, faults = _read_trace(run, progress)
    if outcome.status == "succeeded" and any(fault.severity == "error" for fault in faults):
        manifest.status = "failed"
    manifest.findings = [*faults, *explain_run(outcome.finding, run, trace, origins)]
    manifest.findings.sort(key=lambda finding: finding.severity != "error")
    run.write_manifest(manifest)
    return RunResult(run, manifest, trace)


def _read_trace(run: RunFolder, progress: Progress) -> tuple[Trace | None, Sequence[Finding]]:
    try:
        # Whoever stops a program still wants to see what it did.
        return assemble_trace(run, Progress(progress.report) if progress.cancelled else progress), ()
    except Cancelled:
        return None, ()
    except UserError as error:
        ran_wrongly = error.findings[0].kind == "wrong_launcher"
        return None, [fault if ran_wrongly else replace(fault, severity="warning") for fault in error.findings]

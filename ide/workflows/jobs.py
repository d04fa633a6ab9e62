"""From a job to a finished run folder, whoever wrote its sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from groundwork.errors import UserError
from groundwork.files import write_atomically
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from ide.workflows.faults import Origins, explain_run
from ide.workflows.folders import claim_run_folder, clear_run, prune_runs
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
    manifest = Manifest(name=program.name, language=program.language, ranks=job.ranks, host=host.name, started=started)
    manifest.strict, manifest.replay = job.recording.strict, job.recording.replay.run if job.recording.replay else ""
    return manifest


@dataclass(frozen=True)
class Plan:
    job: Job
    host: Host
    manifest: Manifest
    origins: Origins
    folder: Path | None  # by default a new one in the user's data folder
    inputs: Sequence[Path] = ()  # what the run is made from, and so must not replace
    drawing: str | None = None


def carry_out(plan: Plan, observer: Observer, progress: Progress) -> RunResult:
    """Trouble with the host is raised; what the program does is in the result."""
    run, manifest = claim_run_folder(plan.folder, plan.manifest.name, plan.inputs), plan.manifest
    holds_old_run = run.manifest_file.exists()

    def write_head() -> None:
        run.write_manifest(manifest)
        if plan.drawing is not None:
            write_atomically(run.drawing, plan.drawing)

    def replace_old_run() -> None:
        nonlocal holds_old_run
        if holds_old_run:
            clear_run(run)
            holds_old_run = False
            write_head()

    if not holds_old_run:
        write_head()
    try:
        outcome = run_job(plan.job, plan.host, run, observer, progress, replace_old_run)
    except UserError as error:
        if not holds_old_run:
            manifest.status = "unfinished" if run.job_file.exists() else "not_started"
            manifest.findings = list(error.findings)
            run.write_manifest(manifest)
        raise
    if holds_old_run:
        raise Cancelled
    manifest.status, manifest.exit_code = outcome.status, outcome.exit_code
    run.write_manifest(manifest)  # reading a large trace takes long, and may be stopped
    trace, faults = _read_trace(run, progress)
    if outcome.status == "succeeded" and any(fault.severity == "error" for fault in faults):
        manifest.status = "failed"
    manifest.findings = [*faults, *explain_run(outcome.finding, run, trace, plan.origins), *outcome.remarks]
    manifest.findings.sort(key=lambda finding: finding.severity != "error")
    run.write_manifest(manifest)
    return RunResult(run, manifest, trace, () if plan.folder else prune_runs(plan.inputs))


def _read_trace(run: RunFolder, progress: Progress) -> tuple[Trace | None, Sequence[Finding]]:
    try:
        # Whoever stops a program still wants to see what it did.
        return assemble_trace(run, Progress(progress.report) if progress.cancelled else progress), ()
    except Cancelled:
        return None, ()
    except UserError as error:
        ran_wrongly = error.findings[0].kind == "wrong_launcher"
        return None, [fault if ran_wrongly else replace(fault, severity="warning") for fault in error.findings]

"""From a job to a finished run folder, whoever wrote its sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from groundwork.errors import UserError
from groundwork.files import write_atomically
from groundwork.findings import Finding
from groundwork.progress import Cancelled, Progress
from ide.workflows.jobs.faults import Origins, explain_run
from ide.workflows.jobs.folders import claim_run_folder, clear_run, prune_runs
from ide.workflows.jobs.live import Live
from ide.workflows.results import RunResult
from remote.attending import Keeper
from remote.hosts.settings import Host
from remote.job import Job, Observer, Outcome
from remote.pipeline import run_job
from remote.record import OpenJob
from remote.transfers.mirror import Mirror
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
    keeper = _NewRun(run, plan, observer)
    try:
        outcome = run_job(plan.job, plan.host, run, observer, progress, keeper)
    except UserError as error:
        if not keeper.holds_old_run:
            manifest.status = "unfinished" if run.job_file.exists() else "not_started"
            manifest.findings = list(error.findings)
            run.write_manifest(manifest)
        raise
    if keeper.holds_old_run:
        raise Cancelled
    return replace(keeper.finish(outcome, progress), notes=() if plan.folder else prune_runs(plan.inputs))


class RunKeeper(Keeper):
    def __init__(self, run: RunFolder, manifest: Manifest, origins: Origins, observer: Observer) -> None:
        self._run, self._manifest, self._origins, self._observer = run, manifest, origins, observer
        self._deadlock: Finding | None = None
        self._settled = False

    def follow(self, job: OpenJob, mirror: Mirror, progress: Progress) -> None:
        Live(job, self._manifest, mirror, self._observer, progress).follow(self._on_deadlock)

    def settle(self, outcome: Outcome) -> None:
        outcome, manifest, self._settled = self._judged(outcome), self._manifest, True
        manifest.status, manifest.exit_code = outcome.status, outcome.exit_code
        manifest.findings = [*filter(None, [outcome.finding]), *outcome.remarks]
        self._run.write_manifest(manifest)  # reading a large trace takes long, and may be stopped

    def finish(self, outcome: Outcome, progress: Progress) -> RunResult:
        if not self._settled:
            self.settle(outcome)
        run, manifest, outcome = self._run, self._manifest, self._judged(outcome)
        trace, faults = _read_trace(run, progress)
        if outcome.status == "succeeded" and any(fault.severity == "error" for fault in faults):
            manifest.status = "failed"
        manifest.findings = [*faults, *explain_run(outcome.finding, run, trace, self._origins), *outcome.remarks]
        manifest.findings.sort(key=lambda finding: finding.severity != "error")
        run.write_manifest(manifest)
        return RunResult(run, manifest, trace)

    def _on_deadlock(self, finding: Finding | None) -> None:
        if not self.wants_stop:
            self._deadlock = finding
            self.wants_stop = self._observer.deadlock(finding)

    def _judged(self, outcome: Outcome) -> Outcome:
        if self._deadlock and outcome.status == "cancelled":
            return replace(outcome, status="failed", finding=self._deadlock)
        return outcome


class _NewRun(RunKeeper):
    """An earlier run in the folder stays until the new one has been built."""

    def __init__(self, run: RunFolder, plan: Plan, observer: Observer) -> None:
        super().__init__(run, plan.manifest, plan.origins, observer)
        self._drawing, self.holds_old_run = plan.drawing, run.manifest_file.exists()
        if not self.holds_old_run:
            self._write_head()

    def begin(self) -> None:
        self._manifest.threads = self.threads
        if self.holds_old_run:
            clear_run(self._run)
            self.holds_old_run = False
        self._write_head()
        self._observer.following(self._run, self._manifest.ranks)

    def _write_head(self) -> None:
        self._run.write_manifest(self._manifest)
        if self._drawing is not None:
            write_atomically(self._run.drawing, self._drawing)


def _read_trace(run: RunFolder, progress: Progress) -> tuple[Trace | None, Sequence[Finding]]:
    try:
        # Whoever stops a program still wants to see what it did.
        return assemble_trace(run, Progress(progress.report) if progress.cancelled else progress), ()
    except Cancelled:
        return None, ()
    except UserError as error:
        ran_wrongly = error.findings[0].kind == "wrong_launcher"
        return None, [fault if ran_wrongly else replace(fault, severity="warning") for fault in error.findings]

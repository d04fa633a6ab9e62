"""The findings on a run, with what only its folder knows: how it was started, and how it ended."""

from dataclasses import replace

from groundwork.findings import Finding, errors_in
from ide.workflows.results import RunResult
from tracer.runs import Manifest
from viz.analysis.diagnosis import Diagnosis, diagnose, errors_of
from viz.analysis.index import Index

MOST_UNASKED = 200_000  # intervals; in more, looking for what was slow would hold up the end of a run


def diagnose_run(manifest: Manifest, index: Index) -> Diagnosis:
    diagnosis = index.shared(diagnose)
    caveats = list(diagnosis.caveats)
    if manifest.status != "succeeded" and not index.shared(errors_of):
        caveats += [f"The run did not succeed. {each.message}" for each in errors_in(manifest.findings)[:1]]
    if manifest.strict:
        caveats.append("The run was strict: each standard send waited for its receive.")
    if manifest.replay:
        caveats.append("The run was a replay: receives from any rank waited for the senders of an earlier run.")
    return replace(diagnosis, caveats=caveats)


def with_errors(ending: list[Finding], errors: list[Finding]) -> list[Finding]:
    """How a run ended, and the errors in its trace. A time-out that they explain is only a note."""
    known = {finding.kind for finding in ending}
    if errors and any(error.kind in ("deadlock", "collective_mismatch") for error in errors):
        ending = [replace(each, severity="info", advice="") if each.kind == "timeout" else each for each in ending]
    return [*(error for error in errors if error.kind not in known), *ending]


def all_findings(manifest: Manifest, diagnosis: Diagnosis | None) -> list[Finding]:
    """Errors first: those in the trace, how the run ended, and then what was slow."""
    found = [each.finding for each in diagnosis.findings] if diagnosis else []
    errors = errors_in(found)
    # What the trace says of a deadlock is fuller than what was known when the job was stopped.
    ending = [each for each in manifest.findings if each.kind not in {"cancelled", *(error.kind for error in errors)}]
    told = [*with_errors(ending, errors), *(each for each in found if each.severity != "error")]
    return sorted(told, key=lambda finding: finding.severity != "error")


def unasked_findings(result: RunResult) -> tuple[list[Finding], int | None]:
    """All that is told when a run ends, and the number of warnings on speed if it was quick to find."""
    ending = [finding for finding in result.manifest.findings if finding.kind != "cancelled"]
    if result.trace is None:
        return ending, 0
    index = Index(result.trace)
    told = with_errors(ending, [found.finding for found in index.shared(errors_of)])
    if result.manifest.status != "succeeded":
        return told, 0
    if len(result.trace.intervals) > MOST_UNASKED:
        return told, None
    return told, sum(found.finding.severity == "warning" for found in index.shared(diagnose).findings)

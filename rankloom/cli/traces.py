"""Commands that look at a trace."""

import json
import shlex
from typing import TYPE_CHECKING

import typer

from groundwork.errors import UserError
from groundwork.words import counted
from rankloom.cli.bar import begin
from rankloom.cli.opening import opened
from rankloom.cli.options import JsonOption, TraceArgument
from rankloom.cli.streams import Exit, labelled, show, tell, tell_notes

if TYPE_CHECKING:
    from ide.workflows.results import RunResult


def summary(path: TraceArgument, as_json: JsonOption = False) -> None:
    """Print the main figures of a run or a study."""
    from tracer.wording import worded
    from viz.analysis.scaling.study import load_study, study_folder
    from viz.analysis.scaling.words import describe_study
    from viz.analysis.summary import describe_summary, summarise

    if folder := study_folder(path):
        if as_json:
            raise UserError("--json is for a run, and this is a study.", "Read its study.json, or its study.csv.")
        show(describe_study(load_study(folder)))
        return
    trace = opened(path).required_trace()
    begin("Summing up")
    figures = summarise(trace)
    show(json.dumps(figures, indent=2) if as_json else worded(trace, describe_summary(figures)))
    tell_notes(trace.notes)


def diagnose(path: TraceArgument, as_json: JsonOption = False) -> None:
    """Say what was wrong or slow in a run, and what to change."""
    from ide.workflows.diagnosing import diagnose_run
    from viz.analysis.index import Index

    result = opened(path)
    begin("Looking for findings")
    diagnosis = diagnose_run(result.manifest, Index(result.required_trace()))
    findings = [found.finding for found in diagnosis.findings]
    if as_json:
        show(json.dumps(diagnosis.as_json(), indent=2))
    else:
        caveats = "\n".join(f"note: {caveat}" for caveat in diagnosis.caveats)
        show("\n\n".join(filter(None, [caveats, *map(labelled, findings), diagnosis.verdict])))
    if any(finding.severity == "error" for finding in findings):
        raise typer.Exit(Exit.FAILED)


def tell_findings(result: "RunResult") -> set[str]:
    """At the end of a run. Gives the kinds that it told."""
    from ide.workflows.diagnosing import unasked_findings

    findings, warnings = unasked_findings(result)
    tell(findings)
    command = shlex.join(["rankloom", "diagnose", str(result.folder.path)])
    if warnings is None:
        tell_notes([f"To see whether anything slowed it down: {command}"])
    elif warnings:
        tell_notes([f"{counted(warnings, 'thing')} slowed it down. For cause and cure: {command}"])
    return {finding.kind for finding in findings}

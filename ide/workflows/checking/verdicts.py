"""Checking a drawing for one size: its meaning, its requirements, and every way in which its ranks can meet."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from codegen.checker import DEFAULT_BUDGET, Verdict, check
from codegen.meaning.analysis import analyse
from codegen.meaning.launch import Launch, plan_launch
from codegen.meaning.program import Program
from codegen.model.drawing import Drawing
from codegen.storage.attachments import attachment_path, read_attached_files
from codegen.storage.files import DrawingFile
from groundwork.errors import FindingsError, UserError
from groundwork.findings import Finding, Place, Severity
from groundwork.progress import Progress
from groundwork.words import counted
from ide.workflows.sources import attachments_folder

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".py")
_SEVERITIES = ("error", "warning", "info")


@dataclass(frozen=True)
class CheckRequest:
    drawing: Drawing
    ranks: int
    parameters: Mapping[str, str] = field(default_factory=dict)
    like: DrawingFile | None = None  # the file that it came from, perhaps edited since
    base: Path | None = None  # the folder of its attached files
    budget: int = DEFAULT_BUDGET
    edition: int = 0  # counts the changes to its attached sources, each of which makes it another request


@dataclass(frozen=True)
class Checked:
    ranks: int
    verdict: Verdict
    launched: tuple[Program, Launch] | None = None  # None where the program cannot even start

    @property
    def headline(self) -> str:
        return f"{self.verdict.verdict.capitalize()} on {counted(self.ranks, 'rank')}"

    def as_json(self) -> dict[str, Any]:
        verdict = self.verdict
        findings = [finding.as_json() for finding in verdict.findings]
        return {"verdict": verdict.verdict, "findings": findings, "steps": verdict.steps, "states": verdict.states}

    def located_in(self, source: DrawingFile) -> "Checked":
        return replace(self, verdict=replace(self.verdict, findings=tuple(map(source.locate, self.verdict.findings))))


def invalid(ranks: int, error: UserError) -> Checked:
    return Checked(ranks, Verdict("invalid", error.findings))


def check_drawing(request: CheckRequest, progress: Progress) -> Checked:
    """A fault of the drawing is a verdict. A fault of the request, such as an unknown parameter, is a UserError."""
    analysis = analyse(request.drawing)
    if analysis.program is None:
        return Checked(request.ranks, Verdict("invalid", analysis.findings))
    try:
        launch = plan_launch(analysis.program, request.ranks, request.parameters)
        sources = _attached_sources(request.drawing, attachments_folder(request.base, request.like))
    except UserError as error:
        if error.findings[0].where == Place():
            raise
        return Checked(request.ranks, Verdict("invalid", (*error.findings, *analysis.findings)))
    verdict = check(analysis.program, launch, progress, request.budget, sources)
    findings = tuple(by_severity([*verdict.findings, *analysis.findings]))
    return Checked(request.ranks, replace(verdict, findings=findings), (analysis.program, launch))


def by_severity(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity))


def faults_by_step(findings: Iterable[Finding]) -> dict[str, Severity]:
    """The worst at each step. Every step that a deadlock holds up counts as an error."""
    marks = [replace(each, severity="error") if _holds_up(each) else each for each in findings]
    return {each.where.step: each.severity for each in reversed(by_severity(marks)) if each.where.step}


def steps_in_cycle(findings: Iterable[Finding]) -> set[str]:
    """Where the ranks of a deadlock's cycle wait. Its first finding names them; the others tell of all that wait."""
    waits = [each for each in findings if each.kind == "deadlock"]
    return {each.where.step for each in waits if each.where.step and set(each.ranks) & set(waits[0].ranks)}


def _holds_up(finding: Finding) -> bool:
    return finding.kind == "deadlock" and finding.severity == "info"


def attached_stamps(drawing: Drawing, folder: Path | None) -> dict[str, tuple[int, int] | None]:
    """Something of each attached source that changes when it is saved."""
    stamps: dict[str, tuple[int, int] | None] = {}
    for name in drawing.files:
        if folder and PurePath(name).suffix.lower() in _SOURCE_SUFFIXES:
            try:
                status = (folder / attachment_path(name)).stat()
                stamps[name] = status.st_mtime_ns, status.st_size
            except (OSError, UserError):
                stamps[name] = None
    return stamps


def _attached_sources(drawing: Drawing, folder: Path | None) -> dict[str, str]:
    """Data files are left unread: they may be large, and cannot call MPI."""
    contents: dict[str, bytes] = {}
    for index, name in enumerate(drawing.files):
        if PurePath(name).suffix.lower() in _SOURCE_SUFFIXES:
            try:
                contents |= read_attached_files(replace(drawing, files=(name,)), folder)
            except UserError as error:
                raise FindingsError([replace(error.findings[0], where=Place(key=f"files.{index}"))]) from None
    return {name: content.decode(errors="replace") for name, content in contents.items()}

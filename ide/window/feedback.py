"""Shows what the checker and the last run have to say, in every pane that it concerns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject

from codegen.model.drawing import Drawing
from groundwork.errors import UserError
from groundwork.findings import Finding, Place, errors_in
from groundwork.words import format_seconds
from ide.checking import Checker, Report, is_program, program_of
from ide.document import Document
from ide.results.sites import SiteLink
from ide.running import ShownRun
from ide.selection import selection_at
from ide.sources.places import SourcePlaces
from ide.verifying import Verifier
from ide.window.painted import PaintedRun
from ide.window.panes import Panes
from ide.window.run_bar import RunSettings
from ide.window.verdict import VerdictBar
from ide.window.watching import AttachmentWatcher
from ide.workflows.checking.verdicts import by_severity, faults_by_step, steps_in_cycle
from ide.workflows.diagnosing import with_errors
from tracer.runs import Status
from tracer.wording import extent
from viz.analysis.diagnosis import errors_of
from viz.analysis.summary import accuracy_of
from viz.views.timeline.causes import PATH

_ENDINGS: dict[Status, str] = {
    "succeeded": "Finished",
    "unfinished": "The run did not finish",
    "not_started": "The program did not start",
    "build_failed": "The program did not compile",
    "failed": "The program failed",
    "timed_out": "The time limit was reached",
    "cancelled": "Stopped",
}
_NO_TRACE = "This run left no trace. Problems and Output tell how it ended."


def _joined(first: Sequence[Finding], second: Sequence[Finding]) -> list[Finding]:
    known = {(finding.message, finding.where.step) for finding in second}
    return [*(each for each in first if (each.message, each.where.step) not in known), *second]


class Feedback(QObject):
    def __init__(self, document: Document, panes: Panes, settings: RunSettings) -> None:
        super().__init__(panes)
        self._document, self._panes, self._settings = document, panes, settings
        self.checker = Checker(self)
        self.verifier = Verifier(self)
        self.verdict_bar = VerdictBar(self.verifier)
        self.marks: dict[str, object] = {}  # what is painted over the rows
        self._report = Report()
        # A run's findings are shown only while the drawing is the program that ran.
        self._ran: Drawing | None = None
        self.painted = PaintedRun(document, panes.canvas, panes.results.shared)
        self._run_findings: Sequence[Finding] = ()
        self.places = SourcePlaces(panes.sources)
        self._attachments = AttachmentWatcher(self, document)
        self._attachments.changed.connect(self._verify)
        self._sites = SiteLink(panes.results.shared, self.places)
        panes.problems.picked.connect(self.places.show_problem)
        self.checker.checked.connect(self._show_report)
        document.changed.connect(self._follow_drawing)
        document.opened.connect(self._forget)
        document.saved.connect(self._verify)  # its attached files may be in another folder now
        settings.changed.connect(self._verify)
        self.verifier.changed.connect(self._show_verdict)
        self.verdict_bar.clicked.connect(self._explain_verdict)
        panes.ranks.watched.connect(self.verifier.want_ranks)
        settings.languages.currentIndexChanged.connect(self._follow_drawing)
        panes.problems.picked.connect(self._go_to)
        timeline = panes.results.timeline
        timeline.options_changed.connect(lambda: self.painted.show_path(timeline.options.get(PATH) == "shown"))
        self._show_verdict()

    @property
    def channels(self) -> Mapping[str, str]:
        return self._report.channels

    def close(self) -> None:
        self.checker.close()
        self.verifier.close()
        self._attachments.close()

    def begin_run(self, note: str) -> None:
        self._ran, self._run_findings = program_of(self._document.drawing), ()
        self.painted.show(None)
        self._panes.sources.clear_marks()
        self._panes.output.begin(note)
        self._panes.bring_forward(self._panes.output)
        self._show_marks()

    def show_run(self, run: ShownRun) -> str:
        """Gives one line on how it ended."""
        manifest, trace, panes = run.result.manifest, run.result.trace, self._panes
        if run.source:
            self._document.open(run.source)
            self._settings.recall(manifest)
            self._ran = program_of(run.source.drawing)
        elif run.sources:
            self._document.open(None)
            panes.sources.open(run.sources)
            self._settings.recall(manifest)
            self._ran = program_of(self._document.drawing)
        elif run.result.is_foreign:
            self._document.open(None)
        self.places.originals = run.result.originals
        ending = _ENDINGS[manifest.status] + " (strict)" * manifest.strict + " (replay)" * bool(manifest.replay)
        if trace is not None:
            ending += " (simulated)" * (trace.origin == "simulated")
            seconds = int(trace.threads.end.max(initial=0)) / 1e9
            ending += f" after {format_seconds(seconds)}, with {extent(trace)}"
        panes.results.set_results(run.results, _NO_TRACE)
        panes.show_results(run.results is not None)
        panes.hide_drawing(run.result.is_foreign)
        panes.past_runs.set_shown(run.result.folder.path)
        self.painted.show(run.results.index if run.results else None, self._ran)
        self._sites.show(trace)
        ending = f"{ending}. {accuracy_of(trace) if trace else ''}".rstrip()
        errors = [found.finding for found in run.results.index.shared(errors_of)] if run.results else []
        findings = with_errors([] if manifest.status == "cancelled" else manifest.findings, errors)
        if run.result.is_foreign:
            self._end_run("\n".join([f"Its format is {manifest.host}.", *run.notes]), findings)
            panes.bring_forward(panes.output)
            return f"Opened the {manifest.host} trace {run.result.folder.path}"
        self._end_run("\n".join([*run.notes, ending]), findings)
        return f"{ending} The run is in {run.result.folder.path}"

    def show_live_findings(self, findings: Sequence[Finding]) -> None:
        self._run_findings = findings
        self._show_marks()

    def show_failure(self, error: UserError, opening: bool = False) -> str:
        stopped = error.findings[0].kind == "cancelled"
        ending = "Stopped." if stopped else "The run cannot be opened." if opening else "Nothing ran."
        if error.findings[0].kind in ("connection_lost", "job_lost", "job_claimed"):
            ending = "The run was interrupted. Jobs lists what can still be collected."
        self._end_run(ending, () if stopped else error.findings)
        return ending

    def _end_run(self, ending: str, findings: Sequence[Finding]) -> None:
        self._run_findings = findings
        self._panes.output.end("\n".join([*map(str, findings), ending]))
        if findings:
            self._panes.bring_forward(self._panes.problems)
        self._show_marks()

    def _forget(self) -> None:
        self._ran = None
        self.painted.show(None)
        self.verifier.forget()
        self._sites.show(None)
        self._panes.results.set_results(None)
        self._panes.past_runs.set_shown(None)
        self._panes.show_results(False)
        self._panes.output.forget()
        self._panes.bring_forward(self._panes.code)
        self._show_marks()

    def _follow_drawing(self) -> None:
        self._panes.properties.set_language(self._settings.language)
        self.checker.request(self._document.drawing, self._settings.language)
        self._verify()
        self._show_marks()

    def _verify(self) -> None:
        self.verifier.request(replace(self._settings.check_request(), edition=self._attachments.edition))

    def _show_verdict(self) -> None:
        verifier = self.verifier
        waiting = "Unrolling…" if self._document.drawing.processes else "Draw a process to see its ranks here."
        self._panes.ranks.show_unrolled(verifier.unrolled, verifier.refusal or waiting)
        self._show_marks()

    def _explain_verdict(self) -> None:
        if checked := self.verifier.checked:
            self._panes.bring_forward(self._panes.problems)
            runs = checked.verdict.verdict == "safe" and not errors_in(self._report.findings)
            if runs or checked.verdict.schedule is not None:
                self._panes.show_ranks(True)

    def _show_report(self, report: Report) -> None:
        self._report = report
        if report.code:  # while there are errors the wires keep the labels that they had
            self._panes.canvas.describe_channels(report.channels)
        self._panes.code.show_code(report.code, self._settings.language)
        self._show_marks()

    def _show_marks(self) -> None:
        current = is_program(self._ran, self._document.drawing)
        checked = self.verifier.checked
        of_drawing = _joined(checked.verdict.findings if checked else (), self._report.findings)
        findings = by_severity(_joined(self._run_findings if current else (), of_drawing))
        self.marks = {"faults": faults_by_step(findings)}
        self.marks["language"] = self._settings.language
        self.marks["cycle"] = steps_in_cycle(checked.verdict.findings if checked else ())
        self.verdict_bar.set_unusable(self._settings.language if errors_in(self._report.findings) else None)
        self._panes.canvas.picture.mark(**self.marks)
        self._panes.problems.show_findings(findings)
        self._panes.count_problems(len(findings))
        self._panes.properties.show_findings(findings)

    def _go_to(self, place: Place) -> None:
        self._document.select(selection_at(place))
        to_edit = place.key or place.step_line or (place.step and not self._panes.results.isVisible())
        if self._document.selection == selection_at(place) and to_edit:
            self._panes.show_properties()
            self._panes.properties.focus_on(place.key, place.step_line)

"""Writing the report of a run or a study."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

from codegen.model.drawing import Drawing
from codegen.storage.files import load_drawing
from groundwork.errors import UserError
from groundwork.files import write_atomically
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.diagnosing import all_findings, diagnose_run
from ide.workflows.portraits import marks_of_run, portrait_of
from ide.workflows.results import RunResult, open_trace
from viz.analysis.index import Index
from viz.analysis.scaling.study import load_study, study_folder
from viz.report.document import Block, Document, Words
from viz.report.of_run import RunFacts, report_of_run
from viz.report.of_study import report_of_study

SUFFIXES = (".html", ".htm", ".pdf")
_PAINTED = "Each row shows its share of the time, and each wire its traffic."


def write_report(source: Path, output: Path, progress: Progress) -> list[str]:
    """`source` is a run, another tool's trace or a study. Gives notes on what had to be left out."""
    report_suffix(output)
    reporter = Reporter(progress)
    folder = study_folder(source)
    reporter.write(reporter.of_study(folder) if folder else reporter.of_run(open_trace(source, progress)), output)
    return reporter.notes


def report_suffix(path: Path) -> str:
    if path.is_dir():
        raise UserError("This is a folder.", "Name a file, such as report.html.", Place(str(path)))
    if path.suffix.lower() not in SUFFIXES:
        raise UserError("A report is written as HTML or PDF.", "End its name in .html or .pdf.", Place(str(path)))
    return path.suffix.lower()


class Reporter:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.notes: list[str] = []

    def of_run(self, run: RunResult, index: Index | None = None) -> Document:
        """`index` is that of the run's trace, for those who have it already."""
        manifest, index = run.manifest, index or (Index(run.trace) if run.trace else None)
        self._progress.report("Looking for findings")
        diagnosis = diagnose_run(manifest, index) if index else None
        findings = all_findings(manifest, diagnosis)
        drawing, blocks = self._picture(
            run.folder.drawing, manifest.ranks, lambda drawing: marks_of_run(drawing, manifest, index, findings)
        )
        if drawing and index and not isinstance(blocks[0], Words):
            blocks.append(Words(_PAINTED, "aside"))
        defaults = {name: each.default for name, each in drawing.parameters.items()} if drawing else {}
        facts = RunFacts(run.folder, manifest, findings, index, diagnosis, blocks, defaults)
        return report_of_run(facts, self._progress)

    def of_study(self, folder: Path) -> Document:
        study, blocks = load_study(folder), list[Block]()
        path = folder / study.design.subject.paths[0]
        if study.design.subject.kind == "drawing" and path.resolve().is_relative_to(folder.resolve()):
            _, blocks = self._picture(path, max(study.design.ranks), lambda _: {})
        return report_of_study(study, blocks, self._progress)

    def write(self, document: Document, output: Path) -> None:
        write_atomically(output, self.render(document, report_suffix(output)))

    def render(self, document: Document, suffix: str) -> bytes:
        self._progress.report("Writing the report")
        if suffix == ".pdf":  # only then is its library loaded
            from viz.report.pdf import as_pdf as convert
        else:
            from viz.report.html import as_html as convert
        content = convert(document, f"Rankloom {version('rankloom')}")
        self._progress.raise_if_cancelled()
        return content

    def _picture(
        self, path: Path, ranks: int, marks: Callable[[Drawing], Mapping[str, object]]
    ) -> tuple[Drawing | None, list[Block]]:
        """A report is still worth having where its drawing is damaged, or Qt's libraries are missing."""
        drawing = None
        if not path.exists():
            return None, []
        try:
            drawing = load_drawing(path).drawing
            return drawing, [portrait_of(drawing, ranks, marks(drawing), self._progress)]
        except UserError as error:
            self.notes.append(f"The report lacks the drawing. {error.findings[0]}")
            return drawing, [Words(f"The drawing is left out. {error.findings[0].message}", "caveat")]

"""One archive of a student's work: the drawing, plain sources, the report of a run, and what the checks said."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from codegen.storage.files import load_drawing
from codegen.targets.generate import generate
from groundwork.errors import UserError
from groundwork.files import read_bytes, replacing
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.grading.archives import MOST_BYTES, read_hand_in
from ide.workflows.labs.checking import CheckingRequest, check_work
from ide.workflows.labs.judging import Marks, Verdict
from ide.workflows.labs.library import files_in
from ide.workflows.labs.programs import find_program
from ide.workflows.reporting import Reporter
from ide.workflows.results import open_run
from ide.workflows.sources import located_in, program_files
from remote.job import Observer
from tracer.monitor import api_sources


@dataclass(frozen=True)
class HandedIn:
    marks: Marks
    notes: list[str]


def hand_in(
    request: CheckingRequest,
    archive: Path,
    observer: Observer,
    progress: Progress,
    reached: Callable[[Verdict], object],
) -> HandedIn:
    """Work that fails its checks can be handed in too. The archive is read back as grading would read it."""
    lab, notes = request.lab, list[str]()
    if archive.suffix.lower() != ".zip" or archive.is_dir():
        raise UserError("A hand-in is a zip archive.", "End its name in .zip.", Place(str(archive)))
    program = find_program(lab.work)
    marks = check_work(request, observer, progress, reached)
    members = _program(program, archive, notes)
    if runs := [run for verdict in marks.verdicts if verdict.evidence and (run := verdict.evidence.run)]:
        reporter = Reporter(progress)
        members["report.html"] = reporter.render(reporter.of_run(open_run(runs[-1])), ".html")
        notes += reporter.notes
    else:
        notes.append("There is no report, since the program did not run.")
    lines = [lab.title, "", *(verdict.as_text() for verdict in marks.verdicts), "", marks.headline, ""]
    members["checks.txt"] = "\n".join(lines).encode(errors="replace")
    with replacing(archive) as temporary:
        with zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in members.items():
                packed.writestr(name.encode(errors="replace").decode(), content)
        read_hand_in(temporary)
    return HandedIn(marks, notes)


def _program(program: Path, archive: Path, notes: list[str]) -> dict[str, bytes]:
    home = program if program.is_dir() else program.parent
    paths = (path for path in files_in(home) if path.resolve() != archive.resolve())
    own = {path.relative_to(home).as_posix(): read_bytes(path, MOST_BYTES) for path in paths}
    if program.is_dir():
        api = api_sources("c") | api_sources("python")
        used = (name for name in api if any(name.removesuffix(".py").encode() in text for text in own.values()))
        return _within("source", {name: api[name] for name in used} | own)
    try:
        source = load_drawing(program)
        with located_in(source):
            plain = program_files(source.drawing, generate(source.drawing, source.drawing.language, plain=True), home)
    except UserError as error:
        plain = {}
        notes.append(f"There are no sources, since the drawing has a fault. {error.findings[0]}")
    return _within("drawing", own) | _within("source", plain)


def _within(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}

"""Running a drawing: generate, build, run, trace, collect."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from codegen.meaning.launch import plan_launch
from codegen.model.drawing import Drawing, Language
from codegen.storage.attachments import attachment_path
from codegen.storage.files import DrawingFile, render_drawing
from codegen.targets.context import has_threads
from codegen.targets.generate import Generated, generate
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.jobs.diagnostics import SourceLine
from ide.workflows.jobs.faults import Origins
from ide.workflows.jobs.finishing import Plan, begin_manifest, carry_out
from ide.workflows.results import RunResult, open_run
from ide.workflows.sources import attachments_folder, located_in, program_files
from remote.building.threads import threads_in
from remote.hosts.settings import LOCAL, find_host
from remote.job import Job, Observer, Program, Recording
from tracer.runs import MarkedStep

__all__ = ["RunRequest", "RunResult", "open_run", "run_drawing"]


@dataclass(frozen=True)
class RunRequest:
    drawing: Drawing
    ranks: int
    like: DrawingFile | None = None  # the file that it came from, perhaps edited since
    base: Path | None = None  # the folder of its attached files
    language: Language | None = None  # the drawing's own by default
    host: str = LOCAL
    parameters: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None  # by default a new one in the user's data folder
    timeout: float | None = None
    trace: bool = True
    recording: Recording = field(default_factory=Recording)
    changes: Mapping[str, str] = field(default_factory=dict)  # to the host's job settings


def run_drawing(request: RunRequest, observer: Observer, progress: Progress) -> RunResult:
    """Blocks until the run has ended. A faulty request raises UserError before anything is written."""
    drawing, like = request.drawing, request.like
    language = request.language or drawing.language
    saved = like if like and like.drawing == drawing else None  # the file's lines hold only until it is edited
    base = attachments_folder(request.base, like)
    progress.report("Generating")
    with located_in(saved):
        generated = generate(drawing, language, plain=not request.trace, strict=request.recording.strict)
        launch = plan_launch(generated.program, request.ranks, request.parameters)
        files = program_files(drawing, generated, base)
    # As they were understood, so that every language reads them alike.
    given = {
        symbol.name: str(value) for symbol, value in launch.parameters.items() if symbol.name in request.parameters
    }
    program = Program(
        drawing.name, language, files, generated.sources, generated.flags, has_own_pool=has_threads(generated.program)
    )
    arguments = tuple(f"--{name}={value}" for name, value in given.items())
    job = Job(program, request.ranks, arguments, request.timeout, request.trace, request.recording)
    host = find_host(request.host, request.changes)
    text = render_drawing(drawing, like)

    manifest = begin_manifest(job, host)
    manifest.parameters = given
    manifest.processes = [(team.name, count) for team, count in launch.counts.items()]
    manifest.steps = [
        MarkedStep(id=place.step or "", label=place.label or "", process=place.process or "")
        for place in generated.program.steps
    ]
    attached = {name: base / name for name in map(attachment_path, drawing.files)} if base else {}
    inputs = [*attached.values(), *([like.path] if like and like.path else [])]
    plan = Plan(job, host, manifest, origins_of(generated, attached, saved), request.folder, inputs, text)
    return carry_out(plan, observer, progress)


def draws_threads(drawing: Drawing) -> bool:
    """Whether it has a parallel step, or code that uses OpenMP or TBB."""
    steps = [step for _, step in drawing.all_steps()]
    texts = [*drawing.preamble.values(), *(text for step in steps for text in step.fields.values())]
    by_hand = threads_in((text.encode(errors="replace") for text in texts), drawing.flags.split())
    return by_hand.has_pool or any(step.kind == "parallel" for step in steps)


def origins_of(generated: Generated, attached: Mapping[str, Path], saved: DrawingFile | None) -> Origins:
    def of_line(source: SourceLine) -> Place | None:
        if source.file == generated.main:
            return generated.origins.get(source.line)
        return Place(str(attached[source.file]), source.line) if source.file in attached else None

    origins = Origins(of_line, generated.program.steps)
    return replace(origins, locate=saved.locate) if saved else origins

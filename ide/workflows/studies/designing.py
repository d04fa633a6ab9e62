"""From what was asked for to a study's folder. Nonsense is refused before anything is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from codegen.meaning.launch import plan_launch
from codegen.model.drawing import Drawing, Language
from codegen.storage.attachments import read_attached_files
from codegen.storage.files import DrawingFile, load_drawing, render_drawing
from codegen.targets.generate import generate
from groundwork.errors import UserError, did_you_mean
from groundwork.files import write_atomically
from groundwork.findings import Place
from ide.workflows.own_code.gathering import plain_path
from ide.workflows.own_code.running import SourcesRequest
from ide.workflows.own_code.selecting import is_own_code
from ide.workflows.run import RunRequest, draws_threads
from ide.workflows.sources import attachments_folder, located_in
from ide.workflows.studies.programs import code_of, digest_of, with_clock
from ide.workflows.studies.sweeps import (
    PLACEHOLDER,
    RANKS,
    THREADS,
    as_seconds,
    parse_ranks,
    parse_sweeps,
    parse_weak,
    values_at,
)
from remote.building.threads import threads_in
from remote.hosts.settings import LOCAL, find_host
from viz.analysis.machines.files import find_machine
from viz.analysis.scaling.study import (
    MOST_RUNS,
    Design,
    Simulation,
    Study,
    Subject,
    load_study,
    save_study,
    study_folder,
)

REPEATS = 3
_DRAWING, _BASELINE = "program/drawing.loom.yaml", "baseline/drawing.loom.yaml"


@dataclass(frozen=True)
class StudyRequest:
    """The sweep is as it was typed."""

    run: RunRequest | SourcesRequest  # the program and its host; its ranks, folder and time limit do not count
    folder: Path
    ranks: str
    parameters: Sequence[str] = ()
    weak: Sequence[str] = ()
    repeats: int | None = None
    baseline: str = ""  # a file, or seconds
    timeout: str = ""
    current: Path = field(default_factory=Path.cwd)  # where the baseline's path starts
    simulation: Simulation | None = None
    threads: str = ""


def begin_study(request: StudyRequest) -> Study:
    """A study of the same design in that folder is taken up again."""
    repeats = (1 if request.simulation else REPEATS) if request.repeats is None else request.repeats
    if not 1 <= repeats <= MOST_RUNS:
        raise UserError(f"A run cannot be repeated {request.repeats} times.", f"Choose from 1 to {MOST_RUNS:,}.")
    run, files = request.run, dict[str, bytes]()
    design = _of_drawing(request, run) if isinstance(run, RunRequest) else _of_sources(request, run)
    design.weak, design.repeats = parse_weak(request.weak, design.parameters), repeats
    design.timeout = as_seconds(request.timeout, "a time limit") if request.timeout else None
    host = find_host(design.host, design.changes)
    if request.threads.strip():
        design.threads = parse_ranks(request.threads, THREADS)
    elif _has_pool(run):  # the cores that the ranks leave would make each size as fast as the next
        design.threads = [host.threads or 1]
    sequential = _set_baseline(design, request) if request.baseline else None
    if request.simulation:
        _set_simulation(design, request.simulation, request.current)
    design.check_size()
    if isinstance(run, RunRequest):
        with located_in(run.like if run.like and run.like.drawing == run.drawing else None):
            _check_points(design, run.drawing, run.language, baseline=False)
            files |= _copy_of(run.drawing, run.like, run.base, _DRAWING)
    else:
        _check_placeholders(design)
    if sequential and sequential.path:
        with located_in(sequential):
            _check_points(design, sequential.drawing, design.language, baseline=True)
            files |= _copy_of(sequential.drawing, sequential, sequential.path.parent, _BASELINE)
    return _store(design, files, request.folder)


def _has_pool(run: RunRequest | SourcesRequest) -> bool:
    if isinstance(run, RunRequest):
        return draws_threads(run.drawing)
    paths = [str(plain_path(run.current / path)) for path in run.paths]
    return threads_in(code_of(paths, str(run.current), run.program), run.flags).has_pool


def _of_drawing(request: StudyRequest, run: RunRequest) -> Design:
    declared = run.drawing.parameters
    growing = (word.partition("^")[0].strip() for word in request.weak)
    fixed = {name: declared[name].default for name in growing if name in declared} | dict(run.parameters)
    return Design(
        name=run.drawing.name,
        subject=Subject(kind="drawing", paths=[_DRAWING]),
        ranks=parse_ranks(request.ranks),
        parameters={name: [value] for name, value in fixed.items()} | parse_sweeps(request.parameters),
        host=run.host,
        changes=dict(run.changes),
        language=run.language,
    )


def _of_sources(request: StudyRequest, run: SourcesRequest) -> Design:
    if run.edited:
        raise UserError("A study runs the sources that are on the disk.", "Save your changes first.")
    paths = [plain_path(run.current / path) for path in run.paths]
    names = list(map(str, paths))
    return Design(
        name=run.program or paths[0].stem,
        subject=Subject(kind="sources", paths=names, digest=digest_of(names, str(run.current), run.program)),
        ranks=parse_ranks(request.ranks),
        parameters=parse_sweeps(request.parameters),
        host=run.launch.host,
        changes=dict(run.launch.changes),
        directory=str(run.current),
        arguments=list(run.arguments),
        flags=list(run.flags),
        program=run.program,
        input_file=str(run.input_file) if run.input_file else None,
    )


def _set_baseline(design: Design, request: StudyRequest) -> DrawingFile | None:
    """Gives the baseline, if it is a drawing."""
    path = plain_path(request.current / request.baseline)
    if not path.exists():
        design.baseline = as_seconds(request.baseline, "a file, nor the time of a baseline")
        return None
    if not is_own_code(path):
        design.baseline = Subject(kind="drawing", paths=[_BASELINE])
        return load_drawing(path)
    design.directory = design.directory or str(request.current)
    design.baseline = Subject(kind="sources", paths=[str(path)], digest=digest_of([str(path)], design.directory, None))
    if path.is_file():
        with_clock(path)
    if design.subject.kind == "drawing":  # as the drawing's own program gets them
        design.arguments = [f"--{name}={{{name}}}" for name in design.parameters]
    return None


def _set_simulation(design: Design, simulation: Simulation, current: Path) -> None:
    if any(isinstance(each, Subject) and each.kind == "sources" for each in (design.subject, design.baseline)):
        raise UserError("Only a drawing can be simulated.", "Run your own sources for real.")
    file = plain_path(current / simulation.machine)
    machine = str(file) if file.is_file() else simulation.machine
    find_machine(machine)
    like = simulation.like and str(plain_path(current / simulation.like))
    design.simulation = Simulation(machine=machine, like=like, assumed=simulation.assumed)
    design.host, design.changes = LOCAL, {}


def _check_points(design: Design, drawing: Drawing, language: Language | None, baseline: bool) -> None:
    """A size that the drawing rules out only fails by itself, unless all do."""
    program = generate(drawing, language or drawing.language).program
    refusals: dict[int, list[UserError]] = {}
    for point in design.points():
        if point.baseline == baseline and not point.repeat:
            values = {n: v for n, v in values_at(design, point).items() if not baseline or n in drawing.parameters}
            try:
                plan_launch(program, point.ranks, values)
            except UserError as error:
                refusals.setdefault(point.series, []).append(error)
                if baseline or error.findings[0].kind != "requirement":
                    raise
    for errors in refusals.values():
        if len(errors) == len(design.ranks):
            raise errors[-1]


def _check_placeholders(design: Design) -> None:
    used = {name for word in (*design.arguments, *design.flags) for name in PLACEHOLDER.findall(word)}
    if name := next((name for name in design.parameters if name not in used), None):
        advice = f"Write {{{name}}} where its value goes, in the arguments or the flags."
        raise UserError(f"The parameter '{name}' does not reach the program.", advice)
    # Braces within a longer word may be the program's own, as in the pattern of a file's name.
    values = (PLACEHOLDER.fullmatch(word.rpartition("=")[2]) for word in (*design.arguments, *design.flags))
    known = [*design.parameters, RANKS, THREADS]
    if name := next((found[1] for found in values if found and found[1] not in known), None):
        raise UserError(f"{{{name}}} has no value.", did_you_mean(name, known, f"Give the parameter {name}=VALUE."))


def _copy_of(drawing: Drawing, like: DrawingFile | None, base: Path | None, name: str) -> dict[str, bytes]:
    attached = read_attached_files(drawing, attachments_folder(base, like))
    files = {f"{name.partition('/')[0]}/{path}": content for path, content in attached.items()}
    return files | {name: render_drawing(drawing, like).encode()}


def _store(design: Design, files: Mapping[str, bytes], folder: Path) -> Study:
    where = Place(str(folder))
    if study_folder(folder) == folder:
        study = load_study(folder)
        if not any(result.measured for result in study.results) and not any(folder.glob("runs/*/job.json")):
            study = Study(design=design)  # there is nothing to lose, as after a fault in the code
        elif _differs(study.design, design) or not all(_holds(folder / name, data) for name, data in files.items()):
            advice = "Name another folder. Only ranks and repeats can be added to a study."
            raise UserError("This folder holds a study of another program, or with other settings.", advice, where)
        design.ranks = sorted({*design.ranks, *study.design.ranks})
        design.repeats = max(design.repeats, study.design.repeats)
        design.check_size()
        study = Study(design=design, results=study.results)
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError("This is neither a study nor an empty folder.", "Name a new folder for the study.", where)
    else:
        study = Study(design=design)
    save_study(study, folder)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return study


def _differs(old: Design, new: Design) -> bool:
    free = {"ranks", "repeats", "timeout"}
    return old.model_dump(exclude=free) != new.model_dump(exclude=free) or old.settings() != new.settings()


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content

"""The programs of a study, and one run of one."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from codegen.storage.files import load_drawing
from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.own_code.gathering import Gathered, plain_path, read_code
from ide.workflows.own_code.running import Launch, SourcesRequest, run_sources
from ide.workflows.own_code.selecting import is_code, select
from ide.workflows.results import RunResult
from ide.workflows.run import RunRequest, run_drawing
from ide.workflows.simulating import SimulationRequest, simulate_drawing
from ide.workflows.studies.sweeps import RANKS, THREADS, filled, values_at
from remote.job import Observer
from viz.analysis.scaling.study import Design, Point, Subject

# A trace runs from MPI_Init to MPI_Finalize, so these give a plain program the same clock as the parallel one.
_C_CLOCK = b"""
#include <mpi.h>
__attribute__((constructor)) static void rankloom_baseline_start(void) { MPI_Init(0, 0); }
__attribute__((destructor)) static void rankloom_baseline_end(void) { MPI_Finalize(); }
"""
_PYTHON_CLOCK = b"import mpi4py.MPI\n"


def code_of(paths: list[str], directory: str, program: str | None) -> list[bytes]:
    selected = select([plain_path(Path(path)) for path in paths], program, lambda path: read_code(path, {}))
    gathered = Gathered(selected, Path(directory), {})
    gathered.finish()
    return [gathered.contents[path] for path in sorted(filter(is_code, gathered.contents))]


def digest_of(paths: list[str], directory: str, program: str | None) -> str:
    """Of the code alone: other files may come and go beside it."""
    digest = hashlib.sha256()
    for code in code_of(paths, directory, program):
        digest.update(hashlib.sha256(code).digest())
    return digest.hexdigest()[:16]


def with_clock(path: Path) -> dict[Path, bytes]:
    """The edit that makes a sequential source start and end MPI, unless it does."""
    code = read_code(path, {})
    if re.search(rb"(?i)mpi_init|mpi4py", code):
        return {}
    if path.suffix == ".py":
        code = code.removeprefix(b"\xef\xbb\xbf")
        at = max((found.end() for found in re.finditer(rb"(?m)^from __future__ .*\n", code)), default=0)
        return {path: code[:at] + _PYTHON_CLOCK + code[at:]}
    if path.suffix.lower().startswith(".f"):
        advice = "Call MPI_Init and MPI_Finalize in it, or give its time in seconds as the baseline."
        raise UserError("A Fortran baseline is timed only if it starts MPI.", advice, Place(str(path)))
    return {path: code + _C_CLOCK}


def run_point(design: Design, point: Point, folder: Path, observer: Observer, progress: Progress) -> RunResult:
    subject = design.baseline if point.baseline else design.subject
    assert isinstance(subject, Subject)
    values, run = values_at(design, point), folder / point.folder
    threads = 1 if point.baseline else design.threads_of(point.series)
    changes = design.changes | ({THREADS: str(threads)} if design.threads else {})
    if subject.kind == "drawing":
        path = folder / subject.paths[0]
        source = load_drawing(path)
        values = {name: value for name, value in values.items() if name in source.drawing.parameters}
        if model := design.simulation:
            like = [Path(model.like)] if model.like and not point.baseline else []
            assumed = {} if point.baseline else model.assumed
            wanted = SimulationRequest(source.drawing, point.ranks, source, values, model.machine, like, assumed, run)
            return simulate_drawing(replace(wanted, threads=threads), progress)
        request = RunRequest(
            source.drawing,
            point.ranks,
            like=source,
            base=path.parent,
            language=design.language,
            host=design.host,
            parameters=values,
            folder=run,
            timeout=design.timeout,
            changes=changes,
        )
        return run_drawing(request, observer, progress)
    program, paths = None if point.baseline else design.program, [Path(path) for path in subject.paths]
    if digest_of(subject.paths, design.directory, program) != subject.digest:
        advice = "Undo the edit, or start a new study. Each run's folder has the sources as they were."
        raise UserError("The sources have changed since the study began.", advice, Place(subject.paths[0]))
    values = {RANKS: str(point.ranks), THREADS: str(threads)} | values
    sources = SourcesRequest(
        paths,
        Launch(point.ranks, design.host, run, design.timeout, changes=changes),
        Path(design.directory),
        filled(design.arguments, values),
        filled(design.flags, values),
        program,
        with_clock(paths[0]) if point.baseline and paths[0].is_file() else {},
        Path(design.input_file) if design.input_file else None,
    )
    return run_sources(sources, observer, progress)

"""Simulating a drawing: from a request to a run folder."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from codegen.checker.raw_mpi import raw_mpi_in
from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from codegen.meaning.program import If, Marked, Program, statements_in
from codegen.model.drawing import Drawing
from codegen.simulator import Assumptions, Simulated, Timings, simulate
from codegen.simulator.limits import refuse_ranks
from codegen.storage.files import DrawingFile, render_drawing
from codegen.targets.context import has_threads
from groundwork.errors import UserError, did_you_mean
from groundwork.files import write_atomically
from groundwork.progress import Progress
from groundwork.words import counted
from ide.workflows.jobs.folders import claim_run_folder, clear_run, prune_runs
from ide.workflows.results import RunResult
from ide.workflows.simulating.learning import LABEL, EarlierRun, fitted_timings
from ide.workflows.simulating.network import ModelNetwork
from ide.workflows.sources import located_in
from tracer.runs import Manifest, MarkedStep
from tracer.store import save_trace
from viz.analysis.machines.files import DEFAULT, find_machine

HOST = "simulated"
LARGEST_ASSUMPTION = 2**31 - 1


@dataclass(frozen=True)
class SimulationRequest:
    drawing: Drawing
    ranks: int
    source: DrawingFile | None = None  # the file that it came from, perhaps edited since
    parameters: Mapping[str, str] = field(default_factory=dict)
    machine: str = DEFAULT
    earlier: Sequence[Path] = ()  # runs of the drawing
    assumed: Mapping[str, float] = field(default_factory=dict)  # by the id of the step
    folder: Path | None = None  # by default a new one in the user's data folder
    threads: int = 1  # of each rank


def simulate_drawing(request: SimulationRequest, progress: Progress) -> RunResult:
    """Nothing is written before the simulation has ended. Raises Question where it must be told more."""
    drawing, source = request.drawing, request.source
    refuse_ranks(request.ranks)
    machine = find_machine(request.machine)
    network = ModelNetwork(machine)
    with located_in(source if source and source.drawing == drawing else None):
        program = analyse(drawing).checked()
        launch = plan_launch(program, request.ranks, request.parameters)
        _check_assumed(program, request.assumed)
        runs = [EarlierRun(path, program) for path in request.earlier]
        runs.sort(key=lambda run: abs(math.log(run.manifest.ranks / request.ranks)))
        timings = fitted_timings(runs, launch, network, progress) if runs else Timings()
        assumptions = Assumptions(request.assumed, runs[0].observed() if runs else {})
        simulated = simulate(program, launch, network, assumptions, timings, progress, request.threads)
    notes = (f"Simulated on the machine model {machine.label}: nothing was measured.", *_notes(simulated, program))
    if runs:
        *fewer, most = sorted({run.manifest.ranks for run in runs})
        which = f"runs on {', '.join(map(str, fewer))} and" if fewer else "a run on"
        notes += (f"The code steps' times are fitted to {which} {counted(most, 'rank')}.",)
    trace = replace(simulated.trace, notes=notes)
    manifest = Manifest(
        name=drawing.name + LABEL,
        language=drawing.language,
        ranks=request.ranks,
        threads=request.threads if has_threads(program) else None,
        host=HOST,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        parameters={key.name: str(value) for key, value in launch.parameters.items() if key.name in request.parameters},
        steps=[MarkedStep(id=s.step or "", label=s.label or "", process=s.process or "") for s in program.steps],
        processes=[(team.name, count) for team, count in launch.counts.items()],
    )
    progress.report("Writing the trace")
    inputs = [path for path in (source and source.path, *request.earlier) if path]
    run = claim_run_folder(request.folder, manifest.name, inputs)
    if run.manifest_file.exists():
        clear_run(run)
    run.write_manifest(manifest)
    write_atomically(run.drawing, render_drawing(drawing, source))
    save_trace(trace, run.path)
    manifest.status = "succeeded" if trace.complete else "failed"
    run.write_manifest(manifest)
    used = {place.step for place, _ in simulated.assumed}
    idle = [f"Nothing in {step} depended on data: its number was not used." for step in request.assumed.keys() - used]
    return RunResult(run, manifest, trace, [*notes, *sorted(idle), *(() if request.folder else prune_runs(inputs))])


def _check_assumed(program: Program, assumed: Mapping[str, float]) -> None:
    steps = [step for routine in program.routines for step in statements_in(routine.body) if isinstance(step, Marked)]
    choices = {step.place.step for step in steps if step.body and isinstance(step.body[-1], If)}
    places = {place.step or "": place for place in program.steps}
    for step, number in assumed.items():
        if step not in places:
            advice = did_you_mean(step, places, "Simulate without it, and the error names the step.")
            raise UserError(f"The drawing has no step '{step}'.", advice)
        if step in choices and not 0 <= number <= 1:
            advice = "Give a share from 0 (never) to 1 (always)."
            raise UserError(f"A condition cannot hold {number:g} of the time.", advice, places[step])
        if step not in choices and not (0 <= number <= LARGEST_ASSUMPTION and number == math.floor(number)):
            advice = f"Give a whole number from 0 to {LARGEST_ASSUMPTION:,}."
            raise UserError(f"There cannot be {number:g} turns or elements.", advice, places[step])


def _notes(simulated: Simulated, program: Program) -> Iterator[str]:
    for (place, asked), number in simulated.assumed.items():
        words = f"holds {number:.0%} of the time" if asked == "share" else f"has {counted(int(number), asked[:-1])}"
        yield f'It is assumed that "{place.label}" {words}.'
    if simulated.costless:
        labels = ", ".join(f'"{place.label}"' for place in simulated.costless)
        yield f"These code steps took no time, as their cost is not known: {labels}. Give a cost, or an earlier run."
    if any(raw_mpi_in(program, {})):
        yield "The MPI calls within the drawing's own code are left out."

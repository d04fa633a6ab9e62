"""The command that executes a drawing in simulated time."""

from pathlib import Path
from typing import Annotated

import typer

from groundwork.errors import UserError
from groundwork.words import counted, format_seconds
from rankloom.cli.bar import begin
from rankloom.cli.opening import opened_drawing
from rankloom.cli.options import DrawingArgument, RanksOption, SettingsOption
from rankloom.cli.parameters import given_parameters
from rankloom.cli.running import FolderOption
from rankloom.cli.streams import Exit, say, tell_notes

_LIKE_HELP = "Take costs, turns and sizes from this run of the drawing. Several show how costs change with ranks."


def simulate(
    file: DrawingArgument,
    ranks: RanksOption,
    folder: FolderOption = None,
    settings: SettingsOption = None,
    machine: Annotated[
        str | None,
        typer.Option("--machine", metavar="M", help="A machine model's file or name; shared-memory by default."),
    ] = None,
    like: Annotated[
        list[Path] | None,
        typer.Option("--like", metavar="RUN", help=_LIKE_HELP),
    ] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option("--assume", metavar="STEP=NUMBER", help="Say what depends on data, such as a loop's turns."),
    ] = None,
    threads: Annotated[int, typer.Option("--threads", metavar="T", help="Threads of each rank.")] = 1,
) -> None:
    """Execute a drawing in simulated time, with no compiler and no MPI."""
    from ide.workflows.simulating import SimulationRequest, simulate_drawing
    from rankloom.cli.traces import tell_findings
    from viz.analysis.machines.files import DEFAULT

    source = opened_drawing(file)
    parameters = given_parameters(list(source.drawing.parameters), settings or [], [])
    assumed = dict(map(assumption, assume or []))
    request = SimulationRequest(
        source.drawing, ranks, source, parameters, machine or DEFAULT, like or (), assumed, folder, threads
    )
    result = simulate_drawing(request, begin("Simulating"))
    trace = result.required_trace()
    tell_findings(result)
    tell_notes(result.notes)
    ending = "finished" if trace.complete else "deadlocked"
    figures = f"{format_seconds(trace.duration / 1e9)}, with {counted(len(trace.messages), 'message')}"
    say(f"The simulation {ending} after {figures}. The run is in {result.folder.path}")
    if not trace.complete:
        raise typer.Exit(Exit.FAILED)


def assumption(text: str) -> tuple[str, float]:
    step, _, number = text.rpartition("=")
    try:
        if step.strip():
            return step.strip(), float(number)
    except ValueError:
        pass
    raise UserError(f"'--assume {text}' gives no number to a step.", "Write STEP=NUMBER, as in while-more=20.")

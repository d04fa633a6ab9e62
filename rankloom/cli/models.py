"""Commands that measure a machine, and replay a trace on one."""

import json
from pathlib import Path
from typing import Annotated

import typer

from groundwork.errors import UserError
from rankloom.cli.bar import begin
from rankloom.cli.opening import opened
from rankloom.cli.options import ChangesOption, HostOption, JsonOption, TraceArgument, given_changes
from rankloom.cli.streams import say, show, tell_notes

_OUTPUT_HELP = "The model to write, as JSON. By default it is kept under the host's name."
_RANKS_HELP = "Those that take part in the supersteps; two on each node by default."
_PLOT_HELP = "Draw the fits, as .png or .svg, or list them, as .csv. The link between nodes gets a second file."
_MACHINE_HELP = "A calibrated host or a model's file, or shared-memory, gigabit-ethernet or infiniband."
_FASTER_HELP = "Make faster a step, a marked region, or the code before the call at FILE:LINE."


def calibrate(
    file: Annotated[Path | None, typer.Option("-o", "--output", metavar="MACHINE", help=_OUTPUT_HELP)] = None,
    host: HostOption = "local",
    ranks: Annotated[int | None, typer.Option("-n", "--ranks", metavar="N", help=_RANKS_HELP)] = None,
    changes: ChangesOption = None,
    plot: Annotated[Path | None, typer.Option("--plot", metavar="FILE", help=_PLOT_HELP)] = None,
) -> None:
    """Measure a host's LogGP and BSP parameters, and keep them as a machine model."""
    from ide.workflows import calibrating
    from rankloom.cli.terminal import Terminal
    from remote.job import Stream
    from viz.analysis.machines.files import check_replaceable, keep_machine, save_machine
    from viz.analysis.machines.fitting import describe_machine, doubts_about, named_links
    from viz.report.plot import Page, plot_view, view_suffix
    from viz.views.fits import FitsView

    class WithoutFigures(Terminal):
        def output(self, stream: Stream, data: bytes) -> None:
            if stream == "stderr":
                super().output(stream, data)

    if file:
        check_replaceable(file)
    if plot:
        view_suffix(plot)
        if file and plot.resolve() == file.resolve():
            raise UserError("The plot would replace the model.", "Give the two different names.")
    request, terminal = calibrating.Calibration(host, ranks, given_changes(changes)), WithoutFigures()
    machine = terminal.attend(lambda: calibrating.calibrate(request, terminal, terminal.progress))
    show(describe_machine(machine))
    tell_notes(doubts_about(machine))
    if file:
        save_machine(machine, file)
        say(f"Wrote {file}")
    else:
        kept = keep_machine(machine)
        say(f"Wrote {kept}. To use it: --machine {kept.stem}")
    if plot:
        for number, link in enumerate(named_links(machine)):
            path = plot.with_stem(plot.stem + "-between" * number)
            plot_view(FitsView(machine), path, Page(options={"link": link} if number else {}))
            say(f"Wrote {path}")


def predict(
    path: TraceArgument,
    machine: Annotated[str, typer.Option("--machine", metavar="MACHINE", help=_MACHINE_HELP)],
    folder: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="RUN", help="Keep the prediction as a run in this folder.")
    ] = None,
    as_json: JsonOption = False,
    latency: Annotated[float, typer.Option(metavar="FACTOR", help="Multiply the time of an empty message.")] = 1,
    bandwidth: Annotated[float, typer.Option(metavar="FACTOR", help="Multiply the bandwidth.")] = 1,
    speed: Annotated[float, typer.Option(metavar="FACTOR", help="Multiply the speed of all computing.")] = 1,
    faster: Annotated[str | None, typer.Option(metavar="STEP=FACTOR", help=_FASTER_HELP)] = None,
    balanced: Annotated[bool, typer.Option("--balanced", help="Share each step's work evenly.")] = False,
    untraced: Annotated[bool, typer.Option("--untraced", help="Take out what tracing cost.")] = False,
    ranks_per_node: Annotated[int | None, typer.Option(metavar="N", help="Place the ranks anew.")] = None,
) -> None:
    """Replay a run on a model of a machine, and print the summary of what would happen."""
    from ide.workflows.predicting import prediction_in_words, save_prediction
    from viz.analysis.index import Index
    from viz.analysis.machines.files import find_machine
    from viz.analysis.prediction import replaying
    from viz.analysis.prediction.what_if import WhatIf
    from viz.analysis.summary import describe_summary, summarise

    step, step_speed = _step_and_factor(faster) if faster is not None else ("", 1)
    what_if = WhatIf(latency, bandwidth, speed, step, step_speed, float(balanced), untraced, ranks_per_node)
    model, source = find_machine(machine), opened(path)
    trace = source.required_trace()
    begin("Replaying the run")
    predicted = replaying.predict(Index(trace), model, what_if)
    run = folder and save_prediction(source, predicted, model, folder)
    figures = summarise(predicted)
    words = f"{prediction_in_words(trace, predicted)}\n{describe_summary(figures)}"
    show(json.dumps(figures, indent=2) if as_json else words)
    tell_notes(predicted.notes)
    if run:
        say(f"The prediction is in {run.path}")


def _step_and_factor(text: str) -> tuple[str, float]:
    step, _, factor = text.rpartition("=")
    try:
        if step.strip():
            return step.strip(), float(factor)
    except ValueError:
        pass
    raise UserError(f"'{text}' is not a step with a factor.", "Write --faster STEP=FACTOR, as in --faster relax=2.")

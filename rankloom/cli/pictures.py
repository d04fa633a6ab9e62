"""A drawing, its ranks, or a run painted on it, as a picture file."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwork.errors import UserError
from groundwork.findings import Place
from rankloom.cli.opening import opened_drawing
from rankloom.cli.options import PictureOption, SettingsOption
from rankloom.cli.parameters import given_parameters
from rankloom.cli.streams import say

if TYPE_CHECKING:
    from codegen.model.drawing import Drawing

_USUAL_RANKS = 4


class View(StrEnum):
    DRAWING = "drawing"
    RANKS = "ranks"


def picture(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A drawing, or a run folder to paint on its drawing.")],
    output: PictureOption,
    view: Annotated[
        View, typer.Option("--view", help="The processes as drawn, or unrolled into ranks.")
    ] = View.DRAWING,
    ranks: Annotated[
        int | None, typer.Option("-n", "--ranks", metavar="N", help="The number of ranks; 4 by default.")
    ] = None,
    settings: SettingsOption = None,
    step: Annotated[
        int | None,
        typer.Option("--step", metavar="K", min=0, help="Of the rank view: its fault, or else 0, by default."),
    ] = None,
) -> None:
    """Write a drawing, its ranks, or a run painted on it, as a picture."""
    from codegen.checker import QUICK_BUDGET
    from ide.workflows.checking.unroll import unroll
    from ide.workflows.checking.verdicts import CheckRequest, check_drawing, faults_by_step, steps_in_cycle
    from rankloom.cli.terminal import Terminal
    from viz.report.plot import picture_suffix, plot_ranks

    picture_suffix(output)
    if step is not None and view is not View.RANKS:
        raise UserError("Only the rank view has steps.", "Add --view ranks, or leave out --step.")
    if file.is_dir() or file.name == "run.json":
        if view is View.RANKS:
            raise UserError("The rank view is of a drawing.", "For a run's ranks, use 'rankloom plot --view graph'.")
        if ranks is not None or settings:
            raise UserError("A run has its own size and parameters.", "Leave out -n and -p.")
        _picture_run(file, output)
        say(f"Wrote {output}")
        return
    ranks = _USUAL_RANKS if ranks is None else ranks
    source, terminal = opened_drawing(file), Terminal()
    parameters = given_parameters([], settings or [], [])
    request = CheckRequest(source.drawing, ranks, parameters, source, file.parent, QUICK_BUDGET)
    checked = terminal.attend(lambda: check_drawing(request, terminal.progress)).located_in(source)
    if view is View.RANKS:
        unrolled = terminal.attend(lambda: unroll(checked, terminal.progress))
        if step is None:
            step = unrolled.last if unrolled.faulty else 0
        if step > unrolled.last:
            raise UserError(f"There is no step {step}.", f"Choose 0 to {unrolled.last}.")
        plot_ranks(unrolled.view, unrolled.moment(step), output)
    else:
        found = checked.verdict.findings
        _paint(source.drawing, ranks, output, faults=faults_by_step(found), cycle=steps_in_cycle(found))
    say(f"Wrote {output}")


def _picture_run(path: Path, output: Path) -> None:
    from codegen.storage.files import load_drawing
    from ide.workflows.portraits import marks_of_run
    from ide.workflows.results import open_run
    from viz.analysis.index import Index

    run = open_run(path)
    if not run.folder.drawing.exists():
        advice = "For its ranks and their traffic, use 'rankloom plot --view graph'."
        raise UserError("This run has no drawing.", advice, Place(str(path)))
    drawing, trace, manifest = load_drawing(run.folder.drawing).drawing, run.required_trace(), run.manifest
    _paint(drawing, manifest.ranks, output, **marks_of_run(drawing, manifest, Index(trace), manifest.findings))


def _paint(drawing: "Drawing", ranks: int, output: Path, **marks: object) -> None:
    try:
        from ide.checking import check
        from ide.pictures import start_without_display, write_drawing
    except ImportError as error:
        advice = "Install Qt's libraries, as scripts/start does."
        raise UserError(f"The drawing cannot be painted: {error}.", advice, kind="missing_tool") from None
    start_without_display()
    write_drawing(drawing, ranks, check(drawing, drawing.language).channels, output, **marks)

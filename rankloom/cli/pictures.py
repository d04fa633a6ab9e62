"""A drawing, or its ranks, as a picture file."""

from enum import StrEnum
from typing import Annotated

import typer

from groundwork.errors import UserError
from rankloom.cli.options import DrawingArgument, PictureOption, RanksOption, SettingsOption
from rankloom.cli.parameters import given_parameters
from rankloom.cli.streams import say


class View(StrEnum):
    DRAWING = "drawing"
    RANKS = "ranks"


def picture(
    file: DrawingArgument,
    output: PictureOption,
    view: Annotated[
        View, typer.Option("--view", help="The processes as drawn, or unrolled into ranks.")
    ] = View.DRAWING,
    ranks: RanksOption = 4,
    settings: SettingsOption = None,
    step: Annotated[
        int | None,
        typer.Option("--step", metavar="K", min=0, help="Of the rank view: its fault, or else 0, by default."),
    ] = None,
) -> None:
    """Write a drawing, or its ranks, as a picture."""
    from codegen.checker import QUICK_BUDGET
    from codegen.storage.files import load_drawing
    from ide.workflows.check import CheckRequest, check_drawing, faults_by_step, steps_in_cycle
    from ide.workflows.unroll import unroll
    from rankloom.cli.terminal import Terminal
    from viz.report.plot import picture_suffix, plot_ranks

    picture_suffix(output)
    if step is not None and view is not View.RANKS:
        raise UserError("Only the rank view has steps.", "Add --view ranks, or leave out --step.")
    source, terminal = load_drawing(file), Terminal()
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
        try:
            from ide.checking import check
            from ide.pictures import start_without_display, write_drawing
        except ImportError as error:
            advice = "Install Qt's libraries, as scripts/start does."
            raise UserError(f"The drawing cannot be painted: {error}.", advice, kind="missing_tool") from None
        start_without_display()
        channels = check(source.drawing, source.drawing.language).channels
        found = checked.verdict.findings
        write_drawing(
            source.drawing, ranks, channels, output, faults=faults_by_step(found), cycle=steps_in_cycle(found)
        )
    say(f"Wrote {output}")

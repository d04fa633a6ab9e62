"""Traces for other tools."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from groundwork.errors import UserError
from groundwork.findings import Place
from rankloom.cli.opening import opened
from rankloom.cli.options import TraceArgument
from rankloom.cli.streams import say, tell_notes


class Format(StrEnum):
    PAJE = "paje"


def export(
    path: TraceArgument,
    to: Annotated[Format, typer.Option("--to", case_sensitive=False, help="The format. ViTE and PajeNG read paje.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="PATH", help="Where to write it.")],
) -> None:
    """Write a run's trace for another tool."""
    from tracer.formats.paje import write_paje
    from viz.views.palette import STATE_COLOURS

    if output.is_dir():
        raise UserError("This is a folder.", "Name a file, such as run.paje.", Place(str(output)))
    trace = opened(path).required_trace()
    match to:
        case Format.PAJE:
            write_paje(trace, output, STATE_COLOURS)
    tell_notes(trace.notes)
    say(f"Wrote {output}")

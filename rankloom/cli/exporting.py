"""Traces for other tools."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rankloom.cli.bar import begin
from rankloom.cli.opening import opened
from rankloom.cli.options import TraceArgument
from rankloom.cli.streams import say, tell_notes


class Format(StrEnum):
    OTF2 = "otf2"
    PAJE = "paje"
    CHROME = "chrome"
    CSV = "csv"


def export(
    path: TraceArgument,
    to: Annotated[
        Format, typer.Option("--to", case_sensitive=False, help="Vampir reads otf2, ViTE paje, and Perfetto chrome.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="PATH", help="The file to write; for otf2 and csv, the folder.")
    ],
) -> None:
    """Write a trace for another tool."""
    from ide.workflows.exporting import FORMATS

    FORMATS[to].check(output, path)  # before a large trace is read in vain
    result = opened(path)
    trace = result.required_trace()
    written = FORMATS[to].export(trace, output, result.folder.path, begin("Writing the trace"))
    tell_notes(trace.notes)
    say(f"Wrote {written}")

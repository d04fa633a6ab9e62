"""A run or a study as one page."""

from pathlib import Path
from typing import Annotated

import typer

from rankloom.cli.streams import say, tell_notes


def report(
    path: Annotated[Path, typer.Argument(metavar="TRACE", help="A run folder, another tool's trace, or a study.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The report, .html or .pdf.")],
) -> None:
    """Write a run or a study as one page, HTML or PDF.

    It has the drawing, figures, findings, views, parameters and output, and needs no other file and no network.
    """
    from ide.workflows.reporting import write_report
    from rankloom.cli.terminal import Terminal

    terminal = Terminal()
    tell_notes(terminal.attend(lambda: write_report(path, output, terminal.progress)))
    say(f"Wrote {output}")

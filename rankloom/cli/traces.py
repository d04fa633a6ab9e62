"""Commands that look at a trace."""

import json
from typing import Annotated

import typer

from rankloom.cli.options import JsonOption, PictureOption, TraceArgument
from rankloom.cli.streams import say, show, tell_notes


def summary(path: TraceArgument, as_json: JsonOption = False) -> None:
    """Print the main figures of a run."""
    from ide.workflows.results import open_run
    from viz.analysis.summary import describe_summary, summarise

    trace = open_run(path).required_trace()
    figures = summarise(trace)
    show(json.dumps(figures, indent=2) if as_json else describe_summary(figures))
    tell_notes(trace.notes)


def plot(
    path: TraceArgument,
    file: PictureOption,
    view: Annotated[str, typer.Option("--view", metavar="NAME", help="What to draw.")] = "timeline",
) -> None:
    """Draw a view of a run as a picture."""
    from ide.workflows.results import open_run
    from viz.report.plot import plot as write_picture

    run = open_run(path)
    trace = run.required_trace()
    write_picture(trace, view, file, run.manifest.name)
    tell_notes(trace.notes)
    say(f"Wrote {file}")

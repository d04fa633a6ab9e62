"""Commands that look at a trace."""

import json

from rankloom.cli.options import JsonOption, TraceArgument
from rankloom.cli.streams import show, tell_notes


def summary(path: TraceArgument, as_json: JsonOption = False) -> None:
    """Print the main figures of a run."""
    from ide.workflows.results import open_run
    from viz.analysis.summary import describe_summary, summarise

    trace = open_run(path).required_trace()
    figures = summarise(trace)
    show(json.dumps(figures, indent=2) if as_json else describe_summary(figures))
    tell_notes(trace.notes)

"""Commands that draw the views of a run, and compare two runs."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwork.errors import UserError
from groundwork.words import format_seconds
from rankloom.cli.bar import begin
from rankloom.cli.opening import opened
from rankloom.cli.options import JsonOption, TraceArgument
from rankloom.cli.streams import say, show, tell_notes

if TYPE_CHECKING:
    from viz.report.plot import Page

_NANOSECONDS = {"": 1e9, "s": 1e9, "ms": 1e6, "us": 1e3, "µs": 1e3, "\N{GREEK SMALL LETTER MU}s": 1e3, "ns": 1}

_FILE_HELP = "A picture, .png or .svg, or the numbers, .csv."
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="Set one of the view's options. A wrong one lists them."),
]
Dark = Annotated[bool, typer.Option("--dark", help="Draw on a dark ground.")]
Size = Annotated[
    str | None, typer.Option("--size", metavar="WxH", help="1200x675 by default. A PNG has twice as many pixels.")
]


def plot(
    path: TraceArgument,
    file: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help=_FILE_HELP)],
    view: Annotated[str | None, typer.Option("--view", metavar="NAME", help="One of the views below.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="TIME", help="Seconds, or as in 12.5ms.")] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="TIME", help="The end of the run by default.")] = None,
    options: Options = None,
    dark: Dark = False,
    size: Size = None,
) -> None:
    """Write a view of a run or a study as a picture or a table: by default the timeline, or the speed-up."""
    from dataclasses import replace

    from viz.analysis.index import Index
    from viz.analysis.scaling.study import load_study, study_folder
    from viz.report.plot import plot_view, view_named, view_suffix
    from viz.views.focus import Focus
    from viz.views.scaling.views import study_view_named

    if folder := study_folder(path):
        if start or end:
            raise UserError("--from and --to are for a run, and this is a study.", "Leave them out.")
        study = load_study(folder)
        page = replace(_page(options, dark, size), title=study.design.title)
        plot_view(study_view_named(view or "speedup")(study), file, page)
        say(f"Wrote {file}")
        return
    kind, page, first, last = view_named(view or "timeline"), _page(options, dark, size), _time(start), _time(end)
    view_suffix(file)
    run = opened(path)
    trace = run.required_trace()
    if first is not None and first >= max(1, trace.duration):
        raise UserError(f"The run ends at {format_seconds(trace.duration / 1e9)}.", "Give an earlier time with --from.")
    if last is not None and last <= (first or 0):
        raise UserError("The range is empty.", "Give a later time with --to.")
    focus = Focus(first or 0, max(1, min(last or trace.duration, trace.duration)))
    begin("Drawing the view")
    plot_view(kind(Index(trace)), file, replace(page, focus=focus, title=run.manifest.name))
    tell_notes(trace.notes)
    say(f"Wrote {file}")


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="The run to start from.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The run to set against it.")],
    as_json: JsonOption = False,
    file: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help=_FILE_HELP)] = None,
    options: Options = None,
    dark: Dark = False,
    size: Size = None,
) -> None:
    """Set two runs side by side, with their differences."""
    from ide.workflows.comparing import compare_runs
    from viz.analysis.comparison_words import describe_comparison
    from viz.report.plot import plot_view, view_suffix
    from viz.views.comparison import ComparisonView

    page = _page(options, dark, size)
    if file:
        view_suffix(file)
    elif options or dark or size:
        raise UserError("--option, --dark and --size are for a picture.", "Add -o FILE, or leave them out.")
    comparison = compare_runs(a, b, opener=opened)
    if file:
        plot_view(ComparisonView(comparison), file, page)
    show(json.dumps(comparison.as_json(), indent=2) if as_json else describe_comparison(comparison))
    for letter, run in zip("AB", comparison.runs, strict=True):
        tell_notes(f"{letter}: {note}" for note in run.index.trace.notes)
    if file:
        say(f"Wrote {file}")


def _page(options: Sequence[str] | None, dark: bool, size: str | None) -> "Page":
    from viz.report.plot import DARK, Page
    from viz.views.palette import Theme

    chosen = {}
    for text in options or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise UserError(f"'{text}' does not set an option.", "Write --option NAME=VALUE, as in --option by=call.")
        chosen[name.strip()] = value.strip()
    return Page(options=chosen, theme=DARK if dark else Theme(), size=_size(size) if size else None)


def _size(text: str) -> tuple[int, int]:
    from viz.report.plot import LARGEST, SMALLEST

    found = re.fullmatch(r"\s*([0-9]{1,6})\s*[xX\N{MULTIPLICATION SIGN}]\s*([0-9]{1,6})\s*", text)
    if not found or not all(
        low <= int(n) <= high for low, n, high in zip(SMALLEST, found.groups(), LARGEST, strict=True)
    ):
        advice = "Write --size WIDTHxHEIGHT, from {}x{} to {}x{}.".format(*SMALLEST, *LARGEST)
        raise UserError(f"'{text}' is not a size that can be drawn.", advice)
    return int(found[1]), int(found[2])


def _time(text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*([0-9]{1,20}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?\s*(\w*)\s*", text)
    if not found or found[3].lower() not in _NANOSECONDS:
        raise UserError(f"'{text}' is not a time.", "Write seconds, or a number with s, ms, us or ns, as in 12.5ms.")
    return round(float(found[1] + (found[2] or "")) * _NANOSECONDS[found[3].lower()])

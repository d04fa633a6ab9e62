"""The report of a scaling study."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from groundwork.findings import Finding
from groundwork.progress import Progress
from groundwork.words import counted, format_seconds
from viz.analysis.scaling.curves import Series, series_of
from viz.analysis.scaling.study import Design, Study
from viz.analysis.scaling.words import (
    COLUMNS,
    cells,
    crowding,
    describe_failures,
    describe_fit,
    describe_limit,
    describe_standing,
)
from viz.report.charts import chart_of
from viz.report.document import Block, Document, Facts, Mood, Table, Tiles, Words, sections_of
from viz.report.of_run import LANGUAGES
from viz.views.scaling.views import Efficiency, KarpFlatt, Pop, Speedup, Steps, Time

MOST_IN_DETAIL = 3  # series that get charts of their own
MOST_ROWS = 64  # of a series' table


def report_of_study(study: Study, drawing: Sequence[Block], progress: Progress) -> Document:
    design, found = study.design, series_of(study)
    parts: dict[str, Iterator[Block]] = {
        "At a glance": _glance(study, found),
        "Findings": _findings(study, found),
        "The drawing": iter(drawing),
        "Scaling": (chart for view in (Speedup, Time, Efficiency, KarpFlatt) for chart in chart_of(view(study))),
        "Where the time goes": _causes(study, found),
        "The numbers": _numbers(found),
        "How it was run": _setting(design),
    }
    standing = "Simulated" if design.simulation else "Finished"
    mood: Mood = "good"
    if study.missing():
        standing, mood = ("Runs failed", "bad") if study.failures() else ("Not finished", "doubtful")
    subtitle = f"{'Weak' if design.weak else 'Strong'} scaling. {describe_standing(study)}"
    return Document(design.title, standing, mood, subtitle, sections_of(parts, progress))


def _glance(study: Study, found: Sequence[Series]) -> Iterator[Block]:
    if not found:
        yield Words("No run has finished, so this report has no figures and no views.", "caveat")
        return
    series, best = max(((each, size) for each in found for size in each.sizes), key=lambda pair: pair[1].speedup.median)
    yield Tiles(
        [
            ("Best speed-up", f"{best.speedup.median:,.2f}"),
            ("On ranks", f"{best.ranks:,}"),
            ("Time there", format_seconds(best.time.median)),
            ("Efficiency there", f"{best.efficiency.median:.0%}"),
        ]
    )
    whose = f"These figures are of {series.label}. " * (len(found) > 1)
    yield Words(f"{whose}The speed-up is against {series.reference}, which took {format_seconds(series.sequential)}.")
    if model := study.design.simulation:
        yield Words(f"Simulated on the machine model {PurePath(model.machine).name}: nothing was measured.", "caveat")
    if any(size.oversubscribed for each in found for size in each.sizes):
        yield Words(f"Sizes marked * had {crowding(study.design.threads)}. They are left out of the fits.", "caveat")


def _findings(study: Study, found: Sequence[Series]) -> Iterator[Block]:
    yield from (Finding("failed", line) for line in describe_failures(study))
    for series in found:
        words = f"{describe_fit(series, 'Gustafson' if series.weak else 'Amdahl')} {describe_limit(series)}"
        yield Finding("scaling", f"{series.label}: " * (len(found) > 1) + words, severity="info")


def _causes(study: Study, found: Sequence[Series]) -> Iterator[Block]:
    for series in found[:MOST_IN_DETAIL]:
        for view in (Pop, Steps):
            yield from chart_of(view(study), 440, {"series": series.label})
    if len(found) > MOST_IN_DETAIL:
        more = counted(len(found) - MOST_IN_DETAIL, "other series", "other series")
        yield Words(f"For the {more}, use 'rankloom plot' with --option series=NAME.", "aside")


def _numbers(found: Sequence[Series]) -> Iterator[Block]:
    for series in found:
        yield Words(f"{series.label}, against {series.reference} ({format_seconds(series.sequential)}):")
        yield Table(COLUMNS, [cells(size) for size in series.sizes[:MOST_ROWS]], worded=())
        if len(series.sizes) > MOST_ROWS:
            yield Words(f"And {len(series.sizes) - MOST_ROWS:,} more sizes, which study.csv lists.", "aside")


def _setting(design: Design) -> Iterator[Block]:
    facts = {
        "Host": "" if design.simulation else design.host,
        "Job settings": ", ".join(f"{name}={value}" for name, value in design.changes.items()),
        "Ranks": ", ".join(map(str, design.ranks)),
        "Threads of each": ", ".join(map(str, design.threads)),
        "Repeats": str(design.repeats),
        "Language": LANGUAGES.get(design.language or "", ""),
        "Sources": ", ".join(PurePath(path).name for path in design.subject.paths if design.subject.kind == "sources"),
        "Compiler flags": shlex.join(design.flags),
        "Arguments": shlex.join(design.arguments),
        "Grows with the ranks": ", ".join(f"{name}, to the power {power:g}" for name, power in design.weak.items()),
    }
    yield Facts([(name, value) for name, value in facts.items() if value])
    if design.parameters:
        rows = [(name, ", ".join(values)) for name, values in design.parameters.items()]
        yield Table(("Parameter", "Values"), rows, worded=(0, 1))

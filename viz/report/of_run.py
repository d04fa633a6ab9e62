"""The report of one run."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any

from groundwork.findings import Finding, errors_in
from groundwork.progress import Progress
from groundwork.words import counted, format_bytes, format_seconds
from tracer.runs import Manifest, RunFolder
from tracer.trace import CPU_TIME, MEMORY, Trace
from tracer.wording import worded
from viz.analysis.diagnosis import Diagnosis
from viz.analysis.headline import headline
from viz.analysis.index import Index
from viz.analysis.summary import CALLS_SHOWN, FACTORS, accuracy_of, summarise
from viz.report.charts import chart_of, close_up, timeline_of
from viz.report.document import Block, Chart, Document, Facts, Mood, Table, Tiles, Words, sections_of
from viz.report.listings import listing_of
from viz.views.causes.path import PathChart
from viz.views.causes.waits import WaitsChart
from viz.views.charts.bsp import BspChart
from viz.views.charts.counters import CountersChart
from viz.views.charts.histograms import SizesChart
from viz.views.charts.matrix import MatrixChart
from viz.views.charts.threads import ThreadsChart
from viz.views.charts.utilisation import UtilisationChart
from viz.views.overview import TimeSpent

MOST_FINDINGS, MOST_NOTES, MOST_PARAMETERS = 30, 10, 100
LANGUAGES = {"c": "C", "cpp": "C++", "fortran": "Fortran", "python": "Python"}
_STANDINGS = {
    "unfinished": "Not finished",
    "succeeded": "Finished",
    "not_started": "Not started",
    "build_failed": "Did not compile",
    "failed": "Failed",
    "timed_out": "Ran out of time",
    "cancelled": "Stopped",
}


@dataclass(frozen=True)
class RunFacts:
    folder: RunFolder
    manifest: Manifest
    findings: Sequence[Finding]  # on how it ended, and those of the diagnosis
    index: Index | None = None  # this and the next are None where nothing was recorded
    diagnosis: Diagnosis | None = None
    drawing: Sequence[Block] = ()  # its picture, and words on that
    defaults: Mapping[str, str] = field(default_factory=dict)  # of the drawing's parameters


def report_of_run(run: RunFacts, progress: Progress) -> Document:
    manifest, index = run.manifest, run.index if run.index and run.index.trace.duration else None
    trace = run.index.trace if run.index else None
    figures = summarise(index) if index else None
    parts: dict[str, Iterator[Block]] = {
        "At a glance": _glance(run, figures),
        "Findings": _findings(run),
        "The drawing": iter(run.drawing),
    }
    if index and figures and _broke_off(run):
        parts |= {"Time": iter(timeline_of(index)), "Messages": _messages(index)}
    elif index and figures:
        parts |= {"Time": _time(index, figures), "Waiting": _waiting(index), "Messages": _messages(index)}
    parts |= {"How it was run": _setting(run), "Output": _output(run)}
    standing = _STANDINGS[manifest.status]
    if any(finding.kind == "deadlock" for finding in errors_in(run.findings)):
        standing = "Deadlocked"
    elif trace and trace.origin != "measured" and manifest.status == "succeeded":
        standing = trace.origin.capitalize()
    elif manifest.status == "succeeded" and errors_in(run.findings):
        standing = "Finished, with errors"
    subtitle = index.shared(headline).size if index else counted(manifest.ranks, "rank")
    mood: Mood = "bad" if errors_in(run.findings) else "good" if manifest.status == "succeeded" else "doubtful"
    if trace:
        parts = {title: map(partial(_in_its_terms, trace), blocks) for title, blocks in parts.items()}
    return Document(manifest.name, standing, mood, subtitle, sections_of(parts, progress))


def _in_its_terms(trace: Trace, block: Block) -> Block:
    """Our own labels, for a program of tasks or supersteps."""
    say = partial(worded, trace)
    match block:
        case Tiles(pairs) | Facts(pairs):
            return type(block)([(say(name), value) for name, value in pairs])
        case Chart():
            return replace(block, caption=say(block.caption))
        case Table():
            return replace(block, columns=list(map(say, block.columns)))
    return block


def _broke_off(run: RunFacts) -> bool:
    """How efficiently it hung or crashed is of no interest."""
    is_cut = run.index is not None and not run.index.trace.complete
    return is_cut and any(error.kind != "timeout" for error in errors_in(run.findings))


def _glance(run: RunFacts, figures: dict[str, Any] | None) -> Iterator[Block]:
    if not (run.index and figures):
        yield Words("Nothing was recorded, so this report has no figures and no views.", "caveat")
        return
    messages, efficiency = figures["messages"], figures["efficiency"]
    tiles = [("Duration", format_seconds(figures["duration"])), ("Ranks", f"{figures['ranks']:,}")]
    tiles += [("Messages", f"{messages['count']:,}"), ("Sent in them", format_bytes(messages["bytes"]))]
    factors = () if _broke_off(run) else FACTORS[:2]
    tiles += [(name.strip(), f"{efficiency[key]:.0%}") for key, name, _ in factors if efficiency[key] is not None]
    yield Tiles(tiles)
    if grave := errors_in(run.findings):
        yield Words(grave[0].message)
    else:
        yield Words(" ".join(run.index.shared(headline).sentences))
    caveats = run.diagnosis.caveats if run.diagnosis else []
    notes = [note for note in run.index.trace.notes[:MOST_NOTES] if not any(note in caveat for caveat in caveats)]
    yield from (Words(" ".join(sentences), "caveat") for sentences in (caveats, notes) if sentences)


def _findings(run: RunFacts) -> Iterator[Block]:
    diagnosed = run.diagnosis.findings if run.diagnosis else []
    if run.diagnosis and not run.findings:
        yield Words(run.diagnosis.verdict)
    for finding in run.findings[:MOST_FINDINGS]:
        yield finding
        if run.index and diagnosed and finding is diagnosed[0].finding:
            yield from close_up(run.index, diagnosed[0])
    if (more := len(run.findings) - MOST_FINDINGS) > 0:
        yield Words(f"And {more:,} more, which 'rankloom diagnose' and run.json list.", "aside")


def _time(index: Index, figures: dict[str, Any]) -> Iterator[Block]:
    trace, efficiency = index.trace, figures["efficiency"]
    yield from timeline_of(index)
    yield from chart_of(_TimeSpent(index), 440)
    if len(trace.ranks) > 1:
        yield from chart_of(UtilisationChart(index), 300)
        known = (factor for factor in FACTORS if efficiency[factor[0]] is not None)
        rows = [(name, f"{efficiency[key]:.1%}", worded(trace, words)) for key, name, words in known]
        yield Table(("Efficiency", "Value", "Meaning"), rows, worded=(0, 2))
    if calls := list(figures["calls"].items()):
        rows = [(name, f"{call['count']:,}", format_seconds(call["time"])) for name, call in calls[:CALLS_SHOWN]]
        yield Table(("Call", "Count", "Time, all ranks"), rows)
        if len(calls) > CALLS_SHOWN:
            yield Words(f"And {len(calls) - CALLS_SHOWN:,} more, which took less time.", "aside")
    if len(trace.threads) > len(trace.ranks):
        yield from chart_of(ThreadsChart(index))
    if len(trace.supersteps):
        yield from chart_of(BspChart(index))
    if set(trace.counters.name) - {CPU_TIME, MEMORY}:
        yield from chart_of(CountersChart(index), 320)


def _waiting(index: Index) -> Iterator[Block]:
    if len(index.trace.ranks) > 1:
        yield from chart_of(WaitsChart(index))
        yield from chart_of(PathChart(index), 300)


def _messages(index: Index) -> Iterator[Block]:
    if len(index.trace.messages) or len(index.trace.transfers):
        yield from chart_of(MatrixChart(index), 320 if len(index.trace.ranks) <= 8 else 560)
        yield from chart_of(SizesChart(index), 280)


def _setting(run: RunFacts) -> Iterator[Block]:
    manifest, trace = run.manifest, run.index.trace if run.index else None
    measured = not trace or trace.origin == "measured"
    processes = ", ".join(f"{name} on {count:,}" for name, count in manifest.processes if len(manifest.processes) > 1)
    facts = {
        "Started": _when(manifest.started),
        "Host": manifest.host if measured else "",
        "Format": manifest.host if trace and trace.origin == "imported" else "",
        "Nodes": _nodes(trace) if trace else "",
        "Ranks": f"{manifest.ranks:,}" + f": {processes}" * bool(processes),
        "Threads of each": str(manifest.threads or ""),
        "Language": LANGUAGES.get(manifest.language, ""),
        "Sources": ", ".join(manifest.sources),
        "Program": manifest.program,
        "Compiler flags": shlex.join(manifest.flags),
        "Command": shlex.join(manifest.command),
        "Arguments": shlex.join(manifest.arguments),
        "Exit code": "" if manifest.exit_code is None else str(manifest.exit_code),
        "Accuracy": accuracy_of(trace) if trace else "",
    }
    yield Facts([(name, value) for name, value in facts.items() if value])
    if parameters := list({**run.defaults, **manifest.parameters}.items())[:MOST_PARAMETERS]:
        rows = [(name, value, "given" if name in manifest.parameters else "default") for name, value in parameters]
        yield Table(("Parameter", "Value", "From"), rows, worded=(0, 1, 2))


def _output(run: RunFacts) -> Iterator[Block]:
    folder = run.folder
    if run.manifest.status == "build_failed":
        yield from listing_of("What the compiler said", folder.build_log)
    yield from listing_of("Standard output", folder.stdout)
    yield from listing_of("Standard error", folder.stderr)


class _TimeSpent(TimeSpent):
    purpose = "Summed over all ranks."  # on paper there is nothing to click


def _when(started: str) -> str:
    try:
        return datetime.fromisoformat(started).strftime("%Y-%m-%d %H:%M %Z").strip()
    except ValueError:
        return started


def _nodes(trace: Trace) -> str:
    names = [name for name in dict.fromkeys(trace.ranks.host) if name]
    return ", ".join(names[:4]) + f" and {len(names) - 4:,} more" * (len(names) > 4)

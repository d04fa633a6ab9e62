"""Leading what went wrong in a run back to what the user wrote."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from groundwork.findings import Finding, Place
from ide.workflows.jobs.diagnostics import SourceLine, compiler_diagnostics, traceback_lines
from tracer.runs import RunFolder
from tracer.trace import NONE, Trace

MOST_DIAGNOSTICS = 5
_EXAMINED = 1 << 18  # bytes of a log
_GAVE_UP = re.compile(r"rank (\d+) failed: (.*)")
_BSP_FAILED = re.compile(r"BSP process (\d{1,9}) failed in (\w+)(?: at (.*?):(\d{1,9}))?: (.*)")
# Of code written by hand, by what the compiler says. These come from how it was named, and not from the code.
_CURES = {
    r"\.h\w*: No such file|\.h\w*' file not found": "Name the project's folder, or add -IFOLDER to the flags.",
    r"Cannot open module file": "Name the source of that module too, or the folder with all sources.",
    r"undefined reference": "Name all the sources, or their folder. A library goes into the flags, as in -lfftw3.",
}


@dataclass(frozen=True)
class Origins:
    """Where the parts of a job's program came from."""

    of_line: Callable[[SourceLine], Place | None]  # None for a file that is not the program's
    steps: Sequence[Place] = ()
    locate: Callable[[Finding], Finding] = lambda finding: finding  # adds the line in the user's file
    by_hand: bool = False  # then each line's error is told, and not only each file's first

    def best_place(self, lines: Iterable[SourceLine]) -> Place | None:
        """The first in code that the user wrote, or else the first in code made for a part of the drawing."""
        places = [place for place in map(self.of_line, lines) if place and place != Place()]
        return min(places, key=lambda place: not _is_written(place), default=None)


def explain_run(ending: Finding | None, run: RunFolder, trace: Trace | None, origins: Origins) -> list[Finding]:
    """`ending` is why the job did not succeed, as far as its host could tell."""
    if ending and ending.kind == "compile_error":
        findings = _compiler_findings(run, origins, errors=True) or [_citing(ending, run.build_log)]
    else:
        if ending and ending.kind == "crash":
            ending = _placed_crash(ending, _end_of(run.stderr), trace, origins)
        findings = [*filter(None, [ending]), *_compiler_findings(run, origins, errors=False)]
    return [origins.locate(finding) if finding.where != Place() else finding for finding in findings]


def _is_written(place: Place) -> bool:
    return bool(place.step_line or place.file)


def _citing(finding: Finding, log: Path, cure: str = "") -> Finding:
    return replace(finding, advice=f"{cure} The compiler's full report is in {log}.".lstrip())


def _compiler_findings(run: RunFolder, origins: Origins, errors: bool) -> list[Finding]:
    """One error makes others, so only the first of each step or file is told."""
    if not run.build_log.exists():
        return []
    with run.build_log.open("rb") as file:
        log = file.read(_EXAMINED).decode(errors="replace")
    found: dict[Place, Finding] = {}
    for diagnostic in compiler_diagnostics(log):
        place = origins.best_place(diagnostic.lines)
        if diagnostic.is_error != errors or not place:
            continue
        text = diagnostic.text.rstrip(".")
        text += "" if text.endswith("?") else "."
        if errors and (_is_written(place) or not found):
            finding = Finding("compile_error", f"This does not compile: {text}", where=place)
            found.setdefault(place if origins.by_hand else replace(place, line=None, step_line=None), finding)
        elif not errors and _is_written(place):
            found.setdefault(place, Finding("compile_warning", f"The compiler warns: {text}", "", place, "warning"))
    findings = list(found.values())[:MOST_DIAGNOSTICS]
    if errors and findings:
        cures = (cure for words, cure in _CURES.items() if origins.by_hand and re.search(words, findings[-1].message))
        findings[-1] = _citing(findings[-1], run.build_log, next(cures, ""))
    return findings


def _placed_crash(crash: Finding, stderr: str, trace: Trace | None, origins: Origins) -> Finding:
    if failed := _BSP_FAILED.search(stderr):
        return _bsp_failure(failed, origins)
    place = None
    if gave_up := _GAVE_UP.search(stderr):
        rank, text = int(gave_up[1]), gave_up[2].strip()[:300].rstrip(".")
        crash = Finding("program_failed", f"Rank {rank} failed: {text}.", ranks=(rank,))
    elif " raised " in crash.message:
        place = origins.best_place(traceback_lines(stderr))
    if not place and trace and crash.ranks:
        step = _last_step(trace, crash.ranks[0])
        place = next((each for each in origins.steps if each.step == step), None)
    return replace(crash, where=place or Place())


def _bsp_failure(told: re.Match[str], origins: Origins) -> Finding:
    """The library's own line has a sentence of cause and then the cure. That of bsp_abort is the user's."""
    rank, call, text = int(told[1]), told[2], told[5].strip()[:500]
    where = (origins.of_line(SourceLine(told[3], int(told[4]))) if told[3] else None) or Place()
    if call == "bsp_abort":
        message = f"Process {rank} called bsp_abort: {text.rstrip('.') or 'it gave no reason'}."
        return Finding("program_failed", message, where=where, ranks=(rank,))
    cause, _, cure = text.partition(". ")
    kind = "collective_mismatch" if "number of supersteps" in cause else "bsp_misuse"
    message = f"Process {rank} failed in {call}: {cause[:1].lower() if cause[1:2].islower() else cause[:1]}{cause[1:]}"
    return Finding(kind, f"{message.rstrip('.')}.", cure, where, ranks=(rank,))


def _last_step(trace: Trace, rank: int) -> str | None:
    main = np.flatnonzero(trace.threads.rank == rank)[:1]
    steps = trace.intervals.step[np.isin(trace.intervals.thread, main)]
    return str(trace.regions.step_id[steps[-1]]) if len(steps) and steps[-1] != NONE else None


def _end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _EXAMINED))
        return file.read().decode(errors="replace")

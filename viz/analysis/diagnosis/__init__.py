"""Why a run was slow or wrong: a few findings, in the order in which to deal with them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from groundwork.words import counted
from tracer.trace import Trace
from tracer.wording import worded
from viz.analysis.causes.critical_path import path_profile
from viz.analysis.causes.dependencies import WaitKind
from viz.analysis.causes.places import Places
from viz.analysis.causes.waits import waits_of
from viz.analysis.diagnosis import wrong_messages
from viz.analysis.diagnosis.deadlock import deadlock_in
from viz.analysis.diagnosis.paradigms import for_paradigm, reworded
from viz.analysis.diagnosis.setting import Setting
from viz.analysis.diagnosis.slow_messages import message_findings, transfer_findings
from viz.analysis.diagnosis.slow_threads import thread_findings
from viz.analysis.diagnosis.slow_waits import waiting_findings
from viz.analysis.diagnosis.told import Diagnosed
from viz.analysis.diagnosis.wrong_collectives import collective_mismatches
from viz.analysis.index import Index

__all__ = ["Diagnosed", "Diagnosis", "deadlock_in", "diagnose", "errors_of"]

MOST_SLOW = 5
MOST_PATH_PLACES = 8
PATIENCE = 300_000_000  # nanoseconds in one call, after which a rank that was killed counts as blocked


@dataclass(frozen=True)
class Diagnosis:
    caveats: list[str]  # what bends all the rest
    findings: list[Diagnosed]
    waiting: dict[str, float]  # seconds over all ranks, by kind of wait state
    path: list[tuple[str, float]]  # the places with most seconds on the critical path
    is_whole: bool = True  # whether the trace covers the run

    @property
    def verdict(self) -> str:
        severities = Counter(found.finding.severity for found in self.findings)
        if counts := [counted(severities[each], each) for each in ("error", "warning") if severities[each]]:
            return f"{' and '.join(counts)}."
        if not self.is_whole:
            return "No fault shows in the part that was recorded."
        if self.findings:
            return f"No error and no warning, only {counted(len(self.findings), 'note')}."
        return "No error was found, and no waiting that calls for a change."

    def as_json(self) -> dict[str, Any]:
        return {
            "caveats": self.caveats,
            "findings": [found.as_json() for found in self.findings],
            "waiting": self.waiting,
            "critical_path": [{"where": where, "seconds": seconds} for where, seconds in self.path],
        }


def diagnose(index: Index) -> Diagnosis:
    """Use `index.shared(diagnose)` to have it worked out once."""
    trace = index.trace
    caveats = [worded(trace, caveat) for caveat in index.shared(Setting).caveats()]
    if not len(trace.intervals) and len(trace.ranks) == 1:
        return Diagnosis(caveats, [], {kind.name.lower(): 0.0 for kind in WaitKind}, [], trace.complete)
    errors = index.shared(errors_of)
    # A run that hung has spent its time waiting, and nobody needs to be told so.
    is_hung = bool(errors) and not trace.complete
    slow = (
        []
        if is_hung
        else for_paradigm(index, [*waiting_findings(index), *message_findings(index), *thread_findings(index)])
    )
    if not is_hung and all(found.finding.severity == "info" for found in slow):
        slow += transfer_findings(index)
    slow.sort(key=lambda found: (found.finding.severity == "info", -(found.finding.seconds or 0)))
    slow = sorted(slow[:MOST_SLOW], key=lambda found: -(found.finding.seconds or 0))
    slow = [reworded(trace, found) for found in slow]
    waits, on_path, places = index.shared(waits_of), index.shared(path_profile).by_place, index.shared(Places)
    waiting = np.bincount(waits.kind, waits.end - waits.start, len(WaitKind)) / 1e9
    path: dict[str, float] = {}
    for place in np.argsort(-on_path)[: min(MOST_PATH_PLACES, np.count_nonzero(on_path > 0))].tolist():
        words = worded(trace, places.spot(place).words)
        path[words] = path.get(words, 0) + float(on_path[place]) / 1e9
    return Diagnosis(
        caveats,
        [*errors, *slow, *wrong_messages.races(trace)],
        {kind.name.lower(): float(waiting[kind]) for kind in WaitKind},
        sorted(path.items(), key=lambda item: -item[1]),
        trace.complete,
    )


def errors_of(index: Index) -> list[Diagnosed]:
    """Far quicker than the whole diagnosis."""
    return [reworded(index.trace, found) for found in _errors(index.trace)] if len(index.trace.intervals) else []


def _errors(trace: Trace) -> Iterator[Diagnosed]:
    """Causes come before the deadlock that they may lead to. Another tool's trace may lack any event."""
    yield from wrong_messages.type_mismatches(trace)
    yield from wrong_messages.truncations(trace)
    if trace.origin == "imported":
        return
    yield from collective_mismatches(trace)
    if deadlock := deadlock_in(trace, PATIENCE if trace.origin == "measured" else 0, polls_block=True):
        yield deadlock
    yield from wrong_messages.lost_messages(trace)
    yield from wrong_messages.leaked_requests(trace)

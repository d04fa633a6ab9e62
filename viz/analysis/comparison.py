"""Two runs side by side: their totals, and their time by step, call and call site."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from tracer.trace import NONE, Role, State, Trace
from viz.analysis.index import Index
from viz.analysis.nesting import computing_time, time_outside_mpi
from viz.analysis.profile import profile
from viz.analysis.summary import summarise

KEYS = {"step": "steps", "call": "calls", "call site": "sites"}  # in the JSON


@dataclass(frozen=True)
class Contender:
    name: str
    index: Index
    settings: str = ""  # its parameters, in words
    processes: Mapping[str, str] = field(default_factory=dict)  # of each step's id


@dataclass(frozen=True)
class Part:
    """What one run spent on one thing. Times are seconds, and leave out inner steps."""

    name: str
    count: int
    time: float
    per_rank: float  # over all ranks of the run, so that runs of different sizes can be set against each other
    state: State  # in which it spent most


@dataclass(frozen=True)
class Difference:
    a: Part | None
    b: Part | None

    @property
    def either(self) -> Part:
        part = self.b or self.a
        assert part
        return part

    @property
    def times(self) -> tuple[float, float]:
        return self.a.per_rank if self.a else 0.0, self.b.per_rank if self.b else 0.0

    @property
    def change(self) -> float:
        return self.times[1] - self.times[0]


class Comparison:
    """Making one does all the work."""

    def __init__(self, a: Contender, b: Contender) -> None:
        self.runs = a, b
        self.summaries = [_summary(run) for run in self.runs]
        first, second = (summary["duration"] for summary in self.summaries)
        self.speedup: float | None = first / second if first and second else None
        self.differences = {by: _differences(a, b, by) for by in KEYS}  # the greatest change first

    def as_json(self) -> dict[str, Any]:
        def side(part: Part | None) -> dict[str, float] | None:
            return {"count": part.count, "time": part.time, "per_rank": part.per_rank} if part else None

        tables = {
            KEYS[by]: [{"name": d.either.name, "a": side(d.a), "b": side(d.b), "change": d.change} for d in found]
            for by, found in self.differences.items()
        }
        return {"a": self.summaries[0], "b": self.summaries[1], "speedup": self.speedup, **tables}


def _summary(run: Contender) -> dict[str, Any]:
    trace = run.index.trace
    computing, lives = int(computing_time(trace).sum()), int((trace.threads.end - trace.threads.start).sum())
    in_mpi = lives - int(time_outside_mpi(trace).sum())
    return {"name": run.name, **summarise(trace), "computing": computing / 1e9, "in_mpi": in_mpi / 1e9}


def _differences(a: Contender, b: Contender, by: str) -> list[Difference]:
    """Things are paired by name. Where several share one, they are paired in order, or else by line."""
    first, second = _parts(a, by), _parts(b, by)
    found = []
    for key in first | second:
        ours, theirs = first.get(key, {}), second.get(key, {})
        if by == "call site" and len(ours) == len(theirs):  # an edit above them has moved their lines
            found += [Difference(ours[i], theirs[j]) for i, j in zip(sorted(ours), sorted(theirs), strict=True)]
        else:
            found += [Difference(ours.get(place), theirs.get(place)) for place in ours | theirs]
    return sorted(found, key=lambda difference: -abs(difference.change))


def _parts(run: Contender, by: str) -> dict[Hashable, dict[int, Part]]:
    trace, parts = run.index.trace, defaultdict[Hashable, dict[int, Part]](dict)
    if not trace.duration or (by == "call site" and not len(trace.sites)):
        return parts
    found, steps = profile(run.index, by, 0, trace.duration), _step_names(run)
    for row, name in enumerate(found.names):
        key, place = (name, 0) if found.site[row] == NONE else _site_key(trace, found.region[row], found.site[row])
        if by == "step":
            key = name = steps[trace.regions.step_id[found.region[row]] or name]
        count, time = int(found.count[row]), float(found.states[row].sum()) / 1e9
        if same := parts[key].get(place):
            count, time = count + same.count, time + same.time
        parts[key][place] = Part(name, count, time, time / len(trace.ranks), State(found.states[row].argmax()))
    return parts


def _site_key(trace: Trace, region: int, site: int) -> tuple[Hashable, int]:
    sites = trace.sites
    key = trace.regions.name[region], PurePosixPath(sites.file[site]).name, sites.function[site]
    return key, int(sites.line[site])


def _step_names(run: Contender) -> dict[str, str]:
    """By id. Ids do not do for pairing: removing one step may hand its id to the next."""
    regions, seen, names = run.index.trace.regions, Counter[str](), {}
    several = len(set(run.processes.values())) > 1
    order = {step_id: number for number, step_id in enumerate(run.processes)}
    steps = np.flatnonzero(regions.role == Role.STEP).tolist()
    for row in sorted(steps, key=lambda row: order.get(str(regions.step_id[row]), 0)):
        if (step_id := regions.step_id[row] or regions.name[row]) not in names:
            process = run.processes.get(step_id) if several else None
            name = f"{process}: {regions.name[row]}" if process else str(regions.name[row])
            seen[name] += 1
            names[step_id] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names

"""The few numbers that a study keeps of a run."""

from collections import Counter
from collections.abc import Sequence

from tracer.runs import MarkedStep
from tracer.table import selected
from tracer.trace import Trace
from viz.analysis.diagnosis.setting import starved_share
from viz.analysis.index import Index
from viz.analysis.profile import Profile, groupings, profile
from viz.analysis.scaling.study import Measurement
from viz.analysis.summary import efficiencies
from viz.analysis.threads import crowded_ranks

COMPUTING = "computing"  # of code written by hand, outside its calls and regions
_MOST_STEPS = 100


def measure_run(trace: Trace, steps: Sequence[MarkedStep]) -> Measurement:
    index = Index(trace)
    factors = efficiencies(index)
    of_ranks = Index(_without_work_of_workers(trace)) if trace.threads.worker.any() else index
    if steps:
        times = _step_times(of_ranks, steps)
    else:
        times = _code_times(of_ranks, (factors["parallel"] or 0) * trace.duration / 1e9)
    oversubscribed = bool(crowded_ranks(index).any())
    return Measurement(
        time=trace.duration / 1e9,
        oversubscribed=oversubscribed,
        disturbed=not oversubscribed and bool(starved_share(trace)),
        efficiency={name: None if value is None else round(max(value, 0), 6) for name, value in factors.items()},
        steps={name: round(times[name], 12) for name in sorted(times, key=lambda name: -times[name])[:_MOST_STEPS]},
    )


def _without_work_of_workers(trace: Trace) -> Trace:
    """For the profile alone: a step takes a rank as long as it takes its main thread."""
    kept = trace.threads.worker[trace.intervals.thread] == 0
    return Trace(trace.ranks, trace.threads, trace.regions, selected(trace.intervals, kept), sites=trace.sites)


def _per_rank(found: Profile, row: int, nanoseconds: float) -> float:
    """Over the ranks of the processes that have it, so that a lone master is not thinned out by its workers."""
    return max(0.0, float(nanoseconds * found.spread[row, 1] / found.total[row] / 1e9)) if found.total[row] else 0.0


def _step_times(index: Index, steps: Sequence[MarkedStep]) -> dict[str, float]:
    several, seen, names = len({step.process for step in steps}) > 1, Counter[str](), {}
    for step in steps:
        name = f"{step.process}: {step.label}" if several else step.label
        seen[name] += 1
        names[step.id] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    found = profile(index, "step", 0, index.trace.duration)
    return {
        names.get(index.trace.regions.step_id[found.region[row]], name): _per_rank(found, row, found.states[row].sum())
        for row, name in enumerate(found.names)
    }


def _code_times(index: Index, computing: float) -> dict[str, float]:
    times: dict[str, float] = {}
    offered = groupings(index.trace)
    for by in {"region", "call site" if "call site" in offered else "call"} & set(offered):
        found = profile(index, by, 0, index.trace.duration)
        for row, name in enumerate(found.names):
            times[name] = times.get(name, 0) + _per_rank(found, row, found.own[row])
        if by == "region":
            computing -= float(found.own.sum()) / 1e9 / len(index.trace.ranks)
    return times | {COMPUTING: times.get(COMPUTING, 0) + max(computing, 0)}

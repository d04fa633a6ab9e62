"""The figures of a run at a glance."""

from typing import Any

import numpy as np

from groundwork.words import counted, format_bytes, format_seconds
from tracer.trace import NONE, Role, Trace
from viz.analysis.activity import main_threads
from viz.analysis.causes.dependencies import lacks_causes
from viz.analysis.causes.ideal import ideal_duration
from viz.analysis.index import Index
from viz.analysis.nesting import time_outside_mpi
from viz.analysis.threads import thread_summary

CALLS_SHOWN = 12
FACTORS = (
    ("parallel", "Parallel efficiency", "share of all ranks' time spent computing"),
    ("load_balance", "  Load balance", "computing of the average rank, against the busiest"),
    ("communication", "  Communication", "share of the run that the busiest rank computed"),
    ("serialisation", "    Serialisation", "the same, if messages took no time"),
    ("transfer", "    Transfer", "length of the run if they took none, against the real one"),
)


def summarise(subject: Trace | Index) -> dict[str, Any]:
    """The JSON of `rankloom summary`. Times are seconds, and what is unknown is None."""
    index = subject if isinstance(subject, Index) else Index(subject)
    trace = index.trace
    return {
        "ranks": len(trace.ranks),
        "duration": trace.duration / 1e9,
        "origin": trace.origin,
        "complete": trace.complete,
        "messages": count_messages(trace),
        "calls": _calls(trace),
        "efficiency": dict(index.shared(efficiencies)),
        "threads": thread_summary(Index(trace)),
        "overhead": trace.overhead,
        "clock_error": None if trace.clock_error is None else trace.clock_error / 1e9,
    }


def count_messages(trace: Trace) -> dict[str, int]:
    messages = trace.messages
    sent, received = messages.send != NONE, messages.receive != NONE
    return {
        "count": int(sent.sum()),
        "bytes": int(messages.bytes[sent].sum()),
        "unmatched_sends": int((sent & ~received).sum()),
        "unmatched_receives": int((received & ~sent).sum()),
        "backwards": int((sent & received & (messages.receive_time < messages.send_time)).sum()),
    }


def _calls(trace: Trace) -> dict[str, dict[str, float]]:
    """By name, the costliest first."""
    regions, intervals = trace.regions, trace.intervals
    counts = np.bincount(intervals.region, minlength=len(regions))
    np.add.at(counts, intervals.region[trace.polls.call], trace.polls.count - 1)
    times = np.bincount(intervals.region, intervals.end - intervals.start, len(regions))
    called = (regions.role == Role.CALL) & (counts > 0)
    calls = {}
    for name in dict.fromkeys(regions.name[called]):
        named = called & (regions.name == name)
        calls[name] = {"count": int(counts[named].sum()), "time": float(times[named].sum()) / 1e9}
    return dict(sorted(calls.items(), key=lambda call: -call[1]["time"]))


def efficiencies(index: Index) -> dict[str, float | None]:
    """The POP factors, from the time that each rank's main thread spent computing."""
    factors: dict[str, float | None] = dict.fromkeys(
        ("parallel", "load_balance", "communication", "serialisation", "transfer")
    )
    trace = index.trace
    if not trace.duration:
        return factors
    useful = time_outside_mpi(trace)[main_threads(trace)]
    mean, most = float(useful.mean()), float(useful.max())
    ideal = None if lacks_causes(trace) else ideal_duration(index)
    return factors | {
        "parallel": mean / trace.duration,
        "load_balance": mean / most if most else None,
        "communication": most / trace.duration,
        "serialisation": most / ideal if ideal else None,
        "transfer": None if ideal is None else ideal / trace.duration,
    }


def describe_summary(summary: dict[str, Any]) -> str:
    """The summary as plain text for a terminal."""
    messages = summary["messages"]
    traffic = "no point-to-point messages"
    if messages["count"]:
        traffic = f"{counted(messages['count'], 'message')}, {format_bytes(messages['bytes'])} in all"
    traffic += ", simulated" * (summary["origin"] == "simulated")
    head = [f"{counted(summary['ranks'], 'rank')}, {format_seconds(summary['duration'])}, {traffic}."]
    if not summary["complete"]:
        head.append("The trace is incomplete: the figures cover only what was recorded.")
    head += filter(None, [describe_accuracy(summary["overhead"], summary["clock_error"])])
    blocks = [
        head + describe_odd_messages(messages, summary["origin"]),
        _efficiency_lines(summary["efficiency"]),
        _thread_lines(summary["threads"]),
        _call_lines(summary),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def describe_accuracy(overhead: float | None, clock_error: float | None) -> str:
    """What tracing cost, and how far the clocks of different hosts may be off, in seconds."""
    sentences = []
    if overhead is not None:
        sentences.append(f"Tracing cost {f'{overhead:.1%}' if overhead >= 0.001 else 'under 0.1%'} of the time.")
    if clock_error:
        sentences.append(f"The hosts' clocks agree within {format_seconds(clock_error)}.")
    return " ".join(sentences)


def accuracy_of(trace: Trace) -> str:
    return describe_accuracy(trace.overhead, trace.clock_error and trace.clock_error / 1e9)


def describe_odd_messages(messages: dict[str, int], origin: str = "measured") -> list[str]:
    oddities = (
        ("unmatched_sends", "sent with no recorded receive" if origin == "imported" else "sent but never received"),
        ("unmatched_receives", "received with no recorded send"),
        ("backwards", "received before being sent, by clocks that disagree"),
    )
    return [f"{counted(messages[key], 'message')} {words}." for key, words in oddities if messages[key]]


def _efficiency_lines(efficiency: dict[str, float | None]) -> list[str]:
    return [
        f"{name:<20}{efficiency[key]:>7.1%}   {meaning}"
        for key, name, meaning in FACTORS
        if efficiency[key] is not None
    ]


def _thread_lines(threads: dict[str, Any] | None) -> list[str]:
    if not threads:
        return []
    factors = (
        (
            "utilisation",
            "Thread utilisation",
            f"share of the time of {counted(threads['count'], 'thread')} spent computing",
        ),
        ("balance", "  Loop balance", "share of the threads that worked while a loop ran"),
        ("serial", "  Serial loss", "share of their time lost while a main thread computed alone"),
    )
    return [f"{name:<20}{threads[key]:>7.1%}   {meaning}" for key, name, meaning in factors if threads[key] is not None]


def _call_lines(summary: dict[str, Any]) -> list[str]:
    calls = list(summary["calls"].items())
    if not calls:
        return []
    width = max(20, *(len(name) for name, _ in calls[:CALLS_SHOWN]))
    lines = [f"{'Call':<{width}}{'Count':>12}{'Time, all ranks':>18}"]
    for name, call in calls[:CALLS_SHOWN]:
        lines.append(f"{name:<{width}}{call['count']:>12,}{format_seconds(call['time']):>18}")
    if len(calls) > CALLS_SHOWN:
        lines.append(f"and {len(calls) - CALLS_SHOWN} more, which --json lists")
    return lines

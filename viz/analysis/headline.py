"""A whole run in a few sentences."""

from dataclasses import dataclass

import numpy as np

from groundwork.words import counted, format_bytes, format_seconds
from tracer.trace import State, Trace
from tracer.wording import extent, worded
from viz.analysis.index import Index
from viz.analysis.summary import count_messages, efficiencies
from viz.analysis.threads import thread_summary
from viz.analysis.utilisation import state_times

_GOOD = 0.8  # the POP centre's threshold for each factor


@dataclass(frozen=True)
class Headline:
    size: str
    sentences: tuple[str, ...]


def headline(index: Index) -> Headline:
    trace = index.trace
    if not trace.duration:
        return Headline("no events", ("Nothing was recorded.", *trace.notes))
    size = f"{format_seconds(trace.duration / 1e9)} on {counted(len(trace.ranks), 'rank')}"
    if (messages := count_messages(trace))["count"]:
        size += f", {counted(messages['count'], 'message')} ({format_bytes(messages['bytes'])})"
    size += f", {extent(trace)}" * (trace.paradigm == "bsp")
    size += ", simulated" * (trace.origin == "simulated")
    sentences = tuple(worded(trace, each) for each in (*_efficiency(index), *_threads(index), *_crowding(trace)))
    return Headline(worded(trace, size) + ", incomplete" * (not trace.complete), sentences)


def full_headline(index: Index) -> Headline:
    """To stand above the findings, which say the rest. Its last two factors take a replay of the whole run."""
    quick, factors = index.shared(headline), index.shared(efficiencies)
    known = {key: _percent(factor) for key, factor in factors.items() if factor is not None}
    if len(index.trace.ranks) == 1 or len(known) < len(factors):
        return quick
    words = (
        "Parallel efficiency is {parallel}: load balance {load_balance}, "
        "communication {communication} (serialisation {serialisation}, transfer {transfer})."
    )
    return Headline(quick.size, (words.format_map(known), *_threads(index), *_crowding(index.trace)))


def _efficiency(index: Index) -> tuple[str, ...]:
    """The factors of the summary, from the index, which is quicker once it has been made."""
    trace = index.trace
    ranks = np.unique(trace.threads.rank)
    useful = state_times(index, 0, trace.duration)[ranks][:, [State.COMPUTE, State.IDLE]].sum(axis=1)
    if not useful.any():
        return ("No rank computed: all the time went into MPI.",)
    balance, communication = useful.mean() / useful.max(), useful.max() / trace.duration
    parallel = balance * communication
    if len(ranks) == 1 and trace.threads.worker.any():
        return ()  # its threads tell more
    if len(ranks) == 1:
        return (
            f"It computed for {_percent(parallel)} of the time. Run it on more ranks to see how it shares the work.",
        )
    first = (
        f"Parallel efficiency is {_percent(parallel)}: "
        f"load balance {_percent(balance)}, communication {_percent(communication)}."
    )
    busiest = ranks[useful.argmax()]
    most, mean = (format_seconds(float(time) / 1e9) for time in (useful.max(), useful.mean()))
    if min(balance, communication) >= _GOOD:
        return first, "The work is evenly shared, and little time goes into MPI."
    if balance < communication:
        return first, f"The work is uneven: rank {busiest} computed for {most}, the average rank for {mean}."
    return first, f"Much time goes into MPI: even the busiest rank, {busiest}, computed for only {most}."


def _threads(index: Index) -> list[str]:
    found = index.shared(thread_summary)
    if not found or found["utilisation"] is None:
        return []
    return [f"Its {found['count']:,} threads computed for {_percent(found['utilisation'])} of their time."]


def _crowding(trace: Trace) -> list[str]:
    """Without this the figures would blame the program for the machine."""
    _, firsts, counts = np.unique(trace.ranks.host, return_index=True, return_counts=True)
    cores = trace.ranks.host_cores[firsts]
    crowded = np.flatnonzero((cores > 0) & (counts > cores))[:1]
    return [f"{counts[host]:,} ranks took turns on {counted(int(cores[host]), 'core')}." for host in crowded]


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"

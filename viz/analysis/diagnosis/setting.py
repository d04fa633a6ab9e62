"""What bends every other figure of a run, and how much waiting is worth a word."""

from collections import Counter
from typing import Literal

import numpy as np

from groundwork.words import counted, format_seconds
from tracer.table import Floats, Ints
from tracer.trace import CPU_TIME, NONE, Trace, Wildcard
from viz.analysis.activity import main_threads
from viz.analysis.index import Index
from viz.analysis.nesting import time_outside_mpi
from viz.analysis.threads import crowded_ranks

HEAVY_TRACING = 0.1
WARNING_SHARE, INFO_SHARE = 0.1, 0.03  # of the time of all ranks
SHORTEST_WARNING = 20_000_000  # nanoseconds; the system's scheduler alone causes delays of some milliseconds
_IDLE = 0.25  # a coordinator computes less than this share of what the others do
_HUB = 0.8
_FEWEST_TASKS = 4
_STARVED = 0.1  # of all ranks' time

Severity = Literal["warning", "info"]


class Setting:
    def __init__(self, index: Index) -> None:
        trace = self._trace = index.trace
        self.useful = time_outside_mpi(trace)[main_threads(trace)]
        self.lives = (trace.threads.end - trace.threads.start)[main_threads(trace)]
        self._starved = _starved_while_computing(trace, self.useful, self.lives)
        self.crowded = _crowded_host(trace)
        self._threads_crowd = bool(trace.threads.worker.any() and crowded_ranks(index).any())  # which is a finding
        self.hub = _hub(trace)
        others = np.delete(self.useful, self.hub) if self.hub is not None else self.useful
        is_idle = self.hub is not None and self.useful[self.hub] < _IDLE * np.median(others)
        hands_out = is_idle and bool((trace.messages.sender == self.hub).any())
        self.coordinator = self.hub if hands_out else None  # a rank that is there to wait for the others
        self.is_worker = np.arange(len(trace.ranks)) != self.coordinator

    def is_lone_master(self, rank: int) -> bool:
        """Of two ranks, it does little but answer messages from any rank."""
        if len(self.useful) != 2 or self.useful[rank] >= _IDLE * self.useful[1 - rank]:
            return False
        messages = self._trace.messages
        asked = np.count_nonzero((messages.receiver == rank) & (messages.wildcards & Wildcard.SOURCE != 0))
        return bool(min(asked, np.count_nonzero(messages.sender == rank)) >= _FEWEST_TASKS)

    def share(self, nanoseconds: float) -> float:
        return nanoseconds / max(1, self._trace.duration * len(self._trace.ranks))

    def in_words(self, nanoseconds: float) -> str:
        return f"{format_seconds(nanoseconds / 1e9)} ({self.share(nanoseconds):.0%} of all ranks' time)"

    def severity(self, nanoseconds: float, delay: float) -> Severity | None:
        if self.share(nanoseconds) >= WARNING_SHARE and delay >= SHORTEST_WARNING:
            return "warning"
        return "info" if self.share(nanoseconds) >= INFO_SHARE and delay >= SHORTEST_WARNING / 20 else None

    def doubted(self, severity: Severity | None, culprits: Ints, late_by: int) -> Severity | None:
        """Whoever has no core just then looks late. A finding that this may explain counts a step less."""
        if severity is None or self.always_busier(culprits, late_by):
            return severity
        if self._starved[culprits].sum() >= late_by / 2:
            return "info" if severity == "warning" else None
        return "info" if self.crowded else severity

    def always_busier(self, culprits: Ints, late_by: int) -> bool:
        work = self.useful - self._starved
        others = work[self.is_worker & ~np.isin(np.arange(len(work)), culprits)]
        if not len(others):
            return False
        own, usual = work[culprits].mean(), others.mean()
        return bool(own - usual >= late_by / len(culprits) / 3 and own > 1.4 * usual)

    def caveats(self) -> list[str]:
        trace, found = self._trace, []
        if self.crowded:
            host, ranks, cores = self.crowded
            on_host = f" on {host}" if len(set(trace.ranks.host)) > 1 else ""
            found.append(
                f"{ranks:,} ranks shared {counted(cores, 'core')}{on_host}, "
                "so much of their waiting is waiting for a core. Use no more ranks than cores to judge speed."
            )
        elif not self._threads_crowd and (share := starved_share(trace)):
            found.append(
                f"The ranks spent {min(share, 1):.0%} of their time waiting for a core. "
                "To judge speed, run on a machine that has nothing else to do."
            )
        if trace.overhead and trace.overhead >= HEAVY_TRACING:
            found.append(
                f"Tracing cost up to {trace.overhead:.0%} of a rank's time, so short calls look slower than they are."
            )
        if trace.clock_error and trace.clock_error > trace.duration / 100:
            error = format_seconds(trace.clock_error / 1e9)
            found.append(f"The clocks of the hosts may be off by {error}, and so may each wait between them.")
        if not trace.complete:
            found.append("The trace is incomplete, so what came after it is not known.")
        if trace.origin == "simulated":
            found.append("This run is simulated: its times come from a model, and were not measured.")
        if trace.origin == "imported":
            found.append(
                "Another tool recorded this trace. What it left out, such as a receive, is not taken for a fault."
            )
        return found


def starved_share(trace: Trace) -> float:
    """The share of all ranks' time in which they waited for a core; 0 where that is too little to matter."""
    share = float(trace.ranks.queued.clip(0).sum()) / max(1, trace.duration * len(trace.ranks))
    return share if share >= _STARVED else 0


def _crowded_host(trace: Trace) -> tuple[str, int, int] | None:
    cores = dict(zip(trace.ranks.host, trace.ranks.host_cores.tolist(), strict=True))
    hosts = Counter(trace.ranks.host).items()
    return next(((host, ranks, cores[host]) for host, ranks in hosts if NONE != cores[host] < ranks), None)


def _starved_while_computing(trace: Trace, useful: Ints, lives: Ints) -> Floats:
    """An estimate: MPI polls, so a rank wants a core throughout its calls, and it gets one as readily outside them."""
    samples, cpu, queued = trace.samples, np.zeros(len(trace.ranks)), trace.ranks.queued.clip(0)
    if len(useful) != len(cpu):
        return np.zeros(len(useful))
    rows = (trace.counters.name == CPU_TIME)[samples.counter]
    np.maximum.at(cpu, trace.threads.rank[samples.thread[rows]], samples.value[rows] * 1e9)
    wanted = np.where(np.bincount(trace.threads.rank) > 1, np.minimum(cpu + queued, lives), cpu + queued)
    return np.asarray(np.clip(wanted - (lives - useful), 0, useful) * queued / np.maximum(wanted, 1))


def _hub(trace: Trace) -> int | None:
    """The rank at one end of nearly all messages, if at least two others send to it."""
    messages, ranks = trace.messages, len(trace.ranks)
    if ranks < 3 or not len(messages):
        return None
    ends = np.bincount(messages.sender, minlength=ranks) + np.bincount(messages.receiver, minlength=ranks)
    hub = int(ends.argmax())
    if ends[hub] < _HUB * len(messages):
        return None
    senders = np.count_nonzero(np.bincount(messages.sender[messages.receiver == hub]))
    return hub if senders >= max(2, (ranks - 1) / 2) else None

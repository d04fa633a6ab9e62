"""One rank's threads, with its notes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracer.assemble.process_notes import ProcessNotes
from tracer.assemble.raw import POLLED, RawThread, Stopped
from tracer.assemble.words import ThreadLog, read_thread
from tracer.table import Ints, joined, selected
from tracer.trace import NONE, Polls

_STILL_POLLING_NS = 50_000_000


@dataclass(frozen=True)
class Usage:
    """A row for each time that the helper thread looked."""

    ticks: Ints
    nanoseconds: Ints  # of the host's monotonic clock
    cpu: Ints
    resident: Ints
    core: Ints
    spent: Ints  # ticks, on writing the trace


@dataclass(frozen=True)
class Process:
    rank: int
    host: str
    notes: ProcessNotes
    usage: Usage
    threads: list[ThreadLog]
    stopped: int

    @property
    def started(self) -> int | None:
        return next((log.started for log in self.threads if log.started), None)

    @property
    def finished(self) -> int | None:
        return next((log.finished for log in self.threads if log.finished), None)

    @property
    def alive(self) -> int:
        """The last sign of life."""
        signs = (max(log.last, int(log.raw.header["alive_ticks"])) for log in self.threads)
        return max(int(self.usage.ticks.max(initial=0)), *signs)

    @property
    def is_cut_off(self) -> bool:
        """Whether it went on after its records end."""
        return bool(self.stopped) or any(log.damaged for log in self.threads)

    @property
    def measured_span(self) -> tuple[int, int]:
        """One stretch of time, as long as can be had, in ticks and in nanoseconds."""
        header, usage = self.threads[0].raw.header, self.usage
        last = (usage.ticks[-1], usage.nanoseconds[-1]) if len(usage.ticks) else header[["start_ticks", "start_ns"]]
        return int(last[0]) - int(header["first_ticks"]), int(last[1]) - int(header["first_ns"])


def read_process(threads: Sequence[RawThread]) -> Process:
    notes = ProcessNotes(threads[0].notes)
    stopped = notes.last("stopped") or max(int(raw.header["stopped"]) for raw in threads) or Stopped.NOT
    logs = [read_thread(raw) for raw in threads]
    usage = Usage(*notes.numbers("usage", 6).T)
    process = Process(int(threads[0].header["rank"]), threads[0].host, notes, usage, logs, stopped)
    for log in logs:
        if log.open_call != NONE and log.facts.detail[log.spans.label[-1]] & POLLED:
            _end_polls(log, process)
    return process


def _end_polls(log: ThreadLog, process: Process) -> None:
    """The last run of failed polls has no end in the words. The thread may still have been in it, or long gone on."""
    header, start = log.raw.header, int(log.spans.start[-1])
    noted = [
        (until, count) for thread, count, until in process.notes.numbers("polling", 3) if thread == header["thread"]
    ]
    until, count = max([*noted, (header["polled_until"], header["polls"])])
    until, count = (int(until), int(count)) if until >= start and count > 0 else (start, 1)
    log.polls = joined(
        Polls, [selected(log.polls, log.polls.call != log.open_call), Polls.of(call=[log.open_call], count=[count])]
    )
    log.last = max(log.last, until)
    ticks, nanoseconds = process.measured_span
    # Without the buffer, the notes tell how things stood at the last whole second.
    patience = _STILL_POLLING_NS + (0 if header["polls"] else 1_000_000_000)
    silence = (process.alive - until) * nanoseconds
    # A rank that shares its core is silent now and then, but for less time than it has been polling.
    calls = log.polls.call
    unbroken = calls[calls == np.arange(log.open_call - len(calls) + 1, log.open_call + 1)][:-1]
    polled = int((log.spans.end[unbroken] - log.spans.start[unbroken]).sum()) + until - start
    is_busy_loop = polled * nanoseconds > max(silence, _STILL_POLLING_NS * ticks)
    if not is_busy_loop and (count == 1 or silence > patience * ticks):
        log.spans.end[-1], log.open_call = until, NONE

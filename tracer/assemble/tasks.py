"""The trace of a program made of tasks. Each task is a rank, and each queue a communicator."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from groundwork.words import counted, format_bytes
from tracer.assemble.catalogue import translated
from tracer.assemble.raw import What
from tracer.assemble.task_blocks import Blocks, Ending, damaged, read_blocks
from tracer.assemble.words import ThreadLog, read_thread
from tracer.consistency import LATEST, Inconsistent, check_trace
from tracer.matching import match_messages, number_rows
from tracer.table import Ints, Table, column, joined, selected
from tracer.trace import (
    NONE,
    Counters,
    Intervals,
    Messages,
    Ranks,
    Regions,
    Role,
    Samples,
    SendMode,
    Sites,
    State,
    Threads,
    Trace,
)

_CALLS = {1: ("send to", State.SEND), 2: ("receive from", State.RECEIVE), 3: ("wait for", State.WAIT)}
_MOST_TOLD = 8


@dataclass(frozen=True, eq=False)
class _Ends(Table):
    """The sends and receives that took place."""

    call: Ints = column(np.int32)  # interval
    is_send: Ints = column(np.int8)
    queue: Ints = column(np.int32)
    id: Ints = column(np.int64)
    bytes: Ints = column(np.int64)


def tasks_trace(content: bytes, path: Path, progress: Progress) -> Trace:
    blocks, logs, names = read_blocks(content, path), [], []
    for number, task in blocks.tasks.items():
        progress.raise_if_cancelled()
        if task.blocks:
            logs.append(read_thread(task))
            names.append(blocks.names.get(task.name) or f"task {number}")
    if not logs:
        if blocks.is_cut:
            raise damaged(path, "it ends before its first event")
        advice = "Call rankloom_task_begin in each task, after rankloom_start."
        raise UserError("No task has recorded anything in this trace.", advice, Place(str(path)))
    trace = _Builder(blocks, logs, _distinct(names)).trace()
    try:
        check_trace(trace)
    except Inconsistent as error:
        raise damaged(path, str(error)) from None
    return trace


def _distinct(names: Sequence[str]) -> list[str]:
    """Several tasks often run one function, under one name."""
    totals, seen, found = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        found.append(f"{name} ({seen[name]})" if totals[name] > 1 else name)
    return found


class _Builder:
    def __init__(self, blocks: Blocks, logs: Sequence[ThreadLog], names: Sequence[str]) -> None:
        self._blocks, self._logs, self._names = blocks, logs, names
        self._zero = min(log.first for log in logs)
        self._regions: dict[tuple[str, State, Role], int] = {}
        self._counters: dict[tuple[str, str], int] = {}
        self._queues: dict[str, int] = {}
        self._sites = {site: row for row, site in enumerate(dict.fromkeys(blocks.sites.values()))}
        self._firsts = np.cumsum([0, *(len(log.spans) for log in logs)]).tolist()

    def trace(self) -> Trace:
        blocks, logs = self._blocks, self._logs
        last = min(max(blocks.last, *(log.last for log in logs)), 1 << 62)
        is_whole = blocks.ending == Ending.STOPPED and not blocks.is_cut and not any(log.damaged for log in logs)
        was_running = blocks.ending == Ending.RUNNING
        threads = Threads.of(
            rank=np.arange(len(logs)),
            start=self._time([log.first for log in logs]),
            end=self._time([log.last if log.exited or log.damaged or blocks.is_cut else last for log in logs]),
            open_call=[
                first + log.open_call if was_running and log.open_call != NONE else NONE
                for log, first in zip(logs, self._firsts, strict=False)
            ],
        )
        intervals = joined(Intervals, [self._intervals(row, int(threads.end[row])) for row in range(len(logs))])
        samples = joined(Samples, [each for row in range(len(logs)) for each in self._samples(row)])
        ends = joined(_Ends, [self._ends(row) for row in range(len(logs))])
        messages, loose = _matched(ends, intervals)
        trace = Trace(
            Ranks.of(process=self._names, finished=[is_whole or log.exited for log in logs]),
            threads,
            Regions.of(**dict(zip(("name", "state", "role"), zip(*self._regions, strict=True), strict=False))),
            intervals,
            messages=messages,
            counters=Counters.of(**dict(zip(("name", "unit"), zip(*self._counters, strict=True), strict=False))),
            samples=selected(samples, np.lexsort((samples.time, samples.thread, samples.counter))),
            sites=Sites.of(**dict(zip(("file", "line", "function"), zip(*self._sites, strict=True), strict=False))),
            complete=is_whole,
            clock_error=0,
            paradigm="tasks",
        )
        return replace(trace, notes=(*self._gaps(trace), *self._loose(loose if is_whole else _Ends.of())))

    def _time(self, ticks: Ints | Sequence[int]) -> Ints:
        nanoseconds = (np.asarray(ticks, np.int64) - self._zero) * (1e9 / self._blocks.ticks_per_second)
        return np.asarray(np.rint(nanoseconds).clip(-1, LATEST), np.int64)

    def _name(self, number: int) -> str:
        return self._blocks.names.get(number, "(unnamed)")

    def _region(self, name: str, state: State, role: Role) -> int:
        return self._regions.setdefault((name, state, role), len(self._regions))

    def _intervals(self, row: int, end: int) -> Intervals:
        spans, facts = self._logs[row].spans, self._logs[row].facts
        region, site = np.full((2, len(spans)), NONE, np.int32)
        for role in (Role.USER, Role.MARK):
            labels = spans.label[spans.role == role]
            used = {each: self._region(self._name(each), State.COMPUTE, role) for each in np.unique(labels).tolist()}
            region[spans.role == role] = translated(labels, used)
        fact = spans.label[spans.role == Role.CALL]
        kinds = facts.communicator[fact].astype(np.int64) << 16 | facts.code[fact]
        calls = {}
        for kind in np.unique(kinds).tolist():
            verb, state = _CALLS.get(kind & 0xFFFF, ("call of", State.MANAGEMENT))
            calls[kind] = self._region(f'{verb} "{self._name(kind >> 16)}"', state, Role.CALL)
        region[spans.role == Role.CALL] = translated(kinds, calls)
        sites = {number: self._sites[each] for number, each in self._blocks.sites.items()}
        site[spans.role == Role.CALL] = translated(facts.site[fact], sites)
        return Intervals.of(
            thread=np.full(len(spans), row),
            start=self._time(spans.start),
            end=np.where(spans.end == NONE, end, self._time(spans.end)),
            region=region,
            depth=spans.depth,
            site=site,
        )

    def _samples(self, row: int) -> Iterator[Samples]:
        counts = self._logs[row].counts
        for name, unit in np.unique(np.column_stack([counts.name, counts.unit]), axis=0).tolist():
            own = selected(counts, (counts.name == name) & (counts.unit == unit) & np.isfinite(counts.value))
            counter = self._counters.setdefault((self._name(name), self._name(unit)), len(self._counters))
            same = {"counter": np.full(len(own), counter), "thread": np.full(len(own), row)}
            yield Samples.of(**same, time=self._time(own.time), value=own.value)

    def _ends(self, row: int) -> _Ends:
        log = self._logs[row]
        facts, begun, ended = log.facts, log.begun, log.ended
        failed = ended.call[facts.what[ended.fact] == What.FAILED]
        sends = selected(begun, (facts.what[begun.fact] == What.SEND) & ~np.isin(begun.call, failed))
        receives = selected(ended, facts.what[ended.fact] == What.RECEIVED)
        fact = np.append(sends.fact, receives.fact)
        queues = {
            each: self._queues.setdefault(self._name(each), len(self._queues))
            for each in np.unique(facts.communicator[fact]).tolist()
        }
        return _Ends.of(
            call=np.append(sends.call, receives.call) + self._firsts[row],
            is_send=np.arange(len(fact)) < len(sends),
            queue=translated(facts.communicator[fact], queues),
            id=facts.tag[fact],
            bytes=facts.bytes[fact],
        )

    def _gaps(self, trace: Trace) -> Iterator[str]:
        blocks, intervals = self._blocks, trace.intervals
        if blocks.is_cut or any(log.damaged for log in self._logs):
            yield "The trace is cut short or damaged. What came before that is kept."
        if blocks.ending == Ending.FULL:
            yield f"The buffer of {format_bytes(blocks.size)} was full, and the program ran on untraced."
        if blocks.ending == Ending.RUNNING:
            yield "The trace was taken before rankloom_stop."
        for row in np.flatnonzero(trace.threads.open_call != NONE)[:_MOST_TOLD].tolist():
            call = trace.threads.open_call[row]
            site = intervals.site[call]
            place = f", at {trace.sites.file[site]}:{trace.sites.line[site]}" if site != NONE else ""
            yield f'Task "{self._names[row]}" was in {trace.regions.name[intervals.region[call]]}{place}.'

    def _loose(self, ends: _Ends) -> Iterator[str]:
        """Neither is a fault: a system may be stopped at any time, and an interrupt handler may send."""
        queues = list(self._queues)
        counts = Counter(zip(ends.queue.tolist(), ends.is_send.tolist(), strict=True))
        for (queue, is_send), count in counts.most_common(_MOST_TOLD):
            messages = counted(count, "message")
            if is_send:
                yield f'No receive was recorded for {messages} to "{queues[queue]}".'
            else:
                yield f'No send was recorded for {messages} from "{queues[queue]}".'


def _matched(ends: _Ends, intervals: Intervals) -> tuple[Messages, _Ends]:
    """A receive takes the oldest send with its queue and id. Also gives the ends that found no partner."""
    if not len(ends):
        return Messages.of(), ends
    time = np.where(ends.is_send, intervals.start[ends.call], intervals.end[ends.call])
    key = number_rows([ends.queue, ends.id])
    order = np.lexsort((-ends.is_send, time, key))
    ends, time, key = selected(ends, order), time[order], key[order]
    # A receive finds nothing where the count of waiting messages sinks to a new low.
    waiting = np.cumsum(2 * ends.is_send.astype(np.int64) - 1)
    waiting -= np.append(0, waiting)[np.searchsorted(key, key)]
    floor = key.astype(np.int64) * (len(ends) + 1)
    lowest = np.minimum.accumulate(np.minimum(waiting, 0) - floor) + floor
    is_orphan = lowest < np.where(np.diff(key, prepend=NONE) != 0, 0, np.roll(lowest, 1))
    sends, receives = np.flatnonzero(ends.is_send), np.flatnonzero((ends.is_send == 0) & ~is_orphan)
    partner = match_messages(key[sends], key[receives])
    is_orphan[sends[partner == NONE]] = True
    sends, receives = sends[partner != NONE], receives[partner[partner != NONE]]
    order = np.argsort(ends.call[sends])
    sends, receives = sends[order], receives[order]
    send, receive = ends.call[sends], ends.call[receives]
    messages = Messages.of(
        sender=intervals.thread[send],
        receiver=intervals.thread[receive],
        send=send,
        send_done=send,
        post=receive,
        receive=receive,
        send_time=time[sends],
        receive_time=time[receives],
        bytes=ends.bytes[sends],
        tag=ends.id[sends] & 0x7FFFFFFF,
        communicator=ends.queue[sends],
        mode=np.full(len(sends), SendMode.BUFFERED),
    )
    return messages, selected(ends, is_orphan)

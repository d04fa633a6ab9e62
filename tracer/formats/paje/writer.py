"""The Paje format, which ViTE and PajeNG read: definitions, and then a line for each event in the order of time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from groundwork.files import replacing
from groundwork.progress import Progress
from tracer.brackets import brackets
from tracer.formats.writing import Batches, decimal, digits, encoded
from tracer.table import Ints
from tracer.trace import NONE, Role, State, Trace

_LONGEST_NAME = 200
_COMPUTE = "Compute"


class _Event(IntEnum):
    DefineContainerType = 0
    DefineStateType = 1
    DefineEventType = 2
    DefineVariableType = 3
    DefineLinkType = 4
    DefineEntityValue = 5
    CreateContainer = 6
    DestroyContainer = 7
    PushState = 8
    PopState = 9
    NewEvent = 10
    SetVariable = 11
    StartLink = 12
    EndLink = 13


_FIELDS = {
    _Event.DefineContainerType: "Alias Type Name",
    _Event.DefineStateType: "Alias Type Name",
    _Event.DefineEventType: "Alias Type Name",
    _Event.DefineVariableType: "Alias Type Name Color:color",
    _Event.DefineLinkType: "Alias Type StartContainerType EndContainerType Name",
    _Event.DefineEntityValue: "Alias Type Name Color:color",
    _Event.CreateContainer: "Time:date Alias Type Container Name",
    _Event.DestroyContainer: "Time:date Name Type",
    _Event.PushState: "Time:date Container Type Value",
    _Event.PopState: "Time:date Container Type",
    _Event.NewEvent: "Time:date Container Type Value",
    _Event.SetVariable: "Time:date Container Type Value:double",
    _Event.StartLink: "Time:date StartContainer Container Type Value Key Size:double",
    _Event.EndLink: "Time:date EndContainer Container Type Value Key",
}


@dataclass(frozen=True, eq=False)
class _Lines:
    """Events of one sort. A line is its event's number, time and thread, a phrase, and then its own numbers."""

    times: Ints
    threads: Ints
    phrases: Sequence[tuple[_Event, str]]
    chosen: Ints  # the phrase of each
    numbers: Sequence[ArrayLike] = ()

    def text(self, rows: Ints, threads: Any) -> Any:
        chosen = self.chosen[rows]
        heads = pa.array([f"{event:d} " for event, _ in self.phrases]).take(chosen)
        phrases = pa.array([phrase for _, phrase in self.phrases]).take(chosen)
        numbers = [part for column in self.numbers for part in (" ", digits(np.asarray(column)[rows]))]
        seconds = decimal(self.times[rows], 9)
        parts: list[Any] = [heads, seconds, threads.take(self.threads[rows]), phrases, *numbers, "\n", ""]
        return pc.binary_join_element_wise(*parts)


def write_paje(trace: Trace, path: Path, colours: Mapping[State, str], progress: Progress | None = None) -> None:
    """`colours` are as "#rrggbb"."""
    values, value_of = _values(trace)
    sorts = [*_states(trace, value_of), *_links(trace), _samples(trace)]
    # Of events at one time, those of an earlier sort go first, and those of one sort keep their order.
    order = np.argsort(np.concatenate([sort.times for sort in sorts]), kind="stable")
    firsts = np.cumsum([0, *(len(sort.times) for sort in sorts)])
    threads = pa.array([f" t{thread} " for thread in range(len(trace.threads))], pa.string())
    end = max(trace.duration, *(int(sort.times.max(initial=0)) for sort in sorts))
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write("".join(f"{line}\n" for line in _definitions(trace, values, colours)).encode())
        for rows in Batches(len(order), progress or Progress()).of(len(order)):
            events = order[rows]
            sort_of = (np.searchsorted(firsts, events, "right") - 1).astype(np.int8)
            texts = [sort.text(events[sort_of == n] - firsts[n], threads) for n, sort in enumerate(sorts)]
            places = np.empty(len(events), np.int64)
            places[np.argsort(sort_of, kind="stable")] = np.arange(len(events))
            file.write(encoded(pa.concat_arrays(texts).take(places)))
        for alias, kind, _, _ in reversed(list(_containers(trace))):
            file.write(f"{_Event.DestroyContainer:d} {end // 10**9}.{end % 10**9:09} {alias} {kind}\n".encode())


def _plain(name: str) -> str:
    """The format has no way to escape a quote or the end of a line."""
    letters = (letter if letter.isprintable() else " " for letter in name[:_LONGEST_NAME].replace('"', "'"))
    return "".join(letters).strip() or "unnamed"


def _values(trace: Trace) -> tuple[list[tuple[str, State]], Ints]:
    """The name and state of each value, and the value of each region. A type may have a name only once."""
    regions, values = trace.regions, {_COMPUTE: (0, State.COMPUTE)}
    numbers = [
        NONE if role == Role.MARK else values.setdefault(_plain(name), (len(values), State(state)))[0]
        for name, state, role in zip(regions.name, regions.state, regions.role, strict=True)
    ]
    return [(name, state) for name, (_, state) in values.items()], np.array(numbers, np.int32)


def _containers(trace: Trace) -> Iterator[tuple[str, str, str, str]]:
    """The alias, type, parent and name of each. Threads are not nested in ranks, so that a link may join any two."""
    yield "run", "R", "0", "Run"
    ranks = trace.threads.rank
    for thread, (rank, number) in enumerate(
        zip(ranks, np.arange(len(ranks)) - np.searchsorted(ranks, ranks), strict=True)
    ):
        yield f"t{thread}", "T", "run", f"Rank {rank}" + f" thread {number}" * bool(number)


def _definitions(trace: Trace, values: Sequence[tuple[str, State]], colours: Mapping[State, str]) -> Iterator[str]:
    def colour(state: State) -> str:
        return '"' + " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(colours[state][1:])) + '"'

    for event, names in _FIELDS.items():
        yield f"%EventDef Paje{event.name} {event:d}"
        for name, _, kind in (field.partition(":") for field in names.split()):
            yield f"% {name} {kind or 'string'}"
        yield "%EndEventDef"
    yield f"{_Event.DefineContainerType:d} R 0 Program"
    yield f"{_Event.DefineContainerType:d} T R Thread"
    yield f"{_Event.DefineStateType:d} S T State"
    yield f"{_Event.DefineEventType:d} E T Mark"
    yield f"{_Event.DefineLinkType:d} L R T T Communication"
    taken = {"Program", "Thread", "State", "Mark", "Communication"}
    for number, (name, unit) in enumerate(zip(trace.counters.name, trace.counters.unit, strict=True)):
        title = _plain(f"{name} ({unit})" if unit else name)
        title += f" {number}" * (title in taken)
        taken.add(title)
        yield f'{_Event.DefineVariableType:d} C{number} T "{title}" {colour(State.MANAGEMENT)}'
    for number, (name, state) in enumerate(values):  # only of states: ViTE complains of any others
        yield f'{_Event.DefineEntityValue:d} v{number} S "{name}" {colour(state)}'
    for alias, kind, parent, name in _containers(trace):
        yield f'{_Event.CreateContainer:d} 0 {alias} {kind} {parent} "{name}"'


def _states(trace: Trace, value_of: Ints) -> list[_Lines]:
    """A thread computes from its start to its end, and each interval is pushed on that."""
    intervals, threads = trace.intervals, trace.threads
    enters, rows = brackets(intervals.depth)
    rows = np.where(enters, rows, np.roll(rows, 1))
    is_mark = trace.regions.role == Role.MARK
    if is_mark.any():
        kept = enters | ~is_mark[intervals.region[rows]]
        enters, rows = enters[kept], rows[kept]
    phrases = [
        (_Event.NewEvent, f'E "{_plain(name)}"') if value == NONE else (_Event.PushState, f"S v{value}")
        for name, value in zip(trace.regions.name, value_of, strict=True)
    ]
    phrases.append((_Event.PopState, "S"))
    chosen = np.where(enters, intervals.region[rows], np.int32(len(phrases) - 1))
    times = np.where(enters, intervals.start[rows], intervals.end[rows])
    every = np.arange(len(threads))
    return [
        _Lines(threads.start, every, [(_Event.PushState, "S v0")], np.zeros_like(every)),
        _Lines(times, intervals.thread[rows], phrases, chosen),
        _Lines(threads.end, every, phrases[-1:], np.zeros_like(every)),
    ]


def _links(trace: Trace) -> list[_Lines]:
    """A link needs both its ends, so unmatched messages are left out. None may end before it starts."""
    intervals, messages, transfers = trace.intervals, trace.messages, trace.transfers
    matched = (messages.send != NONE) & (messages.receive != NONE)
    callers, main = intervals.thread[transfers.call], np.searchsorted(trace.threads.rank, np.arange(len(trace.ranks)))

    def threads(calls: Ints, ranks: Ints) -> Ints:
        of_transfers = np.where(trace.threads.rank[callers] == ranks, callers, main[ranks])
        return np.concatenate([intervals.thread[calls[matched]], of_transfers], dtype=np.int32)

    starts = np.append(messages.send_time[matched], intervals.start[transfers.call])
    ends = np.maximum(starts, np.append(messages.receive_time[matched], intervals.end[transfers.call]))
    keys, sizes = np.arange(len(starts), dtype=np.int32), np.append(messages.bytes[matched], transfers.bytes)
    chosen = (keys >= np.count_nonzero(matched)).astype(np.int8)
    leaving, arriving = (
        [(event, "run L Message"), (event, "run L Transfer")] for event in (_Event.StartLink, _Event.EndLink)
    )
    return [
        _Lines(starts, threads(messages.send, transfers.source), leaving, chosen, [keys, sizes]),
        _Lines(ends, threads(messages.receive, transfers.target), arriving, chosen, [keys]),
    ]


def _samples(trace: Trace) -> _Lines:
    samples = trace.samples
    phrases = [(_Event.SetVariable, f"C{number}") for number in range(max(1, len(trace.counters)))]
    return _Lines(samples.time, samples.thread, phrases, samples.counter, [samples.value])

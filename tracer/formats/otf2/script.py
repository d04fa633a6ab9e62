"""The events that tell a trace in OTF2, in the order in which each thread's file holds them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tracer.brackets import brackets
from tracer.formats.otf2 import packing, records
from tracer.formats.otf2.packing import Attribute
from tracer.formats.otf2.records import COLLECTIVES, CREATE_HANDLE, DESTROY_HANDLE, UNDEFINED, Event, Type
from tracer.formats.writing import thread_numbers
from tracer.matching import match_messages, number_rows
from tracer.table import Ints
from tracer.trace import NONE, Trace

SITE, POLLS, MESSAGE = range(3)  # the attributes
ABSENT = UNDEFINED
_ORDERING = ("rows", "slots", "times")
_LATE = {  # the events that belong at the end of their call
    *(Event.RECV, Event.IRECV, Event.ISEND_COMPLETE, Event.COLLECTIVE_END),
    *(Event.COLLECTIVE_COMPLETE, Event.TRANSFER_COMPLETE, Event.IO_COMPLETE),
}


def collective_number(name: str) -> int:
    plain = re.sub(r"^p?mpi_(i(?!n))?(neighbor_)?|(_init)?(_c)?$", "", name.lower())
    if plain in COLLECTIVES:
        return COLLECTIVES.index(plain)
    if re.search("free|close|disconnect|finalize", plain):
        return DESTROY_HANDLE
    return CREATE_HANDLE if re.search("comm_|create|allocate|open|cart_|graph_", plain) else 0


class Communicators:
    """Those in use, numbered without gaps. One whose members the trace does not tell has the ranks that use it."""

    def __init__(self, trace: Trace) -> None:
        messages, parts, members = trace.messages, trace.collectives, trace.members
        callers = trace.threads.rank[trace.intervals.thread[parts.call]]
        uses = [
            (messages.communicator, messages.sender),
            (messages.communicator, messages.receiver),
            (parts.communicator, callers),
            (parts.communicator, np.where(parts.root == NONE, callers, parts.root)),
        ]
        needed = np.unique(np.concatenate([np.unique(self._key(*use)) for use in uses]))
        self._numbers = np.union1d(needed >> 32, [0])
        told = self._key(members.communicator, members.rank)
        vague = np.union1d(needed[~np.isin(needed, told)] >> 32, [0])
        is_kept = np.isin(members.communicator, np.setdiff1d(self._numbers, vague))
        world = np.arange(len(trace.ranks))
        guessed = np.union1d(needed[np.isin(needed >> 32, vague)], world)
        keys = np.append(told[is_kept], guessed)
        sides = np.append(members.side[is_kept], np.zeros_like(guessed))
        order = np.lexsort((np.append(members.index[is_kept], np.zeros_like(guessed)), sides, keys >> 32))
        keys, sides = keys[order], sides[order]
        groups = (keys >> 32) * 4 + sides
        self.groups: list[list[list[int]]] = [[] for _ in self._numbers]  # of each; an intercommunicator has two
        for own in np.split(keys, np.flatnonzero(np.diff(groups)) + 1):
            self.groups[self.number(own[:1] >> 32)[0]].append((own & 0xFFFFFFFF).tolist())
        order = np.argsort(keys)
        self._keys, self._places = keys[order], (np.arange(len(keys)) - np.searchsorted(groups, groups))[order]

    @staticmethod
    def _key(communicator: Ints, rank: Ints) -> Ints:
        return communicator.astype(np.int64) << 32 | rank

    def number(self, communicator: Ints) -> Ints:
        return np.searchsorted(self._numbers, communicator).astype(np.int32)

    def place(self, communicator: Ints, rank: Ints) -> Ints:
        places = self._places[
            np.searchsorted(self._keys, self._key(communicator, np.maximum(rank, 0))) % len(self._keys)
        ]
        return np.where(rank == NONE, UNDEFINED, places).astype(np.int32)


@dataclass(frozen=True, eq=False)
class _Sort:
    """Events of one kind."""

    kind: Event
    slots: Ints  # odd for entries, exits and the ends of threads, and even for what lies between two of them
    times: Ints
    fields: Mapping[str, Ints | int]
    attributes: Sequence[Attribute] = ()
    rows: Ints | None = None  # of the fields and attributes, if not all

    def packed(self, at: Ints) -> Any:
        rows = at if self.rows is None else self.rows[at]
        fields = {name: each[rows] if isinstance(each, np.ndarray) else each for name, each in self.fields.items()}
        attributes = [Attribute(each.id, each.type, each.values[rows]) for each in self.attributes]
        return packing.events(self.kind, self.times[at], fields, attributes)


class Script:
    def __init__(self, trace: Trace, communicators: Communicators) -> None:
        self._trace, self._communicators = trace, communicators
        intervals, threads = trace.intervals, trace.threads
        enters, rows = brackets(intervals.depth)
        self._entries = np.flatnonzero(enters)
        self._exits = np.empty_like(self._entries)
        self._exits[np.roll(rows, 1)[~enters]] = np.flatnonzero(~enters)
        self._moments = np.zeros(len(enters) + 1, np.int64)
        self._moments[self._entries], self._moments[self._exits] = intervals.start, intervals.end
        self._bounds = 2 * np.searchsorted(intervals.thread, np.arange(len(threads) + 1))

        self._sorts = [*self._regions(), *self._messages(), *self._collectives(), *self._others()]
        self._sorts += self._lives()
        self._firsts = np.cumsum([0, *(len(sort.times) for sort in self._sorts)])
        slots = np.concatenate([sort.slots for sort in self._sorts])
        self._order = np.lexsort((np.concatenate([sort.times for sort in self._sorts]), slots))
        every = np.arange(len(threads) + 1)
        self.firsts = np.searchsorted(slots[self._order], self._slot(self._bounds, every) - 1)  # of each thread
        self.end = max(int(sort.times.max(initial=0)) for sort in self._sorts)

    def __len__(self) -> int:
        return len(self._order)

    def packed(self, rows: slice) -> tuple[bytes, Ints]:
        """These events' bytes, and the places between them."""
        events = self._order[rows]
        sort_of = (np.searchsorted(self._firsts, events, "right") - 1).astype(np.int8)
        parts = [self._sorts[n].packed(events[sort_of == n] - self._firsts[n]) for n in np.unique(sort_of).tolist()]
        places = np.empty(len(events), np.int64)
        places[np.argsort(sort_of, kind="stable")] = np.arange(len(events))
        _, bounds, content = pa.concat_arrays(parts).take(places).buffers()
        return bytes(content), np.frombuffer(bounds, np.int32)[: len(events) + 1]

    @staticmethod
    def _slot(bracket: Ints, thread: Ints) -> Ints:
        """Just before this entry or exit."""
        return 2 * bracket + 4 * thread.astype(np.int64)

    def _between(self, low: Ints, high: Ints, times: Ints, late: bool) -> Ints:
        """Of the brackets from low to high, the one that each time belongs before."""
        low, high = low.copy(), high.copy()
        while len(at := np.flatnonzero(low < high)):
            middle = (low[at] + high[at]) // 2
            passed = self._moments[middle] <= times[at] if late else self._moments[middle] < times[at]
            low[at], high[at] = np.where(passed, middle + 1, low[at]), np.where(passed, high[at], middle)
        return low

    def _within(
        self,
        kind: Event,
        calls: Ints,
        wanted: Any,
        times: Ints | None = None,
        attributes: Sequence[Attribute] = (),
        **fields: Ints | int,
    ) -> _Sort:
        """Events inside these calls: at their starts or ends, or at the given times, even if these lie outside."""
        intervals = self._trace.intervals
        rows = np.flatnonzero((calls != NONE) & wanted)
        calls, late = calls[rows], kind in _LATE
        thread, start, end = intervals.thread[calls], intervals.start[calls], intervals.end[calls]
        times = (end if late else start) if times is None else times[rows]
        inside = (start <= times) & (times <= end)
        low = np.where(inside, self._entries[calls] + 1, self._bounds[thread])
        high = np.where(inside, self._exits[calls], self._bounds[thread + 1])
        return _Sort(kind, self._slot(self._between(low, high, times, late), thread), times, fields, attributes, rows)

    def _regions(self) -> Iterator[_Sort]:
        intervals, polls = self._trace.intervals, self._trace.polls
        counts = np.full(len(intervals), ABSENT)
        counts[polls.call] = polls.count
        attributes = [Attribute(SITE, Type.SOURCE_PLACE, intervals.site), Attribute(POLLS, Type.UINT64, counts)]
        entries, exits = (self._slot(each, intervals.thread) + 1 for each in (self._entries, self._exits))
        yield _Sort(Event.ENTER, entries, intervals.start, {"region": intervals.region}, attributes)
        yield _Sort(Event.LEAVE, exits, intervals.end, {"region": intervals.region})

    def _messages(self) -> list[_Sort]:
        trace, messages, known = self._trace, self._trace.messages, self._communicators
        send, done, post, receive = messages.send, messages.send_done, messages.post, messages.receive
        begins = np.array([bool(re.match(r"(?i)mpi_(i|start)", name)) for name in trace.regions.name], bool)
        sends_later = np.where(done == NONE, begins[trace.intervals.region[send]], done != send)
        comes_later = (post != NONE) & (post != receive)
        numbers = np.arange(len(messages))
        label = Attribute(MESSAGE, Type.UINT64, np.full(len(messages), ABSENT))
        envelope: dict[str, Any] = {
            "communicator": known.number(messages.communicator),
            "tag": messages.tag.astype(np.uint32),
            "bytes": messages.bytes,
            "attributes": [label],
        }
        out = {"peer": known.place(messages.communicator, messages.receiver), "request": 2 * numbers, **envelope}
        back = {"peer": known.place(messages.communicator, messages.sender), "request": 2 * numbers + 1, **envelope}
        sorts = [
            self._within(Event.SEND, send, ~sends_later, messages.send_time, **out),
            self._within(Event.ISEND, send, sends_later, messages.send_time, **out),
            self._within(Event.IRECV_REQUEST, post, comes_later, request=back["request"]),
            self._within(Event.ISEND_COMPLETE, done, sends_later & (send != NONE), request=out["request"]),
            self._within(Event.RECV, receive, ~comes_later, messages.receive_time, **back),
            self._within(Event.IRECV, receive, comes_later, messages.receive_time, **back),
        ]
        if not self._order_tells_partners(sorts[:2], [sorts[2], sorts[4]]):
            label.values[:] = numbers
        return sorts

    def _order_tells_partners(self, sends: Sequence[_Sort], posts: Sequence[_Sort]) -> bool:
        """OTF2 leaves matching to the reader. That fails after a gap in the trace, or where messages overtake."""
        messages = self._trace.messages

        def in_order(sorts: Sequence[_Sort]) -> Ints:
            rows, slots, times = (np.concatenate([getattr(each, name) for each in sorts]) for name in _ORDERING)
            return np.asarray(rows[np.lexsort((slots, times))])

        sent, posted = in_order(sends), in_order(posts)
        posted = posted[messages.receive[posted] != NONE]
        channels = number_rows([messages.communicator, messages.sender, messages.receiver, messages.tag])
        partners = np.append(posted, NONE)[match_messages(channels[sent], channels[posted])]
        return bool((partners == np.where(messages.receive[sent] == NONE, NONE, sent)).all())

    def _collectives(self) -> Iterator[_Sort]:
        trace, parts, known = self._trace, self._trace.collectives, self._communicators
        operations = np.array([collective_number(name) for name in trace.regions.name], np.int8)
        operation = operations[trace.intervals.region[parts.call]]
        is_later = (parts.done != NONE) & (parts.done != parts.call)
        fields: dict[str, Any] = {
            "operation": operation,
            "communicator": known.number(parts.communicator),
            "root": self._roots(operation),
            "sent": parts.bytes_sent,
            "received": parts.bytes_received,
            "request": 2 * len(trace.messages) + np.arange(len(parts)),
        }
        yield self._within(Event.COLLECTIVE_BEGIN, parts.call, ~is_later)
        yield self._within(Event.COLLECTIVE_END, parts.call, ~is_later, **fields)
        yield self._within(Event.COLLECTIVE_REQUEST, parts.call, is_later, **fields)
        yield self._within(Event.COLLECTIVE_COMPLETE, parts.done, is_later, **fields)

    def _roots(self, operation: Ints) -> Ints:
        """In an intercommunicator a place is one on the other side, so the root's own side has words for it."""
        trace, parts, known = self._trace, self._trace.collectives, self._communicators
        is_inter = np.array([len(groups) > 1 for groups in known.groups])[known.number(parts.communicator)]
        roots = known.place(parts.communicator, parts.root).astype(np.int64)
        roots[is_inter & (parts.root == trace.threads.rank[trace.intervals.thread[parts.call]])] = records.ROOT_IS_SELF
        roots[is_inter & (parts.root == NONE) & np.isin(operation, records.WITH_ROOT)] = records.ROOT_IS_ON_THIS_SIDE
        return roots

    def _others(self) -> Iterator[_Sort]:
        trace = self._trace
        moves, accesses, samples = trace.transfers, trace.accesses, trace.samples
        puts, numbers = trace.threads.rank[trace.intervals.thread[moves.call]] == moves.source, np.arange(len(moves))
        yield self._within(Event.PUT, moves.call, puts, peer=moves.target, bytes=moves.bytes, request=numbers)
        yield self._within(Event.GET, moves.call, ~puts, peer=moves.source, bytes=moves.bytes, request=numbers)
        yield self._within(Event.TRANSFER_COMPLETE, moves.call, True, request=numbers)
        numbers = np.arange(len(accesses))
        for kind in (Event.IO_BEGIN, Event.IO_COMPLETE):
            yield self._within(kind, accesses.call, True, mode=accesses.writes, bytes=accesses.bytes, request=numbers)
        before = self._between(self._bounds[samples.thread], self._bounds[samples.thread + 1], samples.time, False)
        values = np.ascontiguousarray(samples.value).view(np.int64)
        fields: dict[str, Any] = {"metric": samples.counter, "count": 1, "type": Type.DOUBLE, "value": values}
        yield _Sort(Event.METRIC, self._slot(before, samples.thread), samples.time, fields)

    def _lives(self) -> list[_Sort]:
        """They take in all of a thread's events."""
        threads, every = self._trace.threads, np.arange(len(self._trace.threads))
        first, last = self._slot(self._bounds[:-1], every) - 1, self._slot(self._bounds[1:], every) + 1
        start, end = threads.start.copy(), threads.end.copy()
        for sort in self._sorts[2:]:
            thread = np.searchsorted(first, sort.slots) - 1
            np.minimum.at(start, thread, sort.times)
            np.maximum.at(end, thread, sort.times)
        is_main = thread_numbers(self._trace) == 0
        team = {"contingent": len(self._communicators.groups), "sequence": UNDEFINED}
        return [
            _Sort(Event.PROGRAM_BEGIN, first[is_main], start[is_main], {}),
            _Sort(Event.PROGRAM_END, last[is_main], end[is_main], {"status": -(1 << 63)}),  # which is not known
            _Sort(Event.THREAD_BEGIN, first[~is_main], start[~is_main], team),
            _Sort(Event.THREAD_END, last[~is_main], end[~is_main], team),
        ]

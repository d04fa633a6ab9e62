"""The messages, collectives and one-sided transfers among an archive's events."""

from dataclasses import replace

import numpy as np

from groundwork.words import counted
from tracer.formats.otf2.definitions import Definitions
from tracer.formats.otf2.events import Columns, Events
from tracer.formats.otf2.records import ROOT_IS_SELF, UNDEFINED, Definition, Event
from tracer.formats.recording import Ends, Moves, Parts
from tracer.matching import number_rows
from tracer.table import Ints, joined, selected
from tracer.trace import NONE, Members


def looked_up(numbers: dict[int, int], keys: Ints, otherwise: int = NONE) -> Ints:
    used, places = np.unique(keys, return_inverse=True)
    return np.array([numbers.get(key, otherwise) for key in used.tolist()], np.int64)[places]


class Traffic:
    """`time`, `span` and `key` are of each event."""

    def __init__(self, definitions: Definitions, events: Events, time: Ints, span: Ints, key: Ints) -> None:
        self._definitions, self._events, self._time, self._key = definitions, events, time, key
        self._span = np.append(span, np.int32(NONE))
        self._rank = np.array(definitions.thread_ranks, np.int32)[events.thread]
        self._size = max(definitions.thread_ranks) + 1
        known = definitions.communicators()
        # 0 is the world's. One that is not defined is taken for a copy of the world.
        is_world = [each.sides == (list(range(self._size)),) for each in list(known.values())[:1]] == [True]
        self._numbers = {number: ours for ours, number in enumerate(known, not is_world)}
        self._unknown = len(known) + (not is_world)
        self._is_global, self._is_self = np.ones(self._unknown + 1, bool), np.zeros(self._unknown + 1, bool)
        world = np.arange(self._size * (not is_world))
        tables = [Members.of(rank=world, index=world, communicator=np.zeros_like(world))]
        for number, each in known.items():
            ours = self._numbers[number]
            self._is_global[ours], self._is_self[ours] = each.is_global, not each.sides
            for side, ranks in enumerate(each.sides, len(each.sides) > 1):
                constant = {"communicator": np.full(len(ranks), ours), "side": np.full(len(ranks), side)}
                tables.append(Members.of(rank=ranks, index=np.arange(len(ranks)), **constant))
        self.members = joined(Members, tables)
        self._groups = self.members.communicator * np.int64(4) + self.members.side  # rising
        self._cancelled = events.of(Event.REQUEST_CANCELLED)

    def _translated(self, events: Ints, communicator: Ints, peer: Ints) -> tuple[Ints, Ints]:
        """Our numbers of these communicators, and the ranks in the run of these members of them."""
        ours, own, members = looked_up(self._numbers, communicator, self._unknown), self._rank[events], self.members
        group = 4 * ours
        if members.side.any():  # the peer is on the other side
            first = (members.communicator.astype(np.int64) << 32 | members.rank)[members.side == 1]
            group += np.where(np.isin(ours << 32 | own, first), 2, np.isin(ours, first >> 32))
        start, end = np.searchsorted(self._groups, group), np.searchsorted(self._groups, group, "right")
        rank = np.append(members.rank, NONE)[np.where((peer >= 0) & (peer < end - start), start + peer, NONE)]
        rank = np.where(self._is_self[ours] & (peer == 0), own, np.where(self._is_global[ours], peer, rank))
        return np.where(self._is_self[ours], self._unknown + 1 + own, ours), np.where(peer == ROOT_IS_SELF, own, rank)

    def _endings(self, begun: Columns, ended: Columns) -> Ints:
        """For each request, the row that ends it, or NONE. A rank may use a number again, in any of its threads."""
        events, requests = (np.append(begun[name], ended[name]) for name in ("event", "request"))
        keys = number_rows([self._rank[events], np.unique(requests, return_inverse=True)[1]])
        order = np.lexsort((events, self._time[events], keys))
        count = len(begun["event"])
        first, second = order[:-1], order[1:]
        pairs = (first < count) & (second >= count) & (keys[first] == keys[second]) & (requests[first] != UNDEFINED)
        found = np.full(count, NONE)
        found[first[pairs]] = second[pairs] - count
        return found

    def _beginnings(self, begun: Columns, ended: Columns) -> Ints:
        """For each ending, the event that began its request, or NONE."""
        found = np.full(len(ended["event"]) + 1, NONE)
        found[self._endings(begun, ended)] = begun["event"]
        return found[:-1]

    def _ends(self, told: Columns, others: Ints) -> Ends:
        events = told["event"]
        communicator, peer = self._translated(events, told["communicator"], told["peer"])
        return Ends.of(
            thread=self._events.thread[events],
            time=self._time[events],
            key=self._key[events],
            peer=peer,
            bytes=told["bytes"],
            tag=told["tag"],
            communicator=communicator,
            span=self._span[events],
            other=self._span[others],
        )

    def sends(self) -> Ends:
        sent, done = self._events.of(Event.SEND, Event.ISEND), self._events.of(Event.ISEND_COMPLETE)
        ended = {name: np.append(done[name], self._cancelled[name]) for name in done}
        ending = self._endings(sent, ended)
        return selected(self._ends(sent, np.append(ended["event"], NONE)[ending]), ending < len(done["event"]))

    def receives(self, notes: list[str]) -> Ends:
        posted, got = self._events.of(Event.IRECV_REQUEST), self._events.of(Event.RECV, Event.IRECV)
        posts = self._beginnings(posted, {name: np.append(got[name], self._cancelled[name]) for name in posted})
        if unknown := len(posted["event"]) - int(np.count_nonzero(posts != NONE)):
            notes.append(
                f"The trace does not record how {counted(unknown, 'nonblocking receive')} ended, so their messages "
                "have no arrows, and the waiting for them has no known cause."
            )
        return self._ends(got, posts[: len(got["event"])])

    def parts(self) -> Parts | None:
        told = self._events.of(Event.COLLECTIVE_END, Event.COLLECTIVE_COMPLETE)
        events, begun = told["event"], self._beginnings(self._events.of(Event.COLLECTIVE_REQUEST), told)
        communicator, root = self._translated(events, told["communicator"], told["root"])
        parts = Parts.of(
            span=self._span[np.where(begun == NONE, events, begun)],
            done=self._span[events],
            communicator=communicator,
            root=root,
            bytes_sent=told["sent"],
            bytes_received=told["received"],
        )
        # A window's collectives are counted apart from those of its communicator.
        told = self._events.of(Event.WINDOW_COLLECTIVE_END)
        numbers = self._unknown + 1 + self._size + np.unique(told["window"], return_inverse=True)[1]
        fences = Parts.of(span=self._span[told["event"]], communicator=numbers)
        parts = joined(Parts, [parts, selected(fences, ~np.isin(fences.span, parts.span))])
        return parts if len(parts) else None

    def moves(self) -> Moves:
        windows = {number: each["communicator"] for number, each in self._definitions.of[Definition.WINDOW].items()}
        tables = []
        for kind in (Event.PUT, Event.GET, Event.ATOMIC):
            told = self._events.of(kind)
            events, size = told["event"], told["sent" if kind == Event.ATOMIC else "bytes"]
            peer = self._translated(events, looked_up(windows, told["window"]), told["peer"])[1]
            moves = Moves.of(span=self._span[events], source=self._rank[events], target=peer, bytes=size)
            tables.append(replace(moves, source=moves.target, target=moves.source) if kind == Event.GET else moves)
        moves = joined(Moves, tables)
        return selected(moves, np.argsort(moves.span, kind="stable"))

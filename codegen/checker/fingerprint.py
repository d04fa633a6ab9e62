"""A state reduced to what can steer the program, so that equal ones are tried once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from operator import attrgetter
from typing import cast

from codegen.checker.machine import Machine
from codegen.checker.meetings import Arrival
from codegen.checker.state import Code, Job, Message, Posted, Rank, Ref
from codegen.checker.values import Array, Cell, Contents, Unknown


class Fingerprints:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._numbers: dict[Hashable, int] = {}
        self._live_slots: dict[tuple[Code, int], list[tuple[int, int]]] = {}

    def number(self, description: Hashable) -> int:
        """Most ranks are the same in most states, so this saves memory."""
        return self._numbers.setdefault(description, len(self._numbers))

    def live_slots(self, rank: Rank) -> list[tuple[int, int]]:
        """Each with its two bits."""
        key = (rank.code, rank.pc)
        if key not in self._live_slots:
            mask = rank.code.live[rank.pc] >> rank.code.slot_bit
            self._live_slots[key] = [(slot, bits) for slot in range(len(rank.values)) if (bits := mask >> 2 * slot & 3)]
        return self._live_slots[key]


class Fingerprint:
    """Taking it also makes the job forget the Unknowns that no longer matter."""

    def __init__(self, known: Fingerprints, job: Job) -> None:
        self._known, self._job, self._steering = known, job, known.machine.steering
        self._names: dict[Unknown, int] = {}
        self._holders: dict[Unknown, set[int]] = defaultdict(set)
        self._holding: Iterable[int] = ()
        self._sent: dict[int, list[Hashable]] = defaultdict(list)
        self._inboxes: list[list[tuple[int, Hashable]]] = []
        self._ranks = [known.number(self._rank(rank)) for rank in job.ranks]
        meetings = frozenset(
            (circle, position, index, self._arrival(arrival, circle.members))
            for circle, queue in job.meetings.items()
            for position, meeting in enumerate(queue)
            for index, arrival in sorted(meeting.items())
        )
        facts = job.knowledge.condense(self._names, dict(self._holders))
        self._distinct = self._singled_out()
        self.key = (self._roll(), known.number((meetings, facts)), job.guessed is None)

    def likeness(self, index: int) -> Hashable:
        """Equal for two ranks that could trade names without changing anything."""
        if index in self._distinct:
            return index
        return self._ranks[index], tuple(self._inboxes[index]), *self._sent[index]

    def _roll(self) -> Hashable:
        """The ranks in order, but for those whose names do not matter: they are only counted."""
        number, named = self._known.number, self._distinct.union(*self._job.knowledge.loops.values())
        alike = set(range(len(self._ranks))) - named
        if any(sender in alike for index in alike for sender, _ in self._inboxes[index]):
            alike = set()
        in_order = [
            number((body, *[letter for letter in inbox if letter[0] not in alike])) if index not in alike else -1
            for index, (body, inbox) in enumerate(zip(self._ranks, self._inboxes, strict=True))
        ]
        return *in_order, *sorted([number(self.likeness(index)) for index in alike])

    def _singled_out(self) -> set[int]:
        job, layout = self._job, self._known.machine.layout
        mask, named = 0, set[int]()
        for rank in job.ranks:
            live = rank.code.live[rank.pc]
            mask |= live
            named.update(posted.source for posted in rank.posted if posted.source is not None)
            named.update(message.sender for _, message in rank.arrived)
            named.update(message.sender for message in rank.inbox if message.sender == rank.index)
            for slot, (bit, ranks) in rank.code.sender_slots.items():
                if live & bit:
                    value = rank.values[slot]
                    named.update(ranks if isinstance(value, Unknown) else [ranks.start + value])
        for meeting in (meeting for queue in job.meetings.values() for meeting in queue):
            named.update(meeting)
            for arrival in meeting.values():
                mask |= arrival.instruction.steers | arrival.instruction.loads * self._steers(arrival)
        return named.union(*(layout.ranks[team] for team, bit in layout.process_bits.items() if mask & bit))

    def _steers(self, arrival: Arrival) -> bool:
        return arrival.instruction.cargo in self._steering

    def _cell(self, value: Cell) -> Hashable:
        if type(value) is not Unknown:
            return cast("Hashable", value)
        self._holders[value].update(self._holding)
        return (self._names.setdefault(value, len(self._names)), None)

    def _contents(self, contents: Contents) -> Hashable:
        return self._cell(contents) if isinstance(contents, Unknown) else tuple(map(self._cell, contents))

    def _value(self, value: Cell, bits: int) -> Hashable:
        if type(value) is Array:
            return self._contents(value.shape), self._contents(value.cells) if bits & 1 else None
        return self._cell(value) if bits & 1 else None

    def _ref(self, ref: Ref | None, exactly: bool) -> Hashable:
        return ref and (ref.slot, self._cell(ref.count), ref.box if exactly else None)

    def _posted(self, posted: Posted) -> Hashable:
        exactly = bool(posted.request) or posted.instruction.cargo in self._steering
        return posted.instruction, posted.source, self._ref(posted.into, exactly)

    def _message(self, message: Message) -> Hashable:
        contents = self._contents(message.contents) if message.channel in self._steering else None
        return message.channel.tag, self._cell(message.count), contents

    def _rank(self, rank: Rank) -> Hashable:
        self._holding = (rank.index,)
        inbox: list[tuple[int, Hashable]] = []
        for message in sorted(rank.inbox, key=attrgetter("sender")):
            waits = message in self._job.ranks[message.sender].unsent
            letter = self._message(message), (message.request, message.mode) if waits else None
            inbox.append((message.sender, letter))
            self._sent[message.sender].append((rank.index, letter))
        self._inboxes.append(inbox)
        values = rank.values
        return (
            rank.code,
            rank.pc,
            rank.status,
            tuple([self._value(values[slot], bits) for slot, bits in self._known.live_slots(rank)]),
            tuple(map(self._posted, rank.posted)),
            tuple([(self._posted(posted), sent.sender, self._message(sent)) for posted, sent in rank.arrived]),
            tuple([(hold.request, hold.receiving, self._ref(hold.ref, True)) for hold in rank.holds]),
        )

    def _arrival(self, arrival: Arrival, members: Iterable[int]) -> Hashable:
        self._holding = members
        steers = self._steers(arrival)
        everyone = range(len(list(members)) if arrival.call.varying else 1)
        portions = [
            self._contents(portion(member))
            for portion in (arrival.gives, arrival.takes)
            if portion
            for member in everyone
        ]
        contents = self._contents(arrival.contents) if steers else None
        return arrival.instruction, arrival.call, contents, self._ref(arrival.into, steers), *portions

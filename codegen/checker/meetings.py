"""Collectives as they run: who has arrived, whether they agree, and what each gets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from codegen.checker.memory import Memory
from codegen.checker.state import Circle, Instruction, Job, Rank, Ref, Status
from codegen.checker.values import MAX_CELLS, Cell, Contents, Fault, Knowledge, Unknown
from codegen.expressions.types import Element, Scalar
from groundwork.words import counted

Portion = Callable[[int], tuple[Cell, Cell]]  # for a member: the offset and the number of its elements

_COMBINE: dict[str, Callable[[Cell, Cell], Cell]] = {
    "sum": lambda a, b: a + b,
    "prod": lambda a, b: a * b,
    "min": min,
    "max": max,
    "and": lambda a, b: int(bool(a and b)),
    "or": lambda a, b: int(bool(a or b)),
}
_REDUCING = ("reduce", "allreduce", "scan", "exscan")


class Call(NamedTuple):
    """What all ranks must agree on."""

    kind: str
    varying: bool = False
    op: str = ""
    root: int | None = None


@dataclass(eq=False)
class Arrival:
    instruction: Instruction
    call: Call
    me: int
    element: Element | None = None
    width: int = 1
    contents: Contents = ()
    gives: Portion | None = None
    into: Ref | None = None
    takes: Portion | None = None
    fit: Callable[[Cell], Cell] = lambda value: value


Meeting = dict[int, Arrival]  # by rank


def arrive(rank: Rank, circle: Circle, arrival: Arrival) -> None:
    job = rank.job
    queue = job.meetings.setdefault(circle, [])
    if (meeting := next((each for each in queue if rank.index not in each), None)) is None:
        queue.append(meeting := {})
    else:
        _check_agreement(arrival, *next(iter(meeting.items())))
    meeting[rank.index] = arrival
    rank.status = Status.MEETING
    if len(meeting) < len(circle.members):
        return
    # Those who did not wait are in no meeting now, or in a later one.
    waiting = [job.ranks[index] for index in meeting if meeting_of(job.ranks[index])[1] is meeting]
    results = _Results(job, circle, meeting)
    for index in meeting:
        results.check_counts(index)
    for member in waiting:
        results.deliver(member)
        if member is rank:
            rank.status = Status.READY
        else:
            member.wake()
    job.meetings[circle] = [each for each in queue if each is not meeting]


def meeting_of(rank: Rank) -> tuple[Circle | None, Meeting]:
    """The collective in which the rank waits, if it does."""
    if rank.status is not Status.MEETING:
        return None, {}
    circle = rank.circles[rank.at.cargo[0]]  # type: ignore[index]
    return circle, next(each for each in reversed(rank.job.meetings[circle]) if rank.index in each)


def may_leave(rank: Rank) -> bool:
    """Whether MPI lets the rank go on before all have arrived: it has what it needs from those who have."""
    circle, meeting = meeting_of(rank)
    if not circle:
        return False
    arrival = meeting[rank.index]
    absent = (source for source in _sources(arrival, len(circle.members)) if circle.members[source] not in meeting)
    return arrival.call.kind != "barrier" and all(_could_be_empty(arrival, source) for source in absent)


def leave(rank: Rank) -> None:
    circle, meeting = meeting_of(rank)
    assert circle
    arrival = meeting[rank.index]
    absent = [s for s in _sources(arrival, len(circle.members)) if circle.members[s] not in meeting]
    if arrival.takes and any(isinstance(arrival.takes(source)[1], Unknown) for source in absent):
        rank.job.guessed = rank.job.guessed or arrival.instruction.place
    _Results(rank.job, circle, meeting).deliver(rank)
    rank.wake()


def _could_be_empty(arrival: Arrival, source: int) -> bool:
    count = arrival.takes(source)[1] if arrival.takes else 0
    return isinstance(count, Unknown) or count == 0


def _sources(arrival: Arrival, size: int) -> Sequence[int]:
    """The members whose data this one gets."""
    kind, root = arrival.call.kind, arrival.call.root
    if kind in ("scan", "exscan"):
        return range(arrival.me + (kind == "scan"))
    if root is None:
        return range(size * (kind != "barrier"))
    if kind in ("broadcast", "scatter"):
        return (root,)
    return range(size * (arrival.me == root))


def _check_agreement(mine: Arrival, other_rank: int, other: Arrival) -> None:
    theirs = f'rank {other_rank} is in "{other.instruction.place.label}"'
    if mine.call._replace(root=None) != other.call._replace(root=None):
        advice = "All ranks must take part in the same collectives, in the same order."
        raise Fault("collective_mismatch", f"comes to this step while {theirs}", advice)
    if mine.call.root != other.call.root:
        message = f"has the root {mine.call.root} here, but {theirs} with the root {other.call.root}"
        raise Fault("collective_mismatch", message, "The root must be the same on all ranks.")
    if mine.element and other.element and mine.element != other.element:
        message = f"uses {mine.element} here, but {theirs} with {other.element}"
        raise Fault("type_mismatch", message, "Use one type on all ranks.")


class _Results:
    def __init__(self, job: Job, circle: Circle, meeting: Meeting) -> None:
        self._job, self._circle, self._meeting = job, circle, meeting
        self._members = [meeting.get(index) for index in circle.members]
        self._shared = Unknown()  # stands for a result that all get
        self._combined: list[Contents] = []  # over the first members

    def check_counts(self, index: int) -> None:
        arrival = self._meeting[index]
        exact = arrival.call.kind in ("broadcast", *_REDUCING)
        sources = (0,) if exact else _sources(arrival, len(self._members))
        self._job.work += len(sources) // 4
        for source in sources if arrival.takes else ():
            giver = self._members[source]
            if not (giver and giver.gives and arrival.takes):
                continue
            given, room = giver.gives(arrival.me)[1], arrival.takes(source)[1]
            if type(given) is int and type(room) is int and (given != room if exact else given > room):
                message = (
                    f"has {counted(room, 'element')} here, where rank {self._circle.members[source]} has {given:,}"
                )
                kind = "collective_mismatch" if exact else "truncation"
                raise Fault(kind, message, "Make the sizes agree.", index, arrival.instruction.place)

    def deliver(self, rank: Rank) -> None:
        arrival = self._meeting[rank.index]
        into, sources = arrival.into, _sources(arrival, len(self._members))
        if not into or not sources or into.count == 0:
            return
        if arrival.call.kind in _REDUCING:
            contents = self._reduced(arrival, len(sources), rank.index)
        elif arrival.call.kind == "broadcast":
            giver = self._members[sources[0]]
            contents = giver.contents if giver else Unknown()
        else:
            contents = self._assembled(rank, arrival, into, sources)
        into.store(rank, into, contents)

    def _reduced(self, arrival: Arrival, number: int, index: int) -> Contents:
        op = arrival.call.op
        # The rounding of real sums depends on the order that MPI chooses.
        exact = op in ("min", "max") or (op in _COMBINE and arrival.element not in (Scalar.FLOAT, Scalar.DOUBLE))
        for member in self._members[len(self._combined) : number]:
            given = member.contents if member else Unknown()
            so_far = self._combined[-1] if self._combined else None
            if so_far is not None and (isinstance(so_far, Unknown) or isinstance(given, Unknown) or not exact):
                given = Unknown()
            elif so_far is not None:
                pairs = zip(so_far, given, strict=False)  # type: ignore[arg-type]
                given = tuple(Unknown() if Unknown in map(type, pair) else reduce(_COMBINE[op], pair) for pair in pairs)
            self._combined.append(given)
        if isinstance(result := self._combined[number - 1], Unknown):
            return result
        try:
            return tuple(map(arrival.fit, result))
        except Fault as fault:
            fault.rank, fault.place = index, arrival.instruction.place
            raise

    def _assembled(self, rank: Rank, arrival: Arrival, into: Ref, sources: Sequence[int]) -> Contents:
        knowledge, width = self._job.knowledge, arrival.width
        assert arrival.takes
        if isinstance(into.count, Unknown) or into.count * width > MAX_CELLS:
            alike = arrival.call.kind == "allgather" and not arrival.call.varying
            return self._shared if alike and into.count == math.prod((len(sources), arrival.takes(0)[1])) else Unknown()
        cells = list(knowledge.cells(Memory.load(rank, into), 0, into.count * width))
        for source in sources:
            giver, (offset, room) = self._members[source], arrival.takes(source)
            if room == 0 or (giver and not giver.gives):
                continue
            piece = _piece(knowledge, giver, arrival.me) if giver else None
            if piece is None or isinstance(offset, Unknown) or offset * width + len(piece) > len(cells):
                return Unknown()
            cells[offset * width : offset * width + len(piece)] = piece
        return tuple(cells)


def _piece(knowledge: Knowledge, giver: Arrival, taker: int) -> tuple[Cell, ...] | None:
    assert giver.gives
    offset, count = giver.gives(taker)
    if isinstance(offset, Unknown) or isinstance(count, Unknown) or count * giver.width > MAX_CELLS:
        return None
    return knowledge.cells(giver.contents, offset * giver.width, count * giver.width)

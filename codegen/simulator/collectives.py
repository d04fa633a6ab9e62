"""Collectives in simulated time. The checker works out what each rank gets; this is when it leaves."""

from collections.abc import Sequence
from itertools import count

from codegen.checker import meetings
from codegen.checker.meetings import Arrival, Portion
from codegen.checker.state import Circle, Rank
from codegen.checker.values import Cell, Unknown
from codegen.expressions.types import Element
from codegen.simulator.answers import Answers
from codegen.simulator.inputs import Network
from codegen.simulator.log import Log
from codegen.targets.datatypes import operation
from tracer.trace import NONE, Collectives, Operation, Reduction, Unfinished

_FROM_ROOT, _TO_ROOT = ("broadcast", "scatter"), ("reduce", "gather")


def call_name(kind: str, varying: bool) -> str:
    return "MPI_Bcast" if kind == "broadcast" else f"MPI_{kind.capitalize()}{'v' * varying}"


class Gatherings:
    def __init__(self, network: Network, log: Log, answers: Answers) -> None:
        self._network, self._log, self._answers = network, log, answers
        self._open: dict[Circle, dict[int, Arrival]] = {}
        self._operations = count()
        self._datatypes: dict[Element | None, tuple[int, int]] = {}

    def arrive(self, rank: Rank, circle: Circle, arrival: Arrival) -> None:
        meetings.arrive(rank, circle, arrival)
        meeting = self._open.setdefault(circle, {})
        meeting[rank.index] = arrival
        if len(meeting) == len(circle.members):
            blocks = self._note(circle, self._open.pop(circle), ended=True)
            self._leave(circle.members, arrival, blocks)

    def note_unfinished(self) -> None:
        for circle, meeting in self._open.items():
            self._note(circle, meeting, ended=False)

    def _leave(self, members: Sequence[int], arrival: Arrival, blocks: dict[int, int]) -> None:
        clocks, (kind, varying, _, root) = self._log.clocks, arrival.call
        block = round(sum(blocks.values()) / len(members))
        lasts = self._network.collective(call_name(kind, varying), members, block)
        centre = members[root or 0]
        begun = clocks[centre]
        end = lasts + (begun if kind in _FROM_ROOT else max(clocks[member] for member in members))
        for member in members:
            if kind in _TO_ROOT and member != centre:
                costs = self._network.message(member, centre, blocks[member], False)
                clocks[member] = min(end, max(clocks[member], begun * costs.waits) + costs.send)
            else:
                clocks[member] = max(clocks[member], end)

    def _note(self, circle: Circle, meeting: dict[int, Arrival], ended: bool) -> dict[int, int]:
        """Gives the bytes that each has for, or from, one other."""
        log, size, first = self._log, len(circle.members), next(iter(meeting.values()))
        kind, _, op, root = first.call
        communicator = log.communicator(None if size == len(log.clocks) else circle, circle.members)
        datatype = self._datatype(first.element)[0] if first.element else NONE
        centre = NONE if root is None else circle.members[root]
        number, reduction = next(self._operations), Reduction[operation(op)] if op else Reduction.NO
        parts = {index: self._part(arrival, size) for index, arrival in meeting.items()}
        total = sum(parts.values())
        for index, part in parts.items():
            call, is_root = log.calls[index], index == centre
            sent, received = {
                "broadcast": (part * is_root, part * (not is_root)),
                "reduce": (part, part * is_root),
                "scatter": (total * is_root, part),
                "gather": (part, total * is_root),
                "allgather": (part, total),
            }.get(kind, (part, part))
            if kind == "alltoall" and isinstance(coming := _sum(meeting[index].takes, size, first.call.varying), int):
                received = coming * self._datatype(first.element)[1]
            row = (number, call, call if ended else NONE, communicator, centre, sent, received, datatype, reduction)
            log.rows[Collectives].extend(row)
            if not ended:
                log.rows[Unfinished].extend((call, Operation.COLLECTIVE, centre, 0, communicator, sent, datatype, call))
        return {index: part // size for index, part in parts.items()} if kind == "alltoall" else parts

    def _part(self, arrival: Arrival, size: int) -> int:
        """The bytes that a rank brings, or that a scatter gives it."""
        kind, gives, takes = arrival.call.kind, arrival.gives, arrival.takes
        if kind == "alltoall":
            elements = _sum(gives, size, arrival.call.varying)
        else:
            portion = (takes or gives) if kind == "scatter" else gives
            elements = portion(arrival.me)[1] if portion else 0
        return self._answers.size(elements, self._datatype(arrival.element)[1], arrival.instruction.place)

    def _datatype(self, element: Element | None) -> tuple[int, int]:
        if element not in self._datatypes:
            self._datatypes[element] = self._log.datatype(element)
        return self._datatypes[element]


def _sum(portion: Portion | None, size: int, varying: bool) -> Cell:
    if not portion or isinstance(first := portion(0)[1], Unknown):
        return Unknown() if portion else 0
    counts = [portion(member)[1] for member in range(size)] if varying else [first * size]
    return Unknown() if Unknown in map(type, counts) else sum(counts)

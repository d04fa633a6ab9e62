"""One way through a program, a step at a time, for people to watch."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from codegen.checker import explain, matching
from codegen.checker.choices import Choice, apply, matches, possible_senders, waits_for
from codegen.checker.fingerprint import Fingerprint, Fingerprints
from codegen.checker.machine import Machine, run
from codegen.checker.search import Verdict
from codegen.checker.state import Message, Rank, Status
from codegen.checker.values import Array, Cell, Fault, Unknown
from codegen.expressions.types import NONE
from codegen.meaning.launch import Launch
from codegen.meaning.program import Program
from groundwork.findings import Place
from groundwork.progress import Progress

MOST_FRAMES = 5_000
_MOST_RANK_STATES = 300_000
_FURTHEST_FAULT = 20  # in walks of the most frames
_LONGEST_STEP = 20_000  # instructions
_SHOWN_CELLS = 8

Activity = Literal["ready", "send", "receive", "wait", "collective", "finished", "failed"]


@dataclass(frozen=True)
class Seat:
    process: str
    me: int
    coords: tuple[int, ...]
    dims: tuple[int, ...]


@dataclass(frozen=True)
class RankState:
    step: Place | None  # the one that it has just taken, or is waiting in
    activity: Activity
    waits_for: tuple[int, ...]
    text: str
    values: Mapping[str, str]


@dataclass(frozen=True)
class Transfer:
    sender: int
    receiver: int
    channel: str


@dataclass(frozen=True)
class Frame:
    ranks: tuple[RankState, ...]
    transfers: tuple[Transfer, ...]
    text: str


@dataclass(frozen=True)
class Walk:
    seats: tuple[Seat, ...]
    frames: tuple[Frame, ...]
    complete: bool
    undelivered: tuple[Transfer, ...] = ()  # sent or waited for at the end


def walk(program: Program, launch: Launch, verdict: Verdict, progress: Progress | None = None) -> Walk:
    """It leads to the verdict's fault if there is one. Raises Cancelled."""
    walker = _Walker(Machine(program, launch), verdict)
    most = min(MOST_FRAMES, max(2, _MOST_RANK_STATES // launch.size))
    first: list[Frame] = []
    last: deque[Frame] = deque(maxlen=most)
    skipped = 0
    for number, frame in enumerate(walker.frames()):
        if progress:
            progress.raise_if_cancelled()
        if number == most * (1 if verdict.schedule is None else _FURTHEST_FAULT):
            return Walk(walker.seats(), tuple(first), False)
        first += [frame] * (number < most)
        last.append(frame)
        skipped = number + 1 - len(last)
    if skipped:  # the way into a fault tells more than the start
        last[0] = replace(last[0], text=f"The {skipped:,} steps before this are left out.")
    return Walk(walker.seats(), tuple(last), True, tuple(walker.undelivered(program)))


class _Walker:
    def __init__(self, machine: Machine, verdict: Verdict) -> None:
        self._machine, self._job = machine, machine.create()
        self._schedule = None if verdict.schedule is None else deque(verdict.schedule)
        self._assumptions: Counter[Place] = Counter()
        self._shown: dict[int, RankState] = {}
        self._blamed = verdict.findings[0].ranks if verdict.schedule is not None else ()
        self._faults: list[Fault] = []

    def seats(self) -> tuple[Seat, ...]:
        first = self._machine.layout.ranks
        return tuple(
            Seat(rank.code.team.name, rank.index - first[rank.code.team].start, *self._machine.grid_of(rank))
            for rank in self._job.ranks
        )

    def undelivered(self, program: Program) -> Iterator[Transfer]:
        names = {channel.tag: name for name, channel in program.channels.items()}
        for rank in self._job.ranks:
            yield from (Transfer(each.sender, each.receiver, each.channel.name) for each in rank.inbox)
            for posted in rank.posted:
                if len(senders := possible_senders(self._job, posted)) == 1:
                    yield from (Transfer(senders[0], rank.index, names[tag]) for tag in posted.tags)

    def frames(self) -> Iterator[Frame]:
        job, fingerprints = self._job, Fingerprints(self._machine)
        job.delivered = []
        try:
            self._machine.set_up(job)
            yield self._frame("The ranks start.", started=False)
            while True:
                text = ""
                if not job.ready:
                    if self._faults:
                        raise self._faults[0]
                    if self._schedule:
                        Fingerprint(fingerprints, job)  # the search forgot what this forgets
                    if not (choice := self._choose()):
                        break
                    text = _told(choice)
                    apply(job, choice)
                for rank in [job.ready.popleft() for _ in range(len(job.ready))]:
                    self._step(rank)
                yield self._frame(text)
            if any(rank.status is not Status.FINISHED for rank in job.ranks):
                yield self._frame(explain.of_deadlock(job)[0].message)
            elif fault := explain.leftovers(job):
                raise fault
            else:
                yield self._frame("All ranks have finished.")
        except Fault as fault:
            yield self._frame(explain.of_fault(fault).message, fault=fault)

    def _step(self, rank: Rank) -> None:
        """Here the ranks may fail in another order than in the search. Only the one that it blamed ends the walk."""
        self._shown.pop(rank.index, None)
        try:
            run(rank, _LONGEST_STEP, one_step=True)
        except Fault as fault:
            if fault.rank in self._blamed or not self._blamed:
                raise
            self._faults.append(fault)
        else:
            if rank.status is Status.READY:
                self._job.ready.append(rank)

    def _choose(self) -> Choice | None:
        if self._schedule is not None:
            return self._schedule.popleft() if self._schedule else None
        for rank in self._job.ranks:
            if rank.status is Status.UNDETERMINED:
                self._assumptions[rank.at.place] += 1
                return Choice("assume", rank.index, value=self._preferred(rank))
        for rank in self._job.ranks:
            if possible := list(matches(rank)):
                senders = [message.sender for message in rank.inbox]
                return min(possible, key=lambda choice: senders.index(choice.rank))
        return None

    def _preferred(self, rank: Rank) -> Cell:
        """Each option in turn, so that a loop of unknown length turns once or twice, and ends."""
        return rank.options[self._assumptions[rank.at.place] * 2 // 3 % len(rank.options) - 1]

    def _frame(self, text: str, started: bool = True, fault: Fault | None = None) -> Frame:
        job = self._job
        delivered, job.delivered = job.delivered or [], []
        states = [self._state(rank, started) for rank in job.ranks]
        for each in (*self._faults, fault):
            if each and each.rank is not None:
                states[each.rank] = RankState(each.place, "failed", (), each.message, states[each.rank].values)
        transfers = tuple(Transfer(message.sender, message.receiver, message.channel.name) for message in delivered)
        return Frame(tuple(states), transfers, text)

    def _state(self, rank: Rank, started: bool) -> RankState:
        before = self._shown.get(rank.index)
        if before and rank.status is not Status.READY and before.activity != "ready":
            values = before.values
            if rank.status is Status.FINISHED or before.waits_for == tuple(waits_for(rank)):
                return before
        else:
            values = {name: _shown(rank.values[slot]) for name, slot in rank.code.variables.items()}
        place = rank.at.place if started and rank.at.place.step else None
        if rank.status is Status.FINISHED:
            state = RankState(None, "finished", (), "has finished", values)
        elif rank.status in (Status.READY, Status.UNDETERMINED):
            state = RankState(place, "ready", (), (place and place.label) or "starts", values)
        else:
            phrase, peer = explain.waiting(rank)
            text = phrase + ("" if peer is None else f" rank {peer}")
            state = RankState(place, _activity(rank), tuple(waits_for(rank)), text, values)
        self._shown[rank.index] = state
        return state


def _activity(rank: Rank) -> Activity:
    if rank.status is Status.MEETING:
        return "collective"
    if rank.awaited:
        return "wait"
    return "send" if all(isinstance(each, Message) for each in matching.awaited_by(rank)) else "receive"


def _told(choice: Choice) -> str:
    if choice.kind == "assume":
        return f"The checker cannot know what rank {choice.rank} finds here, and assumes {_shown(choice.value)}."
    told = explain.choice_in_words(choice)
    return f"{told[0].upper()}{told[1:]}."


def _shown(value: Cell) -> str:
    if isinstance(value, Array):
        if isinstance(value.cells, Unknown) or len(value.cells) > _SHOWN_CELLS:
            return f"[{' by '.join(map(_shown, value.shape))} values]" if value.shape else "?"
        return f"[{' '.join(map(_shown, value.cells))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:g}"
    return "?" if isinstance(value, Unknown) else "none" if value == NONE else str(value)

"""Which ranks can never go on: the knots of the wait-for graph at the end of a trace.

Whatever is not known counts in favour of the program, so that a slow rank is never taken for a stuck one.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracer.table import Ints
from tracer.trace import ANY, CPU_TIME, NONE, Operation, Role, Trace

_ANY_OF = ("MPI_Waitany", "MPI_Waitsome", "MPI_Test", "MPI_Testany", "MPI_Testall", "MPI_Testsome")


@dataclass(frozen=True)
class Need:
    """An operation that cannot end before one of some other ranks acts."""

    row: int  # of the unfinished operations
    helpers: Hashable  # a key of `WaitFor.helpers`


@dataclass(frozen=True)
class Stuck:
    rank: int
    call: int  # interval
    need: Need  # one that will never be met


class WaitFor:
    """`patience` is how many nanoseconds a thread must be seen in its call. `polls_block` counts a busy loop as one."""

    def __init__(self, trace: Trace, patience: int, polls_block: bool = False) -> None:
        self.trace = trace
        self.helpers: dict[Hashable, list[int]] = {}  # shared, so that nothing grows with ranks squared
        left, threads = trace.unfinished, trace.threads
        self._rank_of = threads.rank[trace.intervals.thread[left.call]]
        self._rows_of = _grouped(self._rank_of)
        self._unreceived = np.flatnonzero((trace.messages.receive == NONE) & (trace.messages.send != NONE))
        self._letters_to = _grouped(trace.messages.receiver[self._unreceived])
        self._operations = _open_operations(trace)
        self._polls = np.sort(trace.polls.call)
        self._waits: dict[int, tuple[bool, list[Need]]] = {}  # by thread: whether any need will do, and the needs
        alive = _last_signs_of_life(trace)
        for thread in np.flatnonzero(threads.open_call != NONE).tolist():
            call = int(threads.open_call[thread])
            if (polls_block or call not in self._polls) and alive[threads.rank[thread]] - self.since(call) >= patience:
                self._add(thread, call)

    def since(self, call: int) -> int:
        """When the wait began. A busy loop is several intervals if the rank was interrupted."""
        polls = self._polls[: np.searchsorted(self._polls, call, "right")]
        unbroken = polls[polls == np.arange(call - len(polls) + 1, call + 1)]
        return int(self.trace.intervals.start[unbroken[0] if len(unbroken) else call])

    def stuck(self) -> list[Stuck]:
        """By rank. Empty where there is no deadlock."""
        threads = self.trace.threads
        is_main = np.diff(threads.rank, prepend=NONE) > 0
        # A further thread that is outside MPI may be computing, and may yet send.
        resting = _resting_workers(self.trace)
        free = {
            int(rank) for thread, rank in enumerate(threads.rank) if thread not in self._waits and not resting[thread]
        }
        free -= set(np.flatnonzero(self.trace.ranks.finished).tolist())
        keys_with: dict[int, list[Hashable]] = defaultdict(list)
        for key, ranks in self.helpers.items():
            for rank in ranks:
                keys_with[rank].append(key)
        needing: dict[Hashable, list[int]] = defaultdict(list)
        unmet = {}
        for thread, (any_will_do, needs) in self._waits.items():
            unmet[thread] = 1 if any_will_do else len(needs)
            for need in needs:
                needing[need.helpers].append(thread)
        pending = list(free)
        while pending:
            for key in keys_with.pop(pending.pop(), ()):
                for thread in needing.pop(key, ()):
                    unmet[thread] -= 1
                    if unmet[thread] == 0 and (rank := int(threads.rank[thread])) not in free:
                        free.add(rank)
                        pending.append(rank)
        return [
            Stuck(int(threads.rank[thread]), int(threads.open_call[thread]), need)
            for thread, (_, needs) in self._waits.items()
            if is_main[thread] and threads.rank[thread] not in free
            for need in [next(need for need in needs if need.helpers in needing)]
        ]

    def letters_to(self, rank: int) -> Ints:
        """The messages that were sent to this rank and not received."""
        return self._unreceived[self._letters_to.get(rank, np.zeros(0, np.int64))]

    def fitting(self, row: int) -> Ints:
        """The unreceived messages that this unfinished receive or probe could take."""
        left, messages = self.trace.unfinished, self.trace.messages
        letters = self.letters_to(int(self._rank_of[row]))
        fits = (messages.communicator[letters] == left.communicator[row]) & np.isin(
            messages.post[letters], (NONE, left.call[row])
        )
        fits &= (left.peer[row] == ANY) | (messages.sender[letters] == left.peer[row])
        fits &= (left.tag[row] == ANY) | (messages.tag[letters] == left.tag[row])
        return np.asarray(letters[fits])

    def _add(self, thread: int, call: int) -> None:
        trace = self.trace
        own = self._rows_of.get(int(trace.threads.rank[thread]), np.zeros(0, np.int64))
        # Only calls that need all of their requests tell which they are.
        any_will_do = trace.regions.name[trace.intervals.region[call]] in _ANY_OF or call in self._polls
        rows = own if any_will_do else own[trace.unfinished.blocks[own] == call]
        needs = [Need(row, key) for row in rows.tolist() if (key := self._helpers_for(row)) is not None]
        if needs and not (any_will_do and len(needs) < len(rows)):
            self._waits[thread] = any_will_do, needs

    def _helpers_for(self, row: int) -> Hashable:
        """None if the operation can end as things stand, or if that is not known."""
        left = self.trace.unfinished
        kind, peer, communicator = Operation(left.kind[row]), int(left.peer[row]), int(left.communicator[row])
        if kind is Operation.COLLECTIVE:
            return self._absent_from(self._operations.get(int(left.call[row]), NONE), communicator)
        if kind is Operation.OTHER or peer == NONE:
            return None
        if self._is_expected(row) if kind is Operation.SEND else len(self.fitting(row)):
            return None
        key = ("any", communicator) if peer == ANY else peer
        if key not in self.helpers:
            self.helpers[key] = list(self._members(communicator)) if peer == ANY else [peer]
        return key if self.helpers[key] else None

    def _is_expected(self, row: int) -> bool:
        """Whether the peer of this send has posted a receive that may take it, or has taken it already."""
        left, messages, sender = self.trace.unfinished, self.trace.messages, self._rank_of[row]
        letters = self.letters_to(int(left.peer[row]))
        own = letters[(messages.send[letters] == left.call[row]) & (messages.tag[letters] == left.tag[row])]
        if not len(own) or (messages.post[own] != NONE).any():
            return True
        theirs = self._rows_of.get(int(left.peer[row]), np.zeros(0, np.int64))
        is_wild = (left.peer[theirs] == ANY) | (left.tag[theirs] == ANY) | (left.kind[theirs] == Operation.PROBE)
        fits = np.isin(left.kind[theirs], (Operation.RECEIVE, Operation.PROBE)) & is_wild
        fits &= np.isin(left.peer[theirs], (ANY, sender)) & np.isin(left.tag[theirs], (ANY, left.tag[row]))
        return bool((fits & (left.communicator[theirs] == left.communicator[row])).any())

    def _absent_from(self, operation: int, communicator: int) -> Hashable:
        """Those that have not entered. If all have, but with different calls or roots, they wait for each other."""
        trace, key = self.trace, ("collective", operation)
        if key not in self.helpers:
            own = trace.collectives.operation == operation
            calls = trace.collectives.call[own]
            entered = set(trace.threads.rank[trace.intervals.thread[calls]].tolist())
            self.helpers[key] = [rank for rank in self._members(communicator) if rank not in entered]
            is_inter = trace.members.side[trace.members.communicator == communicator].any()
            roots = {NONE} if is_inter else set(trace.collectives.root[own].tolist())
            if not self.helpers[key] and len(roots) * len(set(trace.intervals.region[calls].tolist())) > 1:
                self.helpers[key] = sorted(entered)
        return key if self.helpers[key] else None

    def _members(self, communicator: int) -> Iterable[int]:
        members = self.trace.members
        return map(int, members.rank[members.communicator == communicator])


def _resting_workers(trace: Trace) -> NDArray[np.bool_]:
    """Those that have ended, or that have no work at the end."""
    threads, intervals = trace.threads, trace.intervals
    resting = threads.worker > 0
    if resting.any():
        rank_end = threads.end[np.searchsorted(threads.rank, threads.rank)]
        at_work = (trace.regions.role == Role.USER)[intervals.region] & (intervals.end >= rank_end[intervals.thread])
        resting[intervals.thread[at_work]] = False
    return resting


def _grouped(keys: Ints) -> dict[int, Ints]:
    order = np.argsort(keys, kind="stable")
    values, firsts = np.unique(keys[order], return_index=True)
    return dict(zip(values.tolist(), np.split(order, firsts[1:]), strict=False))


def _open_operations(trace: Trace) -> dict[int, int]:
    parts = trace.collectives
    is_open = parts.done == NONE
    return dict(zip(parts.call[is_open].tolist(), parts.operation[is_open].tolist(), strict=True))


def _last_signs_of_life(trace: Trace) -> Ints:
    """Of each rank. Its thread's end will not do: that of a blocked one is drawn out to the end of the run."""
    beats = (trace.counters.name == CPU_TIME)[trace.samples.counter]
    thread, time = trace.samples.thread[beats], trace.samples.time[beats]
    if not beats.any():
        thread, time = np.arange(len(trace.threads)), trace.threads.end
    alive = np.zeros(len(trace.ranks), np.int64)
    np.maximum.at(alive, trace.threads.rank[thread], time)
    return alive


def chain_from(first: Stuck, stuck: Iterable[Stuck], helpers: dict[Hashable, list[int]]) -> Iterator[Stuck]:
    """Who waits for whom from here, until a rank comes up again or one is reached that has finished."""
    unseen = {each.rank: each for each in stuck}
    current: Stuck | None = unseen.pop(first.rank)
    while current:
        yield current
        current = next((unseen.pop(rank) for rank in helpers[current.need.helpers] if rank in unseen), None)

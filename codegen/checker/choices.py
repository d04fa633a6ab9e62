"""The ways in which a job can go on when no rank is ready.

Buffering a send, or leaving a collective early, can change the outcome only by offering one more message to a receive
from any. So only those are tried that could lead to such a message, and only for one receiver at a time.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Literal, NamedTuple

from codegen.checker import matching, meetings
from codegen.checker.state import Job, Message, Posted, Rank, Status
from codegen.checker.values import Cell


class Choice(NamedTuple):
    kind: Literal["match", "buffer", "leave", "assume"]
    rank: int  # for a match, the sender
    receiver: int = -1
    receive: int = -1  # among those that the receiver has posted
    value: Cell = None


def choices(job: Job, likeness: Callable[[int], Hashable]) -> list[Choice]:
    """None at all where every rank has finished, or would wait for ever without buffering."""
    for rank in job.ranks:
        if rank.status is Status.UNDETERMINED:
            return [Choice("assume", rank.index, value=value) for value in rank.options]
    best: list[Choice] = []
    for rank in job.ranks:
        if rank.posted and rank.inbox and any(matches(rank)):
            found = _all_that_bears_on(rank)
            best = min(best or found, found, key=len)
            if all(choice.receiver == rank.index for choice in found):
                break
    if len(best) == 1:
        return best
    distinct = {(choice._replace(rank=-1), likeness(choice.rank)): choice for choice in reversed(best)}
    return list(distinct.values())[::-1]


def matches(receiver: Rank) -> Iterator[Choice]:
    for position, (_, free) in enumerate(matching.offers(receiver)):
        for sender in sorted(free):
            yield Choice("match", sender, receiver.index, position)


def apply(job: Job, choice: Choice) -> None:
    rank = job.ranks[choice.rank]
    match choice.kind:
        case "match":
            receiver = job.ranks[choice.receiver]
            posted, free = list(matching.offers(receiver))[choice.receive]
            matching.match(receiver, posted, free[choice.rank])
            matching.settle(receiver)
        case "buffer":
            matching.buffer(rank)
        case "leave":
            meetings.leave(rank)
        case "assume":
            job.guessed = job.guessed or rank.at.place
            rank.answer = choice.value
            for asker in (rank, *job.ranks):  # the others may have had the same question
                if asker.status is Status.UNDETERMINED:
                    asker.wake()


def possible_senders(job: Job, posted: Posted) -> list[int]:
    """Those that still have a send on one of the receive's channels before them."""
    if posted.source is not None:
        return [posted.source]
    ranks = job.ranks
    found = (i for bit, senders in posted.candidates for i in senders if ranks[i].code.live[ranks[i].pc] & bit)
    return list(dict.fromkeys(found))


def waits_for(rank: Rank) -> list[int]:
    circle, meeting = meetings.meeting_of(rank)
    if circle:
        return [index for index in circle.members if index not in meeting]
    peers: list[int] = []
    for each in matching.awaited_by(rank) if rank.status is Status.AWAITING else ():
        peers += [each.receiver] if isinstance(each, Message) else possible_senders(rank.job, each)
    return list(dict.fromkeys(peers))


def _all_that_bears_on(receiver: Rank) -> list[Choice]:
    """Its matches, and whatever could bring it another."""
    job, found = receiver.job, list(matches(receiver))
    pending, seen = _silent_senders(receiver), set[int]()
    while pending:
        if (index := pending.pop()) in seen:
            continue
        seen.add(index)
        rank = job.ranks[index]
        if rank is not receiver:
            found += matches(rank)
        if matching.can_be_buffered(rank):
            found.append(Choice("buffer", index))
        elif meetings.may_leave(rank):
            found.append(Choice("leave", index))
        pending += [*_silent_senders(rank), *_needed_by(rank)]
    return found


def _silent_senders(receiver: Rank) -> list[int]:
    return [
        sender
        for posted, free in matching.offers(receiver)
        if posted.source is None
        for sender in possible_senders(receiver.job, posted)
        if sender not in free
    ]


def _needed_by(rank: Rank) -> list[int]:
    """As `waits_for`, but without the senders to a receive from any: those that matter are the silent ones."""
    if rank.status is not Status.AWAITING:
        return waits_for(rank)
    peers = (each.receiver if isinstance(each, Message) else each.source for each in matching.awaited_by(rank))
    return [peer for peer in peers if peer is not None]

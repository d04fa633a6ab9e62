"""What the checker found, in words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from codegen.checker import matching
from codegen.checker.choices import Choice, possible_senders, waits_for
from codegen.checker.state import Job, Message, Posted, Rank, Status
from codegen.checker.values import Fault
from groundwork.findings import Finding, Place
from groundwork.words import counted

_MOST_LINKS = 6
_MOST_CHOICES = 4


def of_fault(fault: Fault) -> Finding:
    message = f"Rank {fault.rank} {fault.message}."
    return Finding(fault.kind, message, fault.advice, fault.place or Place(), ranks=(fault.rank or 0,))


def leftovers(job: Job) -> Fault | None:
    """What is wrong with a job whose ranks have all finished."""
    for message in (message for rank in job.ranks for message in rank.inbox):
        problem = f"sends rank {message.receiver} a message on {message.channel.name} that is never received"
        return Fault("unmatched_send", problem, "Add a receive, or leave out the send.", message.sender, message.place)
    for circle, queue in job.meetings.items():
        for meeting in queue:
            index, absent = next(iter(meeting)), next(i for i in circle.members if i not in meeting)
            advice = "All ranks must take part in a collective."
            place = meeting[index].instruction.place
            return Fault(
                "collective_mismatch", f"takes part in this step, but rank {absent} never does", advice, index, place
            )
    return None


def waiting(rank: Rank) -> tuple[str, int | None]:
    """What the rank waits for, to be followed by a peer, and that peer unless there is none."""
    job = rank.job

    def is_stuck(index: int) -> bool:
        return job.ranks[index].status is not Status.FINISHED

    if rank.status is Status.MEETING:
        return f'waits in "{rank.at.place.label}" for', max(waits_for(rank), key=is_stuck)
    reasons = [_reason(job, each, rank.index) for each in matching.awaited_by(rank)]
    return max(reasons, key=lambda reason: reason[1] is not None and is_stuck(reason[1]))


def _reason(job: Job, pending: Message | Posted, own: int) -> tuple[str, int | None]:
    if isinstance(pending, Message):
        return f"waits to send on {pending.channel.name} to", pending.receiver
    what = "in a select for a message" if pending.probes else f"to receive on {pending.instruction.cargo.name}"  # type: ignore[attr-defined]
    if pending.source is not None:
        return f"waits {what} from", pending.source
    if senders := [index for index in possible_senders(job, pending) if index != own]:
        return f"waits {what} from any rank, such as", senders[0]
    return f"waits {what} from any rank, and no other will send one", None


def of_deadlock(job: Job) -> list[Finding]:
    stuck = [rank for rank in job.ranks if rank.status is not Status.FINISHED]
    links: dict[int, str] = {}
    peer: int | None = stuck[0].index
    while peer is not None and peer not in links and job.ranks[peer].status is not Status.FINISHED:
        index = peer
        links[index], peer = waiting(job.ranks[index])
    chain = list(links)
    is_cycle = peer in links
    chain = chain[chain.index(peer) :] if peer in links else chain[-1:]
    targets = [*chain[1:], peer]
    phrases = [links[index] + ("" if to is None else f" rank {to}") for index, to in zip(chain, targets, strict=True)]
    if len(phrases) > _MOST_LINKS:
        phrases[3:] = [f"waits too, and so on up to rank {chain[-1]}", phrases[-1]]
    message = f"rank {chain[0]} {', which '.join(phrases)}" + (
        ", which has finished" * (peer is not None and not is_cycle)
    )
    others = len(stuck) - len(chain)
    message = f"Deadlock: {message}." + (f" {counted(others, 'other rank')} cannot go on either." * bool(others))

    involved = [job.ranks[index] for index in chain]
    sends = [each for rank in involved if rank.status is Status.AWAITING for each in matching.awaited_by(rank)]
    unreceived = not is_cycle and any(isinstance(each, Message) for each in sends)
    first = Finding(
        "deadlock", message, _advice(involved, is_cycle, unreceived), involved[0].at.place, ranks=tuple(chain)
    )
    findings = [first]
    if unreceived:
        sent = next(each for each in sends if isinstance(each, Message))
        problem = (
            f"Rank {sent.sender} sends rank {sent.receiver} a message on {sent.channel.name} that is never received."
        )
        findings.append(Finding("unmatched_send", problem, "", sent.place, ranks=(sent.sender, sent.receiver)))
    by_place: dict[Place, list[int]] = {}
    for rank in stuck:
        by_place.setdefault(rank.at.place, []).append(rank.index)
    for place, ranks in by_place.items():
        if place != first.where:
            who = f"Rank {ranks[0]} waits" if len(ranks) == 1 else f"{len(ranks):,} ranks wait"
            findings.append(Finding("deadlock", f"{who} here for ever.", "", place, "info", tuple(ranks)))
    return findings


def _advice(involved: Sequence[Rank], is_cycle: bool, unreceived: bool) -> str:
    if any(map(matching.can_be_buffered, involved)):
        cure = "Let one rank receive first, use an exchange, or give the send a request."
        cure = cure if is_cycle else "Add a receive, or leave out the send."
        return f"A send may wait for its receive, so this can work with small messages and hang with large ones. {cure}"
    if any(rank.status is Status.MEETING for rank in involved):
        return "All ranks must come to a collective, and none may wait for a message that is sent only after it."
    if is_cycle:
        return "Change the order of the steps, so that one of these ranks can go first."
    return "Add a receive, or leave out the send." if unreceived else "Add the missing send, or check the peers."


def with_history(finding: Finding, history: Sequence[Choice]) -> Finding:
    """Say which of MPI's choices lead there."""
    runs = groupby(choice_in_words(choice) for choice in history if choice.kind != "assume")
    told = [f"{words} ({times} times)" if (times := len(list(run))) > 1 else words for words, run in runs]
    if not told:
        return finding
    earlier = f", after {counted(len(told) - _MOST_CHOICES, 'other choice')}," * (len(told) > _MOST_CHOICES)
    return replace(
        finding, message=f"{finding.message} This happens if{earlier} {', then '.join(told[-_MOST_CHOICES:])}."
    )


def choice_in_words(choice: Choice) -> str:
    if choice.kind == "match":
        return f"rank {choice.receiver} takes a message of rank {choice.rank}"
    if choice.kind == "buffer":
        return f"MPI buffers a send of rank {choice.rank}"
    return f"rank {choice.rank} leaves a collective before all have come"

"""MPI's rules for which receive gets which message. No send is buffered here unless its mode says so."""

from collections.abc import Iterator

from codegen.checker.state import Message, Posted, Rank, Status


def send(sender: Rank, message: Message) -> None:
    if message.mode != "buffered":
        sender.unsent += (message,)
    receiver = sender.job.ranks[message.receiver]
    receiver.inbox += (message,)
    if receiver.posted:
        settle(receiver)


def post(receiver: Rank, posted: Posted) -> None:
    receiver.posted += (posted,)
    if receiver.inbox:
        settle(receiver)


def offers(receiver: Rank) -> Iterator[tuple[Posted, dict[int, Message]]]:
    """For each posted receive, the message that it could take now from each sender."""
    claimed: frozenset[int] = frozenset()  # an earlier receive from any has the first choice on its channel
    taken: set[Message] = set()
    for posted in receiver.posted:
        first: dict[int, Message] = {}
        for message in receiver.inbox:
            if message.channel.tag in posted.tags and posted.source in (None, message.sender) and message not in taken:
                first.setdefault(message.sender, message)
                if posted.source is not None:
                    break
        free = {sender: message for sender, message in first.items() if message.channel.tag not in claimed}
        yield posted, free
        if posted.source is None:
            claimed |= posted.tags
        else:
            taken.update(free.values())


def settle(receiver: Rank) -> None:
    """Make the matches about which there is no choice."""
    if all(posted.source is None for posted in receiver.posted):
        return
    for posted, free in list(offers(receiver)):
        if posted.source in free:
            match(receiver, posted, free[posted.source])


def match(receiver: Rank, posted: Posted, message: Message) -> None:
    receiver.posted = tuple(other for other in receiver.posted if other is not posted)
    receiver.arrived += ((posted, message),)
    if not posted.probes:
        position = receiver.inbox.index(message)
        receiver.inbox = receiver.inbox[:position] + receiver.inbox[position + 1 :]
        sender = receiver.job.ranks[message.sender]
        sender.unsent = tuple(other for other in sender.unsent if other is not message)
        if receiver.job.delivered is not None:
            receiver.job.delivered.append(message)
        resume(sender)
    resume(receiver)


def wait(rank: Rank, request: str) -> None:
    rank.awaited = request
    if is_served(rank):
        finish(rank)
    else:
        rank.status = Status.AWAITING


def resume(rank: Rank) -> None:
    if rank.status is Status.AWAITING and is_served(rank):
        finish(rank)
        rank.wake()


def is_served(rank: Rank) -> bool:
    return not (rank.unsent or rank.posted) or not awaited_by(rank)


def awaited_by(rank: Rank) -> list[Message | Posted]:
    pending: tuple[Message | Posted, ...] = (*rank.unsent, *rank.posted)
    return [each for each in pending if each.request == rank.awaited]


def can_be_buffered(rank: Rank) -> bool:
    """Whether the rank would go on if MPI buffered its sends."""
    return rank.status is Status.AWAITING and all(
        isinstance(each, Message) and each.mode == "standard" for each in awaited_by(rank)
    )


def buffer(rank: Rank) -> None:
    rank.unsent = tuple(message for message in rank.unsent if message.request != rank.awaited)
    resume(rank)


def finish(rank: Rank) -> None:
    """Ends the awaited request: its memory is free, and its messages are stored."""
    request = rank.awaited
    if rank.holds:
        rank.holds = tuple(hold for hold in rank.holds if hold.request != request)
    if arrived := rank.arrived:
        rank.arrived = tuple(pair for pair in arrived if pair[0].request != request)
        for posted, message in arrived:
            if posted.request == request:
                posted.take(rank, posted, message)

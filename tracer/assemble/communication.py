"""Messages and collectives, from what each thread told of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import groupby

import numpy as np

from tracer.assemble.raw import ANY
from tracer.assemble.threads import ThreadLog, Told
from tracer.matching import match_collectives, match_messages
from tracer.table import Ints, joined
from tracer.trace import NONE, Collectives, Intervals, Messages


def link_threads(logs: Sequence[ThreadLog]) -> None:
    """Renumber the logs' calls and communicators for the whole run. The logs are ordered by rank."""
    known: dict[tuple[int, int, int], int] = {}
    first_call = 0
    for _, group in groupby(logs, lambda log: log.rank):
        own = list(group)
        numbers = _communicator_numbers(own, known)
        for log in own:
            for name in ("sends", "posts", "receives", "collectives"):
                told = getattr(log, name)
                communicator = numbers.take(told.communicator, mode="clip")
                setattr(log, name, replace(told, call=told.call + first_call, communicator=communicator))
            first_call += len(log.starts)


def _communicator_numbers(own: Sequence[ThreadLog], known: dict[tuple[int, int, int], int]) -> Ints:
    """The run's number for each of a rank's. Two are one if each is the nth with these members from this parent."""
    made = np.sort(np.concatenate([log.communicators for log in own]), order="communicator")
    numbers = {0: 0}
    earlier: Counter[tuple[int, int]] = Counter()
    for number, parent, members in made[["communicator", "peer", "value"]].tolist():
        family = (numbers.get(parent, NONE), members)
        numbers[number] = known.setdefault((*family, earlier[family]), len(known) + 1)
        earlier[family] += 1
    # Threads that died may each have taken a number without recording it.
    return np.array([numbers.get(number, 0) for number in range(len(made) + len(own) + 1)], np.int32)


def messages_of(logs: Sequence[ThreadLog], intervals: Intervals, ranks: int) -> Messages:
    sends = _with_peers(joined(Told, [log.sends for log in logs]), ranks)
    pending = [_pending_receives(list(own)) for _, own in groupby(logs, lambda log: log.rank)]
    receives = _with_peers(joined(Told, [log.receives for log in logs] + pending), ranks)
    partner = match_messages(
        (sends.communicator, sends.rank, sends.peer, sends.tag),
        sends.time,
        (receives.communicator, receives.peer, receives.rank, receives.tag),
        receives.time,
    )
    is_orphan = receives.call != NONE
    is_orphan[partner[partner != NONE]] = False
    orphans = _rows(receives, is_orphan)
    send = np.concatenate([sends.call, np.full(len(orphans), NONE, np.int32)])
    receive = np.concatenate([np.append(receives.call, np.int32(NONE))[partner], orphans.call])
    return timed(
        Messages.of(
            sender=np.concatenate([sends.rank, orphans.peer]),
            receiver=np.concatenate([sends.peer, orphans.rank]),
            send=send,
            receive=receive,
            send_time=send,
            receive_time=receive,
            **{
                name: np.concatenate([getattr(sends, name), getattr(orphans, name)])
                for name in ("bytes", "tag", "communicator")
            },
        ),
        intervals,
    )


def timed(messages: Messages, intervals: Intervals) -> Messages:
    """A message leaves as its send begins, and arrives as the call that completes its receive ends."""
    sent, arrived = intervals.start[messages.send], intervals.end[messages.receive]
    return replace(
        messages,
        send_time=np.where(messages.send == NONE, arrived, sent),
        receive_time=np.where(messages.receive == NONE, sent, arrived),
    )


def _pending_receives(own: Sequence[ThreadLog]) -> Told:
    """A rank's receives that were never seen to end. Each still takes its message, ahead of those posted later."""
    posts = joined(Told, [log.posts for log in own])
    ended = np.concatenate([times for log in own for times in (log.receives.time, log.cancelled)])
    ended = np.append(np.sort(ended, kind="stable"), np.iinfo(np.int64).max)
    pending = _rows(posts, (ended[np.searchsorted(ended, posts.time)] != posts.time) & (posts.tag != ANY))
    return replace(pending, call=np.full(len(pending), NONE, np.int32))


def _with_peers(told: Told, ranks: int) -> Told:
    """Without those whose peer is a wildcard, or a process outside the run."""
    inside = (told.peer >= 0) & (told.peer < ranks)
    return told if inside.all() else _rows(told, inside)


def _rows(told: Told, wanted: np.typing.NDArray[np.bool_]) -> Told:
    return Told(**{spec.name: getattr(told, spec.name)[wanted] for spec in fields(told)})


def collectives_of(logs: Sequence[ThreadLog]) -> Collectives:
    parts = joined(Told, [log.collectives for log in logs])
    return Collectives.of(
        operation=match_collectives(parts.communicator, parts.rank, parts.time),
        call=parts.call,
        communicator=parts.communicator,
        root=np.maximum(parts.peer, NONE),
        bytes_sent=parts.bytes,
        bytes_received=np.concatenate([log.collected for log in logs]),
    )

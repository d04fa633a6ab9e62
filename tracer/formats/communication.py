"""The messages, collectives and transfers of an imported trace."""

import re

import numpy as np
from numpy.typing import NDArray

from groundwork.words import counted
from tracer.formats.naming import send_mode
from tracer.formats.recording import Ends, Moves, Parts
from tracer.matching import match_collectives, match_messages, number_rows
from tracer.table import Ints, joined, selected
from tracer.trace import NONE, Accesses, Collectives, Messages, Polls, State, Trace, Transfers

LARGEST = 1 << 40  # bytes; sums of such sizes must not overflow

_RETURNS_AT_ONCE = re.compile(r"MPI_(I[sbr]?send|Isendrecv.*|Start(all)?)")
NEEDS_ALL = re.compile(r"MPI_(Barrier|All[a-z]+|Reduce_scatter.*)")


def messages_of(trace: Trace, sends: Ends, receives: Ends, notes: list[str]) -> Messages:
    """The threads, times and spans of the ends are those of the trace."""
    ranks, intervals = trace.threads.rank, trace.intervals
    receives = selected(receives, np.lexsort((receives.time, intervals.start[_other(receives)])))
    sends = selected(sends, np.lexsort((sends.span, sends.time)))
    partner = _partners(sends, receives, ranks, len(trace.ranks))
    found = partner != NONE
    lone = selected(receives, np.bincount(partner[found], minlength=len(receives)) == 0)

    def received(values: Ints, otherwise: Ints | int) -> Ints:
        return np.where(found, np.append(values, 0)[partner], otherwise)

    region, names = intervals.region[sends.span], trace.regions.name
    is_later = np.array([bool(_RETURNS_AT_ONCE.fullmatch(name)) for name in names], bool)[region]
    sent = Messages.of(
        sender=ranks[sends.thread],
        receiver=received(ranks[receives.thread], _rank(sends.peer, trace)),
        send=sends.span,
        receive=received(receives.span, NONE),
        send_time=sends.time,
        receive_time=received(receives.time, sends.time),
        bytes=_size(np.where(sends.bytes > 0, sends.bytes, received(receives.bytes, 0))),
        tag=_tag(sends.tag),
        communicator=np.maximum(sends.communicator, 0),
        send_done=np.where(is_later, sends.other, _other(sends)),
        post=received(_post(trace, receives), NONE),
        mode=np.array([send_mode(name) for name in names], np.int8)[region],
    )
    unsent = Messages.of(
        sender=_rank(lone.peer, trace),
        receiver=ranks[lone.thread],
        send=np.full(len(lone), NONE),
        receive=lone.span,
        send_time=lone.time,
        receive_time=lone.time,
        bytes=_size(lone.bytes),
        tag=_tag(lone.tag),
        communicator=np.maximum(lone.communicator, 0),
        post=_post(trace, lone),
    )
    messages = joined(Messages, [sent, unsent])
    is_known = (messages.sender != NONE) & (messages.receiver != NONE)
    if is_known.all():
        return messages
    notes.append(f"Left out, as the rank at the other end is unknown: {counted(int((~is_known).sum()), 'message')}.")
    return selected(messages, is_known)


def _other(ends: Ends) -> Ints:
    return np.where(ends.other == NONE, ends.span, ends.other)


def _post(trace: Trace, receives: Ends) -> Ints:
    """A call that only waits has posted nothing: to take it for the post would make the receiver look late."""
    post = _other(receives)
    return np.where(trace.regions.state[trace.intervals.region[post]] == State.WAIT, NONE, post)


def _partners(sends: Ends, receives: Ends, ranks: Ints, size: int) -> Ints:
    ends = joined(Ends, [sends, receives])
    is_send, own, peer = np.arange(len(ends)) < len(sends), ranks[ends.thread], np.clip(ends.peer, NONE, size)
    channel = [ends.communicator, np.where(is_send, own, peer), np.where(is_send, peer, own), _tag(ends.tag)]
    if (has_key := ends.key != NONE).any():
        channel = [*(np.where(has_key, 0, part) for part in channel), np.unique(ends.key, return_inverse=True)[1]]
    channels = number_rows(channel)
    return match_messages(channels[: len(sends)], channels[len(sends) :])


def _rank(given: Ints, trace: Trace) -> Ints:
    return np.where((given >= 0) & (given < len(trace.ranks)), given, NONE)


def _size(given: Ints) -> Ints:
    return np.clip(given, 0, LARGEST)


def _tag(given: Ints) -> Ints:
    return np.clip(given, 0, (1 << 31) - 1)


def collectives_of(trace: Trace, parts: Parts | None, places: Ints) -> Collectives:
    """`places` has the interval of each span."""
    if parts is None:
        return _inferred(trace)
    parts = selected(parts, parts.span != NONE)
    parts = selected(parts, np.lexsort((places[parts.span], trace.intervals.start[places[parts.span]])))
    call, communicator = places[parts.span], np.maximum(parts.communicator, 0)
    return Collectives.of(
        operation=match_collectives(communicator, trace.threads.rank[trace.intervals.thread[call]]),
        call=call,
        communicator=communicator,
        root=_rank(parts.root, trace),
        bytes_sent=_size(parts.bytes_sent),
        bytes_received=_size(parts.bytes_received),
        done=np.where(parts.done == NONE, call, places[parts.done]),
    )


def _inferred(trace: Trace) -> Collectives:
    """Calls that need all ranks are taken to be on the world if all make the same ones, in step with each other."""
    intervals, size = trace.intervals, len(trace.ranks)
    needs_all: NDArray[np.bool_] = np.array([bool(NEEDS_ALL.fullmatch(name)) for name in trace.regions.name], bool)
    calls = np.flatnonzero(needs_all[intervals.region])
    rank = trace.threads.rank[intervals.thread[calls]]
    counts = np.bincount(rank, minlength=size)
    if not counts.min() or (trace.complete and counts.min() != counts.max()):
        return Collectives.of()
    calls = calls[np.lexsort((intervals.start[calls], rank))]
    table = calls[(np.cumsum(counts) - counts)[:, None] + np.arange(counts.min())]
    if (intervals.region[table] != intervals.region[table[0]]).any():
        return Collectives.of()
    call = table[:, intervals.start[table].max(axis=0) <= intervals.end[table].min(axis=0)].T.ravel()
    return Collectives.of(operation=np.arange(len(call)) // size, call=call, done=call)


def transfers_of(trace: Trace, moves: Moves, places: Ints) -> Transfers:
    source, target = _rank(moves.source, trace), _rank(moves.target, trace)
    transfers = Transfers.of(call=places[moves.span], source=source, target=target, bytes=_size(moves.bytes))
    return selected(transfers, (moves.span != NONE) & (source != NONE) & (target != NONE))


def polls_of(polls: Polls, places: Ints) -> Polls:
    return selected(
        Polls.of(call=places[polls.call], count=_size(polls.count)), (polls.call != NONE) & (polls.count > 0)
    )


def accesses_of(accesses: Accesses, places: Ints) -> Accesses:
    placed = Accesses.of(call=places[accesses.call], bytes=_size(accesses.bytes), writes=accesses.writes)
    return selected(placed, accesses.call != NONE)

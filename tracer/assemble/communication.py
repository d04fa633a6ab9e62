"""The trace's tables of messages, collectives, transfers and file accesses, from the operations."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tracer.assemble.operations import Activity, Operations
from tracer.assemble.raw import WILDCARD, What
from tracer.assemble.words import Facts
from tracer.matching import match_collectives, match_messages, next_on_channel, number_rows
from tracer.table import Ints, selected
from tracer.trace import (
    ANY,
    NONE,
    Accesses,
    Choices,
    Collectives,
    Intervals,
    Messages,
    Operation,
    Transfers,
    Unfinished,
    Wildcard,
)

_OPERATIONS = {
    What.SEND: Operation.SEND,
    What.POST: Operation.RECEIVE,
    What.PROBE: Operation.PROBE,
    What.COLLECTIVE: Operation.COLLECTIVE,
}
_TWO_BITS, _FOUR_BITS = 3, 15


def _of_kind(activity: Activity, wanted: NDArray[np.bool_]) -> Operations:
    """`wanted` says which facts."""
    return selected(activity.operations, wanted[activity.operations.fact])


def _pick(values: Ints, rows: Ints, dtype: type[np.integer] = np.int32, otherwise: int = NONE) -> Ints:
    """`otherwise` for the row NONE."""
    return np.append(values.astype(dtype, copy=False), dtype(otherwise))[rows]


def _channels(facts: Facts, ranks: int) -> Ints:
    """Of each fact; NONE for a wildcard, or a peer outside the run."""
    is_sent = facts.what == What.SEND
    ends = np.where(is_sent, facts.rank, facts.peer), np.where(is_sent, facts.peer, facts.rank)
    is_exact = (facts.peer >= 0) & (facts.peer < ranks) & (facts.tag >= 0) & (facts.what != What.COLLECTIVE)
    return np.where(is_exact, number_rows([facts.communicator, *ends, facts.tag.astype(np.int32)]), np.int32(NONE))


def messages_of(activity: Activity, ranks: int) -> Messages:
    """Their times are left for `timed`."""
    facts, operations = activity.facts, activity.operations
    channels = _channels(facts, ranks)
    sends = _of_kind(activity, (facts.what == What.SEND) & (channels != NONE))
    # A receive that was never seen to end still takes its message, ahead of those posted later.
    has_status = _pick(facts.what, operations.outcome, np.int8) == What.RECEIVED
    envelope = np.where(has_status, operations.outcome, operations.fact)
    is_receive = (facts.what == What.POST)[operations.fact] & (channels != NONE)[envelope]
    receives, envelope = selected(operations, is_receive), envelope[is_receive]
    arrival = np.where(_pick(facts.what, receives.outcome, np.int8) == What.FREED, np.int32(NONE), receives.done)
    probe, wildcards = _probes(activity, channels, is_receive, channels[envelope])
    wildcards |= (facts.detail & _TWO_BITS).astype(np.int8)[receives.fact]

    partner = match_messages(channels[sends.fact], channels[envelope])
    is_orphan = arrival != NONE
    is_orphan[partner[partner != NONE]] = False
    orphans = np.flatnonzero(is_orphan).astype(np.int32)
    partner, told = np.append(partner, orphans), np.append(sends.fact, envelope[orphans])
    missing, is_sent = np.full(len(orphans), NONE, np.int32), facts.what == What.SEND
    data = _pick(receives.data, partner)
    return Messages.of(
        sender=np.where(is_sent, facts.rank, facts.peer)[told],
        receiver=np.where(is_sent, facts.peer, facts.rank)[told],
        send=np.append(sends.call, missing),
        send_done=np.append(sends.done, missing),
        receive=_pick(arrival, partner),
        post=_pick(receives.call, partner),
        probe=np.broadcast_to(np.int32(NONE), len(told)) if probe is None else _pick(probe, partner),
        send_time=np.broadcast_to(np.int64(0), len(told)),
        receive_time=np.broadcast_to(np.int64(0), len(told)),
        bytes=facts.bytes[told],
        tag=facts.tag.astype(np.int32)[told],
        communicator=facts.communicator[told],
        mode=np.where(is_sent, facts.detail & _TWO_BITS, 0).astype(np.int8)[told],
        wildcards=_pick(wildcards, partner, np.int8, 0),
        datatype=np.where(is_sent, facts.datatype, NONE).astype(np.int16)[told],
        receive_datatype=_pick(facts.datatype, data, np.int16),
        # A matched probe whose message was never fetched offered no room.
        room=_pick(np.where((facts.datatype == NONE) & (facts.bytes == 0), NONE, facts.bytes), data, np.int64),
    )


def _probes(
    activity: Activity, channels: Ints, is_receive: NDArray[np.bool_], of_receives: Ints
) -> tuple[Ints | None, Ints]:
    """For each receive, the probe that found its message first, and that one's wildcards."""
    facts, operations = activity.facts, activity.operations
    wildcards = np.zeros(len(of_receives), np.int8)
    at = np.flatnonzero(_pick(facts.what, operations.outcome, np.int8) == What.FOUND)[::-1]
    if not len(at):
        return None, wildcards
    receive = next_on_channel(of_receives, channels[operations.outcome[at]], np.cumsum(is_receive, dtype=np.int32)[at])
    at, receive = at[receive != NONE], receive[receive != NONE]
    probe = np.full(len(of_receives), NONE, np.int32)
    probe[receive], wildcards[receive] = operations.call[at], facts.detail[operations.fact[at]] & _TWO_BITS
    return probe, wildcards


def timed(messages: Messages, intervals: Intervals) -> Messages:
    """A message leaves as its send begins, and arrives as the call that completes its receive ends."""
    sent, arrived = intervals.start[messages.send], intervals.end[messages.receive]
    np.copyto(sent, arrived, where=messages.send == NONE)
    np.copyto(arrived, sent, where=messages.receive == NONE)
    return replace(messages, send_time=sent, receive_time=arrived)


def collectives_of(activity: Activity) -> Collectives:
    facts = activity.facts
    parts = _of_kind(activity, facts.what == What.COLLECTIVE)
    communicator = facts.communicator[parts.fact]
    return Collectives.of(
        operation=match_collectives(communicator, facts.rank[parts.fact]),
        call=parts.call,
        done=parts.done,
        communicator=communicator,
        root=np.maximum(facts.peer, NONE)[parts.fact],
        bytes_sent=facts.bytes[parts.fact],
        bytes_received=facts.tag[parts.fact],
        datatype=facts.datatype.astype(np.int16)[parts.fact],
        reduction=(facts.detail & _FOUR_BITS).astype(np.int8)[parts.fact],
    )


def choices_of(activity: Activity) -> Choices:
    facts = activity.facts
    is_post, is_probe = facts.what == What.POST, facts.what == What.PROBE
    own = _of_kind(activity, (is_post | is_probe) & (facts.detail & Wildcard.SOURCE != 0))
    # A matched probe is a post too, and only that knows the sender.
    own = selected(own, is_post[own.fact] | (own.outcome != NONE))
    has_status = np.isin(_pick(facts.what, own.outcome), (What.RECEIVED, What.FOUND))
    return Choices.of(
        call=own.call,
        tag=np.where(facts.detail[own.fact] & Wildcard.TAG, ANY, facts.tag[own.fact]),
        chosen=np.maximum(facts.peer[np.where(has_status, own.outcome, own.fact)], NONE),
    )


def transfers_of(activity: Activity) -> Transfers:
    facts = activity.facts
    puts = facts.what == What.PUT
    moves = _of_kind(activity, puts | (facts.what == What.GET))
    return Transfers.of(
        call=moves.call,
        source=np.where(puts, facts.rank, facts.peer)[moves.fact],
        target=np.where(puts, facts.peer, facts.rank)[moves.fact],
        bytes=facts.bytes[moves.fact],
    )


def accesses_of(activity: Activity) -> Accesses:
    facts = activity.facts
    writes = facts.what == What.WRITE
    accesses = _of_kind(activity, writes | (facts.what == What.READ))
    return Accesses.of(call=accesses.call, bytes=facts.bytes[accesses.fact], writes=writes[accesses.fact])


def unfinished_of(activity: Activity) -> Unfinished:
    left = activity.unfinished
    facts, data = selected(activity.facts, left.fact), selected(activity.facts, left.data)
    kind = np.select([facts.what == what for what in _OPERATIONS], list(_OPERATIONS.values()), Operation.OTHER)
    return Unfinished.of(
        call=left.call,
        kind=kind,
        peer=np.where(facts.peer == WILDCARD, ANY, np.maximum(facts.peer, NONE)),
        tag=np.where(kind == Operation.COLLECTIVE, 0, np.where(facts.tag == WILDCARD, ANY, facts.tag)),
        communicator=facts.communicator,
        bytes=data.bytes,
        datatype=data.datatype,
        blocks=left.done,
    )

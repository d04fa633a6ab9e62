"""Messages that are lost, too long or of the wrong type; requests left behind; and races."""

from collections.abc import Iterator

import numpy as np

from groundwork.findings import Finding
from groundwork.words import counted
from tracer.matching import number_rows
from tracer.table import Ints
from tracer.trace import NONE, Operation, Trace, Wildcard
from tracer.waitfor import WaitFor
from viz.analysis.causes.places import interval_words, place_of
from viz.analysis.diagnosis.datatypes import amount, types_differ
from viz.analysis.diagnosis.told import (
    Diagnosed,
    distinct,
    groups,
    rank_of,
    ranks_in_words,
    sentence,
    shown_by,
    subject,
)

MOST_OF_A_KIND = 3


def _by_place(trace: Trace, calls: Ints) -> list[Ints]:
    """The positions of these calls, for each place in the program, the earliest first."""
    intervals = trace.intervals
    order = np.argsort(intervals.start[calls], kind="stable")
    keys = number_rows([column[calls[order]] for column in (intervals.region, intervals.site, intervals.step)])
    return [order[rows] for rows in groups(keys, MOST_OF_A_KIND)]


def _more(count: int) -> str:
    return f" (and {counted(count - 1, 'more message')} like it)" if count > 1 else ""


def truncations(trace: Trace) -> Iterator[Diagnosed]:
    messages, left, types = trace.messages, trace.unfinished, trace.datatypes
    rows = np.flatnonzero((messages.room != NONE) & (messages.bytes > messages.room) & (messages.post != NONE))
    cases = np.column_stack([rows, messages.post[rows], messages.room[rows], messages.receive_datatype[rows]])
    # MPI aborts within the receive. With a wildcard, that is before it could tell which message it took.
    open_receives = np.flatnonzero((left.kind == Operation.RECEIVE) & (left.blocks != NONE))
    graph = WaitFor(trace, 0) if len(open_receives) else None
    for row in open_receives[left.datatype[open_receives] != NONE].tolist():
        letters = graph.fitting(row) if graph else rows[:0]
        if len(letters) and (messages.bytes[letters] > left.bytes[row]).all() and letters[0] not in rows:
            cases = np.vstack([cases, [letters[0], left.call[row], left.bytes[row], left.datatype[row]]])
    for own in _by_place(trace, cases[:, 1]):
        (row, post, room, datatype), rows = cases[own[0]].tolist(), cases[own, 0]
        sent = amount(types, messages.datatype[row], int(messages.bytes[row]))
        message = (
            f"Rank {messages.sender[row]} sends {sent}, but rank {messages.receiver[row]} has room for only "
            f"{amount(types, datatype, room)} in {interval_words(trace, post)}{_more(len(own))}."
        )
        advice = "Give the receive at least the sender's count, or ask MPI_Probe for the length first."
        ranks = distinct(messages.receiver[rows], messages.sender[rows])
        finding = Finding("truncation", message, advice, place_of(trace, post), "error", ranks)
        yield shown_by(trace, finding, cases[own, 1], messages.send[rows], messages=rows)


def type_mismatches(trace: Trace) -> Iterator[Diagnosed]:
    messages, types = trace.messages, trace.datatypes
    sent, got = messages.datatype, messages.receive_datatype
    rows = np.flatnonzero((sent != got) & (sent != NONE) & (got != NONE) & (messages.post != NONE))
    case = number_rows([sent[rows], got[rows], np.minimum(messages.bytes[rows], 1 << 15)])
    examples = rows[np.unique(case, return_index=True)[1]].tolist()
    differs = np.array([types_differ(types, sent[row], got[row], int(messages.bytes[row])) for row in examples], bool)
    rows = rows[differs[case]]
    for own in (rows[at] for at in _by_place(trace, messages.post[rows])):
        row = own[0]
        message = (
            f"Rank {messages.sender[row]} sends {amount(types, sent[row], int(messages.bytes[row]))}, but rank "
            f"{messages.receiver[row]} receives {types.name[got[row]]} in {interval_words(trace, messages.post[row])}"
            f"{_more(len(own))}."
        )
        advice = "Use the same type on both sides: MPI copies the bytes, and does not convert the numbers."
        ranks = distinct(messages.receiver[own], messages.sender[own])
        finding = Finding("type_mismatch", message, advice, place_of(trace, messages.post[row]), "error", ranks)
        yield shown_by(trace, finding, messages.post[own], messages.send[own], messages=own)


def lost_messages(trace: Trace) -> Iterator[Diagnosed]:
    """Only a rank that was traced to its end is known not to have received one."""
    messages, left = trace.messages, trace.unfinished
    may_take_any = np.zeros(len(trace.ranks), bool)
    may_take_any[rank_of(trace, left.call[(left.kind == Operation.RECEIVE) & ((left.peer < 0) | (left.tag < 0))])] = (
        True
    )
    rows = np.flatnonzero((messages.receive == NONE) & (messages.post == NONE))
    rows = rows[((trace.ranks.finished == 1) & ~may_take_any)[messages.receiver[rows]]]
    for own in (rows[at] for at in _by_place(trace, messages.send[rows])):
        row = own[0]
        sent = amount(trace.datatypes, messages.datatype[row], int(messages.bytes[row]))
        message = (
            f"Rank {messages.receiver[row]} never receives the message ({sent}, tag {messages.tag[row]}) that rank "
            f"{messages.sender[row]} sends in {interval_words(trace, messages.send[row])}{_more(len(own))}."
        )
        advice = "Add the receive or drop the send; compare the loop bounds, tags and ranks of the two sides."
        ranks = distinct(messages.sender[own], messages.receiver[own])
        finding = Finding("unmatched_send", message, advice, place_of(trace, messages.send[row]), "error", ranks)
        yield shown_by(trace, finding, messages.send[own], messages=own)


def leaked_requests(trace: Trace) -> Iterator[Diagnosed]:
    left, messages = trace.unfinished, trace.messages
    rows = np.flatnonzero((trace.ranks.finished[rank_of(trace, left.call)] == 1) & (left.blocks == NONE))
    for own in (rows[at] for at in _by_place(trace, left.call[rows])):
        calls = left.call[own]
        ranks, which = distinct(rank_of(trace, calls)), "the request" if len(own) == 1 else f"{len(own):,} requests"
        message = sentence(
            f"{subject(ranks, 'never waits', 'never wait')} for {which} from {interval_words(trace, calls[0])}"
        )
        advice = "Complete each request with MPI_Wait or MPI_Test before its buffer or its variable is used again."
        finding = Finding("leaked_request", message, advice, place_of(trace, calls[0]), "error", ranks)
        concerned = np.flatnonzero(np.isin(messages.send, calls) | np.isin(messages.post, calls))
        yield shown_by(trace, finding, calls, messages=concerned)


def races(trace: Trace) -> Iterator[Diagnosed]:
    """A receive from any rank that could have taken the message which the next one took."""
    messages, intervals = trace.messages, trace.intervals
    rows = np.flatnonzero(
        (messages.wildcards & Wildcard.SOURCE != 0) & (messages.receive != NONE) & (messages.send != NONE)
    )
    if not len(rows):
        return
    tag = np.where(messages.wildcards[rows] & Wildcard.TAG, NONE, messages.tag[rows])
    kind = number_rows([intervals.thread[messages.post[rows]], messages.communicator[rows], tag])
    order = np.argsort(kind.astype(np.int64) << 32 | messages.post[rows])
    first, second = rows[order[:-1]], rows[order[1:]]
    # The second sender cannot have heard of the first receive unless the receiver has told anyone anything since.
    speaks = np.zeros(len(intervals), bool)
    speaks[messages.send[messages.send != NONE]] = speaks[trace.collectives.call] = speaks[trace.transfers.call] = True
    spoken = np.cumsum(speaks, dtype=np.int32)
    is_silent = spoken[messages.receive[second]] == spoken[messages.receive[first]]
    is_race = (np.diff(kind[order]) == 0) & (messages.sender[first] != messages.sender[second])
    is_race &= is_silent | (messages.send_time[second] < messages.receive_time[first])
    first, second = first[is_race], second[is_race]
    for own in _by_place(trace, messages.post[first])[:1]:
        row, other = first[own[0]], second[own[0]]
        message = (
            f"Messages from {ranks_in_words(messages.sender[np.append(first[own], second[own])])} race for "
            f"{interval_words(trace, messages.post[row])} on rank {messages.receiver[row]}: it took that of rank "
            f"{messages.sender[row]}, and in another run may take that of rank {messages.sender[other]}."
        )
        advice = "That is fine if the result does not depend on their order; if it does, receive from each in turn."
        ranks = distinct(messages.receiver[first[own]], messages.sender[first[own]], messages.sender[second[own]])
        finding = Finding("wildcard_race", message, advice, place_of(trace, messages.post[row]), "info", ranks)
        calls = messages.receive[first[own]], messages.receive[second[own]]
        yield shown_by(trace, finding, *calls, messages=np.column_stack([first[own], second[own]]).ravel())

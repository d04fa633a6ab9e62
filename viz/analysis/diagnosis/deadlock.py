"""A deadlock in words: who waits for whom, and what nearly matched."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from groundwork.findings import Finding
from groundwork.words import format_bytes
from tracer.trace import ANY, NONE, Operation, Trace
from tracer.waitfor import Stuck, WaitFor, chain_from
from viz.analysis.causes.dependencies import named
from viz.analysis.causes.places import interval_words, place_of
from viz.analysis.diagnosis.told import Diagnosed, call_name, distinct, rank_of, ranks_in_words, shown_by

_MOST_LINKS = 4
_MOST_EXAMINED = 64


def deadlock_in(trace: Trace, patience: int, polls_block: bool = False) -> Diagnosed | None:
    """See `WaitFor` for the last two."""
    graph = WaitFor(trace, patience, polls_block)
    if not (stuck := graph.stuck()):
        return None
    chain = list(chain_from(stuck[0], stuck, graph.helpers))
    last = graph.helpers[chain[-1].need.helpers]
    # The ranks that only lead into the cycle are not its cause.
    start = next((at for at, each in enumerate(chain[:-1]) if each.rank in last), None)
    if start is None and last == [chain[-1].rank]:
        start = len(chain) - 1
    chain = chain[-1:] if start is None else chain[start:]
    near = next((found for each in islice(chain + stuck, _MOST_EXAMINED) for found in _near_misses(graph, each)), None)
    message = f"Deadlock: {_chain_in_words(graph, chain, start is not None)}"
    if (others := len(stuck) - len(chain)) > 0:
        message += f"; {others:,} more {'rank waits' if others == 1 else 'ranks wait'} behind"
    message += f"; {near[0]}." if near else "."
    advice = near[1] if near else _advice(trace, chain, start is not None)
    if any(re.match(r"MPI_Comm_dup at .*\.py:", interval_words(trace, each.call)) for each in chain[:_MOST_LINKS]):
        advice += " mpi4py calls MPI_Comm_dup within its first reduce, allreduce or scan."
    ranks = distinct([each.rank for each in chain], [each.rank for each in stuck])
    seconds = sum(trace.duration - graph.since(each.call) for each in stuck) / 1e9
    finding = Finding("deadlock", message, advice, place_of(trace, chain[0].call), "error", ranks, seconds)
    calls = [np.array([call]) for call in dict.fromkeys(each.call for each in islice(chain + stuck, 500))]
    letters = np.concatenate([graph.letters_to(each.rank) for each in chain[:_MOST_EXAMINED]])
    return shown_by(trace, finding, *calls, messages=letters)


def _chain_in_words(graph: WaitFor, chain: list[Stuck], is_cycle: bool) -> str:
    trace, parts = graph.trace, []
    for at, each in enumerate(chain[:_MOST_LINKS]):
        helpers = [rank for rank in graph.helpers[each.need.helpers] if rank != each.rank] or [each.rank]
        peers = [chain[(at + 1) % len(chain)].rank] if is_cycle else helpers
        call, before = interval_words(trace, each.call), interval_words(trace, chain[at - 1].call)
        place = "there too" if at and len(chain) > 2 and call == before else f"in {call}"
        parts.append(f"waits {place} {_wish(trace, each.need.row, ranks_in_words(peers))}")
    text = f"rank {chain[0].rank} " + ", which ".join(parts)
    if len(chain) > _MOST_LINKS:
        return f"{text}, and so on round {len(chain):,} ranks"
    if is_cycle:
        return text
    if not (gone := [rank for rank in helpers if trace.ranks.finished[rank]]):
        return text
    return f"{text}, which {'has' if len(gone) == 1 else 'have'} already reached MPI_Finalize"


def _wish(trace: Trace, row: int, peers: str) -> str:
    left = trace.unfinished
    if left.kind[row] == Operation.COLLECTIVE:
        return f"for {peers}"
    if left.kind[row] == Operation.SEND:
        return f"to send to {peers}"
    return f"for a message from {'any rank, such as ' * bool(left.peer[row] == ANY)}{peers}"


def _near_misses(graph: WaitFor, stuck: Stuck) -> Iterator[tuple[str, str]]:
    """A message that differs from what this rank waits for in one thing only, and the cure."""
    trace, row, rank = graph.trace, stuck.need.row, stuck.rank
    left, messages = trace.unfinished, trace.messages
    if left.kind[row] not in (Operation.RECEIVE, Operation.PROBE):
        return
    peer, tag = int(left.peer[row]), int(left.tag[row])
    loose = np.flatnonzero((messages.receive == NONE) & (messages.post == NONE))
    differs = [
        (tag != ANY) & (messages.tag[loose] != tag),
        messages.communicator[loose] != left.communicator[row],
        (peer != ANY) & (messages.sender[loose] != peer),
        messages.receiver[loose] != rank,
    ]
    wish = f"rank {rank} waits for {'any tag' if tag == ANY else f'tag {tag}'}"
    wish += " from any rank" if peer == ANY else f" from rank {peer}"
    for which, different in enumerate(differs):
        for letter in loose[different & (np.sum(differs, axis=0) == 1)][:1].tolist():
            sender = f"but rank {messages.sender[letter]}" if peer == ANY or which == 2 else "which"
            what, cure = (
                (f"sent tag {messages.tag[letter]}", "Use the same tag on both sides, or receive in the order sent."),
                ("sent it on another communicator", "Use the same communicator on both sides."),
                ("sent it", "Receive from the rank that really sends, or in the order in which they can send."),
                (f"sent it to rank {messages.receiver[letter]}", "Check to which rank it is sent."),
            )[which]
            yield f"{wish}, {sender} {what}", cure
    yield from _taken_for_a_send(trace, rank, peer, int(left.communicator[row]))


def _taken_for_a_send(trace: Trace, rank: int, peer: int, communicator: int) -> Iterator[tuple[str, str]]:
    """The peer's next collective is a broadcast or scatter of its own, and this rank meets it with a receive."""
    parts = trace.collectives
    rows = np.flatnonzero(parts.communicator == communicator)
    callers = rank_of(trace, parts.call[rows])
    for row in rows[callers == peer][np.count_nonzero(callers == rank) :][:1].tolist():
        name = call_name(trace, parts.call[row])
        if parts.root[row] == peer and named(trace, "bcast", "scatter")[trace.intervals.region[parts.call[row]]]:
            cure = f"Let every rank call {name}: no receive can take what a collective sends."
            yield f"rank {peer} called {interval_words(trace, parts.call[row])}, which rank {rank} has not", cure


def _advice(trace: Trace, chain: list[Stuck], is_cycle: bool) -> str:
    left, rows = trace.unfinished, [each.need.row for each in chain]
    kinds = set(left.kind[rows].tolist())
    if Operation.COLLECTIVE in kinds:
        name = next(call_name(trace, left.call[row]) for row in rows if left.kind[row] == Operation.COLLECTIVE)
        return f"Let every rank of the communicator call {name}, at the same point among its other calls."
    if not is_cycle:
        missing = "receive" if Operation.SEND in kinds else "send"
        return f"Add the missing {missing}, or check the conditions and loop bounds around it."
    if kinds != {Operation.SEND}:
        return "Let one of these ranks send first, or use MPI_Sendrecv or nonblocking calls."
    is_standard = any(call_name(trace, call) in ("MPI_Send", "MPI_Isend") for call in left.call[rows])
    why = f"A send of {format_bytes(int(left.bytes[rows[0]]))} need not be buffered: let" if is_standard else "Let"
    return f"{why} one of these ranks receive first, or use MPI_Sendrecv or nonblocking calls."

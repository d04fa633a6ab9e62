"""Records cut down to how things stand at their end. The wait-for graph needs no more, however long the run was.

Of each rank there remain the call that it is in, the operations that have not ended, and those in which it is ahead
of its partners: messages that were not received, and collectives that others have not been through.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from groundwork.progress import Progress
from tracer.assemble.catalogue import Catalogue, translated
from tracer.assemble.process_notes import ProcessNotes
from tracer.assemble.raw import LATER, WORD, Kind, RawThread, What, Words
from tracer.assemble.sites import Places
from tracer.assemble.words import Facts, facts_of, operations_of, wide
from tracer.matching import number_rows, places
from tracer.monitor.calls import CALLS
from tracer.table import Ints, joined
from tracer.trace import NONE, Trace

_MOST_FACTS = (1 << 24) - 2  # that a word can refer back over
_FACT_WORDS = 5


@dataclass(frozen=True)
class _Abridged(RawThread):
    words: Words

    def read(self) -> Words:
        return self.words


@dataclass(frozen=True)
class _Past:
    """A thread up to the call that it is in."""

    raw: RawThread
    facts: Facts  # with the run's numbers for communicators
    definitions: Words
    latest: Words  # its start and its last step, and then the time that has passed
    tail: Words
    fact: Ints  # of each operation
    outcome: Ints
    envelope: Ints  # the fact that says with whom it pairs up; NONE unless it has ended
    pending: Ints  # operations


def abridged(threads: Sequence[RawThread], locations: Places, progress: Progress) -> list[RawThread]:
    """Ranks with several threads stay whole, since those refer to each other's operations."""
    catalogue, pasts = Catalogue([], locations), {}
    counts = np.bincount([int(raw.header["rank"]) for raw in threads])
    for rank, raw in {int(raw.header["rank"]): raw for raw in threads}.items():
        progress.raise_if_cancelled()
        communicators = catalogue.communicators_of(ProcessNotes(raw.notes), rank)
        if counts[rank] == 1 and (past := _past_of(raw, communicators)):
            pasts[rank] = past
    if not pasts:
        return list(threads)
    sizes = np.bincount(catalogue.members(int(threads[0].header["size"])).communicator)
    ahead = dict(zip(pasts, _ahead(list(pasts.values()), sizes), strict=True))
    ranks = (int(raw.header["rank"]) for raw in threads)
    return [_rewritten(pasts[at], ahead[at]) if at in pasts else raw for at, raw in zip(ranks, threads, strict=True)]


def with_exits(trace: Trace, threads: Sequence[RawThread]) -> Trace:
    """A thread outside MPI is taken to compute. One that has exited is given its rank's open call instead."""
    open_call, rows = trace.threads.open_call.copy(), Counter[int]()
    for raw in threads:
        main = int(np.searchsorted(trace.threads.rank, raw.header["rank"]))
        if rows[main] and raw.last_kind() == Kind.EXIT:
            open_call[main + rows[main]] = open_call[main]
        rows[main] += 1
    return replace(trace, threads=replace(trace.threads, open_call=open_call))


def _past_of(raw: RawThread, communicators: dict[int, int]) -> _Past | None:
    words = raw.read()
    kind = (words["head"] >> 24).astype(np.uint8)
    cut = len(kind) - 1 - int(np.argmax((kind <= Kind.LEAVE)[::-1])) if len(kind) else 0
    if not len(kind) or kind.min() == 0 or kind[cut] > Kind.LEAVE:
        return None
    after = kind[cut:]
    tail = words[cut:] if kind[cut] == Kind.ENTER else words[cut:][(after == Kind.FINISH) | (after == Kind.EXIT)]
    cut += int(kind[cut] == Kind.LEAVE)
    words, kind = words[:cut], kind[:cut]
    facts = facts_of(words, kind, int(raw.header["rank"]))
    if not 0 < len(facts) <= _MOST_FACTS:
        return None
    begun, _, ended, _ = operations_of(words, kind, kind == Kind.ENTER, facts)
    if len(ended) and not 0 <= ended.operation.min() <= ended.operation.max() < len(begun):
        return None

    outcome = np.full(len(begun), NONE, np.int32)
    outcome[ended.operation] = ended.fact
    what = np.append(facts.what, What.NOTHING).astype(np.int8)
    began_as, ended_as = what[begun.fact], what[outcome]
    is_real = (began_as != What.NOTHING) & (began_as != What.FETCH) & (ended_as != What.CANCELLED)
    if len(failed := ended.call[what[ended.fact] == What.FAILED]):
        is_real &= ~np.isin(begun.call, failed)
    is_pending = (facts.detail & LATER != 0)[begun.fact] & (outcome == NONE)
    pairs_up = (began_as == What.SEND) | (began_as == What.POST) | (began_as == What.COLLECTIVE)
    envelope = np.where(ended_as == What.RECEIVED, outcome, begun.fact)
    envelope[~(is_real & pairs_up) | is_pending] = NONE

    skips = words[kind == Kind.SKIP]
    ticks = int(words["value"].sum(dtype=np.int64, where=kind < Kind.SKIP)) + int(wide(skips).sum())
    steps = words["head"][kind == Kind.STEP][-1:]
    latest = [
        _words(Kind.START, 0),
        _words(Kind.STEP, steps & 0xFFFFFF),
        _words(Kind.SKIP, ticks >> 32, ticks & 0xFFFFFFFF),
    ]
    return _Past(
        raw,
        replace(facts, communicator=translated(facts.communicator, communicators, 0)),
        words[(np.flatnonzero(kind == Kind.DEFINE)[:, None] + np.arange(_FACT_WORDS)).ravel()],
        np.concatenate(latest),
        tail.copy(),
        begun.fact,
        outcome,
        envelope,
        np.flatnonzero(is_real & is_pending),
    )


def _ahead(pasts: Sequence[_Past], sizes: Ints) -> list[Ints]:
    """For each, its last operations of every channel and communicator, as many as its partners lack."""
    facts = joined(Facts, [past.facts for past in pasts])
    times = np.concatenate([np.bincount(past.envelope + 1, minlength=len(past.facts) + 1)[1:] for past in pasts])
    is_sent, is_joint = facts.what == What.SEND, facts.what == What.COLLECTIVE
    ends = np.where(is_sent, facts.rank, facts.peer), np.where(is_sent, facts.peer, facts.rank), facts.tag
    meeting = number_rows([facts.communicator, is_joint.astype(np.int32), *(end * ~is_joint for end in ends)])
    party = number_rows([meeting, np.where(is_joint, facts.rank, is_sent)])

    done = np.bincount(party, times).astype(np.int64)
    meeting_of, needed = np.zeros(len(done), np.int64), np.zeros(meeting.max() + 1, np.int64)
    meeting_of[party], needed[meeting] = meeting, np.where(is_joint, sizes.take(facts.communicator, mode="clip"), 2)
    by_all = np.where(np.bincount(meeting_of) >= needed, done.max(), 0)
    np.minimum.at(by_all, meeting_of, done)
    surplus = done - by_all[meeting_of]

    chosen = []
    for past, own in zip(
        pasts, np.split(party, np.cumsum([len(past.facts) for past in pasts[:-1]], dtype=int)), strict=True
    ):
        rows = np.flatnonzero(np.append(surplus[own] > 0, False)[past.envelope])[::-1]
        parties = own[past.envelope[rows]]
        chosen.append(rows[places(parties) < surplus[parties]] if len(rows) else rows)
    return chosen


def _rewritten(past: _Past, ahead: Ints) -> RawThread:
    """Each operation that stays becomes a call of its own, at the very start."""
    kept = np.union1d(past.pending, ahead)
    fact, outcome, defined = past.fact[kept], past.outcome[kept], len(past.facts)
    # A further fact, for a call that tells nothing. It comes first, so that all references back still hold.
    blank, opens = defined + 1, past.facts.code[fact] != 0
    numbers = 2 * np.arange(len(kept)) + np.where(opens, 1, 2)
    calls = np.column_stack([
        _words(Kind.ENTER, np.where(opens, defined - fact, blank)),
        _words(Kind.TELL, np.where(opens, blank, defined - fact)),
        _words(Kind.DONE, defined - outcome, numbers),
        _words(Kind.LEAVE, np.zeros(len(kept), int)),
    ])  # fmt: skip
    is_wanted = np.ones(calls.shape, bool)
    is_wanted[:, 2] = outcome != NONE

    tail = past.tail
    refers = np.isin(tail["head"] >> 24, (Kind.AWAIT, Kind.DONE))
    old = tail["value"][refers].astype(np.int64)
    carried = translated(old, dict(zip((kept + 1).tolist(), numbers.tolist(), strict=True)), 0)
    tail["value"][refers] = np.where(old > len(past.fact), old - len(past.fact) + 2 * len(kept), carried)
    first = [_words(Kind.DEFINE, CALLS[0].code), _words(Kind.MORE, np.zeros(_FACT_WORDS - 1, int))]
    words = np.concatenate([*first, past.definitions, past.latest[:1], calls[is_wanted], past.latest[1:], tail])
    return _Abridged(past.raw.path, past.raw.header, words)


def _words(kind: Kind, argument: Ints | int, value: Ints | int = 0) -> Words:
    words = np.zeros(np.size(argument), WORD)
    words["head"], words["value"] = int(kind) << 24 | np.asarray(argument, np.int64), value
    return words

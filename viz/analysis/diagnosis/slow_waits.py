"""Findings on waiting: who was late, in which code, and the pattern that it makes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from groundwork.findings import Finding
from tracer.table import Floats, Ints
from tracer.trace import NONE, State
from viz.analysis.causes.blame import blame_of
from viz.analysis.causes.dependencies import WaitKind, named
from viz.analysis.causes.places import Places, interval_words, place_of
from viz.analysis.causes.waits import waits_of
from viz.analysis.diagnosis.delays import Delay, delays_of
from viz.analysis.diagnosis.setting import INFO_SHARE, Setting
from viz.analysis.diagnosis.told import (
    Diagnosed,
    distinct,
    duration,
    ranks_in_words,
    sentence,
    shown_by,
    subject,
)
from viz.analysis.index import Index

_KINDS = {WaitKind.LATE_SENDER: "late_sender", WaitKind.LATE_RECEIVER: "late_receiver"}
_CURES = {
    "late_sender": "Send before that work if the data is ready, or post the receive with MPI_Irecv and work meanwhile.",
    "late_receiver": "Post the receive with MPI_Irecv before that work, or send with MPI_Isend and work meanwhile.",
    "collective_wait": "Share that work among the ranks, or move it behind the collective.",
}
_SHARED_WORK = 0.05  # from this share on, the waiting ranks count as doing the same work
_ALONE = 0.7  # a rank with this share of the blame is the cause by itself


class _Story(NamedTuple):
    kind: str
    pattern: str | None
    cause: str
    advice: str


def waiting_findings(index: Index) -> Iterator[Diagnosed]:
    chained = np.zeros(len(index.shared(waits_of)), bool)
    for found, rows in _chains(index):
        chained[rows] = True
        yield found
    for delay in delays_of(index):
        rest = ~chained[delay.waits]
        if rest.any():
            left = replace(delay, waits=delay.waits[rest], cost=delay.cost[rest], own=delay.own[rest])
            yield from _of_delay(index, left)
    yield from _uneven_end(index)


def _culprits(index: Index, rows: Ints, cost: Floats) -> tuple[Ints, Floats]:
    """The ranks that are most to blame, and every rank's share."""
    trace = index.trace
    ranks = trace.threads.rank[index.shared(blame_of).culprit[rows]]
    shares = np.bincount(ranks, cost, len(trace.ranks)) / max(cost.sum(), 1.0)
    return np.flatnonzero(shares >= shares.max() / 2), shares


def _balance(gain: float, whole: int) -> str:
    saving = f"that would save about {duration(gain)} of {duration(whole)}"
    return f"Deal the work evenly, or hand it out as ranks come free: {saving}."


def _covered(start: Ints, end: Ints) -> int:
    """The time that at least one of these stretches covers."""
    start, end = np.sort(start), np.sort(end)
    return int((end - np.maximum(start, np.append(0, end[:-1]))).sum())


def _of_delay(index: Index, delay: Delay) -> Iterator[Diagnosed]:
    trace, waits, setting = index.trace, index.shared(waits_of), index.shared(Setting)
    rows, cost = delay.waits, float(delay.cost.sum())
    if setting.share(cost) < INFO_SHARE:
        return
    own = delay.own.astype(np.int64)
    late_by = _covered(waits.end[rows] - own, waits.end[rows])
    culprits, shares = _culprits(index, rows, delay.cost)
    if not (severity := setting.doubted(setting.severity(cost, late_by), culprits, late_by)):
        return
    waiters = np.flatnonzero(np.bincount(trace.threads.rank[waits.thread[rows]], own) > 0.02 * late_by)
    waiters = waiters[waiters != culprits[0]] if len(culprits) == 1 else waiters
    waiters = waiters if len(waiters) else trace.threads.rank[waits.thread[rows[:1]]]
    felt = _KINDS.get(WaitKind(int(np.bincount(waits.kind[rows], delay.cost).argmax())), "collective_wait")
    story = _story(index, delay, felt, culprits, shares, waiters, late_by)
    if felt == "late_sender" and setting.is_lone_master(int(waiters[0])):
        severity, story = (
            "info",
            story._replace(advice="A master mostly waits: use more ranks, to give it more workers."),
        )
    effect = f"{subject(waiters, 'waits', 'wait')} in {interval_words(trace, waits.call[rows[0]])}"
    direct = own[setting.is_worker[trace.threads.rank[waits.thread[rows]]]].sum()
    spread = ", others wait in turn" if cost > 1.25 * direct else ""
    message = sentence(f"{story.cause}, so {effect}{spread}, and {setting.in_words(cost)} is lost")
    where = index.shared(Places).spot(delay.code).where
    where = where if str(where) else place_of(trace, waits.cause[rows[0]])
    ranks = distinct(culprits, waiters if story.kind in _KINDS.values() and len(waiters) == 1 else [])
    finding = Finding(story.kind, message, story.advice, where, severity, ranks, cost / 1e9)
    found = shown_by(trace, finding, waits.call[rows], waits.cause[rows], pattern=story.pattern, delay=late_by / 1e9)
    yield found
    if story.kind != felt and severity == "warning":
        message = f"The uneven work shows as waiting: {effect} for {duration(own.sum())} in all."
        advice = "Cure the uneven work; the call itself is not slow."
        where = place_of(trace, waits.call[rows[0]])
        echo = Finding(felt, message, advice, where, "info", distinct(culprits, waiters), min(cost, own.sum()) / 1e9)
        yield replace(found, finding=echo, pattern=None)


def _story(
    index: Index, delay: Delay, felt: str, culprits: Ints, shares: Floats, waiters: Ints, late_by: int
) -> _Story:
    trace, setting, code = index.trace, index.shared(Setting), index.shared(Places).spot(delay.code).words
    ranks, is_alone, first = len(trace.ranks), shares.max() >= _ALONE, int(shares.argmax())
    if is_alone and first == setting.hub and felt in _KINDS.values() and len(delay.waits) >= 2 * ranks:
        busy = setting.useful[first] / trace.duration
        cause = f"rank {first} cannot keep up with its workers: it is busy for {busy:.0%} of the run, mostly in {code}"
        advice = "Hand out larger tasks, or move that work to the workers: more ranks will not help."
        return _Story(felt, "saturated_master", cause, advice)
    if delay.others_share >= _SHARED_WORK or not is_alone:
        gain = min(delay.cost.sum() / setting.is_worker.sum(), late_by)
        is_steady = len(culprits) <= ranks / 2 or setting.always_busier(culprits, late_by)
        who = subject(culprits, "takes", "take") if is_steady else "now one rank and now another takes"
        cause = f"the work is uneven: {who} {duration(late_by)} longer in {code}"
        advice = _balance(gain, trace.duration)
        return _Story("load_imbalance", "uneven_work", cause, advice)
    if ranks >= 3 and len(waiters) >= 0.9 * (ranks - 1):
        cause = f"rank {first} works alone for {duration(late_by)} in {code}"
        advice = "Share that work among the ranks: while it is serial, more ranks cannot make it shorter."
        return _Story(felt, "serial_phase", cause, advice)
    verb = {"late_sender": "sends", "late_receiver": "receives"}.get(felt, "arrives")
    return _Story(felt, None, f"rank {first} {verb} {duration(late_by)} late because of {code}", _CURES[felt])


def _chains(index: Index) -> Iterator[tuple[Diagnosed, Ints]]:
    """Blocking calls of which each waits for a rank that was itself waiting in the same call just before."""
    trace, waits, places = index.trace, index.shared(waits_of), index.shared(Places)
    intervals, setting, blame = trace.intervals, index.shared(Setting), index.shared(blame_of)
    is_blocking = np.isin(trace.regions.state, (State.SEND, State.RECEIVE)) & ~named(trace, "sendrecv")
    rows = np.flatnonzero(is_blocking[intervals.region[waits.call]])
    if len(trace.ranks) < 3 or not len(rows):
        return
    place, length = places.number[waits.call[rows]], (waits.end - waits.start)[rows]
    before = np.searchsorted(waits.call, waits.cause[rows]) - 1
    is_linked = (
        (before != NONE) & (waits.thread[before] == blame.culprit[rows]) & (waits.end[before] > waits.start[rows])
    )
    is_linked &= places.number[waits.call[before]] == place
    totals, linked = np.bincount(place, length), np.bincount(place, length * is_linked)
    for number in np.flatnonzero(linked > totals / 2).tolist():
        own = rows[place == number]
        culprits, shares = _culprits(index, own, blame.cost[own])
        cost, late_by = float(totals[number]), _covered(waits.start[own], waits.end[own])
        is_one_late_rank = shares.max() >= _ALONE and blame.of_work[own].sum() > blame.cost[own].sum() / 2
        if is_one_late_rank or blame.cost[own].sum() < cost / 2 or not (severity := setting.severity(cost, late_by)):
            continue
        own = own[np.argsort(waits.start[own] - waits.end[own], kind="stable")]
        ranks = distinct(trace.threads.rank[waits.thread[own]], culprits)
        kind = _KINDS[WaitKind.LATE_RECEIVER if waits.kind[own[0]] == WaitKind.LATE_RECEIVER else WaitKind.LATE_SENDER]
        message = sentence(
            f"{ranks_in_words(ranks)} take turns: each waits in {interval_words(trace, waits.call[own[0]])} for one "
            f"that is waiting there too, and {setting.in_words(cost)} is lost"
        )
        advice = (
            "Use MPI_Sendrecv or nonblocking calls, so that all ranks send at once."
            if kind == "late_receiver"
            else "Do the work before receiving, or pass the data on in smaller pieces; MPI_Scan or MPI_Bcast may serve."
        )
        finding = Finding(kind, message, advice, place_of(trace, waits.call[own[0]]), severity, ranks, cost / 1e9)
        cases = waits.call[own], waits.cause[own]
        yield shown_by(trace, finding, *cases, pattern="serialised_chain", delay=late_by / 1e9), own


def _uneven_end(index: Index) -> Iterator[Diagnosed]:
    """Ranks that finish early wait in MPI_Finalize, which the trace does not show as a call."""
    trace, setting, places = index.trace, index.shared(Setting), index.shared(Places)
    main = np.flatnonzero(np.diff(trace.threads.rank, prepend=NONE) > 0)
    ends = trace.threads.end[main]
    idle = (trace.duration - ends)[setting.is_worker]
    if not trace.complete or not len(idle) or not (severity := setting.severity(float(idle.sum()), int(idle.max()))):
        return
    workers = np.flatnonzero(setting.is_worker)
    last, first = int(workers[ends[workers].argmax()]), int(workers[ends[workers].argmin()])
    late = places.profile(main[last], 0, trace.duration) * places.is_work
    excess = late - places.profile(main[first], 0, ends[first]) * places.is_work
    if excess.clip(0).sum() < idle.max() / 2:
        return  # it ends late because it waited, which is told elsewhere
    spot, culprits = places.spot(int(excess.argmax())), workers[ends[workers] >= ends[last] - idle.max() / 10]
    cost, late_by = float(idle.sum()), int(idle.max())
    if not (severity := setting.doubted(severity, culprits, late_by)):
        return
    message = sentence(
        f"the work is uneven: {subject(culprits, 'goes', 'go')} on for {duration(late_by)} "
        f"after rank {first} has finished, mostly in {spot.words}, and {setting.in_words(cost)} is lost"
    )
    advice = _balance(idle.mean(), trace.duration)
    finding = Finding("load_imbalance", message, advice, spot.where, severity, distinct(culprits), cost / 1e9)
    yield Diagnosed(finding, time=(int(ends[first]), trace.duration), pattern="uneven_work", delay=late_by / 1e9)

"""Waiting, gathered by the code that caused it."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from viz.analysis.causes.blame import blame_of
from viz.analysis.causes.places import Places
from viz.analysis.causes.waits import waits_of
from viz.analysis.diagnosis.setting import INFO_SHARE, Setting
from viz.analysis.index import Index

_MOST_GROUPS = 12
_SAMPLES = 24


@dataclass(frozen=True, eq=False)
class Delay:
    code: int  # a place
    waits: Ints  # rows, the costliest first
    cost: Floats  # of each of them, with the waiting that it led to
    own: Floats  # the part of each wait itself that is due to that code, and in which a worker was idle
    others_share: float  # the time that the waiting ranks spent in that code, against that of the late ones


def delays_of(index: Index) -> list[Delay]:
    """The costliest first."""
    waits, places, setting = index.shared(waits_of), index.shared(Places), index.shared(Setting)
    blame = index.shared(blame_of)
    # A coordinator's own waiting loses nothing, but that of the workers who wait behind it does.
    cost = (blame.of_work - blame.delay * ~setting.is_worker[index.trace.threads.rank[waits.thread]]).clip(0)
    late_call = places.number[waits.cause]
    totals = np.bincount(late_call, cost, 1)
    found: dict[int, list[tuple[Ints, float, Floats]]] = {}
    for place in np.argsort(-totals)[:_MOST_GROUPS].tolist():
        if setting.share(totals[place]) >= INFO_SHARE / _MOST_GROUPS:
            rows = np.flatnonzero((late_call == place) & (cost > 0))
            for code, (share, times) in _excess(index, rows, cost[rows]).items():
                found.setdefault(code, []).append((rows, share, times * totals[place]))
    delays = []
    for code, parts in found.items():
        rows = np.concatenate([rows for rows, _, _ in parts])
        costs = np.concatenate([cost[rows] * share for rows, share, _ in parts])
        own = np.concatenate([np.minimum(blame.delay[rows], cost[rows]) * share for rows, share, _ in parts])
        late, others = np.sum([times for _, _, times in parts], axis=0)
        top = np.argpartition(-costs, min(len(costs), 500) - 1)
        top[:500] = top[:500][np.argsort(-costs[top[:500]])]
        delays.append(Delay(code, rows[top], costs[top], own[top], float(others / max(late, 1))))
    return sorted(delays, key=lambda delay: -delay.cost.sum())


def _excess(index: Index, rows: Ints, cost: Floats) -> dict[int, tuple[float, Floats]]:
    """The code in which the late ranks spent more time than those that waited: its share, and the two times.

    It looks at a sample that is drawn evenly from the cost.
    """
    waits, places, culprit = index.shared(waits_of), index.shared(Places), index.shared(blame_of).culprit
    marks = (np.arange(_SAMPLES) + 0.5) / _SAMPLES * cost.sum()
    chosen, weights = np.unique(rows[np.searchsorted(np.cumsum(cost), marks)], return_counts=True)
    shares, times = np.zeros(places.last_code + 1), np.zeros((2, places.last_code + 1))
    for row, weight in zip(chosen.tolist(), weights.tolist(), strict=True):
        late = places.profile(culprit[row], waits.since[row], waits.end[row]) * places.is_work
        early = _usual_work(index, row) * places.is_work
        excess = np.maximum(late - early, 0)
        if excess.any():
            shares += weight * excess / excess.sum()
            times += weight * np.array([late, early]) / late.sum()
    # Small parts are mostly noise, and go to the larger ones.
    shares[shares < 0.25 * shares.max()] = 0
    return {code: (shares[code] / shares.sum(), times[:, code]) for code in np.flatnonzero(shares).tolist()}


def _usual_work(index: Index, row: int) -> Floats:
    """What the waiting rank did meanwhile. A coordinator does none of the work, so an ordinary worker stands in."""
    waits, places, setting = index.shared(waits_of), index.shared(Places), index.shared(Setting)
    rank_of = index.trace.threads.rank
    if setting.is_worker[rank_of[waits.thread[row]]]:
        return places.profile(waits.thread[row], waits.since[row], waits.start[row])
    others = np.flatnonzero(setting.is_worker)
    others = others[others != rank_of[index.shared(blame_of).culprit[row]]]
    ordinary = others[np.argsort(setting.useful[others])[(len(others) - 1) // 2]]
    return places.profile(int(np.searchsorted(rank_of, ordinary)), waits.since[row], waits.end[row])

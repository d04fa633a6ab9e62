"""Findings on a BSP program: supersteps in which the work, or the data to move, is unevenly shared."""

from collections.abc import Iterator

import numpy as np

from groundwork.findings import Finding
from groundwork.words import format_bytes
from tracer.table import Floats, Ints
from viz.analysis.causes.places import Places, interval_words, place_of
from viz.analysis.diagnosis.setting import Setting, Severity
from viz.analysis.diagnosis.told import Diagnosed, distinct, duration, sentence, shown_by, subject
from viz.analysis.index import Index
from viz.analysis.supersteps import superstep_parts

_UNEVEN_H = 1.5  # times the mean
_LARGE_H = 1 << 16  # bytes; below it, a synchronisation takes about as long whatever is moved


def superstep_findings(index: Index) -> Iterator[Diagnosed]:
    """Supersteps that end at the same place in the program are told together."""
    table = _Table(index)
    for place in np.unique(table.place).tolist():
        steps = np.flatnonzero(table.place == place)
        yield from table.uneven_work(steps)
        yield from table.uneven_data(steps)


class _Table:
    """A row for each superstep that all ranks ended, and a column for each rank."""

    def __init__(self, index: Index) -> None:
        self._trace, self._setting = index.trace, index.shared(Setting)
        trace, parts, ranks = index.trace, index.shared(superstep_parts), len(index.trace.ranks)
        intervals = trace.intervals
        closing = np.flatnonzero(np.isin(trace.regions.name, ("bsp_sync", "bsp_end"))[intervals.region])
        bounds = np.searchsorted(trace.threads.rank[intervals.thread[closing]], np.arange(ranks + 1))
        firsts = np.searchsorted(parts.rank, np.arange(ranks + 1))
        whole = np.arange(min(np.diff(bounds).min(), np.diff(firsts).min()))[:, None]
        rows, self._calls = whole + firsts[:-1], closing[whole + bounds[:-1]]
        self._start, self._work = parts.start[rows], parts.work[rows]
        self._sent, self._got = parts.sent[rows], parts.got[rows]
        self.place = index.shared(Places).number[self._calls[:, 0]]

    def uneven_work(self, steps: Ints) -> Iterator[Diagnosed]:
        work, setting = self._work[steps], self._setting
        excess = work.max(axis=1) - work.mean(axis=1)
        cost, late_by = float(excess.sum()) * work.shape[1], int(np.ptp(work, axis=1).sum())
        culprits = _culprits(work, excess)
        if not cost or not (severity := setting.doubted(setting.severity(cost, late_by), culprits, late_by)):
            return
        worst = int(excess.argmax())
        cause = (
            f"the work is uneven in {self._words(steps, excess)}: rank {work[worst].argmax()} computes for "
            f"{duration(work[worst].max())} and the average rank for {duration(work[worst].mean())}"
        )
        advice = (
            "A superstep lasts as long as its busiest process: deal its work evenly. "
            f"That would save about {duration(excess.sum())} of {duration(self._trace.duration)}."
        )
        yield self._told("load_imbalance", "uneven_superstep", cause, advice, severity, steps, excess, culprits)

    def uneven_data(self, steps: Ints) -> Iterator[Diagnosed]:
        h, intervals, calls = np.maximum(self._sent[steps], self._got[steps]), self._trace.intervals, self._calls[steps]
        most, even = h.max(axis=1), self._sent[steps].mean(axis=1)
        moving = (intervals.end[calls].max(axis=1) - intervals.start[calls].max(axis=1)).clip(0)
        excess = moving * (1 - even / most.clip(1)) * ((most >= _LARGE_H) & (most >= _UNEVEN_H * even))
        if not (severity := self._setting.severity(float(excess.sum()) * h.shape[1], float(excess.sum()))):
            return
        worst = int(excess.argmax())
        rank = int(h[worst].argmax())
        verbs = ("sends", "send") if self._sent[steps[worst], rank] == most[worst] else ("receives", "receive")
        cause = (
            f"the data is uneven in {self._words(steps, excess)}: {subject([rank], *verbs)} "
            f"{format_bytes(int(most[worst]))} and the average rank {format_bytes(even[worst])}"
        )
        advice = (
            "The fullest process sets h: spread the data, or broadcast it in two supersteps, a piece to each first."
        )
        culprits = _culprits(h, excess)
        yield self._told("load_imbalance", "uneven_h", cause, advice, severity, steps, excess, culprits)

    def _words(self, steps: Ints, excess: Floats) -> str:
        worst = int(steps[excess.argmax()])
        call = interval_words(self._trace, int(self._calls[worst, 0]))
        if len(steps) == 1:
            return f"superstep {worst + 1:,}, which ends in {call}"
        return f"the {len(steps):,} supersteps that end in {call}, most of all in superstep {worst + 1:,}"

    def _told(
        self,
        kind: str,
        pattern: str,
        cause: str,
        advice: str,
        severity: Severity,
        steps: Ints,
        excess: Floats,
        culprits: Ints,
    ) -> Diagnosed:
        trace, steps = self._trace, steps[np.argsort(-excess, kind="stable")]
        calls, cost = self._calls[steps], float(excess.sum()) * len(trace.ranks)
        message = sentence(f"{cause}, and {self._setting.in_words(cost)} is lost")
        finding = Finding(kind, message, advice, place_of(trace, calls[0, 0]), severity, distinct(culprits), cost / 1e9)
        evidence = shown_by(trace, finding, calls.ravel()).intervals
        time = int(self._start[steps[0]].min()), int(trace.intervals.end[calls[0]].max())
        return Diagnosed(finding, evidence, time=time, pattern=pattern, delay=float(excess.sum()) / 1e9)


def _culprits(amounts: Ints, excess: Floats) -> Ints:
    blame = np.bincount(amounts.argmax(axis=1), excess, amounts.shape[1])
    return np.flatnonzero(blame >= blame.max() / 2)

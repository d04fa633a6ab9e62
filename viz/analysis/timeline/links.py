"""Messages and one-sided transfers as links from one thread and time to another."""

from abc import ABC, abstractmethod

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE
from viz.analysis.activity import main_threads
from viz.analysis.index import Index
from viz.analysis.timeline.events import Events

MOST_EXAMINED = 4000  # for each end, in one frame; of more, a sample is examined
_STRETCHES = 24  # each thread's sample has a link from each of these that holds any, so that a lone one is found
_FEW_THREADS = 32  # searching them all is cheaper than a second index, by the receiving end
_AT_ONCE = 1 << 17


class Links(ABC):
    """Finds the links that start or end on some threads, without a pass over all of them.

    A search must look back as far as the longest link lasts. They are grouped by length, so that one slow message
    does not slow it.
    """

    def __init__(self, index: Index, drawable: np.ndarray) -> None:
        self.trace, self._activity = index.trace, index.activity
        self.count = int(np.count_nonzero(drawable))
        groups = np.full(len(drawable), NONE, np.int8)
        for first in range(0, len(groups), _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            lengths = np.abs(np.subtract(*self.times(part)))
            np.copyto(groups[part], np.frexp(lengths)[1] // 3, "unsafe", drawable[part])
        ends = (0,) if len(self.trace.threads) <= _FEW_THREADS else (0, 1)
        self._by_end: list[list[tuple[int, Events]]] = [[] for _ in ends]
        for group in range(groups.max(initial=NONE) + 1):
            if len(rows := np.flatnonzero(groups == group)):
                earliest = np.minimum(*self.times(rows))
                for end in ends:
                    events = Events.of(self._activity, rows, self.threads(rows, end), earliest)
                    self._by_end[end].append((4 * 8**group, events))

    @abstractmethod
    def times(self, rows: Ints | slice) -> tuple[Ints, Ints]:
        """When they leave, and when they arrive."""

    @abstractmethod
    def threads(self, rows: Ints, end: int) -> Ints:
        """Where they leave (0) or arrive (1)."""

    def candidates(self, threads: Ints, start: int, end: int) -> tuple[Ints, Floats]:
        """Those that may touch these threads in this range, or a sample of them, and how many each stands for."""
        wanted = np.zeros(len(self.trace.threads), bool)
        wanted[threads] = True
        if len(self._by_end) == 1:
            rows, weights = self._sample(0, np.arange(len(wanted)), start, end)
            touch = wanted[self.threads(rows, 0)] | wanted[self.threads(rows, 1)]
            return rows[touch], weights[touch]
        rows, weights = self._sample(0, threads, start, end)
        if wanted.all():
            return rows, weights
        entering, more = self._sample(1, threads, start, end)
        new = ~wanted[self.threads(entering, 0)]
        return np.concatenate([rows, entering[new]]), np.concatenate([weights, more[new]])

    def _sample(self, side: int, threads: Ints, start: int, end: int) -> tuple[Ints, Floats]:
        times = np.linspace(start, end, _STRETCHES + 1).astype(np.int64)
        stretches = []
        for longest, events in self._by_end[side]:
            times[0] = start - min(start, longest)
            keys = self._activity.key(threads[:, None], times)
            keys[:, -1] += 1
            before = np.searchsorted(events.keys, keys)
            counts = np.diff(before)
            stretches.append((events, before[:, :-1][counts > 0], counts[counts > 0]))
        share = min(1, MOST_EXAMINED / max(1, sum(int(counts.sum()) for _, _, counts in stretches)))
        rows, weights = [np.zeros(0, np.int32)], [np.zeros(0)]
        for events, firsts, counts in stretches:
            taken = np.ceil(counts * share).astype(np.int64)
            weight = np.repeat(counts / taken, taken)
            numbers = np.arange(len(weight)) - np.repeat(np.cumsum(taken) - taken, taken)
            # Evenly spaced picks could keep step with the program's loop, and always miss one of its messages.
            wobble = np.arange(len(weight)) * 0.6180339887 % 1 * 0.999
            rows.append(events.rows[np.repeat(firsts, taken) + ((numbers + wobble) * weight).astype(np.int64)])
            weights.append(weight)
        return np.concatenate(rows), np.concatenate(weights)


class MessageLinks(Links):
    """The matched messages, from the start of the send to the end of the receive."""

    def __init__(self, index: Index) -> None:
        messages = index.trace.messages
        super().__init__(index, (messages.send != NONE) & (messages.receive != NONE))

    def times(self, rows: Ints | slice) -> tuple[Ints, Ints]:
        return self.trace.messages.send_time[rows], self.trace.messages.receive_time[rows]

    def threads(self, rows: Ints, end: int) -> Ints:
        messages = self.trace.messages
        return self.trace.intervals.thread[(messages.receive if end else messages.send)[rows]]


class TransferLinks(Links):
    """From the start to the end of the call. The rank that did not make it takes part with its main thread."""

    def __init__(self, index: Index) -> None:
        self._main = main_threads(index.trace)
        super().__init__(index, np.ones(len(index.trace.transfers), bool))

    def times(self, rows: Ints | slice) -> tuple[Ints, Ints]:
        calls = self.trace.transfers.call[rows]
        return self.trace.intervals.start[calls], self.trace.intervals.end[calls]

    def threads(self, rows: Ints, end: int) -> Ints:
        transfers = self.trace.transfers
        ranks = (transfers.target if end else transfers.source)[rows]
        callers = self.trace.intervals.thread[transfers.call[rows]]
        return np.where(self.trace.threads.rank[callers] == ranks, callers, self._main[ranks])

"""Collectives as whole operations."""

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE
from viz.analysis.index import Index
from viz.analysis.timeline.events import Events


class Operations:
    """An operation's ranks meet when the last of them begins it."""

    def __init__(self, index: Index) -> None:
        collectives, intervals = index.trace.collectives, index.trace.intervals
        self.calls = np.where(collectives.done == NONE, collectives.call, collectives.done)  # where each part ended
        self._parts = np.argsort(collectives.operation, kind="stable").astype(np.int32)
        self._firsts = np.append(0, np.cumsum(np.bincount(collectives.operation)))
        self.meetings = np.zeros(len(self._firsts) - 1, np.int64)  # by operation
        np.maximum.at(self.meetings, collectives.operation, intervals.start[collectives.call])
        threads, times = intervals.thread[collectives.call], self.meetings[collectives.operation]
        self.by_meeting = Events.of(index.activity, np.arange(len(collectives)), threads, times)

    def parts(self, operation: int) -> Ints:
        """Its rows in the table of collectives."""
        return self._parts[self._firsts[operation] : self._firsts[operation + 1]]

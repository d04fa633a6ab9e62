"""Parallel loops in simulated time: the turns are executed in order, and then their times are dealt to the threads."""

import heapq
from array import array
from itertools import pairwise

import numpy as np

from codegen.expressions.arithmetic import block_start
from codegen.simulator.log import Log
from tracer.pools import with_chunks
from tracer.trace import Trace

_CHUNKS_OF_THREAD = 8  # of a dynamic loop that names no size, as in the generated code


class Pools:
    """Each rank has this many threads, and each thread a core."""

    def __init__(self, log: Log, threads: int) -> None:
        self._clocks, self._threads = log.clocks, threads
        self._loops: dict[int, tuple[int, bool, array[float]]] = {}  # by rank: chunk size, dynamic, each turn's start
        self._owners, self._times = array("i"), array("d")  # of each chunk: rank and thread; start and end

    def __len__(self) -> int:
        return len(self._owners) // 2

    def fork(self, rank: int, size: int, dynamic: bool) -> None:
        """A size of 0 is left to the schedule."""
        self._loops[rank] = size, dynamic, array("d")

    def turn(self, rank: int) -> None:
        self._loops[rank][2].append(self._clocks[rank])

    def join(self, rank: int) -> None:
        size, dynamic, starts = self._loops.pop(rank)
        turns, threads = len(starts), self._threads
        starts.append(self._clocks[rank])
        if threads == 1 or starts[0] == starts[-1]:
            return
        count = min(turns, threads * (_CHUNKS_OF_THREAD if dynamic else 1))
        firsts = range(0, turns, size) if size else [block_start(turns, count, chunk) for chunk in range(count)]
        free = [(starts[0], thread) for thread in range(threads)]  # a heap, if the loop is dynamic
        for chunk, (first, beyond) in enumerate(pairwise([*firsts, turns])):
            start, thread = free[0 if dynamic else chunk % threads]
            end = start + (starts[beyond] - starts[first])
            if dynamic:
                heapq.heapreplace(free, (end, thread))
            else:
                free[thread] = end, thread
            self._owners.extend((rank, thread))
            self._times.extend((start, end))
        self._clocks[rank] = max(free)[0]

    def shown_in(self, trace: Trace) -> Trace:
        if not len(self):
            return trace
        rank, thread = np.asarray(self._owners).reshape(-1, 2).T
        start, end = np.rint(np.asarray(self._times) * 1e9).astype(np.int64).reshape(-1, 2).T
        return with_chunks(trace, self._threads, rank, thread, start, end)

"""The order and names of the rows."""

import numpy as np

from tracer.table import Ints
from tracer.trace import Trace


class Rows:
    """A row for each thread, by "rank", or in groups by "host" or "process" in the order of their first ranks."""

    def __init__(self, trace: Trace, by: str) -> None:
        self._trace, self._by = trace, by
        ranks = trace.threads.rank
        self._numbers = np.arange(len(ranks)) - np.searchsorted(ranks, ranks)
        names = {"host": trace.ranks.host, "process": trace.ranks.process}.get(by, np.full(len(trace.ranks), ""))
        self.groups = list(dict.fromkeys(map(str, names)))
        numbers = {name: number for number, name in enumerate(self.groups)}
        self.group_of: Ints = np.array([numbers[name] for name in names], np.int64)[ranks]  # by thread
        self.threads: Ints = np.argsort(self.group_of, kind="stable")  # by row
        self.places: Ints = np.argsort(self.threads)  # by thread
        self._with_process = by != "process" and len(set(trace.ranks.process)) > 1
        self.longest_names = sorted(map(self.name, range(len(ranks))), key=len)[-8:]

    def __len__(self) -> int:
        return len(self.threads)

    def name(self, thread: int) -> str:
        rank, number = self._trace.threads.rank[thread], self._numbers[thread]
        if self._trace.paradigm == "tasks":
            return str(self._trace.ranks.process[rank])
        process = self._trace.ranks.process[rank] if self._with_process else ""
        return f"Rank {rank}" + (f" thread {number}" if number else f" · {process}" if process else "")

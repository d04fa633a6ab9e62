"""The links between ranks, and what passes over each in a range of time."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Ints
from viz.analysis.index import Index


@dataclass(frozen=True, eq=False)
class Load:
    """For each link, a column for either way: from its first end, and from its second."""

    counts: Ints
    bytes: Ints


class Links:
    """Pairs of ends, the lower first. Only pairs that were used are kept."""

    def __init__(self, sources: Ints, targets: Ints, times: Ints, sizes: Ints) -> None:
        stride = int(max(sources.max(initial=0), targets.max(initial=0))) + 1
        keys = np.minimum(sources, targets).astype(np.int64) * stride + np.maximum(sources, targets)
        used = np.unique(keys)
        self.ends: Ints = np.column_stack(np.divmod(used, stride))
        self._ways = (2 * np.searchsorted(used, keys) + (sources > targets)).astype(np.int32)
        self._times, self._sizes = times, sizes

    def load(self, start: int, end: int) -> Load:
        """Of all that sets out from start to end."""
        within = (self._times >= start) & (self._times <= end)
        ways, length = self._ways[within], 2 * len(self.ends)
        sizes = np.bincount(ways, self._sizes[within], length).astype(np.int64)
        return Load(np.bincount(ways, minlength=length).reshape(-1, 2), sizes.reshape(-1, 2))


def message_links(index: Index) -> Links:
    """Point-to-point messages, and one-sided transfers."""
    trace = index.trace
    messages, transfers = trace.messages, trace.transfers
    columns = [messages.sender, messages.receiver, messages.send_time, messages.bytes]
    if len(transfers):
        more = transfers.source, transfers.target, trace.intervals.start[transfers.call], transfers.bytes
        columns = [np.concatenate(pair) for pair in zip(columns, more, strict=True)]
    known = (columns[0] >= 0) & (columns[1] >= 0)
    return Links(*(columns if known.all() else [column[known] for column in columns]))


def collective_links(index: Index) -> Links:
    """Between each rank and a hub, which has the number after the last rank. A call counts once each way."""
    trace = index.trace
    parts = trace.collectives
    ranks, times = trace.threads.rank[trace.intervals.thread[parts.call]], trace.intervals.start[parts.call]
    hub = np.full_like(ranks, len(trace.ranks))
    sizes = np.concatenate([parts.bytes_sent, parts.bytes_received])
    return Links(np.concatenate([ranks, hub]), np.concatenate([hub, ranks]), np.tile(times, 2), sizes)

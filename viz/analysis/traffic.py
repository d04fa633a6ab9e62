"""Messages and one-sided transfers: between which ranks, and when."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE
from viz.analysis.index import Index
from viz.analysis.ranges import Mask, bins_of, clipped, mean_open, overlapping, pieces
from viz.analysis.selection import Selection

COUNT, BYTES, TIME = range(3)  # the layers of sums


class Traffic:
    """The messages, and after them the one-sided transfers, which last as long as their calls."""

    def __init__(self, index: Index) -> None:
        self._index = index
        messages, transfers, intervals = index.trace.messages, index.trace.transfers, index.trace.intervals
        self.messages = len(messages)
        self.sender = _joined(messages.sender, transfers.source)
        self.receiver = _joined(messages.receiver, transfers.target)
        self.bytes = _joined(messages.bytes, transfers.bytes)
        self.start = _joined(messages.send_time, intervals.start[transfers.call])
        self.end = _joined(messages.receive_time, intervals.end[transfers.call])
        if (self.end < self.start).any():  # by clocks that disagree
            self.end = np.maximum(self.start, self.end)

    def rows(self, start: int, end: int, messages: bool = True, transfers: bool = True) -> Ints:
        """Those that are under way at some time in the range."""
        wanted = overlapping(self.start, self.end, start, end)
        wanted[: self.messages] &= messages
        wanted[self.messages :] &= transfers
        return np.flatnonzero(wanted).astype(np.int32)

    def chosen(self, selection: Selection) -> Mask:
        """Those that the selected rank or code sends or receives."""
        if not selection:
            return np.zeros(len(self.sender), np.bool_)
        if selection.rank is not None:
            return np.asarray((self.sender == selection.rank) | (self.receiver == selection.rank))
        trace, within = self._index.trace, selection.within(self._index)
        messages = trace.messages
        found = within[messages.send] | within[messages.receive] | within[messages.post] | within[messages.send_done]
        return np.concatenate([found, within[trace.transfers.call]])


def _joined(first: Ints, second: Ints) -> Ints:
    return np.concatenate([first, second]) if len(second) else first


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of ranks, or of blocks of ranks, that have traffic; ordered by sender and receiver."""

    sender: Ints
    receiver: Ints
    sums: Floats  # COUNT, BYTES or TIME; pair

    def in_blocks(self, block: int) -> Self:
        """With each `block` ranks taken as one."""
        if block == 1:
            return self
        stride = int(self.receiver.max(initial=0)) // block + 1
        keys, pair = np.unique(self.sender // block * stride + self.receiver // block, return_inverse=True)
        sums = np.stack([np.bincount(pair, layer, len(keys)) for layer in self.sums], dtype=np.float64)
        return type(self)(keys // stride, keys % stride, sums)

    def grid(self, layer: int, block: int, side: int) -> Floats:
        cells = self.sender // block * side + self.receiver // block
        return np.bincount(cells, self.sums[layer], side * side).reshape(side, side).astype(np.float64)


def pairs(index: Index, rows: Ints, start: int, end: int) -> Pairs:
    """Time is that under way within the range."""
    traffic, (keys, numbers) = index.shared(Traffic), index.shared(_numbered_pairs)
    sums = np.zeros((3, len(keys)))
    for piece in pieces(0, len(rows)):
        part = rows[piece]
        pair = numbers[part]
        np.add.at(sums[COUNT], pair, 1.0)
        np.add.at(sums[BYTES], pair, traffic.bytes[part].astype(np.float64))
        np.add.at(sums[TIME], pair, clipped(traffic.start[part], traffic.end[part], start, end).astype(np.float64))
    used, ranks = sums[COUNT] > 0, max(1, len(index.trace.ranks))
    return Pairs(keys[used] // ranks, keys[used] % ranks, sums[:, used])


def _numbered_pairs(index: Index) -> tuple[Ints, Ints]:
    traffic = index.shared(Traffic)
    keys = traffic.sender.astype(np.int64) * len(index.trace.ranks) + traffic.receiver
    known = np.unique(keys)
    return known, np.searchsorted(known, keys).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Flow:
    """Both have the layers COUNT and BYTES."""

    sent: Floats  # in each of the wide bins
    in_flight: Floats  # on average, in each of the fine bins


def flow(traffic: Traffic, rows: Ints, wide: Ints, fine: Ints) -> Flow:
    sent, in_flight = np.zeros((2, len(wide) - 1)), np.zeros((2, len(fine) - 1))
    for piece in pieces(0, len(rows)):
        start, end, size = (column[rows[piece]] for column in (traffic.start, traffic.end, traffic.bytes))
        inside = (start >= wide[0]) & (start <= wide[-1])
        place = bins_of(start[inside], wide)
        sent += [np.bincount(place, weights, len(wide) - 1) for weights in (None, size[inside])]
        in_flight += [mean_open(start, end, fine, weights) for weights in (None, size)]
    return Flow(sent, in_flight)


def unmatched(index: Index) -> Mask:
    messages = index.trace.messages
    return np.asarray((messages.send == NONE) | (messages.receive == NONE))

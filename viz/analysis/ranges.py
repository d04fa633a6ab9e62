"""Stretches of time against a range, or against its bins."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tracer.table import Floats, Ints

Mask = NDArray[np.bool_]
_ROWS_AT_ONCE = 1 << 18


def pieces(first: int, beyond: int) -> Iterator[slice]:
    """Rows a few at a time, to keep the working arrays small."""
    return (slice(row, min(beyond, row + _ROWS_AT_ONCE)) for row in range(first, beyond, _ROWS_AT_ONCE))


def overlapping(starts: Ints, ends: Ints, start: int, end: int) -> Mask:
    """Those with some of their time in the range, and instants within it or at its ends."""
    return np.asarray(((starts < end) & (ends > start)) | ((starts == ends) & (starts >= start) & (starts <= end)))


def clipped(starts: Ints, ends: Ints, start: int, end: int) -> Ints:
    """How much of each lies in the range."""
    return np.asarray(np.maximum(np.minimum(ends, end) - np.maximum(starts, start), 0))


def even_edges(start: int, end: int, most: int) -> Ints:
    bins = max(1, min(most, end - start))
    return start + np.linspace(0, max(1, end - start), bins + 1).round().astype(np.int64)


def bins_of(times: Ints, edges: Ints) -> Ints:
    """Times beyond the edges go into the first or last bin."""
    return np.searchsorted(edges[1:-1], times, "right")


def mean_open(starts: Ints, ends: Ints, edges: Ints, weights: Ints | None = None) -> Floats:
    """For each bin, how many of the stretches (or how much of their weight) are open, on average over its time."""
    bins, widths = len(edges) - 1, np.diff(edges)
    changes, parts = np.zeros(bins), np.zeros(bins)
    for rows in pieces(0, len(starts)):
        weight = None if weights is None else weights[rows].astype(np.float64)
        for sign, times in ((1, starts[rows]), (-1, ends[rows])):
            times = np.clip(times, edges[0], edges[-1])
            place = bins_of(times, edges)
            left = edges[place + 1] - times
            changes += sign * np.bincount(place, weight, bins)
            parts += sign * np.bincount(place, left if weight is None else left * weight, bins)
    return np.asarray(np.maximum(np.cumsum(changes) - changes + parts / widths, 0))

"""How long intervals took, and how large messages were."""

import math
from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE, State, Trace
from viz.analysis.ranges import Mask, bins_of, overlapping, pieces
from viz.analysis.selection import Selection

_BINS = 48
_NARROW = 8  # values within this factor of each other get bins of equal width


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Ints  # a bin holds its lower edge, and not its upper
    counts: Floats  # layer, bin
    sums: Floats  # of the values
    examples: Ints  # for each bin, the row with its greatest value, or NONE
    least: float
    most: float
    logarithmic: bool = True


def durations(trace: Trace, start: int, end: int, selection: Selection, hidden: frozenset[State]) -> Histogram:
    """Of the selected intervals that reach into the range, or of all calls; the layers are states.

    Each counts with its whole duration, and a run of polls as that many polls of their mean duration.
    """
    intervals, state = trace.intervals, trace.regions.state
    wanted = selection.intervals(trace) & overlapping(intervals.start, intervals.end, start, end)
    if hidden:
        wanted &= ~np.isin(state, list(hidden - {State.COMPUTE}))[intervals.region]
    rows = np.flatnonzero(wanted).astype(np.int32)
    values = intervals.end[rows]
    values -= intervals.start[rows]
    polled = wanted[trace.polls.call]
    places, polls = np.searchsorted(rows, trace.polls.call[polled]), trace.polls.count[polled]
    layers, whole = state[intervals.region[rows]], values[places]
    values[places] //= polls
    least, most = (int(values.min()), int(values.max())) if len(rows) else (0, 0)
    wide = most > _NARROW * max(least, 1)
    edges = _growing_edges(least, most) if wide else _equal_edges(least, most)
    found = _count(rows, values, layers, len(State), edges, wide)
    cells = layers[places], bins_of(values[places], edges)
    np.add.at(found.counts, cells, polls - 1)
    np.add.at(found.sums, cells, whole - values[places])
    return found


def sizes(rows: Ints, values: Ints, second_layer: Mask) -> Histogram:
    """In powers of two, with a bin of their own for empty messages."""
    least, most = (int(values.min()), int(values.max())) if len(rows) else (0, 0)
    powers = range(max(0, least.bit_length() - 3), min(63, most.bit_length() + 3))
    edges = [0] * (least == 0) + [1 << power for power in powers]
    return _count(rows, values, second_layer.astype(np.int8), 2, np.array(edges, np.int64), True)


def _growing_edges(least: int, most: int) -> Ints:
    """Equal on a logarithmic axis, with an edge at every power of ten."""
    low, high = math.log10(max(least, 1)), math.log10(most + 1)
    each = next((each for each in (20, 10, 5) if each * (high - low) <= 1.4 * _BINS), 3)
    steps = np.arange(math.floor(low * each), math.ceil(high * each) + 1)
    edges = np.minimum(10 ** (steps / each), 2.0**62).round().astype(np.int64)
    edges[0], edges[-1] = min(edges[0], least), max(edges[-1], most + 1)
    return np.unique(edges)


def _equal_edges(least: int, most: int) -> Ints:
    span = max(most - least, most // 10)
    width = next(d * 10**power for power in range(19) for d in (1, 2, 5) if d * 10**power * _BINS >= span)
    first, last = least // width, most // width + 1
    spare = max(0, 12 - (last - first)) // 2
    return np.arange(max(0, first - spare), last + spare + 1, dtype=np.int64) * int(width)


def _count(rows: Ints, values: Ints, layers: Ints, depth: int, edges: Ints, logarithmic: bool) -> Histogram:
    bins = len(edges) - 1
    counts, sums = np.zeros(depth * bins), np.zeros(depth * bins)
    greatest, examples = np.full(bins, -1, np.int64), np.full(bins, NONE, np.int64)
    for piece in pieces(0, len(rows)):
        place = bins_of(values[piece], edges)
        cells = layers[piece].astype(np.int64) * bins + place
        counts += np.bincount(cells, minlength=len(counts))
        sums += np.bincount(cells, values[piece], len(sums))
        np.maximum.at(greatest, place, values[piece])
        best = values[piece] == greatest[place]
        examples[place[best]] = rows[piece][best]
    least, most = (float(values.min()), float(values.max())) if len(rows) else (0.0, 0.0)
    return Histogram(edges, counts.reshape(depth, bins), sums.reshape(depth, bins), examples, least, most, logarithmic)

"""Array operations that several readers need."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tracer.formats.source import Source
from tracer.table import Floats, Ints
from tracer.trace import NONE

MOST_NAMES = 200_000


def translated(source: Source, keys: Ints, meaning: Callable[[int], int]) -> Ints:
    """What each key means. `meaning` is asked once for each different key."""
    different, which = np.unique(keys, return_inverse=True)
    if len(different) > MOST_NAMES:
        message = f"This trace has {len(different):,} kinds of event, and Rankloom opens up to {MOST_NAMES:,}."
        raise source.refused(message, "Filter it with the tool that wrote it.")
    return np.array([meaning(key) for key in different.tolist()], np.int32)[which]


def paired_keys(major: Ints, minor: Ints) -> tuple[Ints, Ints, Ints]:
    """The different pairs in rising order, as two columns, and which of them each row is."""
    majors, major = np.unique(major, return_inverse=True)
    minors, minor = np.unique(minor, return_inverse=True)
    width = max(1, len(minors))
    pairs, which = np.unique(major * width + minor, return_inverse=True)
    return majors[pairs // width], minors[pairs % width], which


def latest_at(thread: Ints, time: Ints, at_thread: Ints, at_time: Ints) -> Ints:
    """For each sought thread and time, the thread's last row that is no later, or NONE."""
    order = np.lexsort((np.append(time, at_time), np.append(thread, at_thread)))
    is_row = order < len(thread)
    before = np.append(NONE, order[is_row])[np.cumsum(is_row)[~is_row]]
    found = np.empty(len(at_thread), np.int64)
    found[order[~is_row] - len(thread)] = before
    return np.where(np.append(thread, NONE)[found] == at_thread, found, NONE)


def exactly_at(thread: Ints, time: Ints, at_thread: Ints, at_time: Ints) -> Ints:
    found = latest_at(thread, time, at_thread, at_time)
    return np.where(np.append(time, 0)[found] == at_time, found, NONE)


def running_sums(values: Floats, starts_anew: NDArray[np.bool_]) -> Floats:
    """One sum of all, less that at each start, would lose small values that follow large ones."""
    sums, reach, is_done = np.array(values), 1, np.array(starts_anew)
    is_done[:1] = True
    with np.errstate(all="ignore"):
        while not is_done.all():
            sums[reach:] += np.where(is_done[reach:], 0, sums[:-reach])
            is_done[reach:] |= is_done[:-reach].copy()
            reach *= 2
    return sums


def nanoseconds(source: Source, times: Floats, unit: float, origin: float) -> Ints:
    """`unit` is in nanoseconds."""
    with np.errstate(all="ignore"):
        scaled = np.rint((times - origin) * unit)
    if not (np.abs(scaled) < 1 << 61).all():
        raise source.damaged("its times span more than a lifetime")
    return scaled.astype(np.int64)

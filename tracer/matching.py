"""Matching by MPI's rule of order: on one channel, the nth receive posted gets the nth message sent."""

from collections.abc import Sequence

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE


def number_rows(columns: Sequence[Ints]) -> Ints:
    """A number for each row, from 0 without gaps, equal where all columns are.

    Those of communicator, sender, receiver and tag number the channels.
    """
    keys: Ints = np.zeros(len(columns[0]), np.int64)
    for values in columns if len(keys) else ():
        least = int(values.min())
        span = int(values.max()) - least + 1
        if (int(keys.max()) + 1) * span >= 1 << 63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys *= span
        keys -= least
        keys += values
    if len(keys) and keys.max() < 4 * len(keys):  # then no sorting is needed
        is_used = np.zeros(keys.max() + 1, bool)
        is_used[keys] = True
        return (np.cumsum(is_used, dtype=np.int32) - 1)[keys]
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def match_messages(sends: Ints, receives: Ints) -> Ints:
    """For each send, the index of its receive, or NONE. Both are channels, in the order of sending and of posting."""
    channels = max(int(sends.max(initial=0)), int(receives.max(initial=0))) + 1
    posted = np.bincount(receives, minlength=channels).astype(np.int32)
    place = places(sends)
    found = place < posted[sends]
    place += (np.cumsum(posted, dtype=np.int32) - posted)[sends]
    partners = np.full(len(sends), NONE, np.int32)
    partners[found] = _grouped(receives)[place[found]]
    return partners


def match_collectives(communicator: Ints, rank: Ints) -> Ints:
    """For each call, the number of its operation: every rank's nth collective on a communicator is the same one.

    Each rank's calls are in the order in which it made them.
    """
    return number_rows([communicator, places(number_rows([communicator, rank]))])


def next_on_channel(channels: Ints, sought: Ints, after: Ints) -> Ints:
    """For each sought channel, the first row of `channels` from `after` on that has it, or NONE."""
    order = np.append(_grouped(channels), np.int32(NONE))
    keys = channels[order[:-1]].astype(np.int64) << 32 | order[:-1]
    rows = order[np.searchsorted(keys, sought.astype(np.int64) << 32 | after)]
    return np.where(np.append(channels, NONE)[rows] == sought, rows, NONE)


def places(keys: Ints) -> Ints:
    """For each row, how many with its key come before it."""
    counts = np.bincount(keys)
    found = np.empty(len(keys), np.int32)
    firsts = (np.cumsum(counts) - counts).astype(np.int32)
    found[_grouped(keys)] = np.arange(len(keys), dtype=np.int32) - np.repeat(firsts, counts)
    return found


def _grouped(keys: Ints) -> Ints:
    # numpy sorts 16-bit numbers in linear time.
    narrow = keys.astype(np.uint16) if keys.max(initial=0) < 1 << 16 else keys
    return np.argsort(narrow, kind="stable").astype(np.int32)

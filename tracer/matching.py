"""Matching by MPI's rule of order: on one channel, the nth receive posted gets the nth message sent."""

from collections.abc import Sequence

import numpy as np

from tracer.table import Ints
from tracer.trace import NONE


def match_messages(sends: Sequence[Ints], sent: Ints, receives: Sequence[Ints], posted: Ints) -> Ints:
    """For each send, the index of its receive, or NONE.

    `sends` and `receives` are the columns that make a channel: communicator, sender, receiver and tag.
    """
    channels = _keys([np.concatenate(pair) for pair in zip(sends, receives, strict=True)])
    of_sends, of_receives = channels[: len(sent)], channels[len(sent) :]
    by_posting = np.lexsort((posted, of_receives))
    of_receives = of_receives[by_posting]
    wanted = np.searchsorted(of_receives, of_sends) + _places(of_sends, sent)
    found = wanted < np.searchsorted(of_receives, of_sends, "right")
    partners = np.full(len(sent), NONE, np.int32)
    partners[found] = by_posting[wanted[found]]
    return partners


def match_collectives(communicator: Ints, rank: Ints, time: Ints) -> Ints:
    """For each call, the number of its operation: every rank's nth collective on a communicator is the same one."""
    place = _places(_keys([communicator, rank]), time)
    return np.unique(_keys([communicator, place]), return_inverse=True)[1]


def _keys(columns: Sequence[Ints]) -> Ints:
    """One number for each row, equal where all columns are. Sorting it is much faster than sorting by each column."""
    keys: Ints = np.zeros(len(columns[0]), np.int64)
    for values in columns if len(keys) else ():
        least = int(values.min())
        span = int(values.max()) - least + 1
        if (int(keys.max()) + 1) * span >= 1 << 63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys *= span
        keys -= least
        keys += values
    return keys


def _places(keys: Ints, time: Ints) -> Ints:
    """For each row, how many with its key come earlier."""
    order = np.lexsort((time, keys))
    ordered = keys[order]
    places = np.empty(len(keys), np.int64)
    places[order] = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    return places

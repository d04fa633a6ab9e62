"""Nested intervals as the sequence in which they are entered and left."""

import numpy as np
from numpy.typing import NDArray

from tracer.table import Ints
from tracer.trace import NONE


def brackets(depth: Ints) -> tuple[NDArray[np.bool_], Ints]:
    """For each entry and exit in turn: whether it is an entry, and the innermost interval after it, or NONE.

    `depth` is of whole threads, in the trace's order. An exit leaves the interval that was innermost before it.
    """
    rows = np.arange(len(depth), dtype=np.int32)
    entries = 2 * rows - depth  # all earlier intervals were entered, and all but `depth` of them left
    innermost = np.full(2 * len(depth), NONE, np.int32)
    innermost[entries] = rows
    enters = innermost != NONE
    if depth.any():
        # Among the moments with equally many open, an exit returns to the interval that was entered last.
        order = np.argsort(np.cumsum(2 * enters.view(np.int8) - 1, dtype=np.int16), kind="stable")
        entered = np.maximum.accumulate(np.arange(len(order)) * enters[order])
        innermost[order] = innermost[order[entered]]
    return enters, innermost

"""Loops that are no array operations. numba compiles them for large traces only: it takes a second to start."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

LARGE = 400_000  # rows


def run_kernel(kernel: Callable[..., Any], given: Sequence[NDArray[Any]], filled: Sequence[NDArray[Any]]) -> Any:
    """The kernel takes the given arrays and then those that it fills. It only indexes them, and calls nothing else."""
    inputs = [np.ascontiguousarray(array).view() for array in given]
    for array in inputs:
        array.flags.writeable = False  # numba would compile again for each mix of writable and read-only ones
    if max(map(len, [*given, *filled])) < LARGE:
        return kernel(*(array.data for array in (*inputs, *filled)))
    return _compiled(kernel)(*inputs, *filled)


@cache
def _compiled(kernel: Callable[..., Any]) -> Callable[..., Any]:
    import numba

    compiled: Callable[..., Any] = numba.njit(kernel, cache=True, nogil=True)
    return compiled

"""Regions, marks and counters for Rankloom's trace. They do nothing in a run that is not traced."""

from __future__ import annotations  # a cluster's Python may be older than ours

import ctypes
from collections.abc import Callable
from contextlib import ContextDecorator

__all__ = ["counter", "mark", "region", "step"]


def _recorder(name: str) -> Callable[..., None]:
    try:
        # PyDLL keeps the interpreter lock, which costs less than releasing it for so short a call.
        function = getattr(ctypes.PyDLL(None), "rankloom_record_" + name)
    except (AttributeError, OSError, TypeError):
        return lambda *_: None
    function.restype = None
    recorder: Callable[..., None] = function
    return recorder


_begin, _end, _mark, _counter = map(_recorder, ("begin", "end", "mark", "counter"))

step: Callable[[int], None] = _recorder("step")
"""This thread is in step n of a drawing until its next step. That ends its regions."""


class region(ContextDecorator):
    """`with region("solve"):`, or `@region("solve")` before a function. Regions nest."""

    def __init__(self, name: str) -> None:
        self._name = _encoded(name)

    def __enter__(self) -> None:
        _begin(self._name)

    def __exit__(self, *_: object) -> None:
        _end()


def mark(name: str) -> None:
    """Something happens now."""
    _mark(_encoded(name))


def counter(name: str, value: float, unit: str = "") -> None:
    """A quantity has this value now."""
    _counter(_encoded(name), ctypes.c_double(value), _encoded(unit))


def _encoded(text: str) -> bytes:
    return str(text).encode(errors="replace")

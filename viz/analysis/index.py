"""A trace, with whatever has been worked out from the whole of it."""

from collections.abc import Callable
from threading import Lock
from typing import Any, TypeVar

from tracer.trace import Trace
from viz.analysis.activity import Activity

Made = TypeVar("Made")


class Index:
    """All views of a run share one, so that nothing is worked out twice. Any thread may use it."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._made: dict[object, Any] = {}
        self._locks: dict[object, Lock] = {}

    def shared(self, make: Callable[["Index"], Made]) -> Made:
        """What `make`, a class or a function of a module, gives for this index. It is called once."""
        with self._locks.setdefault(make, Lock()):
            if make not in self._made:
                self._made[make] = make(self)
            made: Made = self._made[make]
        return made

    @property
    def activity(self) -> Activity:
        return self.shared(_activity)


def _activity(index: Index) -> Activity:
    return Activity(index.trace)

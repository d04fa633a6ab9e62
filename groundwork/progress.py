"""Progress and cancelling for work that runs off the caller's thread."""

from collections.abc import Callable
from threading import Event


class Cancelled(Exception):
    """The user stopped the work."""


class Progress:
    """Long work reports through this, and looks at it to learn that it should stop."""

    def __init__(self, listener: Callable[[str, float | None], None] | None = None) -> None:
        self._listener = listener
        self._cancelled = Event()

    def report(self, stage: str, fraction: float | None = None) -> None:
        if self._listener:
            self._listener(stage, fraction)

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Pause, but no longer than until the work is cancelled."""
        self._cancelled.wait(seconds)

"""Measuring for a pane, off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any

from PySide6.QtCore import QObject, QTimer

_POLL_MS = 5

Task = tuple[Callable[[], Any], Callable[["Future[Any]"], None]]


class Measurer(QObject):
    """Does one thing at a time; of what is asked for meanwhile, only the newest.

    It polls, so that its thread touches no Qt object and a pane may be deleted at any moment.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: tuple[Future[Any], Callable[[Future[Any]], None]] | None = None
        self._next: Task | None = None
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._look)

    @property
    def busy(self) -> bool:
        return self._running is not None

    def start(self, work: Callable[[], Any], done: Callable[["Future[Any]"], None]) -> None:
        if self._running:
            self._next = work, done
            return
        future: Future[Any] = Future()
        self._running = future, done
        Thread(target=_work, args=(work, future), daemon=True).start()
        self._timer.start()

    def _look(self) -> None:
        if not self._running or not self._running[0].done():
            return
        (future, done), newer = self._running, self._next
        self._running = self._next = None
        self._timer.stop()
        if newer:
            self.start(*newer)
        done(future)  # also when a newer one is on its way, so that a chart follows a drag


def _work(work: Callable[[], Any], future: "Future[Any]") -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)

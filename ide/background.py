"""Work off the GUI thread, with the result delivered back on it."""

import sys
from collections.abc import Callable
from threading import Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from groundwork.errors import UserError

Result = TypeVar("Result")


class Worker(QObject):
    """Does one thing at a time. Of what is asked for meanwhile the latest is done, and only its result is given."""

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread: Thread | None = None
        self._next: Callable[[], None] | None = None
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._thread is not None and not self._closed

    def start(
        self, work: Callable[[], Result], done: Callable[[Result], None], failed: Callable[[Exception], None]
    ) -> None:
        def run() -> None:
            try:
                result = work()
            except Exception as error:
                failure = error
                self.post(lambda: self._finish(lambda: failed(failure)))
            else:
                self.post(lambda: self._finish(lambda: done(result)))

        if self._thread:
            self._next = lambda: self.start(work, done, failed)
        else:
            self._thread = Thread(target=run, daemon=True)
            self._thread.start()

    def post(self, call: Callable[[], None]) -> None:
        """From any thread: make the call on the GUI thread."""
        if not self._closed:
            self._posted.emit(call)

    def close(self) -> None:
        """Deliver nothing more."""
        self._closed = True

    def _call(self, call: Any) -> None:
        if not self._closed:
            call()

    def _finish(self, deliver: Callable[[], None]) -> None:
        newer, self._next, self._thread = self._next, None, None
        (newer or deliver)()


def as_user_error(error: Exception) -> UserError:
    """A fault of our own is logged, and then told like any other, so that the window and the drawing live on."""
    if isinstance(error, UserError):
        return error
    sys.excepthook(type(error), error, error.__traceback__)
    return UserError(f"Rankloom failed: {error!r}.", "Please report this, with the drawing.", kind="internal")

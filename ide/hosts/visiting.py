"""A dialog that logs in to a host, off the GUI thread."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide.background import Worker, as_user_error
from ide.logins import WindowObserver
from ide.properties.form import plain_label
from remote.job import Observer

Result = TypeVar("Result")


class VisitingDialog(QDialog):
    busy_changed = Signal(bool)

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.status = plain_label("", "")
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._worker, self._progress = Worker(self), Progress()

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def done(self, result: int) -> None:
        self._progress.cancel()  # which also stops a job that is under way
        self._worker.close()
        super().done(result)

    def stop(self) -> None:
        self._progress.cancel()

    def complain(self, error: UserError) -> None:
        self.status.setText(f"{error.findings[0].message} {error.findings[0].advice}".strip())

    def visit(self, work: Callable[[Observer, Progress], Result], done: Callable[[Result], None]) -> None:
        progress = self._progress = Progress(lambda stage, _: self._worker.post(lambda: self.status.setText(stage)))
        observer = WindowObserver(self, self._worker, progress)

        def finish(result: Result) -> None:
            self.status.clear()
            self.busy_changed.emit(False)
            done(result)

        def fail(error: Exception) -> None:
            self.complain(UserError("Stopped.") if isinstance(error, Cancelled) else as_user_error(error))
            self.busy_changed.emit(False)

        self.status.setText("Connecting")
        self._worker.start(lambda: work(observer, progress), finish, fail)
        self.busy_changed.emit(True)

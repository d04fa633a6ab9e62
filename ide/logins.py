"""The questions of a login, asked in the window. Their text may be a server's, so it is never read as markup."""

from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QLineEdit, QVBoxLayout, QWidget

from groundwork.progress import Progress
from ide import dialogs
from ide.background import Worker
from ide.properties.form import plain_label
from remote.job import Answer, Observer, Question

Reply = TypeVar("Reply")

_MOST_LINES, _MOST_LETTERS = 24, 2000


class LoginDialog(QDialog):
    def __init__(self, parent: QWidget, question: Question) -> None:
        super().__init__(parent)
        self.setWindowTitle("Log in")
        self.setMinimumWidth(420)
        self.prompt = plain_label("\n".join(question.prompt[-_MOST_LETTERS:].splitlines()[-_MOST_LINES:]), "")
        self.prompt.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)  # it may hold an address
        self.field = QLineEdit(echoMode=QLineEdit.EchoMode.Normal if question.echo else QLineEdit.EchoMode.Password)
        self.field.setAccessibleName(self.prompt.text())
        self.keep = QCheckBox("&Keep it in the system's keyring")
        self.keep.setChecked(bool(question.keep))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for part in (self.prompt, self.field, self.keep, buttons):
            layout.addWidget(part)
        self.keep.setVisible(question.keep is not None)
        self.field.setFocus()


class WindowObserver(Observer):
    """For work that `worker` does. Once `progress` is cancelled, nothing more is asked."""

    def __init__(self, parent: QWidget, worker: Worker, progress: Progress) -> None:
        self._parent, self._worker, self._progress = parent, worker, progress

    def confirm(self, question: str) -> bool:
        return bool(self._ask(lambda: dialogs.trust_host(self._parent, question)))

    def answer(self, question: Question) -> Answer | None:
        def ask() -> Answer | None:
            dialog = LoginDialog(self._parent, question)
            answer = Answer(dialog.field.text(), dialog.keep.isChecked()) if dialog.exec() else None
            dialog.field.clear()
            dialog.deleteLater()
            return answer

        return self._ask(ask)

    def _ask(self, dialog: Callable[[], Reply]) -> Reply | None:
        replies: SimpleQueue[Reply] = SimpleQueue()
        if not self._progress.cancelled:
            self._worker.post(lambda: replies.put(dialog()))
        while not self._progress.cancelled:
            try:
                return replies.get(timeout=0.1)
            except Empty:
                continue
        return None

"""What is asked, and what is waited for, before the window may close."""

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from ide import dialogs
from ide.running import Runner
from ide.studies.pane import StudyPane
from ide.window.files import Files

_OF_JOB = ("A job is going on.", "It can run on without this window, and be collected under Jobs later.")
_OF_STUDY = ("A study is going on.", "Its finished runs are kept, and it can be resumed.")
_LEAVE, _STOP, _STAY = "Leave it running", "Stop it", "Cancel"


class Closing(QObject):
    def __init__(self, window: QWidget, runner: Runner, study: StudyPane, files: Files) -> None:
        super().__init__(window)
        self._window, self._runner, self._study, self._files = window, runner, study, files
        self._waiting = False  # for the job to be submitted, or for its last rank to end
        runner.busy_changed.connect(self._close_when_idle)

    def may_close(self) -> bool:
        """If work has to end first, the window is closed again after it. A second request waits for no job."""
        if self._waiting:
            return True
        if self._study.busy:
            self._ask_of_study()
            return False
        answer = dialogs.choose(self._window, *_OF_JOB, (_LEAVE, _STOP, _STAY)) if self._runner.has_job else _STOP
        if answer == _STAY or not self._files.may_discard():
            return False
        if self._runner.busy:
            self._waiting = True
            self._runner.leave() if answer == _LEAVE else self._runner.stop()
        return not self._waiting

    def _ask_of_study(self) -> None:
        if dialogs.choose(self._window, *_OF_STUDY, (_STOP, _STAY)) != _STOP:
            return
        if self._study.busy:
            self._study.busy_changed.connect(self._window.close, Qt.ConnectionType.SingleShotConnection)
            self._study.stop()
        else:  # it ended during the question
            QTimer.singleShot(0, self, self._window.close)

    def _close_when_idle(self, busy: bool) -> None:
        if self._waiting and not busy:
            self._window.close()

"""Keeps a verdict on the drawing for the chosen ranks and parameters, and its unrolling while that is looked at."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from codegen.checker import DEFAULT_BUDGET, QUICK_BUDGET, Verdict
from groundwork.progress import Progress
from ide.background import Worker, as_user_error
from ide.checking import program_of
from ide.workflows.checking.process import SHARED
from ide.workflows.checking.unroll import Unrolled
from ide.workflows.checking.verdicts import Checked, CheckRequest

_PAUSE_MS = 200
_STALE_MS = 700  # the old results stay this long after an edit, so that they do not flicker while one types
_DEEPER = 10


class Verifier(QObject):
    changed = Signal()
    progressed = Signal(float)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.checked: Checked | None = None
        self.unrolled: Unrolled | None = None
        self.refusal = ""  # why it cannot be unrolled
        self.checking = False
        self._request: CheckRequest | None = None
        self._asked = ""
        self._shallower: CheckRequest | None = None  # what a deeper check falls back on when it is stopped
        self._wants_ranks = self._has_ranks = False
        self._progress = Progress()
        self._worker = Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._check)
        self._stale = QTimer(self, singleShot=True, interval=_STALE_MS)
        self._stale.timeout.connect(self.forget)

    @property
    def settled(self) -> bool:
        return not (self._pause.isActive() or self._worker.busy)

    @property
    def deepening(self) -> bool:
        return self._shallower is not None

    @property
    def can_deepen(self) -> bool:
        if self.checking or not (self.checked and self._request):
            return False
        return self.checked.verdict.verdict == "undecided" and self.checked.verdict.steps >= self._request.budget

    def request(self, request: CheckRequest) -> None:
        request = replace(request, drawing=program_of(request.drawing), budget=QUICK_BUDGET)
        if repr(request) == self._asked:  # the order of constants matters, and == would not see it
            return
        self._progress.cancel()
        self._asked, self._shallower, self._has_ranks = repr(request), None, False
        self._request = request if request.drawing.processes else None
        self.checking = self._request is not None
        if self.checking:
            self._pause.start()
            self._stale.start()
            self.changed.emit()
        else:
            self._pause.stop()
            self.forget()

    def deepen(self) -> None:
        if self._request and self.can_deepen:
            self._shallower, self.checking = self._request, True
            self._request = replace(self._request, budget=max(DEFAULT_BUDGET, self._request.budget * _DEEPER))
            self._check()
            self.changed.emit()

    def stop_deepening(self) -> None:
        if self._shallower:
            self._progress.cancel()
            self._request, self._shallower, self.checking = self._shallower, None, False
            self._unroll()
            self.changed.emit()

    def want_ranks(self, wanted: bool) -> None:
        self._wants_ranks = wanted
        self._unroll()

    def forget(self) -> None:
        """Drop the results that are not about the drawing as it is now."""
        if (self.checking and not self.deepening) or self._request is None:
            self.checked = None
        if not self._has_ranks:
            self.unrolled, self.refusal = None, ""
        self.changed.emit()

    def close(self) -> None:
        self._pause.stop()
        self._stale.stop()
        self._progress.cancel()
        self._worker.close()

    def _new_progress(self) -> Progress:
        def report(_stage: str, fraction: float | None) -> None:
            self._worker.post(lambda: self.progressed.emit(fraction or 0.0))

        self._progress.cancel()
        self._progress = Progress(report)
        return self._progress

    def _check(self) -> None:
        request, progress = self._request, self._new_progress()
        assert request

        def done(checked: Checked) -> None:
            if not progress.cancelled:
                self.checked, self.checking, self._shallower, self._has_ranks = checked, False, None, False
                self._unroll()
                self.changed.emit()

        def failed(error: Exception) -> None:
            if not progress.cancelled:
                findings = as_user_error(error).findings
                outcome = Verdict("undecided" if findings[0].kind == "internal" else "invalid", findings)
                done(Checked(request.ranks, outcome))

        self._worker.start(lambda: SHARED.check(request, progress), done, failed)

    def _unroll(self) -> None:
        if self.checking or self._has_ranks or not (self._wants_ranks and self._request):
            return
        request, progress = self._request, self._new_progress()

        def done(unrolled: Unrolled | None, refusal: str = "") -> None:
            if not progress.cancelled:
                self.unrolled, self.refusal, self._has_ranks = unrolled, refusal, True
                self.changed.emit()

        def failed(error: Exception) -> None:
            if not progress.cancelled:
                done(None, str(as_user_error(error).findings[0]))

        self._worker.start(lambda: SHARED.unroll(request, progress), done, failed)

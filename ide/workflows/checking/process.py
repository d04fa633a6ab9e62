"""The checker in a process of its own. On a thread it would hold Python's lock, and the window would stutter.

The caller sends a task. Until its answer is ready the process reports progress, and each time is told whether to go
on. It ends when its input does, so it never outlives the window.
"""

import atexit
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import IO, Any

from groundwork.errors import FindingsError, UserError
from groundwork.progress import Cancelled, Progress
from ide.workflows.checking.unroll import Unrolled, unroll
from ide.workflows.checking.verdicts import Checked, CheckRequest, check_drawing

_PULSE_SECONDS = 0.05
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class CheckProcess:
    """Starts when first needed, and again if it has died. Its methods block, and any thread may call them."""

    def __init__(self) -> None:
        self._lock = Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def check(self, request: CheckRequest, progress: Progress) -> Checked:
        checked: Checked = self._call("check", request, progress)
        return checked

    def unroll(self, request: CheckRequest, progress: Progress) -> Unrolled:
        unrolled: Unrolled = self._call("unroll", request, progress)
        return unrolled

    def close(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            with suppress(OSError), process:  # closes its pipes, and waits
                pass

    def _call(self, task: str, request: CheckRequest, progress: Progress) -> Any:
        with self._lock:
            progress.raise_if_cancelled()
            try:
                kind, content = self._converse(task, request, progress)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.close()
                advice = "It may have run out of memory: choose fewer ranks or smaller parameters."
                raise UserError("The checker's process ended unexpectedly.", advice, kind="internal") from None
        progress.raise_if_cancelled()
        if kind == "refused":
            raise FindingsError(content)
        if kind == "failed":
            raise RuntimeError(content)
        return content

    def _converse(self, task: str, request: CheckRequest, progress: Progress) -> tuple[str, Any]:
        if self.process is None or self.process.poll() is not None:
            self.close()
            # In a session of its own, Ctrl+C in the terminal does not reach it.
            command, pipe = [sys.executable, "-P", "-c", _START, *sys.path], subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        tasks, answers = self.process.stdin, self.process.stdout
        assert tasks and answers
        _send(tasks, (task, request))
        while (answer := pickle.load(answers))[0] == "progress":
            progress.report("Checking", answer[1])
            _send(tasks, not progress.cancelled)
        return answer[0], answer[1]


SHARED = CheckProcess()
atexit.register(SHARED.close)


class _Server:
    def __init__(self) -> None:
        self._latest: tuple[CheckRequest, Checked] | None = None
        self._fraction: float | None = None
        self._pool = ThreadPoolExecutor(1)

    def answer(self, tasks: IO[bytes], answers: IO[bytes]) -> None:
        task, request = pickle.load(tasks)
        self._fraction, progress = None, Progress(self._note)
        work = self._pool.submit(self._perform, task, request, progress)
        while not wait([work], _PULSE_SECONDS).done:
            _send(answers, ("progress", self._fraction))
            if not pickle.load(tasks):
                progress.cancel()
        _send(answers, work.result())

    def _note(self, _stage: str, fraction: float | None) -> None:
        self._fraction = fraction

    def _perform(self, task: str, request: CheckRequest, progress: Progress) -> tuple[str, object]:
        try:
            if task == "check" or self._latest is None or self._latest[0] != request:
                self._latest = request, check_drawing(request, progress)
            checked = self._latest[1]
            return "done", replace(checked, launched=None) if task == "check" else unroll(checked, progress)
        except Cancelled:
            return "cancelled", None
        except UserError as error:
            return "refused", error.findings
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return "failed", repr(error)


def serve() -> None:
    server = _Server()
    with suppress(EOFError, BrokenPipeError):
        while True:
            server.answer(sys.stdin.buffer, sys.stdout.buffer)
    os._exit(0)  # without waiting for the work


def _send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()

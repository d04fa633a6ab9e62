"""Attending a job from a terminal: its output, its questions, and Ctrl+C."""

import getpass
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from rankloom.cli.bar import Bar
from rankloom.cli.streams import erase_status, say, show, write
from remote.job import Answer, Observer, Question, Stream

Result = TypeVar("Result")

_INPUT_CHUNK = 8 << 20
_SAME_INTERRUPT = 1.0  # seconds; programs such as `timeout` send their signal twice


class Terminal(Observer):
    """The work has a thread of its own, so that an interrupt never lands in the middle of it."""

    def __init__(self, owns_job: bool = True) -> None:
        """Ctrl+C stops a job that this command has started, and leaves one that it only follows."""
        self._owns_job = owns_job
        self.progress = Progress(self._show_stage)
        self.output_error: OSError | None = None
        self._chores: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._on_screen = bool(sys.stderr and sys.stderr.isatty())
        self._bar, self._in_mid_line = Bar(), False
        self._interrupted_at: float | None = None

    def attend(self, work: Callable[[], Result]) -> Result:
        result: Future[Result] = Future()

        def perform() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)
            self._chores.put(lambda: None)

        with _interrupts_on_termination():
            Thread(target=perform, daemon=True).start()
            while not result.done():
                try:
                    with suppress(Empty):
                        self._chores.get(timeout=0.2)()
                except KeyboardInterrupt:
                    self._interrupt()
        self._begin_line()
        error = result.exception()
        if self.progress.cancelled and isinstance(error, UserError) and error.findings[0].kind != "connection_lost":
            raise Cancelled  # such as a login that was given no password
        return result.result()

    def output(self, stream: Stream, data: bytes) -> None:
        file = sys.stdout if stream == "stdout" else sys.stderr
        try:
            write(file, data)
        except OSError as error:
            self.output_error = error
            self._give_up()
        if stream == "stderr" or (file and file.isatty()):
            self._in_mid_line = not data.endswith(b"\n")

    def notice(self, text: str) -> None:
        self._begin_line()
        say(text)

    def show(self, text: str) -> None:
        """A result of the work, while it goes on."""
        self._begin_line()
        show(text)

    def confirm(self, question: str) -> bool:
        def ask() -> str:
            say(f"{question} [yes/no] ", end="")
            return sys.stdin.readline()

        return (self._ask(ask) or "").strip().lower() in ("y", "yes")

    def answer(self, question: Question) -> Answer | None:
        def ask() -> str:
            # The prompt may be the server's own text. It shows only once the echo is off.
            prompt = "".join(c for c in question.prompt if c.isprintable() or c == "\n") + " "
            if not question.echo:
                return getpass.getpass(prompt)
            say(prompt, end="")
            return input()

        text = self._ask(ask)
        return None if text is None else Answer(text, bool(question.keep))

    def _ask(self, ask: Callable[[], str]) -> str | None:
        """None where there is nobody to ask: a script must not hang."""
        if self.progress.cancelled or not (sys.stdin and sys.stdin.isatty()):
            return None
        answers: SimpleQueue[str | None] = SimpleQueue()

        def chore() -> None:
            answer = None
            try:
                self._begin_line()
                with suppress(EOFError):
                    answer = ask()
            except KeyboardInterrupt:
                self._interrupt()
            finally:
                answers.put(answer)

        self._chores.put(chore)
        return answers.get()

    def _give_up(self) -> None:
        if self._owns_job:
            self.progress.cancel()
        else:
            self.leaving = True

    def _interrupt(self) -> None:
        if self._interrupted_at is None:
            self._interrupted_at = time.monotonic()
            self._give_up()
            self._in_mid_line |= self._on_screen  # after the echoed ^C
            self._begin_line()
            say("Stopping. Press Ctrl+C again to leave without waiting." if self._owns_job else "Leaving the job.")
        elif time.monotonic() - self._interrupted_at > _SAME_INTERRUPT:
            raise Cancelled

    def _show_stage(self, stage: str, fraction: float | None) -> None:
        if not self._in_mid_line:
            self._bar.show(stage.partition(": ")[0], fraction)  # a reason comes as a notice

    def _begin_line(self) -> None:
        erase_status()
        if self._in_mid_line:
            self._in_mid_line = False
            say("")


def standard_input() -> Callable[[], bytes | None] | None:
    """A reader of our own input that never waits, for Job.read_input."""
    if not sys.stdin or sys.platform == "win32":
        return None
    descriptor = sys.stdin.fileno()

    def read() -> bytes | None:
        taken = bytearray()
        try:
            if os.isatty(descriptor) and os.tcgetpgrp(descriptor) != os.getpgrp():
                return None  # reading in the background would suspend us
            while len(taken) < _INPUT_CHUNK and select.select([descriptor], [], [], 0.002 if taken else 0)[0]:
                taken += (data := os.read(descriptor, 1 << 20))
                if not data or os.isatty(descriptor):  # a terminal tells its end only once
                    return bytes(taken)
        except OSError:
            return bytes(taken)
        return bytes(taken) or None

    return read


@contextmanager
def _interrupts_on_termination() -> Iterator[None]:
    """`kill` and a closed terminal stop the job as Ctrl+C does. What nohup ignores stays ignored."""
    named = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    taken = [number for number in named if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)

"""Following a submitted job until it ends."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.folder import HostFolder
from remote.job import Observer, Stream
from remote.persisting import persist
from remote.queues import ask_queue
from remote.record import OpenJob
from remote.schedulers import NoScheduler, Scheduler

_CHUNK = 4 << 20
_LONGEST_PAUSE, _PAUSE_WHEN_IDLE, _PAUSE_IN_QUEUE = 0.3, 1.0, 2.0
_INPUT_LIMIT = 1 << 30  # an endless pipe must not fill the host's disk
_BEFORE_ASKING = 1.0  # seconds; the scheduler is not asked about a job that is over by then
_BETWEEN_SHELLS = 2.0  # seconds; on this machine, only a job that vanishes takes a shell to notice
_LATE_EXIT_FILE = 5.0  # seconds that it may take to show, on a file system that is shared


@dataclass(frozen=True)
class Ending:
    code: int | None  # the launcher's
    reason: str  # as job.sh gives it, or vanished when the job left no exit file

    @classmethod
    def read(cls, line: str) -> "Ending":
        code, _, reason = line.partition(" ")
        return cls(int(code) if code.isdecimal() else None, reason or "vanished")


class Watch:
    """Passes the job's input and output on as they come, and passes a wish to cancel to the job."""

    def __init__(
        self, job: OpenJob, folder: HostFolder, scheduler: Scheduler, observer: Observer, progress: Progress
    ) -> None:
        self._job, self._folder, self._scheduler = job, folder, scheduler
        self._observer, self._progress = observer, progress
        self._began = self._heard = self._asked = time.monotonic()
        self._left_queue: float | None = None
        self._told, self._fed = "", 0
        self._read_input: Callable[[], bytes | None] | None = None
        self._started = self._stopping = False

    def until_ended(
        self, read_input: Callable[[], bytes | None] | None, on_start: Callable[[], None], stop: Callable[[], bool]
    ) -> Ending | None:
        """None if the observer leaves first. The output goes on from where the run folder has it."""
        self._read_input, run = read_input, self._job.run
        with run.stdout.open("ab", buffering=0) as stdout, run.stderr.open("ab", buffering=0) as stderr:
            while True:
                if not self._stopping and (self._progress.cancelled or stop()):
                    self._stopping = True
                    self._progress.report("Stopping")
                    self._persist(partial(self._scheduler.cancel, self._folder.transport, self._job.record.ticket))
                if self._observer.leaving:
                    self._end_input()
                    return None
                self._pass_input()
                was_started = self._started
                ending, news = persist(
                    partial(self._poll, stdout.tell(), stderr.tell()), self._observer, self._progress
                )
                self._pass_output(news, {"stdout": stdout, "stderr": stderr})
                if any(len(data) == _CHUNK for data in news.values()):
                    continue
                if ending:
                    return ending
                if self._started and not was_started:
                    self._began = self._heard = time.monotonic()
                    on_start()
                self._pause(stdout.tell() + stderr.tell(), stop)

    def _persist(self, step: Callable[[], None]) -> None:
        persist(step, self._observer, self._progress)

    def _pass_input(self) -> bool:
        if not self._read_input or (given := self._read_input() if self._fed < _INPUT_LIMIT else b"") is None:
            return False
        self._persist(partial(self._folder.feed, given, self._fed))
        self._fed, self._read_input = self._fed + len(given), self._read_input if given else None
        return True

    def _end_input(self) -> None:
        while self._pass_input():
            pass
        if self._read_input:
            self._folder.feed(b"", self._fed)

    def _pass_output(self, news: dict[Stream, bytes], files: dict[Stream, IO[bytes]]) -> None:
        for stream, data in news.items():
            if data:
                self._heard, rest = time.monotonic(), memoryview(data)
                while rest:
                    rest = rest[files[stream].write(rest) :]
                self._observer.output(stream, data)

    def _pause(self, seen: int, stop: Callable[[], bool]) -> None:
        """A short job is seen to end at once, and a long one is hardly disturbed."""
        now, here = time.monotonic(), self._folder.host.is_local
        pause = min(_LONGEST_PAUSE, 0.02 + (now - self._began) / 20)
        idle = min(_PAUSE_WHEN_IDLE if self._started else _PAUSE_IN_QUEUE, (now - self._heard) / 20)
        longest = _LONGEST_PAUSE if here and self._started else pause if self._stopping else max(pause, idle)
        while (waited := time.monotonic() - now) < longest:
            time.sleep(pause / 4)
            if self._observer.leaving or (not self._stopping and (self._progress.cancelled or stop())):
                return
            if here and self._is_due(waited >= pause, seen):
                return

    def _is_due(self, rested: bool, seen: int) -> bool:
        """On this machine, the job's files say when to poll."""
        folder = Path(self._folder.path)
        with suppress(OSError):  # the next poll tells what is wrong
            grown = seen != sum((folder / name).stat().st_size for name in ("stdout", "stderr"))
            return (folder / "exit").exists() or (rested and (grown or bool(self._read_input)))
        return True

    def _poll(self, stdout_at: int, stderr_at: int) -> tuple[Ending | None, dict[Stream, bytes]]:
        """A shell's poll starts six processes. On this machine they would take the cores from the job."""
        if self._folder.host.is_local and self._started and time.monotonic() - self._asked < _BETWEEN_SHELLS:
            folder = Path(self._folder.path)
            with suppress(OSError):  # the shell tells what is wrong
                if not (folder / "exit").exists():
                    out, err = _chunk(folder / "stdout", stdout_at), _chunk(folder / "stderr", stderr_at)
                    self._report("")
                    return None, {"stdout": out, "stderr": err}
        self._asked = time.monotonic()
        return self._poll_by_shell(stdout_at, stderr_at)

    def _poll_by_shell(self, stdout_at: int, stderr_at: int) -> tuple[Ending | None, dict[Stream, bytes]]:
        scheduler, record = self._scheduler, self._job.record
        alive, why = (scheduler.is_alive(), "") if isinstance(scheduler, NoScheduler) else self._look_at_queue()
        # The order matters: a job that is gone has written its exit file, and before that all of its output.
        script = f"""
            if [ ! -e exit ] && {{ {alive}; }} 2>/dev/null; then [ -d started ] && echo running || echo waiting
            else ls >/dev/null; echo "ended $(cat exit 2>/dev/null)"; fi
            tail -c +{stdout_at + 1} stdout 2>/dev/null | head -c {_CHUNK}
            tail -c +{stderr_at + 1} stderr 2>/dev/null | head -c {_CHUNK} >&2
        """
        reply = self._folder.run(script)
        if reply.code and not reply.stdout:
            message = f"The job's folder cannot be entered on {self._folder.host.label}: {reply.complaint}."
            advice = f"If it has been deleted, 'rankloom jobs clean {record.handle}' forgets the job."
            raise UserError(message, advice, kind="job_lost")
        line, _, output = self._folder.check(reply, "Watching the job").stdout.partition(b"\n")
        state = line.decode(errors="replace")
        self._started |= state == "running" or (state == "waiting" and isinstance(scheduler, NoScheduler))
        if ending := Ending.read(state.removeprefix("ended ")) if state.startswith("ended ") else None:
            return ending, {"stdout": output, "stderr": reply.stderr}
        self._report(why)
        return None, {"stdout": output, "stderr": reply.stderr}

    def _look_at_queue(self) -> tuple[str, str]:
        """A shell condition for whether the scheduler still has the job, and why it waits."""
        if not self._started and time.monotonic() - self._began < _BEFORE_ASKING:
            return "true", ""
        if self._started and not self._left_queue and time.monotonic() - self._heard < _BEFORE_ASKING:
            return "true", ""
        answer = ask_queue(self._scheduler, self._folder.transport, self._job.record, eager=self._stopping)
        standing = answer.standings.get(self._job.record.id)
        if not standing or standing.state != "ended":
            self._left_queue = None
            return "true", answer.failure or (standing.reason if standing else "")
        self._left_queue = self._left_queue or time.monotonic()
        return str(not standing.cause and time.monotonic() - self._left_queue < _LATE_EXIT_FILE).lower(), ""

    def _report(self, why: str) -> None:
        if self._stopping or self._started:
            self._progress.report("Stopping" if self._stopping else "Running")
            return
        waiting = f"Waiting in the queue{why and ': '}{why.rstrip('.')}"
        self._progress.report(waiting)
        if why and why != self._told:
            self._told = why
            self._observer.notice(f"{waiting}.")


def _chunk(path: Path, start: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(_CHUNK)

"""Following a submitted job until it ends."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from groundwork.progress import Progress
from remote.folder import JobFolder
from remote.job import Observer, Stream
from remote.schedulers import NoScheduler, PollFailed, Scheduler, Ticket
from tracer.runs import RunFolder

_CHUNK = 4 << 20
_LONGEST_PAUSE = 0.3
_INPUT_LIMIT = 1 << 30  # an endless pipe must not fill the host's disk


@dataclass(frozen=True)
class Ending:
    code: int | None  # the launcher's
    reason: str  # ended, cancelled, timed_out, flooded, lingered, or vanished when the job left no exit file


def watch(
    folder: JobFolder,
    scheduler: Scheduler,
    run: RunFolder,
    observer: Observer,
    progress: Progress,
    read_input: Callable[[], bytes | None] | None,
) -> Ending:
    """Pass the job's input and output on as they come, and pass a wish to cancel to the job."""
    began = time.monotonic()
    stopping, fed = False, 0
    ticket, queued, next_poll = Ticket(folder.id, str(folder.path)), True, 0.0
    with run.stdout.open("wb", buffering=0) as stdout, run.stderr.open("wb", buffering=0) as stderr:
        while True:
            if progress.cancelled and not stopping:
                stopping = True
                progress.report("Stopping")
                scheduler.cancel(folder.site.transport, ticket)
            if read_input and (given := read_input() if fed < _INPUT_LIMIT else b"") is not None:
                folder.feed(given)
                fed, read_input = fed + len(given), read_input if given else None
            if folder.site.host.has_queue and time.monotonic() >= next_poll:
                with suppress(PollFailed):
                    standing = scheduler.poll(folder.site.transport, [ticket])[ticket.id]
                    queued = standing.state != "ended"
                    waiting = f"Waiting in the queue{standing.reason and ': '}{standing.reason}"
                    progress.report(waiting if standing.state == "waiting" else "Running")
                next_poll = time.monotonic() + scheduler.poll_interval
            alive = scheduler.is_alive() if isinstance(scheduler, NoScheduler) else str(queued).lower()
            ending, news = _poll(folder, alive, stdout.tell(), stderr.tell())
            for (stream, data), file in zip(news.items(), (stdout, stderr), strict=True):
                if data:
                    file.write(data)
                    observer.output(stream, data)
            if any(len(data) == _CHUNK for data in news.values()):
                continue
            if ending:
                return ending
            # A short job is seen to end at once, and a long one is hardly disturbed.
            pause = min(_LONGEST_PAUSE, 0.02 + (time.monotonic() - began) / 20)
            if folder.site.host.is_local:
                seen = None if read_input else stdout.tell() + stderr.tell()
                _wait_here(Path(folder.path), pause, seen, Progress() if stopping else progress)
            else:
                time.sleep(pause)


def _wait_here(folder: Path, pause: float, seen: int | None, progress: Progress) -> None:
    """A poll starts six processes, which take the cores from the job. On this machine its files say when one is due."""
    began = time.monotonic()
    with suppress(OSError):  # the next poll tells what is wrong
        while (waited := time.monotonic() - began) < _LONGEST_PAUSE:
            time.sleep(pause / 10)
            if (folder / "exit").exists() or progress.cancelled:
                return
            if waited >= pause and seen != sum((folder / name).stat().st_size for name in ("stdout", "stderr")):
                return


def _poll(folder: JobFolder, alive: str, stdout_at: int, stderr_at: int) -> tuple[Ending | None, dict[Stream, bytes]]:
    # The order matters: a job that is gone has written its exit file, and before that all of its output.
    script = f"""
        if [ ! -e exit ] && {{ {alive}; }} 2>/dev/null; then echo
        else cat exit 2>/dev/null || echo '- vanished'; fi
        tail -c +{stdout_at + 1} stdout 2>/dev/null | head -c {_CHUNK}
        tail -c +{stderr_at + 1} stderr 2>/dev/null | head -c {_CHUNK} >&2
    """
    reply = folder.check(folder.run(script), "Watching the job")
    state, _, output = reply.stdout.partition(b"\n")
    code, _, reason = state.decode(errors="replace").partition(" ")
    ending = Ending(int(code) if code.isdigit() else None, reason) if state else None
    return ending, {"stdout": output, "stderr": reply.stderr}

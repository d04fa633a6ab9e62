"""A worker for one hand-in, and the guard that ends it when it takes too long or too much."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from threading import Event, Thread

import psutil
import tomlkit

from groundwork.files import MEBIBYTE
from groundwork.findings import Finding
from groundwork.progress import Progress
from groundwork.words import format_bytes, format_seconds
from ide.workflows.grading.limits import Limits, Orders
from ide.workflows.grading.sandbox import BUILDS, FOLDER, ROOT, Sandbox
from ide.workflows.grading.worker import over_disk
from ide.workflows.labs.trials import Evidence, Trial
from remote.hosts.settings import FORMAT, Host
from remote.transports.base import last_words

_LOOK = 0.2  # seconds
_LARGEST_REPLY = 64 * MEBIBYTE
_THREADS = 6  # for each process that is allowed
_TOOL_SETTINGS = {"setup", "modules", "python", "mpicc", "mpicxx", "mpifort", "mpiexec"}
_PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_PASSED_ON_BY_PREFIX = ("OMPI_", "OPAL_", "MPICH_", "MPIR_CVAR_", "I_MPI_", "RANKLOOM_CFLAGS")
# Each of these libraries would reserve much memory that it never uses.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "2"}


@dataclass(frozen=True)
class Quarters:
    """What is the same for all hand-ins."""

    sandbox: Sandbox | None
    limits: Limits
    host: Host
    builds: Path


class Cell:
    """An examiner, for use in a `with` block. Whatever happens to its worker is evidence against the hand-in."""

    def __init__(self, quarters: Quarters, files: dict[str, bytes], progress: Progress, trusted: bool = False) -> None:
        sandbox, self._limits, self._progress = quarters.sandbox, quarters.limits, progress
        self._scratch = None if sandbox else Path(mkdtemp(prefix="rankloom-"))
        folder, user = str(self._scratch or FOLDER), sandbox.user if sandbox else None
        settings = quarters.host.model_dump(mode="json", include=_TOOL_SETTINGS, exclude_defaults=True)
        hosts = tomlkit.dumps(
            {"format": FORMAT, "hosts": {"local": settings | {"workdir": f"{folder}/cache/rankloom"}}}
        )
        tasks = _tasks_of(user) + _THREADS * self._limits.processes
        builds = BUILDS if sandbox else str(quarters.builds)
        self._orders: Orders | None = Orders(files, self._limits, tasks, user, hosts, builds, trusted)
        self._connection, theirs = Pipe()
        self._complaints = TemporaryFile()  # noqa: SIM115
        command = sandbox.command(self._limits, quarters.builds, trusted) if sandbox else []
        with theirs:
            self._worker = subprocess.Popen(
                [*command, sys.executable, "-P", "-m", "ide.workflows.grading.worker", str(theirs.fileno()), folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._complaints if trusted else subprocess.DEVNULL,  # a program could reach it
                env=_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._head = psutil.Process(self._worker.pid)
        self._family: set[psutil.Process] = set()
        self._deadline, self._allowed = float("inf"), 0.0
        self._breach: Finding | None = None
        self._closing = Event()
        self._guard = Thread(target=self._watch, daemon=True)
        self._guard.start()

    def __enter__(self) -> "Cell":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._guard.join()
        self._worker.wait()
        self._connection.close()
        self._complaints.close()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def __call__(self, trial: Trial) -> Evidence:
        self._allowed = trial.seconds + self._limits.build_seconds
        self._deadline = time.monotonic() + self._allowed
        try:
            if self._orders:
                self._connection.send(self._orders)
                self._orders = None
            self._connection.send(trial)
            # Never a pickle from that side.
            evidence = Evidence.model_validate_json(self._connection.recv_bytes(_LARGEST_REPLY))
        except (EOFError, OSError, ValueError):
            self._progress.raise_if_cancelled()
            self._complaints.seek(0)
            said = last_words(self._complaints.read(MEBIBYTE))
            ended = Finding("crash", f"{said or 'The program brought down the process that was running it'}.")
            return Evidence(fault=self._breach or ended, hopeless=True)
        finally:
            self._deadline = float("inf")
        return evidence.model_copy(update={"run": None})

    def _watch(self) -> None:
        try:
            while not (self._closing.wait(_LOOK) or self._progress.cancelled or self._breach):
                self._breach = self._look()
        finally:
            self._end_family()

    def _look(self) -> Finding | None:
        limits, living, memory = self._limits, 0, 0
        for process in self._members():
            with suppress(psutil.Error):
                used = process.memory_info()
                living, memory = living + bool(used.vms), memory + used.rss
        if living > limits.processes:
            return Finding("process_limit", f"The program started more than the limit of {limits.processes} processes.")
        if memory > limits.memory:
            return Finding(
                "memory_limit", f"The program used more than the limit of {format_bytes(limits.memory)} of memory."
            )
        if self._scratch and _size_of(self._scratch) > limits.disk:
            return over_disk(limits)
        if time.monotonic() > self._deadline:
            return Finding("timeout", f"Building and running took more than {format_seconds(self._allowed)}.")
        return None

    def _members(self) -> set[psutil.Process]:
        """Those seen earlier too: without a sandbox, they outlive a worker that was killed."""
        family = {process for process in self._family if process.is_running()}
        with suppress(psutil.Error):
            family |= {self._head, *self._head.children(recursive=True)}
        self._family = family
        return family

    def _end_family(self) -> None:
        """All are halted first, since one that is killed may have just made another."""
        halted: set[psutil.Process] = set()
        for _ in range(20):
            if not (fresh := self._members() - halted):
                break
            for process in fresh:
                with suppress(psutil.Error):
                    process.suspend()
            halted |= fresh
        for process in halted | {self._head}:
            with suppress(psutil.Error):
                process.kill()


def _environment() -> dict[str, str]:
    """The lecturer's own may hold secrets."""
    kept = {
        key: value for key, value in os.environ.items() if key in _PASSED_ON or key.startswith(_PASSED_ON_BY_PREFIX)
    }
    return kept | _FRUGAL | {"PYTHONPATH": str(ROOT), "LC_ALL": "C.UTF-8", "HOME": FOLDER}


def _tasks_of(user: int | None) -> int:
    """The system's limit counts all that a user runs."""
    if sys.platform == "win32":
        return 0
    wanted = os.getuid() if user is None else user
    found = (process.info for process in psutil.process_iter(["uids", "num_threads"]))
    return sum(each["num_threads"] or 1 for each in found if each["uids"] and each["uids"].real == wanted)


def _size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += Path(parent, name).lstat().st_size
    return size

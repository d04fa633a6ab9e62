"""One login for each host, shared by all that the program does there."""

import atexit
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore
from typing import IO, TypeVar

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.job import Observer
from remote.transports.base import ConnectionLost, Console, Transport, first_line
from remote.transports.line import AfterMark, Line, NoSession, TurnedAway, lost, unreachable
from remote.transports.openssh import OpenSshLine

Result = TypeVar("Result")

_ATTEMPTS = 7
# sshd allows ten sessions unless told otherwise. The rest are left to terminals.
_SCRIPTS_AT_ONCE = 6
_SESSION_PATIENCE = 3.0  # seconds; a session that we have closed counts until its process has gone


class _Connection:
    def __init__(self) -> None:
        self.line: Line | None = None
        self.logging_in = Lock()
        self.turns = Semaphore(_SCRIPTS_AT_ONCE)
        self.running: set[AfterMark] = set()  # the outputs of the scripts under way


_connections: dict[tuple[object, ...], _Connection] = {}


def _connection_of(host: Host) -> _Connection:
    login = (host.address, host.port, host.user, host.key, host.known_hosts, host.jump, host.transport)
    return _connections.setdefault(login, _Connection())


def is_connected(host: Host) -> bool:
    """Whether the host can be used without logging in."""
    line = _connection_of(host).line
    return host.is_local or bool(line and line.alive)


@atexit.register
def disconnect(host: Host | None = None) -> None:
    """Log out of this host, or of all."""
    for connection in [_connection_of(host)] if host else list(_connections.values()):
        line, connection.line = connection.line, None
        if line:
            line.close()


class SharedTransport(Transport):
    def __init__(self, host: Host, observer: Observer, progress: Progress) -> None:
        self._host, self._observer = host, observer
        self._connection = _connection_of(host)
        self._line(progress)

    def stream(self, script: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], progress: Progress) -> int:
        def run(line: Line) -> int:
            out, err = AfterMark(stdout), AfterMark(stderr)
            self._connection.running.add(out)
            try:
                code = line.stream(first_line(script) + stdin, out, err, progress)
            finally:
                self._connection.running.discard(out)
            if code is None:
                raise lost(self._host)
            if not out.begun:  # the account may have no shell; what it said is all that we know
                stderr.write(out.before + err.before)
                return code or 1
            return code

        with _holding(self._connection.turns, progress):
            return self._in_session(run, progress)

    def open_console(self, columns: int, rows: int, progress: Progress) -> Console:
        return self._in_session(lambda line: line.open_console(columns, rows, progress), progress)

    def close(self) -> None:
        """The connection stays, for whoever needs it next."""

    def _in_session(self, use: Callable[[Line], Result], progress: Progress) -> Result:
        """Where the server allows fewer sessions than we ask for, wait for one of our scripts to end."""
        deadline, deaths = time.monotonic() + _SESSION_PATIENCE, 0
        while True:
            line = self._line_again(progress)
            try:
                return use(line)
            except NoSession:
                deaths += not line.alive
            if deaths > 1:
                raise lost(self._host)
            if not line.alive or any(output.begun for output in list(self._connection.running)):
                deadline = time.monotonic() + _SESSION_PATIENCE
            elif time.monotonic() > deadline:
                message = f"The login to {self._host.label} is allowed no more sessions."
                raise UserError(message, "Close a terminal on that host, and try again.", kind="host_setup")
            progress.sleep(random.uniform(0.05, 0.25))
            progress.raise_if_cancelled()

    def _line_again(self, progress: Progress) -> Line:
        try:
            return self._line(progress)
        except UserError as error:
            finding = error.findings[0]
            if finding.kind != "unreachable":
                raise
            message = f"The connection to {self._host.label} was lost. {finding.message}"
            raise ConnectionLost(message, "Check the network, and try again.", kind="connection_lost") from None

    def _line(self, progress: Progress) -> Line:
        connection = self._connection
        with _holding(connection.logging_in, progress):
            line = connection.line
            if not (line and line.alive):
                disconnect(self._host)
                progress.report(f"Connecting to {self._host.name}")
                line = connection.line = _log_in(self._host, self._observer, progress)
            return line


@contextmanager
def _holding(lock: "Lock | Semaphore", progress: Progress) -> Iterator[None]:
    while not lock.acquire(timeout=0.05):
        progress.raise_if_cancelled()
    try:
        yield
    finally:
        lock.release()


def _log_in(host: Host, observer: Observer, progress: Progress) -> Line:
    attempt = 0
    while True:
        try:
            if host.transport == "ssh":
                return OpenSshLine(host, observer, progress)
            from remote.transports.ssh import ParamikoLine  # slow to import, and local runs do without it

            return ParamikoLine(host, observer, progress)
        except TurnedAway as refusal:
            attempt += 1
            if attempt == _ATTEMPTS:
                cause = "what answers there is not an SSH server, or is too busy"
                raise unreachable(host, refusal.destination, cause) from None
        progress.sleep(attempt * random.uniform(0.1, 0.5))
        progress.raise_if_cancelled()

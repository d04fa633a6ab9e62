"""Another machine as a host, through paramiko."""

import logging
import random
import select
import socket
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Event, Thread
from typing import IO

import paramiko

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from remote.hosts import Host, hosts_file
from remote.job import Observer
from remote.transports.base import RUN_FIRST_LINE, ConnectionLost, Transport, first_line
from remote.transports.destination import Destination, destination_of
from remote.transports.known_hosts import KnownHosts
from remote.transports.login import Login

# Without a handler, Python prints paramiko's tracebacks of failures that we explain ourselves.
logging.getLogger("paramiko").addHandler(logging.NullHandler())

_CONNECT_SECONDS = 15
_SILENCE_SECONDS = 60
_ATTEMPTS = 5
_BLOCK = 1 << 18
_BROKEN = (paramiko.SSHException, EOFError, OSError)
# The user's shell may print a greeting before it runs our command. Our output starts after this.
_MARK = b"=rankloom="
_COMMAND = f"/bin/sh -c 'printf {_MARK.decode()}; printf {_MARK.decode()} >&2; {RUN_FIRST_LINE}'"


class SshTransport(Transport):
    def __init__(self, host: Host, observer: Observer, progress: Progress) -> None:
        self._host = host
        destination = destination_of(host)
        known = KnownHosts(destination)
        self._session = _open_session(host, destination, known, progress)
        try:
            known.verify(self._session.get_remote_server_key(), observer)
            Login(self._session, host, destination, observer).log_in()
        except BaseException as error:
            self.close()
            progress.raise_if_cancelled()
            if isinstance(error, _BROKEN):
                raise self._lost() from None
            raise
        self._session.set_keepalive(15)

    def stream(self, script: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], progress: Progress) -> int:
        try:
            channel = self._session.open_session(timeout=_SILENCE_SECONDS)
            channel.exec_command(_COMMAND)
        except _BROKEN:
            raise self._lost() from None
        out, err = _AfterMark(stdout), _AfterMark(stderr)
        try:
            Thread(target=_feed, args=(channel, first_line(script) + stdin), daemon=True).start()
            # Drain first: a command whose output is not read never exits.
            while True:
                progress.raise_if_cancelled()
                ended = channel.eof_received or channel.closed
                if channel.recv_ready():
                    out.write(channel.recv(_BLOCK))
                elif channel.recv_stderr_ready():
                    err.write(channel.recv_stderr(_BLOCK))
                elif ended:
                    break
                else:
                    select.select([channel], [], [], 0.1)
            code = channel.recv_exit_status()
        finally:
            with suppress(*_BROKEN):
                channel.close()
        if code < 0 and not self._session.is_active():
            raise self._lost()
        if not out.begun:  # the account may have no shell; what it said is all that we know
            stderr.write(out.before + err.before)
            return code or 1
        return code

    def close(self) -> None:
        self._session.close()

    def _lost(self) -> ConnectionLost:
        message = f"The connection to {self._host.label} was lost."
        return ConnectionLost(message, "Check the network, and try again.", kind="connection_lost")


class _AfterMark:
    def __init__(self, target: IO[bytes]) -> None:
        self._target = target
        self.before = b""
        self.begun = False

    def write(self, data: bytes) -> None:
        if not self.begun:
            self.before, mark, data = (self.before + data).partition(_MARK)
            self.begun = bool(mark)
        self._target.write(data)


def _feed(channel: paramiko.Channel, data: bytes) -> None:
    with suppress(*_BROKEN):  # the command ended early or the line broke; the reader finds out which
        for start in range(0, len(data), _BLOCK):
            channel.sendall(data[start : start + _BLOCK])
        channel.shutdown_write()


def _open_session(host: Host, destination: Destination, known: KnownHosts, progress: Progress) -> paramiko.Transport:
    def unreachable(cause: str) -> UserError:
        advice = f"Check its address and port in {hosts_file()}, and whether it needs a VPN."
        return UserError(f"Host '{host.name}' ({destination}) cannot be reached: {cause}.", advice, kind="unreachable")

    for attempt in range(_ATTEMPTS):
        # A busy sshd hangs up on some of those who arrive together, before it has said a word.
        progress.sleep(attempt * random.uniform(0.1, 0.5))
        try:
            session = paramiko.Transport(_dial(destination, progress))
        except (socket.gaierror, UnicodeError):
            raise unreachable("its name is not known") from None
        except OSError as error:
            raise unreachable((error.strerror or "it does not answer").lower()) from None
        options = session.get_security_options()
        options.key_types = sorted(options.key_types, key=lambda algorithm: not known.knows_algorithm(algorithm))
        session.auth_timeout = 300  # a person may be looking for their phone
        greeted = Event()
        session.start_client(greeted)
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not greeted.wait(0.05) and not progress.cancelled and time.monotonic() < deadline:
            pass
        if greeted.is_set() and session.is_active():
            return session
        session.close()
        progress.raise_if_cancelled()
        if session.remote_version:
            raise unreachable(f"the SSH handshake failed ({session.get_exception() or 'no answer'})")
        if time.monotonic() >= deadline:
            break
    raise unreachable("what answers there is not an SSH server, or is too busy")


def _dial(destination: Destination, progress: Progress) -> socket.socket:
    """Connect on another thread, since neither looking up a name nor connecting can be interrupted."""
    dialled: Future[socket.socket] = Future()

    def dial() -> None:
        try:
            dialled.set_result(socket.create_connection((destination.address, destination.port), _CONNECT_SECONDS))
        except (OSError, UnicodeError) as error:
            dialled.set_exception(error)

    Thread(target=dial, daemon=True).start()
    while not wait([dialled], 0.05).done:
        if progress.cancelled:
            dialled.add_done_callback(lambda late: None if late.exception() else late.result().close())
            raise Cancelled
    line = dialled.result()
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each command waits 40 ms for an acknowledgement
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # so that an unanswered keepalive ends the connection
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _SILENCE_SECONDS * 1000)
    return line

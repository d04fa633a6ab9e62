"""Reaching an SSH server, as far as its host key: directly, through a jump host, or through a ProxyCommand."""

import socket
import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Event, Thread
from typing import IO

import paramiko
from paramiko.packet import Packetizer

from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.transports.base import last_words
from remote.transports.destination import NO_WINDOW, Destination
from remote.transports.known_hosts import KnownHosts
from remote.transports.line import BLOCK, CONNECT_SECONDS, TurnedAway, interruptibly, unreachable

BROKEN = (paramiko.SSHException, EOFError, OSError)
TRY_SYSTEM_SSH = 'If ssh can log in, set transport = "ssh" for this host.'


class CountingPacketizer(Packetizer):
    heard = 0

    def read_message(self) -> tuple[int, paramiko.Message]:
        message = super().read_message()
        self.heard += 1
        return message


def dial(
    host: Host, destination: Destination, via: paramiko.Transport | None, known: KnownHosts, progress: Progress
) -> paramiko.Transport:
    with TemporaryFile() as complaints:
        try:
            wire = interruptibly(lambda: _wire(destination, via, complaints), progress, lambda late: late.close())
        except (socket.gaierror, UnicodeError):
            raise unreachable(host, destination, "its name is not known") from None
        except OSError as error:
            raise unreachable(host, destination, (error.strerror or "it does not answer").lower()) from None
        except (paramiko.SSHException, EOFError):
            raise unreachable(host, destination, "the jump host cannot connect to it, or may not") from None
        session = paramiko.Transport(wire, packetizer_class=CountingPacketizer)
        options = session.get_security_options()
        options.key_types = sorted(options.key_types, key=lambda algorithm: not known.knows_algorithm(algorithm))
        session.auth_timeout = 300  # a person may be looking for their phone
        greeted = Event()
        session.start_client(greeted)
        deadline = time.monotonic() + CONNECT_SECONDS
        while not greeted.wait(0.05) and not progress.cancelled and time.monotonic() < deadline:
            pass
        if greeted.is_set() and session.is_active():
            return session
        session.close()
        wire.close()
        progress.raise_if_cancelled()
        if session.remote_version:
            cause = f"the SSH handshake failed ({session.get_exception() or 'no answer'})"
            raise unreachable(host, destination, cause, TRY_SYSTEM_SSH)
        complaints.seek(0)
        if said := last_words(complaints.read(BLOCK)):
            raise unreachable(host, destination, f"its ProxyCommand says: {said}", TRY_SYSTEM_SSH)
    if time.monotonic() >= deadline:
        raise unreachable(host, destination, "what answers there is not an SSH server, or is too busy")
    raise TurnedAway(destination)


def _wire(
    destination: Destination, via: paramiko.Transport | None, complaints: IO[bytes]
) -> socket.socket | paramiko.Channel:
    address = (destination.address, destination.port)
    if via:
        return via.open_channel("direct-tcpip", address, ("127.0.0.1", 0), timeout=CONNECT_SECONDS)
    if destination.proxy_command:
        return _through_command(destination.proxy_command, complaints)
    wire = socket.create_connection(address, CONNECT_SECONDS)
    wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each command waits 40 ms for an acknowledgement
    return wire


def _through_command(command: str, complaints: IO[bytes]) -> socket.socket:
    """paramiko's own ProxyCommand selects on pipes, which Windows cannot do, and knows no shell syntax."""
    proxy = subprocess.Popen(
        command,
        shell=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=complaints,
        start_new_session=True,
        creationflags=NO_WINDOW,
    )
    ours, theirs = socket.socketpair()

    def send() -> None:
        assert proxy.stdin
        with suppress(OSError), proxy.stdin:
            while data := theirs.recv(BLOCK):
                proxy.stdin.write(data)
                proxy.stdin.flush()
        proxy.terminate()

    def receive() -> None:
        assert proxy.stdout
        with suppress(OSError), theirs, proxy.stdout:
            while data := proxy.stdout.read1(BLOCK):  # type: ignore[attr-defined]
                theirs.sendall(data)
            theirs.shutdown(socket.SHUT_RDWR)
        proxy.wait()

    for pump in (send, receive):
        Thread(target=pump, daemon=True).start()
    return ours

"""An SSH connection made by paramiko."""

import logging
import select
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import cast

import paramiko

from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.job import Observer
from remote.transports import line
from remote.transports.answers import Answers
from remote.transports.base import TERM, Console
from remote.transports.destination import route_to
from remote.transports.dialling import BROKEN, CountingPacketizer, dial
from remote.transports.known_hosts import KnownHosts
from remote.transports.line import BLOCK, COMMAND_TO_THE_END, AfterMark, Line, NoSession, interruptibly, lost
from remote.transports.login import Login

# Without a handler, Python prints paramiko's tracebacks of failures that we explain ourselves.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class ParamikoLine(Line):
    def __init__(self, host: Host, observer: Observer, progress: Progress) -> None:
        self._hops: list[paramiko.Transport] = []
        self._closed = Event()
        try:
            for destination in route_to(host):
                known = KnownHosts(destination)
                self._session = dial(host, destination, self._hops[-1] if self._hops else None, known, progress)
                self._hops.append(self._session)
                known.verify(self._session.get_remote_server_key(), observer)
                Login(self._session, destination, Answers(host, destination, observer)).log_in(progress)
        except BaseException as error:
            self.close()
            progress.raise_if_cancelled()
            if isinstance(error, BROKEN):
                raise lost(host) from None
            raise
        for duty in (self._beat, self._listen):
            Thread(target=duty, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._session.is_active()

    def stream(self, given: bytes, stdout: AfterMark, stderr: AfterMark, progress: Progress) -> int | None:
        channel = self._open_channel(progress)
        try:
            try:
                interruptibly(lambda: channel.exec_command(COMMAND_TO_THE_END), progress, lambda _: None)
            except BROKEN:
                raise NoSession from None  # the script itself has not been sent
            Thread(target=_feed, args=(channel, given), daemon=True).start()
            # Drain first: a command whose output is not read never exits.
            while True:
                progress.raise_if_cancelled()
                ended = channel.eof_received or channel.closed
                if channel.recv_ready() or channel.recv_stderr_ready():
                    target, receive = (stdout, channel.recv) if channel.recv_ready() else (stderr, channel.recv_stderr)
                    if not (data := _received(receive)):
                        return None
                    target.write(data)
                elif not ended:
                    select.select([channel], [], [], 0.1)
                elif channel.status_event.wait(0.1):
                    break
            # The exit code may overtake the last of the output, so only the end of that shows that all has come.
            whole = channel.eof_received and (channel.exit_status >= 0 or self.alive)
            return channel.exit_status if whole else None
        finally:
            with suppress(*BROKEN):
                channel.close()

    def open_console(self, columns: int, rows: int, progress: Progress) -> Console:
        channel = self._open_channel(progress)
        try:
            channel.get_pty(TERM, columns, rows)
            channel.invoke_shell()
        except BROKEN:
            _ChannelConsole(channel).close()
            raise NoSession from None
        return _ChannelConsole(channel)

    def close(self) -> None:
        self._closed.set()
        for hop in self._hops:  # the outermost first: the others could wait for ever to say goodbye through it
            with suppress(*BROKEN):
                hop.close()

    def _open_channel(self, progress: Progress) -> paramiko.Channel:
        try:
            return interruptibly(self._session.open_session, progress, lambda late: late.close())
        except BROKEN:
            raise NoSession from None

    def _beat(self) -> None:
        """paramiko's own keepalive asks for no reply, so it never learns that nobody is there."""
        with suppress(*BROKEN):
            while not self._closed.wait(line.HEARTBEAT_SECONDS):
                self._session.global_request("keepalive@openssh.com")

    def _listen(self) -> None:
        packets = cast(CountingPacketizer, self._session.packetizer)
        heard = missed = 0
        while self.alive and missed < line.HEARTBEATS_MISSED and not self._closed.wait(line.HEARTBEAT_SECONDS):
            heard, missed = packets.heard, missed + 1 if packets.heard == heard else 0
        self.close()


class _ChannelConsole(Console):
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel

    def read(self) -> bytes:
        return _received(self._channel.recv)

    def write(self, data: bytes) -> None:
        with suppress(*BROKEN):
            self._channel.sendall(data)

    def resize(self, columns: int, rows: int) -> None:
        with suppress(*BROKEN):
            self._channel.resize_pty(columns, rows)

    def close(self) -> None:
        with suppress(*BROKEN):
            self._channel.close()


def _received(receive: Callable[[int], bytes]) -> bytes:
    try:
        return receive(BLOCK)
    except BROKEN:  # receiving also sends, to ask for more
        return b""


def _feed(channel: paramiko.Channel, data: bytes) -> None:
    with suppress(*BROKEN):  # the command ended early or the line broke; the reader finds out which
        for start in range(0, len(data), BLOCK):
            channel.sendall(data[start : start + BLOCK])
        channel.shutdown_write()

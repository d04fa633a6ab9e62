"""One logged-in SSH connection, and what the two ways of making one share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import IO, TypeVar

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from remote.hosts.settings import Host, hosts_file
from remote.transports.base import RUN_FIRST_LINE, ConnectionLost, Console
from remote.transports.destination import Destination

Result = TypeVar("Result")

CONNECT_SECONDS = 15
# A connection is dead once it has let this many heartbeats pass in silence.
HEARTBEAT_SECONDS = 5
HEARTBEATS_MISSED = 3
BLOCK = 1 << 18
# The user's shell may print a greeting before it runs our command. Our output starts after this.
MARK = b"=rankloom="
_MARKS = f"printf {MARK.decode()}; printf {MARK.decode()} >&2"
COMMAND = f"/bin/sh -c '{_MARKS}; {RUN_FIRST_LINE}'"
# For paramiko, which may send the end of the input after the channel has closed. The server reuses a channel's number
# at once, so that would end the input of the next script. This one lasts until its input has ended.
COMMAND_TO_THE_END = f"/bin/sh -c '{_MARKS}; ({RUN_FIRST_LINE}); code=$?; cat >/dev/null; exit $code'"

NO_KEY = "it accepted none of your keys"
NOT_GIVEN = "it asks for a password or code, and none was given"
WRONG_ANSWER = "the password or code was wrong"


class NoSession(Exception):
    """Nothing was started: the server allows no more sessions, or the connection had died."""


class TurnedAway(Exception):
    """The server hung up before its banner, as a busy sshd does to some of those who arrive together."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination


class Line(ABC):
    @property
    @abstractmethod
    def alive(self) -> bool: ...

    @abstractmethod
    def stream(self, given: bytes, stdout: "AfterMark", stderr: "AfterMark", progress: Progress) -> int | None:
        """Run COMMAND with this input. None if the connection died before the exit code came."""

    @abstractmethod
    def open_console(self, columns: int, rows: int, progress: Progress) -> Console: ...

    @abstractmethod
    def close(self) -> None: ...


class AfterMark:
    def __init__(self, target: IO[bytes]) -> None:
        self._target = target
        self.before = b""
        self.begun = False

    def write(self, data: bytes) -> None:
        if not self.begun:
            self.before, mark, data = (self.before[-BLOCK:] + data).partition(MARK)
            self.begun = bool(mark)
        self._target.write(data)


def interruptibly(call: Callable[[], Result], progress: Progress, discard: Callable[[Result], object]) -> Result:
    """Make a call that cannot be interrupted on another thread. A result that comes too late is discarded."""
    result: Future[Result] = Future()

    def perform() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    Thread(target=perform, daemon=True).start()
    while not wait([result], 0.05).done:
        if progress.cancelled:
            result.add_done_callback(lambda late: None if late.exception() else discard(late.result()))
            raise Cancelled
    return result.result()


def lost(host: Host) -> ConnectionLost:
    message = f"The connection to {host.label} was lost."
    return ConnectionLost(message, "Check the network, and try again.", kind="connection_lost")


def unreachable(host: Host, destination: Destination, cause: str, advice: str = "") -> UserError:
    advice = advice or f"Check its address and port in {hosts_file()}, and whether it needs a VPN."
    return UserError(f"Host '{host.name}' ({destination}) cannot be reached: {cause}.", advice, kind="unreachable")


def refused(destination: Destination, cause: str, advice: str = "") -> UserError:
    advice = advice or f"Check 'user' and 'key' in {hosts_file()}, and that you can log in with ssh."
    return UserError(f"{destination} refused the login of '{destination.user}': {cause}.", advice, kind="login")

"""Ways to run a shell script, or a terminal, on a host."""

from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.job import Observer
from remote.transports.base import Console, Transport
from remote.transports.local import LocalTransport
from remote.transports.local_console import open_local_console
from remote.transports.pool import SharedTransport, disconnect, is_connected

__all__ = ["connect", "disconnect", "is_connected", "open_console"]


def connect(host: Host, observer: Observer, progress: Progress) -> Transport:
    """A share in the one connection to this host, which logs in if there is none.

    Any thread may use it. Closing it leaves the connection to others. A script that is under way when the connection
    dies raises ConnectionLost, and is never repeated. The next script logs in again, with `observer` for the
    questions: it raises ConnectionLost while the host is out of reach, which is worth another try, and a plain
    UserError if the login is refused, which is not. A bare Observer() logs in only where nothing need be asked.
    """
    if host.is_local:
        return LocalTransport()
    return SharedTransport(host, observer, progress)


def open_console(host: Host, observer: Observer, progress: Progress, columns: int, rows: int) -> Console:
    """The user's shell on a pseudo-terminal of the host."""
    if host.is_local:
        return open_local_console(columns, rows)
    return SharedTransport(host, observer, progress).open_console(columns, rows, progress)

"""Ways to run a shell script on a host."""

from groundwork.progress import Progress
from remote.hosts import Host
from remote.job import Observer
from remote.transports.base import Transport
from remote.transports.local import LocalTransport


def connect(host: Host, observer: Observer, progress: Progress) -> Transport:
    if host.is_local:
        return LocalTransport()
    from remote.transports.ssh import SshTransport  # paramiko is slow to import, and local runs do without it

    progress.report(f"Connecting to {host.name}")
    return SshTransport(host, observer, progress)

"""Ways to get a job script running. Each speaks shell, to be run in the job's folder by any transport."""

from typing import Protocol

from groundwork.errors import UserError
from remote.hosts import Host, hosts_file


class Scheduler(Protocol):
    def submit(self, script: str) -> str:
        """Shell text that starts the script, detached from whoever is connected."""

    def is_alive(self) -> str:
        """A shell condition that holds while the job waits or runs."""

    def cancel(self) -> str:
        """Shell text that asks the job to stop."""


class NoScheduler:
    """The job starts at once, on the machine that we are logged in to."""

    def submit(self, script: str) -> str:
        # macOS has no setsid.
        return f"$(command -v setsid) nohup /bin/sh {script} </dev/null >job.log 2>&1 &\necho $! >pid"

    def is_alive(self) -> str:
        # A container may never reap a dead job, and kill -0 succeeds on a zombie.
        return "read -r pid <pid && kill -0 $pid && ! grep -qs '^State:.Z' /proc/$pid/status"

    def cancel(self) -> str:
        return ": >cancel"


def choose_scheduler(host: Host) -> Scheduler:
    if host.scheduler not in (None, "none"):
        message = f"Host '{host.name}' uses the scheduler '{host.scheduler}', which this Rankloom cannot submit to."
        advice = f'If you may run programs on that machine itself, set scheduler = "none" in {hosts_file()}.'
        raise UserError(message, advice, kind="host_setup")
    return NoScheduler()

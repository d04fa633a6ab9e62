"""No scheduler: the job starts at once on the machine that we are logged in to, and may reach others by ssh."""

import shlex
from collections.abc import Sequence

from remote.schedulers.base import Scheduler, Standing, Ticket
from remote.transports.base import Reply, Transport


class NoScheduler(Scheduler):
    name, title = "none", "The shell"
    usual_poll_interval = 0
    visit = """for other in $machines; do
        elsewhere "$other" && ssh -o BatchMode=yes -o ConnectTimeout=5 "$other" /bin/sh <tidy.sh &
    done"""

    def is_alive(self) -> str:
        """A shell condition for the job's folder. It is cheap enough to go with every look at the output."""
        # A container may never reap a dead job, and kill -0 succeeds on a zombie.
        return "read -r pid <submission/out && kill -0 $pid && ! grep -qs '^State:.Z' /proc/$pid/status"

    def _run(self, transport: Transport, script: str) -> Reply:
        return transport.run(script)  # needs no login shell, which is slow

    def _submit_command(self) -> str:
        # macOS has no setsid.
        return "$(command -v setsid) nohup /bin/sh start.sh </dev/null >job.log 2>&1 &\necho $!"

    def _poll_command(self, tickets: Sequence[Ticket]) -> str:
        checks = (
            f'(cd {shlex.quote(ticket.folder)} && {self.is_alive()} && echo {shlex.quote(ticket.name)} "$pid")\n'
            for ticket in tickets
        )
        return f"{''.join(checks)}:"

    def _standings(self, listing: str) -> dict[str, Standing]:
        rows = (line.partition(" ") for line in listing.splitlines())
        return {name: Standing("running", number=pid) for name, _, pid in rows}

    def _remove_command(self, ticket: Ticket) -> str:
        return ":"

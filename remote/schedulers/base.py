"""What every scheduler can do. Nothing here needs more than a connection, so a job can be taken up again later."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from groundwork.errors import UserError
from remote import shell
from remote.hosts.environment import in_environment
from remote.hosts.resources import Layout
from remote.hosts.settings import Host
from remote.transports.base import Reply, Transport, last_words

Cause = Literal[
    "", "cancelled", "timed_out", "node_failed", "out_of_memory", "over_limit", "preempted", "killed", "not_started"
]


@dataclass(frozen=True)
class Ticket:
    """A job as we know it before it is submitted."""

    id: str
    folder: str

    @property
    def name(self) -> str:
        """The job's name in the queue. Older releases of PBS take 15 characters."""
        return f"rl-{self.id[-12:]}"


@dataclass(frozen=True)
class Standing:
    """A job as its scheduler sees it. "ended" is also said of a job that it has forgotten, or never had.

    A job that has ended may have left its file "exit" since one last looked, so look again before calling it lost.
    """

    state: Literal["waiting", "running", "ended"]
    reason: str = ""  # for people: why it waits, or what the scheduler said of its end
    number: str = ""  # the scheduler's own id
    cause: Cause = ""  # if the scheduler ended it


class PollFailed(UserError):
    """The scheduler did not answer. That says nothing about its jobs: ask again later."""


class Refused(UserError):
    """The scheduler did not take the job."""


@dataclass(frozen=True)
class Scheduler(ABC):
    """Every method may raise ConnectionLost, and may be called again afterwards."""

    host: Host

    name: ClassVar[str]  # as in the hosts file, and of its template
    title: ClassVar[str]
    usual_poll_interval: ClassVar[float] = 10
    visit: ClassVar[str]  # shell text for the running job, that runs tidy.sh on its other nodes
    time_granted: ClassVar[str] = ""  # the same, that prints its limit in seconds if that comes with no warning

    @property
    def poll_interval(self) -> float:
        """The least time between two calls of `poll` for this host, in seconds."""
        return self.usual_poll_interval if self.host.poll_interval is None else self.host.poll_interval

    def submit(self, transport: Transport, ticket: Ticket) -> str:
        """Hand over the folder's start.sh, unless that has been done, and return the scheduler's id for the job.

        After a lost reply, call this again. Raises Refused, or PollFailed while it cannot be told what happened.
        """
        script = shell.script("submit", folder=ticket.folder, command=self._submit_command())
        reply = self._run(transport, script)
        output, _, errors = reply.stdout.decode(errors="replace").partition("\0")
        verdict, _, said = output.partition("\n")
        if verdict == "accepted" and (number := self._number_in(said)):
            return number
        if verdict not in ("accepted", "failed", "unknown"):
            message = f"Submitting the job failed on {self.host.label}: {reply.complaint}."
            raise Refused(message, f"Check the space and permissions of {ticket.folder}.", kind="host_setup")
        # A command that reports a time-out, or was killed, may have been obeyed all the same.
        try:
            if number := self.poll(transport, [ticket])[ticket.id].number:
                return number
        except PollFailed:
            if verdict != "failed":
                raise
        if not transport.run(f"test -d {shlex.quote(f'{ticket.folder}/started')}").code:
            return ""
        complaint = "; ".join(line.strip(" .") for line in errors.splitlines() if line)
        message = f"{self.title} refused the job: {complaint[-500:] or 'it gave no reason'}."
        raise Refused(message, "Check the partition, account, size and time that the job asks for.", kind="job_refused")

    def poll(self, transport: Transport, tickets: Sequence[Ticket]) -> dict[str, Standing]:
        """The standing of each job by our id, from one look at the queue. Raises PollFailed."""
        reply = self._run(transport, self._poll_command(tickets))
        if reply.code:
            message = f"{self.title} on {self.host.label} did not answer: {reply.complaint}."
            raise PollFailed(message, "Its jobs may well go on. Try again later.", kind="poll_failed")
        listed = self._standings(reply.stdout.decode(errors="replace"))
        return {ticket.id: listed.get(ticket.name, Standing("ended")) for ticket in tickets}

    def cancel(self, transport: Transport, ticket: Ticket) -> None:
        """A job that runs stops itself, and so keeps its trace. One that waits gets the file "exit" from here."""
        self._run(transport, shell.script("cancel", folder=ticket.folder, command=self._remove_command(ticket)))

    def last_word(self, transport: Transport, ticket: Ticket) -> Standing:
        """Why the scheduler ended a job that did not end by itself, as far as it remembers."""
        try:
            standing = self.poll(transport, [ticket])[ticket.id]
        except PollFailed:
            standing = Standing("ended")
        if standing.cause == "not_started":  # it would stay in the queue for ever
            self._run(transport, self._remove_command(ticket))
        if standing.cause:
            return standing
        script = f"cd {shlex.quote(ticket.folder)} || exit\nnumber=$(cat submission/out)\n{self._history_command()}"
        cause, reason = self._cause_in(self._run(transport, script).stdout.decode(errors="replace"))
        reason = reason or last_words(transport.run(f"tail -n 5 {shlex.quote(f'{ticket.folder}/job.log')}").stdout)
        return replace(standing, cause=cause, reason=reason)

    def request(self, layout: Layout, facts: dict[str, str]) -> dict[str, object]:
        """More values for its template. `facts` are those of the site."""
        return {}

    def partitions(self, transport: Transport) -> list[str]:
        """The default, if there is one, comes first."""
        return []

    def _run(self, transport: Transport, script: str) -> Reply:
        return transport.run(in_environment(self.host, f"export LC_ALL=C\n{script}"))

    def _number_in(self, said: str) -> str:
        return "".join(said.split()[-1:])

    @abstractmethod
    def _submit_command(self) -> str: ...

    @abstractmethod
    def _poll_command(self, tickets: Sequence[Ticket]) -> str: ...

    @abstractmethod
    def _standings(self, listing: str) -> dict[str, Standing]:
        """By the jobs' names."""

    @abstractmethod
    def _remove_command(self, ticket: Ticket) -> str: ...

    def _history_command(self) -> str:
        return ":"

    def _cause_in(self, history: str) -> tuple[Cause, str]:
        return "", ""

"""Jobs that nobody is following: how they stand, cancelling them, and clearing up after them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.folder import HostFolder
from remote.hosts.settings import Host
from remote.hosts.site import Site
from remote.queues import ask_queue
from remote.record import JOB_ID, OpenJob, open_jobs
from remote.schedulers import NoScheduler, Ticket, choose_scheduler
from remote.transports.base import Transport
from remote.watching import Ending

_MINUTES_TO_BUILD = 60  # a folder that was never submitted may be another client's, at work


@dataclass(frozen=True)
class Status:
    state: Literal["unsubmitted", "waiting", "running", "ended", "lost", "unknown"]
    reason: str = ""


@dataclass(frozen=True)
class Cleaned:
    jobs: int
    files: int  # builds, and pieces of uploads
    kept: int  # folders of other clients' jobs that are too young, or still going on


def survey(host: Host, transport: Transport, jobs: Sequence[OpenJob], eager: bool) -> list[Status]:
    """One look at the folders of these jobs of the host, and at most one at its queue."""
    looks = []
    for job in jobs:
        alive = NoScheduler(host).is_alive() if job.record.scheduler == "none" else "true"
        looks.append(f"""(cd {shlex.quote(job.record.folder)} || {{ echo gone; exit; }}
            if [ ! -e exit ] && [ ! -d submission ]; then echo unsubmitted
            elif [ ! -e exit ] && {{ {alive}; }}; then [ -d started ] && echo running || echo waiting
            else echo "$(head -n 1 exit)"; fi) 2>/dev/null""")
    reply = transport.run("\n".join(looks))
    if len(lines := reply.stdout.decode(errors="replace").splitlines()) != len(jobs):
        raise UserError(f"The jobs on {host.label} cannot be looked at: {reply.complaint}.", kind="host_setup")
    return [_status(host, transport, job, line, eager) for job, line in zip(jobs, lines, strict=True)]


def _status(host: Host, transport: Transport, job: OpenJob, line: str, eager: bool) -> Status:
    record = job.record
    if line == "gone":
        return Status("lost", "its folder on the host has gone")
    if line == "unsubmitted":
        return Status("unsubmitted", "collecting it submits it")
    if line not in ("waiting", "running"):
        return Status("ended", _ending_in_words(Ending.read(line)))
    if record.scheduler == "none":
        return Status("running")
    standing, failure = None, ""
    if record.state != "submitting":
        answer = ask_queue(choose_scheduler(host, record.scheduler), transport, record, eager)
        standing, failure = answer.standings.get(record.id), answer.failure
    if standing and standing.state == "ended":
        return Status("ended", standing.reason)
    return (
        Status("running") if line == "running" else Status("waiting", failure or (standing.reason if standing else ""))
    )


def _ending_in_words(ending: Ending) -> str:
    reason = ending.reason.partition(" ")[0]
    if reason in ("ended", "lingered"):
        return "finished" if ending.code == 0 else f"failed with exit code {ending.code}"
    words = {"flooded": "printed too much", "signalled": "ended from outside", "alone": "wrong launcher"}
    return words.get(reason, reason.replace("_", " "))


def cancel(host: Host, transport: Transport, job: OpenJob) -> None:
    choose_scheduler(host, job.record.scheduler).cancel(transport, job.record.ticket)


def discard(host: Host, transport: Transport, job: OpenJob, progress: Progress) -> None:
    """Stop the job, and delete its folder on the host with all that has not been collected."""
    cancel(host, transport, job)
    for _ in range(100):  # the job tidies its nodes with the scripts in that folder
        if survey(host, transport, [job], eager=True)[0].state != "running":
            break
        progress.sleep(0.3)
        progress.raise_if_cancelled()
    HostFolder(host, transport, PurePosixPath(job.record.folder)).remove()


def clean(host: Host, transport: Transport, days: float, progress: Progress) -> Cleaned:
    """Delete what is older than this and of no job that we know. Only what has our names is touched."""
    site, minutes = Site.probe(host, transport, "c", progress), round(days * 24 * 60)
    older = f"-mmin +{minutes}" if minutes else ""
    script = f"""cd {shlex.quote(str(site.workdir))} || exit
        for job in jobs/*; do
            [ ! -h "$job" ] && {{ [ -e "$job/uploaded" ] || [ -e "$job/pieces" ]; }} || continue
            state=submitted older={shlex.quote(older)}
            [ -d "$job/submission" ] || state=ended older='-mmin +{max(minutes, _MINUTES_TO_BUILD)}'
            [ ! -e "$job/exit" ] || state=ended
            [ -n "$(find "$job" -prune $older)" ] || state=young
            echo "$state ${{job#jobs/}}"
        done
        find builds uploads -type f -name 'rankloom-*' {older} -exec rm -f {{}} + -print 2>/dev/null; :"""
    lines = transport.run(script, progress=progress).stdout.decode(errors="replace").splitlines()
    ours = {job.record.id for job in open_jobs()}
    rows = (line.partition(" ") for line in lines)
    states = {name: state for state, _, name in rows if JOB_ID.fullmatch(name) and name not in ours}
    if unsure := [Ticket(name, str(site.workdir / "jobs" / name)) for name in states if states[name] == "submitted"]:
        for kind in {"none", *site.facts["schedulers"].split()}:  # another entry for this host may use another
            standings = choose_scheduler(site.host, kind).poll(transport, unsure)
            states |= {name: "going" for name, standing in standings.items() if standing.state != "ended"}
    doomed = [name for name, state in states.items() if state in ("ended", "submitted")]
    for done, name in enumerate(doomed):
        progress.report("Cleaning", done / len(doomed))
        progress.raise_if_cancelled()
        HostFolder(host, transport, site.workdir / "jobs" / name).remove()
    files = sum(line.startswith(("builds/", "uploads/")) for line in lines)
    return Cleaned(len(doomed), files, len(states) - len(doomed))

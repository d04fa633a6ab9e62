"""Showing a job's script without sending it."""

from contextlib import closing

from groundwork.progress import Progress
from remote.folder import JobFolder
from remote.hosts.settings import Host
from remote.hosts.site import Site
from remote.job import Job, Observer, Program
from remote.scripts import start_script
from remote.transports import connect


def preview_script(host: Host, ranks: int, timeout: float | None, observer: Observer, progress: Progress) -> str:
    """It is the same for every program, but depends on the host's MPI, so this logs in."""
    job = Job(Program("", "c", {}, ()), ranks, timeout=timeout)  # refuses what a run would refuse
    with closing(connect(host, observer, progress)) as transport:
        return start_script(JobFolder(Site.probe(host, transport, "c", progress)), job.ranks, job.timeout)

"""Finding out what a new host has, and proving it."""

import re
from contextlib import closing
from dataclasses import dataclass, replace

from groundwork.progress import Progress
from remote.hosts.doctor import Check, describe, examine_target, try_out
from remote.hosts.environment import LOGIN_SHELL
from remote.hosts.settings import Host
from remote.hosts.site import Site
from remote.job import Observer
from remote.schedulers import choose_scheduler
from remote.transports import connect

_MOST_MODULES = 8


@dataclass(frozen=True)
class Survey:
    host: Host  # with what was detected
    checks: list[Check]
    partitions: list[str]

    @property
    def ok(self) -> bool:
        return all(check.ok or not check.needed for check in self.checks)


def survey(host: Host, observer: Observer, progress: Progress, prove: bool) -> Survey:
    """Log in and look for the tools. With `prove`, run a two-rank job too. A failed login raises UserError."""
    with closing(connect(host, observer, progress)) as transport:
        progress.report("Looking for the scheduler, the compilers and MPI")
        site = Site.probe(host, transport, "any", progress)
        if host.is_target:
            return Survey(site.host, examine_target(site, observer, progress, prove), [])
        site = replace(site, facts=Site.probe(host, transport, "python", progress).facts | site.facts)
        found = Survey(site.host, describe(site), choose_scheduler(site.host).partitions(transport))
        if not site.facts.get("c.wrapper") and (modules := _mpi_modules(site)):
            advice = f"Put one of these into 'modules': {', '.join(modules[:_MOST_MODULES])}."
            found.checks.append(Check("Modules", False, "MPI is not loaded.", advice))
        return _proven(site, found, observer, progress) if prove and found.ok else found


def _proven(site: Site, found: Survey, observer: Observer, progress: Progress) -> Survey:
    proof = try_out(site, "c", observer, progress)
    # Some sites leave Slurm as the only way to reach the nodes.
    if proof.kind in ("crash", "wrong_launcher") and site.host.scheduler == "slurm" and not site.host.launcher:
        with_srun = replace(site, host=site.host.model_copy(update={"launcher": "srun"}))
        if (second := try_out(with_srun, "c", observer, progress)).ok:
            return Survey(with_srun.host, [*describe(with_srun), second], found.partitions)
    return replace(found, checks=[*found.checks, proof])


def _mpi_modules(site: Site) -> list[str]:
    listing = site.transport.run(f"{LOGIN_SHELL} -l -c 'module -t avail' 2>&1 </dev/null").stdout
    return re.findall(
        r"(?im)^(?!/)([\w./+-]*(?:mpi|mvapich)[\w./+-]*)(?<!/)(?:\(default\))? *$", listing.decode(errors="replace")
    )

"""Finding out, with a program of our own, whether hand-ins can be confined on this machine."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from platformdirs import user_cache_path

from groundwork.errors import UserError
from groundwork.progress import Progress
from ide.workflows.grading.cell import Cell, Quarters
from ide.workflows.grading.limits import Limits
from ide.workflows.grading.sandbox import sandboxes
from ide.workflows.labs.trials import Trial
from remote.hosts.settings import LOCAL, find_host
from remote.hosts.site import Site
from remote.transports.local import LocalTransport

_PROOF = b"""#include <mpi.h>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""
_KEPT_SECONDS = 600
_PATIENCE = 120  # seconds; the monitoring library may have to be built


def prepare_quarters(
    limits: Limits, ranks: int, shown: Iterable[Path], secrets: Iterable[Path], progress: Progress
) -> tuple[Quarters, str]:
    """Gives also why they are not confined, or nothing. If a correct program fails in them, no marks would be fair."""
    progress.report("Trying the sandbox")
    host = find_host(LOCAL)
    site = Site.probe(host, LocalTransport(), "c", progress)
    tools = [Path(tool) for tool in (site.compiler("c").wrapper, site.mpiexec())]
    prefixes = [path.parent.parent for tool in tools for path in (tool, tool.resolve())]
    # Not the usual folder of builds, where the lecturer's solutions are.
    builds = user_cache_path("rankloom") / "grading"
    builds.mkdir(mode=0o700, parents=True, exist_ok=True)
    why, program = "bubblewrap is not installed", shutil.which("bwrap")
    for sandbox in sandboxes(program, [*prefixes, *shown], secrets) if program else ():
        quarters = Quarters(sandbox, limits, host, builds / str(sandbox.user or "own"))
        if not (fault := _fault_in(quarters, ranks, progress)):
            return quarters, ""
        why = f"bubblewrap does not work here ({fault.rstrip('.')})"
    quarters = Quarters(None, limits, host, builds / "own")
    if fault := _fault_in(quarters, ranks, progress):
        advice = "Raise the limits, or see 'rankloom doctor'."
        raise UserError(f"A correct program fails here, so nothing was graded: {fault}", advice, kind="host_setup")
    return quarters, why


def _fault_in(quarters: Quarters, ranks: int, progress: Progress) -> str:
    quarters.builds.mkdir(exist_ok=True)
    if quarters.sandbox and (user := quarters.sandbox.user):
        try:
            shutil.chown(quarters.builds, user)
        except OSError as error:
            return f"{error.strerror}"
    patient = replace(quarters, limits=replace(quarters.limits, build_seconds=_PATIENCE))
    with Cell(patient, {"proof.c": _PROOF}, progress, trusted=True) as examine:
        evidence = examine(Trial(ranks, _PATIENCE))
    for path in quarters.builds.iterdir():  # each hand-in gets a copy of them, and those in use were just touched
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
    return evidence.fault.message if evidence.fault else ""

"""Finding out whether a host can run programs, and what it lacks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.hosts import Host, hosts_file
from remote.job import Job, Observer, Program
from remote.launchers import choose_launcher
from remote.pipeline import run_connected
from remote.site import Site
from remote.transports import connect
from remote.transports.base import last_words
from tracer.runs import RunFolder

_IN_C = b"""#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int one = 1, ranks;
    MPI_Init(&argc, &argv);
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("ranks=%d\\n", ranks);
    return MPI_Finalize();
}
"""
_IN_PYTHON = b"""import numpy
from mpi4py import MPI
ranks = numpy.ones(1, "i")
MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, ranks)
print(f"ranks={ranks[0]}")
"""
_C_PROGRAM = Program("doctor", "c", {"doctor.c": _IN_C}, ("doctor.c",))
_PYTHON_PROGRAM = Program("doctor", "python", {"doctor.py": _IN_PYTHON}, ("doctor.py",))


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    advice: str = ""


def examine(host: Host, observer: Observer, progress: Progress) -> list[Check]:
    """Look for each tool, then prove those found with real jobs. What a failed check rules out is left out."""
    try:
        with closing(connect(host, observer, progress)) as transport:
            return _examine(Site.probe(host, transport, "python", progress), progress)
    except UserError as error:
        return [_failed("Host", error)]


def _examine(site: Site, progress: Progress) -> list[Check]:
    host = Check("Host", True, f"{site.host.address or 'this machine'}, jobs in {site.workdir}")
    mpi = _check("MPI", lambda: f"{choose_launcher(site, 2, '').mpi} ({site.mpiexec()})")
    compiler = _check("C compiler", lambda: f"{site.compiler('c').version} ({site.compiler('c').wrapper})")
    mpi4py = _check("mpi4py", lambda: f"{site.facts.get('mpi4py')} ({site.python()})")
    checks = [host, mpi, compiler, mpi4py]
    if mpi.ok and compiler.ok:
        checks.append(_check("Two ranks in C", lambda: _try_out(site, _C_PROGRAM, progress)))
        if mpi4py.ok:
            checks.append(_check("Two ranks in Python", lambda: _try_out(site, _PYTHON_PROGRAM, progress)))
    return checks


def _check(name: str, describe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, describe())
    except UserError as error:
        return _failed(name, error)


def _failed(name: str, error: UserError) -> Check:
    return Check(name, False, error.findings[0].message, error.findings[0].advice)


def _try_out(site: Site, program: Program, progress: Progress) -> str:
    with TemporaryDirectory() as folder:
        run = RunFolder(Path(folder))
        outcome = run_connected(Job(program, 2, timeout=60), site.host, site.transport, run, Observer(), progress)
        progress.raise_if_cancelled()
        same_mpi = f"See that mpicc, mpiexec and mpi4py belong to one MPI; they can be named in {hosts_file()}."
        if outcome.finding:
            if "No module named 'numpy'" in outcome.finding.message:
                raise UserError(f"{site.python()} has no numpy.", "Install it with pip.")
            said = last_words(run.stderr.read_bytes())
            raise UserError(outcome.finding.message + (said and f" Its last words: {said}."), same_mpi)
        if run.stdout.read_bytes().count(b"ranks=2") != 2:
            raise UserError("The launcher started two jobs of one rank each.", same_mpi)
        if not any(run.raw.glob("*")):
            raise UserError("The job ran, but the monitoring library saw nothing of it.", same_mpi)
    return "ran and was traced"

"""Finding out whether a host can run programs, and what it lacks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.building.standalone import standalone_site
from remote.hosts.settings import Host, hosts_file
from remote.hosts.site import Site
from remote.job import Job, Language, Observer, Program
from remote.launchers import choose_launcher
from remote.pipeline import run_connected
from remote.schedulers import choose_scheduler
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
_IN_TASKS = b"""#include "rankloom_tasks.h"
int main(void) {
    static char trace[4096];
    rankloom_start(trace, sizeof trace);
    rankloom_mark("here");
    return rankloom_stop();
}
"""
_TASKS_PROGRAM = Program("doctor", "c", {"doctor.c": _IN_TASKS}, ("doctor.c",))
_C_PROGRAM = Program("doctor", "c", {"doctor.c": _IN_C}, ("doctor.c",))
_PYTHON_PROGRAM = Program("doctor", "python", {"doctor.py": _IN_PYTHON}, ("doctor.py",))


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    advice: str = ""
    needed: bool = True  # whether nothing runs without it
    kind: str = ""  # of the fault


def examine(host: Host, observer: Observer, progress: Progress) -> list[Check]:
    """Look for each tool, then prove those found with real jobs. What a failed check rules out is left out."""
    try:
        with closing(connect(host, observer, progress)) as transport:
            site = Site.probe(host, transport, "python", progress)
            if host.is_target:
                return examine_target(site, observer, progress, prove=True)
            checks = describe(site)
            if all(check.ok or not check.needed for check in checks):
                languages: list[Language] = ["c", "python"] if all(check.ok for check in checks) else ["c"]
                checks += [try_out(site, language, observer, progress) for language in languages]
            return checks
    except UserError as error:
        return [_failed("Host", error)]


def examine_target(site: Site, observer: Observer, progress: Progress, prove: bool) -> list[Check]:
    """For a host that names a compiler or a runner. It needs no MPI."""
    checks = describe(site)[:1]
    try:
        tools = standalone_site(site, bool(site.host.cxx), progress)
    except UserError as error:
        return [*checks, _failed("Tools", error)]
    checks.append(Check("C compiler", True, _compiler(tools, "c")))
    checks.append(Check("Runner", True, tools.facts["runner"] or "none: programs are started as they are"))
    if prove:
        checks.append(_check("A program without MPI", lambda: _try_target(site, _Quiet(observer), progress)))
    return checks


def _try_target(site: Site, observer: Observer, progress: Progress) -> str:
    with TemporaryDirectory() as folder:
        run = RunFolder(Path(folder))
        outcome = run_connected(Job(_TASKS_PROGRAM, 1, timeout=60), site.host, site.transport, run, observer, progress)
        progress.raise_if_cancelled()
        if fault := outcome.finding or next((each for each in outcome.remarks if each.kind == "no_trace"), None):
            said = last_words(run.stderr.read_bytes())
            advice = f"Check 'cc' and 'runner' in {hosts_file()}."
            raise UserError(fault.message + (said and f" Its last words: {said}."), advice, kind=fault.kind)
    return "ran and was traced"


def describe(site: Site) -> list[Check]:
    """What the host has, as far as it was probed."""

    def launcher() -> str:
        chosen = choose_launcher(site, 2, "")
        return f"{chosen.mpi} ({chosen.words[0]})"

    checks = [Check("Host", True, f"{site.host.address or 'this machine'}, jobs in {site.workdir}")]
    if site.host.has_queue:
        checks.append(Check("Scheduler", True, choose_scheduler(site.host).title))
    elif warning := site.login_node_warning:
        checks.append(Check("Scheduler", True, warning.message, warning.advice))
    checks += [_check("MPI", launcher), _check("C compiler", lambda: _compiler(site, "c"))]
    others: dict[Language, str] = {"cpp": "C++ compiler", "fortran": "Fortran compiler"}
    checks += [
        Check(name, True, _compiler(site, each)) for each, name in others.items() if f"{each}.version" in site.facts
    ]
    return [*checks, replace(_check("mpi4py", lambda: f"{site.facts.get('mpi4py')} ({site.python()})"), needed=False)]


def try_out(site: Site, language: Language, observer: Observer, progress: Progress) -> Check:
    name, program = ("C", _C_PROGRAM) if language == "c" else ("Python", _PYTHON_PROGRAM)
    return _check(f"Two ranks in {name}", lambda: _try_out(site, program, _Quiet(observer), progress))


class _Quiet(Observer):
    """Tells why the job waits, and nothing of its output."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def notice(self, text: str) -> None:
        self._observer.notice(text)


def _compiler(site: Site, language: Language) -> str:
    return f"{site.compiler(language).version} ({site.compiler(language).wrapper})"


def _check(name: str, describe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, describe())
    except UserError as error:
        return _failed(name, error)


def _failed(name: str, error: UserError) -> Check:
    fault = error.findings[0]
    return Check(name, False, fault.message, fault.advice, kind=fault.kind)


def _try_out(site: Site, program: Program, observer: Observer, progress: Progress) -> str:
    with TemporaryDirectory() as folder:
        run = RunFolder(Path(folder))
        outcome = run_connected(Job(program, 2, timeout=60), site.host, site.transport, run, observer, progress)
        progress.raise_if_cancelled()
        same_mpi = f"See that mpicc, mpiexec and mpi4py belong to one MPI; they can be named in {hosts_file()}."
        if fault := outcome.finding:
            if "No module named 'numpy'" in fault.message:
                raise UserError(f"{site.python()} has no numpy.", "Install it with pip.")
            said = last_words(run.stderr.read_bytes())
            advice = same_mpi if fault.kind in ("crash", "timeout") else fault.advice
            raise UserError(fault.message + (said and f" Its last words: {said}."), advice, kind=fault.kind)
        if run.stdout.read_bytes().count(b"ranks=2") != 2:
            raise UserError("The launcher started two jobs of one rank each.", same_mpi, kind="wrong_launcher")
        if not any(run.raw.glob("*")):
            raise UserError("The job ran, but the monitoring library saw nothing of it.", same_mpi)
    return "ran and was traced"

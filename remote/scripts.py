"""The scripts that make up a job: start.sh enters the host's environment, job.sh launches, rank.sh is one rank."""

import math
import shlex
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from groundwork.progress import Progress
from remote import shell
from remote.building.threads import has_room_to_spread
from remote.folder import JobFolder
from remote.hosts.environment import LOGIN_SHELL, needs_login_shell, setup_steps
from remote.hosts.resources import mebibytes_in, seconds_in
from remote.hosts.settings import Host
from remote.job import Job
from remote.launchers import choose_launcher, lay_out, mpi_name
from remote.outcomes import OUTPUT_LIMIT
from remote.schedulers import Ticket, choose_scheduler

_TIME_TO_TIDY = 60
_OUTPUT_SLACK = 64 << 20  # between the limit that the job watches and the one that the system enforces

# The wrong launcher starts each rank as a job of its own, and all seems well. These make the file "alone" then.
_CHECK_IN_C = b"""#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < atoi(getenv("RANKLOOM_RANKS"))) fopen(getenv("RANKLOOM_ALONE"), "w");
    return MPI_Finalize();
}
"""
_CHECK_IN_PYTHON = (
    "import atexit, os, sys; "
    "atexit.register(lambda env=dict(os.environ): (M := sys.modules.get('mpi4py.MPI')) "
    "and M.Is_initialized() and not M.Is_finalized() and M.COMM_WORLD.size < int(env.get('RANKLOOM_RANKS', 0)) "
    "and open(env['RANKLOOM_ALONE'], 'w').close()); "
)

# This is `python -m mpi4py`, which aborts all ranks on an exception, with each line of output sent as it ends.
# `python -u` would send the pieces of one print apart, and the ranks' lines would run into each other.
# mpi4py may have been built with another MPI than the host's, so every run is checked.
_RUN_PYTHON = _CHECK_IN_PYTHON + (
    "import runpy; "
    "[s.reconfigure(line_buffering=True, write_through=False) for s in (sys.stdout, sys.stderr)]; "
    "runpy.run_module('mpi4py', run_name='__main__', alter_sys=True)"
)


def job_scripts(job: Job, folder: JobFolder, command: list[str], start: str) -> dict[str, bytes]:
    """Each rank runs the command in the folder `start`. If the launcher is in doubt, this builds a check of it."""
    check = _launcher_check(job, folder)
    scripts = {
        "start.sh": start_script(folder, job.ranks, job.timeout),
        "job.sh": _job_script(job, folder, start, bool(check)),
        "rank.sh": _rank_script(job, folder, command, start, check),
        "tidy.sh": shell.script("sweep", "node", "tidy", **_whereabouts(folder)),
    }
    replayed = job.recording.replay.files if job.recording.replay else {}
    files = {f"replay/{rank}": choices for rank, choices in replayed.items()}
    return files | {name: text.encode(errors="surrogateescape") for name, text in scripts.items()}


def start_script(folder: JobFolder, ranks: int, timeout: float | None) -> str:
    """The script that the scheduler gets."""
    site, host = folder.site, folder.site.host
    scheduler, layout = choose_scheduler(host), lay_out(host, ranks)
    times = [seconds_in(host.time) if host.time else 0, math.ceil(timeout) + _TIME_TO_TIDY if timeout else 0]
    time = min(filter(None, times), default=0)
    options = [line for line in host.extra if line.startswith(("-", "#"))]
    steps = [*setup_steps(host), *(line for line in host.extra if line not in options)]
    login = needs_login_shell(host) or host.has_queue
    return (
        _templates()
        .get_template(f"{scheduler.name}.sh.j2")
        .render(
            host=host,
            layout=layout,
            name=Ticket(folder.id, str(folder.path)).name,
            folder=str(folder.path),
            time=time and f"{time // 3600:02}:{time // 60 % 60:02}:{time % 60:02}",
            core_memory=host.memory and math.ceil(mebibytes_in(host.memory) / (host.threads or 1)),
            options=options,
            steps=steps,
            login_shell=f"{LOGIN_SHELL} -l" if login else steps and LOGIN_SHELL,
            launcher=choose_launcher(site, ranks, folder.scratch),
            **scheduler.request(layout, site.facts),
        )
    )


def python_command(python: str, script: str) -> list[str]:
    return [python, "-B", "-c", _RUN_PYTHON, shell.as_operand(script)]


@cache
def _templates() -> Environment:
    templates = Environment(loader=PackageLoader("remote.schedulers", ""), undefined=StrictUndefined, trim_blocks=True)
    templates.filters["quote"] = shlex.quote
    return templates


def _whereabouts(folder: JobFolder) -> dict[str, object]:
    return {"job_id": folder.id, "folder": folder.path, "scratch": folder.scratch}


def _launcher_check(job: Job, folder: JobFolder) -> list[str]:
    """A command for the launcher to start before the program, or nothing if there is no need or no way."""
    site = folder.site
    if job.ranks == 1 or choose_launcher(site, job.ranks, folder.scratch).trusted:
        return []
    if job.program.language == "python":
        return [site.python(), "-c", f"{_CHECK_IN_PYTHON}import mpi4py.MPI"]
    if not site.facts.get("c.version"):
        return []
    folder.add({"check.c": _CHECK_IN_C})
    built = folder.run_tool(shlex.join([site.compiler("c").wrapper, "-o", "check", "check.c"]), Progress())
    return [] if built.code else [f"{folder.path}/check"]


def _own_limit(host: Host, timeout: float | None) -> tuple[float | None, str]:
    """When the job stops its program, and the reason that it gives. It must be done before the scheduler ends it."""
    if host.time:
        granted = seconds_in(host.time)
        usable = max(1, granted - min(_TIME_TO_TIDY / 2, granted / 5 + 3)) if host.has_queue else granted
        if not timeout or usable < timeout:
            return usable, f"out_of_time {granted}"
    return timeout, "timed_out"


def _output_blocks() -> int:
    return (OUTPUT_LIMIT + _OUTPUT_SLACK) // 512


def _has_direct_input(folder: JobFolder) -> bool:
    """Open MPI 5.0.11 never passes the end of the input on. On one machine, rank 0 can do without its help."""
    site = folder.site
    return not (site.is_standalone or site.host.has_nodes or site.host.launcher) and "Open MPI" in mpi_name(site)


def _job_script(job: Job, folder: JobFolder, start: str, checked: bool) -> str:
    host = folder.site.host
    seconds, overtime = _own_limit(host, job.timeout)
    return shell.script(
        "sweep",
        "node",
        "job",
        **_whereabouts(folder),
        ranks=job.ranks,
        fed="yes" if job.read_input else None,
        direct_input="yes" if _has_direct_input(folder) else None,
        source_root=start if job.program.recipe == "command" else folder.path / "work",
        seconds=seconds and f"{seconds:.3f}",
        overtime=overtime,
        output_limit=OUTPUT_LIMIT,
        output_blocks=_output_blocks(),
        checked="yes" if checked else None,
        queued="yes" if host.has_queue else None,
        visit=choose_scheduler(host).visit if host.has_nodes else None,
        time_granted=choose_scheduler(host).time_granted,
        machines=" ".join(host.machines[: lay_out(host, job.ranks).nodes]),
    )


def _enter_again(folder: JobFolder) -> str:
    """Shell text with which rank.sh starts again in the host's environment. Its input and output stay the rank's."""
    again = f'exec /bin/sh {shlex.quote(f"{folder.path}/rank.sh")} "$RANKLOOM_TASK" >&9 9>&-'
    steps = "\n".join([*setup_steps(folder.site.host), again])
    return f"exec {LOGIN_SHELL} -l -c {shlex.quote(steps)} 9>&1 >/dev/null"


def _rank_script(job: Job, folder: JobFolder, command: list[str], start: str, check: list[str]) -> str:
    """The program's arguments are in here, because launchers take some of them, such as ':', for their own."""
    may_be_python = job.program.language == "python" or job.program.recipe == "command"
    limit = job.recording.limit
    return f"task=$1\nset -- {shlex.join(command)}\n" + shell.script(
        "node",
        "rank",
        **_whereabouts(folder),
        ranks=job.ranks,
        check=shlex.join(check),
        output_blocks=_output_blocks(),
        threads=folder.site.host.threads,
        spread="yes" if has_room_to_spread(folder.site, job.ranks) else None,
        enter=_enter_again(folder) if folder.site.host.has_nodes else None,
        start=start,
        input=(f"{folder.scratch}/input" if job.read_input else "/dev/null") if _has_direct_input(folder) else None,
        trace="yes" if job.trace else None,
        classes=sum(each.bit for each in job.recording.classes),
        strict="yes" if job.recording.strict else None,
        replay=job.recording.replay and folder.path / "replay",
        rank_limit=limit and max(1, limit // job.ranks),
        libmpi="\n".join(folder.site.mpi_libraries() if may_be_python else []),
    )

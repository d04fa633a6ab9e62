"""The scripts that make up a job: start.sh enters the host's environment, job.sh launches, rank.sh is one rank."""

import shlex

from remote import shell
from remote.folder import JobFolder
from remote.job import Job
from remote.launchers import choose_launcher
from remote.outcomes import OUTPUT_LIMIT
from remote.site import in_environment

# This is `python -m mpi4py`, which aborts all ranks on an exception, with each line of output sent as it ends.
# `python -u` would send the pieces of one print apart, and the ranks' lines would run into each other.
_RUN_PYTHON = (
    "import runpy, sys; "
    "[s.reconfigure(line_buffering=True, write_through=False) for s in (sys.stdout, sys.stderr)]; "
    "runpy.run_module('mpi4py', run_name='__main__', alter_sys=True)"
)


def job_scripts(job: Job, folder: JobFolder, command: list[str], start: str) -> dict[str, bytes]:
    """Each rank runs the command in the folder `start`."""
    scripts = {"job.sh": _job_script(job, folder, start), "rank.sh": _rank_script(job, folder, command, start)}
    scripts["start.sh"] = in_environment(folder.site.host, f"exec /bin/sh {shlex.quote(f'{folder.path}/job.sh')}")
    return {name: text.encode(errors="surrogateescape") for name, text in scripts.items()}


def python_command(python: str, script: str) -> list[str]:
    return [python, "-B", "-c", _RUN_PYTHON, shell.as_operand(script)]


def _job_script(job: Job, folder: JobFolder, start: str) -> str:
    return shell.script(
        "sweep",
        "job",
        job_id=folder.id,
        folder=folder.path,
        scratch=folder.scratch,
        launch=choose_launcher(folder.site, job.ranks, folder.scratch).command(["/bin/sh", "../rank.sh"]),
        ranks=job.ranks,
        fed="yes" if job.read_input else None,
        source_root=start if job.program.recipe == "command" else folder.path / "work",
        seconds=job.timeout and f"{job.timeout:.3f}",
        output_limit=OUTPUT_LIMIT,
    )


def _rank_script(job: Job, folder: JobFolder, command: list[str], start: str) -> str:
    """The program's arguments are in here, because launchers take some of them, such as ':', for their own."""
    may_be_python = job.program.language == "python" or job.program.recipe == "command"
    limit = job.recording.limit
    return f"set -- {shlex.join(command)}\n" + shell.script(
        "rank",
        folder=folder.path,
        scratch=folder.scratch,
        start=start,
        trace="yes" if job.trace else None,
        classes=sum(each.bit for each in job.recording.classes),
        rank_limit=limit and max(1, limit // job.ranks),
        libmpi="\n".join(folder.site.mpi_libraries() if may_be_python else []),
    )

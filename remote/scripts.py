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


def job_scripts(job: Job, folder: JobFolder) -> dict[str, bytes]:
    scripts = {"job.sh": _job_script(job, folder), "rank.sh": _rank_script(job, folder)}
    scripts["start.sh"] = in_environment(folder.site.host, f"exec /bin/sh {shlex.quote(f'{folder.path}/job.sh')}")
    return {name: text.encode(errors="surrogateescape") for name, text in scripts.items()}


def _job_script(job: Job, folder: JobFolder) -> str:
    return shell.script(
        "sweep",
        "job",
        job_id=folder.id,
        folder=folder.path,
        scratch=folder.scratch,
        launch=choose_launcher(folder.site, job.ranks, folder.scratch).command(["/bin/sh", "../rank.sh"]),
        seconds=job.timeout and f"{job.timeout:.3f}",
        output_limit=OUTPUT_LIMIT,
    )


def _rank_script(job: Job, folder: JobFolder) -> str:
    """The program's arguments are in here, because launchers take some of them, such as ':', for their own."""
    command, libraries = [f"{folder.path}/program"], []
    if job.program.language == "python":
        command = [folder.site.python(), "-B", "-c", _RUN_PYTHON, shell.as_operand(job.program.sources[0])]
        libraries = folder.site.mpi_libraries()
    return f"set -- {shlex.join([*command, *job.arguments])}\n" + shell.script(
        "rank",
        folder=folder.path,
        scratch=folder.scratch,
        trace="yes" if job.trace else None,
        libmpi="\n".join(libraries),
    )

"""Programs that run without MPI, as one process: built with the host's `cc`, and started by its `runner`."""

import re
import shlex
from dataclasses import replace

from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.progress import Progress
from remote import shell
from remote.building.libraries import included_by, library_for
from remote.folder import JobFolder
from remote.hosts.environment import in_environment
from remote.hosts.settings import Host, hosts_file
from remote.hosts.site import Site
from remote.job import Job, Outcome, Program
from tracer.libraries import TASKS_SUFFIX

STANDALONE = "standalone"  # the linkage in a job's record
_OF_MPI = {"mpi.h", "bsp.h", "rankloom.h"}
_CPP = {"gcc": "g++", "clang": "clang++", "cc": "c++"}


def is_standalone(program: Program, host: Host) -> bool:
    """One that records tasks is. So is any C or C++ that shows no sign of MPI, on a host for such programs."""
    if library_for(program) == "tasks":
        if included_by(program) & _OF_MPI:
            message = "rankloom_tasks.h is for programs without MPI, and this one includes mpi.h, bsp.h or rankloom.h."
            raise UserError(message, "With MPI, mark regions through rankloom.h alone.")
        return True
    if not host.is_target or program.recipe == "command" or program.language in ("python", "fortran"):
        return False
    return not included_by(program) & _OF_MPI and not any(
        b"MPI_" in text or b"mpi_init" in text.lower() for text in program.files.values()
    )


def _words(host: Host, key: str, default: str = "") -> list[str]:
    try:
        return shlex.split(getattr(host, key) or default)
    except ValueError:
        raise UserError(f"The '{key}' of {host.label} lacks a closing quote.", f"Mend it in {hosts_file()}.") from None


def standalone_site(site: Site, needs_cpp: bool, progress: Progress) -> Site:
    """The site with the plain compilers in place of MPI's."""
    host = site.host
    cc, runner = _words(host, "cc", "cc"), _words(host, "runner")
    beside = re.sub(r"(gcc|clang|cc)(?=(-[\d.]+)?$)", lambda found: _CPP[found[1]], cc[0])
    cxx = _words(host, "cxx") or [beside, *cc[1:]]
    script = shell.script("toolchain", cc=cc[0], cxx=cxx[0], runner=runner[0] if runner else None)
    fields = site.transport.run(in_environment(host, script), progress=progress).stdout.decode(errors="replace")
    found = dict(zip(fields.split("\0")[::2], fields.split("\0")[1::2], strict=False))
    needed = (("cc", "c.wrapper", cc), ("cxx", "cpp.wrapper", cxx * needs_cpp), ("runner", "runner", runner))
    for key, fact, words in needed:
        if words and not found.get(fact):
            message = f"The {'runner' if key == 'runner' else 'compiler'} '{words[0]}' was not found on {host.label}."
            raise UserError(
                message, f"Install it, or name another with '{key}' in {hosts_file()}.", kind="missing_tool"
            )
    facts = {key: value for key, value in site.facts.items() if not key.startswith(("c.", "cpp.", "fortran."))}
    facts |= found | {"c.options": shlex.join(cc[1:]), "cpp.options": shlex.join(cxx[1:])}
    return replace(site, facts=facts | {"runner": shlex.join([found["runner"], *runner[1:]] if runner else [])})


def with_options(program: Program, site: Site) -> Program:
    """Those that the host gives its compiler come first."""
    options = shlex.split(site.facts["cpp.options" if program.language == "cpp" else "c.options"])
    return replace(program, flags=(*options, *program.flags))


def rank_script(job: Job, folder: JobFolder, command: list[str], start: str) -> bytes:
    """In place of the one that starts a rank of MPI."""
    trace = folder.path / "raw" / f"trace{TASKS_SUFFIX}" if job.trace else None
    script = shell.script("standalone", folder=folder.path, scratch=folder.scratch, start=start, trace=trace)
    return f"set -- {folder.site.facts['runner']} {shlex.join(command)}\n{script}".encode(errors="surrogateescape")


def as_one_program(outcome: Outcome, host: Host) -> Outcome:
    """It has no ranks to speak of."""
    if not (finding := outcome.finding):
        return outcome
    message = re.sub(r"^(A rank|Rank 0) ", "The program ", finding.message)
    advice = finding.advice.replace("ranks that", "tasks that")
    if outcome.exit_code == 126 and not host.runner:
        advice = f"If it was built for another processor, name a 'runner' for it in {hosts_file()}."
    return replace(outcome, finding=replace(finding, message=message, advice=advice, ranks=()))


def why_untraced(host: Host) -> Finding:
    advice = "Call rankloom_start and rankloom_stop, from rankloom_tasks.h."
    advice += " The runner must leave the trace in the file that RANKLOOM_TRACE names." * bool(host.runner)
    return Finding("no_trace", "There is no trace: the program wrote none.", advice, severity="warning")

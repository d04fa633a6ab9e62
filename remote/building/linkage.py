"""How a program is linked with MPI. That decides which MPI must start it, and whether it can be traced."""

import os
import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.progress import Progress
from remote import shell
from remote.folder import JobFolder
from remote.hosts.settings import hosts_file
from remote.hosts.site import Site


@dataclass(frozen=True)
class Linkage:
    """What linkage.sh found."""

    kind: str = "unknown"  # shared, static or none; absent, here or forbidden if the command cannot start
    start: str = ""  # the folder in which it will run
    program: str = ""
    name: str = ""  # of its MPI library
    library: str = ""  # where that is, if it is found
    hosts_name: str = ""  # of the library of the host's MPI
    mpicc: str = ""  # that of the program's MPI, if it is there


def examine(folder: JobFolder, command: Sequence[str], start: str, progress: Progress) -> Linkage:
    site = folder.site
    script = shell.script("linkage", start=start, mpicc=site.facts.get("c.wrapper"))
    fields = os.fsdecode(folder.run_tool(f"set -- {shlex.join(command)}\n{script}", progress).stdout).split("\0")
    linkage = Linkage(**dict(zip(fields[::2], fields[1::2], strict=False)))
    word, where = command[0], f"on {site.host.label}"
    if linkage.kind == "absent":
        advice = f"Check its name. It is looked for from {linkage.start}, and on the PATH."
        raise UserError(f"There is no program '{word}' {where}.", advice)
    if linkage.kind == "here":
        raise UserError(f"There is no program '{word}' on the PATH.", f"Write ./{word} for the one in this folder.")
    if linkage.kind == "forbidden":
        advice = "Make it executable with chmod +x, or if it is a source file, use 'rankloom run'."
        raise UserError(f"'{word}' is not executable {where}.", advice)
    return linkage


def site_for(linkage: Linkage, site: Site, progress: Progress) -> Site:
    """The site with the program's own MPI. Another's launcher would start lone ranks, and its library would crash."""
    host = site.host
    if linkage.kind != "shared" or linkage.mpicc == site.facts.get("c.wrapper"):
        return site
    if linkage.mpicc:
        mpicc = posixpath.normpath(linkage.mpicc)
        # Its compiler may be beside it.
        setup = f"{host.setup}\nexport PATH=$PATH:{shlex.quote(posixpath.dirname(mpicc))}"
        own = host.model_copy(update={"mpicc": mpicc, "mpiexec": None, "setup": setup})
        return Site.probe(own, site.transport, "c", progress)
    if linkage.library and linkage.hosts_name in (linkage.name, ""):
        return site  # one name is one binary interface, and of an MPI that ldd cannot show we know nothing
    program = posixpath.basename(linkage.program)
    if linkage.library:
        message = f"{program} is linked with another MPI ({linkage.library}) than that of {host.label}"
        message += ", and that MPI's mpicc was not found."
    else:
        message = f"{program} is linked with an MPI ({linkage.name}) that is not found on {host.label}."
    advice = f"Build it again with this host's mpicc, or choose its MPI with 'setup' or 'mpicc' in {hosts_file()}."
    raise UserError(message, advice, kind="other_mpi")


def why_untraced(linkage: Linkage, succeeded: bool) -> Finding:
    """For a run that was to be traced and left no record."""
    if linkage.kind == "static":
        cause, cure = "MPI is linked into the program statically", "Link it with MPI's shared library."
    elif linkage.kind == "none":
        cause, cure = "this is not an MPI program", "It is linked with no MPI library, so each rank ran it alone."
    elif not succeeded:
        cause, cure = "the program ended before MPI_Init had returned", ""
        if linkage.kind == "unknown":
            cure = "If a script starts it, see that it is linked with this host's MPI."
    elif linkage.kind == "shared":
        cause, cure = "the program never called MPI_Init", "Tracing begins with MPI_Init or MPI_Init_thread."
    else:
        cause = "no process called MPI_Init"
        cure = "Python calls it in 'from mpi4py import MPI'. A script must pass LD_PRELOAD on to its program."
    return Finding("no_trace", f"There is no trace: {cause}.", cure, severity="warning")

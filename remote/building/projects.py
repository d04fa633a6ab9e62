"""Building a folder with its own Makefile or CMakeLists.txt, and finding the program that this made."""

import os
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from groundwork.errors import UserError, did_you_mean
from groundwork.progress import Progress
from remote import shell
from remote.building.compiling import SITE_FLAGS
from remote.building.threads import refuse_if_lacking
from remote.folder import JobFolder
from remote.job import Language, Program
from remote.transports.base import Reply

_WRAPPERS: dict[Language, tuple[str, tuple[str, ...]]] = {
    "c": ("CC", ("mpicc",)),
    "cpp": ("CXX", ("mpicxx", "mpic++", "mpiCC")),
    "fortran": ("FC", ("mpifort", "mpif90", "mpif77")),
}
_PLAIN_COMPILERS = ("gcc", "g++", "gfortran", "clang", "clang++")
# With a library of ours, these too stand for the compilers that it was built with.
_OTHER_NAMES = {
    "c": ("bspcc", "cc", "gcc", "clang"),
    "cpp": ("bspcxx", "bspc++", "bspCC", "c++", "g++", "clang++"),
    "fortran": (),
}
_MISSING_TOOL = 96


class SeveralPrograms(UserError):
    def __init__(self, choices: Sequence[str], wanted: str | None = None) -> None:
        self.choices = sorted(choices)
        listed = ", ".join(self.choices[:20]) + ", ..." * (len(choices) > 20)
        message = (
            f"There is no program '{wanted}', only: {listed}." if wanted else f"There are several programs: {listed}."
        )
        advice = "Choose one with --program NAME, or under Program in the window."
        super().__init__(message, did_you_mean(wanted or "", self.choices, advice), kind="choose_program")


def build_project(folder: JobFolder, program: Program, progress: Progress) -> Reply:
    """The reply's stdout is what the build said."""
    site, added = folder.site, [f"-I{folder.path}/api", *program.flags]
    site.compiler("c")
    added += [f"-L{folder.path}/api"] * bool(program.library)
    plain = {name: [*SITE_FLAGS, *program.probe_flags.get(name, ()), *added] for name in _PLAIN_COMPILERS}
    lines = [shlex.join(["stand_in", name, name, shlex.join(flags)]) for name, flags in plain.items()]
    for language, (variable, names) in _WRAPPERS.items():
        if site.facts.get(f"{language}.version"):
            compiler = site.compiler(language)
            probes = program.probe_flags.get(language, ())
            flags = shlex.join([*(SITE_FLAGS if compiler.like_gcc else ["-g"]), *probes, *added])
            if program.library:
                names += (*_OTHER_NAMES[language], PurePosixPath(compiler.wrapper).name)
            lines += [shlex.join(["stand_in", name, compiler.wrapper, flags]) for name in names]
            lines.append(f"export {variable}={names[0]}")
    script = shell.script(
        "project",
        tool=program.recipe,
        top=program.folder,
        wanted=program.chosen and shell.as_operand(program.chosen),
        stand_ins="\n".join(lines),
        cores=min(site.cores, 8),
        missing_tool=_MISSING_TOOL,
    )
    progress.report("Building")
    reply = folder.run_tool(script, progress)
    if reply.code == _MISSING_TOOL:
        raise site.missing(reply.complaint, reply.complaint)
    if reply.code:
        refuse_if_lacking(site, reply.stdout)
    return reply


def built_program(folder: JobFolder, program: Program) -> str:
    """Its path on the host. Beside a single MPI program, the build's other products are taken for its tools."""
    found, with_mpi = {}, []
    for line in os.fsdecode(folder.run("cat programs").stdout).splitlines():
        kind, _, path = line.partition(" ")
        name = path.removeprefix("build/" if path.startswith("build/") else f"{PurePosixPath('work', program.folder)}/")
        found[name] = str(folder.path / path)
        with_mpi += [name] * (kind == "mpi")
    if not found:
        raise UserError("The build ended well, but made no program.", "Its default target must link one.")
    fitting = with_mpi or list(found)
    if program.chosen:
        wanted = PurePosixPath(program.chosen)
        fitting = [str(wanted)] if str(wanted) in found else [n for n in found if PurePosixPath(n).name == wanted.name]
        if not fitting:
            raise SeveralPrograms(list(found), program.chosen)
    if len(fitting) > 1:
        raise SeveralPrograms(fitting)
    return found[fitting[0]]


def built_files(folder: JobFolder) -> list[str]:
    """What the build left in the working folder, which is no result of the run."""
    return [name.removeprefix("work/") for name in os.fsdecode(folder.run("cat built").stdout).splitlines()]

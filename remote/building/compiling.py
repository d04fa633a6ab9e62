"""Compiling the program and the monitoring library on the host, once each."""

import hashlib
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote import shell
from remote.building.languages import in_compiling_order, language_of
from remote.building.threads import TBB_OBSERVER, needs_observer, refuse_if_lacking, thread_flags
from remote.folder import JobFolder
from remote.hosts.site import Compiler
from remote.job import Language, Program
from remote.transports.base import Reply, last_words
from tracer.monitor import api_sources

# A call in last place would become a jump, and seem to be made by the caller's caller.
SITE_FLAGS = ("-g", "-fno-optimize-sibling-calls")


def build_program(folder: JobFolder, program: Program, progress: Progress) -> Reply:
    """Leaves the file `program` in the folder. The reply's stdout is what the compiler said."""
    top = posixpath.relpath("/", f"/work/{program.folder}")
    program = replace(program, flags=(*program.flags, *thread_flags(program)))
    linker = folder.site.compiler(program.language)
    compilers, steps, inputs = [linker], [], [_operand(name, program) for name in program.sources]
    libraries = [*[f"-L{top}/api"] * bool(program.library), "-lm"]
    if program.recipe == "apart":
        inputs = []
        for number, name in enumerate(in_compiling_order(program.sources, program.files)):
            language = language_of(name) or program.language
            compilers.append(folder.site.compiler(language))
            inputs.append(f"{top}/{number}.o")
            words = [*_options(compilers[-1], language, top), "-c", _operand(name, program), "-o", inputs[-1]]
            words += program.probe_flags.get(language, ())
            if (language, program.language) == (
                "cpp",
                "fortran",
            ):  # mpifort links neither C++'s library nor MPI's for it
                words += ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]
                libraries.append("-lstdc++")
            # Past an error in C, the other files may have errors to tell. In Fortran they would only miss its modules.
            steps.append(f"{shlex.join([*words, *program.flags])} || {'exit' if language == 'fortran' else 'bad=1'}")
    inputs += [f"{top}/api/{TBB_OBSERVER}"] * needs_observer(program)
    words = [*_options(linker, program.language, top), "-o", f"{top}/program", *inputs, *program.flags, *libraries]
    words[1:1] = program.probe_flags.get(program.language, ())
    command = "\n".join([
        f"cd {shlex.quote(f'work/{program.folder}')} || exit; bad=",
        *steps,
        f'[ -z "$bad" ] && {shlex.join(words)} || exit',
        f"find . -type f -newer {top}/uploaded '(' -name '*.mod' -o -name '*.smod' ')' -exec rm -f {{}} +",
    ])  # fmt: skip
    # Headers and libraries elsewhere on the host can change without our knowing.
    reaches_outside = program.links or any("/" in flag for flag in program.flags)
    identity = "".join(compiler.identity for compiler in compilers)
    api = b"".join((api_sources("c") | api_sources("tbb")).values())
    key = None if reaches_outside else _key(identity, command, {**program.files, "/api": api})
    reply = _build(folder, "program", command, key, "Compiling", progress)
    if reply.code and program.probe_flags and re.search(rb"probes\.ld|patchable", reply.stdout):  # an unusual linker
        return build_program(folder, replace(program, probe_flags={}), progress)
    return reply


def _operand(name: str, program: Program) -> str:
    return shell.as_operand(posixpath.relpath(f"/{name}", f"/{program.folder}"))


def _options(compiler: Compiler, language: Language, top: str) -> list[str]:
    words = [compiler.wrapper, "-O2", *(SITE_FLAGS if compiler.like_gcc else ["-g"])]
    if language != "fortran":
        return [*words, "-Wall", f"-I{top}/api"]
    # With mpif.h one routine takes buffers of many types, which gfortran refuses from version 10.
    release = re.search(r"^GNU Fortran .*\) (\d+)\.", compiler.version)
    return words + ["-fallow-argument-mismatch"] * bool(release and int(release[1]) >= 10)


def build_monitor(folder: JobFolder, sources: Mapping[str, bytes], progress: Progress) -> None:
    compiler = folder.site.compiler("c")
    command = f"cd monitor && MPICC={shlex.quote(compiler.wrapper)} sh build.sh"
    key = _key(compiler.identity, command, sources)
    reply = _build(folder, "monitor/librankloom.so", command, key, "Building the monitoring library", progress)
    if reply.code:
        cause = first_error(reply.stdout) or reply.complaint
        message = f"The monitoring library cannot be built on {folder.site.host.label}: {cause}."
        raise UserError(message, "Check the host with 'rankloom doctor', or run without a trace.", kind="host_setup")


def build_once(folder: JobFolder, product: str, command: str, compiler: str, stage: str, progress: Progress) -> Reply:
    """For a command that tells all that its product depends on, but for the compiler's identity."""
    return _build(folder, product, command, _key(compiler, command, {}), stage, progress)


def first_error(log: bytes) -> str:
    found = re.search(
        rb"^.*(?:[Ee]rror:|undefined reference|multiple definition|cannot find|\*\*\* ).*$", log, re.MULTILINE
    )
    return last_words(found[0] if found else log)


def _build(folder: JobFolder, product: str, command: str, key: str | None, stage: str, progress: Progress) -> Reply:
    script = partial(shell.script, "build", product=product, builds=folder.site.workdir / "builds", key=key)
    # Looking without a command needs no login shell, which is slow on many clusters.
    reply = folder.run(script(command=None))
    if reply.code:
        progress.report(stage)
        reply = folder.run_tool(script(command=command), progress)
    if reply.code and re.search(rb"error: '?mpi\.h'?(: No such file| file not found)", reply.stdout):
        raise folder.site.missing("MPI's header mpi.h", "libopenmpi-dev")
    if reply.code:
        refuse_if_lacking(folder.site, reply.stdout)
    return reply


def _key(compiler: str, command: str, files: Mapping[str, bytes]) -> str:
    digests = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items())
    return "rankloom-" + hashlib.sha256(ascii((compiler, command, digests)).encode()).hexdigest()[:32]

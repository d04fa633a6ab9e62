"""Compiling the program and the monitoring library on the host, once each."""

import hashlib
import re
import shlex
from collections.abc import Mapping
from functools import partial

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote import shell
from remote.folder import JobFolder
from remote.job import Program
from remote.transports.base import Reply, last_words


def build_program(folder: JobFolder, program: Program, progress: Progress) -> Reply:
    """Leaves the file `program` in the folder. The reply's stdout is what the compiler said."""
    compiler = folder.site.compiler(program.language)
    sources = map(shell.as_operand, program.sources)
    words = [compiler.wrapper, "-O2", "-g", "-Wall", "-o", "../program", *sources, "-lm", *program.flags]
    command = f"cd work && {shlex.join(words)}"
    # Headers and libraries elsewhere on the host can change without our knowing.
    reaches_outside = any("/" in flag for flag in program.flags)
    key = None if reaches_outside else _key(compiler.identity, command, program.files)
    return _build(folder, "program", command, key, "Compiling", progress)


def build_monitor(folder: JobFolder, sources: Mapping[str, bytes], progress: Progress) -> None:
    compiler = folder.site.compiler("c")
    command = f"cd monitor && MPICC={shlex.quote(compiler.wrapper)} sh build.sh"
    key = _key(compiler.identity, command, sources)
    reply = _build(folder, "monitor/librankloom.so", command, key, "Building the monitoring library", progress)
    if reply.code:
        cause = first_error(reply.stdout) or reply.complaint
        message = f"The monitoring library cannot be built on {folder.site.host.label}: {cause}."
        raise UserError(message, "Check the host with 'rankloom doctor', or run without a trace.", kind="host_setup")


def first_error(log: bytes) -> str:
    found = re.search(rb"^.*(?:error:|undefined reference|multiple definition|cannot find).*$", log, re.MULTILINE)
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
    return reply


def _key(compiler: str, command: str, files: Mapping[str, bytes]) -> str:
    digests = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items())
    return "rankloom-" + hashlib.sha256(ascii((compiler, command, digests)).encode()).hexdigest()[:32]

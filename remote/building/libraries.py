"""Programs that need a library of ours: BSPlib, or the recorder for tasks. Their includes tell which."""

import hashlib
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.building.compiling import build_once, first_error
from remote.building.languages import language_of
from remote.folder import JobFolder
from remote.job import Program
from tracer.libraries import bsp_sources, tasks_sources

Library = Literal["bsp", "tasks"]

_INCLUDED = re.compile(rb"""(?m)^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*["<]([^">\r\n]+)""")
_COMMENTS = re.compile(rb"""(?s)("(?:\\.|[^"\\\n])*")|/\*.*?\*/|//[^\n]*""")
_POSIX_PORT = "rankloom_port_posix.c"
# Makefiles name the BSPlib that they were written for.
_OTHER_BSPLIBS = ("bsp", "bsponmpi", "mcbsp")


def included_by(program: Program) -> set[str]:
    """The names, without folders, of all that its C and C++ sources include, also through its own headers."""
    if program.recipe == "command" or program.language == "python":
        return set()
    by_name: dict[str, list[str]] = {}
    for name in program.files:
        by_name.setdefault(posixpath.basename(name), []).append(name)
    named = program.files if program.recipe in ("make", "cmake") else program.sources
    waiting, found = [name for name in named if language_of(name) in ("c", "cpp")], set[str]()
    while waiting:
        fresh = set(_includes(program.files.get(waiting.pop(), b""))) - found
        found |= fresh
        waiting += [path for name in fresh for path in by_name.get(name, ())]
    return found


def _includes(text: bytes) -> Iterator[str]:
    for name in _INCLUDED.findall(_COMMENTS.sub(lambda found: found[1] or b"", text)):
        yield posixpath.basename(name.decode(errors="replace"))


def library_for(program: Program) -> Library | None:
    """A program that has a bsp.h of its own has its own library, or means something else by it."""
    if not any(b"bsp.h" in text or b"rankloom_tasks.h" in text for text in program.files.values()):
        return None
    included = included_by(program)
    if "rankloom_tasks.h" in included:
        return "tasks"
    has_own = any(posixpath.basename(name) == "bsp.h" for name in program.files)
    return "bsp" if "bsp.h" in included and not has_own else None


def _has_port(program: Program) -> bool:
    named = program.files if program.recipe in ("make", "cmake") else program.sources
    ours = tasks_sources()
    others = (name for name in named if language_of(name) and posixpath.basename(name) not in ours)
    return any(b"rankloom_port_ticks" in program.files[name] for name in others)


def sources_of(library: Library | None) -> Mapping[str, bytes]:
    return {} if library is None else bsp_sources() if library == "bsp" else tasks_sources()


def with_library(folder: JobFolder, program: Program, library: Library, trace: bool, progress: Progress) -> Program:
    """Builds it in api/, as an archive: a program that brings its own copy or port then takes nothing twice."""
    compiler, sources = folder.site.compiler("c"), sources_of(library)
    # Its name changes with its sources, so that no program built with an earlier one is used again.
    name = f"rankloom_{library}_{hashlib.sha256(b''.join(sources.values())).hexdigest()[:12]}"
    # A target that needs a port of the program's own may have no POSIX.
    takes_port = library == "tasks" and not _has_port(program)
    units = [each for each in sources if each.endswith(".c") and (takes_port or each != _POSIX_PORT)]
    own = [*shlex.split(folder.site.facts.get("c.options", "")), *(f for f in program.flags if f.startswith("-m"))]
    threads = ["-pthread"] * takes_port
    own += ["-fPIC"] if library == "bsp" else threads
    wrapper = shlex.quote(compiler.wrapper)
    command = (
        f"cd api && {shlex.join([compiler.wrapper, '-std=gnu99', '-O2', *own, '-c', *units])} && "
        f'"$(command -v "$({wrapper} -print-prog-name=ar 2>/dev/null)" || echo ar)" rcs lib{name}.a '
        + " ".join(f"{unit[:-2]}.o" for unit in units)
    )
    title = "BSPlib" if library == "bsp" else "the recorder"
    reply = build_once(folder, f"api/lib{name}.a", command, compiler.identity, f"Building {title}", progress)
    if reply.code:
        cause = first_error(reply.stdout) or reply.complaint
        message = f"{title[0].upper()}{title[1:]} cannot be built on {folder.site.host.label}: {cause}."
        raise UserError(message, "Check the host with 'rankloom doctor'.", kind="host_setup")
    if library == "bsp" and program.recipe in ("make", "cmake"):
        folder.run("; ".join(f"ln -s lib{name}.a api/lib{other}.a" for other in _OTHER_BSPLIBS))
    off = ["-DRANKLOOM_OFF"] * (library == "tasks" and not trace)
    return replace(program, library=library, flags=(*program.flags, *off, f"-l{name}", *threads))

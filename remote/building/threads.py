"""Programs with threads: what their sources need of the compiler, and how many threads each rank gets."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from remote.building.languages import language_of
from remote.hosts.site import Site
from remote.job import Program
from remote.launchers import lay_out

TBB_OBSERVER = "rankloom_tbb.cpp"

_HEADERS = (".h", ".hpp", ".hh", ".hxx", ".inc")
_OPENMP_FLAG = re.compile(r"-(f|q|fi|x|fno-)openmp(=.*)?|-mp(=.*)?")
_OPENMP = re.compile(
    rb"(?im)^[ \t]*(#[ \t]*pragma[ \t]+omp\b|#[ \t]*include[ \t]*[<\"]omp\.h|[!c*]\$omp\b|(!\$[ \t]+)?use[ \t]+omp_lib)"
)
_TBB = re.compile(rb"(?m)^[ \t]*#[ \t]*include[ \t]*[<\"](oneapi/)?tbb[/.]")
_DIRECTIVE = re.compile(
    rb"(?m)^[ \t]*#[ \t]*(?:ifndef[ \t]+(?P<guard>\w+)\s+#[ \t]*define[ \t]+(?P=guard)\b"
    rb"|(?P<opens>if)|(?P<closes>endif)|.*)"
)
_PTHREADS = re.compile(rb"(?m)^[ \t]*#[ \t]*include[ \t]*<(pthread\.h|threads\.h|thread|future)>")
_LACKS = (
    (
        rb"tbb/\w+\.h'?(: No such file| file not found)|cannot find -ltbb|library '?tbb'? not found",
        "oneTBB",
        "libtbb-dev",
        "choose the language C if this is a drawing: its parallel loops need only OpenMP",
    ),
    (
        rb"omp\.h'?(: No such file| file not found)|cannot find -lg?omp|unsupported option '-fopenmp'",
        "OpenMP",
        "libomp-dev",
        "build your own sources without it, with the flag -fno-openmp",
    ),
)


class Uses(NamedTuple):
    openmp: bool
    tbb: bool
    pthreads: bool

    @property
    def has_pool(self) -> bool:
        """Whether it makes as many threads as it is told to, and otherwise one for each core of the machine."""
        return self.openmp or self.tbb


def threads_in(texts: Iterable[bytes], flags: Sequence[str]) -> Uses:
    texts = [text.removeprefix(b"\xef\xbb\xbf") for text in texts]
    joined = b"\n".join(texts)
    stated = [flag for flag in flags if _OPENMP_FLAG.fullmatch(flag)]
    openmp = stated[-1] != "-fno-openmp" if stated else bool(_OPENMP.search(joined))
    return Uses(openmp, "-ltbb" in flags or any(map(_always_includes_tbb, texts)), bool(_PTHREADS.search(joined)))


def _always_includes_tbb(text: bytes) -> bool:
    """Under an #if it is an option, and the program may be meant to build where there is no TBB."""
    is_optional: list[bool] = []
    for found in _DIRECTIVE.finditer(text) if _TBB.search(text) else ():
        if found["guard"] or found["opens"]:
            is_optional.append(not found["guard"])
        elif found["closes"]:
            del is_optional[-1:]
        elif _TBB.match(found[0]) and not any(is_optional):
            return True
    return False


def threads_used(program: Program) -> Uses:
    """A folder's other programs do not count, unless a build file decides what is compiled."""
    if program.language == "python":
        return Uses(False, False, False)
    built = program.sources or [name for name in program.files if language_of(name)]
    names = [*built, *(name for name in program.files if PurePosixPath(name).suffix in _HEADERS)]
    return threads_in((program.files.get(name, b"") for name in names), program.flags)


def thread_flags(program: Program) -> list[str]:
    """Those that its sources call for, and that it lacks."""
    uses, flags = threads_used(program), program.flags
    needed = ["-fopenmp"] * (uses.openmp and not any(map(_OPENMP_FLAG.fullmatch, flags)))
    needed += ["-pthread"] * (uses.tbb or uses.pthreads) + ["-ltbb"] * (uses.tbb and program.language == "cpp")
    return [flag for flag in needed if flag not in flags]


def needs_observer(program: Program) -> bool:
    if program.language != "cpp" or program.has_own_pool or not threads_used(program).tbb:
        return False
    return all(PurePosixPath(name).name != TBB_OBSERVER for name in program.sources)


def refuse_if_lacking(site: Site, log: bytes) -> None:
    """For the log of a build that failed."""
    for pattern, name, package, otherwise in _LACKS:
        if re.search(pattern, log):
            raise site.missing(f"{name}, which this program needs for its threads", package, otherwise)


def with_threads_settled(site: Site, program: Program, ranks: int) -> Site:
    """Left alone, each rank's pool would take all cores. A scheduler gives a rank one, unless it is asked for more."""
    host = site.host
    if host.threads or not threads_used(program).has_pool:
        return site
    if re.fullmatch("[1-9][0-9]{0,5}", inherited := site.facts.get("threads", "")):
        threads = int(inherited)
    else:
        threads = 1 if host.has_queue else max(1, site.cores // (lay_out(host, ranks).per_node or ranks))
    return replace(site, host=host.model_copy(update={"threads": threads}))


def has_room_to_spread(site: Site, ranks: int) -> bool:
    """Whether all ranks are on one machine that no scheduler deals out, and each thread can have a core."""
    return not site.host.has_nodes and ranks * (site.host.threads or 1) <= site.cores

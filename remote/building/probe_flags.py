"""How a program is compiled so that it can be probed."""

import posixpath
import re
import shlex
from dataclasses import replace

from groundwork.findings import Finding
from groundwork.progress import Progress
from remote.folder import JobFolder
from remote.hosts.site import Site
from remote.job import Job, Language, Program

ENTRIES = "-fpatchable-function-entry=5"
# GCC's list of the entries names inline functions that the linker drops, which fails the link before GCC 13, and it
# keeps unused functions from being dropped. The library finds the entries by the symbols, so a mark is enough.
LINKER_SCRIPT = {
    "api/probes.ld": b"SECTIONS { /DISCARD/ : { *(__patchable_function_entries) }\n"
    b"  .rankloom_probes 0 (INFO) : { BYTE(1) } } INSERT AFTER .comment;\n"
}
_OWN_LINKING = re.compile(rb"fuse-ld|LINKER_TYPE|-Wl,-T|-Wl,--script|(?:^|\s)-T ?\S+\.lds?\b")
_LEAST_RELEASE = {"gcc": 8, "clang": 13}
_PLAIN_NAMES = {"gcc": ("gcc", "g++", "gfortran"), "clang": ("clang", "clang++", "")}
_LANGUAGES: tuple[Language, ...] = ("c", "cpp", "fortran")
_MAY_PATCH = b"""#include <stdint.h>
#include <sys/mman.h>
int main(void) { return mprotect((void *)((uintptr_t)main & -4096), 1, PROT_READ | PROT_WRITE | PROT_EXEC); }
"""


def with_probes(job: Job, folder: JobFolder, progress: Progress) -> tuple[Job, tuple[Finding, ...]]:
    """The job with its flags for probes, and what there is to say about them."""
    site, wanted, program = folder.site, job.recording.probes, job.program
    if wanted == "off" or program.language == "python" or program.recipe == "command":
        return job, ()
    obstacle = _obstacle(site, program)
    if wanted == "on" and not obstacle and _is_refused(folder, progress):
        obstacle = "the system does not let a program change its code"
    if obstacle and wanted == "auto":  # switches cost too much to be there unasked
        return job, ()
    flags: dict[str, tuple[str, ...]] = {}
    for at, language in enumerate(_LANGUAGES):
        family, release = _release(site, language)
        if obstacle or wanted == "switches":
            flags[language] = _switches(family, language)
        elif release >= _LEAST_RELEASE.get(family, 1):
            # GCC folds a function that is called from one place into its caller, however large it is.
            whole = ("-fno-inline-functions-called-once",) * (family == "gcc" and wanted == "on")
            flags[language] = (ENTRIES, *whole, *_linking(folder, program) * (family == "gcc"))
        if family and language in flags:
            flags[_PLAIN_NAMES[family][at]] = flags[language]
    job = replace(job, program=replace(program, probe_flags=flags))
    if not obstacle or wanted == "switches":
        return job, ()
    if any(flags.values()):
        message = f"The code cannot be patched, since {obstacle}, so its probes are compiled-in switches."
        return job, (Finding("probe_switches", message, "They add a few nanoseconds to each call.", severity="info"),)
    message = "The functions cannot be probed: that takes the options of GCC or Clang."
    return job, (Finding("no_probes", message, "A search goes by samples alone.", severity="info"),)


def _release(site: Site, language: Language) -> tuple[str, int]:
    version = site.facts.get(f"{language}.version", "")
    if found := re.search(r"clang version (\d+)", version):
        return "clang", int(found[1])
    found = re.search(r"\) (\d+)\.", version) if "Free Software Foundation" in version else None
    return ("gcc", int(found[1])) if found else ("", 0)


def _needs_script(program: Program) -> bool:
    return program.recipe != "together" or program.language == "cpp" or any("gc-sections" in f for f in program.flags)


def _linking(folder: JobFolder, program: Program) -> tuple[str, ...]:
    # A relative path keeps the build the same from job to job.
    top = folder.path if program.recipe in ("make", "cmake") else posixpath.relpath("/", f"/work/{program.folder}")
    return ("-Xlinker", "-T", "-Xlinker", f"{top}/api/probes.ld") * _needs_script(program)


def _obstacle(site: Site, program: Program) -> str:
    if not re.match(r"Linux \S+ x86_64\b", site.facts["system"]):
        return "the host is not Linux on x86-64"
    for language in {"c", program.language} & set(_LANGUAGES):  # C builds the monitoring library
        family, release = _release(site, language)
        if release < _LEAST_RELEASE.get(family, 1):
            return "that takes GCC 8 or Clang 13"
    rules = [text for name, text in program.files.items() if re.search(r"(?i)makefile|\.mk$|cmake", name)]
    if _needs_script(program) and any(map(_OWN_LINKING.search, [*rules, ascii(" ".join(program.flags)).encode()])):
        return "the build chooses its own linker or linker script"
    return ""


def _is_refused(folder: JobFolder, progress: Progress) -> bool:
    folder.add({"may_patch.c": _MAY_PATCH})
    build = shlex.join([folder.site.compiler("c").wrapper, "-o", "may_patch", "may_patch.c"])
    return folder.run_tool(f"{build} && {{ ./may_patch || echo refused; }}", progress).stdout.endswith(b"refused\n")


def _switches(family: str, language: Language) -> tuple[str, ...]:
    if family == "gcc":  # switches in the C++ library's small functions would slow a program down sixty times
        headers = ("-finstrument-functions-exclude-file-list=include/c++,usr/include,lib/gcc,rankloom.h",)
        return ("-finstrument-functions", *headers * (language != "fortran"))
    return ("-finstrument-functions-after-inlining",) * (family == "clang")

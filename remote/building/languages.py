"""Telling a source's language, and the order in which Fortran's modules must be compiled."""

import re
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath

from remote.job import Language

_SUFFIXES: dict[Language, tuple[str, ...]] = {
    "c": (".c",),
    "cpp": (".cpp", ".cc", ".cxx", ".c++"),
    "fortran": (".f90", ".f", ".for", ".f95", ".f03", ".f08"),
    "python": (".py",),
}
SOURCE_SUFFIXES = tuple(suffix for known in _SUFFIXES.values() for suffix in known)
_DEFINED = re.compile(
    rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*(?:module[ \t]+|submodule[ \t]*\([^)\n]*\)[ \t]*)(\w+)[ \t\r]*(?:[!;]|$)"
)
_USED = re.compile(rb"(?im)(?:^|;)[ \t]*use(?:[ \t]*(?:,[ \t]*\w+[ \t]*)?::|[ \t])[ \t]*(?:&\s*&?[ \t]*)?(\w+)")
_PARENTS = re.compile(rb"(?im)^[ \t]*submodule[ \t]*\(([^)\n]*)\)")


def language_of(name: str) -> Language | None:
    suffix = PurePosixPath(name).suffix
    if suffix == ".C":
        return "cpp"
    return next((language for language, known in _SUFFIXES.items() if suffix.lower() in known), None)


def in_compiling_order(sources: Sequence[str], files: Mapping[str, bytes]) -> list[str]:
    """Each Fortran source comes after those whose modules it uses."""
    texts = {name: files[name].lower() for name in sources if language_of(name) == "fortran"}
    homes = {module: name for name, text in texts.items() for module in _DEFINED.findall(text)}
    needs: dict[str, list[str]] = {name: [] for name in sources}
    for name, text in texts.items():
        used = [*_USED.findall(text), *re.findall(rb"\w+", b" ".join(_PARENTS.findall(text)))]
        needs[name] = [homes[module] for module in used if homes.get(module, name) != name]
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError:
        return list(sources)  # the compiler will name the module that it misses

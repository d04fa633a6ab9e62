"""Where in the source each call was made, from what addr2line said of the addresses that the ranks noted."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from tracer.assemble.process_notes import ProcessNotes

_LOCATION = re.compile(r"(.*):(\d{1,9}|\?)(?: \(discriminator \d+\))?")
_ANY_JOB = r".*?/jobs/[^/]+/work/"
_ADDRESS = re.compile(r"0x[0-9a-f]+")


class Site(NamedTuple):
    file: str
    line: int
    function: str


class Places:
    """The file that monitor/c/locate.sh writes."""

    def __init__(self, path: Path) -> None:
        roots, module, frames = [], "", list[str]()
        self._frames: dict[tuple[str, int], list[str]] = {}
        for line in path.read_bytes().decode(errors="replace").split("\n") if path.is_file() else ():
            kind, _, rest = line.partition("\t")
            if kind == "root":
                roots.append(rest)
            elif kind == "module":
                module = rest
            elif _ADDRESS.fullmatch(line):
                frames = self._frames[module, int(line, 16)] = []
            else:
                frames.append(line)
        # A program from the host's cache of builds names the job that compiled it, wherever the jobs were then.
        folders = [_ANY_JOB if re.fullmatch(_ANY_JOB, f"{root}/") else re.escape(f"{root}/") for root in roots if root]
        self._root = re.compile("|".join(folders) or "^$")

    def sites_in(self, notes: ProcessNotes) -> dict[int, Site]:
        """By the numbers that the process gave them. Those of which nothing is known are left out."""
        sites = {}
        for number, text in notes.texts("address").items():
            if found := re.fullmatch(r"([0-9a-f]+)\t(.*)", text):
                sites[number] = self._innermost(self._frames.get((found[2], int(found[1], 16)), []))
        for number, text in notes.texts("line").items():
            if found := re.fullmatch(r"(\d{1,9})\t(.*?)\t(.*)", text):
                sites[number] = Site(self._relative(found[3]), int(found[1]), found[2])
        return {number: site for number, site in sites.items() if any(site)}

    def chain_at(self, module: str, address: int) -> list[Site]:
        """The functions that were inlined into each other there, the innermost first, but for the system's."""
        lines = self._frames.get((module, address), [])
        chain = [self._innermost(lines[at : at + 2]) for at in range(0, len(lines) - 1, 2)]
        return [site for site in chain if not site.file.startswith(("/usr/include/", "/usr/lib/"))] or chain[-1:]

    def relative(self, path: str) -> str:
        return self._relative(path)

    def _innermost(self, lines: list[str]) -> Site:
        """Of the functions that were inlined into each other, the first that is not the system's."""
        site = Site("", 0, "")
        for function, location in zip(lines[::2], lines[1::2], strict=False):
            found = _LOCATION.fullmatch(location)
            line = int(found[2]) if found and found[2] != "?" else 0
            site = Site(self._relative(found[1]) if found and line else "", line, function.removeprefix("??"))
            if not site.file.startswith(("/usr/include/", "/usr/lib/")):
                break
        return site

    def _relative(self, path: str) -> str:
        path = posixpath.normpath(path)
        return path[found.end() :] if (found := self._root.match(path)) else path

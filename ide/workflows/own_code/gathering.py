"""Collecting the files that come along with hand-written sources."""

import codecs
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_bytes
from groundwork.findings import Place
from ide.workflows.own_code.selecting import MAKEFILES, Selected, is_code, is_run

MOST_FILES = 5000
UNASKED_BYTES, NAMED_BYTES = 32 * MEBIBYTE, 256 * MEBIBYTE  # in all, for files that merely lie there and for the rest

_PRODUCTS = (".o", ".mod", ".smod", ".pyc", ".gch")
_PRODUCT_NAMES = ("CMakeCache.txt", "CMakeFiles", "__pycache__")
_INCLUDED = re.compile(rb"""(?im)^[ \t]*#?[ \t]*-?include[ \t]*["'<]?([^"'>\r\n]+)""")
_QUOTED = re.compile(rb""""([^"\n\0]{1,200})"|'([^'\n\0]{2,200})'""")


def plain_path(path: Path) -> Path:
    """Absolute and without '..', but with its links as they are."""
    return Path(os.path.normpath(path.absolute()))


def read_code(path: Path, edited: Mapping[Path, bytes]) -> bytes:
    """In a form that tools take, also if it was saved on Windows."""
    content = edited[path] if path in edited else read_bytes(path, NAMED_BYTES)
    if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        content = content.decode("utf-16", errors="replace").encode()
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    if path.name in MAKEFILES:
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return content


def entries_of(folder: Path, deep: bool) -> Iterator[Path]:
    """Files and folders, the nearest first, without what is hidden or was made by a build or a run."""
    waiting = deque([folder])
    while waiting:
        with suppress(OSError):
            for path in sorted(waiting.popleft().iterdir()):
                with suppress(OSError):
                    if path.name.startswith(".") or path.name in _PRODUCT_NAMES or _is_product(path):
                        continue
                    yield path
                    if deep and path.is_dir() and not (path.is_symlink() and _leads_up(path)):
                        waiting.append(path)


def _leads_up(link: Path) -> bool:
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)


def _is_product(path: Path) -> bool:
    if path.is_dir():
        return is_run(path) or any((path / name).exists() for name in ("CMakeCache.txt", "pyvenv.cfg", "conda-meta"))
    if not path.is_file():
        return True
    if path.suffix in _PRODUCTS or (os.access(path, os.X_OK) and ".so" not in path.suffixes):
        with path.open("rb") as file:
            start = file.read(4)
        return start == b"\x7fELF" or (path.suffix in _PRODUCTS and (path.suffix != ".mod" or start[:2] == b"\x1f\x8b"))
    return False


class Gathered:
    """The copy in which a program runs. A file's place in it is an absolute path, most often the file's own."""

    def __init__(self, selected: Selected, current: Path, edited: Mapping[Path, bytes]) -> None:
        self._home, self._current, self._edited = selected.home, current, edited
        self.origins: dict[Path, Path] = {}
        self.contents: dict[Path, bytes] = {}
        self.folders = {selected.home}
        self.too_large: dict[Path, Path] = {}
        self._unasked: dict[Path, Path] = {}
        self._room = NAMED_BYTES
        self._scan(selected.sources)
        for folder in {source.parent for source in selected.sources}:
            self._offer(folder, folder, deep=selected.recipe != "apart")

    @property
    def root(self) -> Path:
        return Path(os.path.commonpath([*self.folders, *(place.parent for place in self.origins | self.too_large)]))

    def argument(self, word: str) -> str:
        """Bring what the word names from the current folder. It changes only where its place is taken."""
        prefix, name = re.fullmatch(r"(-[IL]|-{0,2}[\w-]+=|)(.*)", word, re.DOTALL).groups()  # type: ignore[union-attr]
        for head, path in (("", word), (prefix, name)):
            if path and not Path(path).anchor and _exists(real := plain_path(self._current / path)):
                place = plain_path(self._home / path)
                if self._is_taken(place, real):
                    place, word = real, head + os.path.relpath(real, self._home)
                self._bring(place, real)
                return word.replace(os.sep, "/")  # the host is POSIX, whatever the desktop is
        if "/" in name and not name.startswith("/") and _exists(self._current / Path(name).parent):
            self.folders.add(plain_path(self._home / Path(name).parent))  # for a file that is to be written there
        return word

    def finish(self) -> None:
        """Fill the rest of the room with the files that merely lie there: code first, and then the smallest."""
        sizes = {place: real.stat().st_size for place, real in self._unasked.items() if place not in self.origins}
        room = UNASKED_BYTES
        for place in sorted(sizes, key=lambda place: (not is_code(place), sizes[place])):
            if sizes[place] > room and not is_code(place):
                self.too_large[place] = self._unasked[place]
                continue
            room -= sizes[place] * (not is_code(place))
            with suppress(UserError):  # one that cannot be read is not known to be needed
                self._take(place, self._unasked[place])

    def _is_taken(self, place: Path, real: Path) -> bool:
        return place != real and (_exists(place) or self.origins.get(place, real) != real)

    def _bring(self, place: Path, real: Path) -> None:
        if not real.is_dir():
            self._take(place, real)
        elif not self._home.is_relative_to(real):
            self._offer(place, real, deep=True)
        else:
            self._offer(place, real, deep=False)

    def _take(self, place: Path, real: Path) -> None:
        if place in self.origins:
            return
        if real not in self._edited and real.stat().st_size > self._room:
            self.too_large[place] = real
            return
        content = (
            read_code(real, self._edited) if is_code(real) or real in self._edited else read_bytes(real, NAMED_BYTES)
        )
        self.origins[place], self.contents[place] = real, content
        self._room -= len(content)

    def _offer(self, place: Path, folder: Path, deep: bool) -> None:
        self.folders.add(place)
        for count, path in enumerate(entries_of(folder, deep)):
            if deep and len(self._unasked) + len(self.folders) > MOST_FILES:
                advice = "Give the program a folder of its own, and name large data by an absolute path."
                raise UserError(f"More than {MOST_FILES:,} files would come along.", advice, Place(str(folder)))
            if path.is_dir():
                self.folders.update([place / path.relative_to(folder)] * deep)
            elif deep or count < MOST_FILES // 5 or is_code(path):
                self._unasked.setdefault(place / path.relative_to(folder), path)

    def _scan(self, sources: Sequence[Path]) -> None:
        """Follow includes and imports, and bring the files and folders that the code names."""
        waiting, seen = deque(sources), set(sources)
        while waiting:
            source = waiting.popleft()
            self._take(source, source)
            text = self.contents[source] if source in self.contents else read_code(source, self._edited)
            found = [plain_path(source.parent / name) for name in _names(_INCLUDED.findall(text))]
            if source.suffix == ".py":
                lines = b" ".join(re.findall(rb"(?m)^[ \t]*(?:from|import) .*", text))
                for name in _names(re.findall(rb"[\w\x80-\xff]+", lines)):
                    found.append(self._home / f"{name}.py")
                    if _exists(package := self._home / name) and package.is_dir():
                        self._offer(package, package, deep=True)
            fresh = [path for path in dict.fromkeys(found) if path not in seen and _exists(path) and path.is_file()]
            seen.update(fresh)
            waiting.extend(fresh)
            for name in _names(first or second for first, second in _QUOTED.findall(text)):
                self._bring_quoted(name)

    def _bring_quoted(self, name: str) -> None:
        """Of a name such as "data/part%d.txt" or "out/result", the folder is all that can be known."""
        parts = Path(name).parts
        if not parts or parts[-1] == ".." or any(part.startswith(".") and part != ".." for part in parts):
            return
        for path in (Path(name), Path(name).parent):
            place = plain_path(self._home / path)
            for real in (place, plain_path(self._current / path)) if path.name not in ("", "..") else ():
                with suppress(OSError, UserError):
                    if real.exists() and not _is_product(real):
                        self._bring(place, real)
                        return


def _names(found: Iterable[bytes]) -> list[str]:
    names = dict.fromkeys(name.strip().decode(errors="replace") for name in found)
    return [name for name in names if name and name.isprintable() and not os.path.isabs(name)]  # noqa: PTH117


def _exists(path: Path) -> bool:
    """Any text may be tried as a path, also one that is too long to be one."""
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113

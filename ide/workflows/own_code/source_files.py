"""Hand-written sources as an editor sees them: which files there are, and their text."""

import codecs
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_bytes, write_atomically
from groundwork.findings import Place
from ide.workflows.own_code.gathering import MOST_FILES, NAMED_BYTES, entries_of, plain_path
from ide.workflows.own_code.selecting import BUILD_FILES, is_code
from ide.workflows.results import RunResult

LARGEST_EDITED = 2 * MEBIBYTE
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


@dataclass(frozen=True)
class Sources:
    paths: tuple[Path, ...]  # what is run: files or one folder; none for the sources of a traced command
    root: Path
    files: tuple[Path, ...]
    of_run: bool = False
    of_example: bool = False

    @property
    def is_kept(self) -> bool:
        """Whether they must stay as they are, and so are saved only as a copy."""
        return self.of_run or self.of_example

    @property
    def name(self) -> str:
        if self.of_run:
            return self.root.parent.name
        return (self.paths[0].name if len(self.paths) == 1 else self.root.name) or str(self.root)

    @property
    def current(self) -> Path:
        """Where relative paths in the arguments start."""
        first = self.paths[0] if self.paths else self.root
        return first.parent if is_code(first) else first


@dataclass(frozen=True)
class SourceText:
    """Saving keeps the file's encoding and line ends."""

    content: bytes
    encoding: str
    text: str

    def encoded(self, text: str) -> bytes:
        if "\r\n" in self.content.decode(self.encoding):
            text = text.replace("\n", "\r\n")
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError:
            return text.encode(errors="replace")


def source_text(content: bytes) -> SourceText:
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), "utf-8")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:  # compilers take any bytes in comments, and Latin-1 gives each back as it was
        text = content.decode(encoding := "latin-1")
    return SourceText(content, encoding, text.replace("\r\n", "\n"))


def read_source(path: Path) -> SourceText:
    source = source_text(read_bytes(path, LARGEST_EDITED))
    if "\0" in source.text:
        raise UserError("This is not a text file.", "Open it with another program.", Place(str(path)))
    return source


def list_sources(named: Sequence[Path]) -> Sources:
    paths = tuple(map(plain_path, named))
    for path in paths:
        if not path.exists():
            raise UserError("There is no such file.", "Check its name and folder.", Place(str(path)))
    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in paths)
    deep = any(path.is_dir() or path.name in BUILD_FILES for path in paths)
    files = _ordered(
        [*(path for path in paths if path.is_file()), *(f for each in folders for f in _files(each, deep))]
    )
    if not any(map(is_code, files)):
        advice = "Choose a run, or a folder with code in C, C++, Fortran or Python."
        raise UserError("This is not a run folder, and holds no source file.", advice, Place(str(paths[0])))
    return Sources(paths, Path(os.path.commonpath(list(folders))), files)


def sources_of_run(result: RunResult) -> Sources:
    """A run may be someone else's, so nothing in it leads to a file outside."""
    root = plain_path(result.folder.sources)

    def is_inside(path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(Path(os.path.realpath(root.parent)) / root.name)

    paths = [plain_path(root / name) for name in result.manifest.sources if name.isprintable()]
    return Sources(tuple(filter(is_inside, paths)), root, _ordered(list(filter(is_inside, _files(root, True)))), True)


def copy_sources(sources: Sources, edited: Mapping[Path, bytes], folder: Path) -> Sources:
    targets = {path: folder / path.relative_to(sources.root) for path in (*sources.files, *edited)}
    if taken := next((target for target in targets.values() if target.exists()), None):
        raise UserError("There is such a file already.", "Choose an empty folder.", Place(str(taken)))
    for path, target in targets.items():
        write_atomically(target, edited[path] if path in edited else read_bytes(path, NAMED_BYTES))
    return list_sources([folder / path.relative_to(sources.root) for path in sources.paths] or [folder])


def _files(folder: Path, deep: bool) -> list[Path]:
    return [path for path in islice(entries_of(folder, deep), MOST_FILES) if path.is_file()]


def _ordered(files: Sequence[Path]) -> tuple[Path, ...]:
    return tuple(sorted(set(files), key=lambda path: (not is_code(path), len(path.parts), path)))

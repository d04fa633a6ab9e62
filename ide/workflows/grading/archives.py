"""Reading what a student handed in: an archive, a folder, or one file. Nothing is written, and nothing executed."""

import bz2
import gzip
import io
import lzma
import os
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_bytes
from ide.workflows.labs.programs import is_drawing, is_source

MOST_BYTES, MOST_FILES, MOST_DEPTH = 32 * MEBIBYTE, 2000, 20
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

_CLUTTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
_BUILT = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # only what is built here is believed
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error),
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError, RecursionError, IndexError),
)
_AGAIN = "Hand in the archive that 'rankloom lab hand-in' makes, or a .zip of the program."


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def student_name(path: Path) -> str:
    name = os.fsencode(path.name).decode(errors="replace")
    if path.is_dir():
        return name
    suffix = next((each for each in (*ARCHIVE_SUFFIXES, ".loom.yaml") if name.lower().endswith(each)), path.suffix)
    return name[: len(name) - len(suffix)] or name


def read_hand_in(path: Path) -> dict[str, bytes]:
    """Its files by relative POSIX path. A UserError says why it is refused."""
    files = _Files()
    try:
        if path.is_symlink():
            raise _not_plain(path.name)
        if path.is_dir():
            _read_folder(path, path, files)
        elif is_drawing(path.name) or is_source(path.name):
            files.add(path.name, path.stat().st_size, partial(read_bytes, path))
        else:
            _read_archive(read_bytes(path, MOST_BYTES), files)
        # A learning platform gives each student a folder, with the archive in it.
        inner = [name for name in files.contents if name.lower().endswith(ARCHIVE_SUFFIXES)]
        if len(inner) == 1 and not files.has_program:
            content, files = files.contents[inner[0]], _Files()
            _read_archive(content, files)
    except _DAMAGE as error:
        raise UserError(f"The hand-in is damaged, or cannot be read ({str(error)[:100]}).", _AGAIN) from None
    if not files.has_program:
        raise UserError("The hand-in holds no drawing, and no source in C, C++, Fortran or Python.", _AGAIN)
    return files.contents


class _Files:
    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self._room, self._seen = MOST_BYTES, 0

    @property
    def has_program(self) -> bool:
        return any(is_drawing(last := name.rpartition("/")[2]) or is_source(last) for name in self.contents)

    def wanted(self, name: str) -> str | None:
        """The plain form of the name, or None for clutter."""
        self._seen += 1
        path = PureWindowsPath(name)  # which takes both kinds of slash
        if self._seen > MOST_FILES:
            raise _too_many()
        if path.anchor or ".." in path.parts:
            raise UserError(f"The path '{name[:100]}' leaves the hand-in's folder.", _AGAIN)
        if len(path.parts) > MOST_DEPTH:
            raise UserError(f"The hand-in's folders are nested more than {MOST_DEPTH} deep.", _AGAIN)
        if not path.parts or any(map(is_clutter, path.parts)):
            return None
        return "".join(each if each.isprintable() else "_" for each in path.as_posix())

    def add(self, name: str, size: int, read: Callable[[int], bytes]) -> None:
        if not (plain := self.wanted(name)):
            return
        if size > self._room or len(content := read(self._room + 1)) > self._room:
            raise _too_large()
        self._room -= len(content)
        if not content.startswith(_BUILT):
            self.contents[plain] = content


def _read_folder(top: Path, folder: Path, files: _Files) -> None:
    for path in sorted(folder.iterdir()):
        name, status = path.relative_to(top).as_posix(), path.lstat()
        if stat.S_ISREG(status.st_mode):
            files.add(name, status.st_size, partial(read_bytes, path))
        elif files.wanted(name):
            if not stat.S_ISDIR(status.st_mode):
                raise _not_plain(name)
            _read_folder(top, path, files)


def _read_archive(content: bytes, files: _Files) -> None:
    if content.startswith(b"PK"):
        return _read_zip(content, files)
    for magic, opener in _DECOMPRESSORS.items():
        if content.startswith(magic):
            with opener(io.BytesIO(content)) as stream:
                content = stream.read(MOST_BYTES + 1)
            if len(content) > MOST_BYTES:
                raise _too_large()
            break
    if content[257:262] != b"ustar":
        raise UserError("The hand-in is not a zip or tar archive, a drawing, or a source file.", _AGAIN)
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:", encoding="utf-8") as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                files.add(member.name, member.size, file.read)
            elif files.wanted(member.name) and not member.isdir():
                raise _not_plain(member.name)
    return None


def _read_zip(content: bytes, files: _Files) -> None:
    if content.count(b"PK\x01\x02") > MOST_FILES:  # before each has become an object
        raise _too_many()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            name, kind = member.filename, stat.S_IFMT(member.external_attr >> 16)
            if member.is_dir() or name.endswith("\\") or kind not in (0, stat.S_IFREG):
                if files.wanted(name) and kind not in (0, stat.S_IFREG, stat.S_IFDIR):
                    raise _not_plain(name)
                continue
            # zipfile would expand the other methods without a bound.
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise UserError("The archive has a password, or an unusual compression.", _AGAIN)
            with archive.open(member) as file:
                files.add(name, member.file_size, file.read)


def _not_plain(name: str) -> UserError:
    return UserError(f"'{name[:100]}' is a link or a device.", "Hand in plain files only.")


def _too_large() -> UserError:
    return UserError(f"The hand-in holds more than {MOST_BYTES // MEBIBYTE} MiB.", "Leave out runs and large data.")


def _too_many() -> UserError:
    return UserError(f"The hand-in holds more than {MOST_FILES:,} files.", "Leave out runs and build folders.")

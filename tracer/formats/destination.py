"""Where an export goes. It appears whole or not at all, and takes the place of nothing but an earlier export."""

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place

_HEAD = 4096
_OUR_FILES = re.compile(rb'\A\{"otherData":\{"exporter":"Rankloom"|\A%EventDef .*\n0 R 0 Program\n0 T R Thread\n', re.S)
_OUR_ANCHOR = re.compile(rb"\A\x03\x42OTF2\0.{39}\0Rankloom\0", re.S)
_LITTER = {".DS_Store", "Thumbs.db"}  # what file managers leave in a folder that was looked at


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD)


def _names(folder: Path) -> set[str]:
    return {entry.name for entry in folder.iterdir()} - _LITTER


def _is_archive(folder: Path) -> bool:
    return (
        _names(folder) == {"traces", "traces.def", "traces.otf2"}
        and bool(_OUR_ANCHOR.match(_head(folder / "traces.otf2")))
        and all(re.fullmatch(r"\d+\.(evt|def)", name) for name in _names(folder / "traces"))
    )


def _is_tables(folder: Path) -> bool:
    """Its trace.csv lists the others."""
    head = _head(folder / "trace.csv")
    listed = {name.decode() for name in re.findall(rb"^table,(\w+\.csv)", head, re.M)}
    return head.startswith(b"key,value\r\nexporter,Rankloom\r\n") and _names(folder) <= {"trace.csv", *listed}


def check_destination(path: Path, is_folder: bool, example: str) -> None:
    """Refuse a place that holds anything of the user's."""
    where, another = Place(str(path)), f"Name a new {'folder' if is_folder else 'file'}, such as {example}."
    try:
        if not path.exists():
            return
        if not (path.is_dir() or path.is_file()):
            raise UserError("This is a device or a pipe.", another, where)
        if path.is_dir() != is_folder:
            raise UserError(
                "This is a file, and the format needs a folder." if is_folder else "This is a folder.", another, where
            )
        if is_folder and path.samefile(Path.cwd()):
            raise UserError("This is the current folder, and an export takes the place of its folder.", another, where)
        tests: tuple[Callable[[Path], object], ...] = (
            (lambda at: not _names(at), _is_archive, _is_tables)
            if is_folder
            else (lambda at: not _head(at), lambda at: _OUR_FILES.match(_head(at)))
        )
        if not any(test(path) for test in tests):
            what = "This folder holds something other than" if is_folder else "This file exists, and is not"
            raise UserError(f"{what} an earlier export, so it is left as it is.", another, where)
    except OSError as error:
        raise UserError(f"This place cannot be looked at: {error.strerror}.", another, where) from None


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield a new folder, which takes the place of `path` once the block has ended well."""
    target, name = Path(os.path.realpath(path)), uuid.uuid4().hex
    new, old = target.parent / f".{name}.tmp", target.parent / f".{name}.old"
    try:
        new.mkdir(parents=True)
        try:
            yield new
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(new, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        message = f"The folder cannot be written: {error.strerror or error}."
        raise UserError(message, "Choose another place, or make room there.", Place(str(path))) from None

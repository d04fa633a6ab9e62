"""Reading what people saved, and writing so that nothing is lost."""

import codecs
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from groundwork.errors import UserError
from groundwork.findings import Place

MEBIBYTE = 1 << 20


def read_bytes(path: Path, limit: int) -> bytes:
    where = Place(str(path))
    try:
        if path.exists() and not path.is_file():
            raise UserError("This is not a file.", "Name a file, not a folder or a device.", where)
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except FileNotFoundError:
        raise UserError("There is no such file.", "Check its name and folder.", where) from None
    except OSError as error:
        raise UserError(f"The file cannot be read: {error.strerror}.", "Check its permissions.", where) from None
    if len(content) > limit:
        raise UserError(f"The file is larger than the limit of {limit / MEBIBYTE:g} MiB.", "Make it smaller.", where)
    return content


def read_text(path: Path, limit: int = MEBIBYTE) -> str:
    """The file's text, with its line ends as they are: UTF-8, or UTF-16 where a byte order mark says so."""
    content = read_bytes(path, limit)
    try:
        return content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError as error:
        where = Place(str(path), content.count(b"\n", 0, error.start) + 1)
        raise UserError("This line is not UTF-8 text.", "Save the file with the encoding UTF-8.", where) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` once the block has ended well."""
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{uuid.uuid4().hex}.tmp{target.suffix}"
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):  # renaming would remove the device itself
            raise UserError("This is a device or a pipe.", "Name a file.", Place(str(path)))
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        message = f"The file cannot be written: {error.strerror or error}."
        raise UserError(message, "Choose another place, or make room there.", Place(str(path))) from None


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def check_format(found: object, newest: int, what: str, where: Place) -> None:
    """Refuse a stored thing whose format version is missing, or newer than this release knows."""
    if type(found) is not int or found < 1:
        raise UserError(f"This {what} has no valid format version.", f"Set 'format' to {newest}.", where)
    if found > newest:
        message = f"This {what} has format {found}, and this Rankloom reads formats up to {newest}."
        raise UserError(message, "Upgrade Rankloom to open it.", where)


def read_versioned_json(path: Path, newest: int, what: str, limit: int = 64 * MEBIBYTE) -> dict[str, Any]:
    try:
        document = json.loads(read_text(path, limit))
    except (ValueError, RecursionError) as error:
        where = Place(str(path), getattr(error, "lineno", None))
        advice = "Copy it again, or mend it: JSON takes no comments, and no comma after the last item."
        raise UserError(f"This {what} is damaged: it is not valid JSON.", advice, where) from None
    check_format(document.get("format") if isinstance(document, dict) else None, newest, what, Place(str(path)))
    return dict(document)


def write_versioned_json(path: Path, version: int, document: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps({"format": version, **document}, indent=2) + "\n")

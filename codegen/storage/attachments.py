"""The further sources and input files that a drawing lists under `files`."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from codegen.model.drawing import Drawing
from groundwork.errors import FindingsError, UserError
from groundwork.files import MEBIBYTE, read_bytes, write_atomically
from groundwork.findings import Place

MAX_BYTES = 256 * MEBIBYTE


def attachment_path(name: str) -> str:
    """The name as a relative POSIX path. A drawing from someone else must not reach outside its own folder."""
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts or not path.parts or not name.isprintable():
        advice = "Put the file in the drawing's folder or below it, and name it from there."
        raise UserError(f"'{name}' is not a path within the drawing's folder.", advice)
    return str(PurePosixPath(*path.parts))


def _read_within(folder: Path, path: str) -> bytes:
    # realpath, unlike Path.resolve, does not raise on links that form a circle.
    if not Path(os.path.realpath(folder / path)).is_relative_to(os.path.realpath(folder)):
        advice = "Put a copy of the file in place of the link."
        raise UserError(f"A link leads '{path}' out of the drawing's folder.", advice)
    return read_bytes(folder / path, MAX_BYTES)


def read_attached_files(drawing: Drawing, folder: Path | None) -> dict[str, bytes]:
    contents = {}
    for index, name in enumerate(drawing.files):
        try:
            if folder is None:
                raise UserError("The drawing has no folder to take it from.", "Save the drawing beside that file.")
            path = attachment_path(name)
            contents[path] = _read_within(folder, path)
        except UserError as error:
            fault = error.findings[0]
            placed = replace(
                fault, message=f"The listed file '{name}': {fault.message}", where=Place(key=f"files.{index}")
            )
            raise FindingsError([placed]) from None
    return contents


def copy_attached_files(drawing: Drawing, source_folder: Path, target_folder: Path) -> None:
    """Bring along those that exist and that the target lacks: a file that is there already is its owner's."""
    for path in map(attachment_path, drawing.files):
        if (source_folder / path).is_file() and not (target_folder / path).exists():
            write_atomically(target_folder / path, _read_within(source_folder, path))

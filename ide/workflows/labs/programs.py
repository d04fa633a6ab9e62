"""Finding the program among a student's files, however they are wrapped."""

from collections.abc import Sequence
from pathlib import Path

from codegen.storage.files import SUFFIX
from groundwork.errors import UserError
from ide.workflows.labs.library import files_in
from ide.workflows.own_code.selecting import BUILD_FILES
from remote.building.languages import language_of


def is_drawing(name: str) -> bool:
    """Browsers and editors make "ring.loom (1).yaml" and "ring.loom.yml" of it."""
    return ".loom" in name.lower() and name.lower().endswith((".yaml", ".yml"))


def is_source(name: str) -> bool:
    return bool(language_of(name)) or name in BUILD_FILES


def find_program(folder: Path) -> Path:
    """A drawing, or else a folder of sources. Beside a drawing, sources may be generated, and are not believed."""
    files = list(files_in(folder))
    if drawings := [path for path in files if is_drawing(path.name)]:
        return _nearest(drawings, folder, "drawings")
    if homes := list(dict.fromkeys(path.parent for path in files if is_source(path.name))):
        return _nearest(homes, folder, "folders of sources")
    raise UserError(f"There is no drawing (NAME{SUFFIX}) and no source in C, C++, Fortran or Python.")


def _nearest(paths: Sequence[Path], folder: Path, what: str) -> Path:
    nearest = [path for path in paths if len(path.parts) == min(len(each.parts) for each in paths)]
    if len(nearest) > 1:
        names = ", ".join(path.relative_to(folder).as_posix() for path in nearest[:5])
        raise UserError(f"There are several {what}: {names}.", "Keep only the one that is to be checked.")
    return nearest[0]

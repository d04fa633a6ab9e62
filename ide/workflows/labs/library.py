"""The labs that ship with Rankloom, and copies of a lab for a student or a lecturer."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from groundwork.errors import UserError, did_you_mean
from groundwork.files import MEBIBYTE, read_bytes, write_atomically
from groundwork.findings import Place
from ide.workflows.labs.lab import HIDDEN, INSTRUCTIONS, LAB_FILE, PICTURES, SOLUTION, START, WORK, Lab
from ide.workflows.labs.reading import lies_within, load_lab
from ide.workflows.own_code.gathering import entries_of

SHIPPED = Path(__file__).with_name("shipped")
_LARGEST_COPIED = 32 * MEBIBYTE


def shipped_labs() -> dict[str, Path]:
    """In the order of a course. The number that gives it is no part of the name."""
    return {path.parent.name.partition("-")[2]: path.parent for path in sorted(SHIPPED.glob(f"*/{LAB_FILE}"))}


def find_lab(name: str) -> Lab:
    """A lab's folder, its lab.yaml, or the name of one that is shipped, which a student's copy does not hide."""
    path, shipped = Path(name), shipped_labs()
    if name in shipped and not (path / START).is_dir():
        return load_lab(shipped[name])
    if not os.path.exists(path):  # noqa: PTH110
        advice = did_you_mean(name, shipped, f"Name a lab's folder, or one of: {', '.join(shipped)}.")
        raise UserError(f"There is no lab '{name}'.", advice)
    return load_lab(path.parent if path.name == LAB_FILE else path)


def copy_around(path: Path) -> Path | None:
    """The student's copy of a lab that this is, or whose work it is part of."""
    path = path.absolute()
    candidates = [path.parent if path.name == LAB_FILE else path]
    candidates += [each.parent for each in (path, *path.parents) if each.name == WORK]
    return next((each for each in candidates if os.path.isfile(each / LAB_FILE) and (each / WORK).is_dir()), None)  # noqa: PTH113


def open_copy(path: Path) -> Lab:
    if folder := copy_around(path):
        return load_lab(folder)
    advice = "Go to the folder that 'rankloom lab start' made. A lecturer's folder is tried with 'rankloom lab verify'."
    raise UserError(f"This is not a student's copy of a lab, with {LAB_FILE} and {WORK}/.", advice, Place(str(path)))


def start_lab(lab: Lab, target: Path) -> Lab:
    """A student's copy. It gets only what is known to be meant for students."""
    if not lab.starter.is_dir():
        raise UserError(f"The lab has no folder {START}/.", "Put the starting program there.", Place(str(lab.folder)))
    named = [
        path for check in lab.checks if not check.hidden for path in (*check.files.values(), *check.inputs.values())
    ]
    public = [lab.folder / LAB_FILE, lab.folder / INSTRUCTIONS, *files_in(lab.folder / PICTURES), *named]
    files = {path.relative_to(lab.folder): path for path in public}
    files |= {WORK / path.relative_to(lab.starter): path for path in files_in(lab.starter)}
    for path in files.values():
        if any(lies_within(path, lab.folder / secret) for secret in (SOLUTION, HIDDEN)):
            raise UserError("This link leads to what students must not get.", "Remove it.", Place(str(path)))
    return _copy(lab, files, target)


def new_lab(model: Lab, target: Path) -> Lab:
    """A lecturer's copy, with the solution and the hidden checks."""
    return _copy(model, {path.relative_to(model.folder): path for path in files_in(model.folder)}, target)


def files_in(folder: Path) -> Iterator[Path]:
    """Without what is hidden, built, or a run."""
    return (path for path in entries_of(folder, deep=True) if path.is_file())


def _copy(lab: Lab, files: Mapping[Path, Path], target: Path) -> Lab:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError("This exists already.", "Name a new or empty folder.", Place(str(target)))
    for path in files.values():
        if not lies_within(path, lab.folder):
            raise UserError("This link leads out of the lab.", "Put a copy of the file in its place.", Place(str(path)))
    contents = {name: read_bytes(path, _LARGEST_COPIED) for name, path in files.items()}
    for name, content in contents.items():
        write_atomically(target / name, content)
    return load_lab(target)

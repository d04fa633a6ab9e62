"""Machine models as files: the user's own, and the typical ones that come with Rankloom."""

import os
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path
from pydantic import ValidationError

from groundwork.errors import UserError, did_you_mean
from groundwork.files import MEBIBYTE, read_versioned_json, write_versioned_json
from groundwork.findings import Place
from viz.analysis.machines.model import Machine

FORMAT = 1
DEFAULT = "shared-memory"
_TYPICAL = Path(__file__).with_name("typical")


def typical_machines() -> list[str]:
    return sorted(path.stem for path in _TYPICAL.glob("*.json"))


def _kept_folder() -> Path:
    return user_data_path("rankloom", appauthor=False) / "machines"


def keep_machine(machine: Machine) -> Path:
    """In the user's data folder, in place of the host's last model."""
    path = _kept_folder() / f"{quote(machine.name, safe='')}.json"
    save_machine(machine, path)
    return path


def kept_machines() -> list[Path]:
    """The newest last."""
    return sorted((path for path in _kept_folder().glob("*.json") if path.is_file()), key=os.path.getmtime)


def named_machines() -> dict[str, Path]:
    """The default, the other typical ones, and the hosts that have been calibrated."""
    typical = {name: _TYPICAL / f"{name}.json" for name in (DEFAULT, *typical_machines())}
    return typical | {path.stem: path for path in kept_machines() if path.stem not in typical}


def find_machine(name: str | Path) -> Machine:
    """A file, or else a machine by its name."""
    path, named = Path(name), named_machines()
    if str(name) in named and not path.is_file():
        return load_machine(named[str(name)])
    if not path.exists():
        advice = f"Name a file that 'rankloom calibrate' wrote, or one of {', '.join(named)}."
        if Path(f"{name}.json").is_file():
            advice = f"Did you mean '{name}.json'?"
        raise UserError(f"There is no machine model '{name}'.", did_you_mean(str(name), named, advice))
    return load_machine(path)


def load_machine(path: Path) -> Machine:
    document = read_versioned_json(path, FORMAT, "machine model", MEBIBYTE)
    del document["format"]
    try:
        return Machine.model_validate(document, strict=True)
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")  # a misspelt key also lacks
        key = ".".join(map(str, first["loc"]))
        message = {
            "missing": f"This machine model lacks '{key}'.",
            "extra_forbidden": f"A machine model has no key '{key}'.",
        }.get(first["type"], f"'{key}' is wrong: {first['msg'].removeprefix('Value error, ')}.")
        advice = "Times are in seconds and sizes in bytes, as numbers without quotes; 'rankloom calibrate' writes them."
        raise UserError(message, advice, Place(str(path))) from None


def check_replaceable(path: Path) -> None:
    """A new model may take the place of an old one, and of nothing else."""
    if path.is_dir():
        raise UserError("This is a folder, and a machine model is a file.", "Name a file.", Place(str(path)))
    if path.is_file() and path.stat().st_size:
        try:
            load_machine(path)
        except UserError:
            advice = "Choose another name, or delete it first."
            raise UserError("This exists already, and is no machine model.", advice, Place(str(path))) from None


def save_machine(machine: Machine, path: Path) -> None:
    write_versioned_json(path, FORMAT, machine.model_dump(mode="json", exclude_none=True))

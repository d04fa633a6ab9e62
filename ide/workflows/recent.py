"""The drawings and runs that were opened last. The list is a convenience: a fault in it is never in the way."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_versioned_json, write_versioned_json

_FORMAT, _MOST = 1, 10


def recent_paths() -> list[Path]:
    try:
        names = read_versioned_json(_list_file(), _FORMAT, "list", MEBIBYTE).get("paths")
    except UserError:
        return []
    return [Path(name) for name in names if isinstance(name, str)][:_MOST] if isinstance(names, list) else []


def remember(path: Path) -> None:
    if (known := recent_paths())[:1] != [path]:
        keep_recent([path, *(each for each in known if each != path)])


def keep_recent(paths: list[Path]) -> None:
    with suppress(UserError):
        write_versioned_json(_list_file(), _FORMAT, {"paths": [str(path) for path in paths[:_MOST]]})


def _list_file() -> Path:
    return user_state_path("rankloom", appauthor=False) / "recent.json"

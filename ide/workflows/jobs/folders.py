"""Finding a folder for a new run, without losing anything that is not an old run."""

import re
import shutil
import time
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.words import counted
from tracer.runs import RunFolder

_ELSEWHERE = "Name a new or empty folder for the run."
_KEPT_DAYS, _ALWAYS_KEPT = 30, 20
_GIVEN_NAME = re.compile(r"[\w-]+-\d{8}-\d{6}(-\d+)?")


def runs_folder() -> Path:
    """Where runs go that were given no folder."""
    return user_data_path("rankloom", appauthor=False) / "runs"


def claim_run_folder(wanted: Path | None, name: str, inputs: Iterable[Path]) -> RunFolder:
    """The wanted folder, with any earlier run still in it, or else a new one. `inputs` are what is to be run."""
    path = wanted or runs_folder()
    try:
        if wanted is None:
            return RunFolder(_new_folder(path, name))
        if path.exists() and not path.is_dir():
            raise UserError("This is a file, and a run is a folder.", _ELSEWHERE, Place(str(path)))
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            _check_replaceable(RunFolder(path), inputs)
        return RunFolder(path)
    except OSError as error:
        message = f"The run cannot be written: {error.strerror or error}."
        raise UserError(message, "Choose another place, or make room there.", Place(str(path))) from None


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()  # a name in every locale
    word = re.sub(r"\W+", "-", plain)[:40].strip("-") or "run"
    stem = f"{word}-{time.strftime('%Y%m%d-%H%M%S')}"
    numbers, path = count(2), parent / stem
    while True:
        try:
            path.mkdir()
        except FileExistsError:
            path = parent / f"{stem}-{next(numbers)}"
        else:
            return path


def prune_runs(inputs: Iterable[Path]) -> list[str]:
    """Delete the old runs that nobody named, moved or added to. Gives what there is to say about the folder."""
    folder, needed, found, deleted = runs_folder(), [path.resolve() for path in inputs], [], 0
    for manifest in folder.glob("*/run.json"):
        with suppress(OSError):
            found.append((manifest.stat().st_mtime, manifest.parent))
    for ended, path in sorted(found, reverse=True)[_ALWAYS_KEPT:]:
        run = RunFolder(path)
        if time.time() - ended < _KEPT_DAYS * 24 * 3600 or not _GIVEN_NAME.fullmatch(path.name):
            continue
        with suppress(OSError):
            untouched = set(path.iterdir()) <= {run.manifest_file, *_parts(run)}
            if untouched and not any(each.is_relative_to(path.resolve()) for each in needed):
                shutil.rmtree(path)
                deleted += 1
    rule = f"Runs in {folder} are deleted after {_KEPT_DAYS} days, but for the last {_ALWAYS_KEPT}."
    rule += " Move or rename one to keep it."
    if deleted:
        return [f"Deleted {counted(deleted, 'old run')}. {rule}"]
    return [rule] if len(found) % _ALWAYS_KEPT == 1 else []  # with the first run, and now and then


def _parts(run: RunFolder) -> tuple[Path, ...]:
    logs = run.build_log, run.stdout, run.stderr, run.rank_outputs
    return run.trace, run.raw, run.files, run.partial_files, run.sources, run.drawing, run.search, *logs


def _check_replaceable(run: RunFolder, inputs: Iterable[Path]) -> None:
    where = Place(str(run.path))
    try:
        run.read_manifest()
    except UserError:
        raise UserError("This folder is not empty, and is not a run that can be replaced.", _ELSEWHERE, where) from None
    for path in inputs:
        if path.resolve().is_relative_to(run.path.resolve()):
            raise UserError(f"This run cannot be replaced: it holds {path}, which is to be run.", _ELSEWHERE, where)
    if run.job_file.exists():
        advice = "Name another folder, or collect or clean the job with 'rankloom jobs'."
        raise UserError("The job of this run is still going on, or was never collected.", advice, where)


def clear_run(run: RunFolder) -> None:
    """What the user has added beside the run's own parts, such as a picture, stays."""
    _check_replaceable(run, ())  # another job may have taken the folder meanwhile
    # The manifest is left to be overwritten, so the folder is a run at every moment.
    for part in _parts(run):
        if part.is_dir() and not part.is_symlink():
            shutil.rmtree(part)
        else:
            part.unlink(missing_ok=True)

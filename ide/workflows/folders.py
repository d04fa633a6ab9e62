"""Finding a folder for a new run, without losing anything that is not an old run."""

import re
import shutil
import time
import unicodedata
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from groundwork.errors import UserError
from groundwork.findings import Place
from tracer.runs import RunFolder

_ELSEWHERE = "Name a new or empty folder for the run."


def claim_run_folder(wanted: Path | None, name: str, inputs: Iterable[Path]) -> RunFolder:
    """The wanted folder, cleared of an earlier run, or else a new one. `inputs` are the files that are to be run."""
    path = wanted or user_data_path("rankloom", appauthor=False) / "runs"
    try:
        if wanted is None:
            return RunFolder(_new_folder(path, name))
        if path.exists() and not path.is_dir():
            raise UserError("This is a file, and a run is a folder.", _ELSEWHERE, Place(str(path)))
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            _clear(RunFolder(path), inputs)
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


def _clear(run: RunFolder, inputs: Iterable[Path]) -> None:
    """What the user has added beside the run's own parts, such as a picture, stays."""
    where = Place(str(run.path))
    try:
        run.read_manifest()
    except UserError:
        raise UserError("This folder is not empty, and is not a run that can be replaced.", _ELSEWHERE, where) from None
    for path in inputs:
        if path.resolve().is_relative_to(run.path.resolve()):
            raise UserError(f"This run cannot be replaced: it holds {path}, which is to be run.", _ELSEWHERE, where)
    if run.job_file.exists():
        advice = "Wait for it to end, name another folder, or delete this one."
        raise UserError("The job of this run is still going on, or was never collected.", advice, where)
    # The manifest is left to be overwritten, so the folder is a run at every moment.
    for part in (run.trace, run.raw, run.files, run.sources, run.drawing, run.build_log, run.stdout, run.stderr):
        if part.is_dir() and not part.is_symlink():
            shutil.rmtree(part)
        else:
            part.unlink(missing_ok=True)

"""The runs of the past: those in the user's data folder, and those opened lately from elsewhere."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from ide.workflows.jobs.folders import clear_run, runs_folder
from ide.workflows.recent import keep_recent, recent_paths
from tracer.runs import Manifest, RunFolder
from tracer.store import stored_duration

MOST_LISTED = 500


@dataclass(frozen=True)
class PastRun:
    path: Path
    when: datetime
    manifest: Manifest | None = None
    duration: int | None = None  # nanoseconds; None without a trace
    fault: str = ""  # why it cannot be read

    @property
    def name(self) -> str:
        return self.manifest.name if self.manifest else self.path.name

    @property
    def status(self) -> str:
        return self.manifest.status.replace("_", " ") if self.manifest and not self.fault else "damaged"


def past_runs(also: Iterable[Path] = ()) -> list[PastRun]:
    """The newest first. No events are read."""
    stamps: dict[Path, float] = {}
    for path in (*(manifest.parent for manifest in runs_folder().glob("*/run.json")), *recent_paths(), *also):
        with suppress(OSError, ValueError):
            stamps[path.resolve()] = RunFolder(path).manifest_file.stat().st_mtime
    newest = sorted(stamps, key=stamps.__getitem__, reverse=True)[:MOST_LISTED]
    return sorted((_read(path, stamps[path]) for path in newest), key=lambda run: run.when, reverse=True)


def settings_of(manifest: Manifest) -> str:
    """What it was given: its parameters, or the arguments of code written by hand."""
    given = [f"{name}={value}" for name, value in manifest.parameters.items()]
    return " ".join([*given, *manifest.arguments, *manifest.command[1:]])


def delete_run(path: Path) -> bool:
    """What the user has added to the folder stays. Gives whether the folder has gone."""
    run, where = RunFolder(path), Place(str(path))
    if run.job_file.exists():
        raise UserError("The job of this run is still going on, or was never collected.", "Let it end first.", where)
    try:
        if path.parent == runs_folder().resolve() and not _read(path, 0).manifest:
            shutil.rmtree(path)  # it is ours, however damaged
        else:
            clear_run(run)
            run.manifest_file.unlink()
            with suppress(OSError):
                path.rmdir()
    except OSError as error:
        message = f"The run cannot be deleted: {error.strerror or error}."
        raise UserError(message, "Check its permissions.", where) from None
    keep_recent([each for each in recent_paths() if each.resolve() != path])
    return not path.exists()


def _read(path: Path, stamp: float) -> PastRun:
    run, when, manifest = RunFolder(path), datetime.fromtimestamp(stamp).astimezone(), None
    try:
        manifest = run.read_manifest()
        with suppress(ValueError, OverflowError):
            when = datetime.fromisoformat(manifest.started).astimezone()
        return PastRun(path, when, manifest, stored_duration(run) if run.trace.is_dir() else None)
    except UserError as error:
        return PastRun(path, when, manifest, fault=error.findings[0].message)
    except OSError as error:
        return PastRun(path, when, manifest, fault=f"The run cannot be read: {error.strerror}.")

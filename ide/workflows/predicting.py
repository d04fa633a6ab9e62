"""A prediction as a run of its own, which says in its name what it is."""

import shutil
from datetime import datetime
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.words import format_seconds
from ide.workflows.jobs.folders import claim_run_folder, clear_run
from ide.workflows.results import RunResult
from tracer.runs import RunFolder
from tracer.store import save_trace
from tracer.trace import Trace
from viz.analysis.comparison_words import relative
from viz.analysis.machines.model import Machine

_LABEL = " (predicted)"


def predicted_name(name: str) -> str:
    return name.removesuffix(_LABEL) + _LABEL


def prediction_in_words(given: Trace, predicted: Trace) -> str:
    was, will = (format_seconds(trace.duration / 1e9) for trace in (given, predicted))
    change = relative(given.duration, predicted.duration)
    how = "simulated" if given.origin == "simulated" else "measured"
    return f"Predicted {will}, against {was} {how}" + (f" ({change})." if change else ".")


def save_prediction(source: RunResult, predicted: Trace, machine: Machine, folder: Path | None) -> RunFolder:
    """With the drawing and the sources, so that it opens like the run that it came from."""
    if folder and source.folder.path.resolve().is_relative_to(folder.resolve()):
        raise UserError("The prediction would replace its own run.", "Name another folder.", Place(str(folder)))
    if folder and folder.resolve().is_relative_to(source.folder.sources.resolve()):
        raise UserError("This lies within the run's sources.", "Name another folder.", Place(str(folder)))
    name, now = predicted_name(source.manifest.name), datetime.now().astimezone().isoformat(timespec="seconds")
    run = claim_run_folder(folder, name, ())
    if run.manifest_file.exists():
        clear_run(run)
    changes = {"name": name, "host": machine.label, "started": now, "findings": []}
    run.write_manifest(source.manifest.model_copy(update=changes))
    save_trace(predicted, run.path)
    if source.folder.drawing.is_file():
        shutil.copyfile(source.folder.drawing, run.drawing, follow_symlinks=False)
    if source.folder.sources.is_dir() and not source.folder.sources.is_symlink():
        shutil.copytree(source.folder.sources, run.sources, symlinks=True)
    return run

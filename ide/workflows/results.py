"""A run that has ended, just now or long ago."""

from dataclasses import dataclass
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from tracer.assemble import assemble_trace
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace
from tracer.trace import Trace


@dataclass(frozen=True)
class RunResult:
    folder: RunFolder
    manifest: Manifest
    trace: Trace | None  # None when nothing was recorded

    def required_trace(self) -> Trace:
        """The trace, or an error that says why there is none."""
        return self.trace or load_trace(self.folder.path)


def open_run(path: Path) -> RunResult:
    """The run in this folder, which its run.json may stand for. Nothing is executed."""
    if not path.exists():
        raise UserError("There is no such run.", "Check its name and folder.", Place(str(path)))
    run = RunFolder(path.parent if path == RunFolder(path.parent).manifest_file else path)
    manifest = run.read_manifest()
    if run.trace.is_dir():
        return RunResult(run, manifest, load_trace(run.path))
    # Reading the records may have been stopped. Those of an unfinished run are not all there yet.
    interrupted = run.raw.is_dir() and manifest.status != "unfinished"
    return RunResult(run, manifest, assemble_trace(run, Progress()) if interrupted else None)

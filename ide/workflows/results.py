"""A run that has ended, just now or long ago, or another tool's trace in place of one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from groundwork.errors import FindingsError, UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from tracer.assemble import assemble_trace
from tracer.formats.cache import converted
from tracer.formats.registry import find_trace, is_trace
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace
from tracer.trace import Trace


@dataclass(frozen=True)
class RunResult:
    folder: RunFolder  # of another tool's trace, its file: it has none of a run's parts, and nothing is written there
    manifest: Manifest
    trace: Trace | None  # None when nothing was recorded
    notes: Sequence[str] = ()  # for whoever started it, and not stored
    originals: Mapping[str, Path] = field(default_factory=dict)  # where each file of source/ came from; not stored

    @property
    def is_foreign(self) -> bool:
        """Whether it is another tool's trace, and no run folder."""
        return self.folder.path.is_file()

    def required_trace(self) -> Trace:
        """The trace, or an error that says why there is none."""
        if not self.trace and (reasons := [each for each in self.manifest.findings if each.kind == "no_trace"]):
            raise FindingsError([replace(reasons[0], severity="error", where=Place(str(self.folder.path)))])
        return self.trace or load_trace(self.folder.path)

    def describe_files(self) -> str:
        """Where to find what the program wrote, or nothing if it wrote none."""
        folder = self.folder.files
        names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        more = f" and {len(names) - 3:,} more" * (len(names) > 3)
        return f"The program wrote {', '.join(names[:3])}{more}: see {folder}" if names else ""


def open_trace(path: Path, progress: Progress | None = None) -> RunResult:
    """A run, or another tool's trace as its file or folder: whatever a command takes as TRACE. Nothing is executed."""
    if not os.path.exists(path):  # noqa: PTH110, as Path.exists raises for a name that is too long
        raise UserError("There is no such run or trace.", "Check its name and folder.", Place(str(path)))
    if holds_run(path):
        return open_run(path)
    found = find_trace(path)
    trace = converted(found, progress or Progress())
    name = found.path.name.removesuffix(".gz")
    if name.startswith(("traces.", "eztrace_log.")):  # what Score-P and EZTrace call every trace
        name = found.path.resolve().parent.name or name
    name = os.fsencode(name).decode(errors="replace")
    manifest = Manifest(name=name, language="", ranks=len(trace.ranks), host=found.reader.name, status="succeeded")
    return RunResult(RunFolder(found.path), manifest, trace)


def holds_run(path: Path) -> bool:
    """Whether this is a run's folder or its run.json, and not a trace in JSON that has been given that name."""
    manifest = path if path == RunFolder(path.parent).manifest_file else RunFolder(path).manifest_file
    return os.path.isfile(manifest) and (RunFolder(manifest.parent).trace.is_dir() or not is_trace(manifest))  # noqa: PTH113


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

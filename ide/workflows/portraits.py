"""A drawing's picture for those who load no Qt. The canvas's own items paint it, in a process of its own.

That also keeps it off the window's thread, and free of the window's theme.
"""

import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from codegen.model.drawing import Drawing
from groundwork.errors import UserError
from groundwork.findings import Finding, errors_in
from groundwork.progress import Progress
from ide.workflows.checking.verdicts import faults_by_step, steps_in_cycle
from ide.workflows.painting import RunPainter
from tracer.runs import Manifest
from viz.analysis.index import Index
from viz.report.document import Portrait

_START = "import sys; sys.path[:] = sys.argv[1:]; from ide.pictures import serve; serve()"
_PULSE_SECONDS = 0.1


def marks_of_run(
    drawing: Drawing, manifest: Manifest, index: Index | None, findings: Sequence[Finding]
) -> dict[str, object]:
    """What the window would paint over the rows."""
    faults = [*errors_in(findings), *(each for each in findings if each.kind == "deadlock")]
    marks: dict[str, object] = {"faults": faults_by_step(faults), "cycle": steps_in_cycle(faults)}
    if index:
        marks["run"] = RunPainter(index, drawing).painted(0, index.trace.duration)
    return marks | {"language": manifest.language or drawing.language}


def portrait_of(drawing: Drawing, ranks: int, marks: Mapping[str, object], progress: Progress) -> Portrait:
    if not drawing.processes:
        raise UserError("The drawing is empty.", "Add a process first.")
    progress.report("Painting the drawing")
    command, pipe = [sys.executable, "-P", "-c", _START, *sys.path], subprocess.PIPE
    task: bytes | None = pickle.dumps((drawing, ranks, dict(marks)))
    # In a session of its own, Ctrl+C in the terminal does not reach it.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as painter:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    answer, complaints = painter.communicate(task, _PULSE_SECONDS)
                    break
                task = None
                progress.raise_if_cancelled()
        finally:
            painter.kill()
    try:
        return Portrait(*pickle.loads(answer))
    except (EOFError, pickle.UnpicklingError):
        reason = complaints.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".") or "Qt did not start"
        advice = "Install Qt's libraries, as scripts/start does."
        raise UserError(f"The drawing cannot be painted: {reason}.", advice, kind="missing_tool") from None

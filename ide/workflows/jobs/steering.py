"""Making a run repeat the wildcard matches of an earlier one."""

from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from ide.workflows.results import open_run
from remote.job import Replay
from tracer.replaying import replay_files
from tracer.trace import EventClass, Trace


def load_replay(path: Path) -> Replay:
    result = open_run(path)
    return replay_of(result.folder.path, result.trace)


def replay_of(folder: Path, trace: Trace | None) -> Replay:
    if trace is None or EventClass.POINT_TO_POINT not in trace.classes:
        lack = "has no trace" if trace is None else "did not record its messages"
        advice = "Replay a run that was traced, with the class point-to-point."
        raise UserError(f"This run {lack}, so it cannot be replayed.", advice, Place(str(folder)))
    return Replay(str(folder.resolve()), len(trace.ranks), replay_files(trace))

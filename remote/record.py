"""The note in a run folder that says where its job is, from before it is submitted until it has been collected."""

from enum import IntEnum, auto

from groundwork.files import write_versioned_json
from tracer.runs import RunFolder

FORMAT = 1


class JobState(IntEnum):
    NEW = auto()
    SUBMITTING = auto()  # the host may or may not have it
    SUBMITTED = auto()
    ENDED = auto()
    COLLECTED = auto()


class JobRecord:
    def __init__(self, run: RunFolder, job_id: str, host: str, folder: str) -> None:
        self._file = run.job_file
        self._whereabouts = {"id": job_id, "host": host, "folder": folder}
        self.state = JobState.NEW

    def advance(self, state: JobState) -> None:
        """States only move forward: late news of an earlier one changes nothing."""
        if state <= self.state:
            return
        self.state = state
        if state is JobState.COLLECTED:
            self._file.unlink(missing_ok=True)
        else:
            write_versioned_json(self._file, FORMAT, {**self._whereabouts, "state": state.name.lower()})

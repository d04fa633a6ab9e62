import json

from remote.record import JobRecord, JobState
from tracer.runs import RunFolder


def test_states_only_move_forward(tmp_path):
    record = JobRecord(RunFolder(tmp_path), "id", "campus", "/jobs/id")
    record.advance(JobState.ENDED)
    record.advance(JobState.SUBMITTED)
    assert record.state is JobState.ENDED
    assert json.loads((tmp_path / "job.json").read_text())["state"] == "ended"

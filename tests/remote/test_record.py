import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from groundwork.errors import UserError
from remote import queues
from remote.hosts.settings import Host
from remote.record import OpenJob, open_jobs
from remote.schedulers import PollFailed, Standing
from remote.schedulers.slurm import Slurm
from tracer.runs import RunFolder

SAMPLE = json.loads(Path(__file__).with_name("job-format-1.json").read_text())


@pytest.fixture(autouse=True)
def no_other_jobs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def job_in(folder, /, **changes):
    folder.mkdir(exist_ok=True)
    (folder / "job.json").write_text(json.dumps(SAMPLE | changes))
    return OpenJob.of_run(RunFolder(folder))


def test_format_1_is_read_and_written_alike(tmp_path):
    job = job_in(tmp_path)
    assert (job.record.handle, job.record.job.timeout, job.record.remarks[0].kind) == ("3f9a1c07", 600, "own_mpi")
    job.store()
    assert json.loads(job.run.job_file.read_text()) == SAMPLE


def test_arguments_that_are_not_utf8_are_kept(tmp_path):
    job_in(tmp_path, command=["caf\udce9"]).store()
    assert OpenJob.of_run(RunFolder(tmp_path)).record.command == ("caf\udce9",)


def test_states_only_move_forward(tmp_path):
    job = job_in(tmp_path)
    job.advance("ended")
    job.advance("submitted")
    assert job.record.state == OpenJob.of_run(job.run).record.state == "ended"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "Upgrade Rankloom"),
        ({"ranks": "many"}, r"damaged \(ranks"),
        ({"folder": "/home/ada"}, "not that of a job"),
        ({"id": "thesis", "folder": "/home/ada/jobs/thesis"}, "not that of a job"),
    ],
)
def test_a_bad_record_is_refused(tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        job_in(tmp_path, **changes)


def test_a_job_is_still_listed_when_its_folder_has_gone(tmp_path):
    job_in(tmp_path / "run").enlist()
    assert [job.homeless for job in open_jobs()] == [False]
    shutil.rmtree(tmp_path / "run")
    assert [(job.homeless, job.record.number) for job in open_jobs()] == [(True, "48211")]


def test_one_question_serves_all_jobs_and_comes_ever_more_seldom(tmp_path, monkeypatch):
    now, asked = 1000, []

    class Counting(Slurm):
        def poll(self, transport, tickets):
            asked.append((now - 1000, len(tickets)))
            if now >= 1200:
                raise PollFailed("No answer.")
            return {ticket.id: Standing("waiting", "busy") for ticket in tickets}

    records = []
    for digit in "abc":
        name = SAMPLE["id"][:-1] + digit
        job = job_in(tmp_path / digit, id=name, folder=f"/w/jobs/{name}")
        job.enlist()
        records.append(job.record)
    job_in(tmp_path / "elsewhere", host="other").enlist()
    scheduler = Counting(Host(name="campus", address="campus", poll_interval=20))
    monkeypatch.setattr(queues, "time", type("Clock", (), {"time": lambda: now}))
    for now in range(1000, 1600, 5):  # noqa: B007
        answers = [queues.ask_queue(scheduler, None, replace(record)) for record in records]
    assert asked == [(at, 3) for at in (0, 20, 50, 95, 155, 215, 335, 575)]
    assert (answers[2].standings[records[2].id].reason, answers[2].failure) == ("busy", "No answer.")

"""The connection is cut at each stage of a job."""

import random
from dataclasses import replace

import pytest

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote import persisting
from remote.attending import Keeper
from remote.hosts.settings import find_host
from remote.pipeline import resume_job
from remote.record import open_jobs
from remote.transports import disconnect, pool
from remote.transports.base import ConnectionLost
from tests.remote.proxy import running_proxy
from tests.remote.running import Person, in_c

MEGABYTE = 1 << 20
DATA = random.Random(1).randbytes(8 * MEGABYTE)
# Each start leaves a line in the file argv[1]. It goes on once argv[2] exists, and copies its input.
COPY = in_c("""
    if (!rank) {
        FILE *starts = fopen(argv[1], "a"); fputs("started\\n", starts); fclose(starts);
        puts("first");
        while (access(argv[2], F_OK)) usleep(10000);
        if (system("[ ! -e in ] || cp in out")) return 1;
        puts("second");
    }
    MPI_Barrier(MPI_COMM_WORLD);""")


@pytest.fixture
def proxy(sshd, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(pool, "_ATTEMPTS", 1)
    with running_proxy(sshd.port) as proxy:
        yield proxy
        disconnect()


@pytest.fixture
def far(local, ssh_host, sshd, proxy, tmp_path):
    known = (sshd.folder / "known_hosts").read_text().replace(f":{sshd.port} ", f":{proxy.port} ")
    (tmp_path / "known_hosts").write_text(known)
    return local.on(find_host(ssh_host)).having(port=proxy.port, known_hosts=str(tmp_path / "known_hosts"))


def copy(far, tmp_path, data=None, **options):
    program = replace(COPY, files=COPY.files | ({"in": data} if data else {}))
    return far(program, arguments=(str(tmp_path / "starts"), str(tmp_path / "go")), timeout=60, **options)


def assert_whole(run, tmp_path, data):
    assert (tmp_path / "starts").read_text() == "started\n"
    assert run.stdout.read_text() == (run.rank_outputs / "0.txt").read_text() == "first\nsecond\n"
    assert (run.files / "out").read_bytes() == data
    assert len(list(run.raw.glob("*.events"))) == 2
    assert not (run.job_file.exists() or run.partial_files.exists() or open_jobs())


def test_cuts_in_upload_submit_run_and_download_lose_nothing(far, proxy, sshd, tmp_path):
    jobs, stages = sshd.home / "rankloom/jobs", []
    before = set(jobs.glob("*/submission"))

    def listen(stage, fraction):
        if stage == "Compiling":  # the reply to the submission is the next to be lost
            proxy.cut_when(lambda: set(jobs.glob("*/submission")) - before)
        stages.append((stage, fraction))

    def on_output(seen):
        if seen == b"first\n":
            proxy.cut()
            proxy.cut_after("down", 5 * MEGABYTE)
            (tmp_path / "go").touch()

    proxy.cut_after("up", 5 * MEGABYTE)
    result = copy(far, tmp_path, DATA, person=Person(on_output=on_output), progress=Progress(listen))
    assert (result.outcome.status, proxy.cuts) == ("succeeded", 4)
    assert_whole(result.run, tmp_path, DATA)
    assert max(proxy.passed.values()) < 11 * MEGABYTE, "neither transfer started over"
    for wanted in ("Uploading", "Collecting the files"):
        assert any(0 < (fraction or 0) < 1 for stage, fraction in stages if stage == wanted)

    sent, changed = proxy.passed["up"], DATA[:-1] + b"!"
    (tmp_path / "starts").unlink()
    assert_whole(copy(far, tmp_path, changed).run, tmp_path, changed)
    assert proxy.passed["up"] - sent < 1.2 * MEGABYTE, "only the changed piece was sent"


@pytest.mark.parametrize("state", ["submitting", "submitted", "ended"])
def test_a_job_is_taken_up_after_the_network_stayed_away(far, proxy, sshd, tmp_path, monkeypatch, state):
    monkeypatch.setattr(persisting, "PATIENCE", 0.1)
    jobs, data, person = sshd.home / "rankloom/jobs", DATA if state == "ended" else DATA[:MEGABYTE], Person()
    before = set(jobs.glob("*/submission"))
    if state == "ended":
        (tmp_path / "go").touch()
        proxy.cut_after("down", 7 * MEGABYTE, stay_down=True)
    elif state == "submitted":
        proxy.cut_when(lambda: person.seen["stdout"], stay_down=True)
    else:
        proxy.cut_when(lambda: set(jobs.glob("*/submission")) - before, stay_down=True)
    with pytest.raises(ConnectionLost, match="rankloom jobs collect"):
        copy(far, tmp_path, data, person=person)

    (job,) = open_jobs()
    assert job.record.state == state
    (tmp_path / "go").touch()
    proxy.down, received = False, proxy.passed["down"]
    assert resume_job(job, far.host, person, Progress(), Keeper()).status == "succeeded"
    assert person.seen["stdout"] == b"first\nsecond\n"
    assert_whole(job.run, tmp_path, data)
    # One was left, and up to an SSH window of two had arrived without being read.
    assert state != "ended" or proxy.passed["down"] - received < 4 * MEGABYTE
    assert not (jobs / job.record.id).exists()


def test_only_one_follows_a_job(local, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))

    def try_too(seen):
        if seen == b"first\n":
            with pytest.raises(UserError, match="followed by another window or command"):
                resume_job(open_jobs()[0], local.host, Person(), Progress(), Keeper())
            (tmp_path / "go").touch()

    assert copy(local, tmp_path, person=Person(on_output=try_too), trace=False).stdout == "first\nsecond\n"

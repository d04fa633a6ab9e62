"""Jobs that are left, listed and collected, and deadlocks that are noticed while the job runs."""

import json
import os
import re
import time
from pathlib import Path

import pytest

from tests.rankloom.command import only_error
from tests.remote.running import in_c

pytestmark = pytest.mark.usefixtures("mpi")

RECEIVE = "MPI_Recv(&size, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);"


@pytest.fixture(autouse=True)
def no_other_jobs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def write(rankloom, body):
    (rankloom.folder / "main.c").write_bytes(in_c(body).files["main.c"])
    return "main.c"


def listed(rankloom):
    return json.loads(rankloom("jobs", "--json").stdout)["jobs"]


def test_a_detached_job_is_listed_and_collected_after_its_folder_has_moved(rankloom):
    source = write(rankloom, 'printf("I am %d\\n", rank); fclose(fopen("made", "w"));')
    job = rankloom("run", source, "-n", 2, "-o", "first", "--detach").stdout.strip()
    assert [(each["id"], each["host"], each["ranks"]) for each in listed(rankloom)] == [(job, "local", 2)]
    (rankloom.folder / "first").rename(rankloom.folder / "run")
    assert "moved or deleted" in rankloom.error("jobs", "collect", job)
    assert sorted(rankloom("jobs", "collect", "run").stdout.splitlines()) == ["I am 0", "I am 1"]
    run = rankloom.folder / "run"
    assert (run / "stdout-by-rank/1.txt").read_text() == "I am 1\n"
    assert (run / "files/made").exists() and (run / "trace").is_dir()
    assert rankloom.manifest()["status"] == "succeeded"
    assert "There is no job" in rankloom.error("jobs", "collect", job)


def test_a_killed_command_leaves_a_job_that_can_be_cancelled(rankloom, cluster_hosts):
    source = write(rankloom, 'MPI_Barrier(MPI_COMM_WORLD); if (!rank) puts("up"); pause();')
    with rankloom.start("run", source, "-n", 2, "-o", "run", "--on", "slurm", "--timeout", 100) as command:
        assert command.stdout.readline() == "up\n"
        command.kill()
    waiting = rankloom("run", source, "-n", 2, "--on", "slurm", "--set", "extra=--hold", "--detach").stdout.strip()
    with rankloom.start("jobs", "collect", waiting) as follower:
        assert "on hold" in follower.stderr.readline()
        follower.terminate()
        assert "The job is kept" in follower.stderr.read()
    table = rankloom("jobs").stdout
    assert re.search(r"main +slurm +2 .* running\n", table)
    assert re.search(f"{waiting} .* waiting: you have put it on hold", table)

    assert "are gone" in rankloom("jobs", "clean", waiting).stderr
    assert "Stopped." in rankloom("jobs", "cancel", "run").stderr
    assert rankloom.manifest()["status"] == "cancelled" and (rankloom.folder / "run/trace").is_dir()
    assert cluster_hosts.leftovers() == listed(rankloom) == []


def test_cleaning_takes_only_what_is_ours_and_old(rankloom, tmp_path):
    work, month_ago = tmp_path / "a 'work' dir", time.time() - 30 * 24 * 3600
    old, young, link, bare = (f"jobs/20260101-000000-{digit * 12}" for digit in "abcd")
    gone = [f"{old}/exit", f"{old}/uploaded", f"{old}/submission/out", "builds/rankloom-1", "uploads/rankloom-2"]
    others = ["jobs/thesis/exit", "jobs/thesis/uploaded", f"{bare}/exit", "builds/mine", "own/exit", "own/uploaded"]
    new = [f"{young}/exit", f"{young}/uploaded", f"{young}/submission/out", "builds/rankloom-3"]
    for name in gone + others + new:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).touch()
    (work / link).symlink_to(work / "own")
    (work / old / "outside").symlink_to(work / "own")
    for name in gone + others:
        for path in (work / name, (work / name).parent):
            os.utime(path, (month_ago, month_ago))
    (tmp_path / "hosts.toml").write_text(f"[hosts.local]\nworkdir = {json.dumps(str(work))}\n")
    said = rankloom("jobs", "clean", RANKLOOM_HOSTS=tmp_path / "hosts.toml").stderr
    assert said.startswith("Deleted 1 job folder and 2 cached files")
    left = {Path(top, name).relative_to(work).as_posix() for top, _, names in os.walk(work) for name in names}
    assert left == {*others, *new} and (work / link).is_symlink()


@pytest.mark.parametrize("host", ["local", "slurm"])
def test_a_deadlock_is_stopped_and_explained(rankloom, request, host):
    if host != "local":
        request.getfixturevalue("cluster_hosts")
    source = write(rankloom, f"if (rank) MPI_Send(&size, 1, MPI_INT, 0, 6, MPI_COMM_WORLD);\n{RECEIVE}")
    done = rankloom("run", source, "-n", 2, "-o", "run", "--on", host, "--timeout", 60, code=1)
    assert re.search(r"main\.c:11: Deadlock: .*rank 0 waits for tag 7 from rank 1, which sent tag 6", only_error(done))
    manifest = rankloom.manifest()
    assert (manifest["status"], manifest["findings"][0]["kind"]) == ("failed", "deadlock")


def test_long_computing_is_no_deadlock_even_in_a_thread_that_has_not_called_mpi(rankloom):
    (rankloom.folder / "late.py").write_text("""
import threading, time, numpy
from mpi4py import MPI
world = MPI.COMM_WORLD
def later():
    time.sleep(5.5)
    world.send("late", 1)
if world.rank == 0:
    threading.Thread(target=later).start()
    print(world.recv(source=1), flush=True)
elif world.rank == 1:
    world.send(world.recv(source=0), 0)
elif world.rank == 2:
    time.sleep(5.5)
    world.send(0, 3)
else:
    world.recv(source=2)
threading.Thread(target=threading.Event().wait, daemon=True).start()  # one that can never act hides nothing
world.recv(source=(world.rank + 1) % 4)
""")
    done = rankloom("run", "late.py", "-n", 4, "-o", "run", "--timeout", 60, code=1)
    assert done.stdout == "late\n"
    assert "late.py:19: Deadlock" in only_error(done)
    assert rankloom.manifest()["status"] == "failed"

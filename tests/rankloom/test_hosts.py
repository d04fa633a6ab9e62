import json

import pytest

from tests.support import need_scheduled_open_mpi


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    return tmp_path / "hosts.toml"


def adding(cluster, **more):
    settings = {key: cluster.settings("slurm")[key] for key in ("port", "key", "known_hosts", "poll_interval")} | more
    return ["hosts", "add", "campus", "tester@127.0.0.1", *(f"--set={key}={value}" for key, value in settings.items())]


def test_a_host_is_detected_proven_listed_used_and_removed(rankloom, cluster, file):
    need_scheduled_open_mpi()
    file.write_text("# my hosts\n")
    # This mpiexec belongs to another MPI than mpicc, so only srun is right.
    added = rankloom(*adding(cluster, mpiexec="mpiexec.mpich"))
    found = {line[8:].split("  ")[0]: line for line in added.stdout.splitlines() if line.startswith("ok")}
    assert "Slurm" in found["Scheduler"] and "Open MPI" in found["MPI"] and "(srun)" in found["MPI"]
    assert "mpicxx" in found["C++ compiler"] and "ran and was traced" in found["Two ranks in C"]
    assert "Its partitions are main, short." in added.stderr
    listed = json.loads(rankloom("hosts", "list", "--json").stdout)["hosts"]
    assert listed[1:] == [{"name": "campus", "address": "tester@127.0.0.1", "scheduler": "slurm"}]

    on_two = ("-n", 2, "--set", "nodes=2", "--set", "extra=--comment=one", "--set", "extra=export WORD=two")
    assert (
        "--nodes=2\n#SBATCH --ntasks-per-node=1\n#SBATCH --comment=one\n"
        in rankloom("hosts", "script", "campus", *on_two).stdout
    )
    ran = rankloom("trace", "--on", "campus", *on_two, "--", "sh", "-c", "echo $(hostname) $WORD")
    assert sorted(ran.stdout.splitlines()) == ["node1 two", "node2 two"]
    rankloom("hosts", "remove", "campus")
    assert file.read_text().strip() == "# my hosts"


def test_a_host_that_cannot_run_a_job_is_not_added(rankloom, cluster, file):
    assert "The mpicc 'nothing' was not found" in rankloom(*adding(cluster, mpicc="nothing"), code=1).stdout
    assert not file.exists()

import gc
import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.cluster import Unavailable, running_cluster
from tests.sshd import hosts_toml, running_sshd
from tests.support import QUICK, need, quick_profile

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.update(QUICK | os.environ)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would pass on that it is ignored
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would visit all that was imported
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """One for all processes of this test run."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own) / "common"
    (folder / "builds").mkdir(parents=True, exist_ok=True)
    return folder


def share_builds(workdir, common_folder):
    workdir.mkdir(parents=True)
    (workdir / "builds").symlink_to(common_folder / "builds")


@pytest.fixture(autouse=True, scope="session")
def private_user_folders(tmp_path_factory, common_folder):
    """No test reads or writes the settings, runs or caches of the person who runs it."""
    home = tmp_path_factory.mktemp("user")
    share_builds(home / "cache/rankloom", common_folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RANKLOOM_TEST_COMMON", str(common_folder))
        for kind in ("CONFIG", "DATA", "CACHE", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
        patch.delenv("RANKLOOM_HOSTS", raising=False)
        yield


@pytest.fixture(scope="session")
def monitor(tmp_path_factory, private_user_folders):
    from tests.tracer.launching import Monitor

    return Monitor(tmp_path_factory.mktemp("monitor"))


@pytest.fixture(scope="session")
def sshd(tmp_path_factory, common_folder):
    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        share_builds(server.home / "rankloom", common_folder)
        yield server


@pytest.fixture(scope="session")
def ssh_host(sshd, private_user_folders):
    """The name of a host behind a real sshd, in the hosts file that RANKLOOM_HOSTS names. Its python has mpi4py."""
    path = sshd.folder / "hosts.toml"
    path.write_text(hosts_toml("loopback", sshd.settings()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RANKLOOM_HOSTS", str(path))
        yield "loopback"


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The throw-away cluster. Each process of a test run has its own."""
    with ExitStack() as stack:
        try:
            running = stack.enter_context(running_cluster(tmp_path_factory.mktemp("cluster")))
        except Unavailable as lack:
            need(str(lack))
        with (running.home / ".profile").open("a") as profile:
            profile.write(quick_profile())
        yield running


@pytest.fixture
def cluster_hosts(cluster, monkeypatch):
    """The cluster, with the hosts slurm, sge, slurm-mpich, sge-mpich, pbs and machines in RANKLOOM_HOSTS."""
    monkeypatch.setenv("RANKLOOM_HOSTS", str(cluster.folder / "hosts.toml"))
    return cluster

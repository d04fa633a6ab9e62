import time

import pytest

from remote.hosts.settings import Host
from tests.remote.running import Runner


@pytest.fixture
def on(cluster, tmp_path):
    """Runs programs under a scheduler of the cluster, and at the end sees that they left nothing on any node."""
    yield lambda kind, **changes: Runner(Host(name=kind, **cluster.settings(kind, **changes)), tmp_path)
    deadline = time.monotonic() + 10
    while (left := cluster.leftovers()) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert left == []

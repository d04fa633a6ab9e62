import pytest

from remote.hosts.settings import find_host
from tests.remote.running import Runner
from tests.support import need


@pytest.fixture
def local(tmp_path):
    need("mpicc", "mpiexec")
    return Runner(find_host("local"), tmp_path)


@pytest.fixture(params=["local", "ssh"])
def anywhere(request, local):
    return local if request.param == "local" else local.on(find_host(request.getfixturevalue("ssh_host")))

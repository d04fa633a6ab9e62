import pytest

from tests.tracer.launching import Monitor


@pytest.fixture(scope="session")
def monitor(tmp_path_factory):
    return Monitor(tmp_path_factory.mktemp("monitor"))

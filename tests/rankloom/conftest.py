import shutil

import pytest

from codegen.examples import find_example
from tests.rankloom.command import Shell
from tests.support import need


@pytest.fixture
def rankloom(tmp_path):
    folder = tmp_path / "José's work"
    folder.mkdir()
    return Shell(folder)


@pytest.fixture
def ring(rankloom):
    shutil.copy(find_example("ring").path, rankloom.folder)
    return "ring.loom.yaml"


@pytest.fixture
def mpi():
    need("mpicc", "mpiexec")

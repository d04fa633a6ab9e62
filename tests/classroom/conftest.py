import sys
from dataclasses import dataclass

import pytest

from rankloom.cli import main
from tests.support import need


@dataclass(frozen=True)
class Said:
    out: str
    err: str


@pytest.fixture
def rankloom(capfd, monkeypatch, tmp_path):
    """The command, within this process."""
    folder = tmp_path / "José's course"
    folder.mkdir()
    monkeypatch.chdir(folder)

    def call(*words, code=0):
        monkeypatch.setattr(sys, "argv", ["rankloom", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        said = Said(*capfd.readouterr())
        assert ended.value.code == code, said
        return said

    return call


@pytest.fixture
def mpi():
    need("mpicc", "mpiexec")

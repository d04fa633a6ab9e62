"""Open MPI's wheel, which serves those who have no root."""

import sys
from pathlib import Path

import pytest

from tests.remote.running import SIZE_IN_PYTHON, in_c
from tests.support import need

TOOLS = Path(sys.prefix, "wheel/bin")  # scripts/test puts it there


@pytest.fixture
def wheel(local):
    need(str(TOOLS / "mpiexec"))
    return local.having(mpicc=str(TOOLS / "mpicc"), mpiexec=str(TOOLS / "mpiexec"))


def test_untraced_python_finds_the_library(wheel):
    assert wheel(SIZE_IN_PYTHON, trace=False, timeout=60).stdout == "2 ranks\n"


@pytest.mark.parametrize("pieces", [None, [b"30", b"0", b""]])
def test_rank_0_learns_that_the_input_has_ended(wheel, pieces):
    program = in_c('int n = 0; if (!rank) { while (getchar() != EOF) n++; printf("%d", n); }')
    result = wheel(program, trace=False, timeout=60, read_input=pieces and iter(pieces).__next__)
    assert (result.outcome.status, result.stdout.strip()) == ("succeeded", "3" if pieces else "0")

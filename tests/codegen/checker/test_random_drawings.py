"""The checker against a search without any of its short cuts, and against real MPI."""

import os
import subprocess
from collections import Counter
from functools import cache

import pytest

from tests.codegen.checker.brute_force import can_fail
from tests.codegen.checker.checking import verdict_of
from tests.codegen.checker.random_programs import SIZE, RandomProgram, drawing_of
from tests.codegen.targets.building import Built

NUMBER = int(os.environ.get("RANDOM_DRAWINGS", "150"))
DELAY = {"code": "dawdle", "changes": [], "c": "dawdle(seed * 4 + rank);"}
PREAMBLE = """#include <unistd.h>
static void dawdle(int seed)
{
    static unsigned state;
    state = state * 1103515245 + 12345 + seed;
    usleep(state >> 16 & 1 ? 0 : state >> 17 & 511);
}"""


@cache
def judged():
    programs = [RandomProgram(seed) for seed in range(NUMBER)]
    return [(program, verdict_of(drawing_of([program]), SIZE)) for program in programs]


def test_verdicts_agree_with_a_brute_force_search():
    wrong = [p.seed for p, verdict in judged() if (verdict.verdict != "safe") != can_fail(p.operations())]
    assert wrong == []
    tally = Counter(verdict.verdict for _, verdict in judged())
    assert tally["undecided"] == 0
    assert min(tally["safe"], tally["deadlock"]) > NUMBER / 5


def test_safe_drawings_finish_under_real_mpi_however_it_buffers_and_schedules(tmp_path):
    safe = [program for program, verdict in judged() if verdict.verdict == "safe"]
    for start in range(0, len(safe), 35):
        built = Built(drawing_of(safe[start : start + 35], [DELAY], {"c": PREAMBLE}), "c", tmp_path)
        for seed, how in enumerate(["standard", "synchronous", "buffered"] * 2):
            assert built.lines(SIZE, how, str(seed)) == []


def test_a_deadlock_without_choices_hangs_under_real_mpi(tmp_path):
    def is_certain(program, verdict):
        kinds = {operation[0] for operations in program.operations() for operation in operations}
        return verdict.verdict == "deadlock" and not verdict.schedule and "enter" not in kinds

    program = next(program for program, verdict in judged() if is_certain(program, verdict))
    built = Built(drawing_of([program]), "c", tmp_path)
    with pytest.raises(subprocess.CalledProcessError) as ended:
        built.call("timeout", "3", "mpiexec", "-n", str(SIZE), *built.command, "synchronous").check_returncode()
    assert ended.value.returncode == 124

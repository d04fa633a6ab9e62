"""What newcomers type, and the cure that they are told."""

import pytest

from tests.support import ROOT

FILES = {
    "main.c": "#include <mpi.h>\nint solve(void);\nint main(void) { MPI_Init(0, 0); return solve(); }\n",
    "lost.c": '#include "grid.h"\nint main(void) { return 0; }\n',
    "app": "\x7fELF\0",
    "study/study.json": (ROOT / "tests/studies/study-format-1.json").read_text("utf-8"),
}


@pytest.fixture
def work(rankloom):
    (rankloom.folder / "study").mkdir()
    for name, text in FILES.items():
        (rankloom.folder / name).write_text(text, "utf-8")
    (rankloom.folder / "app").chmod(0o755)
    return rankloom


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("run main.c -np 2", "takes a whole number. Write -n where mpirun has -np."),
        ("run main.c -n 2 -O3", "options go into --flags"),
        ("run main.c -n 2 400", "arguments go after --"),
        ("run main.c -n 2 --timeout soon", "as in 10m"),
        ("run app -n 2", "rankloom trace -n 4 -- /"),
        ("trace ./app -n 2", "options come before the program"),
        ("scale main.c -n 1 2 4 -o new", "Write -n 1,2,4"),
        ("simulate main.c -n 64", "code written by hand, not a drawing"),
        ("check . -n 2", "code written by hand, not a drawing"),
        ("diagnose study", "Name one of the runs in study/runs"),
        ("summary main.c", "This is a program, and the command takes a run"),
        ("sumary", "Did you mean 'summary'?"),
    ],
)
def test_a_mistake_is_told_its_cure(work, line, cure):
    assert cure in work.error(*line.split())


@pytest.mark.parametrize(("source", "cure"), [("main.c", "Name all the sources"), ("lost.c", "add -IFOLDER")])
def test_a_part_of_a_project_does_not_build(work, mpi, source, cure):
    assert cure in work.error("run", source, "-n", 1, "--timeout", "10m", code=1)


def test_bad_usage_shows_a_line_that_would_do(rankloom):
    assert rankloom("predict", "run", code=2).stderr.endswith("\n  rankloom predict run --machine campus.json\n")
    assert rankloom("help", "hosts", "add").stdout.startswith("Usage: rankloom hosts add ")

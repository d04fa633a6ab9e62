"""Plain programs with parallel loops, built by their Makefile."""

import sys
from pathlib import Path

import pytest

from codegen.storage.files import load_drawing
from codegen.targets.generate import generate
from tests.codegen.targets.building import Built
from tests.support import OPEN_MPI, need

LOOPS = Path(__file__).with_name("programs") / "loops.loom.yaml"
SQUARES = sum(i * i for i in range(37))
EXPECTED = [
    f"{1000 + SQUARES - 37} 8 -16 -3 0 1 77 {SQUARES} {3 * sum(range(38))} 9",
    "row 5 5 5",
    str(sum(sum(range(i + 1)) for i in range(37, -1, -3)) + sum(range(36, 0, -2))),
]


class Made(Built):
    def __init__(self, language, folder):
        need("make", "mpiexec", "mpicxx")
        self.folder, self.generated = folder, generate(load_drawing(LOOPS).drawing, language, plain=True)
        for name, content in self.generated.files.items():
            (folder / name).write_text(content, encoding="utf-8")

    def run(self, *settings):
        flags = "-O0 -Wall -Wextra -Werror"
        tools = [f"CFLAGS={flags}", f"CXXFLAGS={flags}", f"PYTHON={sys.executable}"]
        return self.call("make", "-s", "run", "RANKS=1", *tools, *settings)


@pytest.mark.parametrize("language", ["c", "cpp", "python"])
def test_every_form_of_loop_gives_the_sequential_result(language, tmp_path, monkeypatch):
    monkeypatch.delitem(OPEN_MPI, "OMPI_MCA_hwloc_base_binding_policy")
    made = Made(language, tmp_path)
    assert "rankloom" not in "".join(made.generated.files.values()).lower()
    for settings in [("THREADS=3",), ("THREADS=5", "ARGS=--how static")][: 1 if language == "python" else 2]:
        done = made.run(*settings)
        assert done.stdout.splitlines() == EXPECTED, done.stderr
    if language == "c":
        assert "'guided' is no schedule: use static or dynamic" in made.run("ARGS=--how guided").stderr

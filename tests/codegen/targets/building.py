"""Generate, build and run a drawing with nothing but MPI's own tools."""

import subprocess
import sys

from codegen.storage.files import parse_drawing
from codegen.targets.generate import generate
from tests.support import mpi_environment, need

FRUGAL = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
COMPILERS = {"c": "mpicc", "cpp": "mpicxx"}


class Built:
    def __init__(self, text, language, folder, plain=True, strict=False):
        need("mpiexec", COMPILERS.get(language, "mpicc"))
        self.folder = folder
        self.generated = generate(parse_drawing(text).drawing, language, plain, strict)
        for name, content in self.generated.files.items():
            (folder / name).write_text(content, encoding="utf-8")
        self.command = [sys.executable, self.generated.main]
        if language != "python":
            flags = ["-O1", "-Wall", "-Wextra", "-Werror", "-o", "program", "-lm", *self.generated.flags]
            done = self.call(COMPILERS[language], *self.generated.sources, *flags)
            assert done.returncode == 0, done.stderr
            self.command = ["./program"]

    def call(self, *command, timeout=60):
        environment = mpi_environment() | FRUGAL
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=timeout
        )

    def launch(self, ranks, *arguments):
        return self.call("mpiexec", "-n", str(ranks), *self.command, *arguments)

    def lines(self, ranks, *arguments):
        done = self.launch(ranks, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()


def compiles_cleanly(text, language, folder):
    """Quicker than `Built`, for a program that is not run."""
    generated = generate(parse_drawing(text).drawing, language)
    if language == "python":
        compile(generated.text, generated.main, "exec")
        return
    need(COMPILERS[language])
    for name, content in generated.files.items():
        (folder / name).write_text(content, encoding="utf-8")
    command = [COMPILERS[language], "-c", generated.main, "-Wall", "-Wextra", "-Werror", *generated.flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

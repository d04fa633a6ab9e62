"""Builds test programs in C++ and Fortran, and counts messages without the monitoring library."""

import subprocess
from collections import Counter

from tests.support import mpi_environment, need
from tests.tracer.launching import PROGRAMS, messages_of


def compiled(folder, program, *options):
    compiler = "mpicxx" if program.endswith(".c") else "mpifort"
    need(compiler, "g++" if compiler == "mpicxx" else "gfortran")
    built = folder / "program"
    options += ("-ffree-line-length-none",) * (compiler == "mpifort")
    subprocess.run([compiler, "-g", *options, "-o", built, PROGRAMS / program], cwd=folder, check=True)
    return built


def mpi_macros():
    listed = subprocess.check_output(["mpicc", "-dM", "-E", "-x", "c", "-"], input="#include <mpi.h>", text=True)
    return {words[1]: words[-1] for words in map(str.split, listed.splitlines())}


def monitoring(folder):
    """Settings with which Open MPI counts the program's messages apart from its own."""
    settings = {"": "ob1,monitoring", "_monitoring_enable": "2", "_monitoring_enable_output": "3"}
    return {
        f"OMPI_MCA_pml{name}": value for name, value in (settings | {"_monitoring_filename": f"{folder}/pml"}).items()
    }


def untraced(ranks, command):
    environment = mpi_environment()
    command = ["mpiexec", "-n", str(ranks), *command]
    return subprocess.check_output(command, env=environment, stdin=subprocess.DEVNULL, text=True, timeout=120)


def totals(messages):
    """The count and the bytes for each pair of ranks, of (sender, receiver, count, bytes)."""
    found = Counter()
    for sender, receiver, count, size in messages:
        found[sender, receiver, "messages"] += count
        found[sender, receiver, "bytes"] += size
    return found


def monitored_totals(folder):
    lines = [line.split() for path in folder.glob("pml.*.prof") for line in path.read_text().splitlines()]
    return totals([int(line[at]) for at in (1, 2, 5, 3)] for line in lines if line[:1] == ["E"])


def traced_totals(trace):
    """Without persistent sends, which Open MPI starts behind the back of its monitoring."""
    listed = messages_of(trace)
    return totals((*pair, 1, size) for _, *pair, size, send, _ in listed if send not in ("MPI_Start", "MPI_Startall"))

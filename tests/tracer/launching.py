"""Builds the monitoring library and runs programs under it, with the MPI that is first on the PATH."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from groundwork.progress import Progress
from tests.support import mpi_environment, need
from tracer.assemble import assemble_trace
from tracer.monitor import api_sources, library_sources
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace

PROGRAMS = Path(__file__).parent / "programs"
STRICT = ["-Wall", "-Wextra", "-Werror"]


class Monitor:
    def __init__(self, folder):
        need("mpicc", "mpiexec")
        self.folder = folder
        for name, content in (library_sources() | api_sources("python")).items():
            (folder / name).write_bytes(content)
        settings = {"MPICC": "mpicc", "RANKLOOM_CFLAGS": " ".join(STRICT)}
        built = Path(os.environ.get("RANKLOOM_TEST_COMMON", folder)) / "strict.so"  # once for all processes
        with built.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not built.exists():
                subprocess.run(["sh", "build.sh"], cwd=folder, env=os.environ | settings, check=True)
                shutil.move(folder / "librankloom.so", built)
        shutil.copy(built, folder / "librankloom.so")

    def command(self, program):
        source, built = PROGRAMS / program, self.folder / Path(program).stem
        if not source.suffix:
            return [str(source)]
        if source.suffix == ".py":
            return [sys.executable, "-m", "mpi4py", str(source)]
        if not built.exists():
            subprocess.run(["mpicc", *STRICT, "-g", "-pthread", "-I", self.folder, "-o", built, source], check=True)
        return [str(built)]

    def prepare(self, folder, ranks, **manifest):
        run = RunFolder(folder / "the run é")
        run.raw.mkdir(parents=True)
        run.write_manifest(Manifest(name="test", language="c", ranks=ranks, **manifest))
        return run

    def variables(self, run):
        return {"RANKLOOM_RAW": str(run.raw), "RANKLOOM_BUFFERS": str(run.path / "buffers")}

    def launch(self, run, ranks, program, *arguments, settings=None, through=()):
        """Returns when the program has ended. What it printed is the run's stdout."""
        variables = {"LD_PRELOAD": self.folder / "librankloom.so", **self.variables(run), **(settings or {})}
        command = ["mpiexec", "-n", ranks, *through, "env", *(f"{name}={value}" for name, value in variables.items())]
        with run.stdout.open("a") as output:
            return subprocess.run(
                list(map(str, [*command, *self.command(program), *arguments])),
                env=mpi_environment() | {"PYTHONPATH": str(self.folder)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                timeout=120,
            ).returncode

    def salvage(self, run):
        for script in (["salvage.sh"], ["locate.sh", PROGRAMS]):
            subprocess.run(["sh", *script], cwd=self.folder, env=os.environ | self.variables(run), check=True)

    def collect(self, run):
        self.salvage(run)
        assert assemble_trace(run, Progress())
        assert not run.raw.exists()
        return load_trace(run.path)

    def trace(self, folder, ranks, program, *arguments, fails=False, settings=None, through=(), **manifest):
        run = self.prepare(folder, ranks, **manifest)
        assert bool(self.launch(run, ranks, program, *arguments, settings=settings, through=through)) == fails
        self.output = run.stdout.read_text()
        return self.collect(run)


def name_of(trace, interval):
    return trace.regions.name[trace.intervals.region[interval]] if interval >= 0 else None


def rank_of(trace, interval):
    return int(trace.threads.rank[trace.intervals.thread[interval]])


def calls_of(trace):
    return Counter(trace.regions.name[trace.intervals.region])


def messages_of(trace):
    """Sorted (tag, sender, receiver, bytes, sending call, receiving call)."""
    m = trace.messages
    rows = zip(m.tag.tolist(), m.sender.tolist(), m.receiver.tolist(), m.bytes.tolist(), m.send, m.receive, strict=True)
    return sorted((*row[:4], name_of(trace, row[4]), name_of(trace, row[5])) for row in rows)

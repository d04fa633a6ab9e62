"""What tracing costs: time for each call beside EZTrace, bytes stored, and the way from a run's end to its summary.

It needs Open MPI, Debian's eztrace, two idle cores, and 2 GB of memory.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from groundwork.progress import Progress
from tracer.assemble import assemble_trace
from tracer.monitor import library_sources
from tracer.runs import Manifest, RunFolder
from viz.analysis.summary import summarise

REPEATS = 7
PATTERNS = {"self": (1, 3), "ping-pong": (2, 4)}  # ranks, and calls in a round
MPIEXEC = ["mpiexec", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1"]


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.run = folder, RunFolder(folder / "run")
        for name, content in library_sources().items():
            (folder / name).write_bytes(content)
        subprocess.run(["sh", "build.sh"], cwd=folder, check=True)
        source = Path(__file__).parent / "programs" / "calls.c"
        subprocess.run(["mpicc", "-O2", "-g", "-o", "calls", str(source)], cwd=folder, check=True)

    def seconds_a_call(self, tool: str, pattern: str, calls: int) -> float:
        ranks, in_a_round = PATTERNS[pattern]
        for old in (self.run.path, self.folder / "calls_trace"):
            shutil.rmtree(old, ignore_errors=True)
        self.run.raw.mkdir(parents=True)
        self.run.write_manifest(Manifest(name="calls", language="c", ranks=ranks))
        ours = ["env", "LD_PRELOAD=./librankloom.so", "RANKLOOM_RAW=run/raw", "RANKLOOM_BUFFERS=run/buffers"]
        through = {
            "untraced": [],
            "Rankloom": ours,
            "Rankloom, portable clock": [*ours, "RANKLOOM_CLOCK=portable"],
            "EZTrace": ["eztrace", "-t", "openmpi"],
        }[tool]
        command = [*MPIEXEC, "-n", str(ranks), *through, "./calls", pattern, str(calls // in_a_round)]
        done = subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True)
        return next(float(line) for line in done.stdout.splitlines() if line[:1].isdigit())

    def summarised(self, pattern: str, calls: int) -> tuple[float, int, float]:
        """Seconds and peak bytes of a fresh process, and the bytes stored for each call."""
        self.seconds_a_call("Rankloom", pattern, calls)
        said = subprocess.check_output([sys.executable, __file__, str(self.run.path)], text=True).split()
        assert abs(int(said[0]) - calls) < 10, said
        stored = sum(path.stat().st_size for path in self.run.path.rglob("*") if path.is_file())
        return float(said[1]), int(said[2]), stored / calls


def summarise_run(path: Path) -> None:
    start = time.perf_counter()
    trace = assemble_trace(RunFolder(path), Progress())
    assert trace and trace.complete
    calls = sum(call["count"] for call in summarise(trace)["calls"].values())
    print(calls, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        bench, tools = Bench(Path(name)), ("untraced", "Rankloom", "Rankloom, portable clock", "EZTrace")
        for pattern in PATTERNS if "--summary" not in sys.argv else ():
            rounds = [[bench.seconds_a_call(tool, pattern, 2_000_000) for tool in tools] for _ in range(REPEATS)]
            bare, *traced = (median(times) * 1e9 for times in zip(*rounds, strict=True))
            print(f"{pattern}: {bare:.0f} ns a call untraced")
            for tool, taken in zip(tools[1:], traced, strict=True):
                print(f"  {tool}: adds {taken - bare:.0f} ns, {(taken - bare) / (traced[-1] - bare):.2f} of EZTrace's")
        for pattern in PATTERNS if "--calls" not in sys.argv else ():
            small = median(bench.summarised(pattern, 1_000_000)[0] for _ in range(3))
            large, peak, stored = sorted(bench.summarised(pattern, 10_000_000) for _ in range(3))[1]
            print(
                f"{pattern}: summary of 10 million calls in {large:.1f} s, {large / small:.1f} times that of 1 million"
            )
            print(f"  {peak / 1e9:.2f} GB at the peak, {stored:.1f} bytes a call stored")


if __name__ == "__main__":
    summarise_run(Path(sys.argv[1])) if sys.argv[1:] and Path(sys.argv[1]).is_dir() else main()

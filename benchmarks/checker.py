"""The checker's steps a second, and a check of 1,024 ranks beside compiling and running on 4."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from codegen.checker import check
from codegen.examples import find_example
from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from codegen.storage.files import parse_drawing

REPEATS = 5
RING = find_example("ring").path


def seconds_to_check(ranks: int, laps: int) -> float:
    start = time.perf_counter()
    program = analyse(parse_drawing(RING.read_text("utf-8")).drawing).checked()
    verdict = check(program, plan_launch(program, ranks, {"laps": str(laps)}))
    assert verdict.verdict == "safe", verdict.findings
    return time.perf_counter() - start


def seconds_of(*commands: list[str], folder: Path) -> float:
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    ranks, laps = 16, 2000
    drawn_steps = ranks * laps * 5  # two ifs, a receive, a set and a send
    rate = drawn_steps / median(seconds_to_check(ranks, laps) for _ in range(REPEATS))
    print(f"drawn steps a second: {rate:,.0f} (target: at least 100,000)")

    rankloom = [sys.executable, "-m", "rankloom"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds_of([*rankloom, "generate", str(RING), "-o", ".", "--plain"], folder=folder)
        mpiexec = ["mpiexec", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "-n", "4"]
        ways = {
            "check of 1,024 ranks, as in the window": lambda: seconds_to_check(1024, 3),
            "mpicc and mpiexec on 4": lambda: seconds_of(["mpicc", "ring.c"], [*mpiexec, "./a.out"], folder=folder),
            "rankloom check -n 1024": lambda: seconds_of([*rankloom, "check", str(RING), "-n", "1024"], folder=folder),
            "rankloom run -n 4": lambda: seconds_of([*rankloom, "run", str(RING), "-n4", "-o", "run"], folder=folder),
        }
        rounds = [[measure() for measure in ways.values()] for _ in range(REPEATS)]
    times = [median(column) for column in zip(*rounds, strict=True)]
    for label, seconds in zip(ways, times, strict=True):
        print(f"{label}: {seconds:.3f} s")
    print(f"check / run: {times[0] / times[1]:.2f} bare, {times[2] / times[3]:.2f} as commands (target: below 1)")


if __name__ == "__main__":
    main()

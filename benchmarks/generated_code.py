"""Generated C and Python against the same labs written by hand (by_hand/), untraced, on two ranks.

    python benchmarks/generated_code.py [--seconds 60]

The programs time themselves, so that MPI's start, which is the same for both, hides nothing. The two run in turns,
and the figure is the median ratio of neighbouring runs. It needs two idle cores.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from codegen.examples import find_example
from codegen.model.drawing import Language
from codegen.storage.files import parse_drawing
from codegen.targets.generate import generate

TARGET = 1.02
LEAST_PAIRS = 5
BY_HAND = Path(__file__).parent / "by_hand"
# Unbound ranks may start on one core, and stay there for longer than a run takes.
MPIEXEC = ["mpiexec", "-n", "2", "--use-hwthread-cpus", "--bind-to", "hwthread"]
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OPENBLAS_NUM_THREADS": "1",
}


def heat_with_a_clock() -> str:
    clock = "      started: double\n    steps:\n      - barrier:\n      - set: started = time()\n"
    text = find_example("heat").path.read_text("utf-8")
    return text.replace("    steps:\n", clock) + '          - print: "{time() - started:.6f} s"\n'


def read_heat(output: str) -> tuple[object, float]:
    result, seconds = output.splitlines()
    return result, float(seconds.split()[0]) * 1e3


def read_ping_pong(output: str) -> tuple[object, float]:
    """The geometric mean over the sizes, so that the short messages, where overhead shows, count in full."""
    rows = re.findall(r"(\d+) B +([\d.]+) us", output)
    return [length for length, _ in rows], statistics.geometric_mean(float(one_way) for _, one_way in rows)


@dataclass(frozen=True)
class Lab:
    name: str
    text: str
    arguments: dict[Language, tuple[str, ...]]
    read: Callable[[str], tuple[object, float]]  # what both programs must agree on, and the time
    unit: str


def command_for(source: Path, folder: Path) -> list[str]:
    if source.suffix == ".py":
        return [sys.executable, str(source)]
    program = folder / f"{source.parent.name}_{source.stem}"
    subprocess.run(["mpicc", "-O2", str(source), "-o", str(program), "-lm"], check=True)
    return [str(program)]


def compare(lab: Lab, language: Language, folder: Path, seconds: float) -> list[tuple[float, float]]:
    """Pairs of times: generated, and by hand."""
    generated = generate(parse_drawing(lab.text).drawing, language, plain=True)
    (folder / generated.main).write_text(generated.text, "utf-8")
    commands = [command_for(home / generated.main, folder) for home in (folder, BY_HAND)]
    environment = ENVIRONMENT | os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}
    pairs: list[tuple[float, float]] = []
    deadline = time.monotonic() + seconds
    while len(pairs) < LEAST_PAIRS or time.monotonic() < deadline:
        runs = {}
        for side in (0, 1) if len(pairs) % 2 else (1, 0):
            command = [*MPIEXEC, *commands[side], *lab.arguments[language]]
            done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True, timeout=300)
            runs[side] = lab.read(done.stdout)
        if runs[0][0] != runs[1][0]:
            sys.exit(f"{lab.name} in {language}: the results differ: {runs[0][0]} against {runs[1][0]}")
        pairs.append((runs[0][1], runs[1][1]))
    return pairs


def report(lab: Lab, language: Language, pairs: list[tuple[float, float]]) -> str:
    ratios = sorted(ours / theirs for ours, theirs in pairs)
    # By the sign test, the true median lies between these two with a confidence of about 95%.
    outside = max(0, round(len(ratios) / 2 - 0.98 * math.sqrt(len(ratios))) - 1)
    low, high = ratios[outside], ratios[-1 - outside]
    verdict = "met" if high <= TARGET else "missed" if low > TARGET else "within the noise"
    ours, theirs = (f"{statistics.median(times):.3f} {lab.unit}" for times in zip(*pairs, strict=True))
    ratio = f"{statistics.median(ratios):.3f} ({low:.3f} to {high:.3f})"
    fastest = min(pair[0] for pair in pairs) / min(pair[1] for pair in pairs)
    return f"| {lab.name} | {language} | {ours} | {theirs} | {ratio} | {fastest:.3f} | {len(pairs)} | {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60, help="about how long to measure in all")
    seconds = parser.parse_args().seconds
    ping_pong = find_example("ping-pong").path.read_text("utf-8")
    labs = [
        Lab("heat", heat_with_a_clock(), {"c": ("300", "0.02"), "python": ("300", "0.2")}, read_heat, "ms"),
        Lab("ping-pong", ping_pong, {"c": ("4096", "5000"), "python": ("4096", "3000")}, read_ping_pong, "us"),
    ]
    print(f"| lab | language | generated | by hand | ratio (95% interval) | fastest runs | pairs | at most {TARGET} |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for lab in labs:
            for language in lab.arguments:
                print(report(lab, language, compare(lab, language, Path(folder), seconds / 4)), flush=True)


if __name__ == "__main__":
    main()

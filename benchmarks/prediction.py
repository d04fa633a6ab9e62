"""How far predictions are from measured runs, and how fast a replay is. An error is the median of its pairs' sizes.

It needs Open MPI, two idle cores, and 1 GB of memory. Name `replay`, `tcp` or `speed` to run only those parts.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from codegen.examples import find_example
from codegen.storage.files import load_drawing
from groundwork.progress import Progress
from ide.workflows.calibrating import Calibration, calibrate
from ide.workflows.run import RunRequest, run_drawing
from remote.job import Observer
from tracer.trace import Collectives, Intervals, Messages, Ranks, Regions, State, Threads, Trace
from viz.analysis.index import Index
from viz.analysis.machines.files import find_machine
from viz.analysis.machines.model import Machine
from viz.analysis.nesting import computing_time
from viz.analysis.prediction.replaying import predict
from viz.analysis.prediction.what_if import WhatIf

REPEATS = 7
CASES = [
    ("pi", {"n": "40000000"}),
    ("mandelbrot", {"balance": "static"}),
    ("n-body", {"n": "1500"}),
    ("sample-sort", {"n": "1000000"}),
    ("floyd", {"n": "600"}),
    ("heat", {"n": "100", "tolerance": "0.01"}),
    ("life", {"generations": "10000"}),
    ("ping-pong", {"rounds": "500"}),
    ("ring", {"laps": "50000"}),
]
HOSTS = """format = 1
[hosts.local]
setup = "{setup}"
launcher = "mpiexec --allow-run-as-root --mca pml ob1 --use-hwthread-cpus --bind-to hwthread {witness}"
"""
SHARED_MEMORY = "export OMPI_MCA_btl=^tcp,openib,ofi,uct"
TCP = "export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo"
SAME = 1.5  # two times of a cache line's way that differ by less show the same placing of the cores


class Witnessed(NamedTuple):
    result: Trace | Machine
    hops: tuple[float, ...]  # what witness.c measured before and after


def on_one_machine(*jobs: Witnessed) -> bool:
    hops = [hop for job in jobs for hop in job.hops]
    return max(hops) < SAME * min(hops)


class Transport:
    """This machine, with a `setup` that chooses how MPI carries messages."""

    def __init__(self, folder: Path, name: str, setup: str) -> None:
        self.folder, self.hosts = folder, folder / f"{name}.toml"
        witness = f"-x LD_PRELOAD={folder}/witness.so -x WITNESS={folder}/witness.txt"
        self.hosts.write_text(HOSTS.format(setup=setup, witness=witness))
        self.machines: list[Witnessed] = []
        self.runs: dict[str, list[Witnessed]] = {name: [] for name, _ in CASES}

    def _witnessed(self, result: Trace | Machine) -> Witnessed:
        return Witnessed(result, tuple(map(float, (self.folder / "witness.txt").read_text().split()[-2:])))

    def calibrate(self) -> None:
        os.environ["RANKLOOM_HOSTS"] = str(self.hosts)
        machine = calibrate(Calibration(folder=self.folder / "run"), Observer(), Progress())
        self.machines.append(self._witnessed(machine))

    def run(self, example: str, parameters: dict[str, str]) -> None:
        os.environ["RANKLOOM_HOSTS"] = str(self.hosts)
        source = load_drawing(path := find_example(example).path)
        request = RunRequest(
            source.drawing, 2, source, path.parent, parameters=parameters, folder=self.folder / "run", timeout=30
        )
        result = run_drawing(request, Observer(), Progress())
        assert result.manifest.status == "succeeded", result.manifest.findings
        self.runs[example].append(self._witnessed(result.required_trace()))


def table(title: str, traced: Transport, target: Transport, goal: str) -> None:
    """Each trace on each calibration of the target, against itself or else against each run there."""
    print(f"\n{title}\n{'example':<14}{'in MPI':>8}{'measured':>14}{'same placing':>14}{'pairs':>7}{'any placing':>14}")
    columns = [], []
    for name, runs in traced.runs.items():
        alike, every = [], []
        for run, machine in product(runs, target.machines):
            predicted = predict(Index(run.result), machine.result).duration
            for real in [run] if target is traced else target.runs[name]:
                every.append(predicted / real.result.duration - 1)
                alike += every[-1:] * on_one_machine(run, machine, real)
        in_mpi = median(1 - computing_time(run.result).max() / run.result.duration for run in runs)
        measured = median(run.result.duration for run in target.runs[name]) / 1e6
        errors = [median(map(abs, each)) if each else np.nan for each in (alike, every)]
        print(f"{name:<14}{in_mpi:>8.0%}{measured:>11.1f} ms{errors[0]:>14.1%}{len(alike):>7}{errors[1]:>14.1%}")
        for column, error in zip(columns, errors, strict=True):
            column.append(error)
    for word, figure in (("Median", np.median), ("Worst", np.max)):
        print(f"{word:<36}{figure(columns[0]):>14.1%}{figure(columns[1]):>21.1%}")
    print(goal, flush=True)


def errors(parts: list[str], folder: Path) -> None:
    source = Path(__file__).with_name("programs") / "witness.c"
    subprocess.run(["mpicc", "-O2", "-shared", "-fPIC", source, "-o", folder / "witness.so"], check=True)
    shared, tcp = Transport(folder, "shared", SHARED_MEMORY), Transport(folder, "tcp", TCP)
    transports = [shared, tcp] if "tcp" in parts else [shared]
    for _ in range(REPEATS):  # in turns, since the machine's speed wanders
        for transport in transports:
            transport.calibrate()
        for (name, parameters), transport in product(CASES, transports):
            transport.run(name, parameters)
    for transport in transports:
        print("A cache line's way, before and after each calibration, in ns:", end="")
        print(*(f"  {a * 1e9:.0f} {b * 1e9:.0f}" for a, b in (each.hops for each in transport.machines)), sep=",")
    table("Each trace replayed on the machine that it ran on", shared, shared, "Targets: median 5%, worst 15%")
    if "tcp" in parts:
        table("Predicted from shared memory for TCP, against runs there", shared, tcp, "Target: median 15%")


def halo_trace(ranks: int, rounds: int) -> Trace:
    """Each round has a send, a receive and an allreduce on every rank."""
    thread, turn = np.divmod(np.arange(ranks * rounds), rounds)
    start = (turn[:, None] * 3000 + [500, 1500, 2500]).ravel()
    sends, receives = 3 * np.arange(len(turn)), 3 * ((thread + 1) % ranks * rounds + turn) + 1
    return Trace(
        Ranks.of(host=["node"] * ranks),
        Threads.of(rank=range(ranks), start=[0] * ranks, end=[rounds * 3000] * ranks),
        Regions.of(name=["MPI_Send", "MPI_Recv", "MPI_Allreduce"], state=[State.SEND, State.RECEIVE, State.COLLECTIVE]),
        Intervals.of(thread=thread.repeat(3), start=start, end=start + 400, region=np.tile([0, 1, 2], len(turn))),
        Messages.of(
            sender=thread,
            receiver=(thread + 1) % ranks,
            send=sends,
            receive=receives,
            send_time=start[sends],
            receive_time=start[receives] + 400,
            bytes=8 * (1 + turn % 100),
        ),
        Collectives.of(operation=turn, call=sends + 2, done=sends + 2, bytes_sent=np.full(len(turn), 8)),
    )


def speed() -> None:
    machine = find_machine("infiniband")
    began = time.perf_counter()
    predict(Index(halo_trace(4, 50_000)), machine)
    print(f"\nStarting numba, and compiling if that is not cached: {time.perf_counter() - began:.1f} s")
    print("Million calls a second (target 5), from a trace in memory to the predicted one")
    for ranks in (4, 64, 4096):
        trace, rates = halo_trace(ranks, 1_000_000 // ranks), []
        for _ in range(REPEATS):
            index = Index(trace)
            for what_if in (WhatIf(), WhatIf(latency=2)):
                began = time.perf_counter()
                predict(index, machine, what_if)
                rates.append(len(trace.intervals) / (time.perf_counter() - began) / 1e6)
        first, further = median(rates[::2]), median(rates[1::2])
        print(f"{ranks:>6,} ranks, 3 million calls: {first:5.1f} at first, {further:5.1f} for a further what-if")


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["replay", "tcp", "speed"]
    if {"replay", "tcp"} & set(chosen):
        with tempfile.TemporaryDirectory() as scratch:
            errors(chosen, Path(scratch))
    if "speed" in chosen:
        speed()

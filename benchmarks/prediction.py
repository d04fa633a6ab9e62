"""How far predictions are from measured runs, and how fast a replay is.

It needs Open MPI, two idle cores, and 1 GB of memory. Name `replay`, `tcp` or `speed` to run only those parts.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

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
from viz.analysis.machines.fitting import describe_machine, doubts_about
from viz.analysis.nesting import computing_time
from viz.analysis.prediction.replaying import predict
from viz.analysis.prediction.what_if import WhatIf

REPEATS = 3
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
setup = "{}"
# Unbound ranks may start on one core, and stay there for longer than these runs take.
launcher = "mpiexec --allow-run-as-root --mca pml ob1 --use-hwthread-cpus --bind-to hwthread"
"""
SHARED_MEMORY = "export OMPI_MCA_btl=^tcp,openib,ofi,uct"
TCP = "export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo"


class Transport:
    """This machine, with a `setup` that chooses how MPI carries messages."""

    def __init__(self, folder: Path, name: str, setting: str) -> None:
        self.folder, self.hosts = folder, folder / f"{name}.toml"
        self.hosts.write_text(HOSTS.format(setting))
        os.environ["RANKLOOM_HOSTS"] = str(self.hosts)
        self.machine = calibrate(Calibration(folder=folder / "run"), Observer(), Progress())
        print(f"\n== {name}", describe_machine(self.machine), *doubts_about(self.machine), sep="\n", flush=True)

    def run(self, example: str, parameters: dict[str, str]) -> Trace:
        os.environ["RANKLOOM_HOSTS"] = str(self.hosts)
        source = load_drawing(path := find_example(example).path)
        request = RunRequest(
            source.drawing, 2, source, path.parent, parameters=parameters, folder=self.folder / "run", timeout=30
        )
        result = run_drawing(request, Observer(), Progress())
        assert result.manifest.status == "succeeded", result.manifest.findings
        return result.required_trace()


def row(name: str, trace: Trace, measured: float, predicted: float) -> float:
    in_mpi, error = 1 - computing_time(trace).max() / trace.duration, predicted / measured - 1
    print(f"{name:<14}{in_mpi:>8.0%}{measured / 1e6:>11.1f} ms{predicted / 1e6:>11.1f} ms{error:>+9.1%}", flush=True)
    return abs(error)


def errors(parts: list[str], folder: Path) -> None:
    head = f"\n{'example':<14}{'in MPI':>8}{'measured':>14}{'predicted':>14}{'error':>9}"
    shared, traces, found = Transport(folder, "shared memory", SHARED_MEMORY), {}, []
    print(f"\nEach trace replayed on the machine that it ran on; the middle error of {REPEATS} runs.{head}")
    for name, parameters in CASES:
        traces[name] = [shared.run(name, parameters) for _ in range(REPEATS)]
        pairs = [(trace, predict(Index(trace), shared.machine).duration) for trace in traces[name]]
        trace, predicted = sorted(pairs, key=lambda pair: pair[1] / pair[0].duration)[REPEATS // 2]
        found.append(row(name, trace, trace.duration, predicted))
    print(f"Median error {median(found):.1%} (target 5%), worst {max(found):.1%} (target 15%)")
    if "tcp" in parts:
        tcp, found = Transport(folder, "TCP on loopback", TCP), []
        print(f"\nPredicted from the shared-memory traces, then run over TCP; medians of {REPEATS} runs.{head}")
        for name, parameters in CASES:
            expected = median(predict(Index(trace), tcp.machine).duration for trace in traces[name])
            runs = sorted((tcp.run(name, parameters) for _ in range(REPEATS)), key=lambda trace: trace.duration)
            found.append(row(name, runs[REPEATS // 2], runs[REPEATS // 2].duration, expected))
        print(f"Median error {median(found):.1%} (target 15%), worst {max(found):.1%}")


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
        index, rates = Index(halo_trace(ranks, 1_000_000 // ranks)), []
        for what_if in (WhatIf(), WhatIf(latency=2)):
            began = time.perf_counter()
            predict(index, machine, what_if)
            rates.append(len(index.trace.intervals) / (time.perf_counter() - began) / 1e6)
        print(f"{ranks:>6,} ranks, 3 million calls: {rates[0]:5.1f} at first, {rates[1]:5.1f} for a further what-if")


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["replay", "tcp", "speed"]
    if {"replay", "tcp"} & set(chosen):
        with tempfile.TemporaryDirectory() as scratch:
            errors(chosen, Path(scratch))
    if "speed" in chosen:
        speed()

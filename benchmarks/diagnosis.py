"""What diagnosing 10 million calls costs, beside opening them. Name a run folder to use that instead.

Opening is what the window does before its first frame: reading the tables, and indexing them. It needs Linux and 3 GB.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from tracer.store import load_trace, save_trace
from tracer.table import selected
from tracer.trace import NONE, Role, Trace

CALLS, RANKS, REPEATS = 10_000_000, 64, 3


def calls_only() -> Trace:
    """A halo exchange as a hand-written program leaves it, without steps."""
    from views import halo_exchange

    trace = halo_exchange(RANKS, CALLS * 7 // 5)
    is_call = trace.regions.role[trace.intervals.region] == Role.CALL
    row = (np.cumsum(is_call) - 1).astype(np.int32)
    calls = selected(trace.intervals, is_call)
    calls.depth[:], calls.step[:] = 0, NONE
    messages = {name: row[getattr(trace.messages, name)] for name in ("send", "send_done", "post", "receive")}
    parts = {name: row[getattr(trace.collectives, name)] for name in ("call", "done")}
    return replace(
        trace,
        intervals=calls,
        messages=replace(trace.messages, **messages),
        collectives=replace(trace.collectives, **parts),
    )


def measure_here(task: str, folder: Path) -> None:
    from viz.analysis.diagnosis import diagnose
    from viz.analysis.index import Index
    from viz.views.timeline import Timeline

    work: dict[str, Callable[[Index], object]] = {
        "read": lambda index: None,
        "open": lambda index: Timeline(index).prepared(),
        "diagnose": diagnose,
    }
    wall, cpu = time.perf_counter(), time.process_time()
    work[task](Index(load_trace(folder)))
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    print(json.dumps([time.process_time() - cpu, time.perf_counter() - wall, peak]))


def measure(task: str, folder: Path, cache: str, repeats: int = REPEATS) -> list[float]:
    """CPU seconds, seconds and peak GB of a new process; the median by CPU time."""
    command, environment = [sys.executable, __file__, "--measure", task, folder], {"NUMBA_CACHE_DIR": cache}
    runs = [json.loads(subprocess.check_output(command, env=os.environ | environment)) for _ in range(repeats)]
    return sorted(runs)[repeats // 2]


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--measure"]:
        measure_here(arguments[1], Path(arguments[2]))
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments[0] if arguments else scratch)
        if not arguments:
            save_trace(calls_only(), folder)
        figures = {
            "read the tables": (read := measure("read", folder, scratch)),
            "open": (opened := measure("open", folder, scratch)),
            "read and diagnose, compiling": measure("diagnose", folder, scratch, 1),
            "read and diagnose": (warm := measure("diagnose", folder, scratch)),
        }
    for name, (cpu, wall, peak) in figures.items():
        print(f"{name:<30}{wall:6.1f} s {cpu:6.1f} s of CPU {peak:6.2f} GB")
    for name, peer in (("opening (target 4)", opened), ("reading alone", read)):
        print(f"Diagnosing takes {warm[1] / peer[1]:.1f} times as long as {name}, and {warm[0] / peer[0]:.1f} by CPU")
    print(f"It needs {warm[2]:.2f} GB (target 2)")


if __name__ == "__main__":
    main(sys.argv[1:])

"""How long it takes to simulate heat on 4,096 ranks, as a command, with the trace written."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from codegen.examples import find_example
from tracer.store import load_trace

RANKS, SWEEPS = 4096, 10


def main() -> None:
    command = [sys.executable, "-m", "rankloom", "simulate", str(find_example("heat").path), "-n", str(RANKS)]
    command += ["-p", "n=16384", "--machine", "infiniband", "--assume", f"while-change-tolerance={SWEEPS}"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([*command, "-o", folder], check=True, capture_output=True)
        seconds = time.perf_counter() - start
        trace = load_trace(Path(folder))
    used, events = resource.getrusage(resource.RUSAGE_CHILDREN), len(trace.intervals)
    assert trace.complete and len(trace.messages) == SWEEPS * 4 * 64 * 63
    print(f"heat, {RANKS:,} ranks, {SWEEPS} sweeps: {events:,} events, {len(trace.messages):,} messages")
    print(f"{seconds:.1f} s ({used.ru_utime + used.ru_stime:.1f} s of CPU), {used.ru_maxrss / 1024:.0f} MiB")
    print(f"events a second: {events / seconds:,.0f}")


if __name__ == "__main__":
    main()

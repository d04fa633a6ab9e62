"""Reading OTF2, beside a bare pass of the `otf2` package's reader over the same archive. Name one to use that instead.

It needs `pip install otf2`, which has wheels for Linux. The package builds no trace: it only hands out each event.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import otf2
from views import RANKS, halo_exchange

from groundwork.progress import Progress
from ide.workflows.exporting import FORMATS
from ide.workflows.results import open_trace
from tracer.formats.registry import read_trace

STATES, TURNS = 500_000, 3


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def bare_pass(anchor: Path) -> int:
    with otf2.reader.open(str(anchor)) as archive:
        return sum(1 for _ in archive.events)


def compare(anchor: Path, scratch: Path) -> None:
    counts, turns = [], []
    for turn in range(TURNS):
        os.environ["XDG_CACHE_HOME"] = str(scratch / f"cache {turn}")
        peer = seconds(lambda: counts.append(bare_pass(anchor)))
        turns.append((peer, seconds(lambda: open_trace(anchor)), seconds(lambda: open_trace(anchor))))
    peer, first, second = map(min, zip(*turns, strict=True))
    print(f"{counts[0]:,} events, the best of {TURNS} turns")
    for name, took in (("otf2, a bare pass", peer), ("Rankloom, first opening", first), ("Rankloom, second", second)):
        print(f"{name:<26}{took:7.2f} s{took / peer:8.3f} of the bare pass")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if len(sys.argv) > 1:
            compare(Path(sys.argv[1]), scratch)
            return
        trace = halo_exchange(RANKS, STATES)
        for to, kind in FORMATS.items():
            print(f"Writing {to:<18}{seconds(lambda: kind.write(trace, scratch / to, Progress())):7.2f} s")  # noqa: B023
        print(f"Reading {'chrome':<18}{seconds(lambda: read_trace(scratch / 'chrome')):7.2f} s")
        compare(scratch / "otf2" / FORMATS["otf2"].main_file, scratch)


if __name__ == "__main__":
    main()

"""Reading 1 million Paje states, beside ViTE in the same run. It needs Linux and Debian's vite.

Both are timed from the start of their process. Ours includes keeping the converted form, which the second opening uses.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

STATES, TURNS = 1_000_000, 3


def open_and_wait(path: Path) -> None:
    from ide.workflows.results import open_trace

    assert len(open_trace(path).required_trace().intervals) >= STATES
    print("opened", flush=True)
    sys.stdin.read()


def compare(folder: Path, with_messages: bool) -> None:
    from views import RANKS, halo_exchange, load

    from tracer.formats.paje.writer import write_paje
    from tracer.trace import Messages
    from viz.views.palette import STATE_COLOURS

    trace, paje = halo_exchange(RANKS, STATES), folder / "run.trace"
    trace = trace if with_messages else replace(trace, messages=Messages.of())
    write_paje(trace, paje, STATE_COLOURS)
    print(f"{len(trace.intervals):,} states and {len(trace.messages):,} messages, {paje.stat().st_size / 1e6:.0f} MB")
    ours, turns = [sys.executable, __file__, str(paje)], []
    for turn in range(TURNS):
        os.environ["XDG_CACHE_HOME"] = str(folder / f"cache-{turn}")
        # ViTE is stopped once it has loaded, before it draws anything.
        theirs = load(["vite", str(paje), "-e", str(folder / "vite.svg")], "during parsing")
        turns.append((theirs, load(ours, "opened"), load(ours, "opened")))
    theirs, first, again = (sorted(each)[TURNS // 2] for each in zip(*turns, strict=True))
    for name, (seconds, memory, cpu) in (("ViTE", theirs), ("Rankloom", first), ("opened again", again)):
        print(f"  {name:<14}{seconds:5.2f} s ({cpu:.2f} s of CPU) and {memory:,.0f} MB")
    print(f"  {first[0] / theirs[0]:.2f} of ViTE's time (target 1), and {again[0] / theirs[0]:.2f} when opened again")


if __name__ == "__main__":
    if sys.argv[1:]:
        open_and_wait(Path(sys.argv[1]))
    else:
        for with_messages in (False, True):
            with tempfile.TemporaryDirectory() as name:
                compare(Path(name), with_messages)

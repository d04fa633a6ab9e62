"""What the timeline costs: opening a run beside ViTE, a frame as the events grow, and 4,096 ranks.

It needs Linux, Debian's vite, and 4 GB of memory. Name "open" or "frames" to run only that part.
The run that is opened has states alone, which ViTE loads soonest; "messages" opens one that has its messages too.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from tracer.store import load_trace, save_trace
from tracer.trace import NONE, Collectives, Intervals, Messages, Ranks, Regions, Role, State, Threads, Trace

os.environ["QT_QPA_PLATFORM"] = "offscreen"

RANKS = 64
SIZE = 1600, 900
ZOOMS = (1, 10, 100, 1_000, 10_000, 100_000)
FRAMES = 7
ROUND = 100_000  # nanoseconds
REGIONS = Regions.of(
    name=["relax", "exchange", "MPI_Send", "MPI_Recv", "MPI_Allreduce"],
    state=[State.COMPUTE, State.COMPUTE, State.SEND, State.RECEIVE, State.COLLECTIVE],
    role=[Role.STEP, Role.STEP, Role.CALL, Role.CALL, Role.CALL],
    step_id=["relax", "exchange", "", "", ""],
)
# Start and end in hundredths of a round, region, depth and step.
CALLS = np.array(
    [
        (0, 48, 0, 0, 0),
        (50, 84, 1, 0, 1),
        (52, 55, 2, 1, 1),
        (57, 60, 2, 1, 1),
        (62, 72, 3, 1, 1),
        (74, 82, 3, 1, 1),
        (86, 98, 4, 0, NONE),
    ],
    np.int32,
)


def halo_exchange(ranks: int, states: int) -> Trace:
    """In each round a rank computes, swaps with both its neighbours, and reduces. All times have noise."""
    rounds, random = -(-states // (ranks * len(CALLS))), np.random.default_rng(1)
    rank, turn = np.divmod(np.arange(ranks * rounds), rounds)
    start, end = (
        (turn[:, None] * ROUND + CALLS[:, side] * 1000 + random.integers(0, 1500, (len(turn), len(CALLS)))).ravel()
        for side in (0, 1)
    )
    region, depth, step = (np.tile(CALLS[:, column], len(turn)) for column in (2, 3, 4))
    thread = np.repeat(rank.astype(np.int32), len(CALLS))
    sends = (np.arange(len(turn))[:, None] * len(CALLS) + (2, 3)).ravel()
    receives = (((rank[:, None] + (1, -1)) % ranks * rounds + turn[:, None]) * len(CALLS) + (4, 5)).ravel()
    reductions = np.arange(len(turn)) * len(CALLS) + 6
    return Trace(
        Ranks.of(host=[f"node{number // 16}" for number in range(ranks)]),
        Threads.of(rank=range(ranks), start=[0] * ranks, end=[rounds * ROUND] * ranks),
        REGIONS,
        Intervals.of(thread=thread, start=start, end=end, region=region, depth=depth, step=step),
        Messages.of(
            sender=thread[sends],
            receiver=thread[receives],
            send=sends,
            receive=receives,
            send_time=start[sends],
            receive_time=end[receives],
            bytes=np.full(len(sends), 4096),
            send_done=sends,
            post=receives,
        ),
        Collectives.of(operation=turn, call=reductions, done=reductions),
    )


def shown_pane(trace: Trace):
    from PySide6.QtWidgets import QApplication

    from viz.panes.timeline import TimelinePane

    application = QApplication.instance() or QApplication([])
    pane = TimelinePane()
    pane.resize(*SIZE)
    pane.set_trace(trace)
    pane.show()
    application.processEvents()
    assert pane.last_frame.codes is not None
    return pane


def load(command: list[str], sign: str) -> tuple[float, float, float]:
    """Seconds from the start of a process until it prints the sign; its peak MB, and its CPU seconds by then."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        said = b""
        while sign.encode() not in said:
            more = process.stdout.read1()
            assert more, said.decode()
            said += more
        seconds, status = time.perf_counter() - start, Path(f"/proc/{process.pid}/status").read_text()
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        process.kill()
    return (
        seconds,
        int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6,
        sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
    )


def compare_opening(folder: Path, with_messages: bool) -> None:
    from tracer.formats.paje.writer import write_paje
    from viz.views.palette import STATE_COLOURS

    trace, paje = halo_exchange(RANKS, 5_000_000), folder / "run.trace"
    if not with_messages:
        trace = replace(trace, messages=Messages.of(), collectives=Collectives.of())
    save_trace(trace, folder)
    start = time.perf_counter()
    write_paje(trace, paje, STATE_COLOURS)
    print(f"{len(trace.intervals):,} states and {len(trace.messages):,} messages")
    print(f"  Paje export: {time.perf_counter() - start:.1f} s, {paje.stat().st_size / 1e6:.0f} MB")
    # ViTE is stopped once it has loaded, before it draws anything.
    theirs = load(["vite", str(paje), "-e", str(folder / "vite.svg")], "during parsing")
    ours = sorted(load([sys.executable, __file__, "--show", str(folder)], "shown") for _ in range(3))[1]
    print(f"  ViTE loads in {theirs[0]:.1f} s ({theirs[2]:.1f} s of CPU) and {theirs[1]:,.0f} MB")
    print(f"  first frame in {ours[0]:.2f} s ({ours[2]:.1f} s of CPU) and {ours[1]:,.0f} MB:", end="\n  ")
    print(f"{ours[0] / theirs[0]:.2f} of its time (target 0.2), {ours[1] / theirs[1]:.2f} of its memory (target 0.5)")


def milliseconds(pane, focus) -> float:
    """From a change of focus to the painted pixels."""
    start = time.perf_counter()
    pane.shared.set(focus)
    pane.canvas.repaint()
    return (time.perf_counter() - start) * 1000


def frame(pane, zoom: int, number: int) -> float:
    """Each at another place, so that none finds its events in the processor's cache."""
    span = pane.duration / zoom - number - 1
    start = (pane.duration - span) * (number * 0.618034 % 1)
    return milliseconds(pane, pane.shared.value.showing(start, start + span, pane.duration))


def compare_frames() -> None:
    small, large = (shown_pane(halo_exchange(RANKS, states)) for states in (100_000, 10_000_000))
    print(f"A frame of {SIZE[0]}x{SIZE[1]} with {RANKS} ranks, at 100,000 and at 10 million states (target 3)")
    for zoom in ZOOMS:
        pairs = [(frame(small, zoom, number), frame(large, zoom, number)) for number in range(FRAMES)]
        few, many = map(median, zip(*pairs, strict=True))
        print(f"  zoom {zoom:>7,}: {few:3.0f} ms, {many:3.0f} ms, {many / few:.1f} times")
    focus = large.shared.value
    moves = [milliseconds(large, replace(focus, cursor=focus.start + step)) for step in range(30)]
    print(f"  moving the cursor: {median(moves):.1f} ms")
    large.set_trace(None)
    trace = halo_exchange(4096, 5_000_000)
    start = time.perf_counter()
    wide = shown_pane(trace)
    print(f"4,096 ranks, 5 million states: indexed and drawn in {time.perf_counter() - start:.1f} s")
    for rows in ("scroll", "fit"):
        wide.set_options({"rows": rows})
        wide.row_scroll.setValue(2000)
        slowest = max(median(frame(wide, zoom, number) for number in range(3)) for zoom in ZOOMS[:4])
        print(f"  rows={rows}: a frame in {slowest:.0f} ms at the slowest zoom")


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--show"]:
        pane = shown_pane(load_trace(Path(arguments[1])))
        print("shown", len(pane.last_frame.shapes), flush=True)
        sys.stdin.read()
        return
    if "frames" not in arguments:
        with tempfile.TemporaryDirectory() as folder:
            compare_opening(Path(folder), "messages" in arguments)
    if "open" not in arguments:
        compare_frames()


if __name__ == "__main__":
    main(sys.argv[1:])

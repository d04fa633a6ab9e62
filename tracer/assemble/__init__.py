"""From the monitoring library's records to a stored Trace."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from groundwork.words import counted
from tracer.assemble.clocks import Clock, causal_shifts, clocks_of
from tracer.assemble.communication import collectives_of, link_threads, messages_of, timed
from tracer.assemble.notes import gaps_in
from tracer.assemble.raw import RawThread, find_threads
from tracer.assemble.threads import ThreadLog, read_thread
from tracer.assemble.timeline import timeline_of
from tracer.consistency import Inconsistent, check_trace
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace, save_trace
from tracer.trace import NONE, Ranks, Trace

_STAGE = "Reading the trace"


def assemble_trace(run: RunFolder, progress: Progress) -> Trace | None:
    """Turn the run's raw records into its stored trace, and delete them. None when nothing was recorded.

    It may be called again: after an interruption it starts over, and after a success it gives the stored trace.
    """
    manifest = run.read_manifest()
    if run.trace.is_dir():
        trace: Trace | None = load_trace(run.path)
    else:
        try:
            trace = _assemble(find_threads(run.raw), manifest, progress)
        except OSError as error:
            message = f"The records of the run cannot be read: {error.strerror}."
            raise UserError(message, "Check their permissions.", Place(str(run.raw))) from None
        except Inconsistent as error:
            message = f"The records of the run are damaged ({error})."
            raise UserError(message, "Repeat the run.", Place(str(run.raw))) from None
        if trace:
            progress.report("Storing the trace")
            save_trace(trace, run.path)
    shutil.rmtree(run.raw, ignore_errors=True)
    return trace


def _assemble(found: Sequence[RawThread], manifest: Manifest, progress: Progress) -> Trace | None:
    if not found:
        return None
    chosen = _first_job(found, manifest.ranks)
    size = int(chosen[0].header["size"])
    logs = []
    for index, raw in enumerate(chosen):
        progress.report(_STAGE, 0.5 * index / len(chosen))
        progress.raise_if_cancelled()
        logs.append(read_thread(raw))
    clocks = clocks_of(logs)
    threads, regions, intervals = timeline_of(logs, clocks, manifest.steps, size)
    progress.report(_STAGE, 0.7)
    progress.raise_if_cancelled()
    link_threads(logs)
    notes = gaps_in(logs, manifest.steps, size)
    complete = not notes
    if len(chosen) < len(found):
        notes.append("The run started several MPI programs. This is the trace of the first.")
    messages, collectives = messages_of(logs, intervals, size), collectives_of(logs)
    ranks = _ranks(logs, manifest, size)
    trace = Trace(ranks, threads, regions, intervals, messages, collectives, complete=complete, notes=tuple(notes))
    trace = _aligned(trace, logs, clocks)
    progress.raise_if_cancelled()
    check_trace(trace)
    return trace


def _first_job(found: Sequence[RawThread], asked: int) -> list[RawThread]:
    """The threads of one MPI_COMM_WORLD, by rank. A script or MPI_Comm_spawn may have started more."""
    sizes = Counter(int(raw.header["size"]) for raw in found)
    if asked > 1 and set(sizes) == {1}:
        raise UserError(
            f"The launcher started separate jobs of one rank each, instead of one job of {counted(asked, 'rank')}.",
            "It belongs to another MPI than the program: use the mpiexec that comes with the program's MPI.",
            kind="wrong_launcher",
        )
    size = asked if asked in sizes else sizes.most_common(1)[0][0]
    ordered = sorted(
        (raw for raw in found if raw.header["size"] == size),
        key=lambda raw: raw.header[["rank", "wall_ns", "thread"]].item(),
    )
    began: dict[int, int] = {}
    return [
        raw for raw in ordered if began.setdefault(raw.header["rank"], raw.header["wall_ns"]) == raw.header["wall_ns"]
    ]


def _ranks(logs: Sequence[ThreadLog], manifest: Manifest, size: int) -> Ranks:
    hosts = {log.rank: log.raw.host for log in logs}
    processes = [name for name, count in manifest.processes for _ in range(min(count, size))] + [""] * size
    return Ranks.of(host=[hosts.get(rank, "") for rank in range(size)], process=processes[:size])


def _aligned(trace: Trace, logs: Sequence[ThreadLog], clocks: Sequence[Clock]) -> Trace:
    """Hosts leave MPI_Init at nearly the same time. Messages between them show by how much that is wrong."""
    count = len(set(clocks))
    messages, threads, intervals = trace.messages, trace.threads, trace.intervals
    clock = np.zeros(len(trace.ranks), np.int32)
    clock[[log.rank for log in logs]] = [own.number for own in clocks]
    shifts = np.zeros(count, np.int64)
    if count > 1:
        source, target = clock[messages.sender], clock[messages.receiver]
        crosses = (source != target) & (messages.send != NONE) & (messages.receive != NONE)
        flight = (messages.receive_time - messages.send_time)[crosses]
        if (found := causal_shifts(count, source[crosses], target[crosses], flight)) is None:
            note = "The clocks of the hosts drifted apart, so some messages seem to arrive before they were sent."
            trace = replace(trace, notes=(*trace.notes, note))
        else:
            shifts = found
    shift = shifts[clock[threads.rank]]
    shift -= (threads.start + shift).min()
    if not shift.any():
        return trace
    moved = shift[intervals.thread]
    intervals = replace(intervals, start=intervals.start + moved, end=intervals.end + moved)
    threads = replace(threads, start=threads.start + shift, end=threads.end + shift)
    return replace(trace, threads=threads, intervals=intervals, messages=timed(messages, intervals))

"""From the monitoring library's records to a stored Trace."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from groundwork.words import counted
from tracer.assemble import communication
from tracer.assemble.abridged import abridged, with_exits
from tracer.assemble.alignment import aligned
from tracer.assemble.bsp import as_bsp, bsp_processes
from tracer.assemble.catalogue import Catalogue
from tracer.assemble.clocks import clocks_of
from tracer.assemble.notes import gaps_in
from tracer.assemble.operations import activity_of
from tracer.assemble.processes import Process, read_process
from tracer.assemble.raw import RawThread, find_threads
from tracer.assemble.sites import Places
from tracer.assemble.tasks import tasks_trace
from tracer.assemble.timeline import exits_of, intervals_of, threads_of
from tracer.assemble.usage import overhead_of, ranks_of, samples_of
from tracer.consistency import Inconsistent, check_trace
from tracer.libraries import TASKS_SUFFIX
from tracer.pools import with_pools
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace, save_trace
from tracer.trace import EventClass, Trace

_STAGE = "Reading the trace"
_MOST_UNSEEN_THREADS = 1024  # of a rank


def assemble_trace(run: RunFolder, progress: Progress) -> Trace | None:
    """Turn the run's raw records into its stored trace, and delete them. None when nothing was recorded.

    It may be called again: after an interruption it starts over, and after a success it gives the stored trace.
    """
    manifest = run.read_manifest()
    if run.trace.is_dir():
        trace: Trace | None = load_trace(run.path)
    elif trace := read_records(run.raw, manifest, progress):
        progress.report("Storing the trace")
        save_trace(trace, run.path)
    shutil.rmtree(run.raw, ignore_errors=True)
    return trace


def read_records(folder: Path, manifest: Manifest, progress: Progress, end_only: bool = False) -> Trace | None:
    """The trace of the raw records in this folder, as far as they go. It changes no file.

    With `end_only` it is many times quicker, and tells nothing but who waits for whom at the end.
    """
    try:
        for path in folder.glob(f"*{TASKS_SUFFIX}"):
            return tasks_trace(path.read_bytes(), path, progress)
        found, places = find_threads(folder), Places(folder / "places")
        if found and end_only:
            found = abridged(_first_job(found, manifest.ranks), places, progress)
            return with_exits(_assemble(found, places, manifest, progress), found)
        return _assemble(found, places, manifest, progress) if found else None
    except OSError as error:
        message = f"The records of the run cannot be read: {error.strerror}."
        raise UserError(message, "Check their permissions.", Place(str(folder))) from None
    except Inconsistent as error:
        message = f"The records of the run are damaged ({error})."
        raise UserError(message, "Repeat the run.", Place(str(folder))) from None


def _assemble(found: Sequence[RawThread], places: Places, manifest: Manifest, progress: Progress) -> Trace:
    chosen = _first_job(found, manifest.ranks)
    size, catalogue = int(chosen[0].header["size"]), Catalogue(manifest.steps, places)
    processes, started, in_bsp = [], size, bsp_processes(chosen)
    size = in_bsp or size
    for rank, threads in groupby(chosen, lambda raw: int(raw.header["rank"])):
        if rank >= size:
            break
        progress.report(_STAGE, 0.5 * rank / size)
        progress.raise_if_cancelled()
        processes.append(read_process(list(threads)))
        catalogue.admit(processes[-1])
    trace = _trace_of(processes, catalogue, manifest, size, progress)
    notes = gaps_in(trace, processes)
    given = min(manifest.threads or 1, _MOST_UNSEEN_THREADS) if manifest.steps else 1
    trace = with_pools(trace, exits_of(processes, trace.threads), given)
    others = ["The run started several MPI programs. This is the trace of the first."] * (len(chosen) < len(found))
    if left_out := [each for each in EventClass if each not in trace.classes]:
        others.append(f"These classes of events were not recorded, and count as computing: {', '.join(left_out)}.")
    progress.raise_if_cancelled()
    check_trace(trace)
    trace = replace(trace, complete=not notes, notes=(*notes, *others, *trace.notes))
    return as_bsp(trace, started) if in_bsp else trace


def _trace_of(
    processes: Sequence[Process], catalogue: Catalogue, manifest: Manifest, size: int, progress: Progress
) -> Trace:
    clocks, overhead = clocks_of(processes), overhead_of(processes)
    threads = threads_of(processes, clocks, size)
    activity = activity_of(processes)
    intervals, polls = intervals_of(processes, clocks, threads, catalogue)
    progress.report(_STAGE, 0.7)
    progress.raise_if_cancelled()
    samples = samples_of(processes, clocks, threads, catalogue)
    classes = processes[0].notes.last("classes")
    trace = Trace(
        ranks_of(processes, manifest, size),
        threads,
        catalogue.regions(),
        intervals,
        messages=communication.messages_of(activity, size),
        collectives=communication.collectives_of(activity),
        transfers=communication.transfers_of(activity),
        choices=communication.choices_of(activity),
        accesses=communication.accesses_of(activity),
        unfinished=communication.unfinished_of(activity),
        counters=catalogue.counters(),
        samples=samples,
        sites=catalogue.sites(),
        datatypes=catalogue.datatypes(),
        members=catalogue.members(size),
        polls=polls,
        classes=tuple(each for each in EventClass if classes is None or classes & each.bit),
        overhead=overhead,
    )
    del activity
    return aligned(trace, [process.rank for process in processes], clocks)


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

"""What each rank used: its core, CPU time and memory, its own counters, and the cost of tracing it."""

from collections.abc import Sequence

import numpy as np

from tracer.assemble.catalogue import Catalogue
from tracer.assemble.clocks import Clock
from tracer.assemble.probes import probe_counters
from tracer.assemble.processes import Process
from tracer.assemble.timeline import rows_of
from tracer.runs import Manifest
from tracer.table import Ints, joined, selected
from tracer.trace import CPU_TIME, MEMORY, NONE, Ranks, Samples, Threads

_MOST_CORES = 1 << 20


def ranks_of(processes: Sequence[Process], manifest: Manifest, size: int) -> Ranks:
    names = [name for name, count in manifest.processes for _ in range(min(count, size))] + [""] * size
    hosts, cores, host_cores, finished = [""] * size, [NONE] * size, [NONE] * size, [False] * size
    queued, allowed = [NONE] * size, [NONE] * size
    for process in processes:
        rank, seen = process.rank, process.usage.core
        seen = seen[(seen >= 0) & (seen < _MOST_CORES)]
        hosts[rank], finished[rank] = process.host, process.finished is not None
        cores[rank] = int(np.bincount(seen).argmax()) if len(seen) else NONE
        host_cores[rank] = max(NONE, min(process.notes.last("cores") or NONE, _MOST_CORES))
        queued[rank] = _queued(process)
        allowed[rank] = max(NONE, min(process.notes.last("allowed") or NONE, _MOST_CORES))
    return Ranks.of(
        host=hosts,
        process=names[:size],
        core=cores,
        host_cores=host_cores,
        finished=finished,
        queued=queued,
        allowed_cores=allowed,
    )


def _queued(process: Process) -> int:
    ticks, *_, queued = process.notes.numbers("usage", 7).T
    if not len(ticks) or queued.min() < 0:
        return NONE
    first, last = np.searchsorted(ticks, [process.threads[0].first, process.finished or process.alive])
    return max(0, int(queued[min(last, len(ticks) - 1)] - queued[max(0, first - 1)]))


def samples_of(
    processes: Sequence[Process], clocks: Sequence[Clock], threads: Threads, catalogue: Catalogue
) -> Samples:
    parts = []

    def add(counter: int, thread: int, time: Ints, value: np.typing.ArrayLike) -> None:
        time = time.clip(threads.start[thread], threads.end[thread])
        same = {"counter": np.full(len(time), counter), "thread": np.full(len(time), thread)}
        parts.append(Samples.of(**same, time=time, value=value))

    for index, thread, log in rows_of(processes, threads):
        process, clock, counts = processes[index], clocks[index], log.counts
        if log is process.threads[0] and len((usage := process.usage).ticks):
            # From the last look before the rank's start.
            first = max(0, int(np.searchsorted(usage.ticks, log.first)) - 1)
            time, resident = clock.nanoseconds(usage.ticks[first:]), usage.resident[first:]
            add(catalogue.counter(CPU_TIME, "s"), thread, time, (usage.cpu[first:] - usage.cpu[first]) / 1e9)
            if (resident >= 0).all():
                add(catalogue.counter(MEMORY, "B"), thread, time, resident)
        for title, measure, ticks, values in probe_counters(process) if log is process.threads[0] else ():
            add(catalogue.counter(title, measure), thread, clock.nanoseconds(ticks), values)
        names = process.notes.texts("name") if len(counts) else {}
        for name, unit in np.unique(np.column_stack([counts.name, counts.unit]), axis=0).tolist():
            own = selected(counts, (counts.name == name) & (counts.unit == unit) & np.isfinite(counts.value))
            add(catalogue.counter(names.get(name), names.get(unit, "")), thread, clock.nanoseconds(own.time), own.value)
    samples = joined(Samples, parts)
    return selected(samples, np.lexsort((samples.time, samples.thread, samples.counter)))


def overhead_of(processes: Sequence[Process]) -> float | None:
    """Each rank has timed the recording of a call beforehand, and its writing of files as it went."""
    shares = []
    for process in processes:
        cost, main = process.notes.last("cost"), process.threads[0]
        if cost is not None and (life := (process.finished or process.alive) - main.first) > 0:
            events = max(len(log.spans) + len(log.counts) for log in process.threads)
            shares.append((events * cost + int(process.usage.spent[-1:].sum())) / life)
    return min(1.0, max(0.0, *shares)) if shares else None

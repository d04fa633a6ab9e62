"""From what a reader found to a Trace that keeps every rule, however faulty the file was."""

from dataclasses import replace

import numpy as np

from groundwork.words import counted
from tracer.consistency import LATEST, Inconsistent, check_trace
from tracer.formats import communication
from tracer.formats.naming import printable
from tracer.formats.nesting import edges_of, grouped, nested
from tracer.formats.recording import UNKNOWN, Ends, Lives, Recording
from tracer.formats.source import Source
from tracer.table import Ints, joined, selected
from tracer.trace import NONE, Intervals, Ranks, Samples, State, Threads, Trace

MOST_THREADS = 1 << 17
MOST_SILENT_RANKS = 4096


def build_trace(source: Source, recording: Recording) -> Trace:
    """The notes and the fault of the source become those of the trace."""
    _step(source, 0.8)
    if not any(map(len, (recording.spans, recording.sends, recording.receives, recording.samples))):
        if source.fault:
            raise source.damaged(f"it breaks before its first event, at {source.fault}")
        raise source.refused("This trace holds no events.", "Check that the tool that wrote it recorded any.")
    threads, rows, origin = _threads(source, recording)
    stride = int(threads.end.max()) + 1
    intervals, places = _intervals(source, recording, threads, rows, origin)
    _step(source, 0.87)
    sends, receives = (
        replace(
            ends, thread=rows[ends.thread], time=ends.time - origin, span=places[ends.span], other=places[ends.other]
        )
        for ends in (recording.sends, recording.receives)
    )
    if len(sends) or len(receives):
        intervals, sends, receives, moved = _with_calls(recording, intervals, sends, receives, stride)
        places = moved[places]
    ranks = range(int(threads.rank[-1]) + 1)
    trace = Trace(
        Ranks.of(
            host=[printable(recording.hosts.get(rank, "")) for rank in ranks],
            process=[printable(recording.processes.get(rank, "")) for rank in ranks],
        ),
        threads,
        recording.regions.table(),
        intervals,
        counters=recording.counters,
        samples=_samples(recording.samples, rows, origin),
        sites=recording.sites,
        members=selected(recording.members, (recording.members.rank >= 0) & (recording.members.rank < len(ranks))),
        origin="imported",
        complete=not source.fault,
    )
    _step(source, 0.92)
    trace = replace(
        trace,
        messages=communication.messages_of(trace, sends, receives, source.notes),
        collectives=communication.collectives_of(trace, recording.parts, places),
        transfers=communication.transfers_of(trace, recording.moves, places),
        polls=communication.polls_of(recording.polls, places),
        accesses=communication.accesses_of(recording.accesses, places),
    )
    _step(source, 0.96)
    try:
        check_trace(trace)
    except Inconsistent as error:
        raise source.damaged(f"its events contradict each other ({error})") from None
    broken = [f"{source.path.name} breaks at {source.fault}. This is what came before."] * bool(source.fault)
    return replace(trace, notes=tuple(dict.fromkeys(map(printable, [*broken, *source.notes]))))


def _step(source: Source, fraction: float) -> None:
    source.progress.raise_if_cancelled()
    source.progress.report("Putting the events together", fraction)


def _threads(source: Source, recording: Recording) -> tuple[Threads, Ints, int]:
    """The threads by rank, the row there of each of the recording's, and the earliest time."""
    lives, spans = recording.threads, recording.spans
    ranks = np.unique(lives.rank)
    if len(lives) > MOST_THREADS:
        message = f"This trace has {len(lives):,} threads, and Rankloom opens up to {MOST_THREADS:,}."
        raise source.refused(message, "Cut it down with the tool that wrote it.")
    if ranks[0] < 0 or int(ranks[-1]) + 1 - len(ranks) > MOST_SILENT_RANKS:
        odd = ranks[0] if ranks[0] < 0 else ranks[-1]
        raise source.damaged(f"it names rank {odd:,}, but has events of only {counted(len(ranks), 'rank')}")
    lives = joined(Lives, [lives, Lives.of(rank=np.setdiff1d(np.arange(ranks[-1]), ranks))])
    own = np.arange(len(lives))
    start, end = np.full(len(lives), np.iinfo(np.int64).max), np.full(len(lives), UNKNOWN)
    for thread, time in (
        *((own, lives.start), (own, lives.end), (spans.thread, spans.start), (spans.thread, spans.end)),
        *((table.thread, table.time) for table in (recording.sends, recording.receives, recording.samples)),
    ):
        np.maximum.at(end, thread, time)
        np.minimum.at(start, thread, np.where(time == UNKNOWN, np.iinfo(np.int64).max, time))
    origin = int(start.min())
    duration = int(end.max()) - origin
    if not 0 <= duration < min(LATEST, (1 << 61) // len(lives)):  # the views lay all threads end to end
        raise source.damaged(f"its times span {abs(duration) / 86400e9:,.0f} days")
    is_silent = end == UNKNOWN
    start[is_silent] = end[is_silent] = origin
    order = grouped(lives.rank)
    threads = Threads.of(rank=lives.rank[order], start=start[order] - origin, end=end[order] - origin)
    return threads, np.argsort(order).astype(np.int32), origin


def _intervals(
    source: Source, recording: Recording, threads: Threads, rows: Ints, origin: int
) -> tuple[Intervals, Ints]:
    """The intervals, and the row there of each span. One more at the end gives NONE for NONE."""
    spans = recording.spans
    thread, is_open = rows[spans.thread], spans.end == UNKNOWN
    if is_open.any() and not source.fault:
        source.notes.append(f"{counted(int(is_open.sum()), 'state')} never ended, and now end with their thread.")
    offset = thread * np.int64(threads.end.max() + 1)
    start = spans.start - origin + offset
    end = np.where(is_open, threads.end[thread], spans.end - origin) + offset
    if len(spans) and spans.depth.min() >= 0:
        order = grouped(thread)
        start, end, depth = start[order], end[order], spans.depth[order]
        times, owners, innermost = edges_of(start, end, depth)
        if early := np.count_nonzero(times != (rising := np.maximum.accumulate(times))):
            source.notes.append(f"Time runs backwards at {counted(int(early), 'event')}, which were moved later.")
            enters = owners == innermost
            start, end[owners[~enters]] = rising[enters], rising[~enters]
    else:
        given = np.maximum(start, end)
        order, end, depth = nested(start, given)
        start = start[order]
        if cut := np.count_nonzero(end != given[order]):
            source.notes.append(f"Cut short, as they overlap others without nesting: {counted(int(cut), 'state')}.")
    places = np.full(len(spans) + 1, NONE, np.int32)
    places[order] = np.arange(len(spans))
    offset = offset[order]
    intervals = Intervals.of(
        thread=thread[order],
        start=start - offset,
        end=end - offset,
        region=spans.region[order],
        depth=depth,
        site=spans.site[order],
    )
    return intervals, places


def _with_calls(
    recording: Recording, intervals: Intervals, sends: Ends, receives: Ends, stride: int
) -> tuple[Intervals, Ends, Ends, Ints]:
    """Give each end of a message a call. Also gives the new row of each interval, and then NONE."""
    is_call = np.append((recording.regions.table().state != State.COMPUTE)[intervals.region], False)
    ends = joined(Ends, [sends, receives])
    span, moved = np.array(ends.span), np.append(np.arange(len(intervals), dtype=np.int32), np.int32(NONE))
    sought = np.flatnonzero(~is_call[span])
    if len(sought):
        offset = intervals.thread * np.int64(stride)
        starts, keys = intervals.start + offset, ends.thread[sought] * np.int64(stride) + ends.time[sought]
        times, owners, innermost = (
            np.append(part, NONE) for part in edges_of(starts, intervals.end + offset, intervals.depth)
        )
        first, last = np.searchsorted(times[:-1], keys), np.searchsorted(times[:-1], keys, "right") - 1
        is_send, around = sought < len(sends), innermost[last]
        # Where two calls meet, a send belongs to the later one and a receive to the earlier.
        edge = np.where(is_send, last, first)
        touching = np.where(times[edge] == keys, owners[edge], NONE)
        span[sought] = np.where(is_call[touching], touching, around)
        lost = np.flatnonzero(~is_call[span[sought]])
        if len(lost):
            lost = lost[np.lexsort((is_send[lost], keys[lost]))]
            names = recording.regions
            kinds = names.number("Send", State.SEND), names.number("Receive", State.RECEIVE)
            made = Intervals.of(
                thread=ends.thread[sought[lost]],
                start=ends.time[sought[lost]],
                end=ends.time[sought[lost]],
                region=np.where(is_send[lost], *kinds),
                depth=np.append(intervals.depth, NONE)[around[lost]] + 1,
            )
            before = np.searchsorted(starts, keys[lost], "right")
            moved[:-1] += np.searchsorted(before, moved[:-1], "right")
            span = moved[span]
            span[sought[lost]] = before + np.arange(len(lost))
            intervals = Intervals(*(np.insert(old, before, vars(made)[name]) for name, old in vars(intervals).items()))
    ends = replace(ends, span=span, other=moved[ends.other])
    return intervals, selected(ends, slice(len(sends))), selected(ends, slice(len(sends), None)), moved


def _samples(samples: Samples, rows: Ints, origin: int) -> Samples:
    samples = replace(samples, thread=rows[samples.thread], time=samples.time - origin)
    order = np.argsort(samples.time, kind="stable")
    order = order[grouped(samples.counter[order] * np.int64(len(rows)) + samples.thread[order])]
    return selected(samples, order[np.isfinite(samples.value[order])])

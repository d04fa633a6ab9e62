"""What tooltips say about events, as plain text. The first line is the title."""

import numpy as np

from groundwork.words import counted, format_bytes, format_seconds
from tracer.table import Ints
from tracer.trace import ANY, NONE, Operation, Reduction, Role, State, Trace
from tracer.wording import worded
from viz.views.palette import STATE_NAMES
from viz.views.ruler import UNITS

_MOST_LISTED = 4


def moment(time: int, length: int) -> str:
    """With enough digits to place something of this length."""
    if time < 100 * length or time < 1000:
        return format_seconds(time / 1e9)
    unit, power = next(unit for unit in UNITS if time >= 10 ** unit[1])
    decimals = max(0, min(power, power - len(str(length)) + 2))
    return f"{time / 10**power:,.{decimals}f}".rstrip("0" * bool(decimals)).rstrip(".") + f" {unit}"


def lasting(start: int, end: int) -> str:
    return f"{format_seconds((end - start) / 1e9)}, from {moment(start, end - start)}"


def describe_thread(trace: Trace, thread: int) -> str:
    rank = int(trace.threads.rank[thread])
    number = thread - int(np.searchsorted(trace.threads.rank, rank))
    process, host = trace.ranks.process[rank], trace.ranks.host[rank]
    if trace.paradigm == "tasks":
        return f'Task "{process}"'
    return (
        f"Rank {rank}" + f" thread {number}" * bool(number) + (process and f" · {process}") + (host and f" on {host}")
    )


def describe_interval(trace: Trace, row: int) -> list[str]:
    regions, intervals = trace.regions, trace.intervals
    region, thread = intervals.region[row], int(intervals.thread[row])
    start, end = int(intervals.start[row]), int(intervals.end[row])
    if regions.role[region] == Role.MARK:
        lines = [f"{regions.name[region]} (Mark)", f"At {moment(start, 0)}"]
    elif regions.role[region] == Role.IDLE:
        lines = ["Idle: no work, or waiting for the rank's other threads", lasting(start, end)]
    else:
        lines = [f"{regions.name[region]} ({STATE_NAMES[State(regions.state[region])]})", lasting(start, end)]
    lines.append(describe_thread(trace, thread))
    if trace.threads.open_call[thread] == row:
        lines.append("It never returned: the rank ended in this call.")
    if regions.role[region] == Role.CALL:
        lines += _work_of(trace, row)
    return lines + _place(trace, row)


def describe_message(trace: Trace, row: int) -> list[str]:
    messages = trace.messages
    sent, received = int(messages.send_time[row]), int(messages.receive_time[row])
    flight = f"received {format_seconds(abs(received - sent) / 1e9)} {'later' if received >= sent else 'earlier'}"
    when = (
        f"Sent at {moment(sent, abs(received - sent))}, {'never received' if messages.receive[row] == NONE else flight}"
    )
    if messages.send[row] == NONE:
        when = f"Received at {moment(received, 0)}; its send was not recorded"
    title = worded(trace, f"Message from rank {messages.sender[row]} to rank {messages.receiver[row]}")
    return [title, _contents(trace, row), when, *_place(trace, call_of_message(trace, row))]


def call_of_message(trace: Trace, row: int) -> int:
    messages = trace.messages
    return int(messages.receive[row] if messages.send[row] == NONE else messages.send[row])


def describe_transfer(trace: Trace, row: int) -> list[str]:
    transfers, intervals = trace.transfers, trace.intervals
    call = int(transfers.call[row])
    name = trace.regions.name[intervals.region[call]]
    return [
        f"{name} from rank {transfers.source[row]} to rank {transfers.target[row]}",
        format_bytes(int(transfers.bytes[row])),
        lasting(int(intervals.start[call]), int(intervals.end[call])),
        *_place(trace, call),
    ]


def describe_operation(trace: Trace, parts: Ints, ends: Ints) -> list[str]:
    """A collective, from its rows and the calls that they ended in."""
    collectives, intervals = trace.collectives, trace.intervals
    calls, root = collectives.call[parts], collectives.root[parts].max()
    starts = intervals.start[calls]
    last = trace.threads.rank[intervals.thread[calls[starts.argmax()]]]
    return [
        f"{trace.regions.name[intervals.region[calls[0]]]} of {counted(len(parts), 'rank')}"
        + f", root {root}" * bool(root >= 0),
        lasting(int(starts.min()), int(intervals.end[ends].max())),
        f"Rank {last} came last, {format_seconds(np.ptp(starts) / 1e9)} after the first",
        f"{format_bytes(int(collectives.bytes_sent[parts].sum()))} given in all",
        *_place(trace, int(calls[0])),
    ]


def _amount(trace: Trace, size: int, datatype: int) -> str:
    if datatype == NONE or not (name := trace.datatypes.name[datatype]):
        return format_bytes(size)
    element = f"({name})" if " " in name else name
    return f"{size // trace.datatypes.size[datatype]:,} \N{MULTIPLICATION SIGN} {element}, {format_bytes(size)}"


def _contents(trace: Trace, row: int) -> str:
    messages = trace.messages
    datatype = (messages.receive_datatype if messages.send[row] == NONE else messages.datatype)[row]
    return f"{_amount(trace, int(messages.bytes[row]), int(datatype))}, tag {messages.tag[row]}"


def _work_of(trace: Trace, call: int) -> list[str]:
    """What the call sent, received or waited for."""
    messages, collectives, transfers, unfinished = trace.messages, trace.collectives, trace.transfers, trace.unfinished
    lines = [
        f"{counted(int(count), 'poll')} that found nothing" for count in trace.polls.count[trace.polls.call == call]
    ]
    sent = np.flatnonzero((messages.send == call) | (messages.send_done == call))
    received = np.flatnonzero((messages.receive == call) | (messages.post == call) | (messages.probe == call))
    for rows, way, peers in ((sent, "To", messages.receiver), (received, "From", messages.sender)):
        for row in rows[:_MOST_LISTED]:
            lost = ", never received" * bool(messages.receive[row] == NONE)
            lines.append(worded(trace, f"{way} rank {peers[row]}: {_contents(trace, row)}{lost}"))
        if len(rows) > _MOST_LISTED:
            lines.append(f"and {len(rows) - _MOST_LISTED:,} more")
    for row in np.flatnonzero((collectives.call == call) | (collectives.done == call))[:_MOST_LISTED]:
        for verb, sizes in (("Gives", collectives.bytes_sent), ("Gets", collectives.bytes_received)):
            lines += [f"{verb} {_amount(trace, int(sizes[row]), int(collectives.datatype[row]))}"] * bool(sizes[row])
        lines += [f"Root: rank {collectives.root[row]}"] * bool(collectives.root[row] != NONE)
        lines += [f"Reduction: {Reduction(collectives.reduction[row]).name.lower()}"] * bool(collectives.reduction[row])
    for row in np.flatnonzero(transfers.call == call)[:_MOST_LISTED]:
        size = format_bytes(int(transfers.bytes[row]))
        lines.append(f"{size} from rank {transfers.source[row]} to rank {transfers.target[row]}")
    for row in np.flatnonzero(trace.accesses.call == call)[:_MOST_LISTED]:
        lines.append(f"{'Writes' if trace.accesses.writes[row] else 'Reads'} {format_bytes(trace.accesses.bytes[row])}")
    waits = np.flatnonzero((unfinished.call == call) | (unfinished.blocks == call))
    return lines + [_never_ended(trace, row) for row in waits[:_MOST_LISTED]]


def _never_ended(trace: Trace, row: int) -> str:
    kind, peer, tag = Operation(trace.unfinished.kind[row]), trace.unfinished.peer[row], trace.unfinished.tag[row]
    if kind in (Operation.COLLECTIVE, Operation.OTHER):
        return f"Never ended: {'a collective' if kind is Operation.COLLECTIVE else 'a transfer or file access'}"
    other = f"{'to' if kind is Operation.SEND else 'from'} {'any rank' if peer == ANY else f'rank {peer}'}"
    return f"Never ended: a {kind.name.lower()} {other}, {'any tag' if tag == ANY else f'tag {tag}'}"


def _place(trace: Trace, row: int) -> list[str]:
    intervals, sites = trace.intervals, trace.sites
    step, site = intervals.step[row], intervals.site[row]
    lines = [f"Step: {trace.regions.name[step]}"] if step not in (NONE, intervals.region[row]) else []
    if site != NONE:
        line = f"{sites.file[site]}:{sites.line[site]}" if sites.line[site] else ""
        lines += filter(None, [" in ".join(filter(None, [line, sites.function[site]]))])
    return lines

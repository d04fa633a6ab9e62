"""A trace as slices, flows and counters. What the format has no place for goes into `args`, for reading it back."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from groundwork.files import replacing
from groundwork.progress import Progress
from tracer.formats.writing import (
    Batches,
    Text,
    concatenated,
    decimal,
    digits,
    either,
    encoded,
    picked,
    storable,
    thread_names,
    thread_numbers,
    words,
)
from tracer.table import Ints, selected
from tracer.trace import NONE, Messages, Role, Samples, State, Trace

EXPORTER = "Rankloom"


def write_chrome(trace: Trace, path: Path, progress: Progress) -> None:
    events, messages = _Events(trace), trace.messages
    batches = Batches(len(trace.intervals) + len(messages) + len(trace.samples), progress)
    about = {"exporter": EXPORTER, "complete": trace.complete}
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(f'{{"otherData":{_json(about)},"displayTimeUnit":"ns","traceEvents":[\n'.encode())
        file.write(",\n".join(events.names()).encode())
        # Viewers sort by time and keep the order within one, so a flow finds its slice open.
        for rows in batches.of(len(trace.intervals)):
            file.write(encoded(events.slices(rows)))
        for rows in batches.of(len(messages)):
            file.write(encoded(events.flows(selected(messages, rows), np.arange(rows.start, rows.stop))))
        for rows in batches.of(len(trace.samples)):
            file.write(encoded(events.counters(selected(trace.samples, rows))))
        file.write(b"\n]}\n")


def _json(value: object) -> str:
    return json.dumps(storable(value) if isinstance(value, str) else value, separators=(",", ":"))


def _microseconds(nanoseconds: Ints) -> Text:
    return decimal(nanoseconds, 3)


def _optional(key: str, values: Ints) -> Text:
    return either(values != NONE, concatenated(f',"{key}":', digits(values)))


class _Events:
    def __init__(self, trace: Trace) -> None:
        self._trace, regions, messages = trace, trace.regions, trace.messages
        # To Perfetto 0 is the idle task, a main thread has its process's number, and no two threads share one.
        self._pids = trace.threads.rank.astype(np.int64) + 1
        is_other = thread_numbers(trace) > 0
        self._tids = np.where(is_other, len(trace.ranks) + np.cumsum(is_other), self._pids)
        self._places = concatenated(',"pid":', digits(self._pids), ',"tid":', digits(self._tids))
        self._heads = words(
            [
                f',\n{{"name":{_json(name)},"cat":"{Role(role).name.lower()},{State(state).name.lower()}",'
                + ('"ph":"i","s":"t"' if role == Role.MARK else '"ph":"X"')
                for name, state, role in zip(regions.name, regions.state, regions.role, strict=True)
            ]
        )
        sites = zip(trace.sites.file, trace.sites.line.tolist(), trace.sites.function, strict=True)
        self._sites = words([f',"file":{_json(file)},"line":{line},"function":{_json(by)}' for file, line, by in sites])
        parts, moves = trace.collectives, trace.transfers
        # For a call with one row in a table, these of its columns.
        self._details = [
            (self._only(calls), columns)
            for calls, columns in (
                (messages.send, {"to": messages.receiver, "send_tag": messages.tag, "sent": messages.bytes}),
                (messages.receive, {"from": messages.sender, "receive_tag": messages.tag, "received": messages.bytes}),
                (trace.polls.call, {"polls": trace.polls.count}),
                (moves.call, {"source": moves.source, "target": moves.target, "bytes": moves.bytes}),
                (
                    parts.call,
                    {"collective": parts.operation, "communicator": parts.communicator, "root": parts.root}
                    | {"gives": parts.bytes_sent, "gets": parts.bytes_received, "done": parts.done},
                ),
            )
            if len(calls)
        ]

    def _only(self, calls: Ints) -> Ints:
        rows = np.full(len(self._trace.intervals) + 1, NONE, np.int32)
        rows[calls] = np.arange(len(calls))
        rows[np.flatnonzero(np.bincount(calls[calls != NONE]) > 1)] = NONE
        return rows

    def names(self) -> Iterator[str]:
        trace = self._trace

        def metadata(name: str, pid: int, tid: int, /, **args: object) -> str:
            return _json({"name": name, "ph": "M", "pid": pid, "tid": tid, "args": args})

        for rank, (host, process) in enumerate(zip(trace.ranks.host, trace.ranks.process, strict=True)):
            name = storable(f"Rank {rank} ({process})" if process else f"Rank {rank}")
            yield metadata("process_name", rank + 1, rank + 1, name=name, host=storable(host))
            yield metadata("process_sort_index", rank + 1, rank + 1, sort_index=rank)
        columns = (self._pids, self._tids, trace.threads.start, trace.threads.end)
        for name, pid, tid, start, end in zip(thread_names(trace), *(each.tolist() for each in columns), strict=True):
            yield metadata("thread_name", pid, tid, name=name, start_ns=start, end_ns=end)

    def slices(self, rows: slice) -> Text:
        own = selected(self._trace.intervals, rows)
        args = [picked(self._sites, own.site)]
        for row_of, columns in self._details:
            at = row_of[rows]
            args += [_optional(key, np.where(at == NONE, NONE, values[at])) for key, values in columns.items()]
        is_mark = self._trace.regions.role[own.region] == Role.MARK
        return concatenated(
            *(picked(self._heads, own.region), self._places.take(own.thread), ',"ts":', _microseconds(own.start)),
            either(~is_mark, concatenated(',"dur":', _microseconds(own.end - own.start))),
            *(
                ',"args":{"interval":',
                digits(np.arange(rows.start, rows.stop)),
                ',"depth":',
                digits(own.depth),
                *args,
                "}}",
            ),
        )

    def flows(self, messages: Messages, numbers: Ints) -> Text:
        """An end without the other, or one that comes too early, cannot be an arrow's, and is an instant."""
        intervals, sent, received = self._trace.intervals, messages.send != NONE, messages.receive != NONE
        is_arrow = sent & received & (messages.receive_time >= messages.send_time)
        # At the very end of the receive, an arrow would go to the slice that begins there.
        inside = np.minimum(messages.receive_time, intervals.end[messages.receive] - 1)
        inside = np.maximum(inside, np.maximum(messages.send_time, intervals.start[messages.receive]))
        envelope = concatenated(
            *(',"args":{"message":', digits(numbers), ',"bytes":', digits(messages.bytes)),
            *(',"tag":', digits(messages.tag), ',"communicator":', digits(messages.communicator)),
        )

        def end(phase: str, name: str, calls: Ints, shown: Ints, time: Ints, more: dict[str, Ints]) -> Text:
            arrow = concatenated(f'"name":"Message",{phase},"id":', digits(numbers + 1))
            text = concatenated(
                *(',\n{"cat":"message",', either(is_arrow, arrow, f'"name":"{name}","ph":"i","s":"t"')),
                *(self._places.take(intervals.thread[calls]), ',"ts":', _microseconds(shown), envelope),
                *(',"time_ns":', digits(time), ',"interval":', digits(calls)),
                *(_optional(key, values) for key, values in more.items()),
                "}}",
            )
            return either(calls != NONE, text)

        leaves, arrives = messages.send_time, np.where(is_arrow, inside, messages.receive_time)
        out, back = (
            {"to": messages.receiver, "done": messages.send_done},
            {"from": messages.sender, "post": messages.post},
        )
        return concatenated(
            end('"ph":"s"', "Message sent", messages.send, leaves, leaves, out),
            end('"ph":"f","bp":"e"', "Message received", messages.receive, arrives, messages.receive_time, back),
        )

    def counters(self, samples: Samples) -> Text:
        """A counter belongs to a process, so those of other threads than the first get an id."""
        counters, number = self._trace.counters, thread_numbers(self._trace)[samples.thread]
        heads = words([f',\n{{"name":{_json(name)},"ph":"C"' for name in counters.name])
        keys = words([f',"args":{{{_json(unit or "value")}:' for unit in counters.unit])
        return concatenated(
            *(picked(heads, samples.counter), either(number > 0, concatenated(',"id":"thread ', digits(number), '"'))),
            *(self._places.take(samples.thread), ',"ts":', _microseconds(samples.time)),
            *(picked(keys, samples.counter), digits(samples.value), "}}"),
        )

"""Paraver's traces, as Extrae and Dimemas write them. Only the state Running counts as computing."""

import re
from dataclasses import replace

import numpy as np

from tracer.formats.building import build_trace
from tracer.formats.columns import exactly_at, latest_at, paired_keys, running_sums, translated
from tracer.formats.naming import RegionNames
from tracer.formats.nesting import LEAVE, grouped, paired
from tracer.formats.paraver import extrae
from tracer.formats.paraver.labels import Labels, label_files, read_labels
from tracer.formats.paraver.records import (
    THREADS_OF_A_RANK,
    Events,
    Header,
    Links,
    States,
    communicator_of,
    read_records,
)
from tracer.formats.recording import UNKNOWN, Ends, Lives, Parts, Recording, Spans
from tracer.formats.source import Reader, Source
from tracer.matching import match_collectives
from tracer.table import Ints, joined, selected
from tracer.trace import NONE, Counters, Samples, Sites, State, Trace

_LINE = re.compile(r"(\d{1,9}) \(([^,)]+)")
_FULL_NAME = re.compile(r"\S*\.\.\S* \[(.*)\]")  # a long one is given shortened first


def _read(source: Source) -> Trace:
    header, labels = Header.of(source), read_labels(source)
    states, events, links, members = read_records(source, header)
    _check_end(source, header, states, events, links)
    mains = np.arange(len(header.nodes)) * THREADS_OF_A_RANK
    keys = np.unique(
        np.concatenate([mains, *map(np.unique, (states.thread, events.thread, links.sender, links.receiver))])
    )
    states, events = (
        replace(states, thread=keys.searchsorted(states.thread)),
        replace(events, thread=keys.searchsorted(events.thread)),
    )
    links = replace(links, sender=keys.searchsorted(links.sender), receiver=keys.searchsorted(links.receiver))
    ranks, ends = keys // THREADS_OF_A_RANK, np.zeros(len(keys), np.int64)
    np.maximum.at(ends, states.thread, states.end)
    np.maximum.at(ends, events.thread, events.time)

    meaning = _Meaning(source, labels, events)
    calls, is_collective = meaning.calls()
    sites, site = meaning.sites(calls)
    spans = joined(Spans, [replace(calls, site=site), meaning.other_states(states, calls), *meaning.functions()])
    post = latest_at(calls.thread, calls.start, links.receiver, links.posted)
    post[np.append(calls.end, 0)[post] < links.posted] = NONE
    shared = {"bytes": links.bytes, "tag": links.tag, "key": np.arange(len(links))}
    counters, samples = meaning.counters()
    recording = Recording(
        Lives.of(rank=ranks, start=np.zeros_like(ends), end=ends),
        meaning.names,
        spans,
        sends=Ends.of(thread=links.sender, time=links.sent, **shared),
        receives=Ends.of(thread=links.receiver, time=links.received, other=post, **shared),
        parts=meaning.parts(calls, np.flatnonzero(is_collective), ranks),
        counters=counters,
        samples=samples,
        members=members,
        sites=sites,
        hosts={rank: labels.nodes[node - 1] for rank, node in enumerate(header.nodes) if 0 < node <= len(labels.nodes)},
    )
    del states, events, links, meaning
    return build_trace(source, recording)


def _check_end(source: Source, header: Header, states: States, events: Events, links: Links) -> None:
    """A filtered trace may rightly end a little before its header says."""
    last = max(int(times.max(initial=0)) for times in (states.end, events.time, links.received))
    marks = events.value[events.type == extrae.APPLICATION]
    if last < header.end and (last < 0.99 * header.end or 2 * np.count_nonzero(marks) > len(marks)):
        source.broke("its end", f"its records stop at {last / 1e9:.9g} s of the {header.end / 1e9:.9g} s in its header")


class _Meaning:
    def __init__(self, source: Source, labels: Labels, events: Events) -> None:
        self._source, self._labels, self._events, self.names = source, labels, events, RegionNames()
        self._types: list[int] = np.unique(events.type).tolist()

    def _of_types(self, types: list[int]) -> Events:
        events = selected(self._events, np.isin(self._events.type, types))
        return selected(events, np.argsort(events.time, kind="stable"))

    def _at_start(self, kind: int, spans: Spans) -> Ints:
        """The value that an event of this type has at the start of each span, or 0."""
        events = self._of_types([kind])
        return np.append(events.value, 0)[exactly_at(events.thread, events.time, spans.thread, spans.start)]

    def _label(self, kind: int, value: int) -> str:
        label = self._labels.values.get(kind, {}).get(value, "")
        return found[1] if (found := _FULL_NAME.fullmatch(label)) else label

    def _type_name(self, kind: int) -> str:
        return self._labels.types.get(kind, f"Event {kind}")

    def _regions(self, events: Events) -> Ints:
        """The value 0 leaves what another has entered."""
        kinds, values, which = paired_keys(events.type, events.value)

        def region(pair: int) -> int:
            kind, value = int(kinds[pair]), int(values[pair])
            if not value:
                return LEAVE
            if kind not in extrae.MPI_CALLS:
                return self.names.number(self._label(kind, value) or f"{self._type_name(kind)} {value}")
            state = State.COLLECTIVE if kind == extrae.COLLECTIVE_CALL else State.MANAGEMENT
            return self.names.number(self._label(kind, value) or extrae.CALLS.get(value, f"MPI call {value}"), state)

        return translated(self._source, which, region)

    def _in_turn(self, events: Events, lane: Ints) -> tuple[Spans, Ints]:
        """Each value lasts until the lane's next. Also gives the event that began each span."""
        order = grouped(lane)
        region, time = self._regions(events)[order], events.time[order]
        end = np.where(np.diff(lane[order], append=NONE) == 0, np.roll(time, -1), UNKNOWN)
        spans = Spans.of(thread=events.thread[order], start=time, end=end, region=region)
        return selected(spans, region != LEAVE), order[region != LEAVE]

    def calls(self) -> tuple[Spans, Ints]:
        """The MPI calls, and whether each is a blocking collective."""
        events = self._of_types(list(extrae.MPI_CALLS))
        spans, entries = self._in_turn(events, events.thread)
        blocks = np.array([not name.startswith("MPI_I") for name in self.names.table().name], bool)
        return spans, (events.type[entries] == extrae.COLLECTIVE_CALL) & blocks[spans.region]

    def other_states(self, states: States, calls: Spans) -> Spans:
        """Where a thread neither runs nor is in a call. Between its states it is idle."""
        states = selected(states, np.lexsort((states.start, states.thread)))
        before = np.where(np.diff(states.thread, prepend=NONE) == 0, np.roll(states.end, 1), 0)
        gaps = States(states.thread, before, states.start, np.broadcast_to(np.int64(extrae.IDLE), len(states)))
        states = joined(
            States, [selected(gaps, before < states.start), selected(states, states.state != extrae.RUNNING)]
        )
        ends = np.append(np.where(calls.end == UNKNOWN, np.iinfo(np.int64).max, calls.end), NONE)
        states = selected(states, states.end > ends[latest_at(calls.thread, calls.start, states.thread, states.start)])

        def region(number: int) -> int:
            name, state = extrae.STATES.get(number, (f"State {number}", State.MANAGEMENT))
            return self.names.number(self._labels.states.get(number, name), state)

        regions = translated(self._source, states.state, region)
        return Spans.of(thread=states.thread, start=states.start, end=states.end, region=regions)

    def functions(self) -> list[Spans]:
        """Functions, which nest, and the phases that the user has named."""
        events = self._of_types(list(extrae.FUNCTIONS))
        functions, _ = paired(events.thread, events.time, self._regions(events))
        events = self._of_types(
            [each for each in self._types if each in extrae.USERS_OWN and self._labels.values.get(each)]
        )
        phases, _ = self._in_turn(events, paired_keys(events.thread, events.type)[2])
        return [replace(functions, depth=np.full(len(functions), NONE)), phases]

    def sites(self, calls: Spans) -> tuple[Sites, Ints]:
        lines, callers, which = paired_keys(
            self._at_start(extrae.CALLER_LINE, calls), self._at_start(extrae.CALLER, calls)
        )
        rows: dict[tuple[str, int, str], int] = {}

        def site(pair: int) -> int:
            found = _LINE.match(self._label(extrae.CALLER_LINE, int(lines[pair])))
            if not found or not int(found[1]):
                return NONE
            function = self._label(extrae.CALLER, int(callers[pair])) if callers[pair] else ""
            return rows.setdefault((found[2], int(found[1]), function), len(rows))

        site_of = translated(self._source, which, site)
        return Sites.of(**dict(zip(("file", "line", "function"), zip(*rows, strict=True), strict=False))), site_of

    def parts(self, calls: Spans, rows: Ints, ranks: Ints) -> Parts | None:
        calls = selected(calls, rows)
        number = self._at_start(extrae.COMMUNICATOR, calls)
        if not number.any():
            return None
        rows, calls, communicator = rows[number > 0], selected(calls, number > 0), communicator_of(number[number > 0])
        rank, is_root = ranks[calls.thread], self._at_start(extrae.IS_ROOT, calls) != 0
        operation, roots = match_collectives(communicator, rank), np.full(len(rows), NONE)
        roots[operation[is_root]] = rank[is_root]
        return Parts.of(
            span=rows,
            communicator=communicator,
            root=roots[operation],
            bytes_sent=self._at_start(extrae.BYTES_SENT, calls),
            bytes_received=self._at_start(extrae.BYTES_RECEIVED, calls),
        )

    def counters(self) -> tuple[Counters, Samples]:
        """The hardware's, as totals, and the user's events whose values have no names."""
        named, hardware = self._labels.values, extrae.HARDWARE_COUNTERS
        kinds = [each for each in self._types if each in hardware or (each in extrae.USERS_OWN and not named.get(each))]
        events = selected(self._events, np.isin(self._events.type, kinds))
        counter = np.searchsorted(kinds, events.type)
        lane = counter * (int(events.thread.max(initial=0)) + 1) + events.thread
        order = grouped(lane)
        anew = (np.diff(lane[order], prepend=NONE) != 0) | (events.type[order] < hardware.start)
        value = running_sums(events.value[order].astype(np.float64), anew)
        samples = Samples.of(counter=counter[order], thread=events.thread[order], time=events.time[order], value=value)
        return Counters.of(name=[self._type_name(kind) for kind in kinds]), samples


READER = Reader("Paraver", lambda head: head.lstrip().startswith(b"#Paraver"), _read, label_files)

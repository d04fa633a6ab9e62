"""Paje's traces, as SimGrid, StarPU and Rankloom write them."""

import re
from dataclasses import replace

import numpy as np

from groundwork.words import counted
from tracer.formats.building import build_trace
from tracer.formats.columns import exactly_at, nanoseconds, paired_keys, running_sums, translated
from tracer.formats.naming import RegionNames, guessed_state, mpi_call
from tracer.formats.nesting import INSIDE, LEAVE, grouped, paired
from tracer.formats.paje.lanes import Lanes
from tracer.formats.paje.records import Kind, Paje
from tracer.formats.recording import UNKNOWN, Ends, Lives, Moves, Recording, Spans
from tracer.formats.source import Reader, Source
from tracer.matching import match_messages, number_rows
from tracer.table import Ints, selected
from tracer.trace import NONE, Counters, Samples, State, Trace

_DEFINITION = re.compile(rb"^[ \t]*%[ \t]*EventDef[ \t]+Paje", re.MULTILINE)
_NO_MESSAGE = re.compile(r"migrat|topolog|depend", re.IGNORECASE)
_WITH_UNIT = re.compile(r"(.+) \(([^()]+)\)")
_OUR_TYPES = ["0", "Program", "Thread", "State", "Mark", "Communication"]
_STARPU_TYPES = {"Memory Node", "Worker", "Scheduler State"}


def _recognises(head: bytes) -> bool:
    return head.lstrip()[:1] in (b"%", b"#") and bool(_DEFINITION.search(head.replace(b"\r", b"\n")))


class _Conversion:
    def __init__(self, source: Source) -> None:
        self._source, self._names = source, RegionNames()
        self._paje = paje = Paje(source)
        self._events = events = paje.events
        self._titles = [paje.titles.get(key, key[1]) for key in paje.values]
        self._is_ours = paje.types[: len(_OUR_TYPES)] == _OUR_TYPES
        unit = 1e6 if set(paje.types) >= _STARPU_TYPES else 1e9  # the format has no unit
        origin = float(events.time.min()) if len(events) else 0
        self._time = nanoseconds(source, events.time, unit, origin if abs(origin) > 1e6 else 0)

    def recording(self) -> Recording:
        lanes, lane = self._lanes()
        spans, within = self._spans(lane)
        lives = Lives.of(rank=lanes.ranks)
        if len(self._time) and not (self._events.kind <= Kind.ResetState).any():  # then no rank ends before another
            lives = replace(
                lives, start=np.full(len(lives), self._time.min()), end=np.full(len(lives), self._time.max())
            )
        if self._is_ours:
            spans, within, lives = self._without_floor(spans, within, lives)
        counters, samples = self._counters(lanes)
        sends, receives, moves = self._links(lanes, spans, within)
        return Recording(
            lives,
            self._names,
            spans,
            sends,
            receives,
            None,
            moves,
            counters,
            samples,
            hosts=lanes.hosts,
            processes=lanes.processes,
        )

    def _lanes(self) -> tuple[Lanes, Ints]:
        """Also the lane of each event. Where no container has states, those with anything else stand in."""
        events, paje = self._events, self._paje
        is_state = events.kind <= Kind.ResetState
        keys = events.container[is_state].astype(np.int64) << 32 | events.type[is_state]
        which = number_rows([events.container[is_state], events.type[is_state]])
        pairs = np.zeros(int(which.max(initial=NONE)) + 1, np.int64)
        pairs[which] = keys
        is_call = np.array([*(bool(mpi_call(title)) for title in self._titles), False])
        calls = np.bincount(which[is_call[events.value[is_state]]], minlength=len(pairs))
        order = np.lexsort((calls == 0, pairs >> 32))  # a container's lane with MPI's calls comes first
        owners = pairs[order] >> 32 if len(pairs) else np.unique(events.container[events.kind != Kind.DestroyContainer])
        lanes = Lanes(paje.containers, paje.types, owners.tolist())
        self._owners = owners
        lane = lanes.nearest[events.container]
        lane[is_state] = np.argsort(order)[which]
        return lanes, lane

    def _spans(self, lane: Ints) -> tuple[Spans, Ints]:
        """Also the span that each event lies in."""
        events, titles, names = self._events, self._titles, self._names
        kind, region = events.kind, np.where(events.kind == Kind.PopState, np.int32(LEAVE), np.int32(INSIDE))
        guesses = not self._is_ours and not any(map(mpi_call, titles))
        enters, is_mark = kind <= Kind.PushState, kind == Kind.NewEvent
        region[enters] = translated(
            self._source,
            events.value[enters],
            lambda each: names.number(titles[each], guessed_state(titles[each]) if guesses else None),
        )
        region[is_mark] = translated(self._source, events.value[is_mark], lambda each: names.mark(titles[each]))
        rows = np.flatnonzero(kind <= Kind.EndLink).astype(np.int32)
        rows = rows[grouped(lane[rows])]
        if is_mark.any():  # a mark is entered, and left at once
            rows = np.repeat(rows, 1 + is_mark[rows])
        steps, time, lane = (
            np.where(np.diff(rows, prepend=NONE) == 0, LEAVE, region[rows]),
            self._time[rows],
            lane[rows],
        )

        # Setting or resetting ends all that is open, so the stretches between are paired each by itself.
        anew = (np.diff(lane, prepend=NONE) != 0) | (kind[rows] == Kind.SetState) | (kind[rows] == Kind.ResetState)
        spans, found = paired(np.cumsum(anew, dtype=np.int32) - 1, time, steps)
        lane, time = lane[anew], time[anew]
        ends = np.where(np.diff(lane, append=NONE) == 0, np.roll(time, -1), self._ends()[self._owners[lane]])
        is_open = spans.end == UNKNOWN
        self._check_end(spans, is_open & (np.diff(lane, append=NONE) != 0)[spans.thread], kind[rows][anew])
        end = np.where(is_open, np.maximum(ends[spans.thread], spans.start), spans.end)
        within = np.full(len(events), NONE, np.int32)
        within[rows] = found
        return replace(spans, thread=lane[spans.thread], end=end), within

    def _ends(self) -> Ints:
        """Of each container: when it or one around it is destroyed, or else the trace's end."""
        containers, is_end = self._paje.containers, self._events.kind == Kind.DestroyContainer
        ends = np.full(len(containers), self._time.max() if len(self._time) else 0)
        ends[self._events.container[is_end]] = self._time[is_end]
        for own, container in enumerate(containers[1:], 1):
            ends[own] = min(ends[own], ends[container.parent])
        return ends

    def _check_end(self, spans: Spans, left_open: Ints, first_kinds: Ints) -> None:
        """The format has no last line. A state that was set is rightly left open, and one that was pushed is not."""
        is_set = (first_kinds[spans.thread] == Kind.SetState) & (spans.depth == 0)
        regions, kind = spans.region[left_open & ~is_set], self._events.kind
        if self._is_ours and np.count_nonzero(kind == Kind.DestroyContainer) < len(self._paje.containers) - 1:
            self._source.broke("its end", "its last lines are missing")
        elif len(regions) and kind[-1] != Kind.DestroyContainer:
            pushed = f"stops with {counted(len(regions), 'state')} still pushed"
            if any(map(mpi_call, self._names.table().name[np.unique(regions)])):
                self._source.broke("its end", f"it {pushed}")
            elif not self._source.fault:
                self._source.notes.append(f"The file {pushed}, so it may be cut short.")

    def _without_floor(self, spans: Spans, within: Ints, lives: Lives) -> tuple[Spans, Ints, Lives]:
        """Our own export lays a state of computing under each thread's life."""
        is_floor = (spans.depth == 0) & (self._names.table().name == "Compute")[spans.region]
        if np.count_nonzero(is_floor) != np.count_nonzero(spans.depth == 0):
            return spans, within, lives
        start, end = np.full((2, len(lives)), UNKNOWN)
        start[spans.thread[is_floor]], end[spans.thread[is_floor]] = spans.start[is_floor], spans.end[is_floor]
        rows = np.append(np.where(is_floor, NONE, np.cumsum(~is_floor) - 1), NONE)
        spans = selected(spans, ~is_floor)
        return replace(spans, depth=spans.depth - 1), rows[within], replace(lives, start=start, end=end)

    def _counters(self, lanes: Lanes) -> tuple[Counters, Samples]:
        kind, paje = self._events.kind, self._paje
        rows = np.flatnonzero((kind >= Kind.SetVariable) & (kind <= Kind.SubVariable))
        types, containers, series = paired_keys(self._events.type[rows], self._events.container[rows])
        order = grouped(series)
        rows, series = rows[order], series[order]
        anew = (np.diff(series, prepend=NONE) != 0) | (kind[rows] == Kind.SetVariable)
        names: dict[tuple[str, str], int] = {}

        def counter(number: int) -> int:
            name, container = paje.types[types[number]], containers[number]
            if lanes.own[container] == NONE:
                name += f" of {paje.containers[container].name or 'the run'}"
            found = _WITH_UNIT.fullmatch(name) if self._is_ours else None
            return names.setdefault((found[1], found[2]) if found else (name, ""), len(names))

        samples = Samples.of(
            counter=translated(self._source, series, counter),
            thread=lanes.nearest[containers[series]],
            time=self._time[rows],
            value=running_sums(self._events.number[rows], anew),
        )
        return Counters.of(name=[name for name, _ in names], unit=[unit for _, unit in names]), samples

    def _links(self, lanes: Lanes, spans: Spans, within: Ints) -> tuple[Ends, Ends, Moves]:
        events, time, paje = self._events, self._time, self._paje
        rows = np.flatnonzero((events.kind == Kind.StartLink) | (events.kind == Kind.EndLink))
        keys, is_start = number_rows([events.type[rows], paje.keys]), events.kind[rows] == Kind.StartLink
        partner = match_messages(keys[is_start], keys[~is_start])
        start, end = rows[is_start][partner != NONE], rows[~is_start][partner[partner != NONE]]
        if (halves := len(rows) - 2 * len(start)) and not self._source.fault:
            self._source.notes.append(f"Left out, with only one of its ends: {counted(halves, 'link')}.")
        sender, receiver = lanes.own[events.container[start]], lanes.own[events.container[end]]
        size = np.fmax(events.number[start], events.number[end])
        is_other = np.array(
            [
                bool(_NO_MESSAGE.search(f"{paje.types[kind]} {title}"))
                for (kind, _), title in zip(paje.values, self._titles, strict=True)
            ],
            bool,
        )[events.value[start]]
        # SimGrid draws the platform with links that are there from the start.
        is_other |= (sender == NONE) | (receiver == NONE) | (np.isnan(size) & (events.time[end] == 0))
        if is_other.any():
            self._source.notes.append(f"Left out, as no message between ranks: {counted(int(is_other.sum()), 'link')}.")
        size = np.clip(np.nan_to_num(size), 0, 1 << 60).astype(np.int64)
        is_move = np.array([self._is_ours and title == "Transfer" for title in self._titles], bool)[events.value[start]]
        # A message that arrives as a call begins was received by the call before.
        call = within[end]
        call[(np.append(spans.start, 0)[call] == time[end]) & (np.append(spans.end, 0)[call] > time[end])] = NONE
        keys = np.arange(len(start))
        sends = Ends.of(thread=sender, time=time[start], bytes=size, key=keys, span=within[start])
        receives = Ends.of(thread=receiver, time=time[end], key=keys, span=call)
        moves = self._moves(lanes, spans, selected(sends, is_move & ~is_other), receiver[is_move & ~is_other])
        return selected(sends, ~is_other & ~is_move), selected(receives, ~is_other & ~is_move), moves

    def _moves(self, lanes: Lanes, spans: Spans, starts: Ends, target: Ints) -> Moves:
        """The call that made a transfer starts with it, at one of its two ends."""
        calls = np.flatnonzero((self._names.table().state == State.ONE_SIDED)[spans.region])
        put, got = (
            exactly_at(spans.thread[calls], spans.start[calls], side, starts.time) for side in (starts.thread, target)
        )
        span = np.append(calls, NONE)[np.where(put == NONE, got, put)]
        return Moves.of(span=span, source=lanes.ranks[starts.thread], target=lanes.ranks[target], bytes=starts.bytes)


def _read(source: Source) -> Trace:
    return build_trace(source, _Conversion(source).recording())


READER = Reader("Paje", _recognises, _read)

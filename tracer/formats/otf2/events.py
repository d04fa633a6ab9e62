"""The events of all locations as columns. Only finding where each record starts takes a step for each."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracer.formats.otf2.archive import ENDS_EARLY, Anchor, Broken, Order, body_of, chunks
from tracer.formats.otf2.definitions import LocalDefinitions, read_local
from tracer.formats.otf2.records import EVENTS, HEADER_SIZE, LONG, UNDEFINED, WITHOUT_LENGTH, Event, Mapped, Mark, Type
from tracer.formats.source import Source
from tracer.table import Ints

Columns = dict[str, Ints]  # "event" has the row of each among all events

_WINDOW = 1 << 20  # bytes that are taken apart at once
_MOST_ATTRIBUTES = 32  # of one event; further ones are passed over
_FIRST_EVENT = 10
_TIME_SIZE = 9
_PADDING = bytes(16)
_MAPPED = {
    "region": Mapped.REGION,
    "communicator": Mapped.COMMUNICATOR,
    "metric": Mapped.METRIC,
    "window": Mapped.WINDOW,
    "context": Mapped.CONTEXT,
    "attribute": Mapped.ATTRIBUTE,
}
_WIDTHS = np.zeros(256, np.int64)  # of the values of attributes that are not written as numbers
_WIDTHS[[Type.UINT8, Type.INT8, Type.UINT16, Type.INT16, Type.FLOAT, Type.DOUBLE]] = 1, 1, 2, 2, 4, 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_ENDINGS: dict[int, str | None] = {Mark.END_OF_CHUNK: "", Mark.END_OF_FILE: None}
_FIELDS: dict[int, list[str]] = {
    **{kind: list(layout) for kind, layout in EVENTS.items()},
    Event.METRIC: ["metric", "member", "type", "value"],
    Mark.ATTRIBUTES: ["attribute", "type", "value"],
}


class _Bytes:
    """Reads one field of many records."""

    def __init__(self, content: bytes, order: Order) -> None:
        self._last, self._order, content = len(content), order, content + _PADDING
        self._bytes = np.frombuffer(content, np.uint8)
        self._words = np.ndarray(self._last + 2, "<u8" if order == "little" else ">u8", content, strides=(1,))

    def byte(self, at: Ints) -> Ints:
        return self._bytes[np.minimum(at, self._last)].astype(np.int64)

    def word(self, at: Ints) -> NDArray[np.uint64]:
        return self._words[np.minimum(at, self._last)].astype(np.uint64)

    def field(self, form: str, at: Ints) -> tuple[Ints, Ints]:
        """Its values, and where the next begins."""
        told = self.byte(at)
        if form == "b":
            return told, at + 1
        size, words = np.where(told == LONG, 0, np.minimum(told, 8)), self.word(at + 1)
        if self._order == "big":
            words >>= (64 - 8 * np.maximum(size, 1)).astype(np.uint64)
        return np.where(told == LONG, UNDEFINED, (words & _MASKS[size]).view(np.int64)), at + 1 + size


def _record_starts(chunk: bytes, order: Order, whole_size: int) -> tuple[Ints, str | None, int]:
    """Also why they stop, which is None at the end of the file and "" at that of a chunk, and where."""
    starts, at = array("q"), HEADER_SIZE
    while at < len(chunk):
        # For every byte, how long a record would be that starts there; 0 where that needs a closer look.
        window = np.frombuffer(chunk, np.uint8, min(_WINDOW, len(chunk) - at), at)
        kind, told = window[:-1], window[1:]
        steps = np.zeros(len(window) + 2 * LONG, np.uint8)
        steps[: len(kind)] = np.where(kind == Mark.TIME, _TIME_SIZE, (told + 2) * ((kind > Mark.TIME) & (told < 254)))
        lengths, place, first, note = steps.tobytes(), 0, len(starts), starts.append
        while True:
            while step := lengths[place]:
                note(place)
                place += step
            if place >= len(window) or (mark := chunk[at + place]) < Mark.TIME:
                break
            note(place)
            if mark == Mark.TIME:
                place += _TIME_SIZE
            else:
                place = place + 2 if mark in WITHOUT_LENGTH else body_of(chunk, at + place, order)[1] - at
            if place >= len(window):
                break
        np.frombuffer(starts, np.int64)[first:] += at
        at += place
        if place < len(window):
            why = _ENDINGS.get(mark, "a record is of no known kind")
            return np.frombuffer(starts, np.int64), why, at
    at = starts.pop() if at > len(chunk) else at
    return np.frombuffer(starts, np.int64), ENDS_EARLY if len(chunk) < whole_size else "a record overruns its chunk", at


class Events:
    """`thread` and `ticks` are of all events, location by location. `of` has the fields of those of one kind."""

    def __init__(self, source: Source, anchor: Anchor, folder: Path, threads: Mapping[int, int]) -> None:
        self._locals: list[LocalDefinitions] = []
        self._parts: dict[int, list[Columns]] = defaultdict(list)
        self._ticks, self._locations, self._count = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)], 0
        self._waiting: list[tuple[bytes, Ints, int]] = []
        self._waiting_size, self._latest = 0, np.zeros(1, np.uint64)
        self._order: Order = "little"
        self.broken: list[int] = []  # threads
        files = [folder / f"{location}.evt" for location in threads]
        total, done = max(1, sum(file.stat().st_size for file in files if file.is_file())), 0
        for file, thread in zip(files, threads.values(), strict=True):
            path = file.with_suffix(".def")
            self._locals.append(LocalDefinitions())
            try:
                self._locals[-1] = read_local(path, anchor)
                path = file
                for size in self._read(file, anchor.event_chunk):
                    source.report((done := done + size) / total)
            except Broken as broken:
                source.broke(f"byte {broken.at:,} of {folder.name}/{path.name}", broken.why)
                self.broken.append(thread)
        self._take_apart()
        self._location, self.ticks = np.concatenate(self._locations), np.concatenate(self._ticks)
        del self._locations, self._ticks
        self.thread = np.array(list(threads.values()), np.int32)[self._location]
        self.has_clock_offsets = any(len(local.offsets) > 1 for local in self._locals)
        for local, rows in self._by_location(self._location):
            _correct(self.ticks[rows], local.offsets)

    def _read(self, file: Path, size: int) -> Iterator[int]:
        for offset, chunk, order in chunks(file, size):
            starts, why, end = _record_starts(chunk, order, size)
            if len(starts) and not offset and chunk[starts[0]] != Mark.TIME:
                raise Broken(HEADER_SIZE, "the first event has no time")
            if order != self._order or self._waiting_size > _WINDOW:
                self._take_apart()
            self._waiting.append((chunk[:end], starts + self._waiting_size, len(self._locals) - 1))
            self._waiting_size, self._order = self._waiting_size + min(end, len(chunk)), order
            yield len(chunk)
            if why is None:
                return
            if why or len(chunk) < size:
                raise Broken(offset + end, why or ENDS_EARLY)

    def _take_apart(self) -> None:
        """Small files are done together."""
        if not self._waiting:
            return
        contents, lists, locations = zip(*self._waiting, strict=True)
        self._waiting, self._waiting_size = [], 0
        content, starts = _Bytes(b"".join(contents), self._order), np.concatenate(lists)
        kinds = content.byte(starts)
        is_time, is_event = kinds == Mark.TIME, kinds >= _FIRST_EVENT
        times = np.append(self._latest, content.word(starts[is_time] + 1))
        self._latest = times[-1:]
        self._ticks.append(times[np.cumsum(is_time)[is_event]].view(np.int64))
        self._locations.append(np.repeat(np.array(locations, np.int32), list(map(len, lists)))[is_event])
        rows = self._count + np.cumsum(is_event) - is_event
        self._count += int(is_event.sum())
        for kind in _FIELDS.keys() & np.flatnonzero(np.bincount(kinds)).tolist():
            own = np.flatnonzero(kinds == kind)
            if kind == Mark.ATTRIBUTES:
                own = own[np.append(is_event, False)[own + 1]]
            at = starts[own] + 1
            if kind not in WITHOUT_LENGTH:
                at += np.where(content.byte(at) == LONG, 9, 1)
            if kind in (Mark.ATTRIBUTES, Event.METRIC):
                ends = np.append(starts, starts[-1] + _WINDOW)[own + 1]
                self._parts[kind] += _listed(content, kind, rows[own], at, ends)
                continue
            columns = {"event": rows[own]}
            for name, form in EVENTS[Event(kind)].items():
                columns[name], at = content.field(form, at)
            self._parts[kind].append(columns)

    def _by_location(self, locations: Ints) -> Iterator[tuple[LocalDefinitions, slice]]:
        bounds = np.searchsorted(locations, np.arange(len(self._locals) + 1)).tolist()
        for local, first, beyond in zip(self._locals, bounds, bounds[1:], strict=False):
            if beyond > first:
                yield local, slice(first, beyond)

    def of(self, *kinds: int) -> Columns:
        """In order, and with the archive's numbers for a location's own. A field that one kind lacks is UNDEFINED."""
        parts = [part for kind in kinds for part in self._parts.pop(kind, ())]
        columns = {
            name: np.concatenate(
                [
                    np.zeros(0, np.int64),
                    *(part.get(name, np.broadcast_to(UNDEFINED, len(part["event"]))) for part in parts),
                ]
            )
            for name in {"event", *(name for kind in kinds for name in _FIELDS[kind])}
        }
        order = np.argsort(columns["event"], kind="stable")
        columns = {name: values[order] for name, values in columns.items()}
        for name in columns.keys() & _MAPPED.keys():
            columns[name] = self.mapped(_MAPPED[name], columns["event"], columns[name])
        return columns

    def mapped(self, what: Mapped, events: Ints, values: Ints) -> Ints:
        for local, rows in self._by_location(self._location[events]):
            if mapping := local.mappings.get(what):
                used, places = np.unique(values[rows], return_inverse=True)
                values[rows] = np.array([mapping.get(each, each) for each in used.tolist()], np.int64)[places]
        return values


def _listed(content: _Bytes, kind: int, events: Ints, at: Ints, ends: Ints) -> Iterator[Columns]:
    """A row for each value of a metric, or each attribute."""
    is_metric, metric = kind == Event.METRIC, events
    if is_metric:
        metric, at = content.field("n", at)
    count, at = content.field("b" if is_metric else "n", at)
    for member in range(LONG if is_metric else _MOST_ATTRIBUTES):
        more = (count > member) & (at < ends)
        if not more.any():
            return
        events, metric, count, at, ends = (each[more] for each in (events, metric, count, at, ends))
        columns = {"event": events}
        if is_metric:
            columns |= {"metric": metric, "member": np.full(len(at), member)}
        else:
            columns["attribute"], at = content.field("n", at)
        columns["type"], at = content.field("b", at)
        columns["value"], after = content.field("n", at)
        at = after if is_metric else np.where(_WIDTHS[columns["type"]], at + _WIDTHS[columns["type"]], after)
        yield columns


def _correct(ticks: Ints, offsets: Mapping[int, int]) -> None:
    """Along straight lines between the measured offsets, and on beyond the first and last. One alone says nothing."""
    if len(offsets) > 1:
        times, shifts = np.array(sorted(offsets.items()), np.int64).T
        line = np.clip(np.searchsorted(times, ticks) - 1, 0, len(times) - 2)
        slopes = np.diff(shifts) / np.diff(times)
        drift = np.clip(np.rint(slopes[line] * (ticks - times[line])), -(2.0**62), 2.0**62)
        ticks += shifts[line] + drift.astype(np.int64)

"""Reads an OTF2 archive, as Score-P, EZTrace and Rankloom write it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from groundwork.words import counted
from tracer.consistency import LATEST
from tracer.formats.building import MOST_THREADS, build_trace
from tracer.formats.naming import RegionNames
from tracer.formats.nesting import INSIDE, LEAVE, paired
from tracer.formats.otf2 import records
from tracer.formats.otf2.aligning import aligned
from tracer.formats.otf2.archive import is_anchor, parts_of, read_anchor
from tracer.formats.otf2.definitions import Definitions
from tracer.formats.otf2.events import Columns, Events
from tracer.formats.otf2.records import UNDEFINED, Definition, Event, Mapped, Mark, Type
from tracer.formats.otf2.traffic import Traffic, looked_up
from tracer.formats.recording import UNKNOWN, Lives, Recording, Spans
from tracer.formats.source import Reader, Source
from tracer.table import Ints, selected
from tracer.trace import NONE, Accesses, Counters, Polls, Role, Samples, Sites, State, Trace


def _read(source: Source) -> Trace:
    anchor, (path, folder) = read_anchor(source), parts_of(source.path)
    definitions = Definitions(source, path, anchor)
    if len(definitions.threads) > MOST_THREADS:
        raise source.refused(
            f"This trace has over {MOST_THREADS:,} threads.", "Cut it down with the tool that wrote it."
        )
    if not folder.is_dir():
        advice = "Copy the whole archive: the .otf2 file, the .def file and the folder beside them."
        raise source.refused(f"The archive's folder of events, {folder.name}, is missing.", advice)
    events = Events(source, anchor, folder, definitions.threads)
    if len(events.broken) > 1:
        source.notes.append(f"The files of {counted(len(events.broken), 'thread')} are cut short, damaged or missing.")
    time, names = _nanoseconds(source, events.ticks, definitions.resolution), RegionNames()
    attributes = events.of(Mark.ATTRIBUTES)
    spans, span, sites = _spans(definitions, events, time, attributes, names)

    def attribute(name: str) -> tuple[Ints, Ints]:
        rows = np.isin(attributes["attribute"], definitions.attribute(name))
        return attributes["event"][rows], attributes["value"][rows]

    key, (labelled, labels) = np.full(len(time), NONE, np.int32), attribute(records.MESSAGE)
    key[labelled] = labels
    traffic, (polled, polls) = Traffic(definitions, events, time, span, key), attribute(records.POLLS)
    io = events.of(Event.IO_BEGIN)
    accesses = Accesses.of(call=span[io["event"]], bytes=io["bytes"], writes=io["mode"] == 1)
    counters, samples = _samples(definitions, events, time)
    recording = Recording(
        threads=_lives(definitions, events, time),
        regions=names,
        spans=spans,
        sends=traffic.sends(),
        receives=traffic.receives(source.notes),
        parts=traffic.parts(),
        moves=traffic.moves(),
        counters=counters,
        samples=samples,
        members=traffic.members,
        sites=sites,
        hosts=definitions.hosts,
        polls=Polls.of(call=span[polled], count=polls),
        accesses=selected(accesses, io["mode"] <= 1),  # the others flush
    )
    trace = build_trace(source, recording)
    if not events.has_clock_offsets and anchor.creator != records.CREATOR:
        trace = aligned(trace)
    return replace(trace, complete=trace.complete and anchor.properties.get(records.IS_COMPLETE) != "false")


def _nanoseconds(source: Source, ticks: Ints, resolution: int) -> Ints:
    first = int(ticks.min()) if len(ticks) else 0
    length = int(ticks.max(initial=first)) - first
    if length >> 62 or length * 10**9 // resolution >= LATEST:
        raise source.damaged(f"its times span {length / resolution / 86400:,.0f} days")
    if resolution == 10**9:
        return ticks - first
    seconds, rest = np.divmod(ticks - first, resolution)
    return np.asarray(seconds * 10**9 + np.rint(rest * (1e9 / resolution)).astype(np.int64))


def _lives(definitions: Definitions, events: Events, time: Ints) -> Lives:
    count = len(definitions.thread_ranks)
    start, end = np.full(count, LATEST), np.full(count, UNKNOWN)
    np.minimum.at(start, events.thread, time)
    np.maximum.at(end, events.thread, time)
    return Lives.of(rank=definitions.thread_ranks, start=np.where(end == UNKNOWN, UNKNOWN, start), end=end)


def _spans(
    definitions: Definitions, events: Events, time: Ints, attributes: Columns, names: RegionNames
) -> tuple[Spans, Ints, Sites]:
    """Also the span of each event. A span's place is that of its call, or else where its region is defined."""
    contexts, regions = definitions.of[Definition.CALLING_CONTEXT], definitions.of[Definition.REGION]
    entered = events.of(Event.ENTER, Event.CONTEXT_ENTER)
    entries, context = entered["event"], entered["context"]
    told, place = entered["region"], np.full(len(time), UNDEFINED)
    if (unwound := context != UNDEFINED).any():
        told[unwound] = looked_up({number: each["region"] for number, each in contexts.items()}, context[unwound])
        place[entries] = looked_up({number: each["place"] for number, each in contexts.items()}, context)
    placed = attributes["type"] == Type.SOURCE_PLACE
    at = attributes["event"][placed]
    place[at] = events.mapped(Mapped.SOURCE_PLACE, at, attributes["value"][placed])

    used, which = np.unique(told, return_inverse=True)
    region = np.full(len(time), INSIDE, np.int32)
    region[entries] = np.array([definitions.region(number, names) for number in used.tolist()], np.int32)[which]
    region[events.of(Event.LEAVE, Event.CONTEXT_LEAVE)["event"]] = LEAVE
    # A worker that joins a team with nothing recorded since it left the last had no work.
    left, joined = (events.of(kind)["event"] for kind in (Event.TEAM_END, Event.TEAM_BEGIN))
    if len(left := left[np.isin(left + 1, joined)]):
        left = left[events.thread[left] == events.thread[left + 1]]
        region[left], region[left + 1] = names.number("Idle", State.IDLE, Role.IDLE), LEAVE
    spans, span = paired(events.thread, time, region)

    sites: dict[tuple[str, int, str], int] = {}

    def site_of(record: dict[str, int] | None, function: str = "") -> int:
        if not record or not 0 <= record["line"] < 1 << 30 or not (record["line"] or not function):
            return NONE
        return sites.setdefault((definitions.text(record["file"]), record["line"], function), len(sites))

    homes = [
        site_of(each := regions.get(number), definitions.text(each["name"]) if each else "") for number in used.tolist()
    ]
    place, places = place[entries], definitions.of[Definition.SOURCE_PLACE]
    own = looked_up({number: site_of(places.get(number)) for number in np.unique(place).tolist()}, place)
    site = np.full(len(spans), NONE, np.int32)
    site[span[entries]] = np.where(own == NONE, np.array(homes, np.int32)[which], own)
    file, line, function = zip(*sites, strict=True) if sites else ((), (), ())
    return replace(spans, site=site), span, Sites.of(file=file, line=line, function=function)


def _samples(definitions: Definitions, events: Events, time: Ints) -> tuple[Counters, Samples]:
    told, counters = events.of(Event.METRIC), dict[tuple[str, str], int]()
    metrics, which = np.unique(told["metric"], return_inverse=True)
    pairs, which = np.unique(which << 8 | told["member"], return_inverse=True)
    counter, factor = np.full(len(pairs), NONE), np.ones(len(pairs))
    for row, pair in enumerate(pairs.tolist()):
        for name, unit, factor[row] in filter(None, definitions.metrics(int(metrics[pair >> 8]))[pair & 255 :][:1]):
            counter[row] = counters.setdefault((name, unit), len(counters))
    bits, kind = told["value"], told["type"]
    with np.errstate(all="ignore"):  # what is not finite is left out later
        value = np.where(
            kind == Type.DOUBLE, bits.view(np.float64), np.where(kind == Type.INT64, bits, bits.view(np.uint64))
        )
        value = value * factor[which]
    samples = Samples.of(
        counter=counter[which], thread=events.thread[told["event"]], time=time[told["event"]], value=value
    )
    names, units = zip(*counters, strict=True) if counters else ((), ())
    return Counters.of(name=names, unit=units), selected(samples, samples.counter != NONE)


def _companions(anchor: Path) -> Iterator[Path]:
    definitions, folder = parts_of(anchor)
    yield definitions
    yield from sorted(folder.iterdir()) if folder.is_dir() else ()


READER = Reader("OTF2", is_anchor, _read, _companions)

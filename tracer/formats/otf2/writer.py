"""A trace as a folder with an OTF2 archive."""

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from groundwork.progress import Progress
from tracer.formats.destination import replacing_folder
from tracer.formats.otf2 import records, script
from tracer.formats.otf2.packing import Chunks, definition
from tracer.formats.otf2.records import UNDEFINED, Definition, GroupType, Mark, Paradigm, RegionRole, Type
from tracer.formats.otf2.script import Communicators, Script, collective_number
from tracer.formats.writing import STAGE, Batches, thread_names, thread_numbers
from tracer.trace import CPU_TIME, Role, State, Trace

ANCHOR = "traces.otf2"
EVENT_CHUNK, DEFINITION_CHUNK = 1 << 20, 1 << 22
_VERSIONS = bytes([3, 2, 3, 0, 0])  # of the anchor's layout, of the records', and OTF2 3.0.0
_POSIX_FILES = _UNCOMPRESSED = 1
_ACCUMULATED, _ABSOLUTE_POINT, _DECIMAL, _ASYNCHRONOUS, _ON_A_CPU = 0, 17, 1, 2, 2  # of metrics
_ROLES = {
    State.SEND: RegionRole.POINT_TO_POINT,
    State.RECEIVE: RegionRole.POINT_TO_POINT,
    State.ONE_SIDED: RegionRole.ONE_SIDED,
    State.IO: RegionRole.FILE_IO,
}


def write_otf2(trace: Trace, path: Path, progress: Progress) -> None:
    progress.report(STAGE)
    communicators = Communicators(trace)
    events = Script(trace, communicators)
    definitions = _Definitions(trace).records(events, communicators)
    with replacing_folder(path) as folder:
        (folder / "traces").mkdir()
        _write_events(events, folder / "traces", progress)
        for thread in range(len(trace.threads)):
            _write_definitions([], folder / "traces" / f"{thread}.def")
        _write_definitions(definitions, folder / "traces.def")
        (folder / ANCHOR).write_bytes(_anchor(trace, len(definitions)))


def _write_events(events: Script, folder: Path, progress: Progress) -> None:
    thread = -1
    with ExitStack() as opened:
        for rows in Batches(len(events), progress).of(len(events)):
            content, bounds = events.packed(rows)
            at = rows.start
            while at < rows.stop:
                if at == events.firsts[thread + 1]:
                    opened.close()
                    thread += 1
                    chunks = Chunks(opened.enter_context((folder / f"{thread}.evt").open("wb")), EVENT_CHUNK, True)
                    opened.callback(chunks.finish)
                end = min(rows.stop, int(events.firsts[thread + 1]))
                chunks.add(content, bounds[at - rows.start : end - rows.start + 1])
                at = end


def _write_definitions(definitions: list[bytes], path: Path) -> None:
    with path.open("wb") as file:
        chunks = Chunks(file, DEFINITION_CHUNK, False)
        chunks.add(b"".join(definitions), np.cumsum([0, *map(len, definitions)]))
        chunks.finish()


def _anchor(trace: Trace, definitions: int) -> bytes:
    sizes = (EVENT_CHUNK, DEFINITION_CHUNK, _POSIX_FILES, _UNCOMPRESSED, len(trace.threads), definitions)
    return b"".join(
        [
            bytes([Mark.CHUNK, records.LITTLE_ENDIAN]) + records.MAGIC + _VERSIONS + struct.pack("<QQBBQQ", *sizes),
            f"\0{records.CREATOR}\0{trace.origin} trace\0".encode(),  # the machine, the creator and a description
            struct.pack("<I", 1) + f"{records.IS_COMPLETE}\0{str(trace.complete).lower()}\0".encode(),
            os.urandom(8) + struct.pack("<II", 0, 0),  # its identity, and no snapshots or thumbnails
            bytes([Mark.END_OF_FILE, Mark.END_OF_BUFFER, 0]),
        ]
    )


def _role(name: str, state: State, role: Role) -> RegionRole:
    if role != Role.CALL:
        return RegionRole.ARTIFICIAL if role == Role.MARK else RegionRole.CODE
    if state != State.COLLECTIVE:
        return _ROLES.get(state, RegionRole.FUNCTION)
    operation = (*records.COLLECTIVES, "", "")[collective_number(name)]
    if operation.startswith(("bcast", "scatter")):
        return RegionRole.ONE_TO_ALL
    if operation in ("gather", "gatherv", "reduce"):
        return RegionRole.ALL_TO_ONE
    if operation.startswith(("all", "reduce")):
        return RegionRole.ALL_TO_ALL
    return RegionRole.BARRIER if "barrier" in name.lower() else RegionRole.OTHER_COLLECTIVE


class _Definitions:
    """Each kind is numbered from 0 without gaps, and whatever a record names comes before it."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._strings = trace, {"program": 0}  # which PROGRAM_BEGIN names

    def records(self, events: Script, communicators: Communicators) -> list[bytes]:
        rest = [*self._system(events), *self._regions(), *self._communicators(communicators), *self._others()]
        clock = definition(Definition.CLOCK, resolution=10**9, length=events.end + 1, date=UNDEFINED)
        return [clock, *(definition(Definition.STRING, id=id, text=text) for text, id in self._strings.items()), *rest]

    def _text(self, text: str) -> int:
        return self._strings.setdefault(text, len(self._strings))

    def _system(self, events: Script) -> Iterator[bytes]:
        trace, text = self._trace, self._text
        yield definition(Definition.PARADIGM, id=Paradigm.MPI, name=text("MPI"))
        yield definition(Definition.NODE, name=text("machine"), kind=text("machine"), parent=UNDEFINED)
        nodes = {host: node for node, host in enumerate(dict.fromkeys(trace.ranks.host), 1)}
        for host, node in nodes.items():
            yield definition(Definition.NODE, id=node, name=text(host), kind=text("node"))
            yield definition(Definition.NODE_DOMAIN, id=node, domain=records.SHARED_MEMORY)
        for rank, host in enumerate(trace.ranks.host):
            name = text(f"MPI Rank {rank}")
            yield definition(Definition.PROCESS, id=rank, name=name, type=1, node=nodes[host], creator=UNDEFINED)
        threads = zip(thread_names(trace), trace.threads.rank, np.diff(events.firsts), strict=True)
        for thread, (title, rank, count) in enumerate(threads):
            yield definition(
                Definition.LOCATION, id=thread, name=text(title), type=records.CPU_THREAD, events=count, process=rank
            )

    def _regions(self) -> Iterator[bytes]:
        regions, sites, text = self._trace.regions, self._trace.sites, self._text
        rows = zip(regions.name, map(State, regions.state), map(Role, regions.role), strict=True)
        for region, (name, state, role) in enumerate(rows):
            yield definition(
                Definition.REGION,
                id=region,
                name=text(name),
                canonical=text(name),
                file=UNDEFINED,
                description=text(f"{role.name},{state.name}".lower()),
                role=_role(name, state, role),
                paradigm=Paradigm.MPI if role == Role.CALL and name.upper().startswith("MPI") else Paradigm.USER,
            )
        for site, (file, line) in enumerate(zip(sites.file, sites.line, strict=True)):
            yield definition(Definition.SOURCE_PLACE, id=site, file=text(file), line=line)
        for number, name, kind, meaning in (
            (script.SITE, "SOURCE_CODE_LOCATION", Type.SOURCE_PLACE, "Where the call was made"),
            (script.POLLS, records.POLLS, Type.UINT64, "How many calls that found nothing this one stands for"),
            (script.MESSAGE, records.MESSAGE, Type.UINT64, "The same for a send and its receive"),
        ):
            yield definition(Definition.ATTRIBUTE, id=number, name=text(name), type=kind, description=text(meaning))

    def _communicators(self, communicators: Communicators) -> Iterator[bytes]:
        trace, text, groups = self._trace, self._text, list[bytes]()

        def group(kind: GroupType, members: list[int], paradigm: Paradigm = Paradigm.MPI) -> int:
            old = records.OLD_GROUP_TYPES[kind] if paradigm == Paradigm.MPI else 0
            fields = {"name": text(""), "old_type": old, "members": members, "type": kind, "paradigm": paradigm}
            groups.append(definition(Definition.GROUP, id=len(groups), **fields))
            return len(groups) - 1

        group(GroupType.LOCATIONS, np.flatnonzero(thread_numbers(trace) == 0).tolist())
        made = []
        for number, sides in enumerate(communicators.groups):
            name = text(f"Communicator {number}" if number else "MPI_COMM_WORLD")
            ids = dict(zip(("group", "other_group"), (group(GroupType.RANKS, side) for side in sides), strict=False))
            kind = Definition.INTERCOMMUNICATOR if len(ids) > 1 else Definition.COMMUNICATOR
            made.append(definition(kind, id=number, name=name, parent=UNDEFINED, **ids))
        if len(trace.threads) > len(trace.ranks):
            every = list(range(len(trace.threads)))
            group(GroupType.LOCATIONS, every, Paradigm.PTHREAD)
            fields = {"name": text("Threads"), "group": group(GroupType.RANKS, every, Paradigm.PTHREAD)}
            made.append(definition(Definition.COMMUNICATOR, id=len(made), parent=UNDEFINED, **fields))
        yield from groups
        yield from made

    def _others(self) -> Iterator[bytes]:
        trace, text = self._trace, self._text
        counters = list(enumerate(zip(trace.counters.name, trace.counters.unit, strict=True)))
        for number, (name, unit) in counters:
            yield definition(
                Definition.METRIC,
                id=number,
                name=text(name),
                description=text(""),
                unit=text(unit),
                mode=_ACCUMULATED if name == CPU_TIME else _ABSOLUTE_POINT,
                type=Type.DOUBLE,
                base=_DECIMAL,
            )
            fields = {"members": [number], "occurrence": _ASYNCHRONOUS, "recorder": _ON_A_CPU}
            yield definition(Definition.METRIC_CLASS, id=number, **fields)
        # A trace does not say which window or file a call used.
        if len(trace.transfers):
            yield definition(Definition.WINDOW, name=text("All windows"))
        if len(trace.accesses):
            yield definition(Definition.IO_PARADIGM, identity=text("MPI-IO"), name=text("MPI-IO"), kind=1)
            yield definition(Definition.FILE, name=text("All files"))
            yield definition(Definition.FILE_HANDLE, name=text("All files"), flags=1, parent=UNDEFINED)
            yield definition(Definition.OPEN_HANDLE, mode=2)  # for reading and writing

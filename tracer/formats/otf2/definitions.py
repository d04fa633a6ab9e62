"""What the numbers in an archive's events stand for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tracer.formats.naming import RegionNames
from tracer.formats.otf2 import records
from tracer.formats.otf2.archive import Anchor, Broken, definition_records
from tracer.formats.otf2.records import DEFINITIONS, UNDEFINED, Definition, GroupType, Local, Paradigm, RegionRole
from tracer.formats.source import Source
from tracer.trace import NONE, Role, State

Record = dict[str, Any]
_MOST_MEMBERS = 1 << 24  # of all communicators together
_IDLING = (RegionRole.BARRIER, RegionRole.IMPLICIT_BARRIER, RegionRole.TASK_WAIT, RegionRole.THREAD_WAIT)
_STATES = {
    RegionRole.FILE_IO: State.IO,
    RegionRole.FILE_METADATA: State.IO,
    RegionRole.ONE_SIDED: State.ONE_SIDED,
    **dict.fromkeys(range(RegionRole.ONE_TO_ALL, RegionRole.OTHER_COLLECTIVE + 1), State.COLLECTIVE),
}


@dataclass(frozen=True)
class Communicator:
    sides: tuple[list[int], ...]  # the ranks of the run; two in an intercommunicator, none in MPI_COMM_SELF
    is_global: bool  # whether events name its members by their ranks in the run


class Definitions:
    def __init__(self, source: Source, path: Path, anchor: Anchor) -> None:
        self.of: dict[int, dict[int, Record]] = defaultdict(dict)
        self._source, self._is_ours = source, anchor.creator == records.CREATOR
        self._everybody: dict[int, list[int]] = {}  # by paradigm, the location of each rank
        try:
            for number, (kind, fields) in enumerate(definition_records(path, anchor.definition_chunk)):
                if not number % 4096:
                    source.report(0)
                if kind in DEFINITIONS:
                    self._add(kind, {name: fields.read(form) for name, form in DEFINITIONS[Definition(kind)].items()})
        except Broken as broken:
            if not path.exists():
                advice = "Copy the whole archive: the .otf2 file, the .def file and the folder beside them."
                raise source.refused(f"The archive's definitions, {path.name}, are missing.", advice) from None
            source.broke(f"byte {broken.at:,} of {path.name}", broken.why)
        self.resolution: int = self.of[Definition.CLOCK].get(0, {}).get("resolution", 0)
        if not self.of[Definition.LOCATION] or self.resolution <= 0:
            lacking = "the speed of its clock" if self.of[Definition.LOCATION] else "a thread"
            raise source.damaged(f"it breaks at {source.fault}" if source.fault else f"it does not define {lacking}")
        self._rank_threads()

    def _add(self, kind: int, record: Record) -> None:
        if kind == Definition.GROUP:
            if record["type"] == UNDEFINED:
                old = {number: new for new, number in records.OLD_GROUP_TYPES.items()}
                record |= {"type": old.get(record["old_type"]), "paradigm": Paradigm.MPI, "flags": 0}
            if record["type"] == GroupType.LOCATIONS:  # EZTrace gives it the number of another group
                self._everybody[record["paradigm"]] = record["members"]
                self.of[kind].setdefault(record["id"], record | {"members": range(len(record["members"]))})
                return
        if kind != Definition.NODE_DOMAIN or record["domain"] == records.SHARED_MEMORY:
            self.of[kind][record.get("id", 0)] = record

    def text(self, number: int) -> str:
        return str(self.of[Definition.STRING].get(number, {}).get("text", ""))

    def _rank_threads(self) -> None:
        """MPI's ranks come first, and any other processes after them. A device belongs to whoever made it."""
        locations, processes = self.of[Definition.LOCATION], self.of[Definition.PROCESS]

        def process_of(location: int) -> int:
            own: int = locations[location]["process"]
            creator: int = processes.get(own, {}).get("creator", UNDEFINED)
            return creator if creator in processes else own

        listed = self._everybody.get(Paradigm.MPI) or self._everybody.get(Paradigm.SHMEM, [])
        mains = [each for each in dict.fromkeys(listed) if each in locations]
        self._ranks = {location: rank for rank, location in enumerate(mains)}
        ranks, count = {process_of(each): rank for rank, each in reversed(list(enumerate(mains)))}, len(mains)
        others = sorted(locations.keys() - self._ranks.keys(), key=lambda each: (process_of(each), each))
        working = [each for each in others if locations[each]["type"] != records.METRIC_LOCATION]
        working.sort(key=lambda each: locations[each]["type"] != records.CPU_THREAD)
        for location in working:
            if process_of(location) not in ranks:
                ranks[process_of(location)], count = count, count + 1
        self._ranks |= {location: ranks.get(process_of(location), 0) for location in others}
        threads = [*mains, *working] or others[:1]
        self.thread_ranks = [self._ranks[location] for location in threads]
        firsts = {rank: thread for thread, rank in reversed(list(enumerate(self.thread_ranks)))}
        # A location that only records metrics gives them to its rank's main thread.
        self.threads = {location: thread for thread, location in enumerate(threads)}
        self.threads |= {each: firsts[self._ranks[each]] for each in others if each not in self.threads}
        nodes, self.hosts = self.of[Definition.NODE], {}
        for rank, thread in firsts.items():
            node = processes.get(process_of(threads[thread]), {}).get("node")
            # EZTrace's only node is named after the program.
            if node in nodes and (node in self.of[Definition.NODE_DOMAIN] or nodes[node]["parent"] != UNDEFINED):
                self.hosts[rank] = self.text(nodes[node]["name"])

    def communicators(self) -> dict[int, Communicator]:
        """The world first."""
        found, groups, total = dict[int, Communicator](), self.of[Definition.GROUP], 0
        defined = self.of[Definition.COMMUNICATOR] | self.of[Definition.INTERCOMMUNICATOR]
        for number in sorted(defined, key=lambda each: self.text(defined[each]["name"]) != "MPI_COMM_WORLD"):
            own = [groups[at] for key in ("group", "other_group") if (at := defined[number].get(key)) in groups]
            if not own or own[0]["paradigm"] not in (Paradigm.MPI, Paradigm.SHMEM):
                continue
            if (total := total + sum(len(group["members"]) for group in own)) > _MOST_MEMBERS:
                message = f"This trace's communicators have over {_MOST_MEMBERS:,} members together."
                raise self._source.refused(message, "Cut it down with the tool that wrote it.")
            sides = tuple(list(self._members(group)) for group in own if group["type"] != GroupType.SELF)
            found[number] = Communicator(sides, own[0]["flags"] > 0 and bool(own[0]["flags"] & records.GLOBAL_MEMBERS))
        return found

    def _members(self, group: Record) -> Iterator[int]:
        everybody = self._everybody.get(group["paradigm"])
        for place in group["members"]:
            if everybody is None:
                yield place if 0 <= place < len(self.thread_ranks) else NONE
            else:
                yield self._ranks.get(everybody[place], NONE) if 0 <= place < len(everybody) else NONE

    def region(self, number: int, names: RegionNames) -> int:
        if not (region := self.of[Definition.REGION].get(number)):
            return names.number("undefined region")
        name = self.text(region["name"])
        if self._is_ours:
            return names.exported(name, self.text(region["description"]))
        if region["role"] in _IDLING and region["paradigm"] in (Paradigm.OPENMP, Paradigm.PTHREAD):
            return names.number(name, State.IDLE, Role.IDLE)
        if region["paradigm"] == Paradigm.MEASUREMENT or name == "EZTrace finalize":
            return names.number(name, State.MANAGEMENT)
        return names.number(name, _STATES.get(region["role"]))

    def attribute(self, name: str) -> list[int]:
        return [number for number, each in self.of[Definition.ATTRIBUTE].items() if self.text(each["name"]) == name]

    def metrics(self, number: int) -> list[tuple[str, str, float] | None]:
        """For each member of a class: its name, its unit, and the factor that its values need."""
        number = self.of[Definition.METRIC_INSTANCE].get(number, {}).get("metric_class", number)
        members = map(
            self.of[Definition.METRIC].get, self.of[Definition.METRIC_CLASS].get(number, {}).get("members", ())
        )
        return [
            (
                re.sub(r"[\x00-\x1f]", " ", self.text(each["name"])[:500]) or "unnamed",
                self.text(each["unit"])[:100].strip("#"),
                (10.0 if each["base"] else 2.0) ** min(max(each["exponent"], -100), 100),
            )
            if each
            else None
            for each in members
        ]


@dataclass
class LocalDefinitions:
    """One location's own numbers, and how far its clock was off at some times."""

    mappings: dict[int, dict[int, int]] = field(default_factory=dict)
    offsets: dict[int, int] = field(default_factory=dict)


def read_local(path: Path, anchor: Anchor) -> LocalDefinitions:
    """The file is optional."""
    local = LocalDefinitions()
    for kind, fields in definition_records(path, anchor.definition_chunk) if path.exists() else ():
        if kind == Local.MAPPING:
            what, size, is_sparse = map(fields.read, "bnb")
            numbers = fields.numbers(2 * size if is_sparse else size)
            pairs = zip(numbers[::2], numbers[1::2], strict=True) if is_sparse else enumerate(numbers)
            local.mappings[what] = dict(pairs)
        elif kind == Local.CLOCK_OFFSET:
            time, offset = map(fields.read, "qn")
            local.offsets[time] = offset
    return local

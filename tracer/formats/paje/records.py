"""The lines of a Paje file: definitions as names, and events as columns."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa

from tracer.formats.columns import MOST_NAMES
from tracer.formats.fields import BadLine, Fields, distinct, parsed_blocks
from tracer.formats.source import Source
from tracer.table import Floats, Ints, Table, column, joined
from tracer.trace import NONE


class Kind(IntEnum):
    SetState = 0
    PushState = 1
    PopState = 2
    ResetState = 3
    NewEvent = 4
    StartLink = 5
    EndLink = 6
    SetVariable = 7
    AddVariable = 8
    SubVariable = 9
    DestroyContainer = 10


_OLD_FIELDS = {
    "ContainerType": "Type",
    "EntityType": "Type",
    "SourceContainer": "StartContainer",
    "DestContainer": "EndContainer",
}
_PLACE = {Kind.StartLink: "StartContainer", Kind.EndLink: "EndContainer", Kind.DestroyContainer: "Name"}
_NAMED = (Kind.SetState, Kind.PushState, Kind.NewEvent, Kind.StartLink, Kind.EndLink)
_SIZE = re.compile(r"(message_?|msg_?)?(size|bytes|length)", re.IGNORECASE)
_MOST_FIELDS = 64


@dataclass(frozen=True, eq=False)
class Events(Table):
    kind: Ints = column(np.int8)
    time: Floats = column(np.float64)
    container: Ints = column(np.int32)  # of a link, that at this end
    type: Ints = column(np.int32)
    value: Ints = column(np.int32)  # one of `Paje.values`
    number: Floats = column(np.float64)  # a variable's value, or a link's size or NaN


@dataclass(frozen=True)
class Container:
    name: str
    type: int
    parent: int


@dataclass
class _Definition:
    name: str
    places: dict[str, int] = field(default_factory=dict)
    count: int = 0


class Paje:
    """Types and containers are named by alias or by name. The first of each is the root, 0."""

    def __init__(self, source: Source) -> None:
        self.types, self.containers = ["0"], [Container("", 0, NONE)]
        self.values: dict[tuple[int, str], int] = {}  # by type and word
        self.titles: dict[tuple[int, str], str] = {}  # of the values that have an alias
        self._type_of, self._container_of = {"0": 0, "/": 0}, {"0": 0, "/": 0}
        self._definitions: dict[str, _Definition] = {}
        self._open: _Definition | None = None
        self._defined_to = 0  # a line
        blocks = list(parsed_blocks(source, self._parse, quoted=True))
        # The keys of the links' ends, in their order among the events, as numbers.
        keys = pa.concat_arrays([pa.array([], pa.binary()), *(keys for _, keys in blocks)])
        self.keys: Ints = keys.dictionary_encode().indices.to_numpy()
        self.events = joined(Events, [events for events, _ in blocks])

    def _parse(self, fields: Fields) -> tuple[Events, Any]:
        is_header = fields.initials() == ord("%")
        for row in np.flatnonzero(is_header & (fields.line > self._defined_to)).tolist():
            self._define(" ".join(fields.texts(row)).removeprefix("%").split(), int(fields.line[row]))
        rows = np.flatnonzero(~is_header)
        words, which = distinct(fields.words(rows, 0))
        fields.require(
            rows, np.array([word in self._definitions for word in words], bool)[which], "its event is not defined"
        )
        definitions = [self._definitions[word] for word in words]
        is_event = np.array([each.name in Kind.__members__ for each in definitions], bool)[which]
        for row, number in zip(rows[~is_event].tolist(), which[~is_event].tolist(), strict=True):
            if fields.line[row] > self._defined_to:
                self._declare(definitions[number], fields.texts(row), int(fields.line[row]))
        self._defined_to = max(self._defined_to, int(fields.line[-1]))

        rows, which = rows[is_event], which[is_event]
        events = Events(*(np.empty(len(rows), kind) for kind in ("i1", "f8", "i4", "i4", "i4", "f8")))
        key_at = np.zeros(len(rows), np.int8)
        for number, definition in enumerate(definitions):
            if definition.name in Kind.__members__:
                own = np.flatnonzero(which == number)
                self._fill(events, own, fields, rows[own], definition)
                key_at[own] = definition.places.get("Key", 0)
        is_link = (events.kind == Kind.StartLink) | (events.kind == Kind.EndLink)
        return events, fields.words(rows[is_link], key_at[is_link])

    def _define(self, words: list[str], line: int) -> None:
        if words[:1] == ["EventDef"]:
            if len(words) < 3 or len(self._definitions) > 1000:
                raise BadLine(line, "it defines an event without a name and a number")
            self._open = self._definitions[words[2]] = _Definition(words[1].removeprefix("Paje"))
        elif words[:1] == ["EndEventDef"]:
            self._open = None
        elif words and self._open and self._open.count < _MOST_FIELDS - 1:
            self._open.count += 1
            name = "Size" if _SIZE.fullmatch(words[0]) else _OLD_FIELDS.get(words[0], words[0])
            self._open.places.setdefault(name, self._open.count)

    def _declare(self, definition: _Definition, words: list[str], line: int) -> None:
        if not definition.name.startswith(("Define", "CreateContainer")):
            return
        given = {name: words[place] for name, place in definition.places.items() if place < len(words)}
        if "Name" not in given:
            raise BadLine(line, "it has too few fields")
        if max(len(self.types), len(self.containers), len(self.titles)) > 5 * MOST_NAMES:
            raise BadLine(line, "it defines more than a million names")
        name, kind = given["Name"], self._type_of.get(given.get("Type", "0"), 0)
        alias = given.get("Alias", name)
        if definition.name == "DefineEntityValue":
            self.titles[kind, alias] = name
        elif definition.name == "CreateContainer":
            self._container_of.setdefault(name, len(self.containers))
            parent = self._container_of.get(given.get("Container", "0"), 0)
            self._container_of[alias] = len(self.containers)
            self.containers.append(Container(name, kind, parent if parent < len(self.containers) else 0))
        else:
            self._type_of.setdefault(name, len(self.types))
            self._type_of[alias] = len(self.types)
            self.types.append(name)

    def _fill(self, events: Events, own: Ints, fields: Fields, rows: Ints, definition: _Definition) -> None:
        kind, places = Kind[definition.name], definition.places

        def place(name: str) -> int:
            if name not in places:
                raise BadLine(fields.line[rows[0]], f"the definition of its event lacks the field {name}")
            return places[name]

        def looked_up(name: str, known: dict[str, int], what: str) -> Ints:
            words, which = distinct(fields.words(rows, place(name)))
            numbers = np.array([known.get(word, NONE) for word in words], np.int32)[which]
            fields.require(rows, numbers != NONE, f"its {what} is not defined")
            return numbers

        events.kind[own], events.value[own], events.number[own] = kind, NONE, np.nan
        events.time[own] = time = fields.reals(rows, place("Time"))
        fields.require(rows, np.isfinite(time), "it has an impossible time")
        events.container[own] = looked_up(_PLACE.get(kind, "Container"), self._container_of, "container")
        events.type[own] = types = (
            0 * own if kind is Kind.DestroyContainer else looked_up("Type", self._type_of, "type")
        )
        if kind in _NAMED:
            words, which = distinct(fields.words(rows, place("Value")))
            pairs: Any = pa.array(types.astype(np.int64) << 32 | which).dictionary_encode()
            keys = ((pair >> 32, words[pair & 0xFFFFFFFF]) for pair in pairs.dictionary.to_pylist())
            numbers = np.array([self.values.setdefault(key, len(self.values)) for key in keys], np.int32)
            events.value[own] = numbers[pairs.indices.to_numpy()]
            fields.require(rows, events.value[own] < 5 * MOST_NAMES, "it has more than a million different values")
        if kind in (Kind.StartLink, Kind.EndLink):
            place("Key")
            if "Size" in places:
                has_it = fields.count[rows] > places["Size"]
                events.number[own[has_it]] = fields.reals(rows[has_it], places["Size"], otherwise=0)
        elif Kind.SetVariable <= kind <= Kind.SubVariable:
            events.number[own] = fields.reals(rows, place("Value")) * (-1 if kind is Kind.SubVariable else 1)

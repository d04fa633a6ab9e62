"""The run's numbers for what each rank numbers by itself: communicators, datatypes, sites, regions and counters."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from tracer.assemble.process_notes import ProcessNotes
from tracer.assemble.processes import Process
from tracer.assemble.raw import NOBODY
from tracer.assemble.sites import Places, Site
from tracer.assemble.words import Facts
from tracer.libraries import BSP_CALLS
from tracer.monitor.calls import CALLS
from tracer.runs import MarkedStep
from tracer.table import AnyTable, Ints
from tracer.trace import NONE, Counters, Datatypes, Members, Regions, Role, Sites, State

_CALLS = {call.code: (call.name, call.state) for call in CALLS} | BSP_CALLS
_MOST_DATATYPES = np.iinfo(np.int16).max
_UNNAMED = "(too many names)"

Row = TypeVar("Row", bound=Hashable)


class _Numbers(dict[Row, int], Generic[Row]):
    def __missing__(self, row: Row) -> int:
        return self.setdefault(row, len(self))


class Catalogue:
    def __init__(self, steps: Sequence[MarkedStep], places: Places) -> None:
        self._steps, self._places = steps, places
        self._regions = _Numbers[tuple[str, State, Role, str]]()
        self._sites = _Numbers[Site]()
        self._datatypes = _Numbers[tuple[str, int]]()
        self._counters = _Numbers[tuple[str, str]]()
        self._communicators = _Numbers[tuple[int, int, int]]({(NOBODY, 0, NONE): 0})
        self._members: list[tuple[int, int, int, int]] = []

    def admit(self, process: Process) -> None:
        """Renumber the facts of its threads."""
        communicators, names = self.communicators_of(process.notes, process.rank), process.notes.texts("name")
        sites = {number: self._sites[site] for number, site in self._places.sites_in(process.notes).items()}
        for log in process.threads:
            facts = log.facts
            datatypes = {used: self._datatype(names.get(used, "")) for used in np.unique(facts.datatype).tolist()}
            log.facts = replace(
                facts,
                communicator=translated(facts.communicator, communicators, 0),
                site=translated(facts.site, sites),
                datatype=translated(facts.datatype, datatypes),
            )

    def communicators_of(self, notes: ProcessNotes, rank: int) -> dict[int, int]:
        """Two ranks mean the same one if it is the nth with these members from this parent."""
        numbers = {0: 0}
        earlier: Counter[tuple[int, int]] = Counter()
        for number, parent, members, side, index in sorted(notes.numbers("communicator", 5).tolist()):
            family = (numbers.get(parent, NONE), members)
            numbers[number] = self._communicators[*family, earlier[family]]
            earlier[family] += 1
            self._members.append((numbers[number], rank, index & 0x7FFFFFFF, side & 3))
        return numbers

    def _datatype(self, text: str) -> int:
        size, _, name = text.partition("\t")
        if not (size.isascii() and size.isdigit() and len(size) < 15 and int(size)):
            return NONE
        is_known = (name, int(size)) in self._datatypes
        return self._datatypes[name, int(size)] if is_known or len(self._datatypes) < _MOST_DATATYPES else NONE

    def calls(self, facts: Facts) -> Ints:
        """The region of each fact that opens a call."""
        codes = np.unique(facts.code[facts.code != 0]).tolist()
        named = {code: _CALLS.get(code, (f"MPI call {code}", State.MANAGEMENT)) for code in codes}
        return translated(facts.code, {code: self._regions[*call, Role.CALL, ""] for code, call in named.items()})

    def marked(self, role: Role, labels: Ints, names: Mapping[int, str]) -> Ints:
        """The regions of steps, or of the user's regions or marks."""
        regions = {}
        for label in np.flatnonzero(np.bincount(labels)).tolist():
            name, step_id = names.get(label, _UNNAMED), ""
            if role is Role.STEP:
                step = self._steps[label] if label < len(self._steps) else None
                name, step_id = (step.label, step.id) if step else (f"step {label}", "")
            regions[label] = self._regions[name, State.COMPUTE, role, step_id]
        return translated(labels, regions)

    def counter(self, name: str | None, unit: str) -> int:
        return self._counters[_UNNAMED if name is None else name, unit]

    def regions(self) -> Regions:
        return _table(Regions, "name state role step_id", list(self._regions))

    def sites(self) -> Sites:
        return _table(Sites, "file line function", list(self._sites))

    def datatypes(self) -> Datatypes:
        return _table(Datatypes, "name size", list(self._datatypes))

    def counters(self) -> Counters:
        return _table(Counters, "name unit", list(self._counters))

    def members(self, ranks: int) -> Members:
        world = [(0, rank, rank, 0) for rank in range(ranks)]
        return _table(Members, "communicator rank index side", world + sorted(self._members))


def translated(values: Ints, numbers: Mapping[int, int], otherwise: int = NONE) -> Ints:
    olds, news = np.array([*sorted(numbers.items()), (np.iinfo(np.int64).max, otherwise)]).T
    at = np.searchsorted(olds, values)
    return np.where(olds[at] == values, news[at], otherwise).astype(np.int32)


def _table(kind: type[AnyTable], names: str, rows: Sequence[Sequence[object]]) -> AnyTable:
    return kind.of(**dict(zip(names.split(), zip(*rows, strict=True), strict=False)))

"""The ranks' clocks and all that they did, which becomes the trace. Clocks count seconds."""

from array import array
from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np

from codegen.expressions.types import Element
from codegen.simulator.elements import datatype_of
from codegen.simulator.limits import too_large
from groundwork.findings import Place
from tracer.consistency import LATEST
from tracer.table import AnyTable, Ints
from tracer.trace import (
    NONE,
    Choices,
    Collectives,
    Datatypes,
    Intervals,
    Members,
    Messages,
    Ranks,
    Regions,
    Role,
    State,
    Threads,
    Trace,
    Unfinished,
)

Key = TypeVar("Key", bound=Hashable)

_COLUMNS = {
    Messages: "sender receiver send send_done post probe receive bytes tag communicator mode wildcards datatype room",
    Collectives: "operation call done communicator root bytes_sent bytes_received datatype reduction",
    Unfinished: "call kind peer tag communicator bytes datatype blocks",
    Choices: "call tag chosen",
    Members: "communicator rank index",
}
_NAMING_INTERVALS = {"send", "send_done", "post", "probe", "receive", "call", "done", "blocks"}
_STUCK_FOR = 0.1  # of the run so far: how long a deadlock is shown


class Log:
    def __init__(self, size: int) -> None:
        self.clocks = [0.0] * size
        self.calls = [NONE] * size  # the interval of each rank's latest call
        self.rows = {table: array("q") for table in _COLUMNS}  # flat, in the order of their columns
        self._ranks, self._regions, self._starts = array("i"), array("i"), array("d")
        self._region_numbers: dict[tuple[str, State, Role, str], int] = {}
        self._datatypes: dict[tuple[str, int], int] = {}
        self._communicators: dict[Hashable, int] = {}
        self.communicator(None, range(size))

    def __len__(self) -> int:
        return len(self._starts)

    def step_region(self, place: Place) -> int:
        return _number(self._region_numbers, (place.label or "", State.COMPUTE, Role.STEP, place.step or ""))

    def call_region(self, name: str, state: State) -> int:
        return _number(self._region_numbers, (name, state, Role.CALL, ""))

    def datatype(self, element: Element | None) -> tuple[int, int]:
        """Its number and its bytes."""
        found = datatype_of(element)
        return _number(self._datatypes, found), found[1]

    def communicator(self, key: Hashable, members: Sequence[int]) -> int:
        if key not in self._communicators:
            number = _number(self._communicators, key)
            for index, rank in enumerate(members):
                self.rows[Members].extend((number, rank, index))
        return self._communicators[key]

    def begin(self, rank: int, region: int) -> int:
        """A call lasts until whatever begins next, and a step until the next step."""
        self._ranks.append(rank)
        self._regions.append(region)
        self._starts.append(self.clocks[rank])
        return len(self._starts) - 1

    def trace(self, ranks: Ranks) -> Trace:
        stuck, clocks = ranks.finished == 0, np.array(self.clocks) * 1e9
        if clocks.max() * (1 + _STUCK_FOR) >= LATEST:
            raise too_large("it lasts more than a year")
        ends = np.rint(np.where(stuck, max(clocks.max() * (1 + _STUCK_FOR), 1000), clocks)).astype(np.int64)
        regions = _table_of(Regions, "name state role step_id", list(self._region_numbers))
        order = np.argsort(np.asarray(self._ranks), kind="stable")
        intervals = self._intervals(order, regions, ends)
        moved = np.full(len(order) + 1, NONE, np.int32)  # NONE picks the last
        moved[order] = np.arange(len(order))
        messages = self._columns(Messages, moved)
        sent, received = intervals.start[messages["send"]], messages["receive"] != NONE
        choices = self._columns(Choices, moved)
        return Trace(
            ranks,
            Threads.of(
                rank=np.arange(len(ends)),
                start=0 * ends,
                end=ends,
                open_call=np.where(stuck, moved[self.calls], NONE),
            ),
            regions,
            intervals,
            Messages.of(
                **messages,
                send_time=sent,
                receive_time=np.where(received, intervals.end[messages["receive"]], sent),
                receive_datatype=np.where(received, messages["datatype"], NONE),
            ),
            Collectives.of(**self._columns(Collectives, moved)),
            datatypes=_table_of(Datatypes, "name size", list(self._datatypes)),
            members=Members.of(**self._columns(Members, moved)),
            unfinished=Unfinished.of(**self._columns(Unfinished, moved)),
            choices=Choices.of(**choices),
            origin="simulated",
            complete=not stuck.any(),
            clock_error=0,
        )

    def _intervals(self, order: Ints, regions: Regions, last: Ints) -> Intervals:
        thread, region = np.asarray(self._ranks)[order], np.asarray(self._regions)[order]
        start = np.rint(np.asarray(self._starts)[order] * 1e9).astype(np.int64)

        def until_next(rows: Ints | slice) -> Ints:
            own = thread[rows]
            return np.asarray(np.where(np.roll(own, -1) != own, last[own], np.roll(start[rows], -1)))

        is_step = regions.role[region] == Role.STEP
        steps = np.flatnonzero(is_step)
        end = until_next(slice(None))
        end[steps] = until_next(steps)
        if len(steps):  # with one rank, the last has rolled round to the first
            end[[steps[-1], -1]] = last[thread[-1]]
        step = region[steps][np.cumsum(is_step) - 1]
        return Intervals.of(thread=thread, start=start, end=end, region=region, depth=~is_step, step=step)

    def _columns(self, table: type, moved: Ints) -> dict[str, Ints]:
        """In the order of their calls, as in a measured run."""
        names = _COLUMNS[table].split()
        columns = zip(names, np.asarray(self.rows[table]).reshape(-1, len(names)).T, strict=True)
        found = {name: moved[values] if name in _NAMING_INTERVALS else values for name, values in columns}
        order = np.argsort(found.get("call", found.get("send", found[names[0]])), kind="stable")
        return {name: values[order] for name, values in found.items()}


def _number(numbers: dict[Key, int], key: Key) -> int:
    return numbers.setdefault(key, len(numbers))


def _table_of(table: type[AnyTable], names: str, rows: Sequence[tuple[object, ...]]) -> AnyTable:
    return table.of(**{name: np.array([row[at] for row in rows], object) for at, name in enumerate(names.split())})

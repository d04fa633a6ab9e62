"""The header and the records of a .prv file, as tables."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from tracer.consistency import LATEST
from tracer.formats.building import MOST_THREADS
from tracer.formats.fields import Fields, parsed_blocks
from tracer.formats.source import Source, decoded
from tracer.table import Ints, Table, column, joined
from tracer.trace import Members

THREADS_OF_A_RANK = 1 << 20  # a thread's key is its rank times this, plus its number there

_HEADER = re.compile(r"#Paraver *\([^)]*\):(\d{1,18})(?:_([num]s))?:\d*(?:\([\d,]*\))?:\d+:(.*)")
_APPLICATION = re.compile(r"\d+\(([\d:,]+)\)")
_UNITS = {"ns": 1, "us": 1000, None: 1000, "ms": 1_000_000}
_STATE, _EVENT, _MESSAGE, _LAST_KIND = 1, 2, 3, 9


@dataclass(frozen=True)
class Header:
    end: int  # nanoseconds
    unit: int
    first_ranks: Ints  # of each application, and then the number of all
    nodes: list[int]  # of each rank, from 1

    @classmethod
    def of(cls, source: Source) -> Self:
        _, block = next(Source(source.path, source.progress).lines(), (1, b""))
        found = _HEADER.match(decoded(block.lstrip().partition(b"\n")[0]))
        tasks = [listed.split(",") for listed in _APPLICATION.findall(found[3])] if found else []
        if not found or not tasks:
            raise source.damaged("its header does not give its duration and its tasks", 1)
        if (count := sum(map(len, tasks))) > MOST_THREADS:
            message = f"This trace has {count:,} tasks, and Rankloom opens up to {MOST_THREADS:,}."
            raise source.refused(message, "Cut it down with Paraver's cutter.")
        nodes = [int(task.rpartition(":")[2][:9] or 0) for listed in tasks for task in listed]
        unit = _UNITS[found[2]]
        return cls(int(found[1]) * unit, unit, np.cumsum([0, *map(len, tasks)]), nodes)


@dataclass(frozen=True, eq=False)
class States(Table):
    thread: Ints = column(np.int64)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)
    state: Ints = column(np.int64)


@dataclass(frozen=True, eq=False)
class Events(Table):
    thread: Ints = column(np.int64)
    time: Ints = column(np.int64)
    type: Ints = column(np.int64)
    value: Ints = column(np.int64)


@dataclass(frozen=True, eq=False)
class Links(Table):
    sender: Ints = column(np.int64)
    sent: Ints = column(np.int64)
    receiver: Ints = column(np.int64)
    posted: Ints = column(np.int64)
    received: Ints = column(np.int64)
    bytes: Ints = column(np.int64)
    tag: Ints = column(np.int64)


def read_records(source: Source, header: Header) -> tuple[States, Events, Links, Members]:
    """Threads are given by their keys, and communicators are counted from 0."""
    blocks = list(parsed_blocks(source, lambda fields: _Block(fields, header).tables(), ":"))
    return (
        joined(States, [block[0] for block in blocks]),
        joined(Events, [block[1] for block in blocks]),
        joined(Links, [block[2] for block in blocks]),
        joined(Members, [block[3] for block in blocks]),
    )


@dataclass(frozen=True)
class _Block:
    fields: Fields
    header: Header

    def tables(self) -> tuple[States, Events, Links, Members]:
        fields, initials = self.fields, self.fields.initials()
        rows = np.flatnonzero(~np.isin(initials, list(b"#cdi")))  # comments, and three kinds of definition
        kind = fields.wholes(rows, 0)
        fields.require(rows, (kind >= 0) & (kind <= _LAST_KIND), "it is no record of Paraver's")
        states, events, links = (rows[kind == each] for each in (_STATE, _EVENT, _MESSAGE))
        return (
            States(self._thread(states, 2), self._time(states, 5), self._time(states, 6), fields.wholes(states, 7)),
            self._events(events),
            Links(
                *(self._thread(links, 2), self._time(links, 5)),
                *(self._thread(links, 8), self._time(links, 11), self._time(links, 12)),
                *(fields.wholes(links, 13), fields.wholes(links, 14)),
            ),
            self._members(np.flatnonzero(initials == ord("c"))),
        )

    def _rank(self, rows: Ints, application: Ints, task: Ints) -> Ints:
        firsts, why = self.header.first_ranks, "it names a task that the header does not have"
        self.fields.require(rows, (application >= 1) & (application < len(firsts)), why)
        self.fields.require(rows, (task >= 1) & (task <= np.diff(firsts)[application - 1]), why)
        return firsts[application - 1] + task - 1

    def _thread(self, rows: Ints, place: int) -> Ints:
        application, task, thread = (self.fields.wholes(rows, place + each) for each in range(3))
        self.fields.require(rows, (thread >= 1) & (thread <= THREADS_OF_A_RANK), "it names an impossible thread")
        return self._rank(rows, application, task) * THREADS_OF_A_RANK + thread - 1

    def _time(self, rows: Ints, place: int) -> Ints:
        time = self.fields.wholes(rows, place)
        self.fields.require(rows, (time >= 0) & (time < LATEST // self.header.unit), "it has an impossible time")
        return time * self.header.unit

    def _events(self, rows: Ints) -> Events:
        fields, count = self.fields, self.fields.count[rows]
        fields.require(rows, (count >= 8) & (count % 2 == 0), "it has too few fields")
        which, number = _spread((count - 6) // 2)
        each, place = rows[which], 6 + 2 * number
        thread, time = self._thread(rows, 2)[which], self._time(rows, 5)[which]
        # A value may be an address, or a counter that wrapped around, and need all 64 bits.
        return Events(thread, time, fields.wholes(each, place), fields.wholes(each, place + 1, otherwise=0))

    def _members(self, rows: Ints) -> Members:
        fields = self.fields
        application, number = fields.wholes(rows, 1), fields.wholes(rows, 2)
        which, index = _spread(np.maximum(fields.count[rows] - 4, 0))
        rank = self._rank(rows[which], application[which], fields.wholes(rows[which], 4 + index))
        return Members.of(communicator=communicator_of(number)[which], rank=rank, index=index)


def communicator_of(number: Ints) -> Ints:
    return np.clip(number, 1, 1 << 30) - 1


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """For rows that each have so many items: the row of each item, and its number there."""
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) - (np.cumsum(counts) - counts)[which]

"""Reading a rank's file *.probes while it grows. A damaged line is passed over, and so is one of an unknown kind."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from tracer.probes.functions import Function


class Why(IntEnum):
    """What a thread's time goes into. The numbers are those of the library."""

    COMPUTING = 0
    WAITING = 1  # in MPI
    IO = 2
    ASLEEP = 3  # or waiting for a lock


Amounts = tuple[float, ...]  # by Why
NOTHING: Amounts = (0,) * len(Why)


def added(first: Amounts, second: Amounts) -> Amounts:
    return tuple(a + b for a, b in zip(first, second, strict=True))


class Reading(NamedTuple):
    calls: int
    seconds: float | None = None  # within the function, over all threads; None if it only counts
    caller: int = 0  # the address from which most of that was called
    samples: Amounts = NOTHING  # of the main thread, while it was within the function


class Spot(NamedTuple):
    why: Why
    address: int  # in Python, the function; 0 outside the program's own code
    line: int = 0  # only in Python
    call: int = 0  # the code of the MPI call in progress


@dataclass
class Report:
    """One stretch of one rank's time."""

    rank: int
    time: float = 0.0  # of its end, in seconds from the rank's start
    span: float = 0.0
    spent: float = 0.0  # what the probing cost in it
    samples: Amounts = NOTHING
    readings: dict[int, Reading] = field(default_factory=dict)  # of the probes that were on throughout
    spots: dict[Spot, int] = field(default_factory=dict)
    callers: dict[tuple[int, int], int] = field(default_factory=dict)  # Python's samples, by callee and caller
    dropped: dict[int, str] = field(default_factory=dict)  # why each probe has come off
    is_blind: bool = False  # the trace is full, so MPI calls look like computing
    ticks: int = 0


class ReportReader:
    def __init__(self, rank: int) -> None:
        self.rank, self.length = rank, 0  # the bytes that it has been fed
        self.method = self.obstacle = ""
        self.has_fortran = False
        self.images: dict[int, str] = {}
        self.functions: dict[int, Function] = {}
        self.callees: dict[int, set[int]] = defaultdict(set)
        self.names: dict[int, str] = {}  # of the functions that have had a probe
        self.lists = 0  # how often it has listed the functions
        self._rest, self._open = b"", Report(rank)

    def feed(self, data: bytes) -> list[Report]:
        self.length += len(data)
        *lines, self._rest = (self._rest + data).split(b"\n")
        reports = []
        for line in lines:
            with suppress(ValueError, OverflowError):
                if report := self._take(line.decode(errors="replace").split("\t")):
                    reports.append(report)
        return reports

    def _take(self, fields: list[str]) -> Report | None:
        report = self._open
        match fields:
            case ["method", method, obstacle, *more]:
                self.method, self.obstacle, self.has_fortran = method, obstacle, more[:1] == ["1"]
            case ["image", number, *path]:
                self.images[int(number)] = "\t".join(path)
            case ["function", number, size, can, name, *place]:
                line, file = (int(place[0]), "\t".join(place[1:])) if place else (0, "")
                self.functions[int(number)] = Function(int(number), name, can == "1", int(size), file, line)
            case ["calls", caller, callee]:
                self.callees[int(caller)].add(int(callee))
            case ["listed"]:
                self.lists += 1
            case ["on", number, name]:
                self.names[int(number)] = name
            case ["off", number, reason, *_]:
                report.dropped[int(number)] = reason
            case ["reading", number, calls, ns, caller, *samples]:
                seconds = None if int(ns) < 0 else _count(ns) / 1e9
                report.readings[int(number)] = Reading(_count(calls), seconds, int(caller), _amounts(samples))
            case ["spot", why, count, address, at, call]:
                spot = Spot(Why(int(why)), int(address), int(at), int(call))
                report.spots[spot] = report.spots.get(spot, 0) + _count(count)
            case ["caller", callee, caller, count]:
                pair = int(callee), int(caller)
                report.callers[pair] = report.callers.get(pair, 0) + _count(count)
            case ["report", ticks, time, span, spent, blind, *samples]:
                self._open = Report(self.rank)
                report.time, report.span, report.spent = (_count(each) / 1e9 for each in (time, span, spent))
                report.ticks, report.is_blind, report.samples = _count(ticks), blind == "1", _amounts(samples)
                return report if report.span else None
        return None


def _count(text: str) -> int:
    if not 0 <= (number := int(text)) < 1 << 63:
        raise ValueError(text)
    return number


def _amounts(fields: list[str]) -> Amounts:
    """From outside, a thread that copies a file's data in the kernel seems to compute. The signals tell how much."""
    running, waiting, in_io, asleep, signals, signals_in_io = map(_count, fields[:6])
    copying = running * min(1, signals_in_io / max(1, signals))
    return running - copying, waiting, in_io + copying, asleep

"""Which ranks share a clock, and the straight line from its ticks to the time of the first rank's clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tracer.assemble.processes import Process
from tracer.consistency import LATEST
from tracer.table import Floats, Ints

CHUNK = 1 << 16
MOST_DRIFT = 500e-6  # assumed of a clock whose rate nothing tells
_AT_START, _AT_END = 0, 1
_CORE_SKEW = 1000  # ticks by which the cores of one host may seem to differ
_ROUNDING = 2  # nanoseconds
_SHARP_RATE = 1e-4


@dataclass(frozen=True)
class Anchor:
    """At this time a clock's line is known to be off by no more than `error`."""

    time: float
    error: float


@dataclass(frozen=True)
class Clock:
    number: int  # 0 is the reference
    zero: int
    tick: float  # in nanoseconds
    offset: float = 0.0  # the time at `zero`
    anchors: tuple[Anchor, ...] = ()  # none for the reference; only one if the run was not seen to end

    def time_of(self, ticks: float) -> float:
        return (ticks - self.zero) * self.tick + self.offset

    def nanoseconds(self, ticks: ArrayLike) -> Ints:
        elapsed = np.subtract(ticks, self.zero) * self.tick
        if self.offset:
            elapsed += self.offset
        return np.asarray(np.rint(elapsed).clip(-LATEST, LATEST), np.int64)  # damaged times must not wrap around

    def convert(self, ticks: Ints, into: Ints) -> None:
        """As `nanoseconds`, with no large array in between."""
        for first in range(0, len(ticks), CHUNK):
            into[first : first + CHUNK] = self.nanoseconds(ticks[first : first + CHUNK])

    def doubt(self, time: float) -> float:
        """How far the line may be off, if the drift is constant."""
        if len(self.anchors) < 2:
            return sum(anchor.error + MOST_DRIFT * abs(time - anchor.time) for anchor in self.anchors)
        first, last = self.anchors
        return float(doubt_between(np.array(time), first.time, first.error, last.time, last.error))


def doubt_between(
    time: Floats, first: Floats | float, first_error: Floats | float, last: Floats | float, last_error: Floats | float
) -> Floats:
    """How far a straight line may be off, given its errors at two times."""
    share = (time - first) / (last - first)
    return np.abs(1 - share) * first_error + np.abs(share) * last_error


@dataclass(frozen=True)
class _Sighting:
    """At these ticks of a clock, the reference read `time`, give or take `error`."""

    ticks: int
    time: float
    error: float


@dataclass(frozen=True)
class _Sharers:
    """Ranks with one clock."""

    processes: list[Process]
    leader: int | None  # the rank that compared this clock with others

    def meeting(self, moment: int) -> tuple[int, int] | None:
        """The ticks between which the last of all ranks reached the library's barrier."""
        spans = [span for process in self.processes if (span := _meeting(process, moment))]
        return (max(span[0] for span in spans), min(span[1] for span in spans)) if spans else None

    def agree(self) -> bool:
        return all(span[0] <= span[1] + _CORE_SKEW for span in map(self.meeting, (_AT_START, _AT_END)) if span)

    def reading(self, moment: int) -> list[int] | None:
        """The leader of another clock, and a round trip to it: our ticks before, its ticks, and ours after."""
        rows = (row for process in self.processes for row in process.notes.numbers("reading", 5).tolist())
        return next((row[1:] for row in rows if row[0] == moment and row[2] <= row[4]), None)


def clocks_of(processes: Sequence[Process]) -> list[Clock]:
    """Each one's clock."""
    groups, of_rank, of_leader = _groups(processes), dict[int, Clock](), dict[int, Clock]()
    reference = _nominal(0, groups[0])
    meetings = [groups[0].meeting(moment) for moment in (_AT_START, _AT_END)]
    for number, group in enumerate(groups):
        clock = reference
        if number:
            clock = _nominal(number, group)
            first, last = (
                _by_reading(clock, group, moment, of_leader)
                or _by_meeting(clock, group.meeting(moment), reference, meetings[moment])
                for moment in (_AT_START, _AT_END)
            )
            clock = _fitted(clock, first or _Sighting(clock.zero, 0.0, LATEST), last)
        if group.leader is not None:
            of_leader[group.leader] = clock
        of_rank |= {process.rank: clock for process in group.processes}
    return [of_rank[process.rank] for process in processes]


def _counts_cycles(process: Process) -> bool:
    return bool(process.threads[0].raw.header["counts_cycles"])


def _meeting(process: Process, moment: int) -> tuple[int, int] | None:
    for noted, before, after in process.notes.numbers("met", 3).tolist():
        if noted == moment and before <= after:
            return before, after
    if moment == _AT_START and process.started:
        return int(process.threads[0].raw.header["start_ticks"]), process.started
    return None


def _groups(processes: Sequence[Process]) -> list[_Sharers]:
    hosts = [(process.host, _counts_cycles(process)) for process in processes]
    leaders = [next(map(int, process.notes.numbers("met", 4)[:1, 3]), None) for process in processes]
    usual = {host: leader for host, leader in zip(hosts, leaders, strict=True) if leader is not None}
    claimed: dict[object, _Sharers] = {}
    for process, host, noted in zip(processes, hosts, leaders, strict=True):
        leader = usual.get(host) if noted is None else noted
        claimed.setdefault((host, leader), _Sharers([], leader)).processes.append(process)
    groups = []
    for group in claimed.values():
        if group.agree():
            groups.append(group)
        else:
            groups += [_Sharers([own], group.leader if own.rank == group.leader else None) for own in group.processes]
    return groups


def _nominal(number: int, group: _Sharers) -> Clock:
    """By its host's own idea of a second, from when the first of its ranks left MPI_Init."""
    ticks, nanoseconds = max(process.measured_span for process in group.processes)
    zero = min(process.started or process.threads[0].first for process in group.processes)
    is_scaled = _counts_cycles(group.processes[0]) and ticks > 0 and nanoseconds > 0
    return Clock(number, zero, nanoseconds / ticks if is_scaled else 1.0)


def _by_reading(clock: Clock, group: _Sharers, moment: int, of_leader: dict[int, Clock]) -> _Sighting | None:
    if group.leader is None or not (reading := group.reading(moment)):
        return None
    leader, before, theirs, after = reading
    parent = of_leader.get(leader)
    if not parent or (moment == _AT_END and len(parent.anchors) == 1):
        return None
    time = parent.time_of(theirs)
    return _Sighting((before + after) // 2, time, _half(clock, before, after) + parent.doubt(time))


def _by_meeting(
    clock: Clock, own: tuple[int, int] | None, reference: Clock, theirs: tuple[int, int] | None
) -> _Sighting | None:
    if not own or not theirs:
        return None
    return _Sighting(sum(own) // 2, reference.time_of(sum(theirs) // 2), _half(clock, *own) + _half(reference, *theirs))


def _half(clock: Clock, before: int, after: int) -> float:
    return abs(after - before) * clock.tick / 2 * (1 + MOST_DRIFT) + _ROUNDING


def _fitted(clock: Clock, first: _Sighting, last: _Sighting | None) -> Clock:
    span = (last.ticks - first.ticks) * clock.tick if last else 0.0
    if not last or span <= 0 or last.time <= first.time:
        offset = first.time - clock.time_of(first.ticks)
        return replace(clock, offset=offset, anchors=(Anchor(first.time, first.error),))
    gained, errors = last.time - first.time - span, first.error + last.error
    # In a short run, the errors of the readings would pass for drift. What they can explain is not taken as that.
    excused = float(np.clip(gained, -errors, errors)) / errors if errors > _SHARP_RATE * span else 0.0
    begin, end = first.time + excused * first.error, last.time - excused * last.error
    tick = clock.tick * (end - begin) / span
    anchors = (Anchor(begin, first.error * (1 + abs(excused))), Anchor(end, last.error * (1 + abs(excused))))
    return replace(clock, tick=tick, offset=begin - (first.ticks - clock.zero) * tick, anchors=anchors)

"""Telling from a running job's records whether it has deadlocked.

The sizes of the files say which ranks stand still. The records themselves are read only when some do.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from groundwork.findings import Finding
from tracer.assemble.raw import Kind, find_threads
from tracer.trace import Trace
from viz.analysis.diagnosis import deadlock_in

# A rank's records are read after it has stood still for one heartbeat, which is a second, so that a long reading
# overlaps the wait for the others. The verdict needs them all: over two seconds in one call, with the last look.
_PATIENCE, _BEATS_TO_READ, _BEATS_TO_JUDGE = 900_000_000, 1, 2
_IN_A_CALL = (Kind.ENTER, Kind.TELL, Kind.AWAIT)


@dataclass
class _Rank:
    size: int = -1  # of its words
    notes_read: int = 0
    beats: int = 0  # since its words last grew, or an unseen thread could act
    confirmed: int = 0  # those of the look before: a beat may be copied before the words that it vouches for
    in_call: bool = False
    finished: bool = False


class Standstill:
    def __init__(self, raw: Path, ranks: int) -> None:
        self._raw, self._size = raw, ranks
        self._ranks: dict[int, _Rank] = defaultdict(_Rank)
        self._examined: dict[int, int] = {}  # the size of each still rank when the records were last read
        self._suspicion: Finding | None = None

    def look(self) -> None:
        """Call this whenever the records have been brought up to date."""
        by_rank = defaultdict(list)
        for thread in find_threads(self._raw):
            by_rank[int(thread.header["rank"])].append(thread)
        for number, threads in by_rank.items():
            rank, size = self._ranks[number], sum(each.path.with_suffix(".events").stat().st_size for each in threads)
            rank.confirmed = rank.beats
            for may_act in self._new_beats(rank, threads[0].notes):
                rank.beats, rank.confirmed = (0, 0) if may_act else (rank.beats + 1, rank.confirmed)
            if size != rank.size:
                kinds = [thread.last_kind() for thread in threads]
                rank.size, rank.beats, rank.confirmed = size, 0, 0
                rank.in_call, rank.finished = any(kind in _IN_A_CALL for kind in kinds), Kind.FINISH in kinds

    @property
    def worth_reading(self) -> bool:
        """Whether ranks stand still in a way that has not been examined."""
        still = self._still()
        # Ranks stop a beat apart, so a few are given time to become all.
        settled = self.is_total or any(self._ranks[rank].beats > _BEATS_TO_READ for rank in still)
        return bool(still) and settled and still != self._examined and not self._suspicion_holds()

    @property
    def is_total(self) -> bool:
        """Whether every rank stands still or has finished."""
        return len(self._still()) + sum(rank.finished for rank in self._ranks.values()) >= self._size

    def examine(self, trace: Trace | None) -> None:
        """The trace must be of the records as they were at the last look."""
        self._examined, found = self._still(), deadlock_in(trace, _PATIENCE) if trace else None
        self._suspicion = found.finding if found else None

    def verdict(self) -> Finding | None:
        """Ranks whose heartbeats have stopped never get one: stale means unknown."""
        found = self._suspicion if self._suspicion_holds() else None
        return found if found and all(self._ranks[rank].confirmed >= _BEATS_TO_JUDGE for rank in found.ranks) else None

    def _suspicion_holds(self) -> bool:
        ranks, still = self._suspicion.ranks if self._suspicion else (), self._still()
        return bool(ranks) and all(rank in still and still[rank] == self._examined.get(rank) for rank in ranks)

    def _still(self) -> dict[int, int]:
        return {at: rank.size for at, rank in self._ranks.items() if rank.in_call and rank.beats >= _BEATS_TO_READ}

    @staticmethod
    def _new_beats(rank: _Rank, notes: Path) -> list[bool]:
        if not notes.exists():
            return []
        with notes.open("rb") as file:
            file.seek(rank.notes_read)
            *lines, _ = file.read().split(b"\n")
        rank.notes_read += sum(map(len, lines)) + len(lines)
        return [line != b"beat\t0" for line in lines if line.startswith(b"beat\t")]

"""A run at one instant: what each rank does, what is under way, and when something next happens."""

from dataclasses import dataclass

import numpy as np

from tracer.table import Floats, Ints
from tracer.trace import NONE
from viz.analysis.activity import main_threads
from viz.analysis.index import Index

_BLOCK = 256
_MOST_BLOCKS = 512  # that one look reads


@dataclass(frozen=True, eq=False)
class Standing:
    """For each rank, of its main thread. All are NONE before it starts and after it ends."""

    states: Ints
    intervals: Ints  # the innermost
    steps: Ints  # regions


@dataclass(frozen=True, eq=False)
class Flights:
    messages: Ints
    travelled: Floats  # the share of its flight time that each has behind it
    all_found: bool = True  # otherwise they are an even sample


class Moments:
    """Each answer is a few binary searches for each rank, however long the run."""

    def __init__(self, index: Index) -> None:
        self.trace, self._activity = index.trace, index.activity
        self._main = main_threads(self.trace)
        messages = self.trace.messages
        flown = np.flatnonzero(messages.receive_time > messages.send_time).astype(np.int32)
        self._flown = flown[np.argsort(messages.send_time[flown], kind="stable")]
        # In blocks by the time of sending, so that one long flight does not make every later search long.
        firsts = np.arange(0, len(flown), _BLOCK)
        self._first_sent = messages.send_time[self._flown[firsts]]
        self._last_received = np.maximum.reduceat(messages.receive_time[self._flown], firsts)
        sample = flown[:: len(flown) // 10_000 + 1]
        times = messages.receive_time[sample] - messages.send_time[sample]
        self.usual_flight = float(np.median(times)) if len(times) else None

    def standing(self, time: int) -> Standing:
        activity, trace = self._activity, self.trace
        states, intervals, steps = np.full((3, len(trace.ranks)), NONE, np.int64)
        segments, ranks = activity.segment_at(activity.key(self._main, time)), trace.threads.rank[self._main]
        states[ranks], intervals[ranks] = activity.states[segments], activity.owners[segments]
        intervals[states == NONE] = NONE
        steps[intervals != NONE] = trace.intervals.step[intervals[intervals != NONE]]
        return Standing(states, intervals, steps)

    def flights(self, time: int) -> Flights:
        """The messages whose send has begun and whose receive has not ended."""
        begun = np.searchsorted(self._first_sent, time, "right")
        blocks = np.flatnonzero(self._last_received[:begun] > time)
        places = (blocks[:: len(blocks) // _MOST_BLOCKS + 1, None] * _BLOCK + np.arange(_BLOCK)).ravel()
        rows = self._flown[places[places < len(self._flown)]]
        sent, received = self.trace.messages.send_time[rows], self.trace.messages.receive_time[rows]
        flying = (sent <= time) & (time < received)
        return Flights(rows[flying], ((time - sent) / (received - sent))[flying], len(blocks) < _MOST_BLOCKS)

    def event_beside(self, time: int, forwards: bool, rank: int | None = None) -> tuple[int, int] | None:
        """The nearest time, and the thread, at which a call, step or region begins or ends."""
        activity, lives = self._activity, self.trace.threads
        threads = np.arange(len(lives)) if rank is None else np.flatnonzero(lives.rank == rank)
        origins = activity.key(threads, 0)
        if forwards:
            found = np.searchsorted(activity.edges, origins + np.maximum(time, lives.start[threads] - 1), "right")
        else:
            found = np.searchsorted(activity.edges, origins + np.minimum(time, lives.end[threads] + 1)) - 1
        times = activity.edges[found.clip(0, len(activity.edges) - 1)] - origins
        alive = (times >= lives.start[threads]) & (times <= lives.end[threads])
        usable = np.flatnonzero(alive & (times > time if forwards else times < time))
        if not len(usable):
            return None
        nearest = usable[np.abs(times[usable] - time).argmin()]
        return int(times[nearest]), int(threads[nearest])

    def doing(self, thread: int, time: int) -> str:
        """As in "MPI_Recv, in receive x"."""
        trace, activity = self.trace, self._activity
        if time < trace.threads.start[thread]:
            return "not started"
        if time >= trace.threads.end[thread]:
            return "finished" if trace.ranks.finished[trace.threads.rank[thread]] else "its trace has ended"
        interval = int(activity.owners[activity.segment_at(activity.key(thread, time))])
        if interval == NONE:
            return "computing"
        regions = dict.fromkeys((trace.intervals.region[interval], trace.intervals.step[interval]))
        return ", in ".join(trace.regions.name[region] for region in regions if region != NONE)

    def rank_doing(self, rank: int, time: int) -> str:
        threads = self._main[self.trace.threads.rank[self._main] == rank]
        return self.doing(int(threads[0]), time) if len(threads) else "not traced"

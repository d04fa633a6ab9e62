"""A run in the terms of its drawing: figures for rows, wires and hubs, and where the ranks of a replay stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from codegen.model.drawing import Drawing, walk
from codegen.model.wiring import End, channels, hubs
from tracer.trace import NONE, State
from viz.analysis.index import Index
from viz.analysis.moments import Moments
from viz.analysis.steps import StepShare, StepTimes, StepTraffic, Traffic, steps_of

_MOST_FLIGHTS = 200


@dataclass(frozen=True)
class Painted:
    """The figures of a range of time."""

    shares: Mapping[str, StepShare] = field(default_factory=dict)  # by step id
    totals: Mapping[str, StepShare] = field(default_factory=dict)  # of each step that holds others, with those
    channels: Mapping[str, Traffic] = field(default_factory=dict)
    hubs: Mapping[str, Traffic] = field(default_factory=dict)
    most: Mapping[str, int] = field(default_factory=dict)  # each channel's messages in the whole run


@dataclass(frozen=True)
class Flight:
    """A message under way. Its ends are numbered as its channel's are: the sends, and then the receives."""

    start: int
    end: int
    travelled: float


@dataclass(frozen=True)
class Whereabouts:
    """A moment of a replay."""

    ranks: Mapping[str, Sequence[int]]  # by step id
    states: Mapping[str, State]  # that most of those ranks are in
    flights: Mapping[str, Sequence[Flight]]  # by channel


class RunPainter:
    """Making one, and `painted`, take a pass over the trace. The rest is quick once `prepare_replay` has run."""

    def __init__(self, index: Index, drawing: Drawing) -> None:
        self.index, self._trace = index, index.trace
        self._traffic = StepTraffic(index.trace)
        self._held = {step.id: [each.id for each in walk([step])] for _, step in drawing.all_steps()}
        wired = channels(drawing)
        self.senders = {name: _ids(ends.sends) for name, ends in wired.items()}
        self._receivers = {name: _ids(ends.receives) for name, ends in wired.items()}
        self.members = {name: _ids(ends) for name, ends in hubs(drawing).items()}
        self._channel_of = {step_id: name for name, steps in self.senders.items() for step_id in steps}
        whole = _summed(self.senders, self._traffic.messages(0, self._trace.duration))
        self._most = {name: traffic.count for name, traffic in whole.items()}
        self._moments: Moments | None = None

    def painted(self, start: int, end: int) -> Painted:
        times = StepTimes(self._trace, start, end)
        return Painted(
            {step_id: share for step_id in self._held if (share := times.share([step_id]))},
            {step_id: share for step_id, held in self._held.items() if len(held) > 1 and (share := times.share(held))},
            _summed(self.senders, self._traffic.messages(start, end)),
            _summed(self.members, self._traffic.collectives(start, end)),
            self._most,
        )

    def prepare_replay(self) -> None:
        self._moments = self.index.shared(Moments)

    def whereabouts(self, time: int) -> Whereabouts | None:
        if self._moments is None:
            return None
        standing, step_ids = self._moments.standing(time), self._trace.regions.step_id
        ranks, states = {}, {}
        for region in np.unique(standing.steps[standing.steps != NONE]).tolist():
            here = np.flatnonzero(standing.steps == region)
            ranks[step_ids[region]] = here.tolist()
            states[step_ids[region]] = State(int(np.bincount(standing.states[here]).argmax()))
        return Whereabouts(ranks, states, self._flights(self._moments, time))

    def channel_of(self, message: int) -> str | None:
        step = steps_of(self._trace, self._trace.messages.send[message : message + 1])
        return self._channel_of.get(self._trace.regions.step_id[step[0]]) if len(step) and step[0] != NONE else None

    def _flights(self, moments: Moments, time: int) -> dict[str, list[Flight]]:
        flying, messages, step_ids = moments.flights(time), self._trace.messages, self._trace.regions.step_id
        some = slice(None, None, len(flying.messages) // _MOST_FLIGHTS + 1)
        rows = flying.messages[some]
        posts = np.where(messages.post[rows] == NONE, messages.receive[rows], messages.post[rows])
        found: dict[str, list[Flight]] = {}
        ends = steps_of(self._trace, messages.send[rows]), steps_of(self._trace, posts)
        for send, post, travelled in zip(*ends, flying.travelled[some].tolist(), strict=True):
            name = None if NONE in (send, post) else self._channel_of.get(step_ids[send])
            if name and step_ids[post] in self._receivers[name]:
                start, end = self.senders[name].index(step_ids[send]), self._receivers[name].index(step_ids[post])
                found.setdefault(name, []).append(Flight(start, len(self.senders[name]) + end, travelled))
        return found


def _ids(ends: Sequence[End]) -> list[str]:
    return [step.id for _, step in ends]


def _summed(groups: Mapping[str, Sequence[str]], by_step: Mapping[str, Traffic]) -> dict[str, Traffic]:
    parts = {name: [by_step[each] for each in steps if each in by_step] for name, steps in groups.items()}
    return {
        name: Traffic(sum(part.count for part in each), sum(part.bytes for part in each))
        for name, each in parts.items()
    }

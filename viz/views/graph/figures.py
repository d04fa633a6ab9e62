"""What the graph of ranks shows for a range of time."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from groundwork.words import counted
from tracer.table import Floats, Ints
from viz.analysis.index import Index
from viz.analysis.links import Links, Load, collective_links, message_links
from viz.analysis.moments import Moments
from viz.analysis.patterns import pattern_of
from viz.views.topology import Topology, arrange_around_hub, arrange_pattern


@dataclass(frozen=True, eq=False)
class Plan:
    """What stays the same for every range, so that no rank moves as one zooms."""

    title: str
    links: Links
    own: Ints  # whether each link belongs to the pattern
    topology: Topology
    hub: bool = False  # one more box, after the last rank, stands for the collectives


@dataclass(frozen=True, eq=False)
class Graph:
    plan: Plan
    load: Load
    by_bytes: bool
    shares: Floats  # of the range, by rank and state
    moments: Moments
    drawn: dict[str, Any] = field(default_factory=dict)  # the edges, which a replay would else draw for each frame

    @property
    def weights(self) -> Floats:
        """Of each link, both ways together. A collective call is one call, though its data goes both ways."""
        if self.by_bytes:
            return np.asarray(self.load.bytes.sum(axis=1), float)
        return np.asarray(self.load.counts[:, 0] if self.plan.hub else self.load.counts.sum(axis=1), float)


def plan_of_messages(index: Index) -> Plan:
    links, pattern, ranks = index.shared(message_links), index.shared(pattern_of), index.trace.ranks
    title = pattern.describe(len(ranks))
    if 0 < pattern.share < 1 - 1e-9:
        stray = 1 - pattern.share
        title += f"; {f'{stray:.0%}' if stray >= 0.01 else 'under 1%'} of the traffic strays from it"
    topology = arrange_pattern(pattern, links.ends, ranks.process.tolist())
    return Plan(title, links, pattern.links.astype(np.int8), topology)


def plan_of_collectives(index: Index) -> Plan:
    links, size = index.shared(collective_links), len(index.trace.ranks)
    title = f"{counted(size, 'rank')} and their collectives"
    return Plan(title, links, np.ones(len(links.ends), np.int8), arrange_around_hub(size), hub=True)

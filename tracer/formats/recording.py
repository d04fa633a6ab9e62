"""What a reader found in a file, before `build_trace` makes a Trace of it.

Times are nanoseconds from any origin. `thread` is a row of `Recording.threads`, and `span` one of `Recording.spans`.
Rows may come in any order. Ranks, sizes and tags may be as wrong as the file has them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from tracer.formats.naming import RegionNames
from tracer.table import Ints, Table, column
from tracer.trace import NONE, Accesses, Counters, Members, Polls, Samples, Sites

UNKNOWN = -(1 << 63)  # a time


@dataclass(frozen=True, eq=False)
class Lives(Table):
    """The threads. A rank's first is its main one. Each lives at least from its first event to its last."""

    rank: Ints = column(np.int64)
    start: Ints = column(np.int64, UNKNOWN)
    end: Ints = column(np.int64, UNKNOWN)


@dataclass(frozen=True, eq=False)
class Spans(Table):
    """Calls, regions and marks. Where two of one thread overlap without nesting, the later one is cut."""

    thread: Ints = column(np.int32)
    start: Ints = column(np.int64)
    end: Ints = column(np.int64)  # UNKNOWN if it was never left
    region: Ints = column(np.int32)
    depth: Ints = column(np.int32, NONE)  # from `paired`; if any is NONE, the nesting is worked out from the times
    site: Ints = column(np.int32, NONE)


@dataclass(frozen=True, eq=False)
class Ends(Table):
    """Sends, or receives. They match by `key` where they have one, and else by MPI's rule of order."""

    thread: Ints = column(np.int32)
    time: Ints = column(np.int64)  # when the send began, or the receive ended
    peer: Ints = column(np.int64, NONE)  # a rank of the whole run; with a key it may be NONE
    bytes: Ints = column(np.int64, 0)
    tag: Ints = column(np.int64, 0)
    communicator: Ints = column(np.int32, 0)
    key: Ints = column(np.int64, NONE)
    span: Ints = column(np.int32, NONE)  # the call; else the one at that time is taken, or one of no length is made
    other: Ints = column(np.int32, NONE)  # the span that completed the send, or posted the receive, if another did


@dataclass(frozen=True, eq=False)
class Parts(Table):
    """Each rank's part in a collective. Every rank's nth on a communicator is the same operation."""

    span: Ints = column(np.int32)
    communicator: Ints = column(np.int32, 0)
    root: Ints = column(np.int64, NONE)  # a rank of the whole run
    bytes_sent: Ints = column(np.int64, 0)
    bytes_received: Ints = column(np.int64, 0)
    done: Ints = column(np.int32, NONE)  # the span that completed it, if another did


@dataclass(frozen=True, eq=False)
class Moves(Table):
    """One-sided transfers, from the rank that held the data to the rank that got it."""

    span: Ints = column(np.int32)
    source: Ints = column(np.int64)
    target: Ints = column(np.int64)
    bytes: Ints = column(np.int64)


@dataclass(eq=False)
class Recording:
    threads: Lives
    regions: RegionNames
    spans: Spans
    sends: Ends = field(default_factory=Ends.of)
    receives: Ends = field(default_factory=Ends.of)
    parts: Parts | None = None  # None if the format does not tell: they are then inferred where that is safe
    moves: Moves = field(default_factory=Moves.of)
    counters: Counters = field(default_factory=Counters.of)
    samples: Samples = field(default_factory=Samples.of)
    members: Members = field(default_factory=Members.of)
    sites: Sites = field(default_factory=Sites.of)
    hosts: Mapping[int, str] = field(default_factory=dict)  # by rank
    processes: Mapping[int, str] = field(default_factory=dict)  # names, by rank
    polls: Polls = field(default_factory=Polls.of)  # here and in `accesses`, `call` is a span
    accesses: Accesses = field(default_factory=Accesses.of)

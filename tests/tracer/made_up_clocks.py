"""Runs whose true times are known, as hosts with wrong clocks would have recorded them."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from tracer.assemble.alignment import aligned
from tracer.assemble.clocks import clocks_of
from tracer.assemble.process_notes import ProcessNotes
from tracer.trace import Collectives, Intervals, Messages, Ranks, Regions, Role, State, Threads, Trace

LATENCY = 2000


@dataclass
class Hosts:
    """Host 0 has the true time. Odd ones count cycles."""

    count: int
    generator: np.random.Generator
    drift: float = 100e-6
    wander: float = 0.0
    period: float = 4e9
    jump: float = 0.0

    def __post_init__(self):
        self.offset = self.generator.uniform(1e12, 1e14, self.count)
        self.rate = self.generator.uniform(-self.drift, self.drift, self.count)
        self.phase = self.generator.uniform(0, 2 * np.pi, self.count)

    def speed(self, host):
        return 2.5 if host % 2 else 1.0

    def ticks(self, host, time):
        wave = self.wander * self.period / (2 * np.pi) * np.sin(2 * np.pi * time / self.period + self.phase[host])
        wrong = self.rate[host] * time + wave + self.jump * (host == 1) * (time > self.period / 4)
        return np.rint((time + self.offset[host] + wrong * (host > 0)) * self.speed(host)).astype(np.int64)


def true_run(generator, ranks, rounds, pause, talk="ring"):
    """Each round is a step with one call in it. Returns the calls' starts and ends by rank and round, and the peers."""
    start, end = np.zeros((2, ranks, rounds))
    now, peers = np.full(ranks, 1e6), np.zeros((ranks, rounds), int)
    for turn in range(rounds):
        start[:, turn] = now + pause + generator.uniform(100, 20 * LATENCY, ranks)
        peers[:, turn] = (np.arange(ranks) + (generator.integers(1, ranks) if talk == "any" else 1)) % ranks
        awaited = start[:, turn].max() if talk == "barrier" else start[peers[:, turn], turn]
        now = end[:, turn] = np.maximum(start[:, turn], awaited) + LATENCY * generator.uniform(1, 1.5, ranks)
    return np.rint(start), np.rint(end), peers


def _process(folder, rank, host, hosts, finish, readings):
    lines = []
    for moment, time in enumerate([0.0, finish] if finish else [0.0]):
        before, after = hosts.ticks(host, time + hosts.generator.uniform(LATENCY, 10 * LATENCY, 2) * [-1, 1])
        lines.append(("met", moment, before, after, host))
        if host and readings:
            parent = host - (1 << host.bit_length() - 1)
            time += (1 if moment else -1) * 1e5
            before, after = hosts.ticks(host, time + hosts.generator.uniform(LATENCY, 2 * LATENCY, 2) * [-1, 1])
            lines.append(("reading", moment, parent, before, hosts.ticks(parent, time), after))
    (folder / "notes").write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
    header = {"counts_cycles": host % 2, "start_ticks": hosts.ticks(host, -1e6)}
    return SimpleNamespace(
        rank=rank,
        host=f"node{host}",
        notes=ProcessNotes(folder / "notes"),
        threads=[SimpleNamespace(raw=SimpleNamespace(header=header))],
        started=int(hosts.ticks(host, 1e5)),
        measured_span=(1e9 * hosts.speed(host), 1e9),
    )


def recorded(folder, hosts, run, talk="ring", *, dies=False, readings=True):
    """What `aligned` takes. Ranks are dealt round the hosts."""
    start, end, peers = run
    (ranks, rounds), finish = start.shape, end.max() + 1e6
    processes = [
        _process(folder, rank, rank % hosts.count, hosts, None if dies else finish, readings) for rank in range(ranks)
    ]
    clocks = clocks_of(processes)

    def seen(times):
        return np.concatenate([clocks[r].nanoseconds(hosts.ticks(r % hosts.count, times[r])) for r in range(ranks)])

    steps = np.column_stack([np.full(ranks, 1e5), end[:, :-1]])
    intervals = Intervals.of(
        thread=np.repeat(np.arange(ranks), 2 * rounds),
        start=seen(np.dstack([steps, start]).reshape(ranks, -1)),
        end=seen(np.repeat(end, 2, axis=1)),
        region=np.tile([0, 1], ranks * rounds),
        depth=np.tile([0, 1], ranks * rounds),
    )
    rank, turn = np.divmod(np.arange(ranks * rounds), rounds)
    call, zeros = 2 * np.arange(ranks * rounds) + 1, np.zeros(ranks * rounds)
    if talk == "barrier":
        name, tables = "MPI_Barrier", {"collectives": Collectives.of(operation=turn, call=call, done=call)}
    else:
        ends = {"sender": peers.ravel(), "receiver": rank, "send": call[peers.ravel() * rounds + turn], "receive": call}
        name, tables = (
            "MPI_Sendrecv",
            {"messages": Messages.of(**ends, send_time=zeros, receive_time=zeros, bytes=zeros)},
        )
    threads = Threads.of(rank=np.arange(ranks), start=seen(steps[:, :1]), end=seen(end[:, -1:] + 10))
    regions = Regions.of(name=["step", name], state=[State.COMPUTE, State.WAIT], role=[Role.STEP, Role.CALL])
    return Trace(Ranks.of(host=[each.host for each in processes]), threads, regions, intervals, **tables), clocks


def corrected(folder, hosts, run, talk="ring", **options):
    """The trace, and the true error of the worst time difference between two of its hosts."""
    trace, clocks = recorded(folder, hosts, run, talk, **options)
    trace = aligned(trace, range(len(clocks)), clocks)
    start, end, _ = run
    times = (
        trace.intervals.start[1::2].reshape(start.shape) - start,
        trace.intervals.end[1::2].reshape(end.shape) - end,
    )
    off = [np.hstack(times)[host :: hosts.count] for host in range(hosts.count)]
    differences = np.subtract.outer([own.max() for own in off], [own.min() for own in off])
    return trace, differences[~np.eye(hosts.count, dtype=bool)].max()

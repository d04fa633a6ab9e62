"""From a trace, a machine and what-ifs to the trace that would result."""

from dataclasses import replace

import numpy as np

from groundwork.errors import UserError
from groundwork.words import counted
from tracer.assemble.bsp import supersteps_of
from tracer.consistency import LATEST
from tracer.pools import following_main_threads
from tracer.table import Floats, Ints
from tracer.trace import NONE, Counters, EventClass, Ranks, Role, Samples, SendMode, State, Supersteps, Trace, Wildcard
from viz.analysis.diagnosis.setting import starved_share
from viz.analysis.index import Index
from viz.analysis.kernels import run_kernel
from viz.analysis.machines.costs import message_costs
from viz.analysis.machines.model import Link, Machine
from viz.analysis.prediction import kernel
from viz.analysis.prediction.meetings import Meetings
from viz.analysis.prediction.what_if import WhatIf, calls_after, step_named

_COMMUNICATION = EventClass.POINT_TO_POINT, EventClass.COLLECTIVE, EventClass.SYNCHRONISATION


def predict(index: Index, machine: Machine, what_if: WhatIf | None = None) -> Trace:
    """The same events at other times. The first of its notes says on what it rests."""
    trace, what_if = index.trace, what_if or WhatIf()
    if not trace.complete:
        message = "This trace is incomplete, so the rest of the run cannot be predicted."
        raise UserError(" ".join([message, *trace.notes[:1]]), "Predict from a run that was traced to its end.")
    if what_if.step:
        what_if = replace(what_if, step=step_named(trace, what_if.step))
    nodes = _nodes(trace, machine, what_if)
    start, end, ends, stalls = index.shared(_Script).play(machine, what_if, nodes)
    messages = trace.messages
    sent, received = start[messages.send], end[messages.receive]
    sent = np.where(messages.send == NONE, received, sent)
    received = np.where(messages.receive == NONE, sent, received)
    predicted = replace(
        trace,
        ranks=Ranks.of(host=[f"node {node}" for node in nodes], process=trace.ranks.process),
        threads=replace(trace.threads, end=ends),
        intervals=replace(trace.intervals, start=start, end=end),
        messages=replace(messages, send_time=sent, receive_time=received),
        counters=Counters.of(),
        samples=Samples.of(),
        supersteps=Supersteps.of(),
        origin="simulated",
        notes=(f"Predicted, not measured: {assumptions(machine, what_if)}.", *_doubts(trace, machine, nodes, stalls)),
        clock_error=None,
        overhead=None,
    )
    if trace.paradigm == "bsp":
        predicted = replace(predicted, supersteps=supersteps_of(predicted))
    return following_main_threads(trace, predicted)


def assumptions(machine: Machine, what_if: WhatIf) -> str:
    return ", ".join([f"on {machine.label}", *what_if.words()])


def _nodes(trace: Trace, machine: Machine, what_if: WhatIf) -> Ints:
    hosts, ranks = np.unique(trace.ranks.host, return_inverse=True)[1], len(trace.ranks)
    if hosts.any() and not what_if.ranks_per_node:
        return hosts
    return np.arange(ranks) // (what_if.ranks_per_node or machine.ranks_per_node or ranks)


def _doubts(trace: Trace, machine: Machine, nodes: Ints, stalls: int) -> list[str]:
    _, host, counts = np.unique(trace.ranks.host, return_inverse=True, return_counts=True)
    cores = trace.ranks.host_cores
    crowded = ((cores > 0) & (counts[host] > cores)).any()
    doubts = {
        f"On this machine the program may deadlock: {counted(stalls, 'time')}, all ranks waited for each other, as "
        "when sends over the eager limit come before their receives. The prediction lets them go on.": stalls,
        "The ranks took turns on the cores when they were traced, so their computing is predicted too long.": crowded,
        "Other work took the cores when the ranks were traced, so their computing is predicted too long.": (
            not crowded and starved_share(trace)
        ),
        "Receives from any source keep the senders that they had, so work is not dealt out anew.": (
            trace.messages.wildcards & Wildcard.SOURCE
        ).any(),
        "Not all communication was recorded. What is missing counts as computing.": any(
            each not in trace.classes for each in _COMMUNICATION
        ),
        "One-sided transfers and file accesses keep their measured times.": len(trace.transfers) + len(trace.accesses),
        "The model has no link between nodes, so that within a node stands in.": nodes.any() and not machine.between,
    }
    return [words for words, holds in doubts.items() if holds]


class _Script:
    """What each call does. It holds for every machine, so a slider pays for it once."""

    def __init__(self, index: Index) -> None:
        self._trace = trace = index.trace
        messages, intervals, regions = trace.messages, trace.intervals, trace.regions
        self._meetings = meetings = Meetings(trace)
        self._first = np.searchsorted(intervals.thread, np.arange(len(trace.threads) + 1, dtype=np.int32))
        sent = messages.send != NONE
        whole = sent & (messages.receive != NONE)
        post = np.where(messages.post == NONE, messages.receive, messages.post)
        matching = np.array(["probe" in name.lower() for name in regions.name], bool)  # MPI_Mprobe posts as it probes
        probe = np.where((messages.probe == NONE) & matching[intervals.region[post]], post, messages.probe)
        unstated = (messages.send_done == NONE) & ~np.isin(messages.send, trace.unfinished.call)
        done = np.where(unstated, messages.send, messages.send_done)
        awaited = sent & (messages.mode != SendMode.BUFFERED)
        awaited &= regions.state[intervals.region[done]] != State.MANAGEMENT  # its request was freed
        rows = [
            *(np.where(whole, post, NONE), messages.send, meetings.call, np.where(whole, probe, NONE)),
            *(np.where(whole, messages.receive, NONE), np.where(awaited & whole, done, NONE), meetings.done),
        ]
        bases = np.cumsum([0, *map(len, rows)])
        self._head = np.full(len(intervals), kernel.NO_ACTION, np.int32)
        self._head[trace.polls.call[trace.polls.count > 1]] = kernel.IDLE_POLLS
        self._actions = np.zeros(bases[-1], np.int64)
        run_kernel(kernel.arrange, [np.concatenate(rows, dtype=np.int32), bases], [self._head, self._actions])

        sends = np.zeros(len(intervals) + 1, bool)
        sends[done] = True
        traits = 4 * messages.bytes + 2 * (messages.mode == SendMode.SYNCHRONOUS) + sends[messages.receive]
        self._traits = np.unique(traits)
        self._sort = np.searchsorted(self._traits, traits).astype(np.int32)
        self._columns = np.append(0, np.cumsum(regions.role == Role.STEP))  # for no step, and for each region

    def play(self, machine: Machine, what_if: WhatIf, nodes: Ints) -> tuple[Ints, Ints, Ints, int]:
        """The starts and ends of the intervals, the ends of the threads, and how often all were stuck."""
        trace, meetings = self._trace, self._meetings
        threads, intervals, regions, messages = trace.threads, trace.intervals, trace.regions, trace.messages
        links = what_if.changed(machine.link(False)), what_if.changed(machine.link(True))
        crosses = nodes[messages.sender] != nodes[messages.receiver]
        sort = self._sort + crosses * np.int32(len(self._traits))
        costs = np.concatenate([self._costs(link, number) for number, link in enumerate(links)])
        faster = np.where(regions.name == what_if.step, kernel.FASTER, kernel.COMPUTES)
        nature = np.where(regions.role == Role.CALL, kernel.CALL, faster)
        hastened = calls_after(trace, what_if.step)
        tracing = (0, self._cost_of_event() / 2) if what_if.untraced else (machine.tracing * 1e9, 0)
        settings = np.array([1 / what_if.step_speed if what_if.step else 1, *tracing], np.float64)
        leaving = meetings.leaving(links, nodes)
        start, end = np.empty(len(intervals), np.int64), np.empty(len(intervals), np.int64)

        def run(scale: Floats) -> tuple[Floats, Floats, int]:
            given = [
                *(self._first, threads.start, threads.end, intervals.start, intervals.end, intervals.depth),
                *(intervals.region, intervals.step, nature, hastened, self._columns, scale, settings),
                *(self._head, self._actions, costs),
                *(meetings.operation, meetings.is_root, *leaving, meetings.bounds, meetings.thread),
            ]
            worked, times = np.zeros_like(scale), np.zeros((len(threads), 7))
            meeting = np.full((len(meetings.sizes) + 1, 4), -1.0)  # a row more: Python cannot view an empty table
            meeting[:-1, kernel.MISSING] = meetings.sizes
            mail = np.full((len(messages) + 1, 4), -1.0)
            mail[:-1, kernel.SORT] = sort
            filled = [
                *(start, end, worked, np.zeros((len(threads), 7), np.int64), times),
                np.zeros((len(threads), int(intervals.depth.max(initial=0)) + 1), np.int64),
                np.zeros(len(threads), np.int64),
                *(mail, np.zeros(len(meetings.call)), meeting),
            ]
            try:
                stalls = run_kernel(kernel.replay, given, filled)
            except ValueError:  # a time that fits no integer
                raise _too_long() from None
            return worked, times[:, kernel.CLOCK], stalls

        scale = np.full((len(threads), self._columns[-1] + 1), 1 / what_if.speed)
        if what_if.balance:
            scale *= 1 + what_if.balance * (self._levelling(run(scale)[0]) - 1)
        _, clocks, stalls = run(scale)
        if clocks.max() >= LATEST:
            raise _too_long()
        return start, end, (clocks + 0.5).astype(np.int64), stalls

    def _costs(self, link: Link, crosses: int) -> Floats:
        costs = message_costs(link, self._traits >> 2, self._traits & 2)
        one_way = np.where(self._traits & 1, costs.exchange, costs.one_way)
        times = [time * 1e9 for time in (costs.issue, costs.send, one_way, costs.receive, costs.gap, costs.lead)]
        return np.column_stack([*times, costs.waits, np.full(len(one_way), crosses)])

    def _cost_of_event(self) -> float:
        """In nanoseconds. Half of it falls before each of an event's two readings of the clock."""
        return (self._trace.overhead or 0) * self._trace.duration / max(1, int(np.diff(self._first).max()))

    def _levelling(self, worked: Floats) -> Floats:
        """The factors that give each step the same time on all main threads of a process that run it."""
        ranks, factors = self._trace.threads.rank, np.ones_like(worked)
        main, process = np.diff(ranks, prepend=-1) > 0, self._trace.ranks.process[ranks]
        for name in set(process):
            own = worked[rows := main & (process == name)]
            mean = own.sum(0) / np.maximum(1, (own > 0).sum(0))
            factors[rows] = np.divide(mean, own, out=np.ones_like(own), where=own > 0)
        return factors


def _too_long() -> UserError:
    return UserError("The predicted run would take over a year.", "Check the machine's units, and the factors.")

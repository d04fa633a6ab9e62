"""Runs all ranks to their end, or to a deadlock."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from codegen.checker import explain
from codegen.checker.machine import Machine, run
from codegen.checker.state import Job, Status
from codegen.checker.values import Fault, Knowledge
from codegen.meaning.launch import Launch
from codegen.meaning.program import Program
from codegen.simulator import limits
from codegen.simulator.answers import Answers
from codegen.simulator.collectives import Gatherings
from codegen.simulator.inputs import Asked, Assumptions, Network, Timings
from codegen.simulator.instructions import TimedFlattener, World
from codegen.simulator.log import Log
from codegen.simulator.messages import Post
from codegen.simulator.threads import Pools
from groundwork.errors import FindingsError, UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from tracer.trace import Ranks, Trace

_TURN = 2_000  # instructions of one rank before the next runs
_BETWEEN_LOOKS = 100_000  # instructions


@dataclass(frozen=True)
class Simulated:
    trace: Trace
    assumed: Mapping[tuple[Place, Asked], float]
    costless: tuple[Place, ...]  # the code steps that took no time, for want of a cost
    stated: Mapping[str, float]  # by step: the seconds that its own `cost` gave, over all ranks
    runs: Mapping[str, int]  # by code step: how often it ran


def simulate(
    program: Program,
    launch: Launch,
    network: Network,
    assumptions: Assumptions,
    timings: Timings,
    progress: Progress,
    threads: int = 1,
) -> Simulated:
    """Raises Question, another UserError for a fault of the program, or Cancelled."""
    limits.refuse_ranks(launch.size)
    limits.refuse_threads(threads)
    log, answers = Log(launch.size), Answers(assumptions, timings)
    post, gatherings = Post(program, launch, network, log, answers), Gatherings(network, log, answers)
    world = World(log, answers, post, gatherings, Pools(log, threads))
    machine = Machine(program, launch, lambda slots: TimedFlattener(slots, world))
    limits.refuse_if_surely_too_long(machine.layout, assumptions)
    job = machine.create()
    world.post.open(job.ranks)
    try:
        machine.set_up(job)
        _run(job, world, progress)
    except Fault as fault:
        raise FindingsError([explain.of_fault(fault)]) from None
    world.post.note_unfinished()
    world.gatherings.note_unfinished()
    ranks = Ranks.of(
        host=np.array([f"simulated node {network.node_of(rank.index)}" for rank in job.ranks], object),
        process=np.array([rank.code.team.name for rank in job.ranks], object),
        finished=[rank.status is Status.FINISHED for rank in job.ranks],
    )
    trace = world.pools.shown_in(log.trace(ranks))
    return Simulated(trace, answers.used, tuple(answers.costless), answers.stated, answers.runs)


def _run(job: Job, world: World, progress: Progress) -> None:
    done, next_look = 0, 0
    while job.ready or world.post.choose():
        if not job.ready:
            continue
        rank = job.ready.popleft()
        done += run(rank, _TURN)
        if rank.status is Status.UNDETERMINED:
            advice = "Work it out with set steps, which are simulated, and not in a code step."
            raise UserError("The peer or root of this step depends on data.", advice, rank.at.place)
        if rank.status is Status.READY:
            job.ready.append(rank)
        if done + job.work >= next_look:
            next_look = done + job.work + _BETWEEN_LOOKS
            job.knowledge = Knowledge()  # no unknown is ever decided, so how they are related does not matter
            progress.raise_if_cancelled()
            progress.report(f"Simulating: {len(world.log):,} events")
            _keep_limits(world, done + job.work)


def _keep_limits(world: World, work: int) -> None:
    if len(world.log) + len(world.pools) > limits.MOST_EVENTS:
        raise limits.too_large(f"it has more than {limits.MOST_EVENTS:,} events, or never ends")
    if work > limits.MOST_INSTRUCTIONS:
        raise limits.too_large(f"it takes more than {limits.MOST_INSTRUCTIONS:,} operations, or never ends")
    if world.post.unreceived > limits.MOST_UNRECEIVED:
        raise limits.too_large(f"more than {limits.MOST_UNRECEIVED:,} messages are under way at once")

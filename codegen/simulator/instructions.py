"""The checker's instructions with more between them: those that log steps and calls, and those that take time."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from codegen.checker.control import Flattener
from codegen.checker.emitter import Rules
from codegen.checker.slots import Slots
from codegen.checker.state import Instruction, Rank
from codegen.checker.values import MAX_CELLS, Cell, Unknown
from codegen.expressions import build
from codegen.expressions.tree import Expr, Symbol
from codegen.meaning import program
from codegen.meaning.program import Break, Code, For, If, Marked, ParallelFor, Select, Statement, While, statements_in
from codegen.simulator.answers import Answers
from codegen.simulator.collectives import Gatherings, call_name
from codegen.simulator.limits import MOST_INSTRUCTIONS
from codegen.simulator.log import Log
from codegen.simulator.messages import Post
from codegen.simulator.threads import Pools
from codegen.targets.datatypes import send_call
from groundwork.findings import Place
from tracer.trace import State

Decide = Callable[[Rank], bool]


@dataclass(frozen=True)
class World:
    log: Log
    answers: Answers
    post: Post
    gatherings: Gatherings
    pools: Pools


class TimedFlattener(Flattener):
    def __init__(self, slots: Slots, world: World) -> None:
        super().__init__(slots)
        self._world = world
        self.out.rules = Rules(world.post.send, world.post.post, world.post.wait, world.gatherings.arrive)
        self._cases: set[Place] = set()
        self._loops: list[tuple[Place, int, program.Block]] = []  # those that it is in, with the slots of their turns
        self._shared_turn: program.Block | None = None  # of the parallel loop that it is in
        self._decide: Decide = lambda rank: False  # for the condition that is compiled next, if that is unknown

    def _statement(self, statement: Statement) -> None:
        if call := self._call_of(statement):
            self._log_call(*call)
        if isinstance(statement, Select):
            self._cases |= {case.place for case in statement.cases}
        if isinstance(statement, Code):
            self._spend(statement)
        super()._statement(statement)

    @contextmanager
    def _step(self, place: Place) -> Iterator[None]:
        if self._shared_turn is not None:
            with super()._step(place):
                yield
            return
        log = self._world.log
        region, begin = log.step_region(place), log.begin

        def mark(rank: Rank) -> None:
            begin(rank.index, region)

        with super()._step(place):
            self.out.emit(mark)
            if place in self._cases:
                self._log_call("MPI_Recv", State.RECEIVE)
            yield

    def _log_call(self, name: str, state: State) -> None:
        log, post, exchanging = self._world.log, self._world.post, name.startswith("MPI_Sendrecv")
        region = log.call_region(name, state)

        def enter(rank: Rank) -> None:
            log.calls[rank.index], post.exchanging = log.begin(rank.index, region), exchanging

        self.out.emit(enter)

    def _call_of(self, statement: Statement) -> tuple[str, State] | None:
        match statement:
            case program.Send(mode=mode, request=request):
                mode = str(self.out.layout.launch.parameters[mode]) if isinstance(mode, Symbol) else mode
                return f"MPI_{send_call(mode, bool(request))}", State.SEND
            case program.Receive(request=request):
                return "MPI_Irecv" if request else "MPI_Recv", State.RECEIVE
            case program.Exchange(data, into):
                return "MPI_Sendrecv_replace" if data and not into else "MPI_Sendrecv", State.RECEIVE
            case program.Wait():
                return "MPI_Waitall", State.WAIT
            case Select():
                return "MPI_Probe", State.RECEIVE
            case program.Barrier() | program.Broadcast():
                return call_name(type(statement).__name__.lower(), False), State.COLLECTIVE
            case program.Reduce(kind=kind):
                return call_name(kind, False), State.COLLECTIVE
            case program.Distribute(kind=shared, varying=varying):
                return call_name(shared, varying), State.COLLECTIVE
            case program.AllToAll(sent=sent):
                return call_name("alltoall", isinstance(sent, program.Shares)), State.COLLECTIVE
        return None

    def _spend(self, code: Code) -> None:
        clocks, seconds, place = self._world.log.clocks, self._world.answers.seconds, self.out.place
        cost = self.out.compile(code.cost) if code.cost else lambda rank: None

        def spend(rank: Rank) -> None:
            clocks[rank.index] += seconds(place, cost(rank))

        self.out.emit(spend)

    @contextmanager
    def _skippable(self, statement: If | For | While) -> Iterator[None]:
        """What takes time is never skipped."""
        if any(isinstance(each, Code) for each in statements_in([statement])):
            outer, self._escape = self._escape, None
            yield
            self._escape = outer
        else:
            with super()._skippable(statement):
                yield

    def _branch(self, condition: Expr, when: bool) -> list[Instruction]:
        compute, decide, escape = self.out.compile(condition), self._decide, self._escape

        def holds(rank: Rank) -> Cell:
            if type(value := compute(rank)) is not Unknown:
                return value
            if not escape:
                return decide(rank)
            escape.forget(rank)  # which jumps past it
            return not when

        return [self._test(holds, when, 0)]

    def _if(self, choice: If) -> None:
        number, place, tested = self._world.answers.number, self.out.place, self.out.slots.of((choice, "tested"))

        def by_share(rank: Rank) -> bool:
            share, before = number("share", place), rank.values[tested]
            rank.values[tested] += 1
            return bool(math.floor((before + 1) * share + 0.5) > math.floor(before * share + 0.5))

        def by_turns(rank: Rank) -> bool:
            loop, turns, _ = inner[0]
            return bool(rank.values[turns] >= number("turns", loop)) == _breaks(choice.then)

        inner = self._loops[-1:]
        self._decide = by_turns if _breaks(choice.then) != _breaks(choice.otherwise) else by_share
        super()._if(choice)

    def _parallel(self, loop: ParallelFor) -> None:
        pools, out = self._world.pools, self.out
        size, dynamic = out.compile(loop.chunk or build.ZERO), out.compile(loop.dynamic)

        def fork(rank: Rank) -> None:
            pools.fork(rank.index, turns if isinstance(turns := size(rank), int) else 0, bool(dynamic(rank)))

        out.emit(fork)
        self._shared_turn = loop.turn
        super()._parallel(loop)
        self._shared_turn = None
        out.emit(lambda rank: pools.join(rank.index))

    def _loop(self, loop: For | While) -> None:
        number, place, turns = self._world.answers.number, self.out.place, self.out.slots.of((loop, "turns"))

        def enter(rank: Rank) -> None:
            rank.values[turns] = 0

        self.out.emit(enter)
        self._decide = lambda rank: rank.values[turns] < number("turns", place)
        self._loops.append((place, turns, loop.body))
        super()._loop(loop)
        self._loops.pop()

    def _block(self, block: program.Block) -> None:
        if self._loops and block is self._loops[-1][2]:
            turns = self._loops[-1][1]

            def turn(rank: Rank) -> None:
                rank.values[turns] += 1

            self.out.emit(turn)
            if block and block is self._shared_turn:
                self.out.emit(lambda rank: self._world.pools.turn(rank.index))
        super()._block(block)

    def _count(self, loop: For, outermost: bool) -> tuple[int, list[Instruction], Callable[[], None]]:
        if self._escape:
            # The counts of a collective over so many ranks are not followed, so filling them in would be in vain.
            stop = self.out.expressions.constant(loop.stop)
            in_vain = loop.variable.role == "temporary" and isinstance(stop, int) and stop > MAX_CELLS
            self._most_spins = 0 if in_vain else MOST_INSTRUCTIONS
            return super()._count(loop, outermost)
        out, number, place = self.out, self._world.answers.number, self.out.place
        index, left, apart = map(out.slots.of, (loop.variable, (loop, "left"), (loop, "step")))
        limits = [out.compile(limit) for limit in (loop.start, loop.stop, loop.step)]

        def enter(rank: Rank) -> None:
            values = rank.values
            start, stop, step = given = [limit(rank) for limit in limits]
            turns = number("turns", place) if Unknown in map(type, given) else -((start - stop) // (step or 1))
            values[index], values[left], values[apart] = start, turns, step

        def advance(rank: Rank) -> None:
            values = rank.values
            known = type(values[index]) is not Unknown and type(values[apart]) is not Unknown
            values[index], values[left] = values[index] + values[apart] if known else Unknown(), values[left] - 1

        def emit_advance() -> None:
            out.emit(advance)

        out.emit(enter)
        return out.here, [self._test(lambda rank: rank.values[left] > 0, False, 0)], emit_advance


def _breaks(block: program.Block) -> bool:
    return any(isinstance(each, Break) for step in block if isinstance(step, Marked) for each in step.body)

"""Turns a process into a flat list of instructions, with jumps for its loops and choices."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_

from codegen.checker import message_steps
from codegen.checker.collective_steps import compile_collective
from codegen.checker.emitter import Emitter
from codegen.checker.local_steps import compile_local, forget
from codegen.checker.slots import Slots
from codegen.checker.state import Escape, Instruction, Rank, Status
from codegen.checker.values import Cell, Fault, Unknown
from codegen.expressions import build
from codegen.expressions.tree import Expr, Operation
from codegen.expressions.types import Scalar
from codegen.meaning.program import (
    Block,
    Break,
    Collective,
    Exchange,
    For,
    If,
    Local,
    Marked,
    ParallelFor,
    PointToPoint,
    Receive,
    Require,
    Routine,
    Select,
    Send,
    Statement,
    Wait,
    While,
    statements_in,
)
from groundwork.findings import Place

_SPINS = 40_000  # turns of a loop without communication that all ranks together are given, before it is skipped


class Flattener:
    def __init__(self, slots: Slots) -> None:
        self.out = Emitter(slots)
        self._breaks: list[Instruction] = []
        self._escape: Escape | None = None
        self._most_spins = max(300, _SPINS // slots.layout.launch.size)

    def routine(self, routine: Routine) -> list[Instruction]:
        self._block(routine.body)
        self.out.emit(_finish, falls_through=False)
        return self.out.instructions

    def _block(self, block: Block) -> None:
        for statement in block:
            self._statement(statement)

    def _statement(self, statement: Statement) -> None:
        out = self.out
        match statement:
            case Marked(place):
                with self._step(place):
                    self._block(statement.body)
            case If():
                self._if(statement)
            case ParallelFor():
                self._parallel(statement)
            case For() | While():
                self._loop(statement)
            case Break():
                self._breaks.append(self._jump())
            case Select():
                self._select(statement)
            case Send():
                message_steps.compile_send(out, statement)
            case Receive():
                message_steps.compile_receive(out, statement, statement.resizes)
            case Exchange():
                message_steps.compile_exchange(out, statement)
            case Wait():
                message_steps.compile_wait(out, statement)
            case _ if isinstance(statement, Local):
                compile_local(out, statement)
            case _:
                compile_collective(out, statement)

    @contextmanager
    def _step(self, place: Place) -> Iterator[None]:
        out, start = self.out, self.out.here
        outer, out.place = out.place, place
        yield
        if start < out.here:
            out.instructions[start].starts_step = True
        out.place = outer

    @contextmanager
    def _skippable(self, statement: If | For | While) -> Iterator[None]:
        """Within a loop that can be skipped, whatever cannot be followed skips all of that loop."""
        within, outer, out, start = list(statements_in([statement])), self._escape, self.out, self.out.here
        is_loop = not isinstance(statement, If)
        if outer and outer.is_loop:
            yield
            return
        loud = any(isinstance(each, PointToPoint | Collective) for each in within)
        leaves = not is_loop and any(isinstance(each, Break) for each in within)
        escape = self._escape = None if loud or leaves else Escape(is_loop=is_loop)
        yield
        self._escape = outer
        if not escape:
            return
        escape.end, escape.surely_ends = out.here, not any(isinstance(each, While) for each in within)
        escape.writes = reduce(or_, (writes for each in out.instructions[start:] for writes, _ in each.flows), 0)
        escape.forget = _forgetting(escape, out.layout.slot_bit)
        checks = any(isinstance(each, Require) for each in within) or not escape.surely_ends
        for instruction in out.instructions[start:]:
            if instruction.escape is escape:
                instruction.also_to.append(escape.end)
                if not checks:  # its condition matters only as far as its results do
                    instruction.flows.append((escape.writes, instruction.steers))
                    instruction.steers = 0

    def _jump(self, target: int | None = None) -> Instruction:
        def run(rank: Rank) -> None:
            rank.pc = jump.target or 0

        jump = self.out.emit(run, target=target, falls_through=False)
        return jump

    def _land(self, jumps: list[Instruction]) -> None:
        for jump in jumps:
            jump.target = self.out.here

    def _branch(self, condition: Expr, when: bool) -> list[Instruction]:
        """Jumps that are taken when the condition comes out as `when`. Each tests one thing, in one normal form."""
        match condition:
            case Operation("not", (inner,)):
                return self._branch(inner, not when)
            case Operation("and" | "or" as name, operands) if when == (name == "or"):
                return [jump for operand in operands for jump in self._branch(operand, when)]
            case Operation("and" | "or", (*firsts, last)):
                past = [jump for operand in firsts for jump in self._branch(operand, not when)]
                jumps = self._branch(last, when)
                self._land(past)
                return jumps
            case Operation("!=", (a, b)):
                return self._branch(build.operate("==", a, b), not when)
            case Operation(">" | ">=" as name, (a, b)):
                return self._branch(build.operate(name.replace(">", "<"), b, a), when)
            case Operation("<=", (a, b)) if a.type is not Scalar.DOUBLE:  # with NaN, neither holds
                return self._branch(build.operate("<", b, a), not when)
        return [self._test(self.out.compile(condition), when, self.out.slots.reads(condition))]

    def _test(self, holds: Callable[[Rank], Cell], when: bool, reads: int) -> Instruction:
        def run(rank: Rank) -> None:
            value = holds(rank)
            if type(value) is Unknown:
                escape = test.escape
                if escape and (escape.is_loop or not escape.writes & rank.code.live[escape.end]):
                    escape.forget(rank)
                    return
                value = rank.determined(value, (False, True))
            if value == when:
                rank.pc = test.target or 0

        test = self.out.emit(run, steers=reads, escape=self._escape)
        return test

    def _if(self, choice: If) -> None:
        with self._skippable(choice):
            jumps = self._branch(choice.condition, False)
            self._block(choice.then)
            if choice.otherwise:
                past = self._jump()
                self._land(jumps)
                self._block(choice.otherwise)
                jumps = [past]
            self._land(jumps)

    def _parallel(self, loop: ParallelFor) -> None:
        self._block(loop.in_order)

    def _loop(self, loop: For | While) -> None:
        outer_breaks, self._breaks = self._breaks, []
        outermost = not (self._escape and self._escape.is_loop)
        with self._skippable(loop):
            if isinstance(loop, For):
                top, jumps, advance = self._count(loop, outermost)
            else:
                top, jumps, advance = self.out.here, self._branch(loop.condition, False), None
            self._block(loop.body)
            if advance:
                advance()
            self._jump(top)
            self._land([*jumps, *self._breaks])
        self._breaks = outer_breaks

    def _count(self, loop: For, outermost: bool) -> tuple[int, list[Instruction], Callable[[], None]]:
        out, slots, escape, most_spins = self.out, self.out.slots, self._escape, self._most_spins
        keys = (loop.variable, (loop, "stop"), (loop, "step"))
        (index, stop, step), counter = map(slots.of, keys), sum(map(slots.contents, keys))
        limits = [out.compile(limit) for limit in (loop.start, loop.stop, loop.step)]

        def enter(rank: Rank) -> None:
            values, knowledge = rank.values, rank.job.knowledge
            values[index], values[stop], values[step] = given = [limit(rank) for limit in limits]
            if Unknown in map(type, given):  # counting would never come back to a state that was seen
                first = values[index] = knowledge.derive("first index", *given)
                knowledge.loops[first] = knowledge.loops.get(first, frozenset()) | {rank.index}
            if outermost:
                rank.spins = 0

        def goes_on(rank: Rank) -> Cell:
            values = rank.values
            if type(values[index]) is Unknown:
                return rank.job.knowledge.derive("in range", values[index], values[stop], values[step])
            rank.spins += 1
            if escape and rank.spins > most_spins and escape.surely_ends:
                return Unknown()
            return values[index] < values[stop] if values[step] > 0 else values[index] > values[stop]

        def advance(rank: Rank) -> None:
            now, apart = rank.values[index], rank.values[step]
            rank.values[index] = rank.job.knowledge.derive("+", now, apart) if type(now) is Unknown else now + apart

        out.emit(enter, flows=[(counter, slots.reads(loop.start, loop.stop, loop.step))], kills=counter)
        top, test = out.here, self._test(goes_on, False, counter)

        def emit_advance() -> None:
            out.emit(advance, flows=[(slots.contents(loop.variable), counter)])

        return top, [test], emit_advance

    def _select(self, select: Select) -> None:
        out = self.out
        starts: dict[int, int] = {}
        dispatch = message_steps.compile_probe(out, select, starts)
        ends = [self._jump()]
        for case in select.cases:
            starts[case.receive.channel.tag] = out.here
            with self._step(case.place):
                message_steps.compile_receive(out, case.receive, case.receive.resizes, probed=True)
            self._block(case.body)
            ends.append(self._jump())
        dispatch.also_to += starts.values()
        self._land(ends)


def _forgetting(escape: Escape, slot_bit: int) -> Callable[[Rank], None]:
    mask = escape.writes >> slot_bit
    slots = [(slot, bool(mask >> 2 * slot & 2)) for slot in range(mask.bit_length()) if mask >> 2 * slot & 3]

    def run(rank: Rank) -> None:
        for slot, shape_too in slots:
            forget(rank, slot, shape_too)
        rank.pc = escape.end

    return run


def _finish(rank: Rank) -> None:
    if rank.holds:
        request, _, _, place = rank.holds[0]
        message = f"ends without waiting for the request {request}"
        raise Fault("leaked_request", message, f"Add the step: wait {request}.", place=place)
    rank.status = Status.FINISHED
    rank.pc -= 1

"""Makes a program ready to be interpreted, starts its ranks, and runs them."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from codegen.checker.control import Flattener
from codegen.checker.emitter import Emitter
from codegen.checker.liveness import find_what_steers
from codegen.checker.memory import is_number, zeros
from codegen.checker.slots import GRID, Layout, Slots
from codegen.checker.state import Circle, Code, Job, Rank, Status
from codegen.checker.values import Fault, Undetermined
from codegen.expressions.arithmetic import Undefined, grid_dims
from codegen.expressions.tree import WORLD, Symbol, Team
from codegen.expressions.types import INT_BOUNDS, Scalar
from codegen.meaning.launch import Launch
from codegen.meaning.program import Declare, Define, Program, Routine, SetUp, SetUpGrid, SplitGroup
from groundwork.findings import Place


class Machine:
    def __init__(self, program: Program, launch: Launch, flattener: Callable[[Slots], Flattener] = Flattener) -> None:
        self.layout, self._flattener = Layout(program, launch), flattener
        self._emitters: dict[Routine, Emitter] = {}
        self.codes = {routine: self._compile(routine) for routine in program.routines}
        self.steering = find_what_steers(list(self.codes.values()))

    def grid_of(self, rank: Rank) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Its coordinates and the grid's dimensions, if it has one."""
        slots = next(out.slots for out in self._emitters.values() if out.slots.home == rank.code.team)
        dims, _, coords = rank.values[slots.of(GRID)] or ((), (), ())
        return coords, dims

    def create(self) -> Job:
        """A job whose ranks know who they are. `set_up` gives them their constants and variables."""
        job, layout = Job(), self.layout
        for routine, code in self.codes.items():
            slots = self._emitters[routine].slots
            values = [layout.launch.parameters.get(key, 0) if isinstance(key, Symbol) else 0 for key in slots.numbers]
            job.ranks += [Rank(job, index, code, values.copy()) for index in layout.ranks[routine.team]]
        for routine in self.codes:
            self._join(job, routine, routine.team, layout.ranks[routine.team])
        for hub, processes in layout.program.hubs.items():
            circle = Circle([index for process in processes for index in layout.ranks[process]])
            for routine in self.codes:
                self._join(job, routine, hub, circle)
        for routine in self.codes:
            self._join(job, routine, WORLD, range(layout.launch.size))
        job.ready.extend(job.ranks)
        return job

    def set_up(self, job: Job) -> None:
        for routine in self.codes:
            ranks = [job.ranks[index] for index in self.layout.ranks[routine.team]]
            for place, made in routine.set_up:
                self._set_up(job, routine, ranks, made, place)

    def _compile(self, routine: Routine) -> Code:
        slots = Slots(self.layout, routine)
        flattener = self._flattener(slots)
        instructions = flattener.routine(routine)
        self._emitters[routine] = flattener.out
        teams = [WORLD, routine.team, *self.layout.program.hubs]
        teams += [made.group for _, made in routine.set_up if isinstance(made, SplitGroup)]
        symbols = [made.constant for _, made in routine.set_up if isinstance(made, Define)]
        symbols += [made.variable for _, made in routine.set_up if isinstance(made, Declare)]
        for key in (GRID, *symbols, *((team, what) for team in teams for what in ("me", "count"))):
            slots.of(key)
        for symbol in slots.senders:  # a value that came from elsewhere singles out a rank
            bit = slots.contents(symbol)
            for instruction in instructions:
                if any(writes & bit for writes, _ in instruction.flows) and instruction.keeps_sender != bit:
                    instruction.flows.append((bit, slots.naming(symbol)))
        senders = {
            slots.of(symbol): (slots.contents(symbol), self.layout.ranks[next(iter(processes))])
            for symbol, processes in slots.senders.items()
        }
        named = {symbol.name: slots.of(symbol) for symbol in symbols if symbol.role != "temporary"}
        return Code(routine.team, instructions, named, senders, self.layout.slot_bit)

    def _join(self, job: Job, routine: Routine, team: Team, members: Circle | Sequence[int]) -> None:
        circle, slots = members if isinstance(members, Circle) else Circle(members), self._emitters[routine].slots
        me, count = slots.of((team, "me")), slots.of((team, "count"))
        for position, index in enumerate(circle.members):
            if (rank := job.ranks[index]).code.team == routine.team:
                rank.circles[team], rank.values[me], rank.values[count] = circle, position, len(circle.members)

    def _set_up(self, job: Job, routine: Routine, ranks: Sequence[Rank], made: SetUp, place: Place) -> None:
        out, rank = self._emitters[routine], None
        try:
            match made:
                case Define(symbol, value):
                    slot, compute = out.slots.of(symbol), out.compile(value)
                    for rank in ranks:
                        rank.values[slot] = compute(rank)
                case Declare(symbol):
                    slot, sizes = out.slots.of(symbol), [out.compile(size) for size in symbol.shape or ()]
                    nought = 0.0 if symbol.element in (Scalar.FLOAT, Scalar.DOUBLE) else 0
                    for rank in ranks:
                        shape = [size(rank) for size in sizes] or [0] * symbol.ndim
                        rank.values[slot] = nought if is_number(symbol) else zeros(symbol, shape)
                case SetUpGrid():
                    wanted = [out.compile(extent) if extent else None for extent in made.dims]
                    wraps = [out.compile(wrap) for wrap in made.wraps]
                    for me, rank in enumerate(ranks):
                        dims = tuple(grid_dims([extent(rank) if extent else None for extent in wanted], len(ranks)))
                        wrapping = tuple(wrap(rank) for wrap in wraps)
                        rank.values[out.slots.of(GRID)] = (dims, wrapping, _coordinates(me, dims))
                case SplitGroup(group, colour):
                    compute, groups = out.compile(colour), defaultdict(list)
                    for rank in ranks:
                        if not 0 <= (chosen := compute(rank)) <= INT_BOUNDS[1]:
                            raise Undefined(f"a group's value must be from 0 to {INT_BOUNDS[1]}, not {chosen}")
                        groups[chosen].append(rank.index)
                    for members in groups.values():
                        self._join(job, routine, group, members)
        except (Undefined, Fault) as error:
            assert rank
            raise _placed(error, rank, place) from None


def run(rank: Rank, most: int, one_step: bool = False) -> int:
    """Until it has to wait, or for `most` instructions. Returns how many it ran. Raises Fault."""
    instructions, done = rank.code.instructions, 0
    try:
        while rank.status is Status.READY and done < most:
            instruction = instructions[rank.pc]
            if one_step and done and instruction.starts_step:
                break
            rank.at = instruction
            rank.pc += 1
            done += 1
            instruction.run(rank)
    except Undetermined as question:
        rank.pc -= 1
        rank.status, rank.options = Status.UNDETERMINED, question.options
    except (Undefined, Fault) as error:
        raise _placed(error, rank, rank.at.place) from None
    return done


def _placed(error: Undefined | Fault, rank: Rank, place: Place) -> Fault:
    if isinstance(error, Undefined):
        error = Fault("undefined", f"cannot compute this: {error}", "Check the values that it is given.")
    error.rank, error.place = rank.index if error.rank is None else error.rank, error.place or place
    return error


def _coordinates(index: int, dims: Sequence[int]) -> tuple[int, ...]:
    coords = []
    for extent in reversed(dims):
        index, coordinate = divmod(index, extent)
        coords.append(coordinate)
    return tuple(reversed(coords))

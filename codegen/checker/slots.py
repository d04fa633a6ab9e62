"""Where a process keeps its values, and the masks that say which of them an instruction uses.

A mask has two bits for each slot: its contents and its shape. Before those come a bit for each process, which means
that its ranks are told apart by their index, and one for each channel, which means that there is a send on it.
"""

from collections.abc import Hashable, Iterator
from itertools import accumulate

from codegen.expressions.tree import WORLD, Data, Expr, Extent, FieldOf, Member, Operation, Span, Symbol, Team, parts
from codegen.meaning.launch import Launch
from codegen.meaning.program import Channel, Program, Receive, Routine, Send, statements_in

GRID = "grid"
GRID_OPERATIONS = ("coords", "dims", "neighbor", "at")


class Layout:
    """What all processes share."""

    def __init__(self, program: Program, launch: Launch) -> None:
        self.program, self.launch = program, launch
        starts = accumulate(launch.counts.values(), initial=0)
        self.ranks = {team: range(start, start + launch.counts[team]) for team, start in zip(launch.counts, starts)}  # noqa: B905
        self.process_bits = {team: 1 << index for index, team in enumerate(launch.counts)}
        self.slot_bit = len(launch.counts) + len(program.channels)
        self.statements = [statement for routine in program.routines for statement in statements_in(routine.body)]

    def channel_bit(self, channel: Channel) -> int:
        return 1 << (len(self.process_bits) + channel.tag - 1)

    def processes_of(self, team: Team, home: Team) -> tuple[Team, ...]:
        return self.program.hubs.get(team, (home,))

    def count(self, team: Team) -> int | None:
        """None for a group, whose size may differ from rank to rank."""
        if team.kind == "hub":
            return sum(self.launch.counts[process] for process in self.program.hubs[team])
        return self.launch.size if team == WORLD else self.launch.counts.get(team)


class Slots:
    def __init__(self, layout: Layout, routine: Routine) -> None:
        self.layout, self.home = layout, routine.team
        self.numbers: dict[Hashable, int] = {}
        self.senders: dict[Symbol, set[Team]] = {}  # variables that keep who sent
        self.held: set[Symbol] = set()  # by nonblocking steps
        for step in statements_in(routine.body):
            if isinstance(step, Receive) and step.sender and step.sender.is_variable:
                self.senders.setdefault(step.sender.symbol, set()).add(step.channel.sender)
            if isinstance(step, Send | Receive) and step.request and step.data:
                self.held.add(step.data.symbol)

    def of(self, key: Hashable) -> int:
        return self.numbers.setdefault(key, len(self.numbers))

    def contents(self, key: Hashable) -> int:
        return 1 << (self.layout.slot_bit + 2 * self.of(key))

    def shape(self, symbol: Symbol) -> int:
        return self.contents(symbol) << 1

    def whole(self, symbol: Symbol) -> int:
        return self.contents(symbol) | self.shape(symbol)

    def naming(self, symbol: Symbol) -> int:
        return sum(self.layout.process_bits[process] for process in self.senders.get(symbol, ()))

    def reads(self, *nodes: Expr | Data | Span | None) -> int:
        mask = 0
        for part in (part for node in nodes if node for part in parts(node)):
            match part:
                case Data() if part.symbol.role != "parameter":
                    mask |= self.whole(part.symbol) | self.naming(part.symbol)
                case Extent(symbol):
                    mask |= self.shape(symbol)
                case Member(team, what) if what == "me" or team.kind == "group":
                    mask |= self.contents((team, what))
                case Operation(name) if name in GRID_OPERATIONS:
                    mask |= self.contents(GRID)
        return mask

    def address(self, data: Data | None) -> int:
        """What decides which elements the data are."""
        return self.reads(*_subscripts(data)) | self.shape(data.symbol) if data else 0

    def guarded(self, data: Data | None) -> int:
        """What decides whether a write to the data meets a nonblocking step."""
        return self.address(data) if data and data.symbol in self.held else 0


def _subscripts(data: Data) -> Iterator[Expr | Span]:
    yield from data.subscripts
    if isinstance(data.base, FieldOf):
        yield from _subscripts(data.base.record)

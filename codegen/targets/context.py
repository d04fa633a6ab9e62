"""What the generators know of the whole program, and what its processes turn out to need from its start-up."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codegen.expressions.tree import Expr, Literal, Member, Operation, Read, Symbol, Team
from codegen.expressions.types import Record
from codegen.meaning.code_steps import names_in_code, plain_lines
from codegen.meaning.program import (
    Channel,
    Code,
    Declare,
    Define,
    Exchange,
    For,
    ParallelFor,
    Program,
    Routine,
    Send,
    statements_in,
)
from codegen.model.drawing import Language, code_key
from codegen.targets.naming import Namer


def preamble_of(program: Program, language: Language) -> tuple[str, str]:
    """Its key in the drawing, and its text."""
    key = code_key(program.drawing.preamble, language)
    return (f"preamble.{key}", plain_lines(program.drawing.preamble[key])) if key else ("", "")


def text_of(code: Code, language: Language) -> tuple[str, str]:
    key = code_key(code.texts, language)
    assert key, "the analysis refuses a step without the language"
    return key, code.texts[key]


def has_threads(program: Program) -> bool:
    return any(isinstance(each, ParallelFor) for routine in program.routines for each in statements_in(routine.body))


class Style(NamedTuple):
    language: Language
    plain: bool
    strict: bool


class Context:
    def __init__(self, program: Program, style: Style, redefined: Iterable[str]) -> None:
        self.program = program
        self.language, self.plain, self.strict = style
        self.statements = [statement for routine in program.routines for statement in statements_in(routine.body)]
        self.has_threads = has_threads(program)
        self.namer = Namer(self._users_names(), redefined)
        self.helpers: set[str] = set()  # those that users' code calls
        self.record_types: set[Record] = set()
        self.shares_process = False  # whether a collective or a group needs its process's communicator
        self.needs_ranks = not self.is_one_process
        self._definitions = {
            made.constant: made.value
            for routine in program.routines
            for _, made in routine.set_up
            if isinstance(made, Define)
        }
        self._loops = {loop.variable: loop for loop in self.statements if isinstance(loop, For)}

    @property
    def is_one_process(self) -> bool:
        """Whether one process has all ranks, however many there are."""
        return len(self.program.routines) == 1 and self.program.routines[0].count is None

    @property
    def lanes(self) -> list[str]:
        return sorted({self.lane(channel.lane) for channel in self.program.channels.values() if channel.lane})

    @property
    def buffers_sends(self) -> bool:
        sends = (statement for statement in self.statements if isinstance(statement, Send))
        return any(send.mode not in ("standard", "synchronous") for send in sends)

    def function(self, routine: Routine) -> str:
        return self.namer.name(routine, f"run_{routine.team.name}")

    def ranks(self, process: Team) -> str:
        self.needs_ranks = True
        return self.namer.name((process, "ranks"), f"{process.name}_ranks")

    def tag(self, channel: Channel) -> str:
        return self.namer.name(channel, f"TAG_{channel.name.upper()}")

    def lane(self, name: str) -> str:
        return self.namer.name(("lane", name), f"{name}_comm")

    def communicator(self, team: Team) -> str | None:
        """None stands for the world."""
        if team.kind != "process":
            return self.namer.name((team, "comm"), f"{team.name}_comm")
        if len(self.program.routines) == 1:
            return None
        self.shares_process = True
        return self.namer.local("process_comm")

    def record_type(self, record: Record) -> str:
        self.record_types.add(record)
        return self.namer.name((record, "type"), f"{record.name.lower()}_type")

    def is_surely_in(self, index: Expr, process: Team) -> bool:
        """Whether a peer needs no check."""
        match index:
            case Literal(int(value)):
                count = next(routine.count for routine in self.program.routines if routine.team == process)
                return 0 <= value < (count.bounds[0] if count else 1)
            case Member(team, "me") | Operation("%", (_, Member(team, "count"))):
                return team == process
            case Read(data) if data.symbol in self._definitions:
                return self.is_surely_in(self._definitions[data.symbol], process)
            case Read(data) if loop := self._loops.get(data.symbol):
                upward = loop.start.bounds[0] >= 0 and loop.step.bounds[0] > 0
                return (
                    upward and isinstance(loop.stop, Member) and (loop.stop.team, loop.stop.what) == (process, "count")
                )
        return False

    def always_fills_one(self, channel: Channel) -> bool:
        """Whether every message on the channel holds one value."""
        sends = (s for s in self.statements if isinstance(s, Send | Exchange) and s.channel is channel)
        return all(send.data and not send.data.shape for send in sends)

    def _users_names(self) -> Iterator[str]:
        program, language = self.program, self.language
        symbols: list[Symbol] = list(program.parameters)
        for routine in program.routines:
            symbols += [made.constant for _, made in routine.set_up if isinstance(made, Define)]
            symbols += [made.variable for _, made in routine.set_up if isinstance(made, Declare)]
        symbols += [loop.variable for loop in self.statements if isinstance(loop, For)]
        yield from (symbol.name for symbol in symbols if symbol.role != "temporary")
        yield from (record.name for record in program.records)
        yield from (group for process in program.drawing.processes for group in process.groups)
        texts = [text_of(code, language)[1] for code in self.statements if isinstance(code, Code)]
        for text in (preamble_of(program, language)[1], *texts):
            yield from names_in_code(language, text)

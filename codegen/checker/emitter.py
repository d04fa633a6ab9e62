"""What the parts of the compiler share while they turn a process into instructions."""

from collections.abc import Callable
from typing import Any, NamedTuple

from codegen.checker import matching, meetings
from codegen.checker.expressions import Expressions
from codegen.checker.slots import Slots
from codegen.checker.state import Circle, Instruction, Message, Posted, Rank, Ref
from codegen.expressions.tree import Data
from groundwork.findings import Place


class Rules(NamedTuple):
    """What communication does. The simulator has its own, which keep time."""

    send: Callable[[Rank, Message], None] = matching.send
    post: Callable[[Rank, Posted], None] = matching.post
    wait: Callable[[Rank, str], None] = matching.wait
    arrive: Callable[[Rank, Circle, meetings.Arrival], None] = meetings.arrive


class Emitter:
    def __init__(self, slots: Slots) -> None:
        self.slots, self.layout, self.rules = slots, slots.layout, Rules()
        self.expressions = Expressions(slots)
        self.compile, self.memory = self.expressions.compile, self.expressions.memory
        self.instructions: list[Instruction] = []
        self.place = Place(process=slots.home.name)

    @property
    def here(self) -> int:
        return len(self.instructions)

    def emit(self, run: Callable[[Rank], None], **facts: Any) -> Instruction:
        self.instructions.append(Instruction(run, self.place, **facts))
        return self.instructions[-1]

    def locator(self, data: Data | None) -> Callable[[Rank], Ref | None]:
        return self.memory.locator(data) if data else lambda rank: None

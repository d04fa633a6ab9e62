"""Places between steps, and finding one's way to them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from codegen.edits.errors import MisplacedStep
from codegen.model.drawing import Drawing, Process, Step
from codegen.model.kinds import CASES, KINDS


@dataclass(frozen=True)
class Slot:
    """Before step number `index` of a process, or of one block of the step `parent`."""

    process: str
    index: int
    parent: str | None = None
    block: str = ""

    def next(self) -> "Slot":
        return replace(self, index=self.index + 1)


@dataclass(frozen=True)
class Located:
    process: Process
    step: Step
    slot: Slot
    ancestors: tuple[Step, ...]  # outermost first


def located_steps(drawing: Drawing) -> Iterator[Located]:
    def within(
        process: Process, blocks: Mapping[str, tuple[Step, ...]], ancestors: tuple[Step, ...]
    ) -> Iterator[Located]:
        parent = ancestors[-1].id if ancestors else None
        for block, steps in blocks.items():
            for index, step in enumerate(steps):
                yield Located(process, step, Slot(process.name, index, parent, block), ancestors)
                yield from within(process, step.blocks, (*ancestors, step))

    for process in drawing.processes:
        yield from within(process, {"": process.steps}, ())


def locate(drawing: Drawing, step_id: str) -> Located:
    for found in located_steps(drawing):
        if found.step.id == step_id:
            return found
    raise KeyError(step_id)


def process_named(drawing: Drawing, name: str) -> Process:
    return {process.name: process for process in drawing.processes}[name]


def open_blocks(step: Step, slot: Slot) -> tuple[str, ...]:
    """The blocks that a step has where it stands: a receive has one only as a case of a select."""
    return () if step.kind == "receive" and slot.block != CASES else KINDS[step.kind].blocks


def end_of(process: Process) -> Slot:
    return Slot(process.name, len(process.steps))


def slot_following(drawing: Drawing, step_id: str, kind: str) -> Slot:
    """Where a new step of this kind goes when it is added "after" a step: inside, if that one is still empty."""
    found = locate(drawing, step_id)
    step, slot = found.step, found.slot
    blocks = open_blocks(step, slot)
    if step.kind == "select":
        goes_inside = kind == "receive"
    elif slot.block == CASES:
        goes_inside = kind != "receive"
    else:
        goes_inside = bool(blocks) and not step.blocks
    if goes_inside:
        return Slot(slot.process, len(step.blocks.get(blocks[0], ())), step.id, blocks[0])
    return slot.next()


def block_at(drawing: Drawing, slot: Slot) -> tuple[Step, ...]:
    if slot.parent is None:
        return process_named(drawing, slot.process).steps
    return locate(drawing, slot.parent).step.blocks.get(slot.block, ())


def end_of_block(drawing: Drawing, step_id: str, block: str) -> Slot:
    found = locate(drawing, step_id)
    return Slot(found.process.name, len(found.step.blocks.get(block, ())), step_id, block)


def slot_outside(drawing: Drawing, slot: Slot) -> Slot:
    """Just after the step that holds this place."""
    return locate(drawing, slot.parent).slot.next() if slot.parent else slot


def slot_inside(drawing: Drawing, slot: Slot) -> Slot:
    """At the end of the step above this place, if that holds steps."""
    above = block_at(drawing, slot)[: slot.index][-1:]
    if not above or not (blocks := open_blocks(above[0], slot)):
        return slot
    return end_of_block(drawing, above[0].id, "else" if "else" in above[0].blocks else blocks[0])


def slot_in_else(drawing: Drawing, slot: Slot) -> Slot:
    """At the end of the `else` that this place would begin: of the `if` just above it, or around it."""
    above = [step for step in block_at(drawing, slot)[: slot.index][-1:] if "else" not in step.blocks]
    while True:
        if above and above[0].kind == "if":
            return end_of_block(drawing, above[0].id, "else")
        if slot.parent is None:
            raise MisplacedStep("There is no if for this else.", "Type else below the steps of an if.")
        holder = locate(drawing, slot.parent)
        above, slot = [] if slot.block == "else" else [holder.step], holder.slot


def steps_between(drawing: Drawing, first: str, last: str) -> list[str]:
    """The ids of the neighbours in the innermost block that holds both steps; `last` alone if no block does."""

    def path(step_id: str) -> list[Slot]:
        found = locate(drawing, step_id)
        return [found.slot, *(locate(drawing, outer.id).slot for outer in reversed(found.ancestors))]

    for one, other in product(path(first), path(last)):
        if replace(one, index=other.index) == other:
            low, high = sorted((one.index, other.index))
            return [step.id for step in block_at(drawing, one)[low : high + 1]]
    return [last]

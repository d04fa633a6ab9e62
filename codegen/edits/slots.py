"""Places between steps, and finding one's way to them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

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

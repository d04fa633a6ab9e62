"""A process as the rows that its node shows, and the places between them."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from codegen.edits.errors import EditRefused
from codegen.edits.slots import Slot, end_of, open_blocks
from codegen.edits.steps import insert_step
from codegen.model.drawing import Drawing, Process, Step, walk
from codegen.model.kinds import CASES
from codegen.model.labels import label
from groundwork.words import counted

_DRAFT = "\0draft"


@dataclass(frozen=True)
class Row:
    """A step, or a row without one: an `else`, an empty block, a line being typed, or the end of the process."""

    text: str
    depth: int
    before: Slot
    after: tuple[tuple[int, Slot], ...]  # the depths and slots just below the row, the deepest first
    step: Step | None = None
    folded: bool = False

    @property
    def invites(self) -> bool:
        """It is only there to be clicked."""
        return self.step is None and self.text.startswith("+")

    @property
    def shown_steps(self) -> list[Step]:
        """A folded row stands for all the steps within it."""
        if self.step is None:
            return []
        return list(walk([self.step])) if self.folded else [self.step]

    def slot_below(self, depth: int) -> tuple[int, Slot]:
        return next((place for place in self.after if place[0] <= depth), self.after[-1])


def rows_of(process: Process, folded: Container[str], draft: Slot | None = None) -> list[Row]:
    end = end_of(process)
    if draft and draft.process == process.name:
        blank = Step(_DRAFT, "receive" if draft.block == CASES else "set")
        with suppress(EditRefused):  # too deep
            process = insert_step(Drawing(processes=(process,)), draft, blank).processes[0]
    return [*_rows(process.steps, Slot(process.name, 0), 0, (), folded), Row("+ step", 0, end, ((0, end),))]


def _rows(
    steps: Sequence[Step], slot: Slot, depth: int, outer: tuple[tuple[int, Slot], ...], folded: Container[str]
) -> Iterator[Row]:
    for step in steps:
        after = ((depth, slot.next()), *(outer if step is steps[-1] else ()))
        blocks = [name for name in open_blocks(step, slot) if name != "else" or name in step.blocks]
        if step.id == _DRAFT:
            yield Row("", depth, slot, after)
        elif step.blocks and step.id in folded:
            hidden = counted(len(list(walk([step]))) - 1, "step")
            yield Row(f"{label(step)}  … {hidden}", depth, slot, after, step, folded=True)
        elif not blocks:
            yield Row(label(step), depth, slot, after, step)
        else:
            for name in blocks:
                inside = Slot(slot.process, 0, step.id, name)
                leaving = after if name == blocks[-1] else ()
                if name == blocks[0]:
                    yield Row(label(step), depth, slot, ((depth + 1, inside),), step)
                else:
                    end_of_first = Slot(slot.process, len(step.blocks.get(blocks[0], ())), step.id, blocks[0])
                    yield Row(name, depth, end_of_first, ((depth + 1, inside),))
                if name in step.blocks:
                    yield from _rows(step.blocks[name], inside, depth + 1, leaving, folded)
                else:
                    yield Row(
                        "+ receive" if name == CASES else "+ step", depth + 1, inside, ((depth + 1, inside), *leaving)
                    )
        slot = slot.next()

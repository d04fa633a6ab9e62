"""Adding, moving, changing and removing steps."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain

from codegen.edits.errors import BadName, MisplacedStep
from codegen.edits.slots import Slot, locate
from codegen.model.drawing import MAX_NESTING, Drawing, Step, walk
from codegen.model.identity import new_id
from codegen.model.kinds import CASES
from codegen.storage.reader import MAX_STEPS

Steps = tuple[Step, ...]


def with_new_id(drawing: Drawing, step: Step) -> Step:
    return replace(step, id=new_id(step, {other.id for _, other in drawing.all_steps()}))


def insert_step(drawing: Drawing, slot: Slot, *added: Step) -> Drawing:
    for step in added:
        check_place(drawing, slot, step)
    if sum(1 for _ in chain(drawing.all_steps(), walk(added))) > MAX_STEPS:  # the file would not open again
        raise MisplacedStep(f"A drawing has at most {MAX_STEPS:,} steps.", "Use loops or code steps.")

    def inserted(steps: Steps) -> Steps:
        return (*steps[: slot.index], *added, *steps[slot.index :])

    if slot.parent is not None:
        return change_step(
            drawing,
            slot.parent,
            lambda parent: replace(
                parent, blocks={**parent.blocks, slot.block: inserted(parent.blocks.get(slot.block, ()))}
            ),
        )
    processes = (
        replace(process, steps=inserted(process.steps)) if process.name == slot.process else process
        for process in drawing.processes
    )
    return replace(drawing, processes=tuple(processes))


def move_step(drawing: Drawing, step_id: str, slot: Slot) -> Drawing:
    """`slot` is as seen before the move."""
    found = locate(drawing, step_id)
    if any(inner.id == slot.parent for inner in walk([found.step])):
        raise MisplacedStep("A step cannot go inside itself.", "Drop it outside its own rows.")
    if replace(slot, index=found.slot.index) == found.slot and slot.index > found.slot.index:
        slot = replace(slot, index=slot.index - 1)
    return insert_step(replace(remove_steps(drawing, [step_id]), layout=drawing.layout), slot, found.step)


def move_steps(drawing: Drawing, step_ids: Sequence[str], slot: Slot) -> Drawing:
    for step_id in step_ids:
        drawing = move_step(drawing, step_id, slot)
        slot = locate(drawing, step_id).slot.next()
    return drawing


def remove_steps(drawing: Drawing, step_ids: Collection[str]) -> Drawing:
    return tidy_layout(rewrite_steps(drawing, lambda step: None if step.id in step_ids else step))


def change_step(drawing: Drawing, step_id: str, change: Callable[[Step], Step]) -> Drawing:
    return rewrite_steps(drawing, lambda step: change(step) if step.id == step_id else step)


def set_subject(drawing: Drawing, step_id: str, text: str) -> Drawing:
    return change_step(drawing, step_id, lambda step: replace(step, subject=text))


def set_id(drawing: Drawing, step_id: str, new: str) -> Drawing:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,62}", new, re.ASCII):
        raise BadName(f"'{new[:70]}' cannot be an id.", "Use up to 63 letters, digits, - and _.")
    if any(step.id == new != step_id for _, step in drawing.all_steps()):
        raise BadName(f"There is already a step with the id '{new}'.", "Choose another.")
    folded = tuple(new if each == step_id else each for each in drawing.layout.folded)
    drawing = change_step(drawing, step_id, lambda step: replace(step, id=new))
    return replace(drawing, layout=replace(drawing.layout, folded=folded))


def set_field(drawing: Drawing, step_id: str, key: str, text: str) -> Drawing:
    """Blank text leaves the key out."""
    return tidy_layout(change_step(drawing, step_id, lambda step: with_field(step, key, text)))


def with_field(step: Step, key: str, text: str) -> Step:
    return replace(step, fields={name: value for name, value in {**step.fields, key: text}.items() if value.strip()})


def set_folded(drawing: Drawing, step_id: str, folded: bool) -> Drawing:
    if folded == (step_id in drawing.layout.folded):
        return drawing
    others = tuple(other for other in drawing.layout.folded if other != step_id)
    return replace(drawing, layout=replace(drawing.layout, folded=(*others, step_id) if folded else others))


def rewrite_steps(drawing: Drawing, rewrite: Callable[[Step], Step | None]) -> Drawing:
    """Pass every step through `rewrite`, innermost first. None removes it."""

    def rewritten(steps: Steps) -> Steps:
        return tuple(filter(None, (rewrite(with_rewritten_blocks(step)) for step in steps)))

    def with_rewritten_blocks(step: Step) -> Step:
        if not step.blocks:
            return step
        return replace(step, blocks={name: kept for name, steps in step.blocks.items() if (kept := rewritten(steps))})

    processes = tuple(replace(process, steps=rewritten(process.steps)) for process in drawing.processes)
    return replace(drawing, processes=processes)


def tidy_layout(drawing: Drawing) -> Drawing:
    """Forget the places and folds of things that are gone."""
    steps = [step for _, step in drawing.all_steps()]
    ids, hubs = {step.id for step in steps}, {step.fields.get("hub") for step in steps}
    names = {process.name for process in drawing.processes}
    layout = replace(
        drawing.layout,
        processes={name: place for name, place in drawing.layout.processes.items() if name in names},
        hubs={name: place for name, place in drawing.layout.hubs.items() if name in hubs},
        folded=tuple(step_id for step_id in drawing.layout.folded if step_id in ids),
    )
    return replace(drawing, layout=layout)


def check_place(drawing: Drawing, slot: Slot, step: Step) -> None:
    if slot.block == CASES and step.kind != "receive":
        raise MisplacedStep("A select holds only receive steps.", "Put this step inside one of its receives.")
    if step.kind == "receive" and step.blocks and slot.block != CASES:
        raise MisplacedStep("A receive holds steps only within a select.", "Move its steps out first.")
    depth = 0 if slot.parent is None else len(locate(drawing, slot.parent).ancestors) + 1
    if depth + _height(step) > MAX_NESTING:
        raise MisplacedStep(f"Steps nest at most {MAX_NESTING} deep.", "Move inner loops into a code step.")


def _height(step: Step) -> int:
    return 1 + max((_height(inner) for steps in step.blocks.values() for inner in steps), default=0)

"""The editing commands that the canvas, the palette and the menus share. Each is one undo step."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from codegen.edits import clipboard, declaring, processes, steps, wires
from codegen.edits.errors import EditRefused
from codegen.edits.processes import Point
from codegen.edits.slots import Slot, block_at, end_of, locate, process_named, slot_following, slot_inside, slot_outside
from codegen.edits.starters import new_step
from codegen.model.drawing import Drawing, Layout
from codegen.model.kinds import KINDS
from codegen.patterns import Pattern
from ide.document import Document
from ide.selection import PROGRAM, Selection

Positions = tuple[dict[str, Point], dict[str, Point]]


class Commands:
    def __init__(self, document: Document, positions: Callable[[], Positions]) -> None:
        self._document, self._positions = document, positions

    def add_process(self, position: Point) -> None:
        added = processes.add_process(self._pinned(), position)
        self._document.edit("Add process", lambda _: added, Selection("process", added.processes[-1].name))

    def add_step(self, kind: str, slot: Slot | None = None, position: Point = (0, 0)) -> bool:
        """Without a slot it goes after the selection; on an empty canvas, into a new process at `position`."""
        drawing = self._document.drawing
        if not drawing.processes:
            drawing = processes.add_process(drawing, position)
        step, place = new_step(drawing, kind), slot or self.slot_after_selection(drawing, kind)
        if place.parent:
            drawing = steps.set_folded(drawing, place.parent, False)
        return self._document.edit(
            f"Add {kind}", lambda _: steps.insert_step(drawing, place, step), Selection("step", step.id)
        )

    def move_steps(self, step_ids: Sequence[str], slot: Slot) -> None:
        def moved(drawing: Drawing) -> Drawing:
            drawing = steps.move_steps(drawing, step_ids, slot)
            return steps.set_folded(drawing, slot.parent, False) if slot.parent else drawing

        self._document.edit("Move step", moved)

    def shift_steps(self, down: bool) -> None:
        chosen = self._document.selected_steps
        slot = locate(self._document.drawing, chosen[0]).slot
        self.move_steps(chosen, replace(slot, index=slot.index + len(chosen) + 1 if down else max(slot.index - 1, 0)))

    def nest_steps(self, deeper: bool) -> None:
        drawing, chosen = self._document.drawing, self._document.selected_steps
        self.move_steps(chosen, (slot_inside if deeper else slot_outside)(drawing, locate(drawing, chosen[0]).slot))

    def wrap_steps(self, kind: str) -> bool:
        """Put the selected steps into a new loop or if."""
        drawing, chosen = self._document.drawing, self._document.selected_steps
        if not chosen:
            self._document.refused.emit("Select the steps to wrap.")
            return False
        outer, slot = new_step(drawing, kind), locate(drawing, chosen[0]).slot
        inside = Slot(slot.process, 0, outer.id, KINDS[kind].blocks[0])
        return self._document.edit(
            f"Wrap in {kind}",
            lambda _: steps.move_steps(steps.insert_step(drawing, slot, outer), chosen, inside),
            Selection("step", outer.id),
        )

    def declare_missing(self) -> None:
        place = self._document.selection.place(self._document.drawing)
        self._document.edit("Declare", lambda drawing: declaring.declare_missing(drawing, place))

    def copied(self, chosen: Sequence[Selection]) -> str:
        """Blank, with a word on why, if none of it can be copied."""
        if step_ids := [each.name for each in chosen if each.step]:
            return clipboard.copy_steps(self._document.drawing, step_ids)
        if names := [each.name for each in chosen if each.kind == "process"]:
            return clipboard.copy_processes(self._document.drawing, names)
        self._document.refused.emit("Select steps or processes to copy.")
        return ""

    def paste(self, text: str) -> None:
        slot = self._slot_for_many()
        self._bring_in("Paste", lambda drawing: clipboard.paste(drawing, text, slot))

    def duplicate(self, chosen: Sequence[Selection]) -> None:
        drawing, last = self._document.drawing, chosen[-1].step
        slot = locate(drawing, last).slot.next() if last else None
        if text := self.copied(chosen):
            self._bring_in("Duplicate", lambda drawing: clipboard.paste(drawing, text, slot))

    def add_pattern(self, pattern: Pattern, slot: Slot | None = None, position: Point | None = None) -> None:
        """Given neither a slot nor a position, it goes after the selection."""
        if slot is None and position is None and self._document.selection.kind in ("process", "step"):
            slot = self._slot_for_many()
        self._bring_in(f"Add {pattern.name}", lambda drawing: pattern.insert(drawing, slot, position))

    def _slot_for_many(self) -> Slot | None:
        drawing = self._document.drawing
        return self.slot_after_selection(drawing, "code") if drawing.processes else None

    def _bring_in(self, title: str, add: Callable[[Drawing], clipboard.Pasted]) -> None:
        try:
            added = add(self._pinned())
        except EditRefused as refusal:
            self._document.refused.emit(str(refusal))
            return
        selection, first = PROGRAM, None
        if added.steps:
            selection, first = Selection("step", added.steps[-1]), added.steps[0]
        elif added.processes:
            selection = Selection("process", added.processes[0])
        self._document.edit(title, lambda _: added.drawing, selection, anchor=first)

    def fold(self, step_id: str, folded: bool) -> None:
        if locate(self._document.drawing, step_id).step.blocks:
            title = "Fold" if folded else "Unfold"
            self._document.edit(title, lambda drawing: steps.set_folded(drawing, step_id, folded))

    def reveal(self, step_id: str, and_inside: bool = False) -> None:
        """Unfold what hides a step."""
        found = locate(self._document.drawing, step_id)
        for step in (*found.ancestors, found.step) if and_inside else found.ancestors:
            self.fold(step.id, False)

    def connect(self, source: wires.Terminal, target: wires.Terminal) -> None:
        try:
            wired, link, name = wires.connect(self._document.drawing, source, target)
        except EditRefused as refusal:
            self._document.refused.emit(str(refusal))
        else:
            self._document.edit(f"Draw {link}", lambda _: wired, Selection(link, name))

    def keep_positions(self) -> None:
        self._document.edit("Move", lambda _: self._pinned())

    def arrange(self) -> None:
        self._document.edit("Arrange", lambda drawing: replace(drawing, layout=Layout(folded=drawing.layout.folded)))

    def delete(self, chosen: Sequence[Selection]) -> None:
        def without(drawing: Drawing) -> Drawing:
            for each in chosen:
                if each.kind == "step":
                    drawing = steps.remove_steps(drawing, [each.name])
                elif each.kind == "process":
                    drawing = processes.remove_processes(drawing, [each.name])
                elif each.kind != "program":
                    drawing = wires.disconnect(drawing, each.kind, each.name)
            return drawing

        self._document.edit("Delete", without, self._selection_after_deleting())

    def _selection_after_deleting(self) -> Selection:
        if not (chosen := self._document.selected_steps):
            return PROGRAM
        found = locate(self._document.drawing, chosen[0])
        siblings, index = block_at(self._document.drawing, found.slot), found.slot.index
        near = [*siblings[index + len(chosen) :][:1], *siblings[:index][-1:], *found.ancestors[-1:]]
        return Selection("step", near[0].id) if near else Selection("process", found.process.name)

    def _pinned(self) -> Drawing:
        """The drawing with every node where it stands, so that those placed automatically do not jump."""
        return processes.place(self._document.drawing, *self._positions())

    def slot_after_selection(self, drawing: Drawing, kind: str) -> Slot:
        selection = self._document.selection
        if selection.step:
            return slot_following(drawing, self._document.selected_steps[-1], kind)
        return end_of(process_named(drawing, selection.name) if selection.kind == "process" else drawing.processes[-1])

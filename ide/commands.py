"""The editing commands that the canvas, the palette and the menus share. Each is one undo step."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from codegen.edits import processes, steps, wires
from codegen.edits.errors import EditRefused
from codegen.edits.processes import Point
from codegen.edits.slots import Slot, end_of, locate, process_named, slot_following
from codegen.edits.starters import new_step
from codegen.model.drawing import Drawing, Layout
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
        step, place = new_step(drawing, kind), slot or self._slot_after_selection(drawing, kind)
        if place.parent:
            drawing = steps.set_folded(drawing, place.parent, False)
        return self._document.edit(
            f"Add {kind}", lambda _: steps.insert_step(drawing, place, step), Selection("step", step.id)
        )

    def move_step(self, step_id: str, slot: Slot) -> None:
        self._document.edit("Move step", lambda drawing: steps.move_step(drawing, step_id, slot))

    def shift_step(self, step_id: str, down: bool) -> None:
        slot = locate(self._document.drawing, step_id).slot
        self.move_step(step_id, replace(slot, index=slot.index + 2 if down else max(slot.index - 1, 0)))

    def fold(self, step_id: str, folded: bool) -> None:
        if locate(self._document.drawing, step_id).step.blocks:
            title = "Fold" if folded else "Unfold"
            self._document.edit(title, lambda drawing: steps.set_folded(drawing, step_id, folded))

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
        if not (step_id := self._document.selection.step):
            return PROGRAM
        found = locate(self._document.drawing, step_id)
        siblings = found.ancestors[-1].blocks[found.slot.block] if found.ancestors else found.process.steps
        index = found.slot.index
        near = [*siblings[index + 1 : index + 2], *siblings[:index][-1:], *found.ancestors[-1:]]
        return Selection("step", near[0].id) if near else Selection("process", found.process.name)

    def _pinned(self) -> Drawing:
        """The drawing with every node where it stands, so that those placed automatically do not jump."""
        return processes.place(self._document.drawing, *self._positions())

    def _slot_after_selection(self, drawing: Drawing, kind: str) -> Slot:
        selection = self._document.selection
        if selection.step:
            return slot_following(drawing, selection.step, kind)
        return end_of(process_named(drawing, selection.name) if selection.kind == "process" else drawing.processes[-1])

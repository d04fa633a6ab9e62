"""What a line typed on the canvas is for: where it stands, what it starts with, and what it makes of the drawing."""

import re
from dataclasses import dataclass, replace
from typing import Protocol

from PySide6.QtCore import QRectF

from codegen.edits import declaring
from codegen.edits.declaring import Declared, read_declarations
from codegen.edits.errors import BadLine
from codegen.edits.processes import add_process, change_process
from codegen.edits.references import SECTIONS
from codegen.edits.renaming import Named, rename
from codegen.edits.slots import Slot, end_of, locate, open_blocks, process_named, slot_in_else, slot_outside
from codegen.edits.steps import set_folded
from codegen.edits.texts import loop_variable
from codegen.edits.typing import insert_line, line_of, parse_line, retype_step
from codegen.edits.wires import Link, with_channel
from codegen.model.drawing import Drawing
from codegen.model.kinds import CASES
from ide.canvas.nodes import ROW
from ide.canvas.picture import Picture
from ide.selection import Selection

LINE_WORDS = {
    "else": "go on in the else of the if above",
    "process": "process worker: rest",
    "const": "const h = n // 2",
    "group": "group row = coords[0]",
    "grid": "grid auto, auto wrap true, false",
    "param": "param n = 100",
    "requires": "requires size >= 2",
}
_PROCESS = re.compile(r"process(?:\s+(\w.*))?")


@dataclass(frozen=True)
class Outcome:
    drawing: Drawing
    selection: Selection | None = None
    next_line: Slot | None = None


class Entry(Protocol):
    def prompt(self, drawing: Drawing) -> tuple[str, str]:
        """The text to start with, and the hint for a blank line."""

    def box(self, picture: Picture) -> QRectF: ...

    def apply(self, drawing: Drawing, line: str) -> Outcome: ...


@dataclass(frozen=True)
class NewLine:
    slot: Slot | None  # None on an empty canvas

    def prompt(self, drawing: Drawing) -> tuple[str, str]:
        return "", "receive x on work" if self.slot and self.slot.block == CASES else "send x to me + 1, or x: int"

    def box(self, picture: Picture) -> QRectF:
        if self.slot is None:
            return QRectF(-150, -70, 300, ROW)
        node = picture.processes[self.slot.process]
        index = next((i for i, row in enumerate(node.rows) if not row.text), len(node.rows) - 1)
        return node.text_rect(index).translated(node.pos())

    def apply(self, drawing: Drawing, line: str) -> Outcome:
        if not line:
            return Outcome(drawing)
        if found := _PROCESS.fullmatch(line):
            drawing = add_process(drawing)
            added = Title(drawing.processes[-1].name).apply(drawing, found[1] or "")
            return replace(added, next_line=end_of(added.drawing.processes[-1]))
        if self.slot is None:
            drawing = add_process(drawing)
        slot = self.slot or end_of(drawing.processes[0])
        if line.rstrip(": {") == "else":
            return _going_on(drawing, None, slot_in_else(drawing, slot))
        if declared := declaring.declare_line(drawing, slot.process, line):
            return Outcome(declared, None, slot)
        drawing, step_id = insert_line(drawing, _place_for(drawing, slot, line), line)
        added_step = locate(drawing, step_id)
        blocks = open_blocks(added_step.step, added_step.slot)
        following = Slot(slot.process, 0, step_id, blocks[0]) if blocks else added_step.slot.next()
        return _going_on(with_channel(drawing, step_id), Selection("step", step_id), following)


@dataclass(frozen=True)
class StepLine:
    step_id: str

    def prompt(self, drawing: Drawing) -> tuple[str, str]:
        return line_of(locate(drawing, self.step_id).step), ""

    def box(self, picture: Picture) -> QRectF:
        found = picture.find_row(self.step_id)
        return found[0].text_rect(found[1]).translated(found[0].pos()) if found else QRectF()

    def apply(self, drawing: Drawing, line: str) -> Outcome:
        old, new = loop_variable(locate(drawing, self.step_id).step), loop_variable(parse_line(line))
        if old and new:
            drawing = rename(drawing, Named("loop variable", old, self.step_id), new)
        return Outcome(retype_step(drawing, self.step_id, line), Selection("step", self.step_id))


@dataclass(frozen=True)
class Title:
    """`worker: rest`"""

    process: str

    def prompt(self, drawing: Drawing) -> tuple[str, str]:
        return f"{self.process}: {process_named(drawing, self.process).count}", "name: ranks"

    def box(self, picture: Picture) -> QRectF:
        node = picture.processes[self.process]
        return node.title_rect().translated(node.pos())

    def apply(self, drawing: Drawing, line: str) -> Outcome:
        name, _, count = (part.strip() for part in line.partition(":"))
        name = name or self.process
        drawing = rename(drawing, Named("process", self.process), name)
        return Outcome(change_process(drawing, name, count=count) if count else drawing, Selection("process", name))


@dataclass(frozen=True)
class LinkName:
    link: Link
    name: str

    def prompt(self, drawing: Drawing) -> tuple[str, str]:
        return self.name, f"the {self.link}'s name"

    def box(self, picture: Picture) -> QRectF:
        return picture.hubs[self.name].scene_body() if self.link == "hub" else picture.wires[self.name].route.label

    def apply(self, drawing: Drawing, line: str) -> Outcome:
        return Outcome(rename(drawing, Named(self.link, self.name), line), Selection(self.link, line))


@dataclass(frozen=True)
class Declaration:
    process: str
    declared: Declared

    def prompt(self, drawing: Drawing) -> tuple[str, str]:
        return self.declared.line, "blank removes it"

    def box(self, picture: Picture) -> QRectF:
        node = picture.processes[self.process]
        return node.declaration_boxes[self.declared].translated(node.pos())

    def apply(self, drawing: Drawing, line: str) -> Outcome:
        if not line:
            return Outcome(declaring.undeclare(drawing, self.process, self.declared))
        if not (typed := read_declarations(line)):
            raise BadLine("This declares nothing.", "Write x: int, const h = n // 2 or group row = coords[0].")
        if self.declared.name not in (each.name for each in typed):
            sort = next(sort for sort, section in SECTIONS.items() if section == self.declared.section)
            drawing = rename(drawing, Named(sort, self.declared.name, self.process), typed[0].name)
        for each in typed:
            drawing = declaring.declare(drawing, self.process, each)
        return Outcome(drawing)


def entry_for(selection: Selection) -> Entry | None:
    match selection.kind:
        case "program":
            return None
        case "process":
            return Title(selection.name)
        case "step":
            return StepLine(selection.name)
        case link:
            return LinkName(link, selection.name)


def _place_for(drawing: Drawing, slot: Slot, line: str) -> Slot:
    """What is no receive goes after the select, once that has a case."""
    leaves = slot.block == CASES and slot.index > 0 and parse_line(line).kind != "receive"
    return slot_outside(drawing, slot) if leaves else slot


def _going_on(drawing: Drawing, selection: Selection | None, slot: Slot) -> Outcome:
    return Outcome(set_folded(drawing, slot.parent, False) if slot.parent else drawing, selection, slot)

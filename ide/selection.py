"""The one thing that is selected in all panes."""

from dataclasses import dataclass
from typing import Literal

from codegen.edits.slots import locate
from codegen.model.drawing import Drawing
from codegen.model.wiring import channels, hubs
from groundwork.findings import Place


@dataclass(frozen=True)
class Selection:
    kind: Literal["program", "process", "step", "channel", "hub"] = "program"
    name: str = ""  # of a step, its id

    @property
    def step(self) -> str | None:
        return self.name if self.kind == "step" else None

    def place(self, drawing: Drawing) -> Place:
        if self.step:
            return Place(process=locate(drawing, self.step).process.name, step=self.step)
        return Place(process=self.name if self.kind == "process" else None)

    def exists_in(self, drawing: Drawing) -> bool:
        match self.kind:
            case "process":
                return any(process.name == self.name for process in drawing.processes)
            case "step":
                return any(step.id == self.name for _, step in drawing.all_steps())
            case "channel":
                return self.name in channels(drawing)
            case "hub":
                return self.name in hubs(drawing)
        return True


PROGRAM = Selection()


def selection_at(place: Place) -> Selection:
    if place.step:
        return Selection("step", place.step)
    return Selection("process", place.process) if place.process else PROGRAM

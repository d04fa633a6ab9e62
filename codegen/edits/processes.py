"""Adding, renaming, changing, placing and removing processes."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from codegen.edits.slots import process_named
from codegen.edits.steps import tidy_layout
from codegen.model.drawing import REST, Drawing, Process
from codegen.model.identity import unused_name

Point = tuple[int, int]


def add_process(drawing: Drawing, position: Point | None = None) -> Drawing:
    """The new process comes last. It takes the rest of the ranks, unless another already does."""
    name = unused_name("node", {process.name for process in drawing.processes})
    count = "1" if any(process.count == REST for process in drawing.processes) else REST
    drawing = replace(drawing, processes=(*drawing.processes, Process(name, count)))
    return place(drawing, {name: position}, {}) if position else drawing


def change_process(drawing: Drawing, name: str, /, **changes: Any) -> Drawing:
    processes = (replace(process, **changes) if process.name == name else process for process in drawing.processes)
    return replace(drawing, processes=tuple(processes))


def reorder_process(drawing: Drawing, name: str, index: int) -> Drawing:
    """Ranks are dealt to the processes in their order."""
    others = [process for process in drawing.processes if process.name != name]
    return replace(drawing, processes=(*others[:index], process_named(drawing, name), *others[index:]))


def remove_processes(drawing: Drawing, names: Collection[str]) -> Drawing:
    kept = tuple(process for process in drawing.processes if process.name not in names)
    return tidy_layout(replace(drawing, processes=kept))


def place(drawing: Drawing, processes: Mapping[str, Point], hubs: Mapping[str, Point]) -> Drawing:
    old = drawing.layout
    return replace(drawing, layout=replace(old, processes={**old.processes, **processes}, hubs={**old.hubs, **hubs}))

"""Adding, renaming, changing, placing and removing processes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from codegen.edits.errors import check_name
from codegen.edits.slots import process_named
from codegen.edits.steps import rewrite_steps, tidy_layout
from codegen.model.drawing import LANGUAGES, REST, Drawing, Grid, Process, Step
from codegen.model.identity import unused_name

Point = tuple[int, int]


def add_process(drawing: Drawing, position: Point) -> Drawing:
    """The new process comes last. It takes the rest of the ranks, unless another already does."""
    name = unused_name("node", {process.name for process in drawing.processes})
    count = "1" if any(process.count == REST for process in drawing.processes) else REST
    return place(replace(drawing, processes=(*drawing.processes, Process(name, count))), {name: position}, {})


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


def rename_process(drawing: Drawing, old: str, new: str) -> Drawing:
    """Expressions that say `old.count`, and roots of hubs, follow."""
    if new == old:
        return drawing
    check_name(new, "process", {process.name for process in drawing.processes})

    def follow(text: str) -> str:
        return re.sub(rf"(?<![\w.]){re.escape(old)}(?=\s*\.\s*count\b)", new, text)

    def follow_all(texts: Mapping[str, str]) -> dict[str, str]:
        return {key: text if key in (*LANGUAGES, "message") else follow(text) for key, text in texts.items()}

    def follow_in_step(step: Step) -> Step:
        fields = follow_all(step.fields)
        if "hub" in fields and "root" in fields:
            fields["root"] = re.sub(rf"^{re.escape(old)}(?=\s*(\[|$))", new, fields["root"])
        return replace(step, subject=follow(step.subject), fields=fields)

    def follow_in_process(process: Process) -> Process:
        grid = process.grid
        return replace(
            process,
            name=new if process.name == old else process.name,
            count=follow(process.count),
            grid=grid and Grid(tuple(map(follow, grid.dims)), tuple(map(follow, grid.wrap))),
            groups={name: follow(text) for name, text in process.groups.items()},
            constants={name: follow(text) for name, text in process.constants.items()},
            variables={name: follow(text) for name, text in process.variables.items()},
        )

    return replace(
        drawing,
        requires=tuple(map(follow, drawing.requires)),
        processes=tuple(map(follow_in_process, rewrite_steps(drawing, follow_in_step).processes)),
        layout=replace(drawing.layout, processes=renamed_key(drawing.layout.processes, old, new)),
    )


def renamed_key(places: Mapping[str, Point], old: str, new: str) -> dict[str, Point]:
    return {new if name == old else name: point for name, point in places.items()}

"""Steps or processes as text, and back. The text is a small drawing with the declarations that they need."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from codegen.edits.errors import BadClip
from codegen.edits.mentions import top_level_names
from codegen.edits.merging import add_declarations, add_shared, add_steps, same_but_for_case, with_fresh_names
from codegen.edits.processes import Point, add_process, change_process, place
from codegen.edits.references import SECTIONS, Named, declared_in, loops_among, references
from codegen.edits.renaming import substitute
from codegen.edits.slots import Slot, end_of, locate, located_steps, process_named
from codegen.edits.steps import tidy_layout
from codegen.edits.texts import all_texts, loop_variable, syntax_of
from codegen.model.drawing import REST, Drawing, Layout, Process, walk
from codegen.model.wiring import channels, hubs
from codegen.storage.files import MAX_BYTES, parse_drawing, render_drawing
from groundwork.errors import UserError

_STEPS, _PROCESSES = "# Rankloom steps", "# Rankloom processes"
_ON_THE_GRID = ("coords", "dims", "neighbor", "at")
_NUDGE = 40


@dataclass(frozen=True)
class Pasted:
    drawing: Drawing
    steps: tuple[str, ...] = ()  # the ids of the outermost new steps
    processes: tuple[str, ...] = ()


def copy_steps(drawing: Drawing, step_ids: Collection[str]) -> str:
    """In the order of the drawing, each with the steps within it."""
    chosen = [
        found
        for found in located_steps(drawing)
        if found.step.id in step_ids and not any(outer.id in step_ids for outer in found.ancestors)
    ]
    if len({found.process.name for found in chosen}) != 1:
        raise BadClip(
            "Steps are copied from one process at a time.", "Select steps of one process, or whole processes."
        )
    process = replace(chosen[0].process, count=REST, steps=tuple(found.step for found in chosen))
    layout = Layout(folded=drawing.layout.folded)
    return f"{_STEPS}\n{render_drawing(_needed(replace(drawing, processes=(process,), layout=layout), True))}"


def copy_processes(drawing: Drawing, names: Collection[str]) -> str:
    part = replace(drawing, processes=tuple(process for process in drawing.processes if process.name in names))
    return f"{_PROCESSES}\n{render_drawing(_needed(part, False))}"


def can_paste(text: str) -> bool:
    return _heading(text) in (_STEPS, _PROCESSES)


def paste(drawing: Drawing, text: str, slot: Slot | None = None, position: Point | None = None) -> Pasted:
    """Steps go to the slot, else to the end of the last process. Processes go to the position, else near their own."""
    if not can_paste(text):
        raise BadClip("The clipboard holds no steps or processes.", "Copy some in a drawing first.")
    if len(text) > MAX_BYTES:
        raise BadClip(f"The copied text is larger than {MAX_BYTES // 1024} KiB.", "Copy fewer steps at a time.")
    try:
        part = parse_drawing(text.lstrip("\ufeff")).drawing
    except UserError as error:
        raise BadClip(f"The copied text is damaged: {error}", "Or copy it again.") from None
    if not part.processes or (_heading(text) == _STEPS and len(part.processes) > 1):
        raise BadClip("The copied text is damaged.", "Copy it again.")
    if _heading(text) == _PROCESSES:
        return _paste_processes(drawing, part, position)
    if not drawing.processes:
        drawing = add_process(drawing, position or (0, 0))
    return _paste_steps(drawing, part, slot or end_of(drawing.processes[-1]))


def _heading(text: str) -> str:
    return text[:200].lstrip("\ufeff").lstrip().partition("\n")[0].strip()


def _needed(part: Drawing, only_steps: bool) -> Drawing:
    """Without the declarations that its steps, or its processes, can do without."""
    home = part.processes[0].name if part.processes else ""
    defined = {key: top_level_names(text, syntax_of("code", key)) for key, text in part.preamble.items()}
    uses: dict[str | None, set[str]] = {}  # by the key of a declaration; under None, by what is copied
    for text in all_texts(part):
        own = text.step or (text.process and not only_steps)
        found = uses.setdefault(None if own else text.key, set())
        for mention, named in references(part, text):
            if named and (section := {**SECTIONS, "parameter": "parameters", "record": "types"}.get(named.sort)):
                found.add(f"{section}.{named.name}")
            elif not named and mention.name in _ON_THE_GRID:
                found.add("grid")
            elif not named and text.step and text.syntax in ("c", "python"):
                keys = ("python",) if text.syntax == "python" else ("c", "cpp")
                found |= {f"preamble.{key}" for key in keys if mention.name in defined.get(key, ())}
    needed: set[str] = set()
    pending = list(uses.get(None, ()))
    while pending:
        if (key := pending.pop()) not in needed:
            needed.add(key)
            pending += uses.get(key, ())

    def kept(owner: Drawing | Process, section: str) -> dict[str, object]:
        return {name: each for name, each in getattr(owner, section).items() if f"{section}.{name}" in needed}

    changes: dict[str, Any] = {section: kept(part, section) for section in ("parameters", "types", "preamble")}
    part = Drawing("copied", part.language, processes=part.processes, layout=part.layout, **changes)
    if only_steps:
        sections = {section: kept(part.processes[0], section) for section in SECTIONS.values()}
        part = change_process(part, home, grid=part.processes[0].grid if "grid" in needed else None, **sections)
    return tidy_layout(part)


def _paste_steps(drawing: Drawing, part: Drawing, slot: Slot) -> Pasted:
    process, source = process_named(drawing, slot.process), part.processes[0]
    around = (*locate(drawing, slot.parent).ancestors, locate(drawing, slot.parent).step) if slot.parent else ()
    declared = {*drawing.parameters, *(named.name for named in declared_in(process))}
    counters = {loop_variable(step) for step in walk(process.steps)}
    blocked = {*declared, *drawing.types, *counters}
    # A name that the process has for the same sort of thing means that thing.
    clashing = [
        named
        for named in declared_in(source)
        if named.name not in getattr(process, SECTIONS[named.sort])
        and (named.name in blocked or (named.sort == "group" and _is_process(drawing, named.name)))
    ]
    clashing += [
        Named("loop variable", name, step.id)
        for step in walk(source.steps)
        if (name := loop_variable(step)) and name in {*declared, *drawing.types, *map(loop_variable, around)}
    ]
    clashing += [*_shared_clashes(drawing, part), *_channel_clashes(drawing, part, process.name)]
    part = with_fresh_names(part, clashing, drawing)
    if not _is_process(drawing, source.name):
        part = substitute(part, Named("process", source.name), process.name)
    drawing = add_declarations(add_shared(drawing, part), process.name, part.processes[0])
    drawing, added = add_steps(drawing, slot, part.processes[0].steps, part.layout.folded)
    return Pasted(drawing, tuple(added))


def _paste_processes(drawing: Drawing, part: Drawing, position: Point | None) -> Pasted:
    shared, groups = {*drawing.parameters, *drawing.types}, {name for p in drawing.processes for name in p.groups}
    clashing = [
        named
        for process in part.processes
        for named in (*declared_in(process), *loops_among(walk(process.steps)))
        if named.name in shared or (named.sort == "group" and _is_process(drawing, named.name))
    ]
    clashing += [*_shared_clashes(drawing, part), *_channel_clashes(drawing, part, None)]
    clashing += [
        Named("hub", name)
        for name, members in hubs(part).items()
        if name in hubs(drawing) and len({process.name for process, _ in members}) > 1
    ]
    clashing += [Named("process", p.name) for p in part.processes if _is_process(drawing, p.name) or p.name in groups]
    part = with_fresh_names(part, clashing, drawing)
    drawing = add_shared(drawing, part)
    for process in part.processes:
        second_rest = process.count == REST and any(other.count == REST for other in drawing.processes)
        empty = replace(process, count="1" if second_rest else process.count, steps=())
        drawing = replace(drawing, processes=(*drawing.processes, empty))
        drawing, _ = add_steps(drawing, end_of(empty), process.steps, part.layout.folded)
    return Pasted(_placed(drawing, part, position), processes=tuple(process.name for process in part.processes))


def _placed(drawing: Drawing, part: Drawing, position: Point | None) -> Drawing:
    places = part.layout.processes or ({part.processes[0].name: position} if position else {})
    dx = dy = 0
    if position:
        dx, dy = (position[axis] - min(at[axis] for at in places.values()) for axis in (0, 1))
    while any((x + dx, y + dy) in drawing.layout.processes.values() for x, y in places.values()):
        dx, dy = dx + _NUDGE, dy + _NUDGE
    new_hubs = {name: (x + dx, y + dy) for name, (x, y) in part.layout.hubs.items() if name not in drawing.layout.hubs}
    return place(drawing, {name: (x + dx, y + dy) for name, (x, y) in places.items()}, new_hubs)


def _is_process(drawing: Drawing, name: str) -> bool:
    return any(process.name == name for process in drawing.processes)


def _shared_clashes(drawing: Drawing, part: Drawing) -> Iterator[Named]:
    local = {named.name for process in drawing.processes for named in declared_in(process)}
    local |= {named.name for named in loops_among(step for _, step in drawing.all_steps())}
    for name, parameter in part.parameters.items():
        if name in local or name in drawing.types or drawing.parameters.get(name, parameter).type != parameter.type:
            yield Named("parameter", name)
    for name, fields in part.types.items():
        if name in local or name in drawing.parameters or not fields.keys() <= drawing.types.get(name, fields).keys():
            yield Named("record", name)


def _channel_clashes(drawing: Drawing, part: Drawing, into: str | None) -> Iterator[Named]:
    """A pasted end joins its channel where that is lawful. A pasted pair of ends gets a channel of its own."""
    present = channels(drawing)
    for name, ends in channels(part).items():
        if name in present:
            same_end = present[name].sends if ends.sends else present[name].receives
            if (ends.sends and ends.receives) or any(process.name != into for process, _ in same_end):
                yield Named("channel", name)
        elif same_but_for_case(name, present):
            yield Named("channel", name)

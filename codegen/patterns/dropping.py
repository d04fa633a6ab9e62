"""How a pattern's drawing joins the user's."""

from collections.abc import Iterable
from dataclasses import replace

from codegen.edits.clipboard import Pasted
from codegen.edits.errors import MisplacedStep
from codegen.edits.merging import add_declarations, add_shared, add_steps, same_but_for_case, with_fresh_names, words_in
from codegen.edits.processes import Point, place
from codegen.edits.references import Named, declared_in, loops_among
from codegen.edits.renaming import substitute
from codegen.edits.slots import Slot, end_of, locate, process_named
from codegen.model.drawing import REST, Drawing, Process, Step, walk
from codegen.model.wiring import channels


def drop(drawing: Drawing, pattern: Drawing, slot: Slot | None, position: Point | None) -> Pasted:
    hosts = _hosts(drawing, pattern, slot)
    pattern = with_fresh_names(pattern, _clashes(drawing, pattern, hosts, slot), drawing)
    # In two rounds, since one role's host may have the name of the other role.
    roles = [role.name for role in pattern.processes]
    for index, host in hosts.items():
        pattern = substitute(pattern, Named("process", roles[index]), f"_{host.name}")
    for host in hosts.values():
        pattern = substitute(pattern, Named("process", f"_{host.name}"), host.name)

    original, drawing = drawing, add_shared(drawing, pattern)
    steps: list[str] = []
    made: list[str] = []
    for index, role in enumerate(pattern.processes):
        if index in hosts:
            _check_grid(hosts[index], role)
            drawing, where = add_declarations(drawing, role.name, role), _slot_in(original, hosts[index], slot)
        else:
            drawing, where = (
                replace(drawing, processes=(*drawing.processes, replace(role, steps=()))),
                Slot(role.name, 0),
            )
            made.append(role.name)
        drawing, added = add_steps(drawing, where, role.steps)
        steps += added
    if made and position:
        drawing = place(drawing, {made[0]: position}, {})
    return Pasted(drawing, tuple(steps), tuple(made))


def _hosts(drawing: Drawing, pattern: Drawing, slot: Slot | None) -> dict[int, Process]:
    """The processes that take on the pattern's roles. Only one can have the rest of the ranks, so roles share it."""
    many = next(index for index, role in enumerate(pattern.processes) if role.count == REST)
    single = next((index for index, role in enumerate(pattern.processes) if role.count != REST), None)
    hosts = {}
    if slot:
        chosen = process_named(drawing, slot.process)
        hosts[single if single is not None and chosen.count == "1" else many] = chosen
    for process in drawing.processes:
        if process.count == REST:
            hosts.setdefault(many, process)
        elif single is not None and (process.name, process.count) == (pattern.processes[single].name, "1"):
            hosts.setdefault(single, process)
    return hosts


def _clashes(drawing: Drawing, pattern: Drawing, hosts: dict[int, Process], slot: Slot | None) -> list[Named]:
    everywhere = words_in(drawing)
    clashing = [Named("parameter", name) for name in pattern.parameters if name in everywhere]
    clashing += [Named("channel", name) for name in channels(pattern) if same_but_for_case(name, channels(drawing))]
    parent = locate(drawing, slot.parent) if slot and slot.parent else None
    around = loops_among((*parent.ancestors, parent.step)) if parent else []
    processes = {process.name for process in drawing.processes}
    for index, role in enumerate(pattern.processes):
        host = hosts.get(index, Process(""))
        words = words_in(replace(drawing, processes=(host,))) | processes
        clashing += [named for named in declared_in(role) if named.name in words]
        bound = {*drawing.parameters, *drawing.types, *(named.name for named in (*declared_in(host), *around))}
        clashing += [named for named in loops_among(walk(role.steps)) if named.name in bound]
        requests = _values(role.steps, "request") & _values(host.steps, "request")
        clashing += [Named("request", name, role.name) for name in sorted(requests)]
    taken = processes | {group for process in drawing.processes for group in process.groups}
    new = (role.name for index, role in enumerate(pattern.processes) if index not in hosts)
    return clashing + [Named("process", name) for name in new if name in taken]


def _slot_in(drawing: Drawing, host: Process, slot: Slot | None) -> Slot:
    """In the other process of a farm: before it talks to any step that follows the slot, so that both are ready."""
    if not slot:
        return end_of(host)
    if slot.process == host.name:
        return slot
    steps, index = process_named(drawing, slot.process).steps, slot.index
    if slot.parent:
        parent = locate(drawing, slot.parent)
        index = steps.index((*parent.ancestors, parent.step)[0])
    for number, step in enumerate(host.steps):
        if any(_values([step], key) & _values(steps[index:], key) for key in ("channel", "hub")):
            return Slot(host.name, number)
    return end_of(host)


def _values(steps: Iterable[Step], key: str) -> set[str]:
    return {step.fields[key] for step in walk(steps) if key in step.fields}


def _check_grid(host: Process, role: Process) -> None:
    if host.grid and role.grid and len(host.grid.dims) != len(role.grid.dims):
        message = f"This pattern needs a grid of {len(role.grid.dims)} dimensions, and {host.name} has another."
        raise MisplacedStep(message, "Change or remove that grid, or drop the pattern into another process.")

"""A drawing as the nested maps, lists and texts of its file."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from codegen.model.drawing import LANGUAGES, NO_DATA, Drawing, Process, Step, listed_names
from codegen.model.identity import new_id
from codegen.model.kinds import CASES, KINDS
from codegen.storage.reader import DATA_FAMILIES, FORMAT


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Verbatim:
    """Written as it is, with no quotes."""

    text: str


@dataclass(frozen=True)
class Items:
    items: tuple["Value", ...]
    inline: bool = False


@dataclass(frozen=True)
class Entries:
    entries: tuple[tuple[str, "Value"], ...]
    inline: bool = False
    step_id: str | None = field(default=None, compare=False)


Value: TypeAlias = str | Code | Verbatim | Items | Entries
NOTHING = Verbatim("")


def outline(drawing: Drawing, written_ids: Collection[str] = ()) -> Entries:
    ids = _ids_to_write(drawing, written_ids)
    layout = drawing.layout
    return _section(
        format=str(FORMAT),
        name=drawing.name or Verbatim('""'),
        language=drawing.language,
        parameters=_named(
            {
                name: Entries((("type", parameter.type), ("default", parameter.default)), inline=True)
                for name, parameter in drawing.parameters.items()
            }
        ),
        requires=Items(drawing.requires),
        types=_named({name: _named(record) for name, record in drawing.types.items()}),
        preamble=_named({key: Code(text.rstrip()) for key, text in drawing.preamble.items() if text.strip()}),
        files=Items(drawing.files),
        flags=drawing.flags,
        processes=_named({process.name: _process(process, ids) for process in drawing.processes}),
        layout=_section(processes=_points(layout.processes), hubs=_points(layout.hubs), folded=Items(layout.folded)),
    )


def _ids_to_write(drawing: Drawing, already: Collection[str]) -> set[str]:
    """An id stays out of the file as long as reading the file would give the step that very id."""
    steps = [step for _, step in drawing.all_steps()]
    written = {step.id for step in steps if step.id in already}
    taken = set(written)
    for step in steps:
        if new_id(step, taken) != step.id:
            written.add(step.id)
        taken.add(step.id)
    return written


def _process(process: Process, ids: Collection[str]) -> Entries:
    grid: Value = ""
    if process.grid:
        wrap = _section(wrap=Items(process.grid.wrap, inline=True)).entries
        grid = Entries((("dims", Items(process.grid.dims, inline=True)), *wrap), inline=True)
    return _section(
        count=process.count or Verbatim('""'),
        grid=grid,
        groups=_named(process.groups),
        constants=_named(process.constants),
        variables=_named(process.variables),
        steps=_steps(process.steps, ids),
    )


def _steps(steps: Iterable[Step], ids: Collection[str]) -> Items:
    return Items(tuple(_step(step, ids) for step in steps))


def _step(step: Step, ids: Collection[str]) -> Entries:
    spec = KINDS[step.kind]
    entries: dict[str, Value] = {step.kind: step.subject if spec.example else NOTHING}
    if step.kind == "swap":
        entries["swap"] = _names(step.subject) if step.subject else ""
    elif step.subject == NO_DATA and spec.family in DATA_FAMILIES:
        entries[step.kind] = Verbatim(NO_DATA)
    if step.id in ids:
        entries["id"] = step.id
    for key in spec.fields:
        if (text := step.fields.get(key, "")).strip():
            entries[key] = Code(text.rstrip()) if key in LANGUAGES else _names(text) if key == "changes" else text
    for name in spec.blocks:
        if step.blocks.get(name):
            entries[step.kind if name == CASES else name] = _steps(step.blocks[name], ids)
    return Entries(tuple(entries.items()), step_id=step.id)


def _names(text: str) -> Items:
    return Items(tuple(listed_names(text)), inline=True)


def _points(points: Mapping[str, tuple[int, int]]) -> Entries:
    return _named({name: Items((str(round(x)), str(round(y))), inline=True) for name, (x, y) in points.items()})


def _named(values: Mapping[str, Value]) -> Entries:
    return Entries(tuple(values.items()))


def _section(**values: Value) -> Entries:
    empty = ("", Items(()), Items((), inline=True), Entries(()))
    return _named({key: value for key, value in values.items() if value not in empty})

"""Every text of a drawing, with where it stands and how it is to be read."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from codegen.model.drawing import Drawing, Grid, Process, Step
from codegen.model.kinds import COUNTING
from codegen.model.labels import place_of
from groundwork.findings import Place

Syntax = Literal["expression", "format", "type", "c", "python", "words"]

_FIELD_SYNTAX: dict[str, Syntax] = {"c": "c", "cpp": "c", "python": "python", "message": "format"}
_FIELD_SYNTAX |= dict.fromkeys(("channel", "hub", "request", "op", "exclusive"), "words")
_SUBJECT_SYNTAX: dict[str, Syntax] = {"code": "words", "wait": "words", "print": "format"}


@dataclass(frozen=True)
class Text:
    text: str
    syntax: Syntax
    key: str | None  # as in a Place: None for a step's subject, "to", "variables.u"
    process: Process | None = None
    step: Step | None = None
    loops: tuple[Step, ...] = ()  # the for steps around the step, outermost first

    @property
    def place(self) -> Place:
        if self.process and self.step:
            return place_of(self.process, self.step, self.key)
        return Place(process=self.process.name if self.process else None, key=self.key)

    @property
    def starts_with_process(self) -> bool:
        """The root on a hub reads `worker[i]`."""
        return bool(self.key == "root" and self.step and "hub" in self.step.fields)


def loop_variable(step: Step) -> str | None:
    found = re.match(r"\s*([A-Za-z_]\w*)", step.subject) if step.kind in COUNTING else None
    return found[1] if found else None


def syntax_of(kind: str, key: str | None) -> Syntax:
    return _FIELD_SYNTAX.get(key, "expression") if key else _SUBJECT_SYNTAX.get(kind, "expression")


def all_texts(drawing: Drawing) -> list[Text]:
    found: list[Text] = []

    def note(text: Text) -> str:
        found.append(text)
        return text.text

    rewrite_texts(drawing, note)
    return found


def rewrite_texts(drawing: Drawing, rewrite: Callable[[Text], str]) -> Drawing:
    """In reading order. The names that things are declared under are not among the texts."""

    def in_steps(process: Process, steps: tuple[Step, ...], loops: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(in_step(process, step, loops) for step in steps)

    def in_step(process: Process, step: Step, loops: tuple[Step, ...]) -> Step:
        def field(key: str | None, text: str) -> str:
            return rewrite(Text(text, syntax_of(step.kind, key), key, process, step, loops))

        subject, fields = field(None, step.subject), {key: field(key, text) for key, text in step.fields.items()}
        inner = (*loops, step) if step.kind in COUNTING else loops
        names = sorted(step.blocks, key=lambda name: name == "else")
        blocks = {name: in_steps(process, step.blocks[name], inner) for name in names}
        return Step(step.id, step.kind, subject, fields, {name: blocks[name] for name in step.blocks})

    def in_process(process: Process) -> Process:
        def each(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(rewrite(Text(text, "expression", "grid", process)) for text in texts)

        def section(key: str, texts: Mapping[str, str], syntax: Syntax) -> dict[str, str]:
            return {name: rewrite(Text(text, syntax, f"{key}.{name}", process)) for name, text in texts.items()}

        return replace(
            process,
            count=rewrite(Text(process.count, "expression", "count", process)),
            grid=process.grid and Grid(each(process.grid.dims), each(process.grid.wrap)),
            groups=section("groups", process.groups, "expression"),
            constants=section("constants", process.constants, "expression"),
            variables=section("variables", process.variables, "type"),
            steps=in_steps(process, process.steps, ()),
        )

    return replace(
        drawing,
        requires=tuple(rewrite(Text(text, "expression", f"requires.{i}")) for i, text in enumerate(drawing.requires)),
        types={
            record: {name: rewrite(Text(text, "type", f"types.{record}")) for name, text in fields.items()}
            for record, fields in drawing.types.items()
        },
        preamble={
            key: rewrite(Text(text, _FIELD_SYNTAX[key], f"preamble.{key}")) for key, text in drawing.preamble.items()
        },
        processes=tuple(map(in_process, drawing.processes)),
    )

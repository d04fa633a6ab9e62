"""Declarations typed on one line."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from codegen.edits import guessing
from codegen.edits.errors import BadName, EditRefused
from codegen.edits.processes import change_process
from codegen.edits.slots import process_named
from codegen.meaning import names
from codegen.model.drawing import Drawing, Grid, Parameter, Process, listed_names
from codegen.model.kinds import KINDS
from groundwork.errors import UserError
from groundwork.findings import Place

Section = Literal["constants", "groups", "variables"]
SECTIONS: tuple[Section, ...] = ("constants", "groups", "variables")

_VARIABLES = re.compile(r"(\w+(?:\s*,\s*\w+)*)\s*:\s*(\S.*)")
_DEFINITION = re.compile(r"(const|group|param)\s+(\w+)\s*(?:=\s*(.*))?")
_WHOLE_LINE = re.compile(r"(grid|requires)\s+(?![-+*/]?=)(\S.*)")


@dataclass(frozen=True)
class Declared:
    section: Section
    name: str
    text: str

    @property
    def line(self) -> str:
        if self.section == "variables":
            return f"{self.name}: {self.text}"
        return f"{'const' if self.section == 'constants' else 'group'} {self.name} = {self.text}"


def declared_in(process: Process) -> list[Declared]:
    return [Declared(section, *entry) for section in SECTIONS for entry in getattr(process, section).items()]


def read_declarations(line: str) -> list[Declared]:
    """Of `u, v: double[n]`, `const h = n // 2` or `group row = coords[0]`; none for any other line."""
    if (found := _VARIABLES.fullmatch(line)) and found[1] not in KINDS:
        return [Declared("variables", name, found[2]) for name in listed_names(found[1])]
    if (found := _DEFINITION.fullmatch(line)) and found[1] != "param":
        return [Declared("constants" if found[1] == "const" else "groups", found[2], _value(found))]
    return []


def declare_line(drawing: Drawing, process: str, line: str) -> Drawing | None:
    """None if the line declares nothing."""
    if declarations := read_declarations(line):
        for declared in declarations:
            drawing = declare(drawing, process, declared)
        return drawing
    if found := _DEFINITION.fullmatch(line):
        _check(found[2], "parameter")
        return replace(drawing, parameters={**drawing.parameters, found[2]: _parameter(_value(found))})
    if not (found := _WHOLE_LINE.fullmatch(line)):
        return None
    if found[1] == "requires":
        return replace(drawing, requires=(*drawing.requires, found[2]))
    sizes, _, wrapping = re.sub(r"\bwrap$", "wrap true", found[2]).partition(" wrap ")
    dims, wrap = tuple(listed_names(sizes)), tuple(listed_names(wrapping))
    if not dims or len(wrap) not in (0, 1, len(dims)):
        advice = "Write grid auto, auto wrap true, false."
        raise EditRefused("A grid has a size for each dimension, and wraps for each or for all.", advice)
    return change_process(drawing, process, grid=Grid(dims, wrap * len(dims) if len(wrap) == 1 else wrap))


def declare(drawing: Drawing, process: str, declared: Declared) -> Drawing:
    """A name that is there already gets the new meaning."""
    _check(declared.name, declared.section.removesuffix("s"))
    for other in declared_in(process_named(drawing, process)):
        if other.name == declared.name and other.section != declared.section:
            drawing = undeclare(drawing, process, other)
    entries = getattr(process_named(drawing, process), declared.section)
    return change_process(drawing, process, **{declared.section: {**entries, declared.name: declared.text}})


def undeclare(drawing: Drawing, process: str, declared: Declared) -> Drawing:
    entries = getattr(process_named(drawing, process), declared.section)
    kept = {name: text for name, text in entries.items() if name != declared.name}
    return change_process(drawing, process, **{declared.section: kept})


def declare_missing(drawing: Drawing, place: Place) -> Drawing:
    """Declare all the unknown names of a step, a process or the program, as their use suggests."""
    for guess in guessing.undeclared(drawing, place):
        drawing = guessing.declare(drawing, guess)
    return drawing


def _value(definition: re.Match[str]) -> str:
    if not definition[3]:
        raise EditRefused(f"'{definition[2]}' needs a value.", f"Write {definition[1]} {definition[2]} = 10.")
    return definition[3]


def _parameter(default: str) -> Parameter:
    if re.fullmatch(r"[-+]?\d+", default):
        return Parameter("int", default)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", default):
        return Parameter("double", default)
    return Parameter("string", re.sub(r'^"(.*)"$', r"\1", default))


def _check(name: str, what: str) -> None:
    try:
        names.check_name(name, what)
    except UserError as error:
        raise BadName(error.findings[0].message, error.findings[0].advice) from None

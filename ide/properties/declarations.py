"""The forms of the program and of a process."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from codegen.edits.errors import BadName, EditRefused
from codegen.edits.processes import change_process, rename_process, reorder_process
from codegen.edits.slots import process_named
from codegen.model.drawing import LANGUAGE_NAMES, PARAMETER_TYPES, REST, Drawing, Grid, Language, Parameter
from ide.document import Document
from ide.properties.fields import Binding, ChoiceField, CodeField, Column, NameField, Rows, TableField, TextField
from ide.properties.form import Form

_SCALARS = ("int", "long", "float", "double", "char")


def program_form(document: Document, language: Language) -> Form:
    def bind(key: str, show: Callable[[Any], Any] = _same, take: Callable[[Any], Any] = _same) -> Binding[Any]:
        return Binding(
            document,
            key,
            lambda drawing: show(getattr(drawing, key)),
            lambda drawing, value: replace(drawing, **{key: take(value)}),
        )

    form = Form("Program")
    form.add("name", "Name", TextField(bind("name")))
    languages: dict[str, str] = {key: name for key, name in LANGUAGE_NAMES.items()}  # noqa: C416
    form.add("language", "Language", ChoiceField(bind("language"), languages))
    form.add("flags", "Flags", TextField(bind("flags"), "for the compiler, as in -O3"))
    columns = [Column("name", stretch=3), Column("type", PARAMETER_TYPES, 2), Column("default", stretch=2)]
    form.add("parameters", "Parameters", TableField(bind("parameters", _parameter_rows, _parameters), columns))
    form.add("requires", "Requires", TableField(bind("requires", _as_rows, _as_list), [Column("as in size >= 2")]))
    columns = [Column("record"), Column("field"), Column("type", _SCALARS)]
    form.add("types", "Record types", TableField(bind("types", _type_rows, _types), columns))
    form.add("files", "Files", TableField(bind("files", _as_rows, _as_list), [Column("a source or an input file")]))
    form.add("preamble", "Preamble: includes and helpers", CodeField(bind("preamble"), language))
    return form


def process_form(document: Document, name: str) -> Form:
    def bind(key: str, show: Callable[[Any], Any] = _same, take: Callable[[Any], Any] = _same) -> Binding[Any]:
        return Binding(
            document,
            key,
            lambda drawing: show(getattr(process_named(drawing, name), key)),
            lambda drawing, value: change_process(drawing, name, **{key: take(value)}),
        )

    def table(key: str, second: Column, default: str = "") -> TableField:
        binding = bind(key, lambda texts: list(texts.items()), lambda rows: _mapping(rows, default))
        return TableField(binding, [Column("name", stretch=2), second])

    def order(drawing: Drawing) -> str:
        return str([process.name for process in drawing.processes].index(name))

    form = Form("Process")
    rename: Binding[str] = Binding(document, "name", lambda _: name, lambda old, new: rename_process(old, name, new))
    form.add("name", "Name", NameField(rename))
    tip = "How many ranks run this process: an expression, or rest for all that the others leave."
    form.add("count", "Ranks", TextField(bind("count"), "1, size // 2 or rest", tip, lambda: [REST]))
    if (number := len(document.drawing.processes)) > 1:
        choices = {str(index): f"{index + 1} of {number} to be dealt ranks" for index in range(number)}
        binding = Binding(document, "order", order, lambda old, index: reorder_process(old, name, int(index)))
        form.add("order", "Order", ChoiceField(binding, choices))
    types = (*_SCALARS, *document.drawing.types)
    form.add("variables", "Variables", table("variables", Column("int, double[n], char[]", types, 3), "int"))
    form.add("constants", "Constants", table("constants", Column("expression", stretch=3)))
    columns = [Column("size, or auto", ("auto",)), Column("wraps: true or false", ("true", "false"))]
    form.add("grid", "Grid: a row for each dimension", TableField(bind("grid", _grid_rows, _grid), columns))
    form.add("groups", "Groups", table("groups", Column("as in coords[0]", stretch=3)))
    return form


def _same(value: Any) -> Any:
    return value


def _as_rows(texts: tuple[str, ...]) -> Rows:
    return [(text,) for text in texts]


def _as_list(rows: Rows) -> tuple[str, ...]:
    return tuple(row[0] for row in rows)


def _mapping(rows: Rows, default: str = "") -> dict[str, str]:
    texts: dict[str, str] = {}
    for name, text, *_ in rows:
        if name in texts:
            raise BadName(f"'{name}' is in this list already.", "Choose another name.")
        texts[name] = text or default
    return texts


def _parameter_rows(parameters: Mapping[str, Parameter]) -> Rows:
    return [(name, parameter.type, parameter.default) for name, parameter in parameters.items()]


def _parameters(rows: Rows) -> dict[str, Parameter]:
    types = _mapping(rows, "int")
    for kind in types.values():
        if kind not in PARAMETER_TYPES:
            raise EditRefused(f"A parameter cannot be '{kind}'.", f"Choose one of {', '.join(PARAMETER_TYPES)}.")
    return {name: Parameter(types[name], default or ("" if kind == "string" else "0")) for name, kind, default in rows}


def _type_rows(types: Mapping[str, Mapping[str, str]]) -> Rows:
    return [(name, *member) for name, members in types.items() for member in members.items() or [("", "")]]


def _types(rows: Rows) -> dict[str, dict[str, str]]:
    return {name: _mapping([row[1:] for row in rows if row[0] == name and row[1]], "int") for name in _as_list(rows)}


def _grid_rows(grid: Grid | None) -> Rows:
    return [(size, (*grid.wrap[index:], "")[0]) for index, size in enumerate(grid.dims)] if grid else []


def _grid(rows: Rows) -> Grid | None:
    wrap = tuple(row[1] or "false" for row in rows) if any(row[1] for row in rows) else ()
    return Grid(_as_list(rows), wrap) if rows else None

"""The forms of the program and of a process."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from codegen.edits.completion import completions
from codegen.edits.errors import BadName, EditRefused
from codegen.edits.processes import change_process, reorder_process
from codegen.edits.references import Sort
from codegen.edits.renaming import Named, rename
from codegen.edits.slots import process_named
from codegen.model.drawing import LANGUAGE_NAMES, PARAMETER_TYPES, Drawing, Grid, Language, Parameter
from groundwork.findings import Place
from ide.document import Document
from ide.properties.completing import Suggest, words
from ide.properties.fields import Binding, ChoiceField, CodeField, Column, NameField, Rows, TableField, TextField
from ide.properties.form import Form


def program_form(document: Document, language: Language) -> Form:
    def bind(key: str, show: Callable[[Any], Any] = _same, take: Callable[[Any], Any] = _same) -> Binding[Any]:
        return Binding(
            document,
            key,
            lambda drawing: show(getattr(drawing, key)),
            lambda drawing, value: replace(drawing, **{key: take(value)}),
        )

    form = Form("Program", "Select a process or a step to edit it here.")
    form.add("name", "Name", TextField(bind("name")))
    languages: dict[str, str] = {key: name for key, name in LANGUAGE_NAMES.items()}  # noqa: C416
    form.add("language", "Language", ChoiceField(bind("language"), languages))
    form.add("flags", "Flags", TextField(bind("flags"), "for the compiler, as in -O3"))
    columns = [Column("name", stretch=3), Column("type", words(*PARAMETER_TYPES), 2), Column("default", stretch=2)]
    form.add(
        "parameters",
        "Parameters",
        TableField(_renaming(bind("parameters", _parameter_rows, _parameters), "parameter"), columns),
    )
    form.add(
        "requires",
        "Requires",
        TableField(
            bind("requires", _as_rows, _as_list), [Column("as in size >= 2", _names(document, None, "requires"))]
        ),
    )
    columns = [Column("record"), Column("field"), Column("type", _names(document, None, "types."))]
    form.add("types", "Record types", TableField(_renaming(bind("types", _type_rows, _types), "record"), columns))
    form.add("files", "Files", TableField(bind("files", _as_rows, _as_list), [Column("a source or an input file")]))
    code = CodeField(bind("preamble"), language, lambda key, before: _names(document, None, f"preamble.{key}")(before))
    form.add("preamble", "Preamble: includes and helpers", code)
    return form


def process_form(document: Document, name: str) -> Form:
    def bind(key: str, show: Callable[[Any], Any] = _same, take: Callable[[Any], Any] = _same) -> Binding[Any]:
        return Binding(
            document,
            key,
            lambda drawing: show(getattr(process_named(drawing, name), key)),
            lambda drawing, value: change_process(drawing, name, **{key: take(value)}),
        )

    def table(sort: Sort, hint: str, default: str = "") -> TableField:
        key = f"{sort}s"
        binding = bind(key, lambda texts: list(texts.items()), lambda rows: _mapping(rows, default))
        return TableField(
            _renaming(binding, sort, name),
            [Column("name", stretch=2), Column(hint, _names(document, name, f"{key}."), 3)],
        )

    def order(drawing: Drawing) -> str:
        return str([process.name for process in drawing.processes].index(name))

    form = Form("Process")
    naming: Binding[str] = Binding(
        document, "name", lambda _: name, lambda old, new: rename(old, Named("process", name), new)
    )
    form.add("name", "Name", NameField(naming))
    tip = "How many ranks run this process: an expression, or rest for all that the others leave."
    form.add("count", "Ranks", TextField(bind("count"), "1, size // 2 or rest", tip, _names(document, name, "count")))
    if (number := len(document.drawing.processes)) > 1:
        choices = {str(index): f"{index + 1} of {number} to be dealt ranks" for index in range(number)}
        binding = Binding(document, "order", order, lambda old, index: reorder_process(old, name, int(index)))
        form.add("order", "Order", ChoiceField(binding, choices))
    form.add("variables", "Variables", table("variable", "int, double[n], char[]", "int"))
    form.add("constants", "Constants", table("constant", "expression"))
    columns = [
        Column("size, or auto", _names(document, name, "grid")),
        Column("wraps: true or false", words("true", "false")),
    ]
    form.add("grid", "Grid: a row for each dimension", TableField(bind("grid", _grid_rows, _grid), columns))
    form.add("groups", "Groups", table("group", "as in coords[0]"))
    return form


def _names(document: Document, process: str | None, key: str) -> Suggest:
    return lambda before: completions(document.drawing, Place(process=process, key=key), before)


def _renaming(table: Binding[Rows], sort: Sort, owner: str = "") -> Binding[Rows]:
    """A name typed over another is a renaming, which follows through."""

    def write(drawing: Drawing, rows: Rows) -> Drawing:
        old_rows = table.read(drawing)
        changed = [(old, new) for old, new in zip(old_rows, rows, strict=False) if old != new]
        if len(rows) == len(old_rows) and len(changed) == 1:
            old, new = changed[0]
            if old[1:] == new[1:] and not (sort == "record" and new[0] in drawing.types):
                return rename(drawing, Named(sort, old[0], owner), new[0])
            if sort == "record" and old[::2] == new[::2] and old[1] and new[1]:
                return rename(drawing, Named("field", old[1], old[0]), new[1])
        return table.write(drawing, rows)

    return replace(table, write=write)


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

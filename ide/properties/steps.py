"""The forms of a step, and of the channel or hub that joins steps."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from codegen.edits.completion import Offer, completions
from codegen.edits.renaming import Named, rename
from codegen.edits.slots import end_of_block, locate
from codegen.edits.steps import change_step, set_field, set_id, set_subject
from codegen.edits.wires import Link
from codegen.model.drawing import LANGUAGES, NO_DATA, Drawing, Language, Step
from codegen.model.kinds import FIELD_HELP, KINDS
from codegen.model.wiring import End, channels, hubs
from groundwork.findings import Place
from ide.commands import Commands
from ide.document import Document
from ide.panels.palette import fill_with_kinds
from ide.properties.fields import Binding, CodeField, NameField, TextField
from ide.properties.form import SUBJECT, Form

_SUBJECT_CAPTIONS = {
    "code": "Label",
    "set": "Assign",
    "swap": "Variables",
    "resize": "Array",
    "print": "Text",
    "require": "Condition",
    "wait": "Request",
    "for": "Loop",
    "parallel": "Loop",
    "while": "Condition",
    "if": "Condition",
}
_WHEN_BLANK = {
    "changes": "all that it names",
    "cost": "seconds, for simulation",
    "channel": "a name, or drag a wire",
    "to": "index of the receiver",
    "from": "index of the sender, or any",
    "mode": "standard",
    "request": "blocking",
    "sender": "not kept",
    "into": "in place",
    "op": "sum",
    "root": "0",
    "counts": "equal shares",
    "exclusive": "false",
    "over": "the whole process",
    "hub": "this process alone",
    "reduction": "as in sum(found)",
    "private": "all variables are shared",
    "schedule": "static",
    "chunk": "left to the schedule",
}


def step_form(document: Document, commands: Commands, step_id: str, language: Language) -> Form:
    found = locate(document.drawing, step_id)
    name, kind = found.step.kind, KINDS[found.step.kind]
    form = Form(name.capitalize(), kind.summary)
    if kind.example:
        form.add(SUBJECT, _SUBJECT_CAPTIONS.get(name, "Data"), _subject_field(document, found.step))
    for key in kind.fields:
        if key not in LANGUAGES:
            form.add(key, key.replace("_", " ").capitalize(), _key_field(document, step_id, key))
    if name == "code":
        names = partial(_suggestions, document, step_id)
        form.add("source", "", CodeField(_code_binding(document, step_id), language, names))
    if "else" in kind.blocks:

        def add_to_else(chosen: str) -> None:
            commands.add_step(chosen, end_of_block(document.drawing, step_id, "else"))

        button = QPushButton("Add a step to else")
        menu = QMenu(button)
        fill_with_kinds(menu, add_to_else)
        button.setMenu(menu)
        form.add_section("", button)
    naming: Binding[str] = Binding(document, "id", lambda _: step_id, lambda old, new: set_id(old, step_id, new))
    form.add("id", "Id", NameField(naming))
    form.fields["id"].setToolTip("Ties errors and trace events to this step.")
    return form


def link_form(document: Document, link: Link, name: str) -> Form:
    """With the main fields of all its steps, so that a new wire can be finished in one place."""
    form = Form(link.capitalize())
    naming: Binding[str] = Binding(
        document, "name", lambda _: name, lambda old, new: rename(old, Named(link, name), new)
    )
    form.add("name", "Name", NameField(naming))
    for process, step in link_members(document.drawing, link, name):
        form.add_section(f"{step.kind} in {process.name}")
        if KINDS[step.kind].example:
            form.add(f"{step.id} {SUBJECT}", "Data", _subject_field(document, step))
        for key in KINDS[step.kind].fields:
            if key in ("into", "to", "from", "op", "root"):
                form.add(f"{step.id} {key}", key.capitalize(), _key_field(document, step.id, key))
    return form


def link_members(drawing: Drawing, link: Link, name: str) -> list[End]:
    if link == "hub":
        return hubs(drawing)[name]
    ends = channels(drawing)[name]
    return list({step.id: (process, step) for process, step in ends.sends + ends.receives}.values())


def _subject_field(document: Document, step: Step) -> TextField:
    binding: Binding[str] = Binding(
        document,
        step.kind,
        lambda drawing: locate(drawing, step.id).step.subject,
        lambda drawing, text: set_subject(drawing, step.id, text),
    )
    tip = f"A variable, an element or a slice; {NO_DATA} for a signal." if step.kind in ("send", "receive") else ""
    return TextField(binding, f"as in {KINDS[step.kind].example}", tip, partial(_suggestions, document, step.id, None))


def _key_field(document: Document, step_id: str, key: str) -> TextField:
    binding: Binding[str] = Binding(
        document,
        key,
        lambda drawing: locate(drawing, step_id).step.fields.get(key, ""),
        lambda drawing, text: set_field(drawing, step_id, key, text),
    )
    return TextField(binding, _WHEN_BLANK.get(key, ""), FIELD_HELP[key], partial(_suggestions, document, step_id, key))


def _code_binding(document: Document, step_id: str) -> Binding[Mapping[str, str]]:
    def read(drawing: Drawing) -> Mapping[str, str]:
        return {key: text for key, text in locate(drawing, step_id).step.fields.items() if key in LANGUAGES}

    def with_code(texts: Mapping[str, str], step: Step) -> Step:
        others = {key: text for key, text in step.fields.items() if key not in LANGUAGES}
        return replace(step, fields={**others, **texts})

    return Binding(document, "code", read, lambda old, texts: change_step(old, step_id, partial(with_code, texts)))


def _suggestions(document: Document, step_id: str, key: str | None, before: str) -> list[Offer]:
    return completions(document.drawing, Place(step=step_id, key=key), before)

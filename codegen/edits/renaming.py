"""Renaming, which follows through every text that means the thing, and no other."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

from codegen.edits.errors import BadName, check_name
from codegen.edits.mentions import Mention, mentions, replaced, top_level_names
from codegen.edits.processes import change_process
from codegen.edits.references import SECTIONS, Named, declared_in, is_reserved, loops_among, references, type_at
from codegen.edits.slots import locate, process_named
from codegen.edits.texts import Text, rewrite_texts, syntax_of
from codegen.meaning import names
from codegen.model.drawing import NO_DATA, Drawing, walk
from codegen.model.wiring import channels, hubs
from groundwork.errors import UserError
from groundwork.findings import Place

__all__ = ["Named", "check_new_name", "rename", "substitute"]

_LABELS = ("channel", "hub", "request")

T = TypeVar("T")


def rename(drawing: Drawing, named: Named, new: str) -> Drawing:
    """Steps keep their ids, and code steps their labels."""
    new = new.strip()
    if new == named.name:
        return drawing
    check_new_name(drawing, named, new)
    return substitute(drawing, named, new)


def substitute(drawing: Drawing, named: Named, new: str) -> Drawing:
    """`rename` for a name that is known to be free."""

    def follow(text: Text) -> str:
        if named.sort in _LABELS:
            return new if _holds_label(text, named) else text.text
        if named.sort == "field":
            return replaced(text.text, _field_uses(drawing, text, named), new)
        if named.name not in text.text and new not in text.text:
            return text.text
        uses = [mention for mention, meaning in references(drawing, text) if meaning == named]
        _check_not_captured(drawing, text, named, new, uses)
        return replaced(text.text, uses, new)

    return _redeclared(rewrite_texts(drawing, follow), named, new)


def check_new_name(drawing: Drawing, named: Named, new: str) -> None:
    """Refuses a name that is malformed, reserved, or that of something else within the thing's reach."""
    sort = named.sort
    check = names.check_label if sort in _LABELS else names.check_word
    try:
        (check if sort in (*_LABELS, "process", "field") else names.check_name)(new, sort)
    except UserError as error:
        raise BadName(error.findings[0].message, error.findings[0].advice) from None
    if new == NO_DATA and sort not in _LABELS:
        raise BadName(f"'{new}' stands for no data, so it cannot name a {sort}.", f"Call it my_{new}.")
    for rival in _rivals(drawing, named):
        if rival != named:
            check_name(new, rival.sort, [rival.name])
            if sort == "channel" and rival.name.upper() == new.upper():
                raise BadName(f"'{new}' differs only in case from the channel '{rival.name}'.", "Choose another name.")


def _rivals(drawing: Drawing, named: Named) -> list[Named]:
    processes = [Named("process", process.name) for process in drawing.processes]
    shared = [Named("parameter", name) for name in drawing.parameters] + [Named("record", n) for n in drawing.types]
    everywhere = [each for process in drawing.processes for each in declared_in(process)]
    match named.sort:
        case "channel" | "hub":
            return [Named(named.sort, name) for name in (channels if named.sort == "channel" else hubs)(drawing)]
        case "request":
            steps = walk(process_named(drawing, named.owner).steps)
            return [Named("request", step.fields["request"], named.owner) for step in steps if "request" in step.fields]
        case "field":
            return [Named("field", name, named.owner) for name in drawing.types[named.owner]]
        case "process":
            return processes + [each for each in everywhere if each.sort == "group"]
        case "parameter" | "record":
            return shared + everywhere + loops_among(step for _, step in drawing.all_steps())
        case "loop variable":
            found = locate(drawing, named.owner)
            return [*shared, *declared_in(found.process), *loops_among((*found.ancestors, *walk([found.step])))]
    process = process_named(drawing, named.owner)
    return [
        *shared,
        *declared_in(process),
        *loops_among(walk(process.steps)),
        *(processes if named.sort == "group" else ()),
    ]


def _holds_label(text: Text, named: Named) -> bool:
    if not (text.step and text.process) or text.text.strip() != named.name:
        return False
    if named.sort == "request":
        return text.process.name == named.owner and (text.key == "request" or text.step.kind == "wait")
    return text.key == named.sort


def _field_uses(drawing: Drawing, text: Text, field: Named) -> list[Mention]:
    uses, type_of = [], cache(partial(type_at, drawing, text))
    in_code = text.syntax in ("c", "python")
    teams = {process.name for process in drawing.processes} | set(text.process.groups if text.process else ())
    for mention in mentions(text.text, text.syntax) if field.name in text.text else ():
        if mention.name != field.name or not mention.owners or mention.called:
            continue
        if mention.name in ("me", "count") and mention.owners[0] in teams and len(mention.owners) == 1:
            continue
        owner = type_of(mention.owners)
        if owner is None and in_code and not mention.quoted:
            if rival := next(
                (name for name, f in drawing.types.items() if field.name in f and name != field.owner), ""
            ):
                message = f"This '.{field.name}' may be that of a {field.owner} or of a {rival}."
                advice = f"Write the new name there and rename again; if it is that of a {rival}, put it back after."
                raise BadName(message, advice, _place(text, mention))
            owner = field.owner
        if owner == field.owner:
            uses.append(mention)
    return uses


def _check_not_captured(drawing: Drawing, text: Text, named: Named, new: str, uses: list[Mention]) -> None:
    """The new name must not come to mean something else, nor take the place of a name that code has made up."""
    if uses and is_reserved(replace(text, text=replaced(text.text, uses, new)), new):
        raise BadName(f"'{new}' has a meaning of its own in '{text.key}'.", "Choose another name.", text.place)
    if text.syntax not in ("c", "python") or not (uses or _sees(text, named)):
        return
    same = [mention for mention in mentions(text.text, text.syntax) if mention.name == new and not mention.owners]
    if same and ((uses and any(mention.own for mention in same)) or new in _defined_by_code(drawing, text)):
        message = f"This code has a '{new}' of its own."
        raise BadName(message, "Choose another name, or change the code first.", _place(text, same[0]))


def _sees(text: Text, named: Named) -> bool:
    if named.sort == "loop variable":
        return any(loop.id == named.owner for loop in text.loops)
    if named.sort in SECTIONS:
        return bool(text.process and text.process.name == named.owner)
    return named.sort == "record" or (named.sort == "parameter" and bool(text.step))


def _defined_by_code(drawing: Drawing, text: Text) -> set[str]:
    """In C, a step's own declarations hide the drawing's names. In Python they would be taken for them."""
    codes = [code for key, code in drawing.preamble.items() if syntax_of("code", key) == text.syntax]
    codes += [text.text] if text.syntax == "python" else []
    return set().union(*(top_level_names(code, text.syntax) for code in codes))


def _place(text: Text, mention: Mention) -> Place:
    return replace(text.place, step_line=text.text.count("\n", 0, mention.start) + 1)


def _redeclared(drawing: Drawing, named: Named, new: str) -> Drawing:
    def rekeyed(entries: Mapping[str, T]) -> dict[str, T]:
        return {new if name == named.name else name: value for name, value in entries.items()}

    layout = drawing.layout
    match named.sort:
        case "process":
            drawing = change_process(drawing, named.name, name=new)
            return replace(drawing, layout=replace(layout, processes=rekeyed(layout.processes)))
        case "hub":
            return replace(drawing, layout=replace(layout, hubs=rekeyed(layout.hubs)))
        case "parameter":
            return replace(drawing, parameters=rekeyed(drawing.parameters))
        case "record":
            return replace(drawing, types=rekeyed(drawing.types))
        case "field":
            return replace(drawing, types={**drawing.types, named.owner: rekeyed(drawing.types[named.owner])})
    if section := SECTIONS.get(named.sort):
        entries = getattr(process_named(drawing, named.owner), section)
        return change_process(drawing, named.owner, **{section: rekeyed(entries)})
    return drawing

"""A guess at how a name should be declared, from how it is used."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from codegen.edits.errors import BadName
from codegen.edits.mentions import Mention, mentions
from codegen.edits.processes import change_process
from codegen.edits.references import SECTIONS, Named, element_of, is_reserved, references, type_at
from codegen.edits.renaming import check_new_name
from codegen.edits.slots import process_named
from codegen.edits.texts import Text, all_texts
from codegen.model.drawing import NO_DATA, Drawing, Parameter, Process, listed_names
from codegen.model.kinds import KINDS, MODES
from codegen.model.wiring import channels, hubs
from groundwork.findings import Place

Use = tuple[Text, Mention]

_REAL = re.compile(r"(?<![\w.])(\d+\.|\.\d|\d+[eE][-+]?\d)|(?<!/)/(?!/)|\b(sqrt|time)\s*\(")
_DEFAULTS = {"int": "10", "double": "0.01", "string": MODES[0]}


@dataclass(frozen=True)
class Guess:
    named: Named  # a variable, a group or a parameter
    text: str  # its type, or a group's expression

    def __str__(self) -> str:
        return f"{self.named.sort} {self.named.name}: {self.text}"


def undeclared(drawing: Drawing, place: Place) -> list[Guess]:
    """For the names that the step or the declaration at `place` uses. Code may make up names of its own."""
    uses = list(_unknown(drawing))
    names = dict.fromkeys(
        mention.name
        for text, mention in uses
        if (text.place.process, text.place.step) == (place.process, place.step) and place.key in (None, text.key)
    )
    return [guess for name in names if (guess := _guess(drawing, place.process, name, uses))]


def guess_declaration(drawing: Drawing, process: str | None, name: str) -> Guess | None:
    """None where the name cannot be declared, being reserved or in use."""
    return _guess(drawing, process, name, list(_unknown(drawing)))


def declare(drawing: Drawing, guess: Guess) -> Drawing:
    named = guess.named
    check_new_name(drawing, replace(named, name=""), named.name)
    if named.sort == "parameter":
        parameter = Parameter(guess.text, _DEFAULTS[guess.text])
        return replace(drawing, parameters={**drawing.parameters, named.name: parameter})
    section = SECTIONS[named.sort]
    entries = getattr(process_named(drawing, named.owner), section)
    return change_process(drawing, named.owner, **{section: {**entries, named.name: guess.text}})


def _unknown(drawing: Drawing) -> Iterator[Use]:
    for text in all_texts(drawing):
        if text.syntax not in ("c", "python"):
            for index, (mention, meaning) in enumerate(references(drawing, text)):
                names_no_value = index == 0 and (text.syntax == "type" or text.starts_with_process)
                if not (meaning or mention.called or names_no_value or is_reserved(text, mention.name)):
                    yield text, mention


def _guess(drawing: Drawing, home: str | None, name: str, unknown: list[Use]) -> Guess | None:
    uses = [(text, each) for text, each in unknown if each.name == name and text.place.process == home]
    process = process_named(drawing, home) if home else None
    if process and any(text.key == "over" or each.member == "me" for text, each in uses):
        along = "coords[1]" if name.startswith("col") and process.grid and process.grid.dims[1:] else "coords[0]"
        guess = Guess(Named("group", name, process.name), along if process.grid else "me % 2")
    elif any(each.member == "count" for _, each in uses):
        return None  # a process, misspelt or yet to be drawn
    elif any(text.key == "mode" for text, _ in uses):
        guess = Guess(Named("parameter", name), "string")
    elif process and not _is_setting(uses):
        guess = Guess(Named("variable", name, process.name), _variable_type(drawing, process, name, uses))
    else:
        real = process and any(_is_real(drawing, text, _comparison(text, each)) for text, each in uses)
        guess = Guess(Named("parameter", name), "double" if real else "int")
    with suppress(BadName):
        check_new_name(drawing, replace(guess.named, name=""), name)
        return guess
    return None


def _is_setting(uses: list[Use]) -> bool:
    """Whether the name is a size or a limit that no step stores into."""
    if any(not text.step for text, _ in uses):
        return True
    if any(_is_data(*use) or _dimensions(*use) or use[1].member for use in uses):
        return False
    return any(
        text.step
        and (
            text.step.kind in ("for", "parallel", "resize", "require")
            or text.key in ("counts", "into_counts", "chunk")
            or (text.step.kind == "while" and re.search(r"[<>]=?\s*$", text.text[: mention.start]))
        )
        for text, mention in uses
    )


def _is_data(text: Text, mention: Mention) -> bool:
    assert text.step
    earlier, kind = text.text[: mention.start], KINDS[text.step.kind]
    if text.key in ("changes", "reduction", "private") or text.step.kind == "swap":
        return earlier.count("[") == earlier.count("]")
    stores = text.step.kind in ("set", "resize") or kind.family in ("send", "receive", "collective")
    return not earlier.strip() and (text.key in ("into", "sender") or (stores and text.key is None))


def _dimensions(text: Text, mention: Mention) -> int:
    if indices := re.match(r"\s*\[((?:[^\[\]]|\[[^\[\]]*\])*)", text.text[mention.start + len(mention.name) :]):
        return max(len(listed_names(indices[1])), 1)
    return bool(re.search(r"\b(len|sum)\s*\(\s*$", text.text[: mention.start]))


def _variable_type(drawing: Drawing, process: Process, name: str, uses: list[Use]) -> str:
    ndim = max((_dimensions(*use) for use in uses), default=0)
    fields = {mention.member for _, mention in uses if mention.member}
    element = next((record for record, has in drawing.types.items() if fields and fields <= has.keys()), None)
    for text, mention in uses:
        if not text.step or not _is_data(text, mention):
            continue
        kind, whole = text.step.kind, not _dimensions(text, mention) and not mention.member
        if text.key == "sender" and whole:
            return "int"
        dealt = kind in ("scatter", "alltoall") or (kind.endswith("gather") and text.key == "into")
        ndim = max(ndim, dealt)
        for other in _partners(drawing, text) if not mention.member else ():
            assert other.process
            declared = other.process.variables.get(other.text.strip(), "")
            if declared and whole and not dealt and "gather" not in kind:
                foreign = {each.name for each in mentions(declared, "type")[1:]} - drawing.parameters.keys()
                if other.process is process or not foreign:
                    return declared
            element = element or _element(drawing, other)
            if whole and "gather" not in kind:
                ndim = max(ndim, _free_axes(other))
    if not element:
        real = any(text.syntax == "expression" and _is_real(drawing, text, _comparison(text, m)) for text, m in uses)
        printed = any(re.search(rf"{name}:[^}}]*[.feg]", text.text) for text, _ in uses if text.syntax == "format")
        element = "double" if real or printed or ndim else "int"
    elif element == "int" and any(
        text.step and text.step.kind == "set" and _stores_real(drawing, text, each) for text, each in uses
    ):
        element = "double"
    return element + (f"[{',' * (ndim - 1)}]" if ndim else "")


def _partners(drawing: Drawing, text: Text) -> Iterator[Text]:
    """The data that this data is copied from or to."""
    step = text.step
    assert step
    if step.kind == "set":
        yield replace(text, text=text.text.partition("=")[2])
    elif step.kind == "swap":
        yield from (replace(text, text=each) for each in listed_names(text.text))
    elif text.key in (None, "into") and step.kind != "resize":
        ends = channels(drawing).get(step.fields.get("channel", ""))
        steps = [*ends.sends, *ends.receives] if ends else hubs(drawing).get(step.fields.get("hub", ""), [])
        for process, other in [(text.process, step), *steps]:
            for data in (other.subject, other.fields.get("into", "")):
                if data not in ("", NO_DATA) and (ends or other.kind == step.kind):
                    yield Text(data, "expression", None, process, other)


def _element(drawing: Drawing, text: Text) -> str | None:
    """None where the text is itself made of unknown names."""
    found = mentions(text.text, "expression")
    if re.fullmatch(r"\s*\w+(\[.*\]|\.\w+)*\s*", text.text) and found:
        path = [found[0].name, *(each.name for each in found if each.owners[:1] == (found[0].name,))]
        if element := type_at(drawing, text, path):
            return element
    if _is_real(drawing, text, text.text):
        return "double"
    known = any(meaning or each.name in ("me", "rank", "count", "size") for each, meaning in references(drawing, text))
    return "int" if known or not found else None


def _free_axes(text: Text) -> int:
    if not (text.process and (found := re.fullmatch(r"\s*(\w+)(?:\[(.*)\])?\s*", text.text))):
        return 0
    declared = text.process.variables.get(found[1], "")
    sizes = declared.partition("[")[2].rpartition("]")[0]
    ndim = ("[" in declared) * (len(listed_names(sizes)) or sizes.count(",") + 1)
    return max(ndim - sum(":" not in index for index in listed_names(found[2] or "")), 0)


def _stores_real(drawing: Drawing, text: Text, mention: Mention) -> bool:
    return _is_data(text, mention) and _is_real(drawing, text, text.text)


def _comparison(text: Text, mention: Mention) -> str:
    """The part of a condition that the name stands in."""
    if not text.step or text.step.kind not in ("while", "if", "require") or text.key:
        return ""
    return next(part for part in (*re.split(r"\b(?:and|or)\b", text.text), mention.name) if mention.name in part)


def _is_real(drawing: Drawing, text: Text, expression: str, hops: int = 3) -> bool:
    if _REAL.search(re.sub(r"\b(int|len)\s*\([^()]*\)", "", expression)):
        return True
    for each in mentions(re.sub(r"\b(int|len)\s*\([^()]*\)", "", expression), "expression"):
        parameter = drawing.parameters.get(each.name) if each.is_free else None
        declared = parameter.type if parameter else type_at(drawing, text, (*each.owners, each.name))
        constant = text.process.constants.get(each.name) if text.process and hops else None
        if element_of(declared or "") in ("float", "double") or (
            constant and _is_real(drawing, text, constant, hops - 1)
        ):
            return True
    return False

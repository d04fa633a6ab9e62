"""What the names in a drawing's texts refer to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from codegen.edits.mentions import Mention, mentions
from codegen.edits.texts import Text, all_texts, loop_variable
from codegen.model.drawing import REST, Drawing, Process, Step, listed_names
from codegen.model.kinds import MODES, SCHEDULES

Sort = Literal[
    "process",
    "parameter",
    "record",
    "field",
    "variable",
    "constant",
    "group",
    "loop variable",
    "channel",
    "hub",
    "request",
]
SECTIONS: dict[Sort, str] = {"variable": "variables", "constant": "constants", "group": "groups"}
PEER = "r"  # in `counts`, the rank whose share is asked for


@dataclass(frozen=True)
class Named:
    """`owner` is the process of a variable, constant, group or request, the record of a field, or a loop's step id."""

    sort: Sort
    name: str
    owner: str = ""


def declared_in(process: Process) -> Iterator[Named]:
    for sort, section in SECTIONS.items():
        yield from (Named(sort, name, process.name) for name in getattr(process, section))


def loops_among(steps: Iterable[Step]) -> list[Named]:
    return [Named("loop variable", name, step.id) for step in steps if (name := loop_variable(step))]


def references(drawing: Drawing, text: Text) -> Iterator[tuple[Mention, Named | None]]:
    """Each name that is neither a member nor the code's own, with the declaration that it means, if any."""
    free = [mention for mention in mentions(text.text, text.syntax) if mention.is_free]
    for mention in free:
        yield mention, _meaning(drawing, text, mention, mention is free[0])


def _meaning(drawing: Drawing, text: Text, mention: Mention, first: bool) -> Named | None:
    name, process, step = mention.name, text.process, text.step
    is_process = any(other.name == name for other in drawing.processes)
    in_code = text.syntax in ("c", "python")
    if first and text.syntax == "type":
        return Named("record", name) if name in drawing.types else None
    if first and step and text.key is None and loop_variable(step):
        return Named("loop variable", name, step.id)
    if first and text.starts_with_process:
        return Named("process", name) if is_process else None
    if process and (text.key == "over" or mention.member in ("me", "count")):
        if name in process.groups:
            return Named("group", name, process.name)
        if is_process and (mention.member == "count" or name == process.name or in_code):
            return Named("process", name)
    if mention.member == "count" and is_process and not in_code:
        return Named("process", name)
    if in_code and name in drawing.types:
        return Named("record", name)
    if (in_code and not step) or (mention.called and not in_code) or is_reserved(text, name):
        return None
    for loop in reversed(text.loops):
        if loop_variable(loop) == name:
            return Named("loop variable", name, loop.id)
    if process and text.key not in ("count", "mode", "schedule"):
        if name in process.variables:
            return Named("variable", name, process.name)
        if name in process.constants:
            return Named("constant", name, process.name)
    return Named("parameter", name) if name in drawing.parameters else None


def is_reserved(text: Text, name: str) -> bool:
    """Whether the word has a meaning of its own in this one field."""
    if text.key in ("counts", "into_counts"):
        return name == PEER
    if text.key == "schedule":
        return name in SCHEDULES
    return (text.key == "mode" and name in MODES) or (text.key == "count" and name == REST == text.text.strip())


def element_of(declared: str) -> str:
    return declared.partition("[")[0].strip()


def type_at(drawing: Drawing, text: Text, path: Sequence[str], hops: int = 4) -> str | None:
    """The element type of `bodies[i].pos`, given as its names. None where that cannot be told."""
    element = None
    if text.syntax in ("c", "python") and path[0] and hops:
        element = _local_type(drawing, text, path[0], hops)
    if not element and text.process and path[0] in text.process.variables:
        element = element_of(text.process.variables[path[0]])
    for name in path[1:]:
        declared = drawing.types.get(element or "", {}).get(name)
        element = element_of(declared) if declared else None
    return element


def _local_type(drawing: Drawing, text: Text, name: str, hops: int) -> str | None:
    if text.syntax == "c":
        declarations = re.findall(rf"\b(\w+)(?:\s+|\s*[*&]+\s*)(?:\w+\s*,[\s*]*)?{name}\s*[=;,:)\[]", text.text)
        types = set(declarations) - {"auto", "return", "else"}
        if len(types) == 1 and (types <= drawing.types.keys() or not types & _values(text)):
            return str(types.pop())
    elif name in ("np", "MPI") or re.search(rf"\bimport\b.*\b{name}\b", text.text + drawing.preamble.get("python", "")):
        return "module"
    if text.process and name in text.process.variables:
        return None
    if text.syntax == "python" and len(passed := set(_argument_types(drawing, text, name, hops))) == 1:
        return passed.pop()
    alias = re.search(rf"\b{name}\s*(?:=|:|\sin\s)[\s&]*([\w.]+)", text.text)
    return type_at(drawing, text, alias[1].split("."), hops - 1) if alias else None


def _argument_types(drawing: Drawing, text: Text, name: str, hops: int) -> Iterator[str]:
    """What the code steps pass for the parameters of this name, in the Python functions that the text defines."""
    for function, parameters in re.findall(r"\bdef\s+(\w+)\s*\(([^()]*)\)", text.text):
        if name in (names := listed_names(parameters)):
            for caller in all_texts(drawing):
                calls = re.findall(rf"(?<!def )\b{function}\(([^\n]*)", caller.text) if caller.key == "python" else []
                for call in calls:
                    argument = "".join(listed_names(call)[names.index(name) :][:1])
                    path = re.match(r"[\w.]+", re.sub(r"\[[^\[\]]*\]", "", argument))
                    if path and (element := type_at(drawing, caller, path[0].split("."), hops - 1)):
                        yield element


def _values(text: Text) -> set[str]:
    return {each.name for each in declared_in(text.process)} if text.process else set()

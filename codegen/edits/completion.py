"""The names to offer while a field or a line is being typed. Nothing here needs the drawing to be valid."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from codegen.edits.guessing import Guess, declare, guess_declaration, undeclared
from codegen.edits.mentions import mentions, top_level_names
from codegen.edits.references import PEER, element_of, type_at
from codegen.edits.slots import Slot, locate, process_named
from codegen.edits.texts import Text, loop_variable, syntax_of
from codegen.edits.typing import key_words, open_field
from codegen.expressions.compiler import FUNCTIONS
from codegen.expressions.types import STORABLE
from codegen.model.drawing import NO_DATA, REST, Drawing, Process, Step, walk
from codegen.model.kinds import ANY, CASES, COUNTING, FIELD_HELP, KINDS, LOOP_OPERATIONS, MODES, OPERATIONS, SCHEDULES
from codegen.model.wiring import RECEIVING_KINDS, SENDING_KINDS, channels, hubs
from groundwork.findings import Place

__all__ = [
    "Guess",
    "Offer",
    "completions",
    "declare",
    "guess_declaration",
    "line_completions",
    "typed_word",
    "undeclared",
]

_IN_PROCESS = {
    "me": "this rank's index in its process",
    "count": "the number of ranks of this process",
    "rank": "this rank's index in the whole job",
}
_ON_GRID = {"coords": "this rank's place on the grid: coords[d]", "dims": "the grid's extent: dims[d]"}
_WRITTEN = ("receive", "swap", "resize", "set")  # kinds whose subject starts with a variable
_CURSOR = "cursor_"


@dataclass(frozen=True)
class Offer:
    text: str  # takes the place of `typed_word`
    sort: str  # "variable", "function", "channel", "keyword" and so on
    detail: str = ""


def typed_word(before: str) -> str:
    """The part of a name that stands just before the cursor."""
    return re.split(r"\W", before[-200:])[-1]


def completions(drawing: Drawing, place: Place, before: str = "") -> list[Offer]:
    """For the field at `place`, given its text up to the cursor. The nearest names come first."""
    key = place.key
    if place.step:
        found = locate(drawing, place.step)
        text = Text(before, syntax_of(found.step.kind, key), key, found.process, found.step, _loops(found.ancestors))
    else:
        section, _, name = (key or "").partition(".")
        process = process_named(drawing, place.process) if place.process else None
        text = Text(before, "type" if section in ("variables", "types") else "expression", key, process)
        text = replace(text, syntax=syntax_of("code", name)) if section == "preamble" else text
    return _matching(_offers(drawing, text), before)


def line_completions(drawing: Drawing, slot: Slot, before: str = "") -> list[Offer]:
    """For a line that `codegen.edits.typing` is to read."""
    process, parent = process_named(drawing, slot.process), locate(drawing, slot.parent) if slot.parent else None
    loops = _loops((*parent.ancestors, parent.step)) if parent else ()
    if not (field := open_field(before)):
        if slot.block == CASES:
            return _matching([Offer("receive", "kind", KINDS["receive"].summary)], before)
        return _matching([*(Offer(n, "kind", kind.summary) for n, kind in KINDS.items()), *_variables(process)], before)
    kind, key, typed = field
    earlier = typed.removesuffix(typed_word(typed))
    text = Text(typed, syntax_of(kind, key or None), key or None, process, Step("", kind), loops)
    ended = re.search(r"[\w)\]]\s+$", earlier) and earlier.split()[-1] not in ("if", "else", "and", "or", "not", "in")
    before_range = kind in COUNTING and not key and ")" not in earlier
    if (
        text.syntax != "format"
        and not before_range
        and kind != "for"
        and (ended or not (key or KINDS[kind].example or earlier))
    ):
        used = before.split()[:-1] if typed_word(before) else before.split()
        words = {word: key for word, key in key_words(kind).items() if word not in used}
        return _matching((Offer(word, "keyword", FIELD_HELP[key]) for word, key in words.items()), before)
    if re.search(r"\b(hub|on)\s", before) and KINDS[kind].family == "collective":
        text = replace(text, step=Step("", kind, fields={"hub": "?"}))
    return _matching(_offers(drawing, text), before)


def _loops(steps: Iterable[Step]) -> tuple[Step, ...]:
    return tuple(step for step in steps if step.kind in COUNTING)


def _matching(offers: Iterable[Offer], before: str) -> list[Offer]:
    word, unique = typed_word(before).lower(), dict[str, Offer]()
    for offer in offers:
        if offer.text.lower().startswith(word):
            unique.setdefault(offer.text, offer)
    return list(unique.values())


def _offers(drawing: Drawing, text: Text) -> Iterable[Offer]:
    earlier = text.text.removesuffix(typed_word(text.text))
    if text.syntax == "words" or text.key in ("mode", "over", "schedule"):
        return _choices(drawing, text)
    seen = mentions(earlier + _CURSOR, text.syntax)
    if not seen or seen[-1].name != _CURSOR or (text.syntax != "format" and _in_open_string(earlier)):
        return ()  # within a comment, a string, or the plain part of a print text
    if owners := seen[-1].owners:
        return _members(drawing, text, owners)
    kind, start = text.step.kind if text.step and text.key is None else "", not earlier.strip()
    if text.syntax == "type" and start:
        records = takewhile(lambda name: text.key != f"types.{name}", drawing.types)
        return [*(Offer(name, "type") for name in STORABLE), *(_record(drawing, name) for name in records)]
    if (text.key or "").startswith("types."):
        return ()
    if text.process and text.key in ("reduction", "private"):
        if text.key == "reduction" and earlier.count("(") == earlier.count(")"):
            return [Offer(name, "keyword", f"{name}(variable)") for name in LOOP_OPERATIONS]
        return [offer for offer in _variables(text.process) if offer.detail.strip() in STORABLE]
    if kind in COUNTING and "(" not in earlier:
        return [Offer(word, "keyword") for word in ("in", "range")[len(earlier.split()) - 1 :][:1] if not start]
    if text.starts_with_process and start:
        return _processes(drawing.processes)
    writes = kind in _WRITTEN or text.key in ("into", "sender", "changes")
    if text.process and writes and (start or (earlier.rstrip().endswith(",") and "[" not in earlier)):
        return [*_targets(text.process, kind or text.key), *_special(text, start)]
    return [*_special(text, start), *_names(drawing, text)]


def _in_open_string(earlier: str) -> bool:
    line = re.sub(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", "", earlier.rpartition("\n")[2])
    return bool(re.search("[\"']", line))


def _choices(drawing: Drawing, text: Text) -> Iterable[Offer]:
    assert text.process and text.step
    process, kind = text.process, text.step.kind
    match text.key:
        case "channel":
            return _channels(drawing, process, text.step)
        case "hub":
            return [Offer(n, "hub", ", ".join(dict.fromkeys(p.name for p, _ in on))) for n, on in hubs(drawing).items()]
        case "op":
            return [Offer(name, "keyword") for name in OPERATIONS]
        case "exclusive":
            return [Offer(name, "keyword") for name in ("true", "false")]
        case "over":
            return [Offer(name, "group", value) for name, value in process.groups.items()]
        case "mode" | "schedule":
            texts = (Offer(name, "parameter", "string") for name, p in drawing.parameters.items() if p.type == "string")
            return [*(Offer(name, "keyword") for name in (MODES if text.key == "mode" else SCHEDULES)), *texts]
    steps = walk(process.steps) if text.key == "request" or kind == "wait" else ()
    return [Offer(s.fields["request"], "request") for s in steps if "request" in s.fields and s.id != text.step.id]


def _channels(drawing: Drawing, process: Process, step: Step) -> list[Offer]:
    """Those that the step may join, and first those that still lack its end."""
    offers = []
    for name, ends in channels(drawing).items():
        sends, receives = ([p.name for p, other in end if other.id != step.id] for end in (ends.sends, ends.receives))
        mine = [*(sends if step.kind in SENDING_KINDS else ()), *(receives if step.kind in RECEIVING_KINDS else ())]
        if (sends or receives) and set(mine) <= {process.name}:
            offers.append((bool(mine), Offer(name, "channel", f"{(*sends, '?')[0]} to {(*receives, '?')[0]}")))
    return [offer for _, offer in sorted(offers, key=lambda entry: entry[0])]


def _members(drawing: Drawing, text: Text, owners: tuple[str, ...]) -> list[Offer]:
    process, name = text.process, owners[0] if len(owners) == 1 else ""
    if fields := drawing.types.get(type_at(drawing, text, owners) or ""):
        return [Offer(field, "field", declared) for field, declared in fields.items()]
    count = Offer("count", "member", f"the number of ranks of {name}")
    if process and name in (process.name, *process.groups):
        return [Offer("me", "member", f"this rank's index in {name}"), count]
    return [count] if any(other.name == name for other in drawing.processes) else []


def _special(text: Text, start: bool) -> Iterator[Offer]:
    step = text.step
    if text.key == "from" and start:
        yield Offer(ANY, "keyword", "whichever rank sends first")
    if text.key in ("to", "from"):
        yield Offer("none", "keyword", "nobody")
    if text.key in ("counts", "into_counts"):
        yield Offer(PEER, "built-in", "the rank whose share this is")
    if text.key == "count" and start:
        yield Offer(REST, "keyword", "all ranks that the other processes leave")
    if text.key == "grid" and start:
        yield Offer("auto", "keyword", "share what the other dimensions leave")
    if step and text.key is None and start and KINDS[step.kind].family in ("send", "receive", "collective"):
        yield Offer(NO_DATA, "keyword", "no data")


def _targets(process: Process, use: str | None) -> Iterator[Offer]:
    for offer in _variables(process):
        sized_later = re.search(r"\[[\s,]*\]", offer.detail)
        whole = offer.detail.strip() == element_of(offer.detail) in ("int", "long")
        if (use != "resize" or sized_later) and (use != "sender" or whole):
            yield offer


def _names(drawing: Drawing, text: Text) -> Iterator[Offer]:
    in_code = text.syntax in ("c", "python")
    process = text.process if text.key != "count" else None
    if in_code:
        for key, code in drawing.preamble.items():
            if syntax_of("code", key) == text.syntax:
                yield from (Offer(name, "preamble") for name in sorted(top_level_names(code, text.syntax)))
        yield from (_record(drawing, name) for name in drawing.types)
        if not text.step:
            return
    yield from (Offer(name, "loop variable", s.subject) for s in reversed(text.loops) if (name := loop_variable(s)))
    if process:
        yield from _variables(process) if text.step else ()
        constants = ((name, value) for name, value in process.constants.items() if text.key != f"constants.{name}")
        yield from (Offer(name, "constant", value) for name, value in constants)
    yield from (Offer(name, "parameter", f"{p.type} = {p.default}") for name, p in drawing.parameters.items())
    if process:
        built_in = {**_IN_PROCESS, **(_ON_GRID if process.grid else {})}
        yield from (Offer(name, "built-in", detail) for name, detail in built_in.items())
        yield from (Offer(name, "group", value) for name, value in process.groups.items())
    yield Offer("size", "built-in", "the job's number of ranks")
    above = takewhile(lambda other: other is not text.process, drawing.processes)
    yield from _processes((p for p in above if p.count != REST) if text.key == "count" else drawing.processes)
    for name, usage in FUNCTIONS.items():
        if (name not in ("at", "neighbor") or (process and process.grid)) and (name != "time" or text.step):
            yield Offer(name, "function", usage)
    if in_code:
        yield Offer("fail", "function", 'fail("text")')
        yield from [Offer("np", "built-in", "numpy")] if text.syntax == "python" else ()
    else:
        yield from (Offer(name, "keyword") for name in ("true", "false"))


def _variables(process: Process) -> list[Offer]:
    return [Offer(name, "variable", declared) for name, declared in process.variables.items()]


def _processes(processes: Iterable[Process]) -> list[Offer]:
    return [Offer(process.name, "process", f"count: {process.count}") for process in processes]


def _record(drawing: Drawing, name: str) -> Offer:
    return Offer(name, "record", ", ".join(drawing.types[name]))

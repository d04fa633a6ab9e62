"""Finding text in a drawing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from codegen.edits.texts import all_texts
from codegen.edits.typing import line_of
from codegen.model.drawing import Drawing
from codegen.model.labels import label, place_of
from groundwork.findings import Place

MAX_HITS = 1000


@dataclass(frozen=True)
class Hit:
    place: Place  # in code, with the line
    line: str  # the line of text that holds it
    start: int  # within that line
    end: int


def search(drawing: Drawing, wanted: str, *, match_case: bool = False, whole_word: bool = False) -> list[Hit]:
    """The first MAX_HITS, in reading order. A step is also found by how it reads, as with "receive x from"."""
    if not wanted.split():
        return []
    words = r"\s+".join(map(re.escape, wanted.split()))
    pattern = re.compile(rf"(?<!\w){words}(?!\w)" if whole_word else words, 0 if match_case else re.IGNORECASE)
    hits = list(islice(_hits(drawing, pattern), MAX_HITS))
    seen = {hit.place.step for hit in hits}
    for process, step in drawing.all_steps():
        if step.id not in seen and (found := pattern.search(label(step)) or pattern.search(line_of(step))):
            hits.append(Hit(place_of(process, step), found.string, *found.span()))
    processes = {process.name: index for index, process in enumerate(drawing.processes)}
    steps = {step.id: index for index, (_, step) in enumerate(drawing.all_steps())}
    hits.sort(key=lambda hit: (processes.get(hit.place.process or "", -1), steps.get(hit.place.step or "", -1)))
    return hits[:MAX_HITS]


def _hits(drawing: Drawing, pattern: re.Pattern[str]) -> Iterator[Hit]:
    for place, text in _declarations(drawing):
        yield from (Hit(place, text, *found.span()) for found in pattern.finditer(text))
    for each in all_texts(drawing):
        if each.step or (each.key or "").partition(".")[0] not in ("types", "groups", "constants", "variables"):
            for number, line in enumerate(each.text.split("\n"), start=1):
                for found in pattern.finditer(line):
                    in_code = number if each.syntax in ("c", "python") else None
                    yield Hit(replace(each.place, step_line=in_code), line, *found.span())


def _declarations(drawing: Drawing) -> Iterator[tuple[Place, str]]:
    yield Place(key="name"), drawing.name
    for name, parameter in drawing.parameters.items():
        yield Place(key=f"parameters.{name}"), f"{name}: {parameter.type} = {parameter.default}"
    for name, fields in drawing.types.items():
        yield Place(key=f"types.{name}"), f"{name}: {', '.join(map(': '.join, fields.items()))}"
    for index, name in enumerate(drawing.files):
        yield Place(key=f"files.{index}"), name
    yield Place(key="flags"), drawing.flags
    for process in drawing.processes:
        yield Place(process=process.name), process.name
        for section in ("groups", "constants", "variables"):
            for name, text in getattr(process, section).items():
                yield Place(process=process.name, key=f"{section}.{name}"), f"{name}: {text}"

"""The parts of a drawing. Nothing here is changed in place: an edit makes a new drawing that shares the rest."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

Language = Literal["c", "cpp", "python"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
LANGUAGE_NAMES: dict[Language, str] = {"c": "C", "cpp": "C++", "python": "Python"}

PARAMETER_TYPES = ("int", "double", "string")
NO_DATA = "null"  # the subject of a send or receive that is only a signal
NO_NAMES = "[]"  # `changes` of a code step that changes nothing; leaving it out means all that it names
REST = "rest"
MAX_NESTING = 16  # of steps within steps


@dataclass(frozen=True)
class Step:
    """`subject` is the text after the kind. Lists of names (`swap`, `changes`) are held as "a, b"."""

    id: str
    kind: str
    subject: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)  # only those that are filled in
    blocks: Mapping[str, tuple["Step", ...]] = field(default_factory=dict)  # only those that hold steps


@dataclass(frozen=True)
class Grid:
    dims: tuple[str, ...]  # expressions, or "auto"
    wrap: tuple[str, ...] = ()  # one condition for each dimension, or none at all


@dataclass(frozen=True)
class Process:
    name: str
    count: str = REST
    grid: Grid | None = None
    groups: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Parameter:
    type: str
    default: str


@dataclass(frozen=True)
class Layout:
    processes: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    hubs: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    folded: tuple[str, ...] = ()  # step ids


@dataclass(frozen=True)
class Drawing:
    name: str = "untitled"
    language: Language = "c"
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    requires: tuple[str, ...] = ()
    types: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    preamble: Mapping[str, str] = field(default_factory=dict)  # by language
    files: tuple[str, ...] = ()
    flags: str = ""
    processes: tuple[Process, ...] = ()
    layout: Layout = field(default_factory=Layout)

    def all_steps(self) -> Iterator[tuple[Process, Step]]:
        for process in self.processes:
            for step in walk(process.steps):
                yield process, step


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """The steps and all within them, in reading order."""
    for step in steps:
        yield step
        for name in sorted(step.blocks, key=lambda name: name == "else"):
            yield from walk(step.blocks[name])


def listed_names(text: str) -> list[str]:
    """The items of "a, u[i, j]": commas within brackets do not separate."""
    if text == NO_NAMES:
        return []
    items, depth = [""], 0
    for character in text:
        depth += (character in "[(") - (character in "])")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def code_key(texts: Mapping[str, str], language: Language) -> str | None:
    """Which text of a code step or a preamble serves the language: C++ falls back on C."""
    return next((key for key in (language, "c" if language == "cpp" else language) if key in texts), None)

"""What the gallery holds: the examples and the labs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from codegen.examples import Example, all_examples
from codegen.model.drawing import Drawing
from codegen.storage.files import load_drawing
from groundwork.files import read_text
from ide.workflows.labs.library import files_in, shipped_labs
from ide.workflows.labs.programs import find_program
from ide.workflows.labs.reading import load_lab
from ide.workflows.own_code.selecting import is_code

_SIMPLEST = ("ring", "pi", "farm", "pipeline", "ping-pong", "mandelbrot", "heat", "life")

Contents = tuple[str, Drawing | str]  # a summary, and what the picture shows


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str  # until it has been read
    read: Callable[[], Contents]  # off the GUI thread
    open: Callable[[], object]


@dataclass(frozen=True)
class Section:
    heading: str
    hint: str
    entries: list[Entry]


def sections(open_example: Callable[[str], None], start_lab: Callable[[Path, str], None]) -> list[Section]:
    def entries(drawn: bool) -> list[Entry]:
        return [
            Entry(each.name, each.summary, partial(_of_example, each), partial(open_example, each.name))
            for each in sorted(all_examples(), key=_place_of)
            if each.is_drawing == drawn
        ]

    labs = [
        Entry(name, "", partial(_of_lab, folder), partial(start_lab, folder, name))
        for name, folder in shipped_labs().items()
    ]
    return [
        Section("Drawings", "Click one to open it, then press Run to see its timeline.", entries(drawn=True)),
        Section("Programs written by hand", "They run and are traced as drawings are.", entries(drawn=False)),
        Section("Labs", "Exercises with instructions and a Check button. Each is copied to a folder of yours.", labs),
    ]


def _place_of(example: Example) -> int:
    return _SIMPLEST.index(example.name) if example.name in _SIMPLEST else len(_SIMPLEST)


def _of_example(example: Example) -> Contents:
    return example.summary, _shown(example.path)


def _of_lab(folder: Path) -> Contents:
    lab = load_lab(folder)
    return lab.summary, _shown(find_program(lab.starter))


def _shown(program: Path) -> Drawing | str:
    """Of sources, the longest from its middle on: they all begin alike."""
    if not program.is_dir():
        return load_drawing(program).drawing
    texts = [read_text(path) for path in files_in(program) if is_code(path)]
    lines = [line for line in max(texts, key=len).splitlines() if line.strip()]
    return "\n".join(lines[len(lines) // 2 :])

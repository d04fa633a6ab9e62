"""Bringing parts of one drawing into another: what pasting and patterns share."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from codegen.edits.errors import MisplacedStep
from codegen.edits.mentions import top_level_names
from codegen.edits.processes import change_process
from codegen.edits.references import SECTIONS, Named, declared_in
from codegen.edits.renaming import substitute
from codegen.edits.slots import Slot, process_named
from codegen.edits.steps import insert_step, set_folded
from codegen.edits.texts import all_texts, syntax_of
from codegen.meaning.names import BUILT_IN, KEYWORDS, MAX_LENGTH
from codegen.model.drawing import Drawing, Process, Step, walk
from codegen.model.identity import new_id, unused_name
from codegen.storage.reader import MAX_STEPS


def words_in(drawing: Drawing) -> set[str]:
    """All that is declared, and every word that a new declaration could give another meaning."""
    words = {*drawing.parameters, *drawing.types}
    for process in drawing.processes:
        words |= {process.name, *(named.name for named in declared_in(process))}
    return words.union(*(re.findall(r"\w+", text.text) for text in all_texts(drawing)))


def with_fresh_names(part: Drawing, clashing: Iterable[Named], drawing: Drawing) -> Drawing:
    """`part`, with these things under names that neither drawing uses."""
    taken = {word.lower() for word in (*words_in(part), *words_in(drawing), *KEYWORDS, *BUILT_IN)}
    for named in clashing:
        stem = (named.name.rstrip("0123456789") or named.name)[: MAX_LENGTH - 4]
        number = unused_name(stem.lower(), {*taken, stem.lower()})[len(stem) :]
        taken.add(stem.lower() + number)
        part = substitute(part, named, stem + number)
    return part


def same_but_for_case(name: str, others: Iterable[str]) -> bool:
    return name.upper() in map(str.upper, others)


def add_shared(drawing: Drawing, part: Drawing) -> Drawing:
    """Add the parameters, records, conditions and preamble that the drawing lacks."""
    preamble = dict(drawing.preamble)
    for key, text in part.preamble.items():
        syntax = syntax_of("code", key)
        # A helper that is there already is not defined twice, also where one of the two was edited since.
        if not top_level_names(text, syntax) & top_level_names(preamble.get(key, ""), syntax):
            preamble[key] = "\n\n".join(filter(None, (preamble.get(key), text)))
    return replace(
        drawing,
        parameters={**drawing.parameters, **part.parameters, **drawing.parameters},
        types={**drawing.types, **part.types, **drawing.types},
        requires=(*drawing.requires, *(text for text in part.requires if text not in drawing.requires)),
        preamble=preamble,
    )


def add_declarations(drawing: Drawing, name: str, source: Process) -> Drawing:
    """What the process has declared already stays as it is."""
    process = process_named(drawing, name)
    sections = {
        section: {**own, **getattr(source, section), **own}
        for section in SECTIONS.values()
        for own in [getattr(process, section)]
    }
    return change_process(drawing, name, grid=process.grid or source.grid, **sections)


def add_steps(
    drawing: Drawing, slot: Slot, steps: Sequence[Step], folded: Collection[str] = ()
) -> tuple[Drawing, list[str]]:
    """The steps get fresh ids. Also gives those of the outermost."""
    taken = {step.id for _, step in drawing.all_steps()}
    if len(taken) + len(list(walk(steps))) > MAX_STEPS:
        raise MisplacedStep(f"A drawing has at most {MAX_STEPS:,} steps.", "Use loops or code steps.")
    folds = []

    def fresh(step: Step) -> Step:
        taken.add(step_id := new_id(step, taken))
        if step.id in folded:
            folds.append(step_id)
        return replace(step, id=step_id, blocks={key: tuple(map(fresh, inner)) for key, inner in step.blocks.items()})

    added = list(map(fresh, steps))
    drawing = insert_step(drawing, slot, *added)
    for step_id in folds:
        drawing = set_folded(drawing, step_id, True)
    return drawing, [step.id for step in added]

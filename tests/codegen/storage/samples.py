"""The sample of format 1, and random drawings whose text is as awkward for YAML as can be."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from hypothesis import strategies as st

from codegen.model.drawing import LANGUAGES, NO_DATA, Drawing, Grid, Layout, Parameter, Process, Step
from codegen.model.kinds import KINDS

SAMPLE = Path(__file__).with_name("format-1.loom.yaml")

AWKWARD = [
    *"#:-?,[]{}&*!|>'\"%@`\\~=< \t\n\r\0\x1b\x85\xa0\u2028\ufeffé😀",
    *("a", "x y", ": ", " #", "- ", "---", "...", "null", "true", "1e3", "010", "<<", "\n\n", "\n  ", "id"),
]
texts = st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
filled = texts.filter(str.strip)
code = filled.map(str.rstrip)
name_lists = st.sampled_from(["a", "u, v", "a[i, j], b[1:2]", "null, true", "a #b"])


def named(values):
    return st.dictionaries(texts, values, max_size=2)


def several(values, at_most=2):
    return st.lists(values, max_size=at_most).map(tuple)


def field_text(key):
    return code if key in LANGUAGES else name_lists | st.just("[]") if key == "changes" else filled


@st.composite
def steps(draw, depth=0):
    kind = draw(st.sampled_from(list(KINDS)))
    spec = KINDS[kind]
    subject = draw(name_lists if kind == "swap" else texts | st.just(NO_DATA)) if spec.example else ""
    fields = {key: draw(field_text(key)) for key in spec.fields if draw(st.booleans())}
    blocks = {name: block for name in spec.blocks if depth < 2 and (block := draw(several(steps(depth + 1))))}
    return Step(draw(st.just(kind) | filled), kind, subject, fields, blocks)


def with_distinct_ids(drawing):
    seen, numbers = set(), count(2)

    def visit(step):
        step_id = step.id
        while step_id in seen:
            step_id = f"{step.id}-{next(numbers)}"
        seen.add(step_id)
        return replace(step, id=step_id, blocks={name: tuple(map(visit, b)) for name, b in step.blocks.items()})

    return replace(drawing, processes=tuple(replace(p, steps=tuple(map(visit, p.steps))) for p in drawing.processes))


points = named(st.tuples(st.integers(-9999, 9999), st.integers(-9999, 9999)))
grids = st.none() | st.builds(Grid, several(texts), several(texts))
processes = st.builds(Process, texts, texts, grids, named(texts), named(texts), named(texts), several(steps(), 4))
drawings = st.builds(
    Drawing,
    name=texts,
    language=st.sampled_from(LANGUAGES),
    parameters=named(st.builds(Parameter, st.sampled_from(["int", "double", "string"]), texts)),
    requires=several(texts),
    types=named(named(texts)),
    preamble=st.dictionaries(st.sampled_from(LANGUAGES), code),
    files=several(texts),
    flags=texts,
    processes=st.lists(processes, max_size=2, unique_by=lambda process: process.name).map(tuple),
    layout=st.builds(Layout, points, points, several(texts)),
).map(with_distinct_ids)


def with_step(drawing, step_id, change):
    """The drawing with the steps that `change` makes of one step in its place."""

    def visit(block):
        for step in block:
            if step.id == step_id:
                yield from change(step)
            else:
                blocks = {name: tuple(visit(inner)) for name, inner in step.blocks.items()}
                yield replace(step, blocks={name: inner for name, inner in blocks.items() if inner})

    return replace(drawing, processes=tuple(replace(p, steps=tuple(visit(p.steps))) for p in drawing.processes))

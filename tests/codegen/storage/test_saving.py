import difflib
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.model.drawing import Drawing, Grid, Parameter, Process, Step
from codegen.model.kinds import KINDS
from codegen.storage.files import load_drawing, parse_drawing, render_drawing, save_drawing
from groundwork.errors import UserError
from tests.codegen.storage.samples import SAMPLE, drawings, field_text, steps, with_distinct_ids, with_step

FILE = parse_drawing(SAMPLE.read_text(encoding="utf-8"))
STEPS = [step for _, step in FILE.drawing.all_steps()]


def changed_lines(drawing, like=FILE):
    text = render_drawing(drawing, like)
    assert parse_drawing(text).drawing == drawing
    diff = difflib.unified_diff(like.text.splitlines(), text.splitlines(), n=0)
    return [line[0] + line[1:].strip() for line in list(diff)[2:] if line[0] != "@"]


def with_fields(step_id, **fields):
    return with_step(FILE.drawing, step_id, lambda step: [replace(step, fields={**step.fields, **fields})])


@settings(max_examples=150)
@given(drawings)
def test_any_drawing_reopens_as_it_was(drawing):
    assert parse_drawing(render_drawing(drawing)).drawing == drawing


@settings(max_examples=50)
@given(drawings, drawings)
def test_any_drawing_can_be_saved_over_any_other(old, new):
    assert parse_drawing(render_drawing(new, parse_drawing(render_drawing(old)))).drawing == new


@settings(max_examples=60)
@given(st.sampled_from(STEPS), st.data())
def test_no_edit_of_a_step_loses_a_comment(target, data):
    fields = {key: data.draw(field_text(key)) for key in KINDS[target.kind].fields if key not in target.fields}
    added = data.draw(steps())
    drawing = with_distinct_ids(
        with_step(FILE.drawing, target.id, lambda step: [replace(step, fields={**step.fields, **fields}), added])
    )
    text = render_drawing(drawing, FILE)
    assert parse_drawing(text).drawing == drawing
    assert [comment for comment in re.findall("# .*", FILE.text) if comment not in text] == []


def test_an_unchanged_drawing_keeps_every_byte():
    assert render_drawing(FILE.drawing, FILE) == FILE.text


def test_a_changed_field_changes_its_line_and_keeps_its_comment():
    assert changed_lines(with_fields("send-result", to="none")) == ["-to: 0  # the boss", "+to: none  # the boss"]


def test_changed_code_changes_only_its_line():
    drawing = with_fields("the-work", c="// a comment of the code\nx = 2 * h;")
    assert changed_lines(drawing) == ["-x = h;", "+x = 2 * h;"]


def test_a_changed_parameter_and_requirement_keep_their_comments():
    parameters = {**FILE.drawing.parameters, "n": Parameter("int", "7")}
    drawing = replace(FILE.drawing, parameters=parameters, requires=("size >= 3", *FILE.drawing.requires[1:]))
    assert [line for line in changed_lines(drawing) if line[0] == "+"] == [
        "+n: {type: int, default: 7}  # rows",
        "+- size >= 3  # a boss and a worker",
    ]


def test_steps_come_and_go_by_their_own_lines():
    assert changed_lines(with_step(FILE.drawing, "wait-out", lambda step: [])) == ["-- wait: out"]
    added = with_step(FILE.drawing, "wait-out", lambda step: [step, Step("print-hi", "print", "hi")])
    assert changed_lines(added) == ["+- print: hi"]


def test_a_step_keeps_its_id_when_its_words_change():
    drawing = with_step(FILE.drawing, "wait-out", lambda step: [replace(step, subject="other")])
    assert changed_lines(drawing) == ["-- wait: out", "+- wait: other", "+id: wait-out"]


def test_a_comment_moves_with_its_step():
    drawing = with_step(FILE.drawing, "the-work", lambda step: [Step("if-x", "if", "x", blocks={"then": (step,)})])
    text = render_drawing(drawing, FILE)
    assert "      - if: x\n        then:\n          # The real work.\n          - code: compute\n" in text
    assert parse_drawing(text).drawing == drawing


def test_a_renamed_process_changes_one_line():
    boss, worker = FILE.drawing.processes
    drawing = replace(FILE.drawing, processes=(boss, replace(worker, name="hand")))
    assert changed_lines(drawing) == ["-worker:", "+hand:"]


def test_windows_line_ends_are_kept():
    windows = parse_drawing(FILE.text.replace("\n", "\r\n"))
    drawing = with_fields("send-result", to="none")
    assert render_drawing(drawing, windows) == render_drawing(drawing, FILE).replace("\n", "\r\n")


@pytest.mark.parametrize(
    "drawing",
    [
        Drawing(),
        Drawing(name="", processes=(Process("p", count="", grid=Grid(()), variables={"x": ""}),), types={"T": {}}),
        Drawing(processes=(Process("p", steps=tuple(Step(kind, kind) for kind in KINDS)),)),
        Drawing(processes=(Process("p", steps=(Step("a", "set", "x = (1 +"), Step("b", "swap", "u"))),)),
    ],
    ids=["empty", "blank values", "blank steps", "cut short"],
)
def test_half_finished_drawings_save_and_reopen(tmp_path, drawing):
    path = tmp_path / "mon exposé.loom.yaml"
    assert save_drawing(drawing, path).drawing == drawing == load_drawing(path).drawing


def test_what_would_not_open_again_does_not_replace_the_file(tmp_path):
    path = tmp_path / "a.loom.yaml"
    saved = save_drawing(FILE.drawing, path, FILE)
    with pytest.raises(UserError, match="larger than the limit of 512 KiB"):
        save_drawing(replace(FILE.drawing, preamble={"c": "x" * 600_000}), path, saved)
    assert path.read_text() == FILE.text

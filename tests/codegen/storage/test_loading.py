import json
from contextlib import suppress
from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.model.drawing import Drawing, Grid, Layout, Parameter
from codegen.model.kinds import FIELD_HELP, KINDS
from codegen.storage.attachments import attachment_path, copy_attached_files, read_attached_files
from codegen.storage.files import load_drawing, parse_drawing, render_drawing
from groundwork.errors import UserError
from tests.codegen.storage.samples import SAMPLE, texts

TEXT = SAMPLE.read_text(encoding="utf-8")
HEAD = "format: 1\nprocesses:\n  p:\n    count: 1\n    steps:\n"


def with_steps(*lines):
    """The first of them is line 6."""
    return HEAD + "".join(f"      {line}\n" for line in lines)


def test_the_sample_of_format_1_has_every_key_and_reads_as_written():
    drawing = load_drawing(SAMPLE).drawing
    steps = {step.id: step for _, step in drawing.all_steps()}
    assert all(getattr(drawing, field.name) for field in fields(drawing))
    later = [step for _, step in load_drawing(SAMPLE.with_name("format-1-parallel.loom.yaml")).drawing.all_steps()]
    assert later[0].fields == {
        "reduction": "sum(total), max(worst)", "private": "x", "schedule": "dynamic", "chunk": "4"
    }  # fmt: skip
    assert {step.kind for step in (*steps.values(), *later)} == set(KINDS)
    assert {key for step in (*steps.values(), *later) for key in step.fields} == {*FIELD_HELP, "c", "cpp", "python"}
    assert (drawing.name, drawing.language, drawing.files) == ("every key", "python", ("data/input.txt",))
    assert drawing.parameters["tolerance"] == Parameter("double", "1e-3")
    assert drawing.types["Body"] == {"pos": "double[3]", "id": "int"}
    assert drawing.preamble["cpp"] == "#include <cmath>\nusing std::sin;"
    assert drawing.processes[1].grid == Grid(("auto", "1"), ("true", "false"))
    assert drawing.layout == Layout({"boss": (0, 0), "worker": (400, -20)}, {"all": (200, 300)}, ("the-work",))
    assert steps["the-work"].fields["python"] == "# a comment of the code\nx = h"
    assert steps["send-result"].fields == {"channel": "result", "to": "0", "mode": "how", "request": "out"}
    assert (steps["swap-x-y"].subject, steps["send-done"].subject) == ("x, y", "null")
    assert [case.id for case in steps["select"].blocks["cases"]] == ["receive-result", "receive-done"]


@pytest.mark.parametrize(
    ("mark", "encoding", "line_end"),
    [("\ufeff", "utf-8", "\n"), ("", "utf-8", "\r\n"), ("", "utf-8", "\r"), ("", "utf-16", "\r\n")],
)
def test_encodings_and_line_ends(tmp_path, mark, encoding, line_end):
    path = tmp_path / "a.loom.yaml"
    path.write_bytes((mark + TEXT.replace("\n", line_end)).encode(encoding))
    assert load_drawing(path).drawing == parse_drawing(TEXT).drawing


def test_values_stay_as_typed_and_the_name_comes_from_the_file():
    drawing = parse_drawing(with_steps("- print: 010", "- print: no", "- print: no"), "my ring.loom.yaml").drawing
    assert drawing.name == "my ring"
    assert [(step.id, step.subject) for _, step in drawing.all_steps()] == [
        ("print-010", "010"),
        ("print-no", "no"),
        ("print-no-2", "no"),
    ]


def test_a_language_may_have_capitals():
    assert parse_drawing("format: 1\nlanguage: Python").drawing.language == "python"


def test_json_is_yaml_too():
    text = json.dumps({"format": 1, "processes": {"p": {"count": 1, "steps": [{"print": "hi"}]}}}, indent=2)
    assert parse_drawing(text).drawing == parse_drawing(with_steps("- print: hi")).drawing


NESTED = [line for n in range(18) for line in (f"{'  ' * n}- if: x", f"{'  ' * n}  then:")]
BROKEN = [
    ("", 1, "The file is empty", "rankloom new"),
    ("int main() {}", 1, "not a drawing", "format: 1"),
    ("processes:", 1, "no valid format version", "Set 'format' to 1"),
    ("name: x\nformat: 2\nnovelty: 1", 2, "has format 2", "Upgrade"),
    ("format: 1\n---\nformat: 1", 3, "second document", "one drawing"),
    ("format: 1\nproceses:", 2, "'proceses' is not a key", "'processes'"),
    ("format: 1\nlanguage: fortran", 2, "'fortran' is not a known language", "c, cpp, python"),
    ("format: 1\nname: a\nname: b", 3, "given twice, here and on line 2", "Remove"),
    ("format: 1\nname: a\x07", 2, "control character", "Delete"),
    ('format: 1\ntypes:\n  "\\ud800": {}', 3, "not a character", "Type the character"),
    ("format: 1\nprocesses:\n\tp:", 3, "not valid YAML", "not tabs"),
    ("format: 1\nprocesses:\n\xa0\xa0p:\n\xa0\xa0\xa0\xa0count: 1", 3, "special spaces", "no-break spaces"),
    ("format:\xa01\nname: a", 2, "not valid YAML", "no-break spaces"),
    ("format: 1\nprocesses:\n  - p", 3, "Names with their values", "no dash"),
    ("format: 1\nprocesses:\n  p:\n    steps:", 3, "has no count", "count: rest"),
    ("format: 1\nparameters:\n  n: 10", 3, "needs a type and a default", "{type: int"),
    ("format: 1\nparameters:\n  n: {type: int}", 3, "'default' is missing", "Add 'default"),
    ("format: 1\nparameters:\n  n: {type: long, default: 1}", 3, "'long' is not a known type", "int, double"),
    ("format: 1\ntypes:\n  T: {a: double[3]}", 3, "not valid YAML", "double quotes"),
    ("format: 1\ntypes:\n  T:\n    a:", 4, "'a' has no value", "name: value"),
    ("format: 1\nlayout:\n  processes: {p: [1]}", 3, "two numbers", "[40, 120]"),
    (with_steps("print: hi"), 6, "A list of steps", "dash"),
    (with_steps("- recieve: x"), 6, "'recieve' is not a kind of step", "'receive'"),
    (with_steps("- send: x", "  chanel: a"), 7, "'chanel' is not a key", "'channel'"),
    (with_steps("- send: x", "  print: hi"), 7, "'print' is not a key", "dash of its own"),
    (with_steps("- {send: x, to: at(0, 1)}"), 6, "'1)' is not a key", "double quotes"),
    (with_steps("- code: a", "  c: #include <x.h>"), 7, "The code is empty", "quotes"),
    (with_steps("- print: {x}"), 6, "reads this as a map", "double quotes"),
    (with_steps("- print: total: 3"), 6, "not valid YAML", "double quotes"),
    (with_steps('- print: "hi', "- break"), 6, "not valid YAML", "double quotes"),
    (with_steps("- send: *x"), 6, "aliases", "Write the value out"),
    (with_steps("- if: !done"), 6, "as a marker", "quotes"),
    (with_steps("- barrier: all"), 6, "takes no value", "nothing after it"),
    (with_steps("- {break: , id: a}", "- {break: , id: a}"), 7, "also that of the step on line 6", "Change one"),
    (with_steps(*NESTED, " " * 36 + "- break"), 40, "nested more than 16 deep", "less deeply"),
    (with_steps(*(f"- print: {n}" for n in range(2001))), 2006, "more than 2,000 steps", "loops"),
    ("format: 1\nname: " + "[" * 100_000, 2, "nested more than 48", "less deeply"),
]


@pytest.mark.timeout(30)
@pytest.mark.parametrize(("text", "line", "message", "cure"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_file_names_its_line_and_the_cure(text, line, message, cure):
    with pytest.raises(UserError) as caught:
        parse_drawing(text, "a.loom.yaml")
    (finding,) = caught.value.findings
    assert (finding.where.file, finding.where.line) == ("a.loom.yaml", line)
    assert message in finding.message
    assert cure in finding.advice


def test_a_large_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(1 << 30)
    with pytest.raises(UserError, match=r"larger than the limit of 0\.5 MiB"):
        load_drawing(tmp_path / "huge")


@settings(max_examples=100)
@given(st.integers(0, len(TEXT)), st.integers(0, 30), texts)
def test_a_damaged_file_is_refused_or_can_be_saved(position, cut, inserted):
    file = None
    with suppress(UserError):
        file = parse_drawing(TEXT[:position] + inserted + TEXT[position + cut :])
    if file:
        once = parse_drawing(render_drawing(file.drawing)).drawing
        assert [step.id for _, step in once.all_steps()] == [step.id for _, step in file.drawing.all_steps()]


@pytest.mark.parametrize("name", ["/a", "../a", "a/../../b", "C:\\a", "..\\a", "", "a\nb"])
def test_listed_files_stay_within_the_folder(name):
    with pytest.raises(UserError, match="not a path within"):
        attachment_path(name)


def test_listed_files_are_read_and_brought_along(tmp_path):
    for name, text in {"old/in/a.txt": "a", "old/b.txt": "b", "new/b.txt": "mine"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    drawing = Drawing(files=("in\\a.txt", "b.txt"))
    copy_attached_files(drawing, tmp_path / "old", tmp_path / "new")
    assert read_attached_files(drawing, tmp_path / "new") == {"in/a.txt": b"a", "b.txt": b"mine"}
    with pytest.raises(UserError, match=r"a\.txt': There is no such file") as caught:
        read_attached_files(drawing, tmp_path)
    assert caught.value.findings[0].where.key == "files.0"


def test_a_link_may_lead_within_the_folder_but_not_out_of_it(tmp_path):
    folder = tmp_path / "lab"
    folder.mkdir()
    for path in (tmp_path / "outside.txt", folder / "inside.txt"):
        path.write_text(path.stem)
    for name, target in {"near": "inside.txt", "far": "../outside.txt", "up": "..", "circle": "circle"}.items():
        (folder / name).symlink_to(target)
    (tmp_path / "alias").symlink_to("lab")
    assert read_attached_files(Drawing(files=("near",)), tmp_path / "alias") == {"near": b"inside"}
    for name in ("far", "up/outside.txt"):
        with pytest.raises(UserError, match="out of the drawing's folder"):
            read_attached_files(Drawing(files=(name,)), folder)
        with pytest.raises(UserError, match="out of the drawing's folder"):
            copy_attached_files(Drawing(files=(name,)), folder, tmp_path / "copy")
    with pytest.raises(UserError, match="The listed file 'circle'"):
        read_attached_files(Drawing(files=("circle",)), folder)

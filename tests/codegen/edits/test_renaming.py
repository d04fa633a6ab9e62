import random
import re

import pytest

from codegen.edits.errors import BadName
from codegen.edits.references import declared_in, loops_among
from codegen.edits.renaming import Named, rename
from codegen.edits.slots import locate
from codegen.edits.steps import set_field, set_subject
from codegen.meaning.analysis import analyse
from codegen.model.drawing import walk
from codegen.model.wiring import channels, hubs
from codegen.targets.generate import generate
from tests.codegen.edits.drawings import SKY, each_drawing

X = Named("variable", "x", "worker")


def step(drawing, step_id):
    return locate(drawing, step_id).step


def everything_in(drawing):
    yield from (Named("parameter", name) for name in drawing.parameters)
    yield from (Named("channel", name) for name in channels(drawing))
    yield from (Named("hub", name) for name in hubs(drawing))
    for record, fields in drawing.types.items():
        yield from (Named("record", record), *(Named("field", name, record) for name in fields))
    for process in drawing.processes:
        yield from (Named("process", process.name), *declared_in(process), *loops_among(walk(process.steps)))
        requests = {each.fields["request"] for each in walk(process.steps) if "request" in each.fields}
        yield from (Named("request", name, process.name) for name in sorted(requests))


def test_a_variable_is_followed_but_not_into_strings_comments_members_or_inner_scopes():
    drawing = rename(SKY, X, "z")
    assert drawing.processes[0] == SKY.processes[0]
    assert list(drawing.processes[1].variables) == ["z", "bodies", "part", "k"]
    assert step(drawing, "store").subject == "z = bodies[i].at_.x + bodies[i].x"
    assert step(drawing, "say").subject == "x {{x}} {z:.3f} {k:x} {i}"
    old = step(SKY, "move").fields
    assert step(drawing, "move").fields == {
        "changes": "z, bodies",
        "c": old["c"].replace("x = norm", "z = norm"),
        "python": old["python"].replace("x = norm", "z = norm").replace("{x!r", "{z!r"),
    }


def test_a_field_is_followed_by_the_type_of_its_owner():
    drawing = rename(SKY, Named("field", "x", "Point"), "z")
    assert step(drawing, "store").subject == "x = bodies[i].at_.z + bodies[i].x"
    for key in ("c", "python"):
        assert step(drawing, "move").fields[key] == step(SKY, "move").fields[key].replace("at_.x", "at_.z")
    assert all("p.z * p.z" in code for code in drawing.preamble.values())


def test_a_field_of_unknown_owner_is_refused_where_two_records_have_it():
    with pytest.raises(BadName, match=r"line 1 of its code: This '\.x' may be"):
        rename(set_field(SKY, "move", "c", "k = pick().x;"), Named("field", "x", "Point"), "z")


def test_a_parameter_is_followed_but_not_into_the_preamble_or_a_keyword_argument():
    drawing = rename(SKY, Named("parameter", "n"), "m")
    assert (drawing.preamble, drawing.requires) == (SKY.preamble, ("m > worker.count",))
    assert "norm(b.at_, n=m)" in step(drawing, "move").fields["python"]
    assert step(rename(SKY, Named("parameter", "how"), "way"), "give").fields["mode"] == "way"


def test_the_layout_follows():
    drawing = rename(rename(SKY, Named("process", "boss"), "chief"), Named("hub", "team"), "all")
    assert (list(drawing.layout.processes), list(drawing.layout.hubs)) == (["chief", "worker"], ["all"])
    assert step(drawing, "get").fields == {"root": "chief", "hub": "all"}


@pytest.mark.parametrize(
    ("key", "code"),
    [
        ("c", "#pragma omp atomic\n@ += 1;"),
        ("c", "#include <x.h>\n#define TWICE @ * 2\nk = sizeof @; /* x */"),
        ("c", "for (int x = 0; x < 3; x++) k += x;\n@ = 1;"),
        ("c", "if (k) @ = 1; else @ = k * @;"),
        ("cpp", "for (auto &x : list) { x = 0; }\n@ = ns::x;"),
        ("python", "def f(x, y=@):\n    return x\n@ = f(x=@)"),
        ("python", "é = 'é'; k = [x for x in range(int(@))]\r\nf = lambda x: x + 1\r\n@ += 1"),
        ("python", '"""x\nx"""\nprint(f"{{x}} {@:x}", rb"x")'),
    ],
)
def test_code_is_followed_at_the_marks(key, code):
    drawing = rename(set_field(SKY, "move", key, code.replace("@", "x")), X, "z")
    assert step(drawing, "move").fields[key] == code.replace("@", "z")


def test_half_finished_text_follows():
    drawing = set_field(set_subject(SKY, "store", "x = (x +"), "move", "python", "if x: ((")
    drawing = rename(set_field(drawing, "move", "c", "if (x) { x"), X, "z")
    assert step(drawing, "store").subject == "z = (z +"
    assert [step(drawing, "move").fields[key] for key in ("c", "python")] == ["if (z) { z", "if z: (("]


@pytest.mark.parametrize(
    ("named", "new", "told"),
    [
        (X, "while", "keyword of C"),
        (X, "lambda", "keyword of Python"),
        (X, "count", "built-in"),
        (X, "null", "no data"),
        (X, "two words", "two_words"),
        (X, "h", "already a constant"),
        (X, "n", "already a parameter"),
        (X, "i", "already a loop variable"),
        (X, "b", "line 1 of its code: This code has a 'b' of its own"),
        (X, "norm", "has a 'norm' of its own"),
        (Named("parameter", "n"), "part", "already a variable"),
        (Named("parameter", "how"), "buffered", "meaning of its own in 'mode'"),
        (Named("group", "row", "worker"), "boss", "already a process"),
        (Named("process", "boss"), "row", "already a group"),
        (Named("field", "x", "Point"), "y", "already a field"),
        (Named("loop variable", "i", "loop"), "k", "already a variable"),
    ],
)
def test_a_clash_is_refused(named, new, told):
    with pytest.raises(BadName, match=told):
        rename(SKY, named, new)


def test_another_processs_variable_is_no_clash():
    assert "all" in rename(SKY, X, "all").processes[1].variables


def tokens(drawing, language):
    """Of the program without its comments and strings, the new name's ending, or the numbers that tell names apart."""
    text = generate(drawing, language, True).text
    comment = r"#[^\n]*" if language == "python" else r"//[^\n]*|/\*.*?\*/"
    text = re.sub(rf'""".*?"""|"(?:\\.|[^"\\\n])*"|{comment}', "", text, flags=re.DOTALL)
    return re.findall(r"\w+|[^\s,()]", re.sub(r"(?i)zq|(?<=[a-z])_?\d+\b|(?<=[a-z])_\b", "", text))


@each_drawing
def test_renaming_changes_only_the_name_and_renaming_back_restores_all(drawing):
    things = list(everything_in(drawing))
    generated = things if len(things) < 3 else random.Random(len(things)).sample(things, 3)
    for named in things:
        renamed = rename(drawing, named, new := f"{named.name}zq")
        assert renamed != drawing
        assert repr(rename(renamed, Named(named.sort, new, named.owner), named.name)) == repr(drawing), named
        for language in ("c", "python") if named in generated else ():
            assert tokens(renamed, language) == tokens(drawing, language), named


@each_drawing
def test_a_drawing_with_all_renamed_is_still_valid(drawing):
    for number, named in reversed(list(enumerate(everything_in(drawing)))):
        drawing = rename(drawing, named, f"zq{number}")
    assert analyse(drawing, "c").checked()
    assert analyse(drawing, "python").checked()

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegen.edits.declaring import declare_line
from codegen.edits.errors import EditRefused
from codegen.model.drawing import Drawing, Grid, Parameter, Process
from codegen.storage.files import parse_drawing, render_drawing

BARE = Drawing(processes=(Process("node"),))


def declared(*lines):
    drawing = BARE
    for line in lines:
        drawing = declare_line(drawing, "node", line)
    return drawing


def test_lines_declare_what_a_process_has():
    lines = ("u, v: double[h, 2]", "h: int", "const h = n // 2", "group row = coords[0]", "grid auto, 2 wrap")
    assert declared(*lines).processes[0] == Process(
        "node",
        grid=Grid(("auto", "2"), ("true", "true")),
        groups={"row": "coords[0]"},
        constants={"h": "n // 2"},
        variables={"u": "double[h, 2]", "v": "double[h, 2]"},
    )


def test_a_parameter_has_the_type_of_its_default():
    drawing = declared("param n = -3", "param x = 1e-3", 'param how = "12"', "requires n < 0")
    assert list(drawing.parameters.values()) == [
        Parameter("int", "-3"),
        Parameter("double", "1e-3"),
        Parameter("string", "12"),
    ]
    assert drawing.requires == ("n < 0",)


@pytest.mark.parametrize("line", ["print: x", "grid = 3", "grid += 1", "group = 1", "u[1:3] = 0", "param = 2"])
def test_steps_are_not_taken_for_declarations(line):
    assert declare_line(BARE, "node", line) is None


@pytest.mark.parametrize("line", ["const h", "count: int", "param int = 3", "é: int", "grid ,"])
def test_bad_declarations_are_refused(line):
    with pytest.raises(EditRefused):
        declare_line(BARE, "node", line)


@given(
    st.sampled_from(["const x =", "param x =", "grid", "requires", "x:", "group x ="]),
    st.lists(st.sampled_from([*"x1,[]:#\"'{-", "wrap", "null"]), max_size=5),
)
def test_whatever_is_declared_saves_and_reopens(start, words):
    try:
        drawing = declare_line(BARE, "node", " ".join([start, *words])) or BARE
    except EditRefused:
        return
    assert parse_drawing(render_drawing(drawing)).drawing == drawing

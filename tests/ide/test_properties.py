from dataclasses import fields

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from codegen.edits.slots import locate
from codegen.model.drawing import LANGUAGES, Drawing, Grid, Parameter, Process
from codegen.model.kinds import KINDS
from ide.code.editor import CodeEditor
from ide.selection import Selection
from tests.ide.person import CONTROL, LEFT, NO_KEYS


def test_the_program_and_a_process_are_filled_in_with_keys(person):
    person.fill(person.field("parameters").cells[0][0], "n\tdouble\t2.5\tm\t\t7\t")
    person.fill(person.field("types").cells[0][0], "Body\tpos\tdouble[3]\tBody\tmass\t\t")
    assert person.drawing.parameters == {"n": Parameter("double", "2.5"), "m": Parameter("int", "7")}
    assert person.drawing.types == {"Body": {"pos": "double[3]", "mass": "int"}}
    assert list(person.window.settings.parameters) == ["n", "m"]
    person.pick("process")
    person.type("tile\t4")
    person.fill(person.field("variables").cells[0][0], "u\tdouble[m]\tk\t")
    person.fill(person.field("grid").cells[0][0], "auto\ttrue\t2\t")
    (process,) = person.drawing.processes
    assert (process.name, process.count, process.variables) == ("tile", "4", {"u": "double[m]", "k": "int"})
    assert process.grid == Grid(("auto", "2"), ("true", "false"))


def test_every_key_of_the_model_has_a_field_that_writes_it(person):
    form = person.panes.properties.form
    assert set(form.fields) == {each.name for each in fields(Drawing)} - {"processes", "layout"}
    person.fill(person.field("flags"), "-O3")
    for key, text in (("requires", "size > 1"), ("files", "in.txt")):
        person.fill(person.field(key).cells[0][0], f"{text}\n")
    person.fill(person.field("preamble").editors["c"], "int a;")
    drawing = person.drawing
    assert (drawing.flags, drawing.requires, drawing.files) == ("-O3", ("size > 1",), ("in.txt",))
    assert drawing.preamble == {"c": "int a;"}
    person.pick("process")
    assert set(person.panes.properties.form.fields) == {each.name for each in fields(Process)} - {"steps"}
    for name, kind in KINDS.items():
        person.pick(name)
        for key in kind.fields:
            if key in LANGUAGES:
                person.field("source").setCurrentIndex(LANGUAGES.index(key))
            person.fill(person.field("source").editors[key] if key in LANGUAGES else person.field(key), "z")
        if kind.example:
            person.fill(person.field("subject"), "z")
        person.fill(person.field("id"), "mine\n")
        step = locate(person.drawing, "mine").step
        assert {key: text.strip() for key, text in step.fields.items()} == dict.fromkeys(kind.fields, "z")
        assert (step.kind, step.subject) == (name, "z" if kind.example else "")
        person.canvas.setFocus()
        person.press(Qt.Key.Key_Delete)


def test_a_name_being_typed_is_kept_when_the_user_clicks_elsewhere(person):
    person.pick("print")
    person.click(person.header("node"))
    person.fill(person.field("name"), "boss")
    person.click(person.row("node", "print"))
    assert person.labels("boss") == ["print rank {rank}"]


def test_typing_is_undone_as_one(person):
    person.pick("print")
    person.type("some words")
    assert person.labels("node") == ["print some words"]
    person.press(Qt.Key.Key_Z, CONTROL)
    assert person.labels("node") == ["print rank {rank}"]
    assert person.field("subject").text() == "rank {rank}"
    person.press(Qt.Key.Key_Z, CONTROL)
    assert not person.drawing.processes


def test_problems_come_and_go_with_typing_and_lead_to_their_step(person):
    person.pick("print")
    person.type("{missing}")
    step = person.window.document.selection
    person.click(person.header("node"))
    person.wait_for_check()
    problems = person.panes.problems
    assert "missing" in problems.item(0).text()
    QTest.mouseClick(problems.viewport(), LEFT, NO_KEYS, problems.visualItemRect(problems.item(0)).center())
    assert person.window.document.selection == step
    person.fill(person.field("subject"), "{rank}")
    person.wait_for_check()
    assert problems.count() == 0


def test_steps_and_generated_lines_select_each_other(person):
    person.pick("barrier")
    person.pick("print")
    person.wait_for_check()
    code = person.panes.code
    lines = code.toPlainText().splitlines()
    assert any("printf" in lines[number - 1] for number in code.marked_lines)
    code.go_to_line(max(number for number, line in enumerate(lines, 1) if "MPI_Barrier" in line))
    QTest.mouseClick(code.viewport(), LEFT, NO_KEYS, code.cursorRect().center())
    assert person.window.document.selection == Selection("step", "barrier")


def test_the_code_editor_indents(person):
    person.pick("code")
    editor = person.field("source").editors["c"]
    person.fill(editor, "if (rank) {\nint a;\n}")
    assert person.drawing.processes[0].steps[0].fields == {"c": "if (rank) {\n    int a;\n}"}
    editor.moveCursor(QTextCursor.MoveOperation.Start, QTextCursor.MoveMode.KeepAnchor)
    person.press(Qt.Key.Key_Tab)
    assert editor.toPlainText() == "    if (rank) {\n        int a;\n    }"


def test_a_comment_keeps_its_colour_over_lines(qtbot):
    editor = CodeEditor("c")
    qtbot.addWidget(editor)
    editor.setPlainText("/* one\nint two */\nint three;")
    spans = [editor.document().findBlockByNumber(number).layout().formats()[0] for number in range(3)]
    first, second, third = (span.format.foreground().color().name() for span in spans)
    assert first == second != third

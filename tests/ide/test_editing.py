"""Typing on the canvas, the clipboard, search and the keys."""

from itertools import combinations
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from codegen.edits.slots import locate
from codegen.model.drawing import Drawing
from codegen.model.wiring import channels
from codegen.patterns import PATTERNS
from codegen.storage.files import load_drawing
from ide.selection import Selection
from tests.ide.person import ALT, CONTROL, LEFT, SHIFT

Key = Qt.Key
PAIR = """format: 1
parameters: {n: {type: int, default: 3}}
processes:
  a:
    count: 1
    variables: {x: int}
    steps:
      - {id: loop, for: i in range(n), do: [{id: inner, set: x = i}, {id: out, send: x, channel: wire, to: 0}]}
      - {id: work, code: work, c: "int y = 1;\\nx = 2 * x + y;"}
      - {id: last, print: "{x} of {b.count}"}
  b:
    count: rest
    variables: {got: int}
    steps: [{id: in, receive: got, channel: wire}]
"""


@pytest.fixture
def pair(person, tmp_path):
    (tmp_path / "pair.loom.yaml").write_text(PAIR)
    person.open(tmp_path / "pair.loom.yaml")
    return person


def test_typed_lines_nest_and_wire_themselves_and_each_is_one_undo_step(person):
    person.type("x: int\nif me == 0\nsend x to 1\nelse\nreceive x from 0\n\nbarrier\n\n")
    choice, last = person.drawing.processes[0].steps
    assert [choice.blocks["then"][0].kind, choice.blocks["else"][0].kind, last.kind] == ["send", "receive", "barrier"]
    assert person.labels("node")[1:3] == ["send x to 1 on data", "receive x from 0 on data"]
    assert QApplication.focusWidget() is person.canvas
    for _ in range(5):
        person.press(Key.Key_Z, CONTROL)
    assert person.drawing == Drawing()


def test_the_first_program_of_the_manual_has_no_fault(person):
    manual = (Path(__file__).parents[2] / "docs" / "editor.md").read_text(encoding="utf-8")
    person.type(manual.split("```text\n")[1].split("```")[0])
    person.wait_for_check()
    assert "MPI_Sendrecv" in person.panes.code.toPlainText()


def test_a_bad_line_stays_open_and_says_why(person):
    person.type("sned x\n")
    line = person.canvas.inline
    assert line.hasFocus()
    assert "send" in line.note.text()
    person.click(QPoint(5, 5))
    assert (line.text(), line.isVisible(), person.drawing) == ("sned x", True, Drawing())
    person.press(Key.Key_Escape)
    assert not line.isVisible()


def test_a_line_completes_names_and_offers_to_declare(person, qtbot):
    person.type("tolerance: double\nallr\t tol\t into worst")
    line = person.canvas.inline
    assert line.text() == "allreduce tolerance into worst"
    qtbot.waitUntil(lambda: "Alt+Enter declares variable worst: double" in line.note.text())
    person.press(Key.Key_Return, ALT)
    assert person.drawing.processes[0].variables == {"tolerance": "double", "worst": "double"}


def test_a_field_completes_within_an_expression_and_offers_to_declare(pair):
    pair.click(pair.row("a", "x = i"))
    pair.fill(pair.field("subject"), "fresh = 1 + block_s")
    assert pair.field("subject").completions.offered == ["block_start", "block_size"]
    pair.press(Key.Key_Down)
    pair.type("\n(n, 2, i)")
    pair.wait_for_check()
    assert pair.field("subject").property("faulty")
    QTest.mouseClick(pair.panes.properties.form.cures["Declare variable fresh: int"], LEFT)
    pair.wait_for_check()
    assert pair.labels("a")[1] == "fresh = 1 + block_start(n, 2, i)"
    assert not pair.panes.properties.form.cures


def test_a_line_being_typed_is_kept_by_a_click_and_by_saving(pair, tmp_path):
    pair.click(pair.row("a", "x = i"))
    pair.type("barrier\n")
    pair.click(pair.row("a", "work"))  # which moves up as the blank line goes
    assert pair.window.document.selection.step == "work"
    pair.type("x = 7")
    pair.press(Key.Key_S, CONTROL)
    assert load_drawing(tmp_path / "pair.loom.yaml").drawing.processes[0].steps[2].subject == "x = 7"


def test_renaming_in_place_follows_through(pair):
    node = pair.canvas.picture.processes["a"]
    (box,) = node.declaration_boxes.values()
    pair.double_click(pair.canvas.mapFromScene(node.pos() + box.center()))
    pair.type("total\n")
    pair.double_click(pair.header("b"))
    pair.type("sink\n")
    pair.double_click(pair.canvas.mapFromScene(pair.canvas.picture.wires["wire"].route.label.center()))
    pair.type("sums\n")
    pair.double_click(pair.row("a", "for"))
    pair.press(Key.Key_A, CONTROL)
    pair.type("for k in range(n)\n")
    pair.press(Key.Key_Escape)
    pair.fill(pair.field("parameters").cells[0][0], "rounds\n")
    assert pair.labels("a") == [
        "for k in range(rounds)",
        "total = k",
        "send total to 0 on sums",
        "work",
        "print {total} of {sink.count}",
    ]
    assert "total = 2 * total + y;" in locate(pair.drawing, "work").step.fields["c"]


def test_steps_are_copied_with_their_variables_and_undone(pair):
    before = pair.drawing
    pair.click(pair.row("a", "work"))
    pair.click(pair.row("a", "print"), SHIFT)
    pair.press(Key.Key_X, CONTROL)
    pair.click(pair.row("b", "receive"))
    pair.press(Key.Key_V, CONTROL)
    assert pair.labels("b")[1:] == ["work", "print {x} of {b.count}"]
    assert (len(pair.labels("a")), pair.drawing.processes[1].variables["x"]) == (3, "int")
    pair.press(Key.Key_D, CONTROL)
    assert pair.labels("b")[3:] == pair.labels("b")[1:3]
    for _ in range(3):
        pair.press(Key.Key_Z, CONTROL)
    assert pair.drawing == before


def test_processes_are_copied_with_their_channel_and_land_clear_of_the_others(pair):
    pair.press(Key.Key_A, CONTROL)
    pair.press(Key.Key_C, CONTROL)
    pair.press(Key.Key_V, CONTROL)
    assert (len(pair.drawing.processes), len(channels(pair.drawing))) == (4, 2)
    boxes = [node.scene_body() for node in pair.canvas.picture.nodes]
    assert not any(first.intersects(second) for first, second in combinations(boxes, 2))


def test_stray_text_on_the_clipboard_does_no_harm(pair):
    for text in ("", "hello", "# Rankloom steps\n[", "# Rankloom processes\nformat: 1\nprocesses: &a [*a]"):
        QApplication.clipboard().setText(text)
        pair.window.statusBar().clearMessage()
        pair.press(Key.Key_V, CONTROL)
        assert pair.window.statusBar().currentMessage()
    assert not pair.window.document.modified


def test_keys_nest_and_move_several_steps_and_nodes(pair):
    pair.press(Key.Key_PageDown)
    y = pair.canvas.picture.processes["a"].y()
    pair.press(Key.Key_Down, ALT)
    assert pair.drawing.layout.processes["a"][1] == y + 20
    for modifiers in (*[Qt.KeyboardModifier.NoModifier] * 4, SHIFT):
        pair.press(Key.Key_Down, modifiers)
    pair.press(Key.Key_Right, ALT)
    pair.press(Key.Key_Up, ALT)
    assert [step.id for step in locate(pair.drawing, "loop").step.blocks["do"]] == ["inner", "work", "last", "out"]
    pair.press(Key.Key_Left, ALT)
    assert [step.id for step in pair.drawing.processes[0].steps] == ["loop", "work", "last"]
    pair.press(Key.Key_L, CONTROL)
    assert pair.canvas.picture.processes["a"].y() == y


def test_steps_are_wrapped_from_the_context_menu(pair):
    pair.click(pair.row("a", "work"))
    pair.click(pair.row("a", "print"), SHIFT)
    point = pair.row("a", "work")
    QApplication.sendEvent(pair.canvas.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point))
    menu = QApplication.activePopupWidget()
    menu.close()
    menu.actions()[-1].menu().actions()[-1].trigger()
    outer = pair.drawing.processes[0].steps[-1]
    assert (outer.kind, [step.id for step in outer.blocks["then"]]) == ("if", ["work", "last"])


def test_a_growing_node_pushes_its_neighbour_away(pair):
    pair.drag(pair.header("b"), pair.header("b") + QPoint(0, 20))
    pair.click(pair.row("a", "print"))
    pair.type(f"print {'wide ' * 16}\n\n")
    a, b = (node.scene_body() for node in pair.canvas.picture.nodes)
    assert a.right() < pair.canvas.picture.wires["wire"].route.label.left() < b.left()


def test_search_leads_into_code_where_find_goes_on(pair, qtbot):
    pair.press(Key.Key_F, CONTROL)
    pair.type("+ y")
    qtbot.waitUntil(lambda: pair.canvas.search.settled)
    pair.type("\n")
    editor = QApplication.focusWidget()
    assert pair.window.document.selection == Selection("step", "work")
    assert editor.textCursor().blockNumber() == 1
    pair.press(Key.Key_F, CONTROL)
    pair.type("y")
    assert editor.find_bar.tally.text() == "2 of 2"
    pair.type("\n")
    pair.press(Key.Key_Escape)
    assert (editor.hasFocus(), editor.textCursor().selectionStart()) == (True, len("int "))
    assert not pair.window.document.modified


def test_code_that_lacks_the_language_wears_a_badge(pair):
    node = pair.canvas.picture.processes["a"]
    badges = []
    for _ in range(3):
        badges.append(node.badge(node.row_showing("work")))
        QTest.keyClick(pair.window.settings.languages, Key.Key_Down)
    assert badges == ["", "", "no Python"]


def test_every_pattern_drops_in_without_a_fault_as_one_undo_step(person):
    for pattern in PATTERNS:
        person.drop(pattern.name, QPoint(100, 60))
        person.wait_for_check()
        assert "MPI_Init" in person.panes.code.toPlainText(), pattern.name
        assert person.canvas.visible_area().contains(person.canvas.picture.bounds())
        person.press(Key.Key_Z, CONTROL)
        assert person.drawing == Drawing()


def test_declaring_from_the_blank_line_below_keeps_that_line_open(person):
    person.type("total += 0.5\n")
    person.press(Key.Key_Return, ALT)
    person.type("reduce total\n")
    assert person.labels("node") == ["total += 0.5", "reduce total"]
    assert person.drawing.processes[0].variables == {"total": "double"}


def test_a_pipeline_is_two_drags_and_stays_in_view(person):
    person.type("process a: 1\nroot = sqrt(2)\nprocess b: 1\nprocess c: 1\n\n")
    person.press(Key.Key_0, CONTROL)
    person.drag(person.row("a", "root", across=1), person.row("b", "+ step"))
    assert person.canvas.visible_area().contains(person.canvas.picture.bounds())
    person.drag(person.row("b", "receive", across=1), person.row("c", "+ step"))
    assert person.labels("b") + person.labels("c") == [
        "receive root on data",
        "send root on data2",
        "receive root on data2",
    ]
    person.wait_for_check()
    assert "MPI_Send(&root, 1, MPI_DOUBLE" in person.panes.code.toPlainText()


def test_code_completes_names_and_replaces_whole_ones(person):
    person.type("total: int\ncode add\n")
    person.type_code("int i = 1, I = 2;\nto\t = i + i * I; // to\t")
    editor = QApplication.focusWidget()
    assert editor.source().startswith("int i = 1, I = 2;\ntotal = i + i * I; // to ")
    person.press(Key.Key_H, CONTROL)
    person.type("i\ti2\n")
    assert editor.source().startswith("int i2 = 1, I = 2;\ntotal = i + i * I;")
    person.press(Key.Key_Return, SHIFT)
    assert person.drawing.processes[0].steps[0].fields["c"] == "int i2 = 1, I = 2;\ntotal = i2 + i2 * I; // to"
    person.press(Key.Key_Escape)
    person.press(Key.Key_Z, CONTROL)
    assert "total = i + i * I" in person.drawing.processes[0].steps[0].fields["c"]

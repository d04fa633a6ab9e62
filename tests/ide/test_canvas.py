from itertools import combinations

import pytest
from PySide6.QtCore import QPoint, Qt

from codegen.edits.slots import locate
from codegen.examples import list_examples
from codegen.model.drawing import Drawing
from codegen.model.kinds import KINDS
from codegen.model.wiring import channels, hubs
from ide.selection import Selection
from tests.ide.person import CONTROL

PAIR = """format: 1
processes:
  a:
    count: 1
    variables: {x: int}
    steps:
      - {id: loop, for: i in range(3), do: [{id: inner, set: x = i}]}
      - {id: sum, allreduce: x}
      - {id: last, print: done}
  b:
    count: rest
    steps: [{id: hello, print: hello}]
"""


@pytest.fixture
def pair(person, tmp_path):
    (tmp_path / "pair.loom.yaml").write_text(PAIR)
    person.open(tmp_path / "pair.loom.yaml")
    return person


def test_an_empty_canvas_starts_at_full_size(person):
    assert person.canvas.zoom == pytest.approx(1, abs=0.01)


def test_every_kind_can_be_added_and_undone(person):
    for kind in KINDS:
        person.pick(kind)
        assert locate(person.drawing, person.window.document.selection.step).step.kind == kind
        person.click(person.header("node"))
    person.wait_for_check()
    assert "internal" not in {finding.kind for finding in person.panes.problems.findings}
    for _ in KINDS:
        person.press(Qt.Key.Key_Z, CONTROL)
    assert person.drawing == Drawing()
    assert not person.canvas.picture.nodes


def test_a_step_is_dropped_between_the_rows_under_the_pointer(pair):
    pair.drop("barrier", pair.row("a", "x = i", down=0.2))
    assert pair.labels("a")[:3] == ["for i in range(3)", "barrier", "x = i"]
    pair.drop("break", pair.row("a", "x = i", across=0.07, down=0.8))
    assert [step.kind for step in pair.drawing.processes[0].steps] == ["for", "break", "allreduce", "print"]


def test_rows_are_dragged_into_blocks_and_other_nodes(pair):
    nodes = dict(pair.canvas.picture.processes)
    pair.drag(pair.row("a", "print"), pair.row("a", "for", down=0.8))
    assert locate(pair.drawing, "last").slot.parent == "loop"
    pair.drag(pair.row("a", "for"), pair.row("b", "+ step"))
    assert pair.labels("b") == ["print hello", "for i in range(3)", "print done", "x = i"]
    assert pair.canvas.picture.processes == nodes, "the scene is updated, not rebuilt"


def test_a_refused_edit_says_why(pair):
    pair.drag(pair.row("a", "for"), pair.row("a", "x = i"))
    assert "cannot go inside itself" in pair.window.statusBar().currentMessage()
    assert not pair.window.document.modified


def test_a_wire_is_one_undo_step(pair):
    before = pair.drawing
    pair.drag(pair.row("b", "print", across=0), pair.row("a", "x = i", down=0.2))
    assert pair.labels("b")[1] == "send value on data"
    assert pair.labels("a")[1] == "receive value from any on data"
    pair.fill(pair.field("name"), "result\n")
    assert list(pair.canvas.picture.wires) == ["result"]
    pair.click(pair.canvas.mapFromScene(pair.canvas.picture.wires["result"].route.label.center()))
    pair.press(Qt.Key.Key_Delete)
    assert not channels(pair.drawing)
    for _ in range(3):
        pair.press(Qt.Key.Key_Z, CONTROL)
    assert pair.drawing == before


def test_a_wire_from_a_collective_makes_a_hub(pair):
    pair.drag(pair.row("a", "allreduce", across=1), pair.row("b", "+ step"))
    assert [process.name for process, _ in hubs(pair.drawing)["everyone"]] == ["a", "b"]
    assert list(pair.canvas.picture.hubs) == ["everyone"]


def test_moving_a_node_is_an_edit_and_leaves_the_others(pair):
    (ax, ay), b = pair.canvas.picture.positions()[0].values()
    pair.drag(pair.header("a"), pair.header("a") + QPoint(0, 40))
    assert pair.drawing.layout.processes == {"a": (ax, ay + 40), "b": b}
    pair.press(Qt.Key.Key_Z, CONTROL)
    assert pair.canvas.picture.positions()[0]["a"] == (ax, ay)


def test_nodes_in_a_dragged_box_are_deleted_together(pair):
    pair.drag(QPoint(3, 3), pair.canvas.viewport().rect().bottomRight() - QPoint(3, 3))
    pair.press(Qt.Key.Key_Delete)
    assert not pair.drawing.processes


def test_keys_select_fold_move_and_delete(pair):
    pair.click(pair.row("a", "for"))
    pair.press(Qt.Key.Key_Left)
    assert pair.canvas.picture.processes["a"].rows[0].text.endswith("1 step")
    pair.press(Qt.Key.Key_Down)
    pair.press(Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
    assert [step.id for step in pair.drawing.processes[0].steps] == ["loop", "last", "sum"]
    pair.press(Qt.Key.Key_Delete)
    assert pair.window.document.selection == Selection("step", "last")


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_examples_open_in_full_view_with_nothing_overlapping(person, example):
    person.pick(example.name, person.panes.examples)
    person.wait_for_check()
    picture = person.canvas.picture
    boxes = [node.scene_body() for node in picture.nodes] + [wire.route.label for wire in picture.wires.values()]
    assert not any(first.intersects(second) for first, second in combinations(boxes, 2))
    assert all(person.canvas.visible_area().contains(box) for box in boxes)
    assert all(wire.route.arrows for wire in picture.wires.values())
    assert "MPI_Init" in person.panes.code.toPlainText()
    assert person.window.document.path is None

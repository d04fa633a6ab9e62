from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegen.edits.errors import BadName, EditRefused, IncompatibleEnds, MisplacedStep
from codegen.edits.processes import add_process, remove_processes, reorder_process
from codegen.edits.renaming import Named, rename
from codegen.edits.slots import Slot, locate, located_steps, open_blocks, slot_following
from codegen.edits.starters import new_step
from codegen.edits.steps import insert_step, move_step, remove_steps, set_field, set_folded
from codegen.edits.wires import connect, disconnect
from codegen.model.drawing import MAX_NESTING, Drawing, walk
from codegen.model.kinds import KINDS
from codegen.model.labels import label
from codegen.model.wiring import channels, hubs
from codegen.storage.files import parse_drawing, render_drawing

FARM = parse_drawing("""
format: 1
requires: [worker.count > 0]
processes:
  master:
    count: 1
    variables: {row: "double[8]"}
    steps:
      - {id: loop, for: k in range(worker.count), do: [{id: give, send: row, channel: task, to: k}]}
      - {id: loose, receive: row}
      - {id: sum, reduce: row, op: max}
  worker:
    count: rest
    steps:
      - {id: choose, select: [{id: take, receive: row, channel: task, do: [{id: say, print: got it}]}]}
  spare:
    count: 1
    steps: []
layout:
  processes: {worker: [300, 0]}
""").drawing
PAIR = add_process(add_process(Drawing(), (0, 0)), (300, 0))


def labels(drawing, index):
    return [label(step) for step in walk(drawing.processes[index].steps)]


def test_only_the_first_new_process_takes_the_rest():
    assert [(process.name, process.count) for process in PAIR.processes] == [("node", "rest"), ("node2", "1")]


def test_a_wire_between_processes_makes_send_receive_channel_and_variables():
    drawing, link, name = connect(PAIR, Slot("node", 0), Slot("node2", 0))
    assert (link, name) == ("channel", "data")
    assert labels(drawing, 0) == ["send value on data"]
    assert labels(drawing, 1) == ["receive value from any on data"]
    assert [process.variables for process in drawing.processes] == [{"value": "int"}] * 2


def test_a_wire_within_a_process_makes_a_ring():
    drawing = connect(PAIR, Slot("node", 0), Slot("node", 0))[0]
    assert labels(drawing, 0) == [
        "send value to (me + 1) % count on data",
        "receive value from (me - 1) % count on data",
    ]


def test_a_wire_from_a_receive_makes_the_send_with_its_data():
    drawing = connect(FARM, "loose", Slot("spare", 0))[0]
    assert labels(drawing, 2) == ["send row on data"]
    assert drawing.processes[2].variables == {"row": "double[8]"}
    assert [step.id for _, step in channels(drawing)["data"].receives] == ["loose"]


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("give", Slot("spare", 0), "Only one process receives"),
        ("loose", "take", "cannot be wired"),
        ("say", "take", "cannot be wired"),
        ("sum", Slot("master", 0), "different processes"),
    ],
)
def test_wires_against_the_rules_are_refused(source, target, words):
    with pytest.raises(IncompatibleEnds, match=words):
        connect(FARM, source, target)


def test_a_wire_from_a_collective_makes_a_hub_whose_root_follows_a_rename():
    drawing, link, name = connect(set_field(FARM, "sum", "root", "master"), "sum", Slot("worker", 1))
    assert link == "hub"
    members = hubs(rename(rename(drawing, Named("process", "master"), "boss"), Named("hub", name), "all"))["all"]
    assert [label(step) for _, step in members] == ["reduce row by max root boss on hub all"] * 2


def test_renaming_a_process_follows_through():
    drawing = rename(FARM, Named("process", "worker"), "hand")
    assert drawing.requires == ("hand.count > 0",)
    assert labels(drawing, 0)[0] == "for k in range(hand.count)"
    assert drawing.layout.processes == {"hand": (300, 0)}


@pytest.mark.parametrize("name", ["master", "two words", "", "é"])
def test_bad_names_are_refused(name):
    with pytest.raises(BadName):
        rename(FARM, Named("process", "worker"), name)


def test_disconnecting_keeps_the_steps():
    drawing = disconnect(FARM, "channel", "task")
    assert not channels(drawing)
    assert label(locate(drawing, "give").step) == "send row to k"


def test_a_slot_means_what_it_did_before_the_move():
    assert [step.id for step in move_step(FARM, "loop", Slot("master", 2)).processes[0].steps] == [
        "loose",
        "loop",
        "sum",
    ]
    assert move_step(FARM, "loose", Slot("master", 2)) == FARM


@pytest.mark.parametrize(
    ("step", "slot"),
    [
        ("loop", Slot("master", 0, "loop", "do")),
        ("sum", Slot("worker", 0, "choose", "cases")),
        ("take", Slot("spare", 0)),
    ],
)
def test_steps_cannot_go_just_anywhere(step, slot):
    with pytest.raises(MisplacedStep):
        move_step(FARM, step, slot)


def test_the_deepest_nesting_that_is_allowed_still_opens():
    drawing, slot = PAIR, Slot("node", 0)
    for _ in range(MAX_NESTING):
        step = new_step(drawing, "while")
        drawing = insert_step(drawing, slot, step)
        slot = slot_following(drawing, step.id, "while")
    assert parse_drawing(render_drawing(drawing)).drawing == drawing
    with pytest.raises(MisplacedStep, match="nest"):
        insert_step(drawing, slot, new_step(drawing, "break"))


def test_the_layout_forgets_what_is_removed():
    drawing = remove_processes(remove_steps(set_folded(FARM, "loop", True), ["loop"]), ["worker"])
    assert drawing.layout == Drawing().layout


def test_processes_can_be_reordered():
    assert [process.name for process in reorder_process(FARM, "spare", 0).processes] == ["spare", "master", "worker"]


@given(st.data())
def test_whatever_the_edits_allow_saves_and_reopens(data):
    drawing = FARM
    for _ in range(6):
        found = list(located_steps(drawing))
        slots = [Slot(process.name, 0) for process in drawing.processes] + [each.slot.next() for each in found]
        slots += [Slot(f.process.name, 0, f.step.id, block) for f in found for block in open_blocks(f.step, f.slot)]
        slot, step_id = data.draw(st.sampled_from(slots)), data.draw(st.sampled_from(found)).step.id
        with suppress(EditRefused):
            match data.draw(st.sampled_from(["add", "move", "wire"])):
                case "add":
                    drawing = insert_step(drawing, slot, new_step(drawing, data.draw(st.sampled_from(list(KINDS)))))
                case "move":
                    drawing = move_step(drawing, step_id, slot)
                case "wire":
                    drawing = connect(drawing, data.draw(st.sampled_from([step_id, *slots])), slot)[0]
    assert parse_drawing(render_drawing(drawing)).drawing == drawing


@pytest.mark.parametrize(
    ("above", "data", "declared"),
    [
        ("set: area = me / 2", "area", "double"),
        ("set: 'row[0] += 1'", "row", "long[8]"),
        ("code: fill, changes: [row]", "row", "long[8]"),
        ("allreduce: me, into: row", "row", "long[8]"),
        ("allreduce: me", "value", "int"),
        ("barrier: ", "value", "int"),
        ("print: row", "value", "int"),
    ],
)
def test_a_wire_sends_what_the_row_above_it_stores(above, data, declared):
    sender = f"a: {{count: 1, variables: {{row: 'long[8]'}}, steps: [{{{above}}}]}}"
    drawing = parse_drawing(f"format: 1\nprocesses: {{{sender}, b: {{count: 1, steps: []}}}}").drawing
    drawing = connect(drawing, Slot("a", 1), Slot("b", 0))[0]
    assert [labels(drawing, 0)[1], *labels(drawing, 1)] == [f"send {data} on data", f"receive {data} on data"]
    assert [process.variables[data] for process in drawing.processes] == [declared] * 2


def test_a_wire_from_a_receive_to_a_third_process_passes_the_data_on():
    drawing = connect(connect(FARM, "give", Slot("worker", 1))[0], "take", Slot("spare", 0))[0]
    assert labels(drawing, 1)[1:3] == ["receive row on task", "send row on data"]
    assert labels(drawing, 2) == ["receive row from any on data"]

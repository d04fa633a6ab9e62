import random
from dataclasses import replace

import pytest

from codegen.edits.clipboard import can_paste, copy_processes, copy_steps, paste
from codegen.edits.errors import BadClip, MisplacedStep
from codegen.edits.slots import Slot, locate, located_steps
from codegen.edits.steps import remove_steps
from codegen.edits.typing import line_of
from codegen.meaning.analysis import analyse
from codegen.model.drawing import Drawing, Process, Step
from codegen.model.wiring import channels
from tests.codegen.edits.drawings import DRAWINGS, SKY, each_drawing


def lines(drawing):
    return [line_of(step) for _, step in drawing.all_steps()]


def test_pasted_steps_bring_what_they_need_and_no_more():
    pasted = paste(Drawing(), copy_steps(SKY, ["loop", "say"]).replace("\n", "\r\n"))
    drawing, (process,) = pasted.drawing, pasted.drawing.processes
    assert (list(drawing.parameters), drawing.types, drawing.preamble) == (["n"], SKY.types, SKY.preamble)
    assert [*process.groups, *process.constants, *process.variables] == ["row", "h", "x", "bodies", "k"]
    assert drawing.layout.folded == pasted.steps == (process.steps[0].id,)
    assert analyse(drawing, "c").checked()


def test_a_loop_pasted_into_itself_gets_another_counter():
    pasted = paste(SKY, copy_steps(SKY, ["loop"]), Slot("worker", 0, "loop", "do"))
    assert locate(pasted.drawing, pasted.steps[0]).step.subject == "i2 in range(h)"
    assert pasted.drawing.preamble == SKY.preamble
    assert analyse(pasted.drawing, "python").checked()


def test_a_name_of_another_sort_is_avoided():
    target = Drawing(processes=(Process("p", constants={"x": "1"}),))
    drawing = paste(target, copy_steps(SKY, ["add"])).drawing
    assert (lines(drawing), drawing.processes[0].variables) == (["allreduce x2 over row"], {"x2": "double"})


@pytest.mark.parametrize(("process", "channel"), [("worker", "up"), ("boss", "up2")])
def test_a_send_joins_its_channel_only_in_the_sending_process(process, channel):
    pasted = paste(SKY, copy_steps(SKY, ["give"]), Slot(process, 0))
    assert locate(pasted.drawing, pasted.steps[0]).step.fields["channel"] == channel


def test_pasted_processes_have_their_own_names_wires_and_places():
    pasted = paste(SKY, copy_processes(SKY, ["boss", "worker"]), position=(0, 500))
    assert pasted.processes == ("boss2", "worker2")
    assert lines(pasted.drawing)[-1] == "scatter part root boss2 hub team2"
    assert pasted.drawing.layout.processes["worker2"] == (400, 500)
    assert analyse(pasted.drawing, "c").checked()


@each_drawing
def test_all_processes_survive_the_clipboard(drawing):
    text = copy_processes(drawing, [process.name for process in drawing.processes])
    copy = paste(Drawing(), text).drawing
    assert lines(copy) == lines(drawing)
    assert [replace(p, steps=()) for p in copy.processes] == [replace(p, steps=()) for p in drawing.processes]
    assert analyse(copy, "python").checked()


@each_drawing
def test_cut_and_paste_restores_and_pasting_anywhere_keeps_the_rules(drawing):
    chance = random.Random(drawing.name)
    for found in chance.sample(list(located_steps(drawing)), 3):
        text = copy_steps(drawing, [found.step.id])
        assert lines(paste(remove_steps(drawing, [found.step.id]), text, found.slot).drawing) == lines(drawing)
        target = chance.choice([drawing, *DRAWINGS.values()])
        try:
            result = paste(target, text, chance.choice(list(located_steps(target))).slot).drawing
        except MisplacedStep:
            continue
        ids = [step.id for _, step in result.all_steps()]
        assert len(set(ids)) == len(ids) > len(lines(target))
        for ends in channels(result).values():
            assert all(len({process.name for process, _ in end}) <= 1 for end in (ends.sends, ends.receives))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "holds no steps"),
        ("int main() {}" * 1_000_000, "holds no steps"),
        ("# Rankloom steps\n" + "- x\n" * 1_000_000, "larger than 512 KiB"),
        ("# Rankloom steps\nformat: 1\nprocesses: [", "damaged: line 3"),
        ("# Rankloom processes\nformat: 1\n", "damaged"),
    ],
    ids=range(5),
)
def test_foreign_text_is_refused(text, told):
    assert can_paste(text) == text.startswith("#")
    with pytest.raises(BadClip, match=told):
        paste(SKY, text)


def test_pasting_stops_at_the_most_steps_that_a_file_holds():
    full = Drawing(processes=(Process("p", steps=tuple(Step(str(i), "barrier") for i in range(2000))),))
    with pytest.raises(MisplacedStep, match="2,000 steps"):
        paste(full, copy_steps(SKY, ["say"]))


def test_a_process_without_steps_is_pasted():
    drawing = Drawing(processes=(Process("idle", "1"),))
    assert [each.steps for each in paste(drawing, copy_processes(drawing, ["idle"])).drawing.processes] == [(), ()]

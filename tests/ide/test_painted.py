from dataclasses import replace

from PySide6.QtCore import Qt

from ide.canvas.figures import listed, share_of
from ide.selection import Selection
from tests.ide.handover import write_run
from tests.viz.traces import MS
from tracer.trace import State


def test_ranks_are_listed_in_runs():
    assert listed([0, 1, 3, 4, 5, 9]) == "0, 1, 3\N{EN DASH}5, 9"


def test_the_drawing_follows_the_range_the_selection_and_the_replay(person, qtbot, tmp_path):
    person.open(write_run(tmp_path / "run"))
    person.wait_for_run()
    painted, picture, shared = person.window.feedback.painted, person.canvas.picture, person.panes.timeline.shared
    boss, wire = picture.processes["boss"], picture.wires["parcel"]

    def figures():
        qtbot.waitUntil(lambda: not painted.busy)
        shown = {row.step.id: share_of(row, boss.marks.run) for row in boss.rows if row.step}
        return {step: (share.mean, summed) for step, (share, summed) in shown.items() if share}, wire.figure

    assert figures() == ({"loop": (1, True), "work": (0.4, False), "give": (0.6, False)}, "1 msg, 64 bytes")
    assert picture.hubs["all"].figure == "1 call"
    label = wire.route.label
    shared.set(replace(shared.value, start=0, end=20 * MS))
    assert figures() == ({"loop": (1, True), "work": (1, False)}, "0 msgs")
    assert wire.route.label == label
    shared.set(replace(shared.value, end=100 * MS))

    person.click(person.row("hand", "receive"))
    assert shared.value.step_ids == ("take",)
    person.click(person.canvas.mapFromScene(wire.route.label.center()))
    assert shared.value.step_ids == ("give", "never")
    shared.set(replace(shared.value.unselected(), step_id="work"))
    assert person.window.document.selection == Selection("step", "work")
    shared.set(replace(shared.value.unselected(), message=0, step_id="give"))
    assert person.window.document.selection == Selection("channel", "parcel")
    assert shared.value.message == 0
    shared.set(shared.value.unselected())
    assert person.window.document.selection == Selection()

    def diamond_at(time):
        shared.set(replace(shared.value, cursor=time * MS))
        return wire.flight_places()

    assert diamond_at(10) == []
    assert boss.marks.now.ranks == {"work": [0], "take": [1]}
    (later,), (start,) = diamond_at(55), diamond_at(40)
    assert boss.marks.now.states == {"give": State.SEND, "take": State.RECEIVE, "join": State.COLLECTIVE}
    assert (person.canvas.mapFromScene(start) - person.row("boss", "send x to 0", across=1)).manhattanLength() <= 2
    assert start.x() < later.x() < picture.processes["hand"].x()
    assert not person.canvas.grab().isNull()

    person.click(person.row("boss", "x[0]"))
    person.press(Qt.Key.Key_Delete)
    assert (figures(), boss.marks.now) == (({}, ""), None)
    person.window.document.history.undo()
    assert figures()[1] == "1 msg, 64 bytes"

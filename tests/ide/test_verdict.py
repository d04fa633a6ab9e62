"""Continuous checking, and the rank view."""

import time
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ide.pictures import write_drawing
from ide.theme import apply_theme
from ide.workflows.checking.process import SHARED
from tests.ide.person import CONTROL, LEFT, NO_KEYS
from tests.ide.test_files import naming
from tests.support import need
from viz.panes.shapes import surface_of

SHIFT = Qt.KeyboardModifier.ShiftModifier


def verdict(person):
    person.qtbot.waitUntil(lambda: person.window.feedback.verifier.settled, timeout=60_000)
    return person.window.feedback.verdict_bar.verdict.text()


def watch(person, example):
    person.window.files.open_example(example)
    person.press(Qt.Key.Key_R, CONTROL)
    verdict(person)
    return person.panes.ranks


def long_check(person, monkeypatch):
    monkeypatch.setattr("ide.verifying.QUICK_BUDGET", 5_000)
    person.window.files.open_example("ring")
    person.fill(person.window.settings.parameters["laps"], "1000000000")
    assert verdict(person) == "Undecided on 4 ranks"
    bar = person.window.feedback.verdict_bar
    QTest.mouseClick(bar.deeper, LEFT)
    person.qtbot.waitUntil(lambda: "%" in bar.verdict.text(), timeout=20_000)
    return bar


def test_the_verdict_follows_the_ranks_the_parameters_and_the_drawing(person):
    person.window.files.open_example("ring-deadlock")
    assert verdict(person) == "Deadlock on 4 ranks"
    assert "rank 0 waits to send on pass to rank 1, which" in person.panes.problems.item(0).text()
    assert person.canvas.picture.processes["node"].marks.faults == {"send-pass": "error"}
    wrap = person.window.settings.parameters["wrap"]
    person.fill(wrap, "0")
    assert verdict(person) == "Safe on 4 ranks"
    assert not person.canvas.picture.processes["node"].marks.faults
    person.fill(wrap, "x")
    assert verdict(person) == "Invalid on 4 ranks"
    assert "'wrap'" in person.panes.problems.item(0).text()
    person.fill(wrap, "0")
    person.fill(person.window.settings.ranks, "7")
    assert verdict(person) == "Safe on 7 ranks"
    person.click(person.row("node", "send"))
    person.press(Qt.Key.Key_Delete)
    assert verdict(person) != "Safe on 7 ranks"
    person.press(Qt.Key.Key_Z, CONTROL)
    assert verdict(person) == "Safe on 7 ranks"
    person.press(Qt.Key.Key_N, CONTROL)
    assert not person.window.feedback.verdict_bar.verdict.isVisible()


def test_a_drawing_that_deadlocks_still_runs(person):
    need("mpicc", "mpiexec")
    person.window.files.open_example("ring-deadlock")
    person.fill(person.window.settings.parameters["n"], "1")
    assert verdict(person) == "Deadlock on 4 ranks"
    person.run()
    assert "rank 0 heard 4" in person.panes.output.toPlainText()


def test_a_long_check_leaves_the_window_idle_and_yields_to_a_newer_one(person, qtbot, monkeypatch):
    bar = long_check(person, monkeypatch)
    used = time.process_time()
    qtbot.wait(500)
    assert time.process_time() - used < 0.25
    QTest.mouseClick(bar.deeper, LEFT)
    assert (verdict(person), bar.deeper.text()) == ("Undecided on 4 ranks", "Check deeper")
    person.press(Qt.Key.Key_F7)
    assert bar.deeper.text() == "Stop checking"
    person.fill(person.window.settings.parameters["laps"], "2")
    assert verdict(person) == "Safe on 4 ranks"
    assert not bar.deeper.isVisible()


def test_checking_deeper_decides(person, monkeypatch):
    monkeypatch.setattr("ide.verifying.QUICK_BUDGET", 5_000)
    person.window.files.open_example("ring")
    person.fill(person.window.settings.parameters["laps"], "2000")
    assert verdict(person) == "Undecided on 4 ranks"
    person.press(Qt.Key.Key_F7)
    assert verdict(person) == "Safe on 4 ranks"


def test_the_window_outlives_the_checker(person, monkeypatch):
    long_check(person, monkeypatch)
    SHARED.process.kill()
    assert verdict(person) == "Undecided on 4 ranks"
    assert "ended unexpectedly" in person.panes.problems.item(0).text()
    person.fill(person.window.settings.parameters["laps"], "2")
    assert verdict(person) == "Safe on 4 ranks"


def test_a_click_on_a_deadlock_shows_its_cycle_and_the_way_there(person):
    person.window.files.open_example("ring-deadlock")
    verdict(person)
    QTest.mouseClick(person.window.feedback.verdict_bar.verdict, LEFT)
    verdict(person)
    stage = person.panes.ranks.stage
    assert stage.view.title == "A ring of 4 ranks"
    assert stage.moment.cycle == ((0, 1), (1, 2), (2, 3), (3, 0))
    person.press(Qt.Key.Key_Left)
    assert not stage.moment.cycle
    person.press(Qt.Key.Key_Home)
    assert {rank.activity for rank in stage.moment.ranks} == {"ready"}
    person.press(Qt.Key.Key_Escape)
    assert person.panes.properties.isVisible()
    assert not stage.isVisible()


def test_ranks_and_steps_select_each_other(person):
    pane = watch(person, "ring-deadlock")
    centre = pane.stage.view.map_on(surface_of(pane.stage)).centres[2]
    QTest.mouseClick(pane.stage, LEFT, NO_KEYS, QPoint(*map(round, centre)))
    assert person.window.document.selection.step == "send-pass"
    assert "waits to send on pass to rank 3\nleft = 1,  right = 3" in pane.details.toPlainText()
    person.press(Qt.Key.Key_Home)
    person.press(Qt.Key.Key_Right)
    assert person.window.document.selection.step.startswith("set")
    person.press(Qt.Key.Key_End)
    person.click(person.row("node", "receive"))
    assert (pane.stage.selected, pane.stage.marked) == (None, [])
    person.click(person.row("node", "send"))
    assert pane.stage.marked == [0, 1, 2, 3]


def test_playing_goes_to_the_end_and_a_new_size_unrolls_anew(person, qtbot):
    pane = watch(person, "pi")
    pane.speed.setCurrentText("Fast")
    person.press(Qt.Key.Key_Space)
    assert pane.playing
    qtbot.waitUntil(lambda: not pane.playing, timeout=20_000)
    assert {rank.activity for rank in pane.stage.moment.ranks} == {"finished"}
    person.fill(person.window.settings.ranks, "1025")
    verdict(person)
    assert "up to 1,024 ranks" in pane.stage.hint
    person.fill(person.window.settings.ranks, "1")
    verdict(person)
    assert len(pane.stage.moment.ranks) == 1


@pytest.mark.parametrize(("keys", "word"), [(CONTROL, "int[n]"), (CONTROL | SHIFT, "Deadlock:")])
def test_the_drawing_and_the_ranks_are_exported(person, qtbot, tmp_path, keys, word):
    watch(person, "ring-deadlock")
    for name, made in (("é a", "é a.svg"), ("b.png", "b.png")):
        person.window.activateWindow()
        QApplication.processEvents()
        person.on_dialog(naming(tmp_path / name))
        person.press(Qt.Key.Key_E, keys)
        qtbot.waitUntil(lambda made=made: person.window.statusBar().currentMessage().endswith(made), timeout=20_000)
    assert word in "".join(ElementTree.parse(tmp_path / "é a.svg").getroot().itertext())
    with Image.open(tmp_path / "b.png") as image:
        assert sum(image.convert("RGB").getpixel((0, 0))) < 200  # dark, as the window is


def test_projector_zoom_enlarges_everything_and_comes_back(person):
    person.window.files.open_example("ring")
    panes, settings = person.panes, person.window.settings
    widgets = (panes.code, panes.output, panes.problems, panes.ranks.stage, settings.parameters["laps"])

    def sizes():
        person.qtbot.wait(20)
        return [widget.font().pointSizeF() for widget in widgets] + [person.canvas.zoom]

    before = sizes()
    person.press(Qt.Key.Key_P, CONTROL | SHIFT)
    apply_theme(dark=False)
    assert sizes() == pytest.approx([size * 1.5 for size in before], rel=0.02)
    assert settings.parameters["laps"].isVisible()
    assert person.window.width() == 1366
    person.press(Qt.Key.Key_P, CONTROL | SHIFT)
    assert sizes() == pytest.approx(before, rel=0.02)


@pytest.mark.parametrize(
    "stuck",
    [
        "send x to 1 - me on pass\nreceive x from 1 - me on pass",
        "receive x from 1 - me on pass request r\nwait r\nsend x to 1 - me on pass",
    ],
)
def test_a_deadlock_marks_the_wires_of_its_cycle_and_names_them_between_the_ranks(person, stuck):
    person.type(f"x: int\nif me < 2\n{stuck}\nsend x to me + 2 on later\nelse\nreceive x from me - 2 on later\n")
    person.press(Qt.Key.Key_R, CONTROL)
    assert verdict(person) == "Deadlock on 4 ranks"
    assert [name for name, wire in person.canvas.picture.wires.items() if wire.deadlocked] == ["pass"]
    assert person.panes.ranks.stage.view.links == {
        (0, 1): {"pass"},
        (1, 0): {"pass"},
        (0, 2): {"later"},
        (1, 3): {"later"},
    }


def test_a_drawing_that_lacks_its_code_is_not_called_safe_and_exports_only_its_steps(person, tmp_path):
    person.type("if me == 0\n\ncode work\n")
    person.wait_for_check()
    assert verdict(person) == "Cannot run in C; no deadlock on 4 ranks"
    person.type_code(";")
    person.wait_for_check()
    assert verdict(person) == "Safe on 4 ranks"
    write_drawing(person.drawing, 4, {}, tmp_path / "drawing.svg")
    texts = [each.text for each in ElementTree.parse(tmp_path / "drawing.svg").findall(".//{*}text")]
    assert texts == ["node", "rest: 4 ranks", "if me == 0", "work"]

from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from ide.dialogs import Button
from ide.panels.output import MOST_LINES
from tests.ide.person import CONTROL, LEFT, NO_KEYS, pressing
from tests.sshd import hosts_toml, make_key
from tests.support import need


@pytest.fixture(autouse=True)
def mpi():
    need("mpicc", "mpiexec")


def write_code(person, code):
    person.pick("code")
    person.fill(person.field("source").editors["c"], code)


def test_a_program_drawn_on_an_empty_canvas_runs_and_shows_its_messages(person):
    person.pick("process")
    person.type("worker\n")
    person.pick("set")
    person.type("value = 10 * (me + 1)")
    person.pick("process")
    person.type("master\n")
    person.pick("for")
    person.type("i in range(worker.count)")
    person.drag(person.row("worker", "+ step", across=1), person.row("master", "for", down=0.8))
    person.click(person.row("master", "receive"))
    person.pick("print")
    person.type("got {value}")
    person.fill(person.window.settings.ranks, "3")
    person.run()

    timeline = person.panes.timeline
    assert timeline.isVisible()
    assert sorted((arrow.sender, arrow.receiver, arrow.bytes) for arrow in timeline.visible_arrows()) == [
        (0, 2, 4),
        (1, 2, 4),
    ]
    assert {"got 10", "got 20"} <= set(person.panes.output.toPlainText().splitlines())
    master = person.canvas.picture.processes["master"]
    person.qtbot.waitUntil(lambda: not person.window.feedback.painted.busy)
    assert master.marks.run.shares[master.rows[1].step.id].mean > 0

    person.click(person.row("master", "print"))
    person.fill(person.field("subject"), "another program")
    assert not master.marks.run.shares


def test_a_run_with_parameters_opens_again_from_its_folder(person):
    person.window.files.open_example("ring")
    person.fill(person.window.settings.parameters["laps"], "2")
    person.run()
    folder = Path(person.window.status.text().partition("The run is in ")[2])
    person.press(Qt.Key.Key_N, CONTROL)
    assert not person.panes.timeline.visible_arrows()
    person.open(folder)
    person.wait_for_run()
    assert person.drawing.name == "ring"
    assert person.window.settings.parameters["laps"].text() == "2"
    assert len(person.panes.timeline.visible_arrows()) == 8
    person.qtbot.waitUntil(lambda: bool(person.canvas.picture.processes["node"].marks.run.shares))


def test_a_compile_error_leads_to_its_line_in_the_step(person):
    write_code(person, "int a = 1;\na = nowhere;")
    person.click(QPoint(5, 5))
    person.run()
    problems = person.panes.problems
    assert problems.isVisible()
    QTest.mouseClick(problems.viewport(), LEFT, NO_KEYS, problems.visualItemRect(problems.item(0)).center())
    assert QApplication.focusWidget().textCursor().block().text() == "a = nowhere;"


def test_a_flood_of_output_is_bounded_and_can_be_stopped(person, qtbot):
    write_code(person, 'for (;;) puts("again and again and again");')
    person.fill(person.window.settings.ranks, "1")
    person.press(Qt.Key.Key_F5)
    output = person.panes.output
    qtbot.waitUntil(lambda: "not shown here" in output.toPlainText(), timeout=60_000)
    person.press(Qt.Key.Key_F5, Qt.KeyboardModifier.ShiftModifier)
    person.wait_for_run()
    assert output.blockCount() <= MOST_LINES
    assert person.window.status.text().startswith("Stopped")


def test_an_endless_line_and_split_characters_are_shown(person):
    output = person.panes.output
    output.begin("start")
    output.backlog.add("stdout", b"x" * 20_000 + b"\xc3")
    output.backlog.add("stdout", b"\xa9")
    output.end("end")
    assert max(map(len, output.toPlainText().splitlines())) == 1000
    assert output.toPlainText().endswith("é\nend\n")


def test_an_unknown_host_key_and_a_passphrase_are_asked_for(person, sshd, tmp_path, monkeypatch):
    sshd.authorize(make_key(tmp_path / "key", "open sesame"))
    settings = sshd.settings(key=str(tmp_path / "key"), known_hosts=str(tmp_path / "known_hosts"))
    (tmp_path / "hosts.toml").write_text(hosts_toml("loopback", settings))
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    person.window.settings.host.reload()
    QTest.keyClick(person.window.settings.host, Qt.Key.Key_Down)

    def give_passphrase(dialog):
        QTest.keyClicks(dialog.findChild(QLineEdit), "open sesame")
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    asked = []
    person.on_dialog(pressing(Button.Yes, asked), give_passphrase)
    person.window.files.open_example("ring")
    person.run()
    assert "SHA256:" in asked[0]
    assert len(person.panes.timeline.visible_arrows()) == 12

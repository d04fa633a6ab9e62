"""A student's and a lecturer's work in the window."""

import os
import zipfile

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog

from codegen.storage.files import parse_drawing
from ide.workflows.labs.library import start_lab
from remote.hosts.settings import find_host
from tests.classroom.batch import DRAWN, hand_ins, read_grades
from tests.classroom.test_grading import make_lab
from tests.ide.person import LEFT
from tests.support import need


def click_link(qtbot, page):
    points = (QPoint(x, y) for y in range(0, page.height(), 6) for x in range(0, page.width(), 10))
    qtbot.mouseClick(page.viewport(), LEFT, pos=next(filter(page.anchorAt, points)))


def test_a_lab_is_checked_mended_and_handed_in(person, qtbot, tmp_path, monkeypatch):
    need("mpicc", "mpiexec")
    window, copy = person.window, start_lab(make_lab(tmp_path), tmp_path / "my ring")
    window.files.open(copy.folder)
    qtbot.waitUntil(lambda: window.labs.lab is not None, timeout=20_000)
    panel, drawing = window.labs.panel, copy.work / "ring.loom.yaml"
    assert panel.isVisible() and "Your task" in panel.instructions.toPlainText() and window.document.path == drawing
    assert not (copy.folder / "runs").exists()

    def press(*buttons):
        for button in buttons:
            qtbot.mouseClick(button, LEFT)
        qtbot.waitUntil(lambda: not panel.busy, timeout=120_000)
        return panel.status.text()

    assert press(panel.check_button, panel.stop_button) == "Stopped."
    assert press(panel.check_button) == "0 of 1 check passed."
    assert "should have “the token is 10”" in panel.results.toPlainText()
    click_link(qtbot, panel.results)
    person.wait_for_run()
    assert person.panes.results.isVisible() and window.document.path == drawing and window.settings.ranks.value() == 2

    window.document.edit("Mend it", lambda _: parse_drawing(DRAWN).drawing)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "ada"), ""))
    assert press(panel.hand_in_button).startswith("1 of 1 check passed. Wrote ada.zip")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        assert "report.html" in archive.namelist() and archive.read("drawing/ring.loom.yaml") == drawing.read_bytes()
    assert not window.document.modified


def test_a_folder_is_graded(person, qtbot, tmp_path):
    need("mpicc", "mpiexec", "bwrap")
    lab, batch = make_lab(tmp_path), hand_ins()
    for name in ("malformed-text.zip", "right-from-a-mac.zip"):
        batch[name].write(tmp_path / "class" / name)
    person.window.labs.grade_action.trigger()
    dialog = person.window.labs.grading
    qtbot.keyClicks(dialog.lab, str(lab.folder))
    qtbot.keyClicks(dialog.hand_ins, str(tmp_path / "class"))
    qtbot.mouseClick(dialog.grade_button, LEFT)
    qtbot.waitUntil(lambda: not dialog.busy, timeout=170_000)
    if dialog.warning.isVisible() and not os.environ.get("CI"):
        pytest.skip(dialog.warning.text())
    assert dialog.status.text().startswith("Graded 2 hand-ins.")
    assert [dialog.table.topLevelItem(row).text(1) for row in (0, 1)] == ["refused", "passed"]
    assert read_grades(tmp_path / "class-grades")["right-from-a-mac.zip"]["points"] == "3"


def test_a_host_file_needs_only_a_user_name(person, qtbot, tmp_path, monkeypatch):
    given = tmp_path / "campus.toml"
    given.write_text('[hosts.campus]\naddress = "login.example.invalid"\nsetup = "module load <b>mpi</b>"')
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(given), ""))
    shown = []

    def take(dialog):
        shown.append(dialog.settings.toPlainText())
        qtbot.keyClicks(dialog.user, "ada")
        qtbot.mouseClick(dialog.untested_button, LEFT)

    person.on_dialog(take)
    person.window.settings.host_menu.take.trigger()
    assert "setup: module load <b>mpi</b>" in shown[0]
    assert find_host("campus").user == "ada" and person.window.settings.host.currentText() == "campus"

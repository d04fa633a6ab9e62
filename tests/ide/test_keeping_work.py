"""Recent files, changes on disk, and crashes."""

import json
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from codegen.examples import find_example
from codegen.model.kinds import KINDS
from codegen.storage.files import load_drawing
from ide.dialogs import Button
from ide.workflows.drafts import drafts_folder
from ide.workflows.recent import recent_paths
from tests.ide.person import CONTROL, LEFT, pressing
from tests.ide.test_files import naming
from tests.support import ROOT

TEXT = find_example("ring-deadlock").path.read_text()
DOOMED = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from ide.window.main import MainWindow
application = QApplication([])
window = MainWindow()
window.files.open(Path(sys.argv[1]))
window.panes.canvas.add("barrier")
application.exec()
"""


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("ide.window.watching._LOOK_MS", 30)
    monkeypatch.setattr("ide.window.recovery._DELAY_MS", 30)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "R&D café.loom.yaml"
    path.write_text(TEXT)
    return path


def choosing(caption, said):
    def answer(box):
        said.append(box.text())
        QTest.mouseClick(next(button for button in box.buttons() if button.text() == caption), LEFT)

    return answer


def answer_when_asked(person, *answers):
    said = []
    person.on_dialog(*(choosing(caption, said) for caption in answers))
    person.qtbot.waitUntil(lambda: len(said) == len(answers), timeout=10_000)
    return said


def save_by_rename(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def test_saving_changes_only_the_line_that_changed(person, file):
    file.write_bytes(TEXT.replace("\n", "\r\n").encode())
    person.open(file)
    person.click(person.row("node", "send"))
    person.fill(person.field("to"), "left")
    person.press(Qt.Key.Key_S, CONTROL)
    assert file.read_bytes() == TEXT.replace("to: right", "to: left").replace("\n", "\r\n").encode()


def test_every_kind_of_step_saves_unfinished_and_opens_again(person, tmp_path):
    for kind in KINDS:
        person.canvas.add(kind)
    person.on_dialog(naming(tmp_path / "half"))
    person.window.files.save()
    drawn = person.drawing
    assert {step.kind for _, step in drawn.all_steps()} == set(KINDS)
    person.window.files.new()
    person.open(tmp_path / "half.loom.yaml")
    assert person.drawing == drawn


def test_recent_files_open_from_the_menu_and_lost_ones_leave_it(person, file, tmp_path):
    other = tmp_path / "other.loom.yaml"
    other.write_text("format: 1\nprocesses: {}\n")
    for path in (other, file, other):
        person.open(path)
    assert recent_paths() == [other, file]
    menu = next(menu for menu in person.window.findChildren(QMenu) if menu.title() == "Open recen&t")

    def choose_second():
        menu.popup(person.window.pos())
        QTest.keyClick(menu, Qt.Key.Key_2)

    choose_second()
    assert person.window.document.path == file
    assert "R&&D" in menu.actions()[1].text()
    other.unlink()
    person.on_dialog(pressing(Button.Ok))
    choose_second()
    assert recent_paths() == [file]


def test_each_change_on_disk_is_offered_and_a_reload_can_be_undone(person, file):
    person.open(file)
    person.canvas.add("barrier")
    mine = person.drawing
    for name, save in (("one", save_by_rename), ("two", save_by_rename), ("three", type(file).write_text)):
        save(file, TEXT.replace("name: ring-deadlock", f"name: {name}"))
        assert "changed by another program" in answer_when_asked(person, "Reload")[0]
        assert (person.drawing.name, person.window.isWindowModified()) == (name, False)
    for _ in range(3):
        person.window.document.history.undo()
    assert person.drawing == mine


def test_a_kept_broken_or_deleted_file_leaves_the_drawing_unsaved(person, file, qtbot):
    person.open(file)
    mine = person.drawing
    for text, answers in ((TEXT + "# theirs\n", ["Keep mine"]), ("format: [", ["Reload", "OK"]), (None, [])):
        if text:
            file.write_text(text)
            answer_when_asked(person, *answers)
        else:
            file.unlink()
        qtbot.waitUntil(person.window.isWindowModified)
        assert person.drawing == mine
        assert person.window.files.save()
        assert file.read_text() == TEXT


def test_saving_asks_before_it_replaces_an_unseen_change(person, file):
    person.open(file)
    file.write_text(TEXT + "# theirs\n")
    person.on_dialog(pressing(Button.No))
    assert not person.window.files.save()
    assert file.read_text().endswith("# theirs\n")
    assert "changed by another program" in answer_when_asked(person, "Keep mine")[0]


def test_work_is_recovered_from_a_killed_window_but_not_from_a_living_one(person, file, qtbot):
    recovery, said = person.window.files.recovery, []
    with subprocess.Popen([sys.executable, "-c", DOOMED, file], cwd=ROOT) as doomed:
        try:
            qtbot.waitUntil(lambda: any(drafts_folder().glob("[!.]*.json")), timeout=60_000)
            assert not recovery.offer()
        finally:
            doomed.kill()
    person.on_dialog(choosing("Later", said))
    assert not recovery.offer()
    person.on_dialog(choosing("Recover", said))
    assert recovery.offer()
    assert str(file) in said[1]
    assert person.labels("node")[-1] == "barrier"
    assert file.read_text() == TEXT
    assert list(drafts_folder().glob("*.json")) == [recovery.file]
    assert person.window.files.save()
    assert file.read_text().startswith(TEXT)
    assert load_drawing(file).drawing == person.drawing
    qtbot.waitUntil(lambda: not recovery.file.exists())


def test_discarding_leaves_no_draft(person, qtbot):
    person.pick("process")
    qtbot.waitUntil(person.window.files.recovery.file.exists)
    person.on_dialog(pressing(Button.Discard))
    assert person.window.close()
    assert not list(drafts_folder().iterdir())


def test_a_damaged_draft_is_set_aside(person):
    drafts_folder().mkdir(parents=True)
    (drafts_folder() / "a.json").write_text(json.dumps({"format": 1, "text": 5}))
    person.on_dialog(pressing(Button.Ok))
    assert not person.window.files.recovery.offer()
    assert [file.name for file in drafts_folder().iterdir()] == ["a.damaged"]

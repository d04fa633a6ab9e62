from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from codegen.storage.files import load_drawing
from ide.dialogs import Button
from tests.ide.person import CONTROL, pressing


def naming(path):
    def answer(dialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return answer


def test_a_half_finished_drawing_saves_under_a_new_name(person, tmp_path):
    person.pick("send")
    person.pick("code")
    person.on_dialog(naming(tmp_path / "my café"))
    person.press(Qt.Key.Key_S, CONTROL)
    assert load_drawing(tmp_path / "my café.loom.yaml").drawing == person.drawing
    assert not person.window.isWindowModified()


def test_saving_keeps_comments_and_takes_what_is_still_being_typed(person, tmp_path):
    path = tmp_path / "a.loom.yaml"
    path.write_text("# mine\nformat: 1\nprocesses:\n  a:\n    count: rest\n    steps:\n      - print: hi\n")
    person.open(path)
    person.click(person.header("a"))
    person.fill(person.field("name"), "b")
    person.press(Qt.Key.Key_S, CONTROL)
    assert path.read_text().startswith("# mine\n")
    assert load_drawing(path).drawing.processes[0].name == "b"


def test_closing_asks_first(person):
    person.pick("process")
    person.on_dialog(pressing(Button.Cancel))
    assert not person.window.close()
    person.on_dialog(pressing(Button.Discard))
    assert person.window.close()


def test_a_broken_file_is_explained_and_the_open_drawing_stays(person, tmp_path):
    person.window.files.open_example("ring")
    (tmp_path / "bad.loom.yaml").write_text("format: 1\nproceses: {}\n")
    said = []
    person.on_dialog(pressing(Button.Ok, said))
    person.open(tmp_path / "bad.loom.yaml")
    assert "bad.loom.yaml:2" in said[0]
    assert person.drawing.name == "ring"

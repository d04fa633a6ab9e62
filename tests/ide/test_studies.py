from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from viz.views.scene import Text


def test_a_study_is_designed_run_exported_and_opened_again(person, qtbot, tmp_path, monkeypatch):
    window, pane, folder = person.window, person.window.studies.pane, tmp_path / "my study"

    def press(button):
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(lambda: not pane.busy, timeout=60_000)

    def wait_for_words(words):
        shapes = pane.plot.picture
        qtbot.waitUntil(lambda: any(isinstance(s, Text) and words in s.text for s in shapes().shapes))

    window.files.open_example("mandelbrot")
    person.press(Qt.Key.Key_F6, Qt.KeyboardModifier.ControlModifier)
    assert pane.isVisible()
    wait_for_words("No study yet")
    pane.form.folder.setText(str(folder))
    pane.form.parameters.setPlainText("balance=static,dynamic")
    pane.form.simulate.click()
    person.fill(pane.form.ranks, "two")
    press(pane.start_button)
    assert "'two' is not a number of ranks" in pane.messages.toPlainText()
    person.fill(pane.form.ranks, "1,2,4")
    press(pane.start_button)
    assert "4 of 6 runs done, 2 failed" in pane.messages.toPlainText()
    assert pane.resume_button.isEnabled()
    wait_for_words("balance=dynamic")
    qtbot.mouseClick(pane.tabs, Qt.MouseButton.LeftButton, pos=pane.tabs.tabRect(5).center())
    wait_for_words("Too few points for a law")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "steps"), "SVG picture (*.svg)"))
    press(pane.export_button)
    qtbot.waitUntil(lambda: "Wrote" in pane.messages.toPlainText())
    assert "mandelbrot (simulated)" in (tmp_path / "steps.svg").read_text("utf-8")

    press(pane.back_button)
    assert window.panes.canvas.isVisible()
    before = (folder / "study.json").stat().st_mtime_ns
    window.files.open(folder)
    qtbot.waitUntil(lambda: not pane.busy)
    assert pane.isVisible()
    assert "requires size >= 2" in pane.messages.toPlainText()
    assert (folder / "study.json").stat().st_mtime_ns == before

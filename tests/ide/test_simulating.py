from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from codegen.examples import find_example


def test_the_window_asks_for_a_loop_s_turns_and_shows_the_simulation(person, qtbot):
    window, questions = person.window, []
    person.open(find_example("heat").path)

    def settings(dialog):
        dialog.ranks.setValue(9)
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    def turns(box):
        questions.append(box.labelText())
        box.setDoubleValue(3)
        QTest.keyClick(box, Qt.Key.Key_Return)

    person.on_dialog(settings, turns)
    person.press(Qt.Key.Key_F6)
    qtbot.waitUntil(lambda: window.panes.results.results is not None, timeout=30_000)
    assert "while change > tolerance" in questions[0] and "number of turns" in questions[0]
    assert "(simulated)" in window.status.text() and "72 messages" in window.status.text()

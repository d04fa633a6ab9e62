import pytest


def close_unanswered_dialogs(window, seconds=90):
    """pytest's time limit cannot end a dialog, so one that no test expects would hang the whole run."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    closed, timer = [], QTimer(window)

    def look():
        if dialog := QApplication.activeModalWidget():
            dialog.setProperty("age", (dialog.property("age") or 0) + 1)
            if dialog.property("age") > seconds:
                closed.append(dialog.property("text") or dialog.windowTitle())
                dialog.close()

    timer.timeout.connect(look)
    timer.start(1000)
    return closed


@pytest.fixture
def person(qtbot, qapp):
    # Imported here, so that the tests of the workflows load no Qt.
    from ide.theme import apply_theme
    from ide.window.main import MainWindow
    from tests.ide.person import Person

    apply_theme(dark=True)
    window = MainWindow()
    window.resize(1366, 768)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    person = Person(window, qtbot)
    unanswered = close_unanswered_dialogs(window)
    yield person
    window.runner.stop()
    person.wait_for_run()
    qtbot.waitUntil(lambda: window.feedback.checker.settled, timeout=20_000)
    window.document.history.setClean()
    window.close()
    window.deleteLater()
    qapp.setStyleSheet("")  # under it, the widgets of later tests would not follow the palette
    assert not unanswered

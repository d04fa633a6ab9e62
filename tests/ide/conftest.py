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
def garbage_collected_by_qt_thread(qapp):
    """As in the application. At the end the closed windows go, or each would slow down every later change of look."""
    from PySide6.QtCore import QEvent

    from ide.garbage import collected_between_events

    with collected_between_events():
        yield
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def people(qtbot, qapp, garbage_collected_by_qt_thread):
    """Seats a person at a new window, as often as it is called."""
    # Imported here, so that the tests of the workflows load no Qt.
    from ide.theme import apply_theme
    from ide.window.main import MainWindow
    from tests.ide.person import Person

    seated, unanswered = [], []

    def seat(make=MainWindow, size=(1366, 768)):
        apply_theme(dark=True)
        window = make()
        if size:
            window.resize(*size)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        qapp.processEvents()
        seated.append(Person(window, qtbot))
        unanswered.append(close_unanswered_dialogs(window))
        return seated[-1]

    yield seat
    for person in seated:
        window = person.window
        window.runner.stop()
        person.wait_for_run()
        qtbot.waitUntil(lambda window=window: window.feedback.checker.settled, timeout=20_000)
        window.document.history.setClean()
        window.projector.set_scale(1)
        window.close()
        window.deleteLater()
    assert not any(unanswered)


@pytest.fixture
def person(people):
    return people()

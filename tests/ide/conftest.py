import pytest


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
    yield person
    window.runner.stop()
    person.wait_for_run()
    person.wait_for_check()
    window.document.history.setClean()
    window.close()
    window.deleteLater()
    qapp.setStyleSheet("")  # under it, the widgets of later tests would not follow the palette

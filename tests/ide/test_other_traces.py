"""Other tools' traces in the window."""

import threading
import warnings

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from ide.dialogs import Button
from ide.workflows.opening import contents_of
from ide.workflows.own_code.source_files import Sources
from ide.workflows.recent import recent_paths
from tests.ide.person import LEFT, NO_KEYS, pressing
from tests.tracer.formats.other_tools import MESSAGES, messages_of, written
from tracer.formats.source import Source
from viz.views.catalogue import VIEWS


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    with warnings.catch_warnings(action="ignore"):  # as in Person.drop
        events = [
            kind(QPoint(9, 9), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS) for kind in (QDragEnterEvent, QDropEvent)
        ]
    for event in events:
        QApplication.sendEvent(window, event)


def shown(person, path):
    pane = person.panes.results
    person.qtbot.waitUntil(lambda: bool(pane.results) and pane.results.folder == path, timeout=60_000)
    person.wait_for_run()
    return pane.results.index.trace


def test_a_trace_is_dropped_chosen_and_opened_again(person, tmp_path, monkeypatch):
    window, pane = person.window, person.panes.results
    whole, cut = written(tmp_path / "a", "Paraver"), written(tmp_path / "b", "CLOG", lambda content: content[:3000])
    drop(window, whole.parent)
    assert messages_of(shown(person, whole)) == MESSAGES
    assert window.windowTitle().startswith(whole.name) and "Paraver" in window.status.text()
    assert pane.isVisible() and not person.canvas.isVisible()
    person.qtbot.waitUntil(lambda: pane.findings.diagnosis is not None, timeout=60_000)
    for view in VIEWS:
        pane.choose(view.name)
        assert pane.page()[0].trace is pane.results.index.trace
        assert not pane.grab().isNull()

    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(cut)], ""))
    person.choose("File", "Open…")
    assert not shown(person, cut).complete and "incomplete" in pane.title.text()
    assert "breaks at byte" in person.panes.output.toPlainText()

    assert recent_paths()[:2] == [cut, whole]
    window.files.open_recent(whole)
    shown(person, whole)
    person.choose("File", "New")
    assert person.canvas.isVisible() and not window.windowTitle().startswith(whole.name)

    (tmp_path / "notes.txt").write_text("no trace at all")
    told = []
    person.on_dialog(pressing(Button.Ok, told))
    drop(window, tmp_path / "notes.txt")
    person.qtbot.waitUntil(lambda: bool(told), timeout=60_000)
    assert "not a trace that Rankloom knows" in told[0]

    # A slow disk, so that there is time to press Stop.
    reading, report = threading.Event(), Source.report
    monkeypatch.setattr(
        Source, "report", lambda own, share: (reading.set(), own.progress.sleep(60), report(own, share))
    )
    drop(window, written(tmp_path / "c", "ALOG"))
    person.qtbot.waitUntil(reading.is_set, timeout=60_000)
    window.run_menu.stop.trigger()
    person.wait_for_run()
    assert window.status.text() == "Stopped." and person.panes.isEnabled() and pane.results is None


@pytest.mark.parametrize("trace_first", [False, True])
def test_a_folder_with_sources_and_a_trace(tmp_path, trace_first):
    written(tmp_path, "Paje")
    (tmp_path / "ring.c").write_text("int main(void) {}\n")
    assert isinstance(contents_of([tmp_path], trace_first), Sources) != trace_first

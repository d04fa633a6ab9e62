"""Hand-written sources in the window."""

import warnings
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from ide.dialogs import Button
from ide.workflows.drafts import read_draft
from tests.ide.person import CONTROL, LEFT, NO_KEYS, pressing
from tests.support import need
from tracer.store import load_trace
from tracer.trace import EventClass

MAIN = """#include <mpi.h>
#include <stdio.h>
void meet(int rank);
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    meet(rank);
    if (!rank) printf("%s %c\\n", argv[1], getchar());
    return MPI_Finalize();
}
"""
MEET = """#include <mpi.h>
#include <unistd.h>
void meet(int rank) {
    if (rank) usleep(200000)
    ;MPI_Barrier(MPI_COMM_WORLD);
oops}
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "José's code"
    folder.mkdir()
    (folder / "main.c").write_bytes(b"/* caf\xe9 */\r\n" + MAIN.replace("\n", "\r\n").encode())
    (folder / "meet.c").write_text(MEET)
    (folder / "in.txt").write_text("x")
    return folder


def opened(person, *paths):
    pane = person.panes.sources
    before = pane.sources
    person.window.files.open(*paths)
    person.qtbot.waitUntil(lambda: pane.sources is not before)
    return pane


def come_back(person):
    """Without a window manager, nothing activates the window after a dialog."""
    person.window.activateWindow()
    person.qtbot.waitUntil(lambda: QApplication.activeWindow() is person.window)
    person.panes.focus_work()


def click_waiting_rank(person):
    timeline = person.panes.timeline
    layout = timeline.frame().layout
    point = QPoint(round(layout.area.left + layout.area.width / 2), round(layout.area.top + layout.row_height / 2))
    QTest.mouseClick(timeline.canvas, LEFT, NO_KEYS, point)
    editor = person.panes.sources.editor
    return editor.path, editor.marked_lines


def test_from_a_compile_error_to_the_timeline_and_back_to_the_line(person, folder, tmp_path, monkeypatch):
    need("mpicc", "mpiexec")
    window, pane, problems = person.window, opened(person, folder), person.panes.problems
    assert not person.canvas.isVisible() and pane.editor.path.name == "main.c"
    window.settings.ranks.setValue(2)
    window.settings.recording.classes[EventClass.IO].trigger()
    person.fill(window.sources_bar.arguments, "'a b' < in.txt")
    person.run()
    QTest.mouseClick(problems.viewport(), LEFT, NO_KEYS, problems.visualItemRect(problems.item(0)).center())
    assert (pane.editor.path.name, pane.editor.marked_lines) == ("meet.c", [6])

    for _ in "oops":
        person.press(Qt.Key.Key_Delete)
    person.run()
    assert "a b x" in person.panes.output.toPlainText() and "Tracing cost" in window.status.text()
    assert window.isWindowModified() and (folder / "meet.c").read_text() == MEET
    pane.show_file(folder / "main.c")
    assert click_waiting_rank(person) == (folder / "meet.c", [5])

    run = Path(window.status.text().partition("The run is in ")[2])
    assert EventClass.IO not in load_trace(run).classes
    person.on_dialog(pressing(Button.Save))
    opened(person, run)
    person.wait_for_run()
    assert "oops" not in (folder / "meet.c").read_text()
    assert window.sources_bar.arguments.text() == "'a b'"
    assert click_waiting_rank(person) == (run / "source/meet.c", [5])

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "copy"))
    come_back(person)
    person.type_code("//")
    person.press(Qt.Key.Key_S, CONTROL)
    assert "//" in (tmp_path / "copy/meet.c").read_text() and "//" not in (run / "source/meet.c").read_text()


def test_saving_keeps_the_bytes_and_no_change_is_lost(person, folder):
    file, window = folder / "main.c", person.window
    before, pane = file.read_bytes(), opened(person, file)
    person.type_code("//\n")
    person.qtbot.waitUntil(window.files.recovery.file.exists)
    draft = read_draft(window.files.recovery.file)
    person.on_dialog(pressing(Button.Cancel))
    person.press(Qt.Key.Key_N, CONTROL)
    assert pane.unsaved
    come_back(person)
    person.on_dialog(pressing(Button.Discard))
    person.press(Qt.Key.Key_N, CONTROL)
    assert person.canvas.isVisible() and not pane.isVisible()

    pane.recover(draft)
    come_back(person)
    person.press(Qt.Key.Key_S, CONTROL)
    assert file.read_bytes() == b"//\r\n" + before and not window.isWindowModified()

    file.write_text("theirs\n")
    person.qtbot.waitUntil(lambda: pane.editor.source() == "theirs\n")
    person.type_code("mine")
    file.write_text("theirs again\n")
    person.on_dialog(pressing(Button.No))
    person.press(Qt.Key.Key_S, CONTROL)
    assert file.read_text() == "theirs again\n" and pane.unsaved
    pane.open(None)


def test_dropped_sources_open_and_several_programs_are_offered(person, folder):
    (folder / "other.c").write_text(MAIN)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(folder))])
    with warnings.catch_warnings(action="ignore"):
        events = [
            kind(QPoint(9, 9), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS) for kind in (QDragEnterEvent, QDropEvent)
        ]
    for event in events:
        QApplication.sendEvent(person.canvas.viewport(), event)
    person.qtbot.waitUntil(person.panes.sources.isVisible)
    person.press(Qt.Key.Key_F5)  # refused so soon that it may be over at once
    person.wait_for_run()
    choice = person.window.sources_bar.program
    person.qtbot.waitUntil(choice.isVisible)
    assert [choice.itemText(row) for row in range(choice.count())] == ["main.c", "other.c"]


def test_saving_an_attached_source_checks_the_drawing_again(person, tmp_path):
    (tmp_path / "extra.c").write_text("void f(void) {}\n")
    drawing = tmp_path / "d.loom.yaml"
    drawing.write_text(
        "format: 1\nfiles: [extra.c]\nprocesses:\n  node:\n    count: rest\n    steps:\n      - barrier:\n"
    )
    verifier = person.window.feedback.verifier
    person.open(drawing)
    person.qtbot.waitUntil(lambda: verifier.checked is not None, timeout=20_000)
    assert verifier.checked.verdict.verdict == "safe"
    (tmp_path / "extra.c").unlink()
    person.qtbot.waitUntil(
        lambda: bool(verifier.checked) and verifier.checked.verdict.verdict == "invalid", timeout=20_000
    )

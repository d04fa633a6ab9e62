"""The results in the window, on stored runs with known answers."""

import csv
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ide.dialogs import Button
from ide.workflows.jobs.folders import runs_folder
from tests.ide.handover import write_run
from tests.ide.person import CONTROL, LEFT, NO_KEYS, pressing
from tests.viz.traces import MS, handover, ring, trace_of
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace
from tracer.trace import NONE, Sites
from viz.views.catalogue import VIEWS
from viz.views.scene import Text


@pytest.fixture(autouse=True)
def no_earlier_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def store(name, trace, day=1, **more):
    run, started = RunFolder(runs_folder() / name), f"2024-03-{day:02}T12:00:00+00:00"
    run.write_manifest(
        Manifest(name=name, language="c", ranks=len(trace.ranks), status="succeeded", started=started, **more)
    )
    save_trace(trace, run.path)
    return run.path


def open_run(person, path):
    person.window.files.open(path)
    person.wait_for_run()
    return person.panes.results


def words(person, pane):
    person.qtbot.waitUntil(lambda: not pane.busy)
    return {shape.text: shape for shape in pane.picture().shapes if isinstance(shape, Text)}


def click_text(person, pane, text):
    shape = words(person, pane)[text]
    QTest.mouseClick(pane.canvas, LEFT, NO_KEYS, QPoint(round(shape.x) + 3, round(shape.y)))


def click_item(view, item, modifiers=NO_KEYS):
    QTest.mouseClick(view.viewport(), LEFT, modifiers, view.visualItemRect(item).center())


def listed(person):
    past = person.panes.past_runs
    person.qtbot.waitUntil(lambda: not past.busy)
    rows = map(past.table.topLevelItem, range(past.table.topLevelItemCount()))
    return {row.text(0): row for row in rows}


def test_from_the_overview_to_a_step_a_range_another_view_and_a_file(person, tmp_path, monkeypatch):
    results = open_run(person, write_run(tmp_path / "run"))
    assert results.title.text() == "handover: 100 ms on 3 ranks, 1 message (64 bytes)"
    assert person.window.width() == 1366 and person.canvas.width() > 500 and results.timeline.width() > 550
    click_text(person, results.view_pane, "receive x")
    assert person.window.document.selection.step == "take"
    person.click(person.row("boss", "send x", down=0.5))
    assert results.shared.value.step_id == person.window.document.selection.step != "take"

    for view in VIEWS:
        click_item(results.directory, results.directory.entries[view.name])
        assert results.current == view.name and results.timeline.isVisible()
        assert view.name == "timeline" or words(person, results.view_pane)
    click_item(results.directory, results.directory.entries["profile"])
    results.timeline.show_range(30 * MS, 50 * MS)
    assert results.range.text() == "30.0 to 50.0 ms" and "20 ms" in words(person, results.view_pane)
    QTest.mouseClick(results.with_timeline, LEFT, NO_KEYS, QPoint(8, 8))
    assert not results.timeline.isVisible()

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (str(tmp_path / "a"), given[3].split(";;")[2]))
    QTest.mouseClick(results.export_button, LEFT)
    person.qtbot.waitUntil(lambda: person.window.statusBar().currentMessage().startswith("Wrote"))
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        assert {row["step"]: row["total (s)"] for row in csv.DictReader(file)}["send x"] == "0.01"

    person.canvas.edit_requested.emit()
    assert person.panes.properties.isVisible() and person.panes.items.isVisible() and not results.isVisible()
    person.press(Qt.Key.Key_T, CONTROL)
    assert results.isVisible() and results.current == "profile"


def test_a_call_site_and_its_source_line_select_each_other(person):
    trace = ring(2, 1)
    sites = Sites.of(file=["main.c"] * 2, line=[2, 4])
    regions = replace(trace.regions, role=trace.regions.role * 0, step_id=trace.regions.name * 0)
    intervals = replace(trace.intervals, site=[0, 1, 0, 1], step=[NONE] * 4)
    path = store("own", replace(trace, sites=sites, regions=regions, intervals=intervals), sources=["main.c"])
    RunFolder(path).sources.mkdir()
    (RunFolder(path).sources / "main.c").write_text("one\ntwo\nthree\nfour\n")
    results = open_run(person, path)
    click_text(person, results.view_pane, "MPI_Recv at main.c:4")
    editor = person.panes.sources.editor
    assert editor.marked_lines == [4]
    editor.setFocus()
    person.press(Qt.Key.Key_Up)
    assert results.shared.value.site is None
    person.press(Qt.Key.Key_Up)
    assert results.shared.value.site == 0


def test_past_runs_are_listed_compared_opened_and_deleted(person):
    first = store("first", handover(), 1, parameters={"n": "<b>8"})
    store("second", ring(4, 5), 2)
    (store("broken", handover(), 3) / "run.json").write_text("{")
    (first / "notes.txt").write_text("mine")
    past, results = person.panes.past_runs, person.panes.results
    person.panes.bring_forward(past)
    rows = listed(person)
    assert list(rows) == ["broken", "second", "first"]
    assert [rows["first"].text(column) for column in (2, 3, 4, 5)] == ["3", "n=<b>8", "succeeded", "100 ms"]
    assert rows["broken"].text(4) == "damaged"

    click_item(past.table, rows["second"])
    assert not past.compare_button.isEnabled()
    click_item(past.table, rows["first"], CONTROL)
    QTest.mouseClick(past.compare_button, LEFT)
    person.qtbot.waitUntil(lambda: not results.comparer.busy)
    assert {"A: first, 3 ranks, n=<b>8", "B: second, 4 ranks"} <= set(words(person, results.comparison))

    person.panes.bring_forward(past)
    click_item(past.table, listed(person)["second"])
    QTest.mouseClick(past.open_button, LEFT)
    person.wait_for_run()
    assert results.title.text().startswith("second: 5 µs") and results.current == "overview"

    person.panes.bring_forward(past)
    rows = listed(person)
    click_item(past.table, rows["first"])
    assert past.compare_button.isEnabled()
    click_item(past.table, rows["broken"], CONTROL)
    person.on_dialog(pressing(Button.Yes))
    QTest.mouseClick(past.delete_button, LEFT)
    assert list(listed(person)) == ["second"]
    assert sorted(path.name for path in runs_folder().iterdir()) == ["first", "second"]
    assert [path.name for path in first.iterdir()] == ["notes.txt"]


def test_an_empty_trace_and_a_damaged_one_say_so(person):
    results = open_run(person, store("empty", trace_of([0])))
    assert results.title.text() == "empty: no events"
    assert "This trace has no events." in words(person, results.view_pane)
    path = store("damaged", handover())
    (RunFolder(path).trace / "intervals.parquet").write_bytes(b"")
    open_run(person, path)
    assert person.window.status.text() == "The run cannot be opened."
    assert person.panes.problems.isVisible() and "damaged" in person.panes.problems.findings[0].message

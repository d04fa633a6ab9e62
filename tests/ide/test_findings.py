"""Findings in the window, on stored runs with known answers."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.ide.handover import write_run
from tests.ide.person import LEFT
from tests.ide.test_results import click_item, no_earlier_runs, open_run, words  # noqa: F401
from tests.viz.traces import MS
from tracer.store import load_trace, save_trace
from tracer.trace import Choices, Datatypes
from viz.views.palette import EVIDENCE_COLOUR, PATH_COLOUR
from viz.views.timeline.signs import ALARM


def faulty_run(path):
    """Rank 1 waits for 40 ms, and takes the numbers for another type."""
    trace = load_trace(write_run(path))
    rows = {"post": trace.messages.receive, "datatype": np.int16([0]), "receive_datatype": np.int16([1])}
    types, choices = Datatypes.of(name=["MPI_INT", "MPI_FLOAT"], size=[4, 4]), Choices.of(call=[4], tag=[0], chosen=[0])
    save_trace(replace(trace, messages=replace(trace.messages, **rows), datatypes=types, choices=choices), path)
    return path


def opened(person, path):
    results = open_run(person, faulty_run(path))
    person.qtbot.waitUntil(lambda: not results.findings.busy)
    return results


def colours(results):
    return {getattr(shape, "colour", None) for shape in results.timeline.frame().shapes}


def test_a_finding_leads_to_its_evidence_and_its_step(person, tmp_path):
    results = opened(person, tmp_path / "run")
    findings, document = results.findings, person.window.document
    assert "serialisation" in results.verdict.text() and "receives MPI_FLOAT" in findings.first.item(0).text()
    assert person.window.feedback.marks["faults"]["take"] == "error" and ALARM in colours(results)

    click_item(findings.first, findings.first.item(1))
    assert document.selection.step == "work" and EVIDENCE_COLOUR in colours(results)
    assert (results.shared.value.start, results.shared.value.end) == (0, 90 * MS)
    results.timeline.zoom(1.1)
    assert EVIDENCE_COLOUR in colours(results)

    QTest.mouseClick(findings.more_button, LEFT)
    assert findings.all.isVisible() and "Send before that work" in findings.all.currentItem().text()
    QTest.keyClick(findings.all, Qt.Key.Key_Up)
    assert document.selection.step == "take" and EVIDENCE_COLOUR not in colours(results)
    person.click(person.row("boss", "send x"))
    assert not findings.all.selectedItems()


def test_the_critical_path_shows_on_the_timeline_and_the_drawing(person, tmp_path):
    results, painted = opened(person, tmp_path / "run"), person.window.feedback.painted
    click_item(results.directory, results.directory.entries["critical-path"])
    assert 'Step "send x"' in words(person, results.view_pane) and PATH_COLOUR in colours(results)
    person.qtbot.waitUntil(lambda: not painted.busy)
    assert painted.marks["path"] == {"work": 0.4, "give": 0.6}
    person.window.grab()
    click_item(results.directory, results.directory.entries["waits"])
    assert "Late sender 40 ms" in words(person, results.view_pane) and painted.marks["path"] is None


def test_a_replay_is_asked_for_once_and_strictness_stays(person, tmp_path, monkeypatch):
    opened(person, tmp_path / "run")
    requests, settings = [], person.window.settings
    monkeypatch.setattr(person.window.runner, "run", lambda request, *more: requests.append(request))
    settings.ranks.setValue(7)
    settings.recording.strict.trigger()
    settings.recording.replay.trigger()
    person.qtbot.waitUntil(lambda: bool(requests))
    person.window.run_menu.run.trigger()
    replayed, plain = requests
    assert (replayed.ranks, replayed.recording.replay.files) == (3, {"1": b"0 0\n"})
    assert plain.recording.strict and plain.recording.replay is None

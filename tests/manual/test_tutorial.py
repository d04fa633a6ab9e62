"""The tutorial, followed in the real window. RANKLOOM_PICTURES names a folder for the manual's screenshots."""

import os
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from ide.app import open_window
from ide.selection import Selection
from ide.theme import apply_theme
from tests.ide.conftest import garbage_collected_by_qt_thread, people  # noqa: F401
from tests.ide.person import CONTROL, LEFT
from tests.ide.test_results import click_item
from tests.manual.pages import blocks, text_of
from tests.support import need
from viz.analysis.diagnosis import diagnose


@pytest.fixture
def person(people, tmp_path, monkeypatch):  # noqa: F811
    need("mpicc", "mpiexec")
    for kind in ("STATE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    return people(open_window)


def photograph(person, name):
    if folder := os.environ.get("RANKLOOM_PICTURES"):
        status = person.window.status
        status.setText(status.text().partition(" The run is in")[0])  # a temporary folder
        QTest.qWait(500)
        assert person.window.grab().save(str(Path(folder) / f"{name}.png"))


def pick_card(person, name):
    page = person.window.help.page
    if not page.isVisible():
        person.press(Qt.Key.Key_F1)
    card = next(card for card in page.cards if card.entry.name == name)
    page.gallery.ensureWidgetVisible(card)
    person.click_on(card)


def run(person):
    """The findings."""
    person.wait_for_check()
    person.click_on(person.window.findChild(QAbstractButton, "run"))
    person.wait_for_run()
    results = person.panes.results
    person.qtbot.waitUntil(lambda: not results.findings.busy and not results.view_pane.busy, timeout=60_000)
    return [each.finding for each in results.results.index.shared(diagnose).findings]


def test_the_tutorial(person, tmp_path):
    window, panes, verdict = person.window, person.panes, person.window.feedback.verdict_bar
    program, cure = blocks("tutorial", "text")
    apply_theme(dark=False)
    pick_card(person, "ring")
    run(person)
    assert len(panes.timeline.visible_arrows()) == 12
    person.click(person.row("node", "send"))
    panes.bring_forward(panes.code)
    assert panes.code.marked_lines and panes.results.shared.value.step_id
    person.press(Qt.Key.Key_Escape)
    photograph(person, "ring")

    person.choose("File", "New")
    person.type(program)
    person.press(Qt.Key.Key_Escape)
    person.wait_for_check()
    (button,) = [each for each in verdict.findChildren(QAbstractButton) if each.text() == "Deadlock on 4 ranks"]
    person.click_on(button)
    person.wait_for_check()
    assert panes.ranks.isVisible()
    panes.bring_forward(panes.problems)
    photograph(person, "deadlock")
    person.press(Qt.Key.Key_Escape)
    for row in ("receive", "send"):
        person.click(person.row("node", row))
        person.press(Qt.Key.Key_Delete)
    person.click(person.row("node", "mine ="))
    person.type(cure)
    person.press(Qt.Key.Key_Escape)
    run(person)
    assert button.text() == "Safe on 4 ranks" and "rank 0 heard 4" in panes.output.toPlainText()

    window.document.history.setClean()  # or it would ask whether to save
    pick_card(person, "mandelbrot")
    for name, value in {"width": "1500", "height": "1200", "balance": "static"}.items():
        person.fill(window.settings.parameters[name], value)
    found = run(person)
    if os.environ.get("RANKLOOM_PICTURES"):  # beside other tests, waiting for a core may hide it
        assert (found[0].kind, found[0].ranks) == ("load_imbalance", (2,))
    panes.bring_forward(panes.problems)
    photograph(person, "uneven")
    person.fill(window.settings.parameters["balance"], "dynamic")
    run(person)
    past = panes.past_runs
    panes.bring_forward(past)
    person.qtbot.waitUntil(lambda: not past.busy and past.table.topLevelItemCount() == 4)
    for row in (0, 1):
        click_item(past.table, past.table.topLevelItem(row), CONTROL)
    QTest.mouseClick(past.compare_button, LEFT)
    comparison = panes.results.comparison
    person.qtbot.waitUntil(lambda: comparison.view is not None and not comparison.busy, timeout=60_000)
    photograph(person, "compared")

    (tmp_path / "late.c").write_text(blocks("tutorial", "c")[0])
    person.open(tmp_path / "late.c")
    person.qtbot.waitUntil(lambda: panes.sources.sources is not None)
    person.fill(window.settings.ranks, "2")
    first = run(person)[0]
    assert (first.kind, first.ranks[0]) == ("late_sender", 0) and "before MPI_Send at late.c:11" in first.message
    assert "before `MPI_Send` at `late.c:11`" in text_of("tutorial")


def test_the_readme_shows_a_step_selected_in_the_drawing_and_its_code(person):
    apply_theme(dark=True)
    pick_card(person, "farm")
    run(person)
    step = [step for _, step in person.drawing.all_steps() if step.kind == "code"][-1]
    person.window.document.select(Selection("step", step.id))
    person.panes.bring_forward(person.panes.code)
    assert person.panes.code.marked_lines
    photograph(person, "farm")

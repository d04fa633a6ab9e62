"""The welcome page, and what holds for the whole window: menus, hints and the layout."""

import json
import re
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QMenu, QSplitter, QTabWidget, QToolBar, QWidget, QWidgetAction

from codegen.examples import all_examples
from codegen.storage.files import load_drawing
from ide.app import open_window
from ide.selection import PROGRAM
from ide.theme import is_dark
from ide.workflows.labs.library import shipped_labs
from ide.workflows.recent import remember
from tests.ide.handover import write_run
from tests.ide.person import CONTROL, LEFT, NO_KEYS, SHIFT
from tests.ide.test_files import naming
from tests.support import need


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    for kind in ("STATE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    return tmp_path / "state/rankloom"


def test_a_newcomer_has_a_timeline_after_two_clicks(people, qtbot):
    need("mpicc", "mpiexec")
    person = people(open_window)
    page = person.window.help.page
    person.click_on(page.cards[0])
    assert not page.isVisible() and not person.window.runner.busy
    person.click_on(person.window.findChild(QAbstractButton, "run"))
    person.wait_for_run()
    assert person.gestures == 2
    assert person.panes.timeline.isVisible() and len(person.panes.timeline.visible_arrows()) == 12


def test_each_example_and_lab_has_a_card_with_a_picture_of_its_own(people, qtbot):
    page = people(open_window).window.help.page
    qtbot.waitUntil(lambda: not page.busy, timeout=60_000)
    assert sorted([*(each.name for each in all_examples()), *shipped_labs()]) == sorted(
        c.entry.name for c in page.cards
    )
    assert all(card.summary and card.content for card in page.cards)
    assert page.gallery.widget().width() == page.gallery.viewport().width()
    for card in page.cards:
        picture = card.grab().toImage()
        inks = {picture.pixel(x, y) for x in range(9, card.width() - 9, 3) for y in range(9, card.height() // 2, 3)}
        assert len(inks) > 10, card.entry.name


def test_the_welcome_page_opens_a_recent_run_and_comes_back(people, tmp_path):
    remember(write_run(tmp_path / "R&D run"))
    person = people(open_window)
    page = person.window.help.page
    QTest.mouseClick(page.recent.viewport(), LEFT, NO_KEYS, page.recent.visualItemRect(page.recent.item(0)).center())
    person.wait_for_run()
    assert person.panes.timeline.isVisible() and person.drawing.name == "handover"
    person.press(Qt.Key.Key_F1)
    assert page.isVisible()
    person.press(Qt.Key.Key_T, CONTROL)
    assert person.panes.timeline.isVisible()
    person.press(Qt.Key.Key_F1)
    person.click_on(page.buttons["New drawing"])
    person.type("barrier\n")
    assert person.labels("node") == ["barrier"]


def test_a_fresh_drawing_is_painted_after_its_run_and_is_named_by_saving(person, qtbot, tmp_path):
    need("mpicc", "mpiexec")
    person.type("x: int\nexchange me into x to (me + 1) % count from (me - 1) % count")
    person.run()
    qtbot.waitUntil(lambda: not person.window.feedback.painted.busy)
    assert not person.panes.timeline.shared.value.step_ids and person.window.document.selection == PROGRAM
    node = person.canvas.picture.processes["node"]
    assert node.marks.run.shares[node.rows[0].step.id].mean > 0

    person.on_dialog(naming(tmp_path / "pass it on"))
    person.press(Qt.Key.Key_S, CONTROL)
    assert load_drawing(tmp_path / "pass it on.loom.yaml").drawing.name == person.drawing.name == "pass it on"
    assert not person.window.isWindowModified()
    assert node.marks.run.shares
    person.click(person.row("node", "exchange"))
    assert person.panes.timeline.shared.value.step_ids == (node.rows[0].step.id,)


def test_every_action_and_shortcut_has_a_menu_entry(person):
    window, entries = person.window, person.menu_entries().values()
    bars = [action for bar in window.findChildren(QToolBar) for action in bar.actions()]
    plain = [
        each for each in bars if not (each.isSeparator() or QMenu.menuInAction(each) or isinstance(each, QWidgetAction))
    ]
    with_keys = [each for each in window.findChildren(QAction) if each.shortcuts() and not each.isSeparator()]
    # The canvas's library has actions of its own, which no key reaches.
    ours = [each for each in with_keys if any(holder.isVisible() for holder in widgets_of(each))]
    assert len(plain) > 8
    assert [each.text() for each in (*plain, *ours) if each not in entries] == []
    named = {each.text().partition("\t")[2] or each.shortcut().toString() for each in entries}
    everywhere = [
        each for each in window.findChildren(QShortcut) if each.context() == Qt.ShortcutContext.WindowShortcut
    ]
    assert {each.key().toString() for each in everywhere} - {QKeySequence(key).toString() for key in named} == set()


def widgets_of(action):
    return [each for each in action.associatedObjects() if each.isWidgetType()]


def words_painted_by(widget):
    file, svg = QBuffer(), QSvgGenerator()
    svg.setOutputDevice(file)
    QWidget.render(widget, svg)
    return " ".join(each.text for each in ElementTree.fromstring(file.data().data()).findall(".//{*}text"))


def test_every_empty_pane_has_a_hint(person, qtbot):
    """A sentence, in whatever way the pane paints it. Lists that are never empty need none."""
    window, panes, painted = person.window, person.panes, {}
    for tabs in set(panes.findChildren(QTabWidget)) - set(panes.properties.findChildren(QTabWidget)):
        for number in range(tabs.count()):
            if (
                tabs.isVisible()
                and tabs.isTabVisible(number)
                and tabs.widget(number) not in (panes.items, panes.examples)
            ):
                tabs.setCurrentIndex(number)
                painted[tabs.tabText(number)] = words_painted_by(tabs.widget(number))
    painted |= {"Drawing": words_painted_by(panes.canvas), "Properties": words_painted_by(panes.properties)}
    for keys, pane in (
        (Qt.Key.Key_R, panes.ranks),
        (Qt.Key.Key_T, panes.results),
        (Qt.Key.Key_F6, window.studies.pane),
    ):
        person.press(keys, CONTROL)
        assert pane.isVisible()
        painted[type(pane).__name__] = words_painted_by(pane)
    assert set(panes.titled()) - set(painted) <= {"Palette", "Examples"}
    assert [title for title, words in painted.items() if not re.search(r"\w+ \w+ \w+\.", words)] == []


def dividers_in_sight(window):
    handles = [each.handle(number) for each in window.findChildren(QSplitter) for number in range(1, each.count())]
    return [handle for handle in handles if handle.isVisible()]


def drag_all_dividers(person):
    for handle in dividers_in_sight(person.window):
        start = handle.rect().center()
        end = start + (QPoint(-25, 0) if handle.orientation() == Qt.Orientation.Horizontal else QPoint(0, -25))
        QTest.mousePress(handle, LEFT, NO_KEYS, start)
        QTest.mouseMove(handle, end)
        QTest.mouseRelease(handle, LEFT, NO_KEYS, start)


def places(person):
    person.qtbot.wait(10)
    return [handle.mapTo(person.window, QPoint()) for handle in dividers_in_sight(person.window)]


def test_the_layout_and_the_look_are_remembered(people, tmp_path):
    def with_and_without_results(person, act):
        person.wait_for_run()
        found = []
        for _ in range(2):
            person.qtbot.wait(10)
            act(person)
            found.append(places(person))
            person.press(Qt.Key.Key_T, CONTROL)
        return found

    run = write_run(tmp_path / "run")
    first = people(lambda: open_window([run]))
    usual = with_and_without_results(first, lambda _: None)
    with_and_without_results(first, drag_all_dividers)
    dragged = with_and_without_results(first, lambda _: None)
    assert all(before != after for before, after in zip(usual, dragged, strict=True))
    first.choose("View", "Switch light and dark")
    assert first.window.close()

    second = people(lambda: open_window([run]))
    assert with_and_without_results(second, lambda _: None) == dragged
    assert not is_dark()
    second.choose("View", "Reset the dividers")
    assert places(second) == usual[0]


def test_the_size_of_the_window_and_of_its_text_are_remembered(people):
    first = people(open_window)
    first.window.resize(760, 700)
    first.press(Qt.Key.Key_P, CONTROL | SHIFT)
    first.window.close()
    first.window.projector.set_scale(1)
    second = people(open_window, size=None)
    assert (second.window.height(), second.window.projector.scale) == (700, 1.5)


@pytest.mark.parametrize(
    "text", ["{", json.dumps({"format": 1, "geometry": "é?", "dividers": {"a": ["b"], "c": 1}, "dark": 3, "scale": []})]
)
def test_a_damaged_layout_is_passed_over(people, state, text):
    state.mkdir(parents=True)
    (state / "layout.json").write_text(text)
    window = people(open_window).window
    assert window.help.page.isVisible() and is_dark() and window.projector.scale == 1

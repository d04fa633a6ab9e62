from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPalette, QTextDocumentFragment, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolButton, QToolTip

from tests.viz import rich as known
from tests.viz.rich import rich
from tests.viz.traces import MS, handover, ring, trace_of
from tracer.trace import State
from viz.analysis.index import Index
from viz.panes.timeline import TimelinePane
from viz.views.focus import SHORTEST_RANGE, Focus
from viz.views.palette import STATE_COLOURS
from viz.views.timeline import Highlights, Timeline
from viz.views.timeline.signs import ALARM

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def pane(qtbot):
    pane = TimelinePane()
    qtbot.addWidget(pane)
    pane.set_trace(handover())
    with qtbot.waitExposed(pane):
        pane.show()
    return pane


def at(pane, rank, milliseconds):
    layout = pane.frame().layout
    return QPoint(round(float(layout.x(milliseconds * MS))), round(float(layout.y(rank))))


def colour_at(pane, point):
    return pane.canvas.grab().toImage().pixelColor(point).name()


def turn_wheel(pane, point, notches):
    keys, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    where, turn = QPointF(point), QPoint(0, 120 * notches)
    QApplication.sendEvent(pane.canvas, QWheelEvent(where, where, QPoint(), turn, Qt.NoButton, keys, phase, False))


def tip_at(pane, point):
    QApplication.sendEvent(pane.canvas, QHelpEvent(QEvent.Type.ToolTip, point, pane.canvas.mapToGlobal(point)))
    return QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText().splitlines()


def test_states_and_arrows_are_drawn(pane):
    assert colour_at(pane, at(pane, 1, 5)) == STATE_COLOURS[State.RECEIVE]
    assert pane.visible_arrows() == [(0, 1, 64)]
    pane.show_range(70 * MS, 100 * MS)
    assert pane.visible_arrows() == []


def test_the_wheel_zooms_about_the_pointer_within_limits(pane):
    point = at(pane, 0, 25)
    turn_wheel(pane, point, 3)
    assert pane.shared.value.span == pytest.approx(100 * MS / 1.5**3)
    assert abs(at(pane, 0, 25).x() - point.x()) <= 2
    turn_wheel(pane, point, 100)
    assert pane.shared.value.span == SHORTEST_RANGE
    assert colour_at(pane, QPoint(point.x(), at(pane, 1, 25).y() + 15)) == STATE_COLOURS[State.RECEIVE]
    turn_wheel(pane, point, -100)
    assert pane.shared.value == Focus(0, 100 * MS)


def test_a_drag_pans_and_selects_nothing(pane, qtbot):
    pane.show_range(20 * MS, 60 * MS)
    start, end = at(pane, 0, 50), at(pane, 0, 30)
    qtbot.mousePress(pane.canvas, LEFT, pos=start)
    qtbot.mouseMove(pane.canvas, end)
    qtbot.mouseRelease(pane.canvas, LEFT, pos=end)
    assert pane.shared.value.start == pytest.approx(40 * MS, rel=0.01)
    assert pane.shared.value.step_id is None


def test_keys_buttons_and_the_scroll_bar_move_the_view(pane, qtbot):
    qtbot.keyClick(pane, Qt.Key.Key_Plus)
    zoomed = pane.shared.value
    qtbot.keyClick(pane, Qt.Key.Key_Right)
    assert pane.shared.value.start > zoomed.start > 0
    qtbot.keyClick(pane.time_scroll, Qt.Key.Key_Home)
    assert pane.shared.value == Focus(0, zoomed.span)
    qtbot.mouseClick(next(button for button in pane.findChildren(QToolButton) if button.text() == "Fit"), LEFT)
    assert pane.shared.value == Focus(0, 100 * MS)


def test_a_click_on_a_call_selects_its_step(pane, qtbot):
    with qtbot.waitSignal(pane.step_selected) as selected:
        qtbot.mouseClick(pane.canvas, LEFT, pos=at(pane, 1, 5))
    assert selected.args == ["take"]


def test_a_selected_step_stands_out(pane, qtbot):
    inside, outside, green = at(pane, 0, 95), at(pane, 0, 2), STATE_COLOURS[State.COMPUTE]
    with qtbot.assertNotEmitted(pane.step_selected):
        pane.shared.set(replace(pane.shared.value.unselected(), step_id="give"))
    assert colour_at(pane, inside) == green != colour_at(pane, outside)
    pane.shared.set(replace(pane.shared.value.unselected(), step_id="one that never ran"))
    assert colour_at(pane, outside) == green


def test_tooltips_keep_text_as_text(pane):
    assert tip_at(pane, at(pane, 0, 5)) == ["work <b>& café (Compute)", "40 ms, from 0 s", "Rank 0 · boss on node"]
    assert tip_at(pane, (at(pane, 0, 40) + at(pane, 1, 60)) / 2) == [
        "Message from rank 0 to rank 1",
        "64 bytes, tag 0",
        "Sent at 40 ms, received 20 ms later",
        "Step: send x",
    ]


def test_many_rows_scroll(pane, qtbot):
    with ThreadPoolExecutor() as worker:
        pane.set_trace(worker.submit(Timeline(Index(ring(100, 2))).prepared).result())
    assert pane.row_scroll.isVisible()
    for _ in range(10):
        qtbot.keyClick(pane, Qt.Key.Key_PageDown)
    assert pane.frame().layout.rows[-1] == 99
    pane.set_trace(handover())
    assert not pane.row_scroll.isVisible()


def test_panes_share_one_range_and_selection(pane, qtbot):
    other = TimelinePane(shared=pane.shared)
    qtbot.addWidget(other)
    other.set_trace(handover())
    pane.show_range(MS, 2 * MS)
    pane.shared.set(replace(pane.shared.value.unselected(), step_id="work"))
    assert other.frame().layout.focus == Focus(MS, 2 * MS, "work")


def test_it_follows_the_palette(pane, qapp):
    before, dark = qapp.palette(), qapp.palette()
    dark.setColor(QPalette.ColorRole.Base, QColor("#101418"))
    qapp.setPalette(dark)
    try:
        qapp.processEvents()
        assert colour_at(pane, QPoint(1, 1)) == "#101418"
    finally:
        qapp.setPalette(before)


@pytest.mark.parametrize(("trace", "hint"), [(None, "No trace yet."), (trace_of([]), "This trace has no events.")])
def test_with_nothing_to_show_it_gives_a_hint(pane, qtbot, trace, hint):
    pane.set_trace(trace)
    turn_wheel(pane, QPoint(200, 50), 1)
    qtbot.mouseClick(pane.canvas, LEFT)
    qtbot.keyClick(pane, Qt.Key.Key_Plus)
    assert pane.frame().shapes[0].text == hint
    assert pane.visible_arrows() == []


def drag(pane, qtbot, start, end, button=LEFT, keys=Qt.KeyboardModifier.NoModifier):
    qtbot.mousePress(pane.canvas, button, keys, start)
    qtbot.mouseMove(pane.canvas, end)
    pane.canvas.repaint()
    qtbot.mouseRelease(pane.canvas, button, keys, end)


def on_ruler(pane, milliseconds):
    return QPoint(at(pane, 0, milliseconds).x(), round(pane.frame().layout.area.bottom) + 8)


def range_of(pane):
    return pytest.approx((pane.shared.value.start / MS, pane.shared.value.end / MS), abs=0.5)


def test_a_drag_chooses_a_range(pane, qtbot):
    drag(pane, qtbot, on_ruler(pane, 90), on_ruler(pane, 10))
    assert range_of(pane) == (10, 90)
    drag(pane, qtbot, at(pane, 0, 20), at(pane, 1, 70), keys=Qt.KeyboardModifier.ShiftModifier)
    assert range_of(pane) == (20, 70)
    drag(pane, qtbot, at(pane, 0, 30), at(pane, 1, 40), Qt.MouseButton.RightButton)
    assert range_of(pane) == (30, 40)


def test_the_overview_chooses_slides_and_jumps(pane, qtbot):
    strip = pane.frame().strip

    def on_strip(milliseconds):
        return QPoint(round(strip.left + strip.width * milliseconds / 100), round(strip.top) + 5)

    drag(pane, qtbot, on_strip(10), on_strip(30))
    assert range_of(pane) == (10, 30)
    drag(pane, qtbot, on_strip(15), on_strip(35))
    assert range_of(pane) == (30, 50)
    qtbot.mouseClick(pane.canvas, LEFT, pos=on_strip(80))
    assert range_of(pane) == (70, 90)


def test_the_ruler_sets_the_cursor_which_needs_no_new_frame(pane, qtbot):
    frame = pane.frame()
    qtbot.mouseClick(pane.canvas, LEFT, pos=on_ruler(pane, 10))
    assert pane.shared.value.cursor == pytest.approx(10 * MS, rel=0.03)
    assert colour_at(pane, at(pane, 1, pane.shared.value.cursor / MS)) == pane.palette().text().color().name()
    assert pane.frame() is frame


def test_the_legend_filters(pane, qtbot):
    def click(words):
        rect = next(rect for rect, entry in pane.frame().legend if entry.words == words)
        qtbot.mouseClick(pane.canvas, LEFT, pos=QPoint(round(rect.left) + 5, round(rect.top) + 5))

    click("Receive")
    click("Message")
    assert pane.shared.value.hidden == {State.RECEIVE}
    assert colour_at(pane, at(pane, 1, 5)) != STATE_COLOURS[State.RECEIVE]
    assert pane.visible_arrows() == []
    click("Receive")
    assert colour_at(pane, at(pane, 1, 5)) == STATE_COLOURS[State.RECEIVE]


def test_a_click_sets_the_whole_selection(pane, qtbot):
    pane.set_trace(rich())
    with qtbot.waitSignal(pane.site_selected) as selected:
        qtbot.mouseClick(pane.canvas, LEFT, pos=at(pane, 2, 10))
    assert selected.args == ["src/main.c", 120]
    assert pane.shared.value == Focus(0, 100 * MS, region=4, site=1, interval=known.RECV, rank=1)
    qtbot.mouseClick(pane.canvas, LEFT, pos=QPoint(*map(round, pane.frame().arrows.lines[0].mean(0))))
    assert pane.shared.value == Focus(0, 100 * MS, site=0, message=0, rank=0)
    qtbot.keyClick(pane, Qt.Key.Key_Escape)
    assert pane.shared.value == Focus(0, 100 * MS)


@pytest.mark.parametrize("at_once", [0, 10**6])
def test_it_scrolls_to_what_others_select(pane, qtbot, monkeypatch, at_once):
    monkeypatch.setattr("viz.panes.timeline.pane.MOST_MEASURED_AT_ONCE", at_once)

    def select(**selection):
        pane.shared.set(replace(pane.shared.value.unselected(), **selection))
        qtbot.waitUntil(lambda: not pane.busy)

    pane.set_trace(ring(100, 10))
    pane.show_range(0, 1000)
    select(message=70 * 10 + 8)
    assert (70, 71, 8) in pane.visible_arrows()
    assert (pane.shared.value.start, pane.shared.value.end) == (8300, 9300)
    select(rank=30)
    assert 30 in pane.frame().layout.threads
    pane.set_trace(handover())
    pane.show_range(0, 10 * MS)
    select(step_id="give")
    assert pane.shared.value.start < 40 * MS < pane.shared.value.end


def test_search_steps_through_the_matches(pane, qtbot):
    pane.set_trace(rich())
    qtbot.keyClicks(pane.search.field, "bcast\r")
    qtbot.waitUntil(lambda: pane.search.count.text() == "1 of 3")
    assert pane.shared.value.interval == known.BCAST
    qtbot.mouseClick(pane.search.previous, LEFT)
    assert (pane.search.count.text(), pane.shared.value.interval) == ("3 of 3", known.LAST_BCAST)
    qtbot.keyClicks(pane.search.field, "x\r")
    qtbot.waitUntil(lambda: pane.search.count.text() == "No match")


def test_the_menu_groups_the_rows(pane):
    pane.set_trace(rich())
    next(action for action in pane.tools.menu.actions() if action.text() == "Grouped by host").trigger()
    assert pane.frame().layout.threads.tolist() == [0, 1, 3, 2]


def test_a_finding_is_picked_out(pane):
    def middle_of_arrow():
        return QPoint(*map(int, pane.frame().arrows.lines[0].mean(0)))

    below_labels = QPoint(0, round(0.3 * pane.frame().layout.bar_height))
    places = [at(pane, 2, 20) - QPoint(1, 0), middle_of_arrow(), at(pane, 0, 5) + below_labels]
    pane.set_highlights(Highlights([5], [0], [(0, 0), (0, 30 * MS)]))
    assert [colour_at(pane, place) for place in places] == [ALARM] * 3
    pane.set_highlights(None)
    assert ALARM not in [colour_at(pane, place) for place in places]

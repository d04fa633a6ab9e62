import csv
import threading
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from groundwork.errors import UserError
from tests.viz.traces import MS, handover
from viz.analysis.index import Index
from viz.panes.focus import SharedFocus
from viz.panes.view import BUSY, ViewPane
from viz.report.plot import DARK, Page, plot_view
from viz.views.focus import Focus
from viz.views.scene import Rect, Text
from viz.views.view import Picture, Sheet, Spot, View

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


class Echo(View):
    """Shows what it was asked for, over a hundred rows of 20 pixels, with time from x = 100 to 500."""

    name, title, group, purpose = "echo", "Echo", "States", ""
    choices = {"by": ("step", "call")}  # noqa: RUF012

    def __init__(self):
        super().__init__(Index(handover()))
        self.asked, self.gate = [], threading.Event()
        self.gate.set()

    def measure(self, focus, options):
        self.gate.wait(10)
        self.asked.append((focus.start // MS, focus.end // MS, options["by"]))
        self.thread = threading.current_thread()
        return self.asked[-1]

    def draw(self, figures, surface, focus, first_row=0):
        def spot_at(x, y):
            return Spot(["<b>x</b>", "y"], replace(focus, rank=2), {"by": "call"}) if x < 100 else None

        text = Text(5, 10, f"{figures} from {first_row}", surface.theme.ink)
        return Picture([text], spot_at, Rect(100, 0, 400, 200), (surface.height // 20, 100))

    def sheet(self, figures):
        rows = [["=1+1", -2], [" @cmd", 0.1 + 0.2], ['a,"é"\nb', None], ["-x", float("nan")], [figures[2], figures[1]]]
        return Sheet(["+name", "time (s)"], rows)


def texts(pane):
    return [shape.text for shape in pane._shapes() if isinstance(shape, Text)]


@pytest.fixture
def pane(qtbot):
    shared = SharedFocus()
    shared.set(Focus(0, 100 * MS))
    pane = ViewPane(shared)
    qtbot.addWidget(pane)
    pane.set_view(Echo())
    pane.resize(600, 330)
    pane.show()
    qtbot.waitUntil(lambda: texts(pane) == ["(0, 100, 'step') from 0"])
    return pane


def turn_wheel(pane, x, notches):
    point, none = QPointF(x, 50), Qt.KeyboardModifier.NoModifier
    phase, button = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
    event = QWheelEvent(point, point, QPoint(), QPoint(0, 120 * notches), button, none, phase, False)
    QApplication.sendEvent(pane.canvas, event)


def drag(qtbot, pane, start, end, modifier=Qt.KeyboardModifier.NoModifier):
    qtbot.mousePress(pane.canvas, LEFT, modifier, QPoint(start, 50))
    qtbot.mouseMove(pane.canvas, QPoint(end, 50))
    qtbot.mouseRelease(pane.canvas, LEFT, modifier, QPoint(end, 50))


def test_the_newest_request_wins_and_a_slow_one_shows_a_hint(qtbot, pane):
    pane.view.gate.clear()
    for end in (90, 80, 70, 60):
        pane.show_range(0, end * MS)
    qtbot.waitUntil(lambda: BUSY in texts(pane))
    pane.view.gate.set()
    qtbot.waitUntil(lambda: texts(pane) == ["(0, 60, 'step') from 0"])
    assert [end for _, end, _ in pane.view.asked] == [100, 90, 60]
    assert pane.view.thread is not threading.main_thread()


def test_a_hidden_pane_measures_nothing_until_it_is_shown(qtbot, pane):
    pane.hide()
    pane.show_range(0, 50 * MS)
    assert not pane.busy
    pane.show()
    qtbot.waitUntil(lambda: texts(pane) == ["(0, 50, 'step') from 0"])


def test_select_pan_zoom_and_fit(qtbot, pane):
    def in_sight():
        return round(pane.shared.value.start / MS), round(pane.shared.value.end / MS)

    drag(qtbot, pane, 420, 180, SHIFT)
    assert in_sight() == (20, 80)
    drag(qtbot, pane, 300, 200)
    assert in_sight() == (35, 95)
    turn_wheel(pane, 100, 1)
    assert in_sight() == (35, 75)
    qtbot.keyClick(pane, Qt.Key.Key_Home)
    assert in_sight() == (0, 100)


def test_clicks_choices_rows_and_tooltips(qtbot, pane):
    qtbot.waitUntil(pane.row_scroll.isVisible)
    turn_wheel(pane, 50, -2)
    assert texts(pane) == ["(0, 100, 'step') from 6"]
    qtbot.mouseClick(pane.canvas, LEFT, pos=QPoint(50, 50))
    assert (pane.shared.value.rank, pane.choices.boxes["by"].currentText()) == (2, "call")
    qtbot.waitUntil(lambda: texts(pane) == ["(0, 100, 'call') from 0"])
    qtbot.keyClick(pane.choices.boxes["by"], Qt.Key.Key_Up)
    qtbot.waitUntil(lambda: texts(pane) == ["(0, 100, 'step') from 0"])
    QApplication.sendEvent(pane.canvas, QHelpEvent(QEvent.Type.ToolTip, QPoint(50, 50), QPoint(50, 50)))
    assert "&lt;b&gt;x" in QToolTip.text()
    qtbot.mouseClick(pane.canvas, LEFT, pos=QPoint(550, 50))
    assert pane.shared.value.rank is None


def test_csv_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    plot_view(Echo(), tmp_path / "a.csv", Page(Focus(0, 40 * MS), {"BY": "Call"}))
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'+name", "time (s)"],
            ["'=1+1", "-2"],
            ["' @cmd", "0.3"],
            ['a,"é"\nb', ""],
            ["'-x", ""],
            ["call", "40"],
        ]


def test_a_picture_names_its_range_and_the_rows_left_out(tmp_path):
    plot_view(Echo(), tmp_path / "a.svg", Page(Focus(10 * MS, 40 * MS), title="heat"))
    found = [text.text for text in ElementTree.parse(tmp_path / "a.svg").iterfind("{*}text")]
    assert found == ["(10, 40, 'step') from 0", "heat · Echo", "10.0 to 40.0 ms, rows 1 to 31 of 100"]
    plot_view(Echo(), tmp_path / "a.png", Page(theme=DARK, size=(400, 300)))
    with Image.open(tmp_path / "a.png") as image:
        assert (image.size, image.getpixel((0, 599))) == ((800, 600), (0x1E, 0x22, 0x28))


@pytest.mark.parametrize(("options", "words"), [({"by": "x"}, "Choose from: step, call"), ({"x": ""}, "from: by")])
def test_a_bad_option_lists_the_good_ones(tmp_path, options, words):
    with pytest.raises(UserError, match=words):
        plot_view(Echo(), tmp_path / "a.png", Page(options=options))

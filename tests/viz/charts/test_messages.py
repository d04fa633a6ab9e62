from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from pytest import approx

from tests.viz.charts.lab import SOLVE, Shown, lab
from tests.viz.traces import MS, ring
from tracer.trace import NONE, State
from viz.analysis.index import Index
from viz.analysis.ranges import even_edges, mean_open
from viz.panes.view import ViewPane
from viz.views.charts.histograms import SizesChart
from viz.views.charts.matrix import MatrixChart
from viz.views.charts.messages import MessagesTable
from viz.views.charts.traffic import TrafficChart
from viz.views.focus import Focus
from viz.views.scene import Text


def cells(shown):
    return [tuple(row.values()) for row in shown.rows]


def test_the_matrix_has_messages_and_transfers():
    messages, put = [(0, 1, 2, 1088, 0.04), (2, 0, 1, 0, 0)], (2, 1, 1, 4096, 0.01)
    assert cells(Shown(MatrixChart)) == [*messages, put]
    assert cells(Shown(MatrixChart, options={"kind": "one-sided"})) == [put]
    assert cells(Shown(MatrixChart, hidden=frozenset({State.ONE_SIDED}))) == messages
    assert cells(Shown(MatrixChart, span=(35, 50))) == [(0, 1, 1, 64, 0.005)]


def test_a_cell_tells_its_traffic_and_selects_its_sender():
    spot = Shown(MatrixChart, options={"show": "bytes"}).at("1.06 KiB")
    assert spot.lines[:2] == ["Rank 0 (boss) → Rank 1 (hand)", "2 messages, 1.06 KiB"]
    assert spot.focus.rank == 0


def test_a_large_matrix_is_binned_but_its_sheet_is_not():
    shown = Shown(MatrixChart, ring(4096, 2))
    assert (len(shown.rows), shown.figures.blocks.sums[0].sum()) == (4096, 8192)
    assert shown.words[0].startswith("Messages, 32 by 32 ranks in a cell")


@pytest.mark.parametrize(
    ("selected", "size"),
    [({"step_id": "loop"}, 1088), ({"site": 3}, 1088), ({"region": SOLVE}, 4096), ({"rank": 2}, 4096)],
)
def test_sizes_set_the_selection_apart(selected, size):
    rows = Shown(SizesChart, **selected).rows
    assert {row["from (bytes)"]: row["messages"] for row in rows if row["messages"]} == {0: 1, 64: 1, 1024: 1, 4096: 1}
    assert sum(row["selected size (bytes)"] for row in rows) == size


def test_traffic_over_time():
    rows = Shown(TrafficChart, step_id="give").rows
    sent = {round(row["start (s)"] * 1000): row["sent (bytes)"] for row in rows if row["sent (messages)"]}
    assert sent == {10: 64, 25: 4096, 50: 1024, 90: 0}
    at = {row["start (s)"]: [row[f"{part}in flight (bytes)"] for part in ("", "selected ")] for row in rows}
    assert (at[0.005], at[0.03], at[0.055]) == ([0, 0], [4160, 64], [1024, 1024])
    picture = Shown(TrafficChart).picture
    area = picture.time_area
    assert picture.spot_at(area.left + 0.502 * area.width, area.top + 5).focus.message == 0


def test_the_mean_number_open_agrees_with_counting_each_nanosecond():
    random = np.random.default_rng(3)
    for _ in range(50):
        starts, ends = np.sort(random.integers(0, 100, (2, 20)), axis=0)
        weights, edges = random.integers(0, 9, 20), even_edges(20, 80, random.integers(1, 90))
        each = weights @ ((starts[:, None] <= np.arange(80)) & (np.arange(80) < ends[:, None]))
        assert mean_open(starts, ends, edges, weights) == approx(np.add.reduceat(each, edges[:-1]) / np.diff(edges))


def test_the_table_of_messages():
    shown = Shown(MessagesTable)
    assert cells(shown) == [
        (0, 1, 0.01, 0.04, 64, "MPI_DOUBLE", 8, 9, 0, "send x", ""),
        (0, 1, 0.05, 0.06, 1024, "MPI_DOUBLE", 128, 7, 0, "send x", ""),
        (2, 0, 0.09, None, 0, "", None, 1, 0, "lab.c:20", "never received"),
    ]
    assert {"3 messages, 1 unmatched", "never received", "128 \N{MULTIPLICATION SIGN} MPI_DOUBLE"} <= set(shown.words)


def test_a_receive_without_its_send_is_marked_and_placed_by_the_receive():
    trace = lab()
    trace = replace(trace, messages=replace(trace.messages, send=np.array([NONE, 2, 11])))
    row = Shown(MessagesTable, trace).rows[1]
    assert (row["sent (s)"], row["step or line"], row["unmatched"]) == (None, "lab.c:40", "no send")


@pytest.mark.parametrize(
    ("given", "tags"),
    [
        ({"options": {"sort": "size", "order": "descending"}}, [7, 9, 1]),
        ({"options": {"sort": "flight"}}, [1, 7, 9]),
        ({"options": {"sort": "place"}}, [1, 9, 7]),
        ({"options": {"sort": "sender", "order": "descending"}}, [1, 9, 7]),
        ({"options": {"show": "unmatched"}, "span": (0, 5)}, [1]),
        ({"options": {"show": "of the selection"}, "rank": 1}, [9, 7]),
        ({"options": {"show": "all"}, "span": (0, 5)}, [9, 7, 1]),
        ({"span": (30, 45)}, [9]),
    ],
)
def test_messages_are_sorted_and_sifted(given, tags):
    assert [row["tag"] for row in Shown(MessagesTable, **given).rows] == tags


def test_a_long_table_draws_only_its_rows_in_sight_and_keeps_the_selected_one():
    shown = Shown(MessagesTable, ring(50, 1000), first_row=10**9, message=0)
    assert shown.picture.rows == (21, 50_000)
    assert shown.at("0.001 ms").focus.message == 0
    assert shown.picture.spot_at(50, 560).focus.message == 49_999


def test_clicks_in_a_real_pane_sort_and_jump(qtbot):
    pane = ViewPane()
    qtbot.addWidget(pane)
    pane.resize(1000, 400)
    pane.shared.set(Focus(0, 100 * MS))
    pane.set_view(MessagesTable(Index(lab())))
    pane.show()

    def click(words):
        qtbot.waitUntil(lambda: not pane.busy)
        text = next(shape for shape in pane.picture().shapes if isinstance(shape, Text) and words in shape.text)
        point = QPoint(round(text.x + (-3 if text.anchor == "end" else 3)), round(text.y))
        qtbot.mouseClick(pane.canvas, Qt.MouseButton.LeftButton, pos=point)

    click("Size")
    assert (pane.options["sort"], pane.options["order"]) == ("size", "descending")
    click("1 KiB")
    assert pane.shared.value == Focus(40 * MS, 70 * MS, step_id="give", message=0)
    click("Back to the whole run")
    assert pane.shared.value == Focus(0, 100 * MS, step_id="give", message=0)
    qtbot.waitUntil(lambda: not pane.busy)

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.viz.graphs import mesh, pairs_of, talking
from tests.viz.traces import MS, handover, trace_of
from tracer.trace import Collectives, State, Transfers
from viz.analysis.index import Index
from viz.analysis.patterns import pattern_of
from viz.report.plot import plot_view
from viz.views.focus import Focus
from viz.views.graph.view import RankGraph
from viz.views.palette import STATE_COLOURS, Theme
from viz.views.scene import Box, Polygons, Raster, Surface, Text

SURFACE = Surface(900, 560, Theme(), lambda text: 7.0 * len(text), 15)
KINDS = ("ring", "line", "grid", "torus", "star", "tree", "hypercube")


def named(size, pairs, sizes=8):
    return pattern_of(Index(talking(size, pairs, sizes))).describe(size).replace("\N{MULTIPLICATION SIGN}", "x")


def shown(trace, surface=SURFACE, options=None, **changes):
    view, focus = RankGraph(Index(trace)), replace(Focus(0, max(1, trace.duration)), **changes)
    figures = view.measure(focus, view.defaults() | (options or {}))
    return figures, view.draw(figures, surface, focus)


def words(picture):
    return " | ".join(shape.text for shape in picture.shapes if isinstance(shape, Text))


def place_of(picture, text):
    return next((shape.x, shape.y) for shape in picture.shapes if isinstance(shape, Text) and shape.text == text)


@pytest.mark.parametrize(
    ("size", "pairs", "name"),
    [
        (1, [], "1 rank"),
        (1, [(0, 0)], "1 rank in no regular pattern"),
        (2, [(0, 1)], "Line of 2 ranks"),
        (3, pairs_of("ring", 3), "Ring of 3 ranks"),
        (3, pairs_of("star", 3), "Star of 3 ranks around rank 0"),
        (4, pairs_of("ring", 4), "Ring of 4 ranks"),
        (4, mesh([2, 2]), "Grid of 2 x 2 ranks"),
        (6, mesh([3, 2]), "Grid of 3 x 2 ranks"),
        (8, mesh([4, 2], True), "Torus of 4 x 2 ranks"),
        (8, mesh([2, 2, 2]), "Hypercube of 8 ranks"),
        (15, mesh([3, 5], [False, True]), "Cylinder of 3 x 5 ranks"),
        (60, mesh([3, 4, 5]), "Grid of 3 x 4 x 5 ranks"),
        (16, [(rank, rank & rank - 1) for rank in range(1, 16)], "Tree of 16 ranks"),
        (6, pairs_of("all-to-all", 6), "All to all among 6 ranks"),
        (9, [(5, rank) for rank in range(5)], "Star of 6 ranks around rank 5, and 3 more"),
        (10, [*(np.array(mesh([3, 3]) * 20) + 1).tolist(), *pairs_of("star", 10)], "Grid of 3 x 3 ranks, and 1 more"),
        (8, [(0, 1), (2, 3), (4, 5), (6, 7)], "8 ranks in no regular pattern"),
        (16, mesh([16]) * 100 + [(15, 0)], "Line of 16 ranks"),
        (
            9,
            [*mesh([3, 3]), *((r, r + 4) for r in (0, 1, 3, 4)), *((r, r + 2) for r in (1, 2, 4, 5))],
            "Grid of 3 x 3 ranks",
        ),
    ],
)
def test_a_pattern_is_named(size, pairs, name):
    assert named(size, pairs) == name


def test_a_star_is_one_however_uneven_its_work():
    assert named(5, [(0, 1)] * 500 + pairs_of("star", 5)) == "Star of 5 ranks around rank 0"


@settings(max_examples=40)
@given(st.sampled_from(KINDS), st.sampled_from([16, 64]), st.integers(0, 999))
def test_stray_traffic_does_not_hide_a_pattern(kind, size, seed):
    stray = np.random.default_rng(seed).integers(0, size, (size // 2, 2)).tolist()
    pairs = pairs_of(kind, size) * 20 + stray + pairs_of("star", size)
    assert pattern_of(Index(talking(size, pairs))).kind == kind


@settings(max_examples=30)
@given(st.sampled_from(["ring", "line", "grid", "star", "tree"]), st.permutations(range(25)))
def test_the_numbering_of_the_ranks_does_not_matter(kind, order):
    pattern = pattern_of(Index(talking(25, np.array(order)[pairs_of(kind, 25)])))
    assert (pattern.kind, pattern.share) == (kind, pytest.approx(1))


@settings(max_examples=40)
@given(st.integers(1, 40), st.integers(0, 90), st.integers(0, 999))
def test_any_traffic_gives_every_rank_a_place_of_its_own(size, count, seed):
    figures, _ = shown(talking(size, np.random.default_rng(seed).integers(0, size, (count, 2))), cursor=5)
    assert len(np.unique(figures.plan.topology.points.round(4), axis=0)) == size
    assert figures.load.counts.sum() == count


@pytest.mark.parametrize("kind", ["ring", "torus", "star", "tree"])
def test_4096_ranks_have_boxes_that_do_not_overlap_and_few_shapes(kind):
    figures, picture = shown(talking(4096, pairs_of(kind, 4096)))
    assert kind.capitalize() in figures.plan.title
    assert len(picture.shapes) < 30
    image = next(shape for shape in picture.shapes if isinstance(shape, Raster))
    assert np.count_nonzero(image.pixels[..., 3]) / 4096 in range(4, 99)  # the same whole number of pixels each


def test_a_box_is_divided_by_the_shares_of_the_range():
    figures, picture = shown(handover(), start=20 * MS, end=60 * MS)
    assert figures.shares[:, [State.COMPUTE, State.SEND, State.RECEIVE, State.COLLECTIVE]].tolist() == [
        [0.75, 0.25, 0, 0],
        [0, 0, 1, 0],
        [0, 0, 0, 1],
    ]
    widths = {
        shape.colour: shape.rect.width for shape in picture.shapes if isinstance(shape, Box) and shape.rect.height > 20
    }
    assert widths[STATE_COLOURS[State.COMPUTE]] / widths[STATE_COLOURS[State.SEND]] == pytest.approx(3, abs=0.1)
    spot = picture.spot_at(*place_of(picture, "0 · boss"))
    assert spot.focus.rank == 0
    assert {"Compute: 75.0%", "Sent 1 message, 64 bytes"} <= set(spot.lines)
    assert "No messages in this range" in words(shown(handover(), start=70 * MS)[1])


def test_links_are_as_wide_as_their_bytes_or_their_count():
    trace = talking(3, [(0, 1), (1, 2), (1, 2), (2, 1)], [900, 100, 100, 100])

    def widths(options):
        picture = shown(trace, options=options)[1]
        return picture, np.ptp(
            next(each for each in picture.shapes if isinstance(each, Polygons)).points[..., 1], axis=1
        )

    picture, by_bytes = widths({})
    assert by_bytes[0] / by_bytes[1] == pytest.approx(3)
    assert picture.spot_at(*place_of(picture, "300 bytes")).lines[1:] == [
        "1 to 2: 2 messages, 200 bytes",
        "2 to 1: 1 message, 100 bytes",
    ]
    assert "Widest link: 3 messages" in words(widths({"width": "count"})[0])


def test_at_the_cursor_ranks_have_one_state_and_a_message_travels():
    def diamond(cursor):
        picture = shown(handover(), cursor=cursor)[1]
        return picture, [shape for shape in picture.shapes if isinstance(shape, Polygons)][-1].points[0].mean(axis=0)

    (picture, early), (_, middle), (_, late) = (diamond(time * MS) for time in (45, 50, 55))
    assert all(text in words(picture) for text in ("MPI_Send", "MPI_Recv", "MPI_Barrier", "1 message under way"))
    assert place_of(picture, "0 · boss")[0] < early[0] < late[0] < place_of(picture, "1 · hand")[0]
    assert middle == pytest.approx((early + late) / 2)
    assert picture.spot_at(*early).focus.message == 0


def test_collectives_alone_stand_around_a_hub():
    parts = Collectives.of(operation=[0, 0], call=[2, 5], bytes_sent=[16, 0], bytes_received=[0, 16])
    figures, picture = shown(handover(messages=(), collectives=parts))
    assert "3 ranks and their collectives" in words(picture)
    assert figures.load.bytes.tolist() == [[16, 0], [0, 16]]
    assert RankGraph(Index(handover(collectives=parts))).offered()["traffic"] == ("messages", "collectives")


def test_the_sheet_has_each_way_of_each_link_and_the_silent_ranks(tmp_path):
    trace = handover(transfers=Transfers.of(call=[4], source=[1], target=[0], bytes=[5]))
    plot_view(RankGraph(Index(trace)), tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert [row[:5] for row in rows] == [
        ["from", "to", "messages", "bytes", "compute (share)"],
        ["0", "1", "1", "64", "0.9"],
        ["1", "0", "1", "5", "0.4"],
        ["2", "", "0", "0", "0.2"],
    ]


@pytest.mark.parametrize("lives", [[], [0], [5], [0, 0]])
@pytest.mark.parametrize("size", [(400, 250), (200, 60)])
def test_a_trace_without_events_says_so(lives, size):
    surface = replace(SURFACE, width=size[0], height=size[1])
    assert ("No messages" if lives else "no ranks") in words(shown(trace_of(lives), surface)[1])

from types import SimpleNamespace

import numpy as np
import pytest

from tracer.trace import State
from viz.views.palette import STATE_COLOURS, Theme
from viz.views.ranks import Moment, RankView
from viz.views.scene import Box, Surface, Text

SURFACE = Surface(620, 580, Theme(), lambda text: 7.0 * len(text), 15)


def members(size, process="node"):
    return [SimpleNamespace(process=process, coords=()) for _ in range(size)]


def shaped(kind, size):
    ranks = range(size)
    if kind == "grid":
        side = round(size**0.5)
        return [SimpleNamespace(process="node", coords=divmod(rank, side)) for rank in ranks], []
    if kind == "pipeline":
        middle = range(1, size - 1)
        links = [(0, rank) for rank in middle] + [(rank, size - 1) for rank in middle]
        return members(1, "source") + members(size - 2) + members(1, "sink"), links
    if kind == "star":  # half of the workers are never reached
        return members(1, "master") + members(size - 1), [(0, rank) for rank in range(1, size // 2)]
    return members(size), {
        "ring": [(rank, (rank + 1) % size) for rank in ranks],
        "chain": [(rank - 1, rank) for rank in ranks[1:]],
        "tree": [(rank, rank & (rank - 1)) for rank in ranks[1:]],
        "hypercube": [(rank, rank ^ 1 << bit) for rank in ranks for bit in range(size.bit_length() - 1)],
        "group": [],
    }[kind]


KINDS = ("grid", "pipeline", "star", "ring", "chain", "tree", "hypercube", "group")
CASES = [(kind, size) for kind in KINDS for size in (16, 1024)]


@pytest.mark.parametrize(("kind", "size"), [*CASES, ("group", 1), ("chain", 2), ("ring", 3), ("hypercube", 8)])
def test_every_rank_has_a_box_of_its_own_inside_the_picture(kind, size):
    seats, links = shaped(kind, size)
    view = RankView(seats, dict.fromkeys(links, ("c",)))
    assert view.topology.kind == kind
    ranks = view.map_on(SURFACE)
    assert ranks.size.min() >= 4
    assert (ranks.centres >= ranks.size / 2).all()
    assert (ranks.centres + ranks.size / 2 <= (SURFACE.width, SURFACE.height)).all()
    overlapping = (np.abs(ranks.centres[:, None] - ranks.centres) < ranks.size).all(axis=2)
    assert overlapping.sum() == size
    assert ranks.rank_at(*ranks.centres[-1]) == size - 1


def test_a_box_shows_state_step_and_the_changing_values_first():
    values = {"width": "9", "hidden": "?", "token": "7"}
    doing = SimpleNamespace(activity="send", waits_for=(), text="sends", values=values)
    view = RankView(members(1), {}, changing={"token"})
    shapes = view.foreground(SURFACE, Moment([doing]))
    assert [shape.text for shape in shapes if isinstance(shape, Text)] == ["rank 0", "sends", "token=7, width=9"]
    assert Box(view.map_on(SURFACE).box(0), STATE_COLOURS[State.SEND]) in shapes

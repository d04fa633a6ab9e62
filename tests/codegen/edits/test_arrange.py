import random
from dataclasses import replace
from itertools import combinations, pairwise

from codegen.edits.arrange import arrange, layered
from codegen.model.drawing import Layout
from tests.codegen.edits.drawings import SKY

SIZES = {"boss": (200, 100), "worker": (300, 400)}, {"team": (60, 60)}


def overlap(places, sizes):
    return any(
        all(places[a][d] < places[b][d] + sizes[b][d] and places[b][d] < places[a][d] + sizes[a][d] for d in (0, 1))
        for a, b in combinations(places, 2)
    )


def test_nodes_never_overlap_and_wires_without_a_cycle_point_right():
    chance = random.Random(3)
    for _ in range(200):
        nodes = chance.sample(range(12), chance.randint(1, 12))
        sizes = {node: (chance.uniform(20, 500), chance.uniform(20, 900)) for node in nodes}
        wires = [tuple(chance.choices(nodes, k=2)) for _ in range(chance.randint(0, 20))]
        assert not overlap(layered(sizes, wires), sizes)
        forward = [(a, b) for a, b in wires if a < b]
        places = layered(sizes, forward)
        assert all(places[a][0] + sizes[a][0] < places[b][0] for a, b in forward)


def test_a_long_cycle_stands_in_its_order():
    places = layered(dict.fromkeys(range(1500), (10, 10)), [*pairwise(range(1500)), (1499, 0), (7, 7)])
    assert all(places[a][0] < places[b][0] for a, b in pairwise(range(1500)))


def test_a_hub_stands_below_and_between_its_processes():
    layout = arrange(SKY, *SIZES).layout
    assert layout.processes["worker"][0] + 300 < layout.hubs["team"][0] < layout.processes["boss"][0]
    assert layout.hubs["team"][1] > layout.processes["worker"][1] + 400
    assert layout.folded == SKY.layout.folded


def test_placed_nodes_can_stay():
    chance = random.Random(4)
    for _ in range(100):
        placed = {"boss": (0, 0), "worker": (chance.randint(201, 700), chance.randint(-400, 400))}
        layout = arrange(replace(SKY, layout=Layout(placed)), *SIZES, keep_placed=True).layout
        assert layout.processes == placed
        assert not overlap({**placed, **layout.hubs}, SIZES[0] | SIZES[1])

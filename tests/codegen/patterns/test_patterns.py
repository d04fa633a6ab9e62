import random
from dataclasses import replace

import numpy as np
import pytest

from codegen.checker import check
from codegen.edits.errors import MisplacedStep
from codegen.edits.processes import change_process
from codegen.edits.slots import Slot
from codegen.edits.typing import insert_line
from codegen.examples import list_examples
from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from codegen.model.drawing import LANGUAGES, Drawing, Grid, Process
from codegen.patterns import PATTERNS
from codegen.storage.files import load_drawing, parse_drawing, render_drawing
from tests.codegen.targets.building import Built, compiles_cleanly

BY_NAME = {pattern.name: pattern for pattern in PATTERNS}


def dropped(*names, drawing=None):
    drawing = drawing or Drawing()
    for name in names:
        drawing = BY_NAME[name].insert(drawing).drawing
    return drawing


def assert_safe(drawing, sizes=(1, 3, 4, 7)):
    for language in LANGUAGES:
        analysis = analyse(drawing, language)
        assert not analysis.findings
    assert parse_drawing(render_drawing(drawing)).drawing == drawing
    for size in sizes:
        if size >= len(drawing.processes):
            verdict = check(analysis.program, plan_launch(analysis.program, size, {}))
            assert verdict.verdict == "safe", (size, verdict.findings)


def line_mean():
    u = np.zeros(102)
    u[0] = 100
    for _ in range(50):
        u[1:-1] = (u[:-2] + u[2:]) / 2
    return f"mean {u[1:-1].mean():.6f}"


def plate_mean():
    u, sweeps, change = np.zeros((62, 62)), 0, 1
    u[0] = 100
    while change > 0.1:
        inner = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
        sweeps, change = sweeps + 1, abs(inner - u[1:-1, 1:-1]).max()
        u[1:-1, 1:-1] = inner
    return f"{sweeps} sweeps, mean {u[1:-1, 1:-1].mean():.6f}"


def expected(ranks):
    total = ranks * (ranks + 1) // 2
    return {
        "ring": f"the tokens add up to {total}",
        "farm": f"48 rows add up to {sum(i + j for i in range(48) for j in range(64))}",
        "pipeline": f"10 items add up to {45 + 10 * total}",
        "halo-1d": line_mean(),
        "halo-2d": plate_mean(),
        "scatter-gather": f"the squares add up to {sum(i * i for i in range(100))}",
        "tiles": f"the doubled entries add up to {2 * sum(range(100))}",
        "tree": f"the values add up to {total}",
        "butterfly": f"the values add up to {total}",
    }


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("name", BY_NAME)
def test_a_pattern_is_valid_and_safe(name, times):
    assert_safe(dropped(*[name] * times))


@pytest.mark.parametrize(("language", "sizes"), [("c", (1, 3, 4, 7)), ("python", (1, 4))])
def test_all_patterns_twice_in_one_program_give_the_sequential_results(language, sizes, tmp_path):
    names = [name for name in BY_NAME if name != "farm"] * 2
    built = Built(render_drawing(dropped(*names)), language, tmp_path)
    for size in sizes:
        assert sorted(built.lines(size)) == sorted(map(expected(size).get, names))


@pytest.mark.parametrize(("language", "sizes"), [("c", (2, 3, 7)), ("python", (4,))])
def test_two_farms_share_their_processes_and_give_the_sequential_result(language, sizes, tmp_path):
    drawing = dropped("farm", "farm")
    assert [process.name for process in drawing.processes] == ["master", "worker"]
    built = Built(render_drawing(drawing), language, tmp_path)
    for size in sizes:
        assert built.lines(size) == [expected(size)["farm"]] * 2


def test_the_patterns_are_clean_cpp(tmp_path):
    compiles_cleanly(render_drawing(dropped(*BY_NAME)), "cpp", tmp_path)


def test_a_pattern_goes_to_its_slot_under_names_that_are_free():
    drawing = Drawing(processes=(Process("p", variables={"token": "double"}),))
    drawing, loop = insert_line(drawing, Slot("p", 0), "for hop in range(2)")
    result = BY_NAME["ring"].insert(drawing, Slot("p", 0, loop, "do"))
    (process,) = result.drawing.processes
    assert process.variables == {"token": "double", "token2": "int", "total": "int"}
    assert tuple(step.id for step in process.steps[0].blocks["do"]) == result.steps
    assert process.steps[0].blocks["do"][2].subject == "hop2 in range(count - 1)"
    assert_safe(result.drawing)


def test_a_new_process_stands_at_the_position():
    result = BY_NAME["tree"].insert(Drawing(), position=(30, 40))
    assert (result.processes, result.drawing.layout.processes) == (("node",), {"node": (30, 40)})


@pytest.mark.parametrize("process", ["master", "worker"])
def test_a_farm_before_a_farm_comes_first_in_both_processes(process):
    assert_safe(BY_NAME["farm"].insert(dropped("farm"), Slot(process, 0)).drawing, (3,))


def test_a_farm_fits_processes_that_have_each_others_names():
    drawing = Drawing(processes=(Process("worker", "1"), Process("master")))
    assert_safe(BY_NAME["farm"].insert(drawing, Slot("worker", 0)).drawing, (3,))
    assert_safe(dropped("farm", drawing=replace(drawing, processes=(Process("master"),))), (3,))


def test_a_grid_of_another_shape_is_refused():
    with pytest.raises(MisplacedStep, match="grid of 2 dimensions"):
        dropped("tiles", drawing=change_process(dropped("ring"), "node", grid=Grid(("auto",))))


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_patterns_leave_an_example_valid(example):
    drawing = load_drawing(example.path).drawing
    other_grid = any(process.grid and len(process.grid.dims) != 2 for process in drawing.processes)
    names = [name for name in BY_NAME if not (other_grid and name in ("halo-2d", "tiles"))]
    drawing = dropped(*random.Random(example.name).sample(names, 4), drawing=drawing)
    assert analyse(drawing, "c").checked()
    assert analyse(drawing, "python").checked()

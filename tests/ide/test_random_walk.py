"""For a long walk: RANKLOOM_WALK_STEPS=3000 RANKLOOM_WALK_SEEDS="1 2 3" pytest tests/ide/test_random_walk.py"""

import os

import pytest

from codegen.storage.files import load_drawing
from tests.ide.test_files import naming
from tests.ide.walking import Walker
from tests.support import need

STEPS = int(os.environ.get("RANKLOOM_WALK_STEPS", "300"))
SEEDS = [int(seed) for seed in os.environ.get("RANKLOOM_WALK_SEEDS", "1").split()]


@pytest.fixture
def walker(people, seed, tmp_path, monkeypatch):
    need("mpicc", "mpiexec")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    monkeypatch.delenv("RANKLOOM_HOSTS", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    walker = Walker(people, tmp_path, seed)
    yield walker
    walker.person.wait_for_run()
    walker.end()


@pytest.mark.timeout(180 + STEPS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk_raises_nothing_and_its_drawing_saves_and_reloads_equal(walker, qtbot, tmp_path):
    def take(move=None):
        with qtbot.captureExceptions() as raised:
            walker.step(move)
        if raised:
            raise raised[0][1]

    try:
        for number in range(STEPS):
            if number == STEPS // 2:
                for move in walker.moves_not_made():  # a short walk has the rare ones too
                    take(move)
            take()
            if number % 10 == 0:
                walker.assert_drawing_survives()
    finally:
        print(dict(walker.done), *walker.trail[-25:], sep="\n")
    assert walker.moves_not_made() == []

    person = walker.person
    person.window.runner.stop()
    person.wait_for_run()
    if person.panes.sources.sources:
        person.window.document.open(None)
    while not person.drawing.processes:
        take(walker.type_line)
    walker.answering = False
    person.on_dialog(naming(tmp_path / "the end"))
    assert person.window.files.save_as()
    assert load_drawing(tmp_path / "the end.loom.yaml").drawing == person.drawing

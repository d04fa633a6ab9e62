import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from codegen.examples import find_example
from tests.ide.person import LEFT, SHIFT
from tests.probes.jobs import command
from tests.support import need
from viz.analysis.search.outcome import walk

LONG = 120_000


def test_the_window_finds_the_planted_function_and_plots_a_probe(person, qtbot, tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    need("mpicc", "mpiexec")
    source = shutil.copytree(find_example("hot-spot").path, tmp_path / "hot-spot") / "main.c"
    source.write_text(source.read_text().replace(": 20, end", ": 170, end"))
    person.open(source)
    qtbot.waitUntil(lambda: person.panes.sources.sources is not None)
    person.fill(person.window.settings.ranks, "2")
    person.press(Qt.Key.Key_F4)
    probing = person.window.probing
    pane = probing.pane
    assert pane.isVisible() and "No job is running" in pane.status.text()
    pane.search.window_length.setValue(0.5)
    person.press(Qt.Key.Key_F4, SHIFT)

    table = pane.functions.table
    qtbot.waitUntil(lambda: table.topLevelItemCount() > 0, timeout=LONG)
    QTest.mouseClick(pane.tabs.tabBar(), LEFT, pos=pane.tabs.tabBar().tabRect(0).center())
    (row,) = table.findItems("diffuse", Qt.MatchFlag.MatchExactly)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(row).center())
    person.fill(pane.functions.ranks, "7")
    QTest.mouseClick(pane.functions.time_button, LEFT)
    assert "There is no rank 7" in pane.functions.hint.text()
    person.fill(pane.functions.ranks, "0-1")
    QTest.mouseClick(pane.functions.time_button, LEFT)

    qtbot.waitUntil(lambda: not probing.is_searching, timeout=LONG)
    assert [rank for _, rank in pane.functions.plot.curves] == [0, 1] and row.text(4).endswith("%")
    assert pane.functions.plot.getAxis("left").autoSIPrefixScale == 1
    QTest.mouseClick(pane.functions.off_button, LEFT)
    assert not pane.functions.wishes
    QTest.mouseClick(pane.tabs.tabBar(), LEFT, pos=pane.tabs.tabBar().tabRect(1).center())
    outcome = pane.search.outcome
    first = outcome.conclusions[0]
    assert (first.ranks, first.path) == ([1], ["main", "advance", "react", "equilibrium"])
    assert first.place.file == "main.c" and first.place.line in (32, 33)
    assert outcome.finished and 0 < outcome.cost < 0.05
    assert "Rank 1 spends" in pane.search.conclusions.text()
    assert pane.search.tree.findItems("equilibrium", Qt.MatchFlag.MatchRecursive)
    assert any(each.label.endswith("MPI_Allreduce") for _, each in walk(outcome.hypotheses))

    person.window.runner.stop()
    person.wait_for_run()
    QTest.mouseClick(pane.close_button, LEFT)
    results = person.panes.results.results
    assert person.panes.timeline.isVisible() and "Time in diffuse" in results.index.trace.counters.name
    assert str(first) in command(capfd, "search", results.folder)[1]

    person.open(results.folder)
    qtbot.waitUntil(lambda: pane.search.outcome is None and not person.window.runner.busy, timeout=LONG)
    person.press(Qt.Key.Key_F4)
    qtbot.waitUntil(lambda: pane.search.outcome == outcome, timeout=LONG)

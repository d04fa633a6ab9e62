from PySide6.QtCore import Qt

from tests.ide.person import CONTROL
from tests.ide.test_results import words
from tests.support import need


def test_a_parallel_loop_is_drawn_mended_and_undone(person):
    threads = person.window.settings.threads
    person.pick("process")
    person.type("node\n")
    assert not threads.isVisible()
    person.pick("parallel")
    person.type("i in range(100)")
    person.pick("set")
    person.type("total += i")
    person.click(person.row("node", "parallel"))
    person.fill(person.field("reduction"), "sum(total)")
    assert person.labels("node") == ["parallel i in range(100) with sum(total)", "total += i"] and threads.isVisible()
    assert [row.depth for row in person.canvas.picture.processes["node"].rows[:2]] == [0, 1]
    person.click(person.row("node", "parallel"))
    person.press(Qt.Key.Key_Z, CONTROL)
    assert person.labels("node")[0] == "parallel i in range(100)"


def test_the_queens_run_on_tbb_and_show_their_threads(person):
    need("mpicxx", "mpiexec")
    person.window.files.open_example("queens")
    person.fill(person.window.settings.ranks, "2")
    person.fill(person.window.settings.threads, "2")
    person.run()
    assert "12 queens: 14200 solutions" in person.panes.output.toPlainText()
    results = person.panes.results
    results.choose("threads")

    assert {"Rank 0 main", "Rank 1 thread 1", "Imbalance"} <= set(words(person, results.view_pane))

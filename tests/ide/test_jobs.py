import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from remote.record import open_jobs
from tests.ide.person import LEFT
from tests.remote.running import in_c
from tests.support import need

# The ranks talk until the file exists, and then each waits for the other.
TALK = """
    printf("I am %d\\n", rank);
    for (int over = 0; !over; usleep(20000)) {{
        over = !access("{}", F_OK);
        MPI_Bcast(&over, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }}"""
HANG = "MPI_Recv(&size, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);"


@pytest.fixture(autouse=True)
def no_other_jobs(tmp_path, monkeypatch):
    need("mpicc", "mpiexec")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def start(person, tmp_path, ending=""):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/main.c").write_bytes(in_c(TALK.format(tmp_path / "go") + ending).files["main.c"])
    person.open(tmp_path / "code/main.c")
    person.qtbot.waitUntil(lambda: person.panes.sources.sources is not None)
    person.fill(person.window.settings.ranks, "2")
    person.press(Qt.Key.Key_F5)
    person.qtbot.waitUntil(lambda: person.panes.output.toPlainText().count("I am") == 2, timeout=90_000)


def test_the_timeline_grows_and_a_deadlock_is_explained_but_left_to_the_user(person, qtbot, tmp_path):
    start(person, tmp_path, HANG)
    live, output = person.window.following.live, person.panes.output
    qtbot.waitUntil(live.isVisible, timeout=20_000)
    first = live.timeline.duration
    qtbot.waitUntil(lambda: live.timeline.duration > first, timeout=20_000)
    QTest.keyClick(output.rank, Qt.Key.Key_Up)
    QTest.keyClick(output.rank, Qt.Key.Key_Up)
    qtbot.waitUntil(lambda: output.of_rank.toPlainText().splitlines()[1:] == ["I am 1"])

    assert not live.alarm.isVisible()
    (tmp_path / "go").touch()
    qtbot.waitUntil(live.alarm.isVisible, timeout=30_000)
    assert "Deadlock: rank 0 waits in MPI_Recv" in live.explanation.text()
    assert person.window.runner.busy
    QTest.mouseClick(live.stop_button, LEFT)
    person.wait_for_run()
    assert person.panes.timeline.isVisible() and not live.isVisible()
    assert "Deadlock" in person.panes.problems.item(0).text()


def test_a_job_is_left_with_one_window_and_collected_with_the_next(person, qtbot, tmp_path):
    from ide.window.main import MainWindow

    start(person, tmp_path, 'if (!rank) puts("done");')
    person.on_dialog(lambda box: QTest.mouseClick(box.defaultButton(), LEFT))
    person.window.close()
    qtbot.waitUntil(lambda: not person.window.isVisible())

    window = MainWindow()
    window.show()
    jobs = window.panes.jobs
    qtbot.waitUntil(jobs.isVisible)
    assert [(job.name, job.state) for job in jobs.jobs] == [("main", "running")]
    (tmp_path / "go").touch()
    QTest.mouseClick(jobs.collect_button, LEFT)
    qtbot.waitUntil(lambda: window.status.text().startswith("Finished") and not jobs.jobs, timeout=60_000)
    lines = window.panes.output.toPlainText().splitlines()
    assert [lines.count(line) for line in ("I am 0", "I am 1", "done")] == [1, 1, 1]
    assert window.panes.timeline.isVisible() and not open_jobs()
    window.close()
    window.deleteLater()

import subprocess

from PySide6.QtCore import Qt

from tests.support import need
from tests.viz.prediction.programs import trace_of
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace
from viz.analysis.machines.fitting import BENCHMARKS


def test_sliders_change_the_prediction_which_opens_as_a_run(person, qtbot, tmp_path):
    run, window = RunFolder(tmp_path / "run"), person.window
    run.write_manifest(Manifest(name="uneven", language="c", ranks=2, status="succeeded"))
    save_trace(trace_of([("work", 6_000_000)], [("work", 2_000_000)]), run.path)
    window.run_menu.predicting.predict.trigger()
    dialog = window.run_menu.predicting.dialog
    assert not dialog.save_button.isEnabled()
    window.files.open(run.path)

    def shows(words):
        qtbot.waitUntil(lambda: dialog.verdict.text().startswith(words) and not dialog.predictor.busy, timeout=20_000)

    shows("Predicted 6 ms, against 6 ms measured")
    qtbot.keyClick(dialog.sliders.speed, Qt.Key.Key_PageUp)
    shows("Predicted 3 ms")
    qtbot.keyClick(dialog.sliders.balance, Qt.Key.Key_End)
    shows("Predicted 2 ms")
    assert dialog.comparison.options["show"] == "timelines"
    qtbot.mouseClick(dialog.save_button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: window.panes.results.title.text().startswith("uneven (predicted): 2 ms"), timeout=20_000)
    qtbot.mouseClick(dialog.sliders.reset, Qt.MouseButton.LeftButton)
    shows("Predicted 6 ms, against 6 ms measured")


def test_calibrating_this_machine(person, qtbot, tmp_path):
    need("mpicc", "mpiexec")
    subprocess.run(["mpicc", "-Wall", "-Wextra", "-Werror", "-c", BENCHMARKS], cwd=tmp_path, check=True)
    person.window.run_menu.predicting.calibrate.trigger()
    dialog = person.window.run_menu.predicting.dialog
    qtbot.waitUntil(lambda: not dialog.busy, timeout=170_000)
    assert dialog.machines.currentText() == "local", dialog.status.text()
    link = dialog.fits.view.machine.within
    assert 0 < link.eager_limit < link.curves.one_way.bytes[-1]
    assert 0 < link.curves.one_way.seconds[0] < link.curves.one_way.seconds[-1]
    assert set(link.errors) == {"one_way", "overhead", "stream", "superstep", "noise"}

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog

from ide.window.reporting import NOTHING
from tracer.runs import Manifest, RunFolder
from viz.analysis.scaling.study import Design, Study, Subject, save_study


def test_the_file_menu_exports_a_report_of_what_is_open(person, tmp_path, monkeypatch):
    window, status = person.window, person.window.statusBar().currentMessage
    (action,) = (each for each in window.findChildren(QAction) if each.text() == "Export a re&port…")

    def export(kind):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *given: (str(tmp_path / "a"), given[3].split(";;")[kind])
        )
        action.trigger()
        person.qtbot.waitUntil(lambda: status().startswith("Wrote"), timeout=60_000)

    action.trigger()
    assert status() == NOTHING

    RunFolder(tmp_path / "run").write_manifest(Manifest(name="app", language="c", ranks=2, status="build_failed"))
    window.files.open(tmp_path / "run")
    person.wait_for_run()
    export(0)
    assert "Did not compile" in (tmp_path / "a.html").read_text("utf-8")

    design = Design(name="sweep", subject=Subject(kind="sources", paths=["/work/app.c"]), ranks=[1, 2])
    save_study(Study(design=design), tmp_path / "study")
    window.files.open(tmp_path / "study")
    person.qtbot.waitUntil(lambda: not window.studies.pane.busy)
    export(1)
    assert b"/Title (sweep)" in (tmp_path / "a.pdf").read_bytes()

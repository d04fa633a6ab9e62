from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog

from ide import dialogs
from ide.window.trace_export import NOTHING
from ide.workflows.exporting import FORMATS
from tests.viz.traces import handover
from tracer.formats.registry import read_trace
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace


def test_the_file_menu_exports_the_trace(person, tmp_path, monkeypatch):
    window, status, complaints = person.window, person.window.statusBar().currentMessage, []
    monkeypatch.setattr(dialogs, "complain", lambda *given: complaints.append(str(given[-1])))

    def export(to, name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        next(each for each in window.findChildren(QAction) if each.text() == f"&{FORMATS[to].title}…").trigger()
        person.qtbot.waitUntil(lambda: not window.trace_exporter.worker.busy, timeout=60_000)

    export("otf2", "a")
    assert status() == NOTHING

    RunFolder(tmp_path / "run").write_manifest(Manifest(name="app", language="c", ranks=3, status="succeeded"))
    save_trace(handover(), tmp_path / "run")
    window.files.open(tmp_path / "run")
    person.wait_for_run()
    for to, written in (("otf2", "a/traces.otf2"), ("chrome", "b.json"), ("paje", "c.paje")):
        export(to, written[0])
        assert status() == f"Wrote {tmp_path / written}"
        assert read_trace(tmp_path / written).messages.bytes.tolist() == [64]
    export("csv", "run")
    assert ["left as it is" in each for each in complaints] == [True]
    assert window.trace_exporter.dialog is None

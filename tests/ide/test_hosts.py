"""Adding a cluster and running on it, with the real dialogs."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from codegen.examples import find_example
from remote.hosts.settings import find_host


def test_a_cluster_is_added_and_a_drawing_runs_on_two_of_its_nodes(person, qtbot, cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    monkeypatch.setenv("HOME", str(tmp_path))  # whose known_hosts gets the cluster's key
    settings, known = person.window.settings, cluster.settings("slurm")

    def press(dialog, button):
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(lambda: not dialog.busy, timeout=120_000)

    def trust_the_host():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            qtbot.mouseClick(box.button(QMessageBox.StandardButton.Yes), Qt.MouseButton.LeftButton)

    def closing_after(act):
        def use(dialog):
            try:
                act(dialog)
            except BaseException:
                dialog.reject()
                raise

        return use

    def add(dialog):
        press(dialog, dialog.connect_button)
        assert "no name for a host" in dialog.status.text()
        for key, text in {
            "name": "campus",
            "address": "tester@127.0.0.1",
            "port": known["port"],
            "key": known["key"],
        }.items():
            qtbot.keyClicks(dialog.fields[key], str(text))
        QTimer(dialog, interval=20, timeout=trust_the_host).start()
        press(dialog, dialog.connect_button)
        assert "Scheduler: Slurm" in dialog.report.toPlainText(), dialog.status.text()
        dialog.partition.setCurrentIndex(dialog.partition.findText("short"))
        press(dialog, dialog.test_button)

    def change_job(dialog):
        assert dialog.fields["partition"].placeholderText() == "short"
        qtbot.keyClicks(dialog.fields["nodes"], "2")
        qtbot.keyClicks(dialog.fields["time"], "5")
        press(dialog, dialog.ok_button)
        assert "with its unit" in dialog.status.text()
        qtbot.keyClicks(dialog.fields["time"], "m")
        press(dialog, dialog.show_button)
        assert "--nodes=2\n" in dialog.script.toPlainText() and "--time=00:05:00\n" in dialog.script.toPlainText()
        press(dialog, dialog.ok_button)

    for act, action in ((add, settings.host_menu.add), (change_job, settings.host_menu.job)):
        person.on_dialog(closing_after(act))
        action.trigger()
        assert settings.host.currentText() == "campus" and not QApplication.activeModalWidget()
    assert (find_host("campus").scheduler, find_host("campus").nodes) == ("slurm", None)

    with qtbot.waitActive(person.window):
        person.window.activateWindow()
    person.open(find_example("ring").path)
    with qtbot.waitSignal(person.window.runner.finished, timeout=60_000) as ended:
        person.run()
    result = ended.args[0].result
    assert result.manifest.status == "succeeded"
    assert sorted(set(result.trace.ranks.host)) == ["node1", "node2"]

"""The examples in sources, run as a person would."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from codegen.examples import find_example
from tests.ide.person import CONTROL
from tests.support import need


def run_example(person, name, arguments):
    person.pick(name, person.panes.examples)
    person.fill(person.window.sources_bar.arguments, arguments)
    with person.qtbot.waitSignal(person.window.runner.finished, timeout=120_000) as ended:
        person.run()
    return ended.args[0].result


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [("bsp-inner-product", "10", "add up to 385."), ("bsp-sort", "1000", "1000 keys are in order.")],
)
def test_a_bsp_example_runs(person, name, arguments, said):
    need("mpicc", "mpiexec")
    result = run_example(person, name, arguments)
    assert said in result.folder.stdout.read_text() and not result.manifest.findings
    assert "supersteps" in person.window.status.text()


def test_a_cross_compiler_is_added_and_the_example_runs_with_it(person, qtbot, tmp_path, monkeypatch):
    need("powerpc-linux-gnu-gcc", "qemu-ppc")
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))

    def add(dialog):
        for key, text in {"name": "ppc", "cc": "powerpc-linux-gnu-gcc -static", "runner": "qemu-ppc"}.items():
            qtbot.keyClicks(dialog.fields[key], text)
        qtbot.mouseClick(dialog.test_button, Qt.MouseButton.LeftButton)

    person.on_dialog(add)
    person.window.settings.host_menu.add.trigger()
    with qtbot.waitActive(person.window):
        person.window.activateWindow()
    result = run_example(person, "tasks-mandelbrot", "2 32")
    assert result.manifest.host == "ppc" and set(result.trace.ranks.process) == {"dispatcher", "worker 1", "worker 2"}

    # Saving makes a copy, and leaves the example as it is.
    original = find_example("tasks-mandelbrot").files[0]
    before = original.read_bytes()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "mine"))
    person.panes.sources.focus_editor()
    person.type_code("/**/")
    person.press(Qt.Key.Key_S, CONTROL)
    assert original.read_bytes() == before and (tmp_path / "mine" / original.name).read_bytes() == b"/**/" + before

"""Make the README's screenshot: run the farm example in the real window, and photograph it."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ide.selection import Selection
from ide.theme import apply_theme
from ide.window.main import MainWindow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", type=Path, default=Path(__file__).resolve().parent.parent / "docs" / "screenshot.png")
    parser.add_argument("--example", default="farm")
    parser.add_argument("--light", action="store_true")
    options = parser.parse_args()

    application = QApplication([])
    apply_theme(dark=not options.light)
    window = MainWindow()
    window.resize(1366, 768)
    window.show()
    window.files.open_example(options.example)
    window.run_menu.run.trigger()
    while window.runner.busy or not window.feedback.checker.settled:
        application.processEvents()
        time.sleep(0.02)
    if not window.panes.timeline.isVisible():
        print(window.panes.output.toPlainText(), file=sys.stderr)
        return 1
    if code := [step for _, step in window.document.drawing.all_steps() if step.kind == "code"]:
        window.document.select(Selection("step", code[-1].id))
        window.panes.timeline.select_step(None)
    window.status.setText(window.status.text().partition(" The run is in")[0])  # a temporary folder
    window.panes.bring_forward(window.panes.code)
    QTest.qWait(200)
    return 0 if window.grab().save(str(options.o)) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder  # this run is not one to keep
        sys.exit(main())

"""Starts the window."""

import gc
import signal
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from codegen.examples import find_example
from ide.garbage import collected_between_events
from ide.theme import apply_theme, is_dark
from ide.window.main import MainWindow


def open_window(paths: Sequence[Path] = (), example: str | None = None) -> MainWindow:
    """As it was left. With nothing to open, it shows the welcome page."""
    window = MainWindow()
    window.remembered.restore()
    if not (paths or example):
        window.help.toggle_welcome()
    window.show()

    def begin() -> None:
        if window.files.recovery.offer():
            window.help.leave_welcome()
        elif paths:
            window.files.open(*paths)
        elif example:
            window.files.open_example(example)

    QTimer.singleShot(0, window, begin)
    return window


def main(paths: Sequence[Path] = (), example: str | None = None) -> int:
    """Open the window on a drawing, sources, a run folder or an example, and return when it is closed."""
    if example:
        find_example(example)  # a wrong name is the caller's to report
    application = QApplication.instance() or QApplication(["rankloom"])
    application.setApplicationName("Rankloom")
    apply_theme(QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark or is_dark())
    gc.freeze()  # or each full collection would stall the window while it visits all that was imported
    window = open_window(paths, example)

    # Ctrl+C in the terminal asks to close. Python sees a signal only while it runs, which the timer makes it do.
    previous = signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window, window.close))
    pulse = QTimer(window)
    pulse.timeout.connect(lambda: None)
    pulse.start(250)
    try:
        with collected_between_events():
            return application.exec()
    finally:
        signal.signal(signal.SIGINT, previous)

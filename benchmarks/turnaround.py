"""From F5 to the first painted timeline, on a small example that has been run before, beside a bare mpicc and mpiexec.

The bare side builds and runs the same drawing's plain C. Its mpiexec gets the settings that Rankloom gives Open MPI,
without which it would spend much longer looking for network hardware. The target is a ratio of at most 2.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from codegen.targets.generate import generate
from groundwork.progress import Progress
from ide.theme import apply_theme
from ide.window.main import MainWindow
from remote.hosts.settings import LOCAL, find_host
from remote.hosts.site import Site
from remote.launchers import choose_launcher
from remote.transports.local import LocalTransport


class Stopwatch(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window, self.loop = window, QEventLoop()
        self.stages: list[tuple[str, float]] = []
        window.panes.timeline.canvas.installEventFilter(self)
        window.runner.progressed.connect(lambda stage, _: self.stages.append((stage, time.perf_counter())))
        window.runner.finished.connect(self._check)
        window.runner.failed.connect(lambda error: self._give_up(str(error)))

    def press_f5(self) -> float:
        self.stages.clear()
        start = time.perf_counter()
        QTest.keyClick(self.window, Qt.Key.Key_F5)
        if self.loop.exec():
            raise SystemExit(1)
        self.stages.append(("", time.perf_counter()))
        return self.stages[-1][1] - start

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and not self.window.runner.busy:
            QTimer.singleShot(0, self.loop.quit)  # once it has been painted
        return False

    def _check(self, run) -> None:
        self.stages.append(("Showing", time.perf_counter()))
        if run.result.manifest.status != "succeeded" or not run.result.trace:
            self._give_up(self.window.panes.output.toPlainText())

    def _give_up(self, why: str) -> None:
        print(why)
        self.loop.exit(1)


def bare_script(window: MainWindow, folder: Path, ranks: int) -> str:
    generated = generate(window.document.drawing, "c", plain=True)
    (folder / "bare.c").write_text(generated.text)
    site = Site.probe(find_host(LOCAL), LocalTransport(), "c", Progress())
    launcher = choose_launcher(site, ranks, str(folder))
    defaults = shlex.join(f"{name}={value}" for name, value in launcher.defaults.items())
    return f"{site.compiler('c').wrapper} -O2 -o bare bare.c -lm || exit\nexec env {defaults} {launcher.command} ./bare"


def rename(window: MainWindow, number: int) -> None:
    """An edit that changes the generated code, so that it must be compiled again."""
    drawing = window.document.drawing
    window.document.open(replace(window.document.source, drawing=replace(drawing, name=f"edited{number}")))


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--example", default="ring")
    parser.add_argument("-n", type=int, default=4, help="ranks")
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    application = QApplication([])
    apply_theme(dark=False)
    window = MainWindow()
    window.show()
    window.files.open_example(options.example)
    window.settings.ranks.setValue(options.n)
    stopwatch, script = Stopwatch(window), bare_script(window, folder, options.n)

    def rest() -> None:
        QTest.qWait(300)
        while not window.feedback.checker.settled:
            application.processEvents()

    def bare() -> float:
        start = time.perf_counter()
        subprocess.run(["sh", "-c", script], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    rest()
    print(f"{options.example} on {options.n} ranks; the first run, with empty caches: {stopwatch.press_f5():.2f} s")
    for title, edits in (("after an edit", True), ("unchanged", False)):
        rounds, stages = [], {}
        for number in range(options.repeats):
            if edits:
                rename(window, number)
            rest()
            rounds.append((bare(), stopwatch.press_f5()))
            spent = dict.fromkeys((stage for stage, _ in stopwatch.stages[:-1]), 0.0)
            for (stage, start), (_, end) in zip(stopwatch.stages, stopwatch.stages[1:], strict=False):
                spent[stage] += end - start
            for stage, seconds in spent.items():
                stages.setdefault(stage, []).append(seconds)
        peer, ours = (median(times) for times in zip(*rounds, strict=True))
        print(f"{title}: {ours:.3f} s, bare {peer:.3f} s, ratio {ours / peer:.2f} (target: at most 2)")
        print("  " + ", ".join(f"{stage.lower()} {median(times) * 1e3:.0f} ms" for stage, times in stages.items()))
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for kind in ("CONFIG", "DATA", "CACHE", "STATE"):
            os.environ[f"XDG_{kind}_HOME"] = f"{name}/{kind.lower()}"
        main(Path(name))

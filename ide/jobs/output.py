"""The output pane, with a choice of rank."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSpinBox

from ide.panels.output import Output
from tracer.runs import RunFolder

_ALL, _TICK_MS, _MOST_READ = -1, 300, 32 << 10


class RankedOutput(Output):
    """One rank's output lies over that of all, which goes on beneath."""

    def __init__(self) -> None:
        super().__init__()
        self._folder: Path | None = None
        self._read = 0
        self.of_rank = Output()
        self.of_rank.setParent(self)
        self.of_rank.setAccessibleName("Output of one rank")
        self.rank = QSpinBox(self, minimum=_ALL, value=_ALL, prefix="Rank ", specialValueText="All ranks")
        self.rank.setAccessibleName("Whose output is shown")
        self.rank.setToolTip("Show only what one rank wrote to standard output")
        self.rank.valueChanged.connect(self._choose)
        self._reader = QTimer(self, interval=_TICK_MS)
        self._reader.timeout.connect(self._read_on)
        self.offer(None, 0)

    def offer(self, run: RunFolder | None, ranks: int) -> None:
        """The choice stays when the same run is offered again."""
        folder = run.rank_outputs if run and ranks > 1 else None
        if folder != self._folder or not folder:
            self._folder = folder
            self.rank.setValue(_ALL)
            self._choose()
        self.rank.setMaximum(max(_ALL, ranks - 1))
        self.rank.setVisible(folder is not None)
        self._arrange()

    def begin(self, note: str) -> None:
        self.offer(None, 0)
        super().begin(note)

    def forget(self) -> None:
        super().forget()
        if self.document().isEmpty():
            self.offer(None, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        size = self.rank.sizeHint()
        top = size.height() + 4 if self._folder else 0
        if self.viewportMargins().top() != top:
            self.setViewportMargins(0, top, 0, 0)
        self.rank.setGeometry(4, 2, size.width() + 16, size.height())
        self.of_rank.setGeometry(0, top, self.width(), self.height() - top)

    def _choose(self) -> None:
        chosen, self._read = self.rank.value() != _ALL, 0
        self.of_rank.end("")
        self.of_rank.setVisible(chosen)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if chosen else policy.ScrollBarAsNeeded)
        self._reader.stop()
        if chosen:
            self.of_rank.begin(f"Standard output of rank {self.rank.value()}")
            self._reader.start()
            self._read_on()

    def _read_on(self) -> None:
        if self._folder and (path := self._folder / f"{self.rank.value()}.txt").is_file():
            with suppress(OSError), path.open("rb") as file:
                start = file.seek(max(self._read, path.stat().st_size - _MOST_READ))
                if data := file.read(_MOST_READ):
                    self.of_rank.backlog.add("stdout", data, skipped=start - self._read)
                    self._read = start + len(data)

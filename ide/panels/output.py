"""The program's output as it comes. The pane keeps only the end; the run folder has it all."""

import codecs
import os
import re
from collections import deque
from contextlib import suppress
from pathlib import Path
from threading import Lock

from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from groundwork.words import format_bytes
from ide.code.editor import code_font
from remote.job import Stream

MOST_LINES = 5000
_BACKLOG_BYTES, _LONGEST_LINE, _TICK_MS = 32 << 10, 1000, 80
_STDERR, _NOTE = "#d9622b", "#7f8b9b"  # text stays when the look changes, so these read in both


class Backlog:
    """What has arrived and is not shown yet. Any thread may add; past a limit the oldest is dropped."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pieces: deque[tuple[Stream, bytes]] = deque()
        self._size = self._dropped = 0

    def add(self, stream: Stream, data: bytes, skipped: int = 0) -> None:
        kept = data[-_BACKLOG_BYTES:]
        with self._lock:
            self._pieces.append((stream, kept))
            self._size += len(kept)
            self._dropped += skipped + len(data) - len(kept)
            while self._size > _BACKLOG_BYTES:
                lost = len(self._pieces.popleft()[1])
                self._size -= lost
                self._dropped += lost

    def add_end_of(self, stream: Stream, path: Path) -> None:
        if not path.is_file():
            return
        with suppress(OSError), path.open("rb") as file:
            skipped = file.seek(max(file.seek(0, os.SEEK_END) - _BACKLOG_BYTES // 2, 0))
            self.add(stream, file.read(_BACKLOG_BYTES), skipped)

    def take(self) -> tuple[int, deque[tuple[Stream, bytes]]]:
        """The number of bytes that were dropped, and the pieces after them."""
        with self._lock:
            taken = self._dropped, self._pieces
            self._pieces, self._size, self._dropped = deque(), 0, 0
        return taken


class Output(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.backlog = Backlog()
        self._decoders: dict[Stream, codecs.IncrementalDecoder] = {}
        self._ticker = QTimer(self, interval=_TICK_MS)
        self._ticker.timeout.connect(self._drain)
        self.setAccessibleName("Output")
        self.setReadOnly(True)
        self.setFont(code_font())
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMaximumBlockCount(MOST_LINES)
        self.setPlaceholderText("Press F5 to run. What the program prints appears here.")

    def begin(self, note: str) -> None:
        self.clear()
        self._decoders.clear()
        self._note(note)
        self._ticker.start()

    def end(self, note: str) -> None:
        self._ticker.stop()
        self.note(note)

    def note(self, text: str) -> None:
        self._drain()
        self._note(text)

    def forget(self) -> None:
        """Clear what an ended run left."""
        if not self._ticker.isActive():
            self.clear()

    def _drain(self) -> None:
        dropped, pieces = self.backlog.take()
        if dropped:
            self._note(f"… {format_bytes(dropped)} not shown here; the run folder has it all …")
        for stream, data in pieces:
            decoder = self._decoders.setdefault(stream, codecs.getincrementaldecoder("utf-8")("replace"))
            self._append(decoder.decode(data).replace("\r", ""), _STDERR if stream == "stderr" else None)

    def _note(self, text: str) -> None:
        self._append(("\n" if self.document().lastBlock().text() else "") + f"{text}\n", _NOTE)

    def _append(self, text: str, colour: str | None) -> None:
        # Qt lays a line out afresh whenever it grows, so an endless one would freeze the window.
        text = re.sub(f"(?m)^.{{{_LONGEST_LINE + 1},}}", lambda line: _broken(line[0]), text)
        if self.document().lastBlock().length() > _LONGEST_LINE:
            text = "\n" + text.removeprefix("\n")
        if text.count("\n") > MOST_LINES:
            self.clear()
            text = "\n".join(text.split("\n")[-MOST_LINES:])
        look, bar, cursor = QTextCharFormat(), self.verticalScrollBar(), QTextCursor(self.document())
        if colour:
            look.setForeground(QColor(colour))
        following = bar.value() == bar.maximum()
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(text, look)
        if following:
            bar.setValue(bar.maximum())


def _broken(line: str) -> str:
    return "\n".join(line[start : start + _LONGEST_LINE] for start in range(0, len(line), _LONGEST_LINE))

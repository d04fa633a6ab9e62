"""From a program's bytes to a screen, a little at a time."""

import codecs
import re
import time
from collections.abc import Callable
from contextlib import suppress

import pyte

from ide.terminal.screen import SCROLL_BACK, Screen

_SLICE = 512
_LONGEST_SEQUENCE = 1 << 16
_MOST_WAITING = 2 << 20

# pyte would print parts of these, or take them for other commands.
_UNSUPPORTED = re.compile(
    r"\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?"  # titles, links, the clipboard, questions
    r"|\x1b\[(?:[<=>][0-?]*[ -/]*|[0-?]*[ -/]+)[@-~]"
    r"|\x1b\[\?[0-9;]*[^0-9;hlJK]"
    r"|[\x80-\x9f]"
)
_UNFINISHED = re.compile(r"\x1b(?:[\]PX^_][^\x07\x1b]*\x1b?|\[[0-?]*[ -/]*|[ -/]*)\Z")
_WITH_COLONS = re.compile(r"\x1b\[([0-9;]*:[0-9;:]*)m")
_NOT_A_COLOUR = re.compile(r"\x1b(?!\[[0-9;]*[mK])")


class _Stream(pyte.Stream):
    csi = pyte.Stream.csi | {
        "S": "scroll_up",
        "T": "scroll_down",
        "Z": "back_tab",
        "`": "cursor_to_column",
        "b": "repeat",
        "s": "save_cursor",
        "u": "restore_cursor",
    }


class Emulator:
    def __init__(self, columns: int, rows: int, reply: Callable[[str], None]) -> None:
        self.screen = Screen(columns, rows, reply)
        self._stream = _Stream(self.screen)
        self._stream.use_utf8 = False  # we decode; with this set pyte would ignore the line-drawing letters
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = self._waiting = ""

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    @property
    def full(self) -> bool:
        return len(self._waiting) > _MOST_WAITING

    def take(self, data: bytes) -> None:
        text, self._unfinished = self._unfinished + self._decoder.decode(data), ""
        if cut := _UNFINISHED.search(text, max(0, len(text) - _LONGEST_SEQUENCE)):
            text, self._unfinished = text[: cut.start()], cut[0]
        self._waiting += _WITH_COLONS.sub(_without_colons, _UNSUPPORTED.sub("", text))
        self._skip_unseen()

    def work(self, seconds: float) -> None:
        deadline, done = time.monotonic() + seconds, 0
        while done < len(self._waiting) and (not done or time.monotonic() < deadline):
            end = done + _SLICE
            if cut := _UNFINISHED.search(self._waiting, done + 1, end):  # what waits must begin between sequences
                end = cut.start()
            with suppress(TypeError, ValueError, AssertionError):  # pyte, at a command with the wrong arguments
                self._stream.feed(self._waiting[done:end])
            done = end
        self._waiting = self._waiting[done:]

    def _skip_unseen(self) -> None:
        """Plain lines that would fall off the scroll-back before they were drawn. So Ctrl+C ends a flood at once."""
        if self.screen.margins is None:
            command = _NOT_A_COLOUR.search(self._waiting)
            plain, kept = self._waiting[: command.start() if command else None], SCROLL_BACK + 2 * self.screen.lines
            if plain.count("\n") > kept:
                self._waiting = "\r" + self._waiting[len(plain.rsplit("\n", kept)[0]) :]


def _without_colons(command: re.Match[str]) -> str:
    def plain(style: str) -> str:
        kind, *details = style.split(":")
        if kind in ("38", "48") and details:
            return ";".join([kind, details[0], *details[1:][-3:]])
        return "24" if style == "4:0" else kind

    return f"\x1b[{';'.join(map(plain, command[1].split(';')))}m"

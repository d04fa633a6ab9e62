"""pyte's screen, with what xterm has and it lacks: scroll-back, a second screen, scrolling commands."""

import copy
from collections import deque
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import pyte
from pyte import modes
from pyte.screens import Char, Margins

SCROLL_BACK = 5000

# xterm's private modes
APPLICATION_KEYS, CLICKS, DRAGS, MOTION, DECIMAL_MOUSE, BRACKETED_PASTE = 1, 1000, 1002, 1003, 1006, 2004
_SECOND_SCREEN = {47, 1047, 1049}
_WIDE_MODE = 3  # the size is the window's to choose

_FOLD = -1  # a cell in this column says that the line goes on in the next row

Row = Mapping[int, Char]


@lru_cache(maxsize=256)
def _cells(style: Char) -> dict[str, Char]:
    """Shared cells make plain text several times faster to draw, and the scroll-back small."""
    return {letter: style._replace(data=letter) for letter in map(chr, range(32, 127))}


class Screen(pyte.Screen):
    def __init__(self, columns: int, rows: int, reply: Callable[[str], None]) -> None:
        self.history: deque[Row] = deque(maxlen=SCROLL_BACK)
        self.scrolled = 0  # rows that ever left at the top: a row keeps its number as the text moves
        self._reply = reply
        self._first_screen: tuple[dict[int, Any], pyte.screens.Cursor] | None = None
        self._last_drawn = " "
        super().__init__(columns, rows)

    @property
    def on_second_screen(self) -> bool:
        return self._first_screen is not None

    @property
    def first_row(self) -> int:
        return self.scrolled - (0 if self.on_second_screen else len(self.history))

    def has(self, private_mode: int) -> bool:
        return private_mode << 5 in self.mode

    def row(self, number: int) -> Row:
        if number >= self.scrolled:
            return self.buffer[number - self.scrolled]
        return self.history[number - self.scrolled] if number >= self.first_row else {}

    def text(self, start: tuple[int, int], end: tuple[int, int]) -> str:
        """Between two places, each a row's number and a column. Lines that were only folded come out whole."""
        pieces = []
        for number in range(max(start[0], self.first_row), end[0] + 1):
            row = self.row(number)
            width = max(row, default=-1) + 1
            columns = range(start[1] if number == start[0] else 0, min(width, end[1]) if number == end[0] else width)
            piece = "".join(row[column].data for column in columns)
            pieces.append(piece if _FOLD in row else piece.rstrip() + "\n" * (number < end[0]))
        return "".join(pieces)

    def reset(self) -> None:
        self._first_screen = None
        super().reset()

    def write_process_input(self, data: str) -> None:
        self._reply(data)

    def draw(self, data: str) -> None:
        self._last_drawn = data[-1:]
        cursor, cells = self.cursor, _cells(self.cursor.attrs)
        plain = self.charset == 0 and self.g0_charset is pyte.charsets.LAT1_MAP and modes.IRM not in self.mode
        folding, row = modes.DECAWM in self.mode, self.buffer[cursor.y]
        for letter in data:
            if cursor.x >= self.columns and folding:
                row[_FOLD] = cells[" "]
                self.carriage_return()
                self.index()
                row = self.buffer[cursor.y]
            if plain and letter in cells and cursor.x < self.columns:
                row[cursor.x] = cells[letter]
                cursor.x += 1
            else:
                super().draw(letter)  # singly: pyte drops all that follows a letter of no width

    def repeat(self, count: int = 1) -> None:
        self.draw(self._last_drawn * (count or 1))

    def back_tab(self, count: int = 1) -> None:
        earlier = sorted((stop for stop in self.tabstops if stop < self.cursor.x), reverse=True)
        self.cursor.x = next(iter(earlier[(count or 1) - 1 :]), 0)

    def save_cursor(self, *_: int) -> None:
        self.savepoints.clear()
        super().save_cursor()

    def restore_cursor(self, *_: int) -> None:
        saved = [point._replace(cursor=copy.copy(point.cursor)) for point in self.savepoints]
        hidden = self.cursor.hidden
        super().restore_cursor()
        self.savepoints, self.cursor.hidden = saved, hidden

    def index(self) -> None:
        if self.cursor.y == self._region.bottom:
            self.scroll_up()
        else:
            self.cursor_down()

    def scroll_up(self, count: int = 1) -> None:
        top, bottom = self._region
        count = min(count or 1, bottom - top + 1)
        if top == 0 and not self.on_second_screen:
            self.history.extend(self.buffer[y] for y in range(count))
            self.scrolled += count
        self._shift(top, -count)

    def scroll_down(self, count: int = 1) -> None:
        self._shift(self._region.top, count or 1)

    def insert_lines(self, count: int | None = None) -> None:
        self._shift_at_cursor(count or 1)

    def delete_lines(self, count: int | None = None) -> None:
        self._shift_at_cursor(-(count or 1))

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        first, last = {0: (self.cursor.x, self.columns), 1: (0, self.cursor.x + 1)}.get(how, (0, self.columns))
        row, blank = self.buffer[self.cursor.y], self._blank
        if how != 1:
            for column in [column for column in row if column >= first or column == _FOLD]:
                del row[column]
        if how == 1 or blank != self.default_char:
            row.update(dict.fromkeys(range(first, last), blank))

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            self.history.clear()
            return
        for y in {0: range(self.cursor.y + 1, self.lines), 1: range(self.cursor.y)}.get(how, range(self.lines)):
            self._clear(y)
        self.erase_in_line(how)

    def set_mode(self, *numbers: int, **kwargs: Any) -> None:
        if kwargs.get("private") and _SECOND_SCREEN & set(numbers) and not self._first_screen:
            self._first_screen = dict(self.buffer), copy.copy(self.cursor)
            self.buffer.clear()
        super().set_mode(*(number for number in numbers if number != _WIDE_MODE), **kwargs)

    def reset_mode(self, *numbers: int, **kwargs: Any) -> None:
        if kwargs.get("private") and _SECOND_SCREEN & set(numbers) and self._first_screen:
            (rows, self.cursor), self._first_screen = self._first_screen, None
            self.buffer.clear()
            self.buffer.update(rows)
            self._fit_cursor()
        super().reset_mode(*(number for number in numbers if number != _WIDE_MODE), **kwargs)

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """Text beyond the right edge is kept, and rows move between the screen and the scroll-back."""
        lines, columns = lines or self.lines, columns or self.columns
        back = min(lines - self.lines, len(self.history)) if self.cursor.y == self.lines - 1 else 0
        self.tabstops |= set(range(-(-self.columns // 8) * 8, columns, 8))
        self.lines, self.columns, self.margins = lines, columns, None
        if back > 0 and not self.on_second_screen:
            self._shift(0, back)
            self.buffer.update({y: self.history.pop() for y in reversed(range(back))})  # type: ignore[misc]
            self.scrolled -= back
            self.cursor.y += back
        self._fit_cursor()

    def _fit_cursor(self) -> None:
        excess = max(0, self.cursor.y - self.lines + 1)
        rows = [self.buffer[y] for y in range(self.lines + excess)]
        if not self.on_second_screen:
            self.history.extend(rows[:excess])
            self.scrolled += excess
        self.buffer.clear()
        self.buffer.update(enumerate(rows[excess:]))
        self.cursor.x, self.cursor.y = min(self.cursor.x, self.columns - 1), self.cursor.y - excess

    @property
    def _region(self) -> Margins:
        return self.margins or Margins(0, self.lines - 1)

    @property
    def _blank(self) -> Char:
        return self.default_char._replace(bg=self.cursor.attrs.bg)

    def _clear(self, y: int) -> None:
        self.buffer.pop(y, None)
        if self.cursor.attrs.bg != "default":
            self.buffer[y].update(dict.fromkeys(range(self.columns), self._blank))

    def _shift_at_cursor(self, by: int) -> None:
        if self._region.top <= self.cursor.y <= self._region.bottom:
            self._shift(self.cursor.y, by)
            self.carriage_return()

    def _shift(self, top: int, by: int) -> None:
        """Move the rows from `top` to the end of the scrolling region down, or up if `by` is negative."""
        span = range(top, self._region.bottom + 1)
        rows = [self.buffer[y] for y in span]
        self.buffer.update(zip(span[by:], rows, strict=False) if by > 0 else zip(span, rows[-by:], strict=False))
        for y in span[:by] if by > 0 else span[by:]:
            self._clear(y)

"""A terminal's screen as a widget: what it shows, and what the keys and the mouse do."""

import re

from PySide6.QtCore import QEvent, QKeyCombination, QPointF, Qt, Signal
from PySide6.QtGui import (
    QClipboard,
    QContextMenuEvent,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QMenu

from ide.code.editor import code_font
from ide.terminal import keys
from ide.terminal.emulator import Emulator
from ide.terminal.keys import Key, Modifier
from ide.terminal.painting import MARGIN, Grid
from ide.terminal.screen import APPLICATION_KEYS, BRACKETED_PASTE, CLICKS, DECIMAL_MOUSE, DRAGS, MOTION
from ide.theme import colours, faded

Button = Qt.MouseButton
_BUTTONS = {Button.LeftButton: 0, Button.MiddleButton: 1, Button.RightButton: 2}
_DRAG, _WHEEL_UP, _WHEEL_DOWN = 32, 64, 65
_NOTCH, _ROWS_PER_NOTCH = 120, 3


class TerminalView(QAbstractScrollArea):
    sent = Signal(bytes)
    resized = Signal(int, int)  # columns, rows

    def __init__(self) -> None:
        super().__init__()
        self.emulator = Emulator(80, 24, self._send)
        self._screen = self.emulator.screen
        self._anchor = self._reach = (0, 0)  # the ends of the selection: a row's number, and a column
        self._first_row = self._turned = 0
        self._selecting = False
        self._grid = Grid(self.font())
        self.setAccessibleName("Terminal")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)

    def refresh(self) -> None:
        """Follow the screen. Text that has been scrolled back to stays where it is."""
        bar, first = self.verticalScrollBar(), self._screen.first_row
        following, top = bar.value() == bar.maximum(), self._top
        bar.setRange(0, self._screen.scrolled - first)
        bar.setPageStep(self._screen.lines)
        bar.setValue(bar.maximum() if following else top - first)
        self._first_row = first
        self.viewport().update()

    def selected_text(self) -> str:
        return self._screen.text(*sorted((self._anchor, self._reach)))

    def copy(self) -> None:
        if text := self.selected_text():
            QApplication.clipboard().setText(text)

    def paste(self, source: QClipboard.Mode = QClipboard.Mode.Clipboard) -> None:
        if text := QApplication.clipboard().text(source):
            self._type(keys.pasted(text, self._screen.has(BRACKETED_PASTE)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(not self._is_for_the_window(event))
            return True
        if event.type() == QEvent.Type.FontChange and hasattr(self, "_grid"):
            self._fit()
        return super().event(event)

    def focusNextPrevChild(self, _: bool) -> bool:
        return False  # Tab is the shell's

    def keyPressEvent(self, event: QKeyEvent) -> None:
        bar, pressed = self.verticalScrollBar(), (event.modifiers() & ~Modifier.KeypadModifier, event.key())
        if pressed in ((keys.CLIPBOARD, Key.Key_C), (Modifier.ControlModifier, Key.Key_Insert)):
            self.copy()
        elif pressed in ((keys.CLIPBOARD, Key.Key_V), (Modifier.ShiftModifier, Key.Key_Insert)):
            self.paste()
        elif pressed in ((Modifier.ShiftModifier, Key.Key_PageUp), (Modifier.ShiftModifier, Key.Key_PageDown)):
            bar.setValue(bar.value() + bar.pageStep() * (-1 if event.key() == Key.Key_PageUp else 1))
        elif text := keys.typed(event, self._screen.has(APPLICATION_KEYS)):
            self._type(text)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if event.commitString():
            self._type(event.commitString())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._program_has_mouse(event.modifiers()):
            self._report(_BUTTONS.get(event.button(), 0), event.position())
        elif event.button() == Button.LeftButton:
            self._anchor = self._reach = self._place(event.position())
            self._selecting = True
            self.viewport().update()
        elif event.button() == Button.MiddleButton:
            self.paste(QClipboard.Mode.Selection)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._selecting:
            bar, y = self.verticalScrollBar(), event.position().y()
            bar.setValue(bar.value() + (y > self.viewport().height()) - (y < 0))
            self._reach = self._place(event.position())
            self.viewport().update()
        elif self._program_has_mouse(event.modifiers()) and (self._screen.has(DRAGS) or self._screen.has(MOTION)):
            self._report(_DRAG + _BUTTONS.get(event.buttons(), 0), event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        selecting, self._selecting = self._selecting, False
        if not selecting and self._program_has_mouse(event.modifiers()):
            self._report(_BUTTONS.get(event.button(), 0), event.position(), "m")
        elif QApplication.clipboard().supportsSelection() and (text := self.selected_text()):
            QApplication.clipboard().setText(text, QClipboard.Mode.Selection)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Button.LeftButton or self._program_has_mouse(event.modifiers()):
            self.mousePressEvent(event)
            return
        number, column = self._place(event.position())
        row = self._screen.row(number)
        letters = "".join((row[x].data or "_")[0] if x in row else " " for x in range(self._screen.columns))
        for word in re.finditer(r"[\w./~@+-]+", letters):
            if word.start() <= column <= word.end():
                self._anchor, self._reach = (number, word.start()), (number, word.end())
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        reporting = self._program_has_mouse(event.modifiers())
        if not (reporting or self._screen.on_second_screen):
            super().wheelEvent(event)
            return
        self._turned += event.angleDelta().y()
        notches = int(self._turned / _NOTCH)
        self._turned -= notches * _NOTCH
        for _ in range(abs(notches)):
            if reporting:
                self._report(_WHEEL_UP if notches > 0 else _WHEEL_DOWN, event.position())
            else:
                start = "\x1bO" if self._screen.has(APPLICATION_KEYS) else "\x1b["
                self._send((start + "BA"[notches > 0]) * _ROWS_PER_NOTCH)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self._program_has_mouse(event.modifiers()):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for name, key, act in (("&Copy", Key.Key_C, self.copy), ("&Paste", Key.Key_V, self.paste)):
                pressed = QKeySequence(QKeyCombination(keys.CLIPBOARD, key))
                shortcut = pressed.toString(QKeySequence.SequenceFormat.NativeText)
                menu.addAction(f"{name}\t{shortcut}").triggered.connect(lambda _=False, act=act: act())
            menu.actions()[0].setEnabled(bool(self.selected_text()))
            menu.popup(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        screen, grid = self._screen, self._grid
        start, end = sorted((self._anchor, self._reach))
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), colours().base)
            for y, number in enumerate(range(self._top, self._top + screen.lines)):
                row = screen.row(number)
                grid.paint(painter, y, row, range(min(screen.columns, max(row, default=-1) + 1)))
                if start[0] <= number <= end[0]:
                    first, last = start[1] * (number == start[0]), end[1] if number == end[0] else screen.columns
                    painter.fillRect(grid.cells(y, first, last - first), faded(colours().accent, 90))
                if number == screen.scrolled + screen.cursor.y and not screen.cursor.hidden:
                    x = min(screen.cursor.x, screen.columns - 1)
                    if self.hasFocus():
                        width = 2 if x + 1 in row and not row[x + 1].data else 1
                        grid.paint(painter, y, row, range(x, x + width), inverted=True)
                    else:
                        painter.setPen(colours().muted)
                        painter.drawRect(grid.cells(y, x, 1).adjusted(0, 0, -1, -1))

    @property
    def _top(self) -> int:
        return self._first_row + self.verticalScrollBar().value()

    def _fit(self) -> None:
        font = code_font()
        font.setPointSizeF(self.font().pointSizeF())
        self._grid = Grid(font)
        columns = max(10, int((self.viewport().width() - 2 * MARGIN) / self._grid.width))
        rows = max(2, (self.viewport().height() - 2 * MARGIN) // self._grid.height)
        if (columns, rows) != (self._screen.columns, self._screen.lines):
            self._screen.resize(rows, columns)
            self.resized.emit(columns, rows)
        self.refresh()

    def _is_for_the_window(self, event: QKeyEvent) -> bool:
        """The keys that change panes, and at a shell's prompt those that run and stop."""
        if event.key() == Key.Key_F5:
            return not self._screen.on_second_screen
        if event.modifiers() == keys.CLIPBOARD and Key.Key_A <= event.key() <= Key.Key_Z:
            return event.key() not in (Key.Key_C, Key.Key_V)
        return event.modifiers() == Modifier.ControlModifier and Key.Key_0 <= event.key() <= Key.Key_9

    def _program_has_mouse(self, held: Qt.KeyboardModifier) -> bool:
        wanted = any(map(self._screen.has, (CLICKS, DRAGS, MOTION)))
        return wanted and not held & Modifier.ShiftModifier

    def _report(self, button: int, at: QPointF, ending: str = "M") -> None:
        number, column = self._place(at - QPointF(self._grid.width / 2, 0))
        x, y = min(column + 1, self._screen.columns), number - self._top + 1
        if self._screen.has(DECIMAL_MOUSE):
            self._send(f"\x1b[<{button};{x};{y}{ending}")
        else:
            self.sent.emit(b"\x1b[M" + bytes(min(255, 32 + value) for value in (3 if ending == "m" else button, x, y)))

    def _place(self, at: QPointF) -> tuple[int, int]:
        """The row under a point, and the nearest edge between columns."""
        y = min(max(0, int((at.y() - MARGIN) // self._grid.height)), self._screen.lines - 1)
        return self._top + y, min(max(0, round((at.x() - MARGIN) / self._grid.width)), self._screen.columns)

    def _type(self, text: str) -> None:
        self._anchor = self._reach
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())
        self.viewport().update()
        self._send(text)

    def _send(self, text: str) -> None:
        self.sent.emit(text.encode(errors="replace"))

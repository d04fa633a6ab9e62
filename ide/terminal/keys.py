"""What xterm sends for a key, and for pasted text."""

import re
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

Key, Modifier = Qt.Key, Qt.KeyboardModifier

# On macOS Qt calls the Command key Control, and the Control key Meta.
CONTROL = Modifier.MetaModifier if sys.platform == "darwin" else Modifier.ControlModifier
CLIPBOARD = Modifier.ControlModifier | (Modifier.NoModifier if sys.platform == "darwin" else Modifier.ShiftModifier)

_CURSOR = dict(
    zip((Key.Key_Up, Key.Key_Down, Key.Key_Right, Key.Key_Left, Key.Key_Home, Key.Key_End), "ABCDHF", strict=True)
)
_FIRST_FUNCTIONS = {Key.Key_F1: "P", Key.Key_F2: "Q", Key.Key_F3: "R", Key.Key_F4: "S"}
_NUMBERED = {Key.Key_Insert: 2, Key.Key_Delete: 3, Key.Key_PageUp: 5, Key.Key_PageDown: 6} | {
    Key(Key.Key_F5 + index): number for index, number in enumerate((15, 17, 18, 19, 20, 21, 23, 24))
}
_PLAIN = {
    Key.Key_Return: "\r",
    Key.Key_Enter: "\r",
    Key.Key_Backspace: "\x7f",
    Key.Key_Tab: "\t",
    Key.Key_Backtab: "\x1b[Z",
    Key.Key_Escape: "\x1b",
}


def typed(event: QKeyEvent, application_keys: bool) -> str:
    key, text = Key(event.key()), event.text()
    shift, alt, control = (
        bool(event.modifiers() & one) for one in (Modifier.ShiftModifier, Modifier.AltModifier, CONTROL)
    )
    held = f";{1 + shift + 2 * alt + 4 * control}" if shift or alt or control else ""
    if letter := _CURSOR.get(key) or _FIRST_FUNCTIONS.get(key):
        if held:
            return f"\x1b[1{held}{letter}"
        return f"\x1b[{letter}" if key in _CURSOR and not application_keys else f"\x1bO{letter}"
    if key in _NUMBERED:
        return f"\x1b[{_NUMBERED[key]}{held}~"
    if alt and text and text.isprintable() and (control or sys.platform == "darwin"):
        return text  # AltGr on Windows, and Option on macOS, make letters
    if control and (key == Key.Key_Space or Key.Key_At <= key <= Key.Key_Underscore):
        text = chr(key & 0x1F)
    text = _PLAIN.get(key, text)
    return "\x1b" * (alt and bool(text)) + text


def pasted(text: str, bracketed: bool) -> str:
    """Without control characters, with which a text could end the paste and type commands."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", re.sub(r"\r\n?", "\n", text)).replace("\n", "\r")
    return f"\x1b[200~{text}\x1b[201~" if bracketed else text

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QAbstractButton


def test_no_key_does_two_things_in_the_whole_window(person):
    """Qt does neither of them then."""
    window, everywhere = person.window, Qt.ShortcutContext.WindowShortcut
    actions = [each for each in window.findChildren(QAction) if each.isVisible() and each.isEnabled()]
    keys = [key for each in actions if each.shortcutContext() == everywhere for key in each.shortcuts()]
    keys += [each.key() for each in window.findChildren(QShortcut) if each.context() == everywhere]
    keys += [button.shortcut() for button in window.findChildren(QAbstractButton)]
    counts = Counter(key.toString() for key in keys if not key.isEmpty())
    assert counts["F5"] == counts["F8"] == 1
    assert [key for key, count in counts.items() if count > 1] == []

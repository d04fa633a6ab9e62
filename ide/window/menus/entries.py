"""Making menu entries, and the toolbar's buttons for them."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

Keys = QKeySequence.StandardKey


def add_entry(menu: QMenu, text: str, act: Callable[[], object], keys: Keys | str = "") -> QAction:
    """Several keys are joined by "; "."""
    action = menu.addAction(text)
    action.triggered.connect(lambda: act())
    action.setShortcuts(QKeySequence.listFromString(keys) if isinstance(keys, str) else QKeySequence.keyBindings(keys))
    return action


class Toolbar(QToolBar):
    """Buttons stand before all that is added in Qt's usual ways."""

    def __init__(self) -> None:
        super().__init__("Toolbar", movable=False, iconSize=QSize(20, 20))
        self.toggleViewAction().setVisible(False)
        self._end_of_buttons = self.addSeparator()

    def add_button(self, action: QAction, picture: QIcon, name: str = "") -> None:
        """One with a name, by which the style sheet knows it, also shows its text."""
        action.setIcon(picture)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.iconText()} ({keys})")
        self.insertAction(self._end_of_buttons, action)
        if name and isinstance(button := self.widgetForAction(action), QToolButton):
            button.setObjectName(name)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def end_group(self) -> None:
        self.insertSeparator(self._end_of_buttons)
